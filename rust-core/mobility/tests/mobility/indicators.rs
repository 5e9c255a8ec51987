//! The indicators, against hand calculations.

use skyhop_mobility::Indicators;

use crate::support::{assert_near, generate_nodes, load_trace};

fn compute_indicators(trace: &str, until: f64) -> Indicators {
    Indicators::of(
        &generate_nodes(&load_trace(trace, ""), 0),
        100.0,
        0.0..until,
    )
}

#[test]
fn indicators_of_overtaking_pair_and_isolated_node() {
    // The gap closes from 300 m at 10 m/s, so the link lasts from 20 to 40 s.
    let actual = compute_indicators("0 0 0 100 2000 0\n0 300 0 100 1300 0\n0 0 9000\n", 100.0);
    assert_near(actual.link_duration_s, 20.0, 1e-9);
    assert_near(actual.spatial_dependency, 0.5, 1e-9);
    assert_near(actual.relative_speed_mps, (10.0 + 20.0 + 10.0) / 3.0, 1e-9);
    assert_near(actual.partitioning_degree, 1.0 - 0.2 / 3.0, 1e-9);
    assert_near(actual.path_availability, 0.2, 1e-9);
}

#[test]
fn a_pair_counts_only_while_both_are_present() {
    let trace = "node,t,x,y\na,0,0,0\na,100,0,0\nb,20,50,0\nb,30,50,0\nc,60,500,0\nc,90,500,0\n";
    let actual = compute_indicators(trace, 100.0);
    assert_near(actual.link_duration_s, 10.0, 1e-9);
    assert_near(actual.partitioning_degree, 0.75, 1e-9);
    assert_near(actual.path_availability, 1.0, 1e-9);
}

//! The models' statistics, against theory.

use std::f64::consts::{FRAC_PI_8, PI};
use std::path::Path;
use std::sync::Arc;

use skyhop_mobility::{Indicators, Summary, Trajectory, Vec3};

use crate::support::{assert_near, generate_nodes, load_group};

const MODELS: [&str; 7] = [
    "gauss-markov",
    "bonnmotion-gauss-markov",
    "random-waypoint",
    "random-walk",
    "rpgm",
    "mission-swarm",
    "bus-lines",
];

/// Large enough that no node reaches a wall.
const UNBOUNDED_AREA: &str = "area = [1e8, 1e8]";

fn generate_swarm(model: &str, keys: &str, duration: f64, seed: u64) -> Vec<Arc<Trajectory>> {
    let keys = format!("model = '{model}'\n{}", keys.replace("; ", "\n"));
    generate_nodes(&load_group(Path::new(""), &keys, duration).unwrap(), seed)
}

fn compute_mean(nodes: &[Arc<Trajectory>], value: impl Fn(&Trajectory) -> f64) -> f64 {
    nodes.iter().map(|node| value(node)).sum::<f64>() / nodes.len() as f64
}

#[test]
fn every_model_stays_in_its_area_and_a_longer_run_only_extends_it() {
    let keys = "count = 20; area = [1000, 750, 100]; speed = [0, 30]";
    for model in MODELS {
        let (short, long) = (
            generate_swarm(model, keys, 50.0, 1),
            generate_swarm(model, keys, 500.0, 1),
        );
        let summary = Summary::of(&long, 0.0..500.0).unwrap();
        assert!(Vec3::from(summary.box_min).min_element() > -1e-9, "{model}");
        assert!(
            (Vec3::from(summary.box_max) - Vec3::new(1000.0, 750.0, 100.0)).max_element() < 1e-9,
            "{model}"
        );
        assert_eq!((short.len(), long.len()), (20, 20), "{model}");
        assert!(summary.mean_speed_mps > 3.0, "{model}");
        assert!(
            short
                .iter()
                .zip(&long)
                .all(|(a, b)| a.get_position(49.0) == b.get_position(49.0)),
            "{model}"
        );
        assert_ne!(short, generate_swarm(model, keys, 50.0, 2), "{model}");
        let stationary = generate_swarm(model, "count = 3; area = [1000, 750]; speed = 0", 50.0, 1);
        assert_eq!(
            Summary::of(&stationary, 0.0..50.0).unwrap().max_speed_mps,
            0.0,
            "{model}"
        );
    }
}

#[test]
fn gauss_markov_speed_has_its_mean_variance_and_memory() {
    let swarm = generate_swarm(
        "gauss-markov",
        &format!("count = 4000; {UNBOUNDED_AREA}; speed = 20"),
        12.0,
        1,
    );
    let excess = |node: &Trajectory, time| node.get_velocity(time).length() - 20.0;
    assert_near(compute_mean(&swarm, |node| excess(node, 10.5)), 0.0, 0.1);
    assert_near(
        compute_mean(&swarm, |node| excess(node, 10.5).powi(2)),
        4.0,
        0.3,
    );
    assert_near(
        compute_mean(&swarm, |node| excess(node, 10.5) * excess(node, 5.5)),
        4.0 * 0.85_f64.powi(5),
        0.25,
    );
}

#[test]
fn bonnmotion_heading_diffuses() {
    // After n Gaussian steps of σ, the mean cosine of the turn is exp(-nσ²/2).
    let swarm = generate_swarm(
        "bonnmotion-gauss-markov",
        &format!("count = 4000; {UNBOUNDED_AREA}; speed = [10, 20]"),
        30.0,
        1,
    );
    let cosine = compute_mean(&swarm, |node| {
        node.get_velocity(1.0)
            .normalize()
            .dot(node.get_velocity(26.0).normalize())
    });
    assert_near(cosine, libm::exp(-10.0 * FRAC_PI_8 * FRAC_PI_8 / 2.0), 0.03);
    assert!(Summary::of(&swarm, 0.0..30.0).unwrap().max_speed_mps < 20.001);
}

#[test]
fn random_walk_mean_squared_displacement_matches_theory() {
    let swarm = generate_swarm(
        "random-walk",
        &format!("count = 4000; {UNBOUNDED_AREA}; speed = 10; step = 2"),
        50.0,
        1,
    );
    let square = compute_mean(&swarm, |node| {
        (node.get_position(50.0) - node.get_position(0.0)).length_squared()
    });
    assert_near(square, 25.0 * 400.0, 500.0);
}

#[test]
fn random_waypoint_starts_in_its_steady_state() {
    // Le Boudec: the time average of speed is its harmonic mean. A leg in a square is 0.5214 sides.
    let keys = "count = 4000; area = [1000, 1000]; speed = [1, 20]";
    let harmonic = 19.0 / libm::log(20.0);
    let swarm = generate_swarm("random-waypoint", keys, 600.0, 1);
    for time in [0.0, 600.0] {
        assert_near(
            compute_mean(&swarm, |node| node.get_velocity(time).length()),
            harmonic,
            0.25,
        );
    }
    let pausing = generate_swarm(
        "random-waypoint",
        &format!("{keys}; pause = [0, 100]"),
        1.0,
        1,
    );
    let paused_fraction = compute_mean(&pausing, |node| {
        f64::from(node.get_velocity(0.0).length() == 0.0)
    });
    assert_near(paused_fraction, 50.0 / (50.0 + 521.4 / harmonic), 0.025);
    let uniform_start = generate_swarm(
        "random-waypoint",
        &format!("{keys}; steady = false"),
        1.0,
        1,
    );
    assert_near(
        compute_mean(&uniform_start, |node| node.get_velocity(0.0).length()),
        10.5,
        0.25,
    );
}

#[test]
fn relative_speed_of_independent_headings_is_four_over_pi_of_speed() {
    let swarm = generate_swarm(
        "random-walk",
        &format!("count = 60; {UNBOUNDED_AREA}; speed = 10"),
        500.0,
        1,
    );
    assert_near(
        Indicators::of(&swarm, 250.0, 0.0..500.0).relative_speed_mps,
        40.0 / PI,
        0.1,
    );
}

#[test]
fn rpgm_members_stay_within_radius() {
    let swarm = generate_swarm(
        "rpgm",
        "count = 40; area = [5000, 5000]; speed = [10, 20]; radius = 30",
        900.0,
        1,
    );
    let get_max_distance = |a: usize, b: usize| {
        (0..900)
            .map(|time| {
                (swarm[a].get_position(time.into()) - swarm[b].get_position(time.into())).length()
            })
            .fold(0.0, f64::max)
    };
    assert!(
        (4..40).all(|member| get_max_distance(member, member % 4) <= 60.0
            && get_max_distance(member, member % 4) > 1.0)
    );
    assert!(get_max_distance(0, 1) > 1000.0);
    assert!(Indicators::of(&swarm, 50.0, 0.0..900.0).spatial_dependency > 0.9);
}

#[test]
fn a_formation_keeps_its_shape_and_surveys_in_lanes() {
    let keys = "count = 3; groups = 1; formation = 'line'; spacing = 20; survey = 300; area = [2000, 2000, 100]; speed = 10";
    let swarm = generate_swarm("mission-swarm", keys, 600.0, 1);
    assert!(
        (swarm[2].get_position(333.0) - swarm[0].get_position(333.0) - Vec3::X * 40.0).length()
            < 1e-9
    );
    // Three drones 20 m apart sweep 60 m, so six lanes of 300 m cover the square.
    let turns = &swarm[0].waypoints()[1..13];
    for (index, leg) in turns.windows(2).enumerate() {
        let expected = if index % 2 == 0 {
            Vec3::Y * 300.0
        } else {
            Vec3::X * 60.0
        };
        assert!(((leg[1].position - leg[0].position).abs() - expected).length() < 1e-9);
        assert_near(leg[1].time - leg[0].time, expected.length() / 10.0, 1e-9);
    }
}

#[test]
fn bus_routes_depend_on_layout_and_not_on_seed() {
    let crossings = |layout: u64, seed| {
        let keys = format!(
            "count = 4; lines = 4; area = [3000, 2000]; speed = [6, 10]; layout = {layout}"
        );
        let buses = generate_swarm("bus-lines", &keys, 3600.0, seed);
        let visited = |bus: &Arc<Trajectory>| {
            assert!((0..3600).all(|time| {
                bus.get_position(time.into())
                    .truncate()
                    .to_array()
                    .iter()
                    .any(|value| value % 250.0 == 0.0)
            }));
            bus.waypoints()
                .iter()
                .map(|point| (point.position.x as i32, point.position.y as i32))
                .collect()
        };
        buses
            .iter()
            .map(visited)
            .collect::<Vec<std::collections::BTreeSet<_>>>()
    };
    assert_eq!(crossings(1, 1), crossings(1, 2));
    assert_ne!(crossings(1, 1), crossings(2, 1));
}

#[test]
fn active_bus_fraction_falls_off_peak() {
    let get_active_fraction = |hour: u32| {
        let keys = format!(
            "count = 200; lines = 1; area = [3000, 2000]; speed = 8; off_peak = 0.8; start = '{hour}:00'"
        );
        compute_mean(&generate_swarm("bus-lines", &keys, 1.0, 1), |bus| {
            f64::from(bus.is_present(0.0))
        })
    };
    let fractions: Vec<_> = (0..24).map(get_active_fraction).collect();
    assert_near(fractions.iter().copied().fold(0.0, f64::max), 1.0, 0.02);
    assert_near(fractions.iter().copied().fold(1.0, f64::min), 0.2, 0.02);
    assert_near(fractions.iter().sum::<f64>() / 24.0, 0.6, 0.02);
}

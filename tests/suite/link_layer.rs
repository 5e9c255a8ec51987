//! The shared link layer, under every protocol that uses it.

use skyhop::metrics::{Extras, PacketEventKind};
use skyhop::routing::Registry;
use skyhop::scenario::{Scenario, Source};
use skyhop::sim::{Engine, Outcome, Run};

use crate::support::{list_engines, simulate};

const PROTOCOLS: [&str; 7] = [
    "gpsr",
    "traj-q-gpsr",
    "mp-qgrd",
    "qgeo",
    "qmr",
    "cnn-msbo",
    "aodv",
];

/// At 240 m, 37% of frames arrive and 14% are acknowledged.
const FADING_PAIR: &str = "
    duration = 300
    nodes = [{ positions = [[0, 0, 50], [240, 0, 50]] }]
    traffic.pairs = [[0, 1]]";

const VERTICAL_VOID: &str = "
    duration = 25
    nodes = [{ positions = [[0, 0, 0], [-60, 0, 220], [100, 0, 390], [330, 0, 400], [520, 0, 240], [560, 0, 0]] }]
    radio.fading = 'none'
    traffic.pairs = [[0, 5]]";

/// Returns the sum of `metric` over seeds 1 to 3, divided by that of `base`.
fn compute_ratio(
    outcomes: &[Outcome; 3],
    metric: fn(&Outcome) -> u64,
    base: fn(&Outcome) -> u64,
) -> f64 {
    outcomes.iter().map(metric).sum::<u64>() as f64 / outcomes.iter().map(base).sum::<u64>() as f64
}

fn compute_delivery(outcomes: &[Outcome; 3]) -> f64 {
    compute_ratio(
        outcomes,
        |outcome| outcome.delivered,
        |outcome| outcome.sent,
    )
}

fn simulate_seeds(engine: Engine, text: &str, protocol: &str) -> [Outcome; 3] {
    [1, 2, 3].map(|seed| simulate(engine, text, protocol, seed))
}

#[test]
fn a_fading_link_within_range_delivers_without_duplicates() {
    for &engine in list_engines() {
        for protocol in PROTOCOLS {
            let outcomes = simulate_seeds(engine, FADING_PAIR, protocol);
            let delivery = compute_delivery(&outcomes);
            let duplicates = compute_ratio(
                &outcomes,
                |outcome| outcome.duplicates,
                |outcome| outcome.delivered,
            );
            assert!(
                delivery >= 0.95 && duplicates <= 0.05,
                "{protocol} on {engine}: {delivery}, {duplicates}"
            );
        }
    }
}

#[test]
fn the_paper_profile_has_no_link_layer_unless_a_parameter_enables_it() {
    let paper = format!("{FADING_PAIR}\nrouting.profile = 'paper'");
    let outcomes = simulate_seeds(Engine::Native, &paper, "gpsr");
    assert_eq!(outcomes[0].profile.as_deref(), Some("paper"));
    // One failed frame in three removes the only neighbour until its next beacon.
    assert!(compute_delivery(&outcomes) < 0.6);
    let enabled = format!(
        "{paper}\nrouting.gpsr = {{ link_quality = true, receipt_queries = true, link_failures = 3 }}"
    );
    assert!(compute_delivery(&simulate_seeds(Engine::Native, &enabled, "gpsr")) >= 0.95);
}

#[test]
fn the_port_is_the_same_under_both_profiles() {
    let [robust, paper] = ["robust", "paper"].map(|profile| {
        let text = format!("{FADING_PAIR}\nrouting.profile = '{profile}'");
        Outcome {
            profile: None,
            ..simulate(Engine::Native, &text, "gpsr-port", 1)
        }
    });
    assert_eq!(robust, paper);
}

#[test]
fn a_search_routes_around_a_vertical_void() {
    for &engine in list_engines() {
        for protocol in ["gpsr", "traj-q-gpsr", "cnn-msbo"] {
            let outcome = simulate(engine, VERTICAL_VOID, protocol, 1);
            assert_eq!(
                (outcome.delivered, outcome.mean_hops),
                (60, Some(5.0)),
                "{protocol} on {engine}"
            );
        }
    }
}

#[test]
fn failed_searches_back_off() {
    let count_forwards = |backoff: f64| {
        let text = format!(
            "{}\nrouting.gpsr.recovery_backoff = {backoff}",
            VERTICAL_VOID.replace("[560, 0, 0]", "[0, 0, -9000]")
        );
        let outcome = simulate(Engine::Native, &text, "gpsr", 1);
        assert_eq!(outcome.delivered, 0);
        outcome.forwards_per_packet.unwrap()
    };
    // A search goes 4 hops out and 4 back. With backoffs of 0.5, 1, 2 and then 4 s, at most 7 of
    // the 60 packets start one.
    assert_eq!(count_forwards(0.0), 8.0);
    assert!(count_forwards(0.5) <= 8.0 * 7.0 / 60.0);
}

#[test]
fn q_values_follow_a_shorter_path_that_appears() {
    let directory = tempfile::tempdir().unwrap();
    // Node 4 arrives at 18 s, and joins nodes 0 and 3 in two hops where nodes 1 and 2 need three.
    let trace = "time,node,x,y\n0,0,0,0\n100,0,0,0\n0,1,60,0\n100,1,60,0\n0,2,260,0\n100,2,260,0\n\
                 0,3,470,0\n100,3,470,0\n0,4,240,800\n18,4,240,10\n100,4,240,10\n";
    std::fs::write(directory.path().join("trace.csv"), trace).unwrap();
    let text = "duration = 90\nnodes = [{ file = 'trace.csv' }]\nradio.fading = 'none'\n\
                traffic = { pairs = [[0, 3]], rate = 3 }";
    let registry = Registry::standard();
    let scenario = Scenario::load(
        Source::new(directory.path().join("test.toml"), text),
        &registry,
    )
    .unwrap();
    let extras = Extras {
        details: false,
        trail: true,
    };
    // QMR weights a Q-value by 1 - distance / range, which all but excludes the new 240 m link.
    for protocol in ["traj-q-gpsr", "mp-qgrd", "qgeo"] {
        let outcome = Run::new(&scenario, 1)
            .simulate(Engine::Native, &registry, protocol, extras)
            .unwrap();
        let first_hops = outcome.trail.iter().filter(|event| {
            event.event == PacketEventKind::Forwarded && event.node == 0 && event.time_s > 25.0
        });
        let new_path_count = first_hops
            .clone()
            .filter(|event| event.next_hop == Some(4))
            .count();
        let fraction = new_path_count as f64 / first_hops.count() as f64;
        assert!(fraction >= 0.8, "{protocol}: {fraction}");
    }
}

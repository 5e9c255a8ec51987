//! Without movement or fading, perimeter mode must route a packet around every void.

use std::collections::BTreeSet;

use rand::RngExt;
use skyhop::routing::Registry;
use skyhop::routing::random::create_stream;
use skyhop::sim::record::Extras;
use skyhop::sim::{Engine, Outcome, Run};

use crate::support::{list_engines, load_scenario, simulate};

const PROTOCOLS: [&str; 2] = ["gpsr", "traj-q-gpsr"];

fn build_network(positions: &[[f64; 3]], other_keys: &str) -> String {
    format!(
        "nodes = [{{ positions = {positions:?} }}]
         radio.fading = 'none'
         routing.hop_limit = 255
         {other_keys}"
    )
}

/// Returns the largest connected component of 100 random nodes, so sparse that voids are
/// common.
fn build_random_network(seed: u64) -> String {
    let mut random = create_stream(seed, "static network", 0);
    let half_side: f64 = random.random_range(850.0..1050.0);
    let mut coordinate = || random.random_range(-half_side..half_side).round();
    let mut unvisited: Vec<_> = (0..100)
        .map(|_| [coordinate(), coordinate(), 0.0])
        .collect();
    let mut largest = Vec::new();
    while let Some(first) = unvisited.pop() {
        let (mut component, mut next) = (vec![first], 0);
        while let Some(&[x, y, _]) = component.get(next) {
            component.extend(
                unvisited.extract_if(.., |other| libm::hypot(other[0] - x, other[1] - y) < 250.0),
            );
            next += 1;
        }
        largest = std::cmp::max_by_key(largest, component, Vec::len);
    }
    build_network(
        &largest,
        "duration = 20\ntraffic = { flows = 100, rate = 0.1, stop = 15 }",
    )
}

#[track_caller]
fn assert_delivers(outcome: &Outcome) {
    assert!(
        outcome.delivery_ratio.unwrap() >= 0.99,
        "{} on {}, seed {}: {:?} of {}",
        outcome.protocol,
        outcome.engine,
        outcome.seed,
        outcome.drops,
        outcome.sent
    );
}

#[test]
fn fifty_random_networks_deliver_though_voids_are_common() {
    let extras = Extras {
        details: false,
        trail: true,
    };
    for protocol in PROTOCOLS {
        let (mut sent, mut delivered, mut perimeter_packet_count) = (0, 0, 0);
        for seed in 1..=50 {
            let scenario = load_scenario(&build_random_network(seed));
            let run = Run::new(&scenario, seed);
            let outcome = run
                .simulate(Engine::Native, &Registry::standard(), protocol, extras)
                .unwrap();
            assert_eq!(outcome.reachable_ratio, Some(1.0));
            assert_delivers(&outcome);
            let detours = outcome.trail.iter().filter(|step| step.mode == "perimeter");
            perimeter_packet_count += detours
                .map(|step| step.packet)
                .collect::<BTreeSet<_>>()
                .len() as u64;
            sent += outcome.sent;
            delivered += outcome.delivered;
        }
        println!(
            "{protocol}: {delivered} of {sent} delivered; {perimeter_packet_count} met a void"
        );
        assert!(perimeter_packet_count * 5 >= sent);
    }
}

#[test]
#[cfg_attr(not(feature = "ns3"), ignore = "needs the feature `ns3`")]
fn a_sample_of_the_random_networks_delivers_on_ns3() {
    for (protocol, seed) in PROTOCOLS.into_iter().zip(1..) {
        assert_delivers(&simulate(
            Engine::Ns3,
            &build_random_network(seed),
            protocol,
            seed,
        ));
    }
}

#[test]
fn a_vertical_chain_and_a_void_at_negative_coordinates_deliver() {
    let vertical = [0.0, 200.0, 400.0, 600.0, 800.0].map(|z| [0.0, 0.0, z]);
    let void = [
        [0.0, 0.0],
        [-50.0, 200.0],
        [150.0, 300.0],
        [350.0, 200.0],
        [500.0, 50.0],
    ];
    let negative = void.map(|[x, y]| [x - 5000.0, y - 7000.0, -30.0]);
    for positions in [vertical, negative] {
        // A node at rest gains nothing by carrying, so `hold` must not keep it from perimeter mode.
        for hold in [0, 30] {
            let other_keys =
                format!("routing.hold = {hold}\nduration = 20\ntraffic.pairs = [[0, 4], [4, 0]]");
            for &engine in list_engines() {
                for protocol in PROTOCOLS {
                    assert_delivers(&simulate(
                        engine,
                        &build_network(&positions, &other_keys),
                        protocol,
                        1,
                    ));
                }
            }
        }
    }
}

//! Reachability against hand calculations and against flooding in small time steps.

#![cfg(feature = "worlds")]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skyhop_metrics::compute_connectivity;
use skyhop_routing::{NodeId, Registry};
use skyhop_scenario::{Scenario, ScheduledPacket, Source, World};

fn load_scenario(text: &str) -> Scenario {
    Scenario::load(Source::new("test.toml", text), &Registry::standard()).unwrap()
}

#[test]
fn a_chain_needs_a_relay_that_is_on_and_within_range() {
    let reachable = |middle: &str| {
        let scenario = load_scenario(&format!(
            "duration = 20
             nodes = [{{ positions = [[0, 0], [500, 0]] }}, {{ {middle} }}]
             traffic = {{ pairs = [[0, 1]], rate = 1, start = 0, stop = 20 }}"
        ));
        let world = scenario.world(1);
        compute_connectivity(&scenario, &world)
            .reachable
            .iter()
            .filter(|&&reachable| reachable)
            .count()
    };
    assert_eq!(reachable("positions = [[250, 0]]"), 20);
    assert_eq!(reachable("positions = [[250, 0, 1]]"), 0);
    assert_eq!(reachable("positions = [[250, 0]], relay = false"), 0);
    assert_eq!(reachable("positions = [[250, 0]], fail_at = 13"), 13);
    assert_eq!(reachable("positions = [[250, 0]], tx_power = 10"), 0);
}

/// Floods the packet every 50 ms over links of up to `range`.
fn is_reached_by_flooding(world: &World, packet: &ScheduledPacket, until: f64, range: f64) -> bool {
    let flow = world.flows[packet.flow as usize];
    let mut holders = vec![flow.source];
    let mut time = packet.time;
    while time <= until {
        let get_position = |node: NodeId| world.node(node).trajectory.get_position(time);
        let mut next = 0;
        while let Some(&holder) = holders.get(next) {
            for node in 0..world.nodes.len() as NodeId {
                if !holders.contains(&node)
                    && (get_position(node) - get_position(holder)).length() <= range
                {
                    holders.push(node);
                }
            }
            next += 1;
        }
        time += 0.05;
    }
    holders.contains(&flow.destination)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn reachability_agrees_with_flooding(seed in 0..1000_u64, hold in prop_oneof![Just(0.0), 0.1..12.0]) {
        let scenario = load_scenario(&format!(
            "duration = 30
             nodes = [{{ model = 'gauss-markov', count = 12, area = [1000, 1000, 100], speed = 20 }}]
             routing.hold = {hold}
             traffic = {{ flows = 4, rate = 1, start = 0, stop = 30 }}"
        ));
        let world = scenario.world(seed);
        for (packet, &reachable) in world.packets.iter().zip(&compute_connectivity(&scenario, &world).reachable) {
            // Two nodes close in by less than 5 m in one step.
            let (until, range) = (f64::min(packet.time + hold, 30.0), if reachable { 255.0 } else { 250.0 });
            prop_assert_eq!(is_reached_by_flooding(&world, packet, until, range), reachable, "{:?}", packet);
        }
    }
}

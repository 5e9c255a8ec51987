//! Invariants of every registered protocol, on any network.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use skyhop_routing::Registry;
use skyhop_routing::parts::MAX_MESSAGE_BYTES;

use crate::mock_network::MockNetwork;

pub fn make_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn list_protocols() -> Vec<&'static str> {
    let registry = Registry::standard();
    registry.entries().iter().map(|entry| entry.name).collect()
}

/// Longer than any protocol waits for a route or a neighbour.
const SETTLING_TIMEOUT: f64 = 35.0;

#[track_caller]
fn assert_all_packets_terminated(network: &MockNetwork, protocol: &str) {
    for packet in &network.packets {
        assert!(packet.outcome.is_some(), "{protocol} still has {packet:?}");
        assert!(packet.path.len() <= 65, "{protocol} exceeded the hop limit");
    }
}

/// Generates positions of which some coincide or differ only in height.
fn generate_positions() -> impl Strategy<Value = Vec<[f64; 3]>> {
    let axis = |steps: i8| (-steps..=steps).prop_map(|step| f64::from(step) * 90.0);
    prop::collection::vec([axis(3), axis(3), axis(1)], 2..14)
}

/// A corruption of valid bytes: a truncation index, bytes to overwrite, and bytes to append.
type Corruption = (Option<Index>, Vec<(Index, u8)>, Vec<u8>);

fn generate_corruption() -> impl Strategy<Value = Corruption> {
    let byte = prop_oneof![Just(0), Just(0x7f), Just(0xff), any::<u8>()];
    let changes = prop::collection::vec((any::<Index>(), byte), 0..4);
    (
        prop::option::weighted(0.2, any::<Index>()),
        changes,
        any::<Vec<u8>>(),
    )
}

fn corrupt_bytes(bytes: &[u8], (truncation, changes, tail): &Corruption) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if let Some(truncation) = truncation {
        bytes.truncate(truncation.index(bytes.len() + 1));
        bytes.extend(tail);
    }
    for (index, byte) in changes {
        if let Some(length) = Some(bytes.len()).filter(|&length| length > 0) {
            bytes[index.index(length)] = *byte;
        }
    }
    bytes
}

proptest! {
    #![proptest_config(make_seeded_config(48))]

    #[test]
    fn every_packet_terminates_despite_unidirectional_links_and_lost_beacons(
        positions in generate_positions(),
        toggled_links in prop::collection::vec(any::<(Index, Index)>(), 0..40),
        pairs in prop::collection::vec(any::<(Index, Index)>(), 1..10),
        loss in 0.0..0.7,
        hold in prop::sample::select(&[0.0, 3.0][..]),
    ) {
        let count = positions.len();
        for protocol in list_protocols() {
            let mut network = MockNetwork::new(protocol, &[], hold, &positions);
            network.broadcast_loss = loss;
            network.run_until(2.0);
            for (from, to) in &toggled_links {
                network.links[from.index(count)][to.index(count)] ^= true;
            }
            for (step, (source, destination)) in pairs.iter().enumerate() {
                network.send_packet(source.index(count) as u32, destination.index(count) as u32);
                network.run_until(2.3 + 0.3 * step as f64);
            }
            network.run_until(5.0 + SETTLING_TIMEOUT);
            assert_all_packets_terminated(&network, protocol);
        }
    }

    #[test]
    fn every_packet_terminates_despite_corrupted_messages_and_headers(
        attempts in prop::collection::vec((any::<Index>(), 0..5u32, 0..4u32, generate_corruption()), 1..60),
    ) {
        // The last node lies beyond a void, so that headers of perimeter mode are among the samples.
        let positions = [[0.0; 3], [200.0, 0.0, 0.0], [400.0, 0.0, 0.0], [200.0, 200.0, 0.0], [900.0, 0.0, 0.0]];
        for protocol in list_protocols() {
            let mut network = MockNetwork::new(protocol, &[], 0.0, &positions);
            for (time, destination) in [(2.0, 2), (2.5, 4), (3.0, 3)] {
                network.run_until(time);
                network.send_packet(0, destination);
            }
            network.run_until(4.0);
            let messages: Vec<_> = network.messages.iter().map(|sent| sent.bytes.clone()).collect();
            let headers = network.headers.clone();
            for (step, (sample, from, to, corruption)) in attempts.iter().enumerate() {
                network.inject_message(*from, *to, &corrupt_bytes(sample.get::<Vec<u8>>(&messages), corruption));
                network.inject_packet(*from, *to, 4, &corrupt_bytes(sample.get::<Vec<u8>>(&headers), corruption));
                network.send_packet(*to, *from);
                network.run_until(4.01 + 0.01 * step as f64);
                network.describe_router(*to as usize);
            }
            network.run_until(5.0 + SETTLING_TIMEOUT);
            assert_all_packets_terminated(&network, protocol);
        }
    }
}

#[test]
fn control_messages_fit_a_frame_with_599_neighbours() {
    let position = |index: u32| [f64::from(index % 25), f64::from(index / 25), 0.0];
    let positions: Vec<_> = (0..600).map(position).collect();
    for protocol in list_protocols() {
        let mut network = MockNetwork::new(protocol, &[], 0.0, &positions);
        // Only node 0 receives from the other nodes, which keeps the test fast.
        for (from, links) in network.links.iter_mut().enumerate().skip(1) {
            links[1..].fill(false);
            assert!(links[0], "node {from} is out of range");
        }
        network.run_until(1.6);
        (1..40).for_each(|destination| network.send_packet(0, destination));
        network.run_until(4.0);
        let max_length = network.messages.iter().map(|sent| sent.bytes.len()).max();
        assert!(
            max_length.is_some_and(|length| length <= MAX_MESSAGE_BYTES),
            "{protocol} sent {max_length:?} bytes"
        );
    }
}

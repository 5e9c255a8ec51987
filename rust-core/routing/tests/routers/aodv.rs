//! AODV against the rules and times of RFC 3561.

use skyhop_routing::DropCause;

use crate::mock_network::{MockNetwork, SentMessage};

const RREQ: u8 = 1;
const RREP: u8 = 2;
const RERR: u8 = 3;

fn build_chain(count: u32, parameters: &[(&str, &str)]) -> MockNetwork {
    let positions: Vec<_> = (0..count)
        .map(|index| [f64::from(index) * 200.0, 0.0, 0.0])
        .collect();
    let parameters = [&[("broadcast_jitter", "0")], parameters].concat();
    MockNetwork::new("aodv", &parameters, 0.0, &positions)
}

fn filter_messages(network: &MockNetwork, kind: u8) -> impl Iterator<Item = &SentMessage> {
    network
        .messages
        .iter()
        .filter(move |sent| sent.bytes[0] == kind)
}

fn list_senders(network: &MockNetwork, kind: u8) -> Vec<u32> {
    filter_messages(network, kind)
        .map(|sent| sent.from)
        .collect()
}

#[test]
fn expanding_ring_search_backs_off_and_then_drops_the_packet() {
    let mut network = build_chain(2, &[]);
    network.isolate_node(1);
    network.send_packet(0, 1);
    network.run_until(21.5);
    let requests =
        filter_messages(&network, RREQ).map(|sent| ((sent.time * 1e3).round(), sent.bytes[2]));
    let expected = [
        (0.0, 1),
        (240.0, 3),
        (640.0, 5),
        (1200.0, 7),
        (1920.0, 64),
        (4720.0, 64),
        (10320.0, 64),
    ];
    assert_eq!(requests.collect::<Vec<_>>(), expected);
    assert_eq!(network.packets[0].outcome, None);
    network.run_until(21.6);
    assert_eq!(network.packets[0].outcome, Some(Err(DropCause::NoRoute)));
}

#[test]
fn a_node_originates_ten_requests_a_second_at_most() {
    let mut network = build_chain(30, &[]);
    network.isolate_node(0);
    (1..30).for_each(|destination| network.send_packet(0, destination));
    network.run_until(2.9);
    assert_eq!(list_senders(&network, RREQ).len(), 30);
}

#[test]
fn intermediate_node_replies_unless_destination_only_is_set() {
    for (destination_only, repliers) in [("false", &[1][..]), ("true", &[4, 3, 2, 1])] {
        let mut network = build_chain(5, &[("destination_only", destination_only)]);
        network.send_packet(1, 4);
        network.run_until(1.0);
        network.messages.clear();
        network.send_packet(0, 4);
        network.run_until(2.0);
        assert_eq!(list_senders(&network, RREP), repliers);
        assert_eq!(network.packets[1].path, [0, 1, 2, 3, 4]);
    }
}

#[test]
fn gratuitous_reply_installs_the_reverse_route_at_the_destination() {
    let mut network = build_chain(5, &[("gratuitous_replies", "true")]);
    network.send_packet(1, 4);
    network.run_until(1.0);
    network.send_packet(0, 4);
    network.run_until(1.1);
    assert!(
        network.describe_router(4).contains("node 0 via 3, 4 hops"),
        "{}",
        network.describe_router(4)
    );
}

#[test]
fn a_broken_link_is_reported_along_the_precursors_to_the_source() {
    let mut network = build_chain(5, &[]);
    network.send_packet(0, 4);
    network.run_until(1.0);
    assert!(
        network
            .describe_router(0)
            .contains("node 4 via 1, 4 hops, sequence 0")
    );
    network.isolate_node(4);
    network.send_packet(0, 4);
    network.run_until(1.1);
    assert_eq!(list_senders(&network, RERR), [3, 2, 1]);
    assert_eq!(
        network.packets[1].outcome,
        Some(Err(DropCause::LinkFailure))
    );
    assert!(!network.describe_router(0).contains("node 4"));

    // The next request's TTL is the old hop count plus 2, and it asks for a higher sequence number.
    network.messages.clear();
    network.send_packet(0, 4);
    network.run_until(1.2);
    let request = &network.messages[0].bytes;
    assert_eq!((request[2], &request[12..16]), (6, &[0, 0, 0, 1][..]));
}

#[test]
fn idle_link_break_is_detected_only_with_hellos() {
    for (hellos, errors) in [("false", false), ("true", true)] {
        let mut network = build_chain(3, &[("hellos", hellos), ("active_route_timeout", "20")]);
        network.send_packet(0, 2);
        network.run_until(5.0);
        assert!(list_senders(&network, RERR).is_empty());
        network.isolate_node(2);
        network.run_until(9.0);
        assert_eq!(list_senders(&network, RERR).contains(&1), errors);
    }
}

#[test]
fn blacklist_avoids_a_unidirectional_link() {
    for (blacklist, end) in [("true", Ok(())), ("false", Err(DropCause::NoRoute))] {
        let mut network = build_chain(3, &[("blacklist", blacklist)]);
        network.links[0][2] = true;
        network.send_packet(0, 2);
        network.run_until(30.0);
        assert_eq!(network.packets[0].outcome, Some(end));
    }
}

/// Returns the sequence number of the last destination in each route error.
fn list_error_sequences(network: &MockNetwork) -> Vec<u32> {
    let read = |sent: &SentMessage| u32::from_be_bytes(*sent.bytes.last_chunk().unwrap());
    filter_messages(network, RERR).map(read).collect()
}

#[test]
fn a_packet_without_a_route_increments_the_sequence_number_and_upstream_nodes_copy_it() {
    let mut network = build_chain(5, &[]);
    network.send_packet(0, 4);
    network.run_until(1.0);
    // Node 3 increments 0 to 1 when its link breaks, and its route error is lost.
    network.isolate_node(4);
    network.links[3][2] = false;
    network.send_packet(3, 4);
    network.run_until(1.1);
    network.links[3][2] = true;
    network.messages.clear();
    // Section 6.11: case (ii) at node 3 gives 2, and case (iii) at nodes 2 and 1 copies it.
    network.send_packet(0, 4);
    network.run_until(1.2);
    assert_eq!(list_senders(&network, RERR), [3, 2, 1]);
    assert_eq!(list_error_sequences(&network), [2, 2, 2]);
}

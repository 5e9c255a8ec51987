//! Geographic routing against routes calculated by hand.

use proptest::prelude::*;
use skyhop_routing::DropCause;

use crate::mock_network::{MockNetwork, PacketRecord};
use crate::robustness::make_seeded_config;

/// S, A, B, D, E and C. No neighbour of S is closer to D than S is.
const VOID: [[f64; 3]; 6] = [
    [0.0, 0.0, 0.0],
    [-50.0, 200.0, 0.0],
    [150.0, 300.0, 0.0],
    [500.0, 50.0, 0.0],
    [-50.0, -200.0, 0.0],
    [350.0, 200.0, 0.0],
];

fn route_packet(
    protocol: &str,
    parameters: &[(&str, &str)],
    positions: &[[f64; 3]],
    destination: u32,
) -> PacketRecord {
    let mut network = MockNetwork::new(protocol, parameters, 0.0, positions);
    network.run_until(3.0);
    network.send_packet(0, destination);
    network.run_until(4.0);
    network.packets.remove(0)
}

#[test]
fn perimeter_mode_routes_around_the_void() {
    for protocol in ["gpsr", "traj-q-gpsr"] {
        let packet = route_packet(protocol, &[], &VOID, 3);
        assert_eq!(
            (packet.path, packet.outcome),
            (vec![0, 1, 2, 5, 3], Some(Ok(())))
        );
    }
    let greedy_only = route_packet("gpsr", &[("perimeter", "false")], &VOID, 3);
    assert_eq!(greedy_only.outcome, Some(Err(DropCause::NoRoute)));
}

#[test]
fn perimeter_mode_drops_at_its_first_edge_if_the_destination_is_unreachable() {
    // B is closer than S, so perimeter mode is entered again there.
    let packet = route_packet("gpsr", &[("remember_packets", "false")], &VOID[..5], 3);
    assert_eq!(packet.path, [0, 1, 2, 1, 0, 4, 0, 1, 2]);
    assert_eq!(packet.outcome, Some(Err(DropCause::PerimeterLoop)));
}

/// Node 1 is the greedy next hop from 0 to 3, and node 2 the alternative.
const DIAMOND: [[f64; 3]; 4] = [
    [0.0, 0.0, 0.0],
    [220.0, 0.0, 0.0],
    [200.0, 100.0, 0.0],
    [400.0, 0.0, 0.0],
];

#[test]
fn only_mac_feedback_reroutes_around_a_lost_neighbour() {
    let packets = ["gpsr", "gpsr-port"].map(|protocol| {
        let mut network = MockNetwork::new(protocol, &[], 0.0, &DIAMOND);
        network.run_until(3.0);
        network.isolate_node(1);
        network.send_packet(0, 3);
        network.run_until(3.1);
        network.packets.remove(0)
    });
    assert_eq!(
        (&packets[0].path[..], packets[0].outcome),
        (&[0, 2, 3][..], Some(Ok(())))
    );
    assert_eq!(packets[1].outcome, Some(Err(DropCause::LinkFailure)));
}

#[test]
fn relay_forwards_one_of_the_duplicates_from_lost_acks() {
    let settings = [("link_quality", "false"), ("receipt_queries", "false")];
    let mut network = MockNetwork::new("gpsr", &settings, 0.0, &DIAMOND);
    network.run_until(3.0);
    network.isolate_node(2);
    network.links[1][0] = false;
    network.send_packet(0, 3);
    network.run_until(3.1);
    let count = |outcome| {
        network
            .packets
            .iter()
            .filter(|packet| packet.outcome == Some(outcome))
            .count()
    };
    assert_eq!((count(Ok(())), count(Err(DropCause::Duplicate))), (1, 2));
}

#[test]
fn printed_table_lists_positions_and_values() {
    let settings = [("exploration", "0"), ("value_lifetime", "0")];
    let mut network = MockNetwork::new("qgeo", &settings, 0.0, &DIAMOND);
    network.run_until(3.0);
    network.send_packet(0, 3);
    network.run_until(3.01);
    let table = network.describe_router(0);
    assert!(
        table.starts_with("2 neighbours, 0 packets carried\nnode 1 at (220.0, 0.0, 0.0)"),
        "{table}"
    );
    // α · progress / range = 0.6 · 220 / 250.
    assert!(table.contains("Q(3) 0.528"), "{table}");
}

proptest! {
    #![proptest_config(make_seeded_config(64))]

    /// On a lattice, nodes are often collinear or cocircular.
    #[test]
    fn gpsr_delivers_on_a_lattice_exactly_when_there_is_a_path(
        cells in prop::sample::subsequence((0..49).collect::<Vec<u8>>(), 2..26).prop_shuffle(),
        spacing in prop::sample::select(&[110.0, 170.0, 240.0][..]),
        graph in prop::sample::select(&["gabriel", "rng"][..]),
    ) {
        let position = |cell: &u8| [f64::from(cell % 7) * spacing, f64::from(cell / 7) * spacing, 0.0];
        let positions: Vec<_> = cells.iter().map(position).collect();
        let mut network = MockNetwork::new("gpsr", &[("planarisation", graph)], 0.0, &positions);
        let mut reached = network.links[0].clone();
        for _ in &positions {
            for (node, links) in network.links.iter().enumerate() {
                reached[node] |= links.iter().zip(&reached).any(|(&link, &other)| link && other);
            }
        }
        network.run_until(2.0);
        (1..positions.len() as u32).for_each(|destination| network.send_packet(0, destination));
        network.run_until(3.0);
        for (packet, &reached) in network.packets.iter().zip(&reached[1..]) {
            prop_assert_eq!(packet.outcome == Some(Ok(())), reached, "{:?}", packet);
        }
    }
}

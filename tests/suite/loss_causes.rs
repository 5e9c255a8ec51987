//! A lost packet has the drop cause of the copy with the most hops.

use std::collections::BTreeMap;
use std::fs;

use skyhop::routing::DropCause::{Duplicate, HopLimit, LinkFailure, NoRoute, PerimeterLoop};
use skyhop::routing::{DropCause, Environment, Hop};
use skyhop::sim::record::{Extras, PacketEventKind, RunInfo};
use skyhop::sim::{Outcome, Recorder};

use crate::support::{assert_success, list_engines, run_skyhop};
use Event::{Ack, Cross, Drop, Fail, Queue, Receive, WriteOff};

#[derive(Clone, Copy)]
enum Event {
    /// The first node selects the second as next hop.
    Queue(u32, u32),
    Receive(u32),
    /// `Queue`, then `Receive`.
    Cross(u32, u32),
    Ack,
    /// The node's MAC reports a link failure.
    Fail(u32),
    Drop(u32, DropCause),
    WriteOff,
}

/// Asserts the cause and node of the loss of one packet from node 0, in the totals and the trail.
#[track_caller]
fn assert_loss(events: &[&[Event]], expected_cause: DropCause, expected_node: u32) {
    let extras = Extras {
        details: false,
        trail: true,
    };
    let mut recorder = Recorder::new(0.0, extras);
    let flow = recorder.add_flow(0, 9);
    let key = recorder.record_send(0.0, flow, 100);
    for event in events.concat() {
        if let Queue(node, to) | Cross(node, to) = event {
            let (mode, reason) = ("", "");
            recorder.record_forward(1.0, key, node, Hop { to, mode, reason });
        }
        match event {
            Queue(..) => {}
            Receive(node) | Cross(_, node) => recorder.record_reception(1.0, key, node),
            Ack => recorder.record_ack(key),
            Fail(node) => recorder.record_link_failure(1.0, node, Some(key)),
            Drop(node, cause) => recorder.record_drop(1.0, key, node, cause),
            WriteOff => recorder.expire_packets(1.0, NoRoute),
        }
    }
    let outcome = recorder.finish(&RunInfo {
        protocol: "any",
        engine: "native",
        duration: 10.0,
        interval: None,
        environment: &Environment::default(),
        names: vec![None; 10],
        connectivity: None,
    });
    let name = expected_cause.name();
    assert_eq!(outcome.drops, BTreeMap::from([(name.into(), 1)]));
    let step = outcome.trail.last().unwrap();
    assert_eq!(
        (step.event, &*step.reason, step.node),
        (PacketEventKind::Lost, name, expected_node)
    );
}

const SOURCE_FAILS: &[Event] = &[Fail(0), Drop(0, LinkFailure)];

#[test]
fn undecoded_frame_is_a_link_failure() {
    assert_loss(&[&[Queue(0, 1)], SOURCE_FAILS], LinkFailure, 0);
}

#[test]
fn lost_ack_is_not_the_cause_in_either_order_of_drops() {
    let (hop, drop) = (&[Cross(0, 1)], &[Drop(1, NoRoute)]);
    assert_loss(&[hop, drop, SOURCE_FAILS], NoRoute, 1);
    assert_loss(&[hop, SOURCE_FAILS, drop], NoRoute, 1);
}

#[test]
fn branch_with_most_hops_determines_the_cause() {
    let long = &[Cross(0, 1), Cross(1, 2), Ack, Drop(2, HopLimit)];
    let short = &[Fail(0), Cross(0, 3), Ack, Drop(3, NoRoute)];
    assert_loss(&[long, short], HopLimit, 2);
    let fork = &[Cross(0, 1), Fail(0), Cross(0, 3), Ack];
    let long = &[Cross(3, 4), Ack, Drop(4, HopLimit)];
    assert_loss(&[fork, long, &[Drop(1, NoRoute)]], HopLimit, 4);
}

#[test]
fn two_copies_at_one_node_are_distinguished() {
    let cycle = &[Cross(0, 1), Cross(1, 0), Ack];
    let drop = &[Drop(0, PerimeterLoop)];
    assert_loss(&[cycle, drop, SOURCE_FAILS], PerimeterLoop, 0);
    let reroute = &[Queue(0, 2), Fail(0), Drop(0, NoRoute)];
    assert_loss(&[cycle, reroute, SOURCE_FAILS], LinkFailure, 0);
}

#[test]
fn duplicate_is_the_cause_only_without_another_terminal_drop() {
    let detour = &[Fail(0), Cross(0, 2), Ack, Cross(2, 1), Ack];
    let (first, last) = (&[Cross(0, 1), Drop(1, NoRoute)], &[Drop(1, Duplicate)]);
    assert_loss(&[first, detour, last], NoRoute, 1);
    let cycle = &[Cross(0, 1), Cross(1, 2), Ack, Cross(2, 1), Ack];
    assert_loss(&[cycle, last, SOURCE_FAILS], Duplicate, 1);
}

#[test]
fn protocols_that_report_no_next_hop_are_attributed_too() {
    let path = &[Receive(1), Receive(2), Ack];
    assert_loss(&[path, &[Drop(2, HopLimit)], SOURCE_FAILS], HopLimit, 2);
    assert_loss(&[path, SOURCE_FAILS, &[WriteOff]], NoRoute, 2);
}

/// Node 1 is a dead end, and fading loses many of its ACKs.
const DEAD_END: &str = "duration = 40
nodes = [{ positions = [[0, 0, 0], [240, 0, 0], [2000, 0, 0]] }]
radio = { range = 250, fading = 'nakagami', attempts = 1 }
traffic = { pairs = [[0, 2]], rate = 10 }
routing = { hop_limit = 1 }
";

#[test]
fn packet_that_crossed_the_link_is_never_its_failure_on_any_engine() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("s.toml"), DEAD_END).unwrap();
    for engine in list_engines() {
        let line = format!("run s.toml -p gpsr --json --engine {engine} --packets p.csv");
        let arguments: Vec<_> = line.split(' ').collect();
        let json = assert_success(run_skyhop(directory.path(), &arguments));
        let outcome: Outcome = serde_json::from_str(&json).unwrap();
        let csv = fs::read_to_string(directory.path().join("p.csv")).unwrap();
        let rows: Vec<Vec<_>> = csv.lines().map(|row| row.split(',').collect()).collect();
        let (mut causes, mut lost_ack_count) = (BTreeMap::new(), 0);
        for steps in rows.chunk_by(|a, b| a[1] == b[1]) {
            let Some(loss) = steps.iter().find(|row| row[5] == "lost") else {
                continue;
            };
            let has_event = |event| steps.iter().any(|row| row[5] == event);
            let expected_node = if has_event("received") { "1" } else { "0" };
            assert_eq!(loss[4], expected_node, "{engine}: {steps:?}");
            lost_ack_count += u32::from(has_event("received") && has_event("link_failed"));
            *causes.entry(loss[8].to_owned()).or_default() += 1;
        }
        assert!(lost_ack_count > 0, "{engine}: no ACK was lost");
        assert_eq!(causes, outcome.drops, "{engine}");
    }
}

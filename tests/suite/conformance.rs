//! Requirements for every registered protocol on every engine.

use std::fs;

use skyhop::routing::Registry;
use skyhop::sim::Outcome;
use skyhop::sim::record::Details;

use crate::support::{list_engines, simulate};

/// Calls `check` with the outcomes of the `scenarios` for each protocol and engine, and reports
/// all that fail it.
#[track_caller]
fn assert_all_protocols<const N: usize>(
    scenarios: [&str; N],
    check: impl Fn([&Outcome; N]) -> bool,
) {
    let mut failures = Vec::new();
    for &engine in list_engines() {
        for entry in Registry::standard().entries() {
            let outcomes = scenarios.map(|text| {
                let text = format!("radio.fading = 'none'\n{text}");
                simulate(engine, &text, entry.name, 1)
            });
            if !check(outcomes.each_ref()) {
                let counts = outcomes.map(|o| (o.sent, o.delivered, o.in_flight, o.drops));
                failures.push(format!("{} on {engine}: {counts:?}", entry.name));
            }
        }
    }
    assert!(
        failures.is_empty(),
        "sent, delivered, in flight, dropped:\n{}",
        failures.join("\n")
    );
}

fn get_details(outcome: &Outcome) -> &Details {
    outcome.details.as_ref().unwrap()
}

fn every_flow_delivers(outcome: &Outcome, min_ratio: f64) -> bool {
    let mut flows = get_details(outcome).flows.iter();
    flows.all(|flow| flow.sent > 0 && flow.delivered as f64 >= min_ratio * flow.sent as f64)
}

#[test]
fn a_static_3d_chain_delivers_in_both_directions() {
    let chain = "
        duration = 35
        nodes = [{ positions = [[0, 0, 0], [150, 50, 120], [300, 150, 200], [400, 300, 300], [550, 400, 380]] }]
        traffic = { pairs = [[0, 4], [4, 0]], rate = 4 }";
    assert_all_protocols([chain], |[outcome]| every_flow_delivers(outcome, 0.99));
}

#[test]
fn two_sources_that_start_together_both_deliver() {
    // The sources are hidden terminals, and share every relay.
    let fork = "
        duration = 12
        nodes = [{ positions = [[0, 150], [0, -150], [150, 0], [350, 0], [550, 0]] }]
        traffic = { pairs = [[0, 4], [1, 4]], rate = 20, start = 5, stop = 10 }";
    assert_all_protocols([fork], |[outcome]| every_flow_delivers(outcome, 0.95));
}

#[test]
fn packets_to_an_unreachable_destination_are_counted_as_drops() {
    let partitioned = "
        duration = 40
        nodes = [{ positions = [[0, 0], [200, 0], [100, 150], [1500, 0]] }]
        traffic = { pairs = [[0, 3]], rate = 4, start = 5, stop = 8 }";
    assert_all_protocols([partitioned], |[outcome]| {
        outcome.sent == 12 && outcome.drops.values().sum::<u64>() == 12
    });
}

#[test]
fn a_relay_that_fails_is_routed_around() {
    // Either relay may be the protocol's first choice, so each fails in one of two runs.
    let diamond = |failing: i32| {
        format!(
            "duration = 30
             nodes = [
                 {{ positions = [[0, 0], [400, 0], [200, {}]] }},
                 {{ positions = [[200, {failing}]], fail_at = 12 }},
             ]
             traffic = {{ pairs = [[0, 1]], rate = 4, start = 5, stop = 29 }}",
            20 - failing
        )
    };
    assert_all_protocols([&diamond(-70), &diamond(90)], |outcomes| {
        let was_used = |outcome: &&Outcome| get_details(outcome).nodes[3].forwards >= 10;
        // Without MAC feedback, three seconds of packets may be lost before the neighbour expires.
        let recovers = |outcome: &&Outcome| outcome.delivered + 12 >= outcome.sent;
        outcomes.iter().any(was_used) && outcomes.iter().all(recovers)
    });
}

#[test]
fn a_node_that_does_not_relay_is_chosen_only_as_a_destination() {
    let non_relay = "
        duration = 20
        nodes = [
            { positions = [[0, 0], [400, 0], [200, 0]], relay = false },
            { positions = [[200, 140]] },
        ]
        traffic = { pairs = [[0, 1], [1, 2]], rate = 4 }";
    assert_all_protocols([non_relay], |[outcome]| {
        every_flow_delivers(outcome, 0.99) && get_details(outcome).nodes[2].forwards == 0
    });
}

#[test]
fn store_carry_forward_reaches_a_destination_that_has_moved() {
    // Nodes 1 and 2 fly to a meeting far from where node 2 was when the packets were sent. There
    // are three times as many packets as the MAC's queue holds.
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("ferry.movements");
    let paths = "0 0 0 60 0 0\n0 200 0 12 200 0 32 900 0 60 900 0\n0 1500 0 12 1500 0 32 1000 100 60 1000 100\n";
    fs::write(&file, paths).unwrap();
    // The grid protocols train on the same flight of an earlier day.
    let history = directory.path().join("yesterday.movements");
    fs::write(&history, paths).unwrap();
    let ferry = |hold| {
        format!(
            "duration = 60
             nodes = [{{ file = '{}' }}]
             routing = {{ hold = {hold}, history = '{}' }}
             traffic = {{ pairs = [[1, 2]], rate = 40, start = 5, stop = 10 }}",
            file.display(),
            history.display()
        )
    };
    assert_all_protocols([&ferry(50), &ferry(1)], |[long, short]| {
        every_flow_delivers(long, 0.99) && short.delivered == 0 && short.in_flight == 0
    });
}

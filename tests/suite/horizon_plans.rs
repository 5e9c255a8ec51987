//! Horizon's routing over planned trajectories, and the keys that add plan errors.

use std::fs;

use skyhop::routing::{Environment, Protocol, Registry, Router};
use skyhop::scenario::{NodeSetup, Scenario, Source};
use skyhop::sim::record::Extras;
use skyhop::sim::{Engine, Run};

use crate::support::{list_engines, load_scenario, simulate};

/// Returns a sparse swarm whose group has `keys`.
fn build_swarm(keys: &str) -> String {
    format!(
        "duration = 80
         radio.fading = 'none'
         routing = {{ hold = 30, plan = 'shared' }}
         traffic = {{ flows = 20, rate = 0.5, stop = 50 }}
         [[nodes]]
         model = 'gauss-markov'
         count = 50
         area = [1700, 1700, 200]
         speed = 25
         {keys}"
    )
}

/// Returns the distance between a node's planned and actual position at each second.
fn iter_plan_errors(node: &NodeSetup) -> impl Iterator<Item = f64> {
    let offset = |time| {
        (node.get_planned_position(time).unwrap() - node.trajectory.get_position(time)).length()
    };
    (0..80).map(f64::from).map(offset)
}

#[test]
fn a_packet_is_forwarded_backwards_to_a_planned_ferry() {
    // Node 2 waits behind the source and then flies round to the destination.
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("ferry.movements");
    fs::write(
        &file,
        "0 -200 0 12 -200 0 20 -200 800 30 1500 800 38 1500 100\n",
    )
    .unwrap();
    let ferry = |plan: &str, keys: &str| {
        format!(
            "duration = 50
             nodes = [{{ positions = [[0, 0], [1500, 0]] }}, {{ file = '{}', allow_past_end = true, {keys} }}]
             radio.fading = 'none'
             routing = {{ hold = 30, plan = '{plan}' }}
             traffic = {{ pairs = [[0, 1]], rate = 10, start = 4, stop = 12 }}",
            file.display()
        )
    };
    for &engine in list_engines() {
        let run = |plan, keys| simulate(engine, &ferry(plan, keys), "horizon", 1);
        // The ferry is in range from 36.3 s, so the packets sent from 6.3 s can arrive, and no
        // transmission is spent on older ones. The plan's steps are of half a second.
        let planned = run("shared", "relay = true");
        assert!((54..=57).contains(&planned.delivered), "{planned:?}");
        assert!(planned.forwards_per_packet.unwrap() <= 2.0 * 62.0 / 80.0);
        assert_eq!(
            run("shared", "relay = false").forwards_per_packet,
            Some(0.0)
        );
        assert_eq!(run("shared", "off_plan = 1").counters["planned_hops"], 0.0);
        assert_eq!(
            run("beaconed", "relay = true").counters["planned_hops"],
            0.0
        );
    }
}

#[test]
fn the_plan_halves_the_loss_and_an_inaccurate_plan_is_ignored() {
    let loss = |keys: &str, uses_plan: bool| -> f64 {
        let text =
            build_swarm(keys).replace("hold =", &format!("horizon.use_plan = {uses_plan}, hold ="));
        let outcomes = (1..=4).map(|seed| simulate(Engine::Native, &text, "horizon", seed));
        outcomes.map(|it| it.avoidable_loss.unwrap() / 4.0).sum()
    };
    let unplanned = loss("", false);
    assert!(loss("", true) < unplanned / 2.0);
    assert!(loss("off_plan = 0.1", true) < unplanned);
    assert!(loss("plan_error = 20", true) < unplanned);
    assert!((loss("off_plan = 1", true) - unplanned).abs() < 0.02);
}

/// Builds a separate Horizon instance for each router, so that no route table is shared.
struct Unshared(Environment);

impl Protocol for Unshared {
    fn router(&self) -> Box<dyn Router> {
        let registry = Registry::standard();
        let entry = registry.find("horizon").unwrap();
        entry.build(&Default::default(), &self.0).unwrap().router()
    }

    fn uses_receipt_queries(&self, _: skyhop::routing::Profile) -> bool {
        false
    }
}

#[test]
fn sharing_route_tables_between_routers_does_not_change_the_outcome() {
    let text = build_swarm("off_plan = 0.1");
    let scenario = load_scenario(&text);
    let (run, extras) = (Run::new(&scenario, 1), Extras::default());
    let shared = run.simulate(Engine::Native, &Registry::standard(), "horizon", extras);
    let unshared = run.simulate_native(
        Box::new(Unshared(scenario.build_environment(1))),
        "horizon",
        extras,
    );
    assert!(unshared.counters["planned_hops"] > 1000.0);
    let json = |outcome| serde_json::to_string(&outcome).unwrap();
    assert_eq!(json(shared.unwrap()), json(unshared));
}

#[test]
fn plan_errors_do_not_change_trajectories() {
    let [exact, noisy, off_plan] = ["", "plan_error = 20", "off_plan = 0.1"]
        .map(|keys| load_scenario(&build_swarm(keys)).world(1).nodes);
    for (node, (noisy, off_plan)) in exact.iter().zip(noisy.iter().zip(&off_plan)) {
        assert_eq!(node.plan, node.trajectory);
        assert!(node.trajectory == noisy.trajectory && node.trajectory == off_plan.trajectory);
    }
    let squares = noisy
        .iter()
        .flat_map(iter_plan_errors)
        .map(|offset| offset * offset);
    let deviation = (squares.sum::<f64>() / (50.0 * 80.0 * 3.0)).sqrt();
    assert!((deviation - 20.0).abs() < 1.5, "{deviation}");
    let off_plan_nodes = off_plan
        .iter()
        .filter(|node| iter_plan_errors(node).any(|it| it > 0.0));
    assert_eq!(off_plan_nodes.count(), 5);
}

#[test]
fn late_nodes_keep_their_plans() {
    let [on_time, late] =
        ["", "lateness = [7, 7]"].map(|keys| load_scenario(&build_swarm(keys)).world(1).nodes);
    for (on_time, late) in on_time.iter().zip(&late) {
        assert_eq!(late.plan, on_time.trajectory);
        assert!(
            (late.trajectory.get_position(27.0) - late.plan.get_position(20.0)).length() < 1e-6
        );
    }
}

#[test]
fn an_off_plan_fraction_above_one_is_rejected() {
    let source = Source::new("test.toml", build_swarm("off_plan = 10"));
    let error = Scenario::load(source, &Registry::standard()).err().unwrap();
    assert!(error.to_string().contains("off_plan"), "{error}");
}

//! For all accepted values of a scenario and its protocol, the run terminates and conserves packets.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use skyhop::routing::Registry;
use skyhop::routing::parameters::{Allowed, Parameter, Value};
use skyhop::scenario::{Scenario, Source};
use skyhop::sim::record::Extras;
use skyhop::sim::{Engine, Run};

use crate::support::simulate;

const SWARM: &str = "
duration = 4
nodes = [{ count = 7, area = [600, 600, 50], speed = 20 }, { positions = [[0, 0]] }]
traffic.flows = 3
";

#[rustfmt::skip]
const MODELS: &[&str] = &[
    "gauss-markov", "bonnmotion-gauss-markov", "random-waypoint", "random-walk", "rpgm", "mission-swarm", "bus-lines",
];

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "duration", "seed", "nodes.0.count", "nodes.0.area.0", "nodes.0.area.2", "nodes.0.speed", "nodes.0.step",
    "nodes.0.pause", "nodes.0.memory", "nodes.0.speed_sigma", "nodes.0.radius", "nodes.0.groups", "nodes.0.spacing",
    "nodes.0.survey", "nodes.0.block", "nodes.0.off_peak", "nodes.0.lateness", "nodes.0.energy", "nodes.0.tx_power",
    "nodes.0.fail_at", "nodes.0.plan_error", "nodes.0.off_plan", "nodes.1.positions.0.0", "radio.range",
    "radio.nakagami_m", "radio.path_loss_exponent", "radio.shadowing", "radio.bit_rate", "radio.tx_power",
    "radio.queue", "radio.queue_lifetime", "radio.attempts", "radio.cutoff", "traffic.flows", "traffic.sink",
    "traffic.roadside", "traffic.rate", "traffic.size", "traffic.start", "traffic.stop", "routing.hold",
    "routing.buffer", "routing.hop_limit", "routing.gps_noise", "routing.gps_velocity_noise",
    "routing.location_delay", "routing.location_interval", "routing.cell_size", "energy.sending", "energy.idle",
    "energy.hover", "energy.drag", "energy.reserve", "results.warm_up", "results.interval",
];

#[rustfmt::skip]
const VALUES: &[&str] = &[
    "0", "0", "1", "1", "3", "20", "60", "100", "255", "-30", "-200", "0.5", "1e-6", "1e-320", "2000", "1e4", "1e5", "864000",
    "1e8", "1e300", "nan", "[0, 1]", "[1, 2000]",
];

/// Returns a bound of the allowed range of `parameter`, or the float just above its lower bound.
fn select_extreme_value(parameter: &Parameter, choice: Index) -> String {
    match (&parameter.allowed, &parameter.default) {
        (Allowed::Between(range), Value::Integer(_)) => {
            choice.get(&[range.start(), range.end()]).to_string()
        }
        (Allowed::Between(range), _) => {
            format!(
                "{:e}",
                choice.get(&[*range.start(), range.start().next_up(), *range.end()])
            )
        }
        (Allowed::Words(words), _) => choice.get(words).to_string(),
        (_, Value::Bool(flag)) => (!flag).to_string(),
        _ => choice.get(VALUES).to_string(),
    }
}

/// The property below passes on rejected input, so its unmodified scenarios must be accepted.
#[test]
fn the_base_scenario_runs_with_every_model_and_protocol() {
    let registry = Registry::standard();
    for model in MODELS {
        let text = SWARM.replace("count = 7", &format!("count = 7, model = '{model}'"));
        for entry in registry.entries() {
            let outcome = simulate(Engine::Native, &text, entry.name, 1);
            assert!(outcome.sent > 0, "{model} with {}", entry.name);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn extreme_values_are_rejected_or_run(
        protocol: Index,
        model in select(MODELS),
        (plan, hold) in (select(&["beaconed", "shared"][..]), select(&[0, 2][..])),
        keys in prop::collection::vec((select(KEYS), select(VALUES)), 0..3),
        parameters in prop::collection::vec(any::<(Index, Index)>(), 0..4),
    ) {
        let registry = Registry::standard();
        let entry = protocol.get(registry.entries());
        let mut source = Source::new("s.toml", SWARM)
            .with("nodes.0.model", model)
            .with("routing.plan", plan)
            .with("routing.hold", hold);
        for (key, value) in keys {
            source = source.with(key, value);
        }
        let declared = entry.parameters();
        for (parameter, choice) in parameters {
            let parameter = parameter.get(&declared);
            let key = format!("routing.{}.{}", entry.name, parameter.name);
            source = source.with(key, select_extreme_value(parameter, choice));
        }
        let scenario = match Scenario::load(source, &registry) {
            Ok(scenario) => scenario,
            Err(error) => {
                prop_assert!(!error.location.is_empty(), "{error}");
                return Ok(());
            }
        };
        // Skips large scenarios to keep the test fast.
        let packets = scenario.traffic.flows as f64 * scenario.traffic.rate.max(1.0);
        if scenario.duration * (packets + 10.0 * scenario.node_count() as f64) > 3000.0 {
            return Ok(());
        }
        let extras = Extras { details: true, trail: true };
        match Run::new(&scenario, 1).simulate(Engine::Native, &registry, entry.name, extras) {
            Err(error) => prop_assert!(error.is_bad_input(), "{error}"),
            Ok(outcome) => {
                let dropped: u64 = outcome.drops.values().sum();
                prop_assert_eq!(outcome.sent, outcome.delivered + outcome.in_flight + dropped);
                prop_assert!(outcome.energy_j.is_finite() && outcome.airtime_s.is_finite());
            }
        }
    }
}

//! World generation from a seed, and the loader on coerced, invalid and corrupted input.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skyhop_routing::Registry;
use skyhop_scenario::{Scenario, ScenarioError, Source, World};

const SWARM: &str = "
duration = 100
[[nodes]]
model = 'gauss-markov'
count = 20
area = [500, 500, 100]
speed = [10, 20]
energy = [50, 100]
[[nodes]]
positions = [[0, 0, 0]]
relay = false
[radio]
range = 200
[routing]
hold = 3
[traffic]
flows = 10
rate = 10
start = 0
stop = 100
";

fn load_scenario(text: &str, overrides: &[(&str, &str)]) -> Result<Scenario, ScenarioError> {
    let source = overrides
        .iter()
        .fold(Source::new("s.toml", text), |source, (key, value)| {
            source.with(*key, value)
        });
    Scenario::load(source, &Registry::standard())
}

fn generate_world(overrides: &[(&str, &str)], seed: u64) -> World {
    load_scenario(SWARM, overrides).unwrap().world(seed)
}

#[test]
fn changing_one_key_does_not_affect_other_random_draws() {
    let baseline = generate_world(&[], 7);
    let higher_rate = generate_world(&[("traffic.rate", "20"), ("radio.range", "300")], 7);
    let more_nodes = generate_world(&[("nodes.0.count", "30")], 7);
    for node in 0..20 {
        assert_eq!(
            baseline.node(node).trajectory,
            higher_rate.node(node).trajectory
        );
        assert_eq!(
            baseline.node(node).trajectory,
            more_nodes.node(node).trajectory
        );
    }
    assert_eq!(baseline.flows, higher_rate.flows);
    assert_ne!(
        baseline.node(0).trajectory,
        generate_world(&[], 8).node(0).trajectory
    );
}

#[test]
fn flows_to_a_sink_have_poisson_arrivals_and_uniform_sizes() {
    let world = generate_world(
        &[
            ("traffic.sink", "20"),
            ("traffic.arrivals", "Poisson"),
            ("traffic.size", "[100, 300]"),
        ],
        1,
    );
    assert!(
        world
            .flows
            .iter()
            .all(|flow| flow.destination == 20 && flow.source != 20)
    );
    let count = world.packets.len() as f64;
    assert!(
        (count - 10_000.0).abs() < 400.0,
        "{count} differs by over four standard deviations"
    );
    // All flows together are a Poisson process of 100 packets a second.
    let long_interval_count = world
        .packets
        .windows(2)
        .filter(|pair| pair[1].time - pair[0].time > 0.01)
        .count();
    assert!((long_interval_count as f64 / count - 0.368).abs() < 0.02);
    let sizes = world.packets.iter().map(|packet| packet.size);
    assert_eq!(
        (sizes.clone().min(), sizes.clone().max()),
        (Some(100), Some(300))
    );
    assert!((f64::from(sizes.sum::<u32>()) / count - 200.0).abs() < 3.0);
}

#[test]
fn inputs_above_a_limit_are_rejected() {
    let deep = format!(
        "duration = 1\nx = {}{}",
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert!(load_scenario(&deep, &[]).is_err());
    for (key, value) in [
        ("duration", "1e9"),
        ("traffic.rate", "1e6"),
        ("nodes.0.count", "100001"),
        ("traffic.size", "9000"),
    ] {
        let error = load_scenario(SWARM, &[(key, value)]).err().expect(key);
        assert!(error.location.contains(key), "{error}");
    }
}

#[test]
fn combinations_above_a_size_limit_are_rejected() {
    let walkers = "[[nodes]]\nmodel = 'random-walk'\ncount = 1000\narea = [1e5, 1e5]\nspeed = 1\n";
    let nested = format!("{}1{}", "{ a.a.a.a = ".repeat(9), "}".repeat(9));
    let dense_swarm = [("nodes.0.count", "20000")];
    let long_run = [
        ("nodes.0.count", "2000"),
        ("nodes.0.step", "100"),
        ("nodes.0.area", "[1e6, 1e6]"),
        ("duration", "864000"),
    ];
    for (text, overrides, expected) in [
        (
            format!("duration = 9\n{}", walkers.repeat(101)),
            &[][..],
            "nodes.100: takes the nodes past",
        ),
        (
            format!("duration = 6e5\n{}", walkers.repeat(2)),
            &[],
            "nodes.1.count: the nodes need about 1.2e8",
        ),
        (
            format!("duration = 9\nstudy = {nested}"),
            &[],
            "nests deeper",
        ),
        (SWARM.into(), &dense_swarm, "pairs start within range"),
        (SWARM.into(), &long_run, "1.7e9 seconds of all nodes"),
        (
            SWARM.into(),
            &[("nodes.0.step", "1e6"), ("nodes.0.area", "[1, 1]")],
            "waypoints",
        ),
        (
            SWARM.into(),
            &[("nodes.0.speed", "1e-320")],
            "must be 0 or at least",
        ),
    ] {
        let error = load_scenario(&text, overrides)
            .err()
            .expect(expected)
            .to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert!(load_scenario(SWARM, &[dense_swarm[0], ("nodes.0.area", "[2e4, 2e4]")]).is_ok());
}

#[test]
fn quoted_values_and_other_encodings_produce_the_same_world() {
    let quoted = SWARM
        .replace("duration = 100", "duration = ' 100'")
        .replace("count = 20", "count = 20.0")
        .replace("[10, 20]", "['10', '2e1']")
        .replace("[[0, 0, 0]]", "[['0', 0, '0']]")
        .replace("false", "'False'")
        .replace("flows = 10", "flows = '10'");
    let utf16 = "\u{feff}".encode_utf16().chain(SWARM.encode_utf16());
    let (directory, expected) = (
        tempfile::tempdir().unwrap(),
        format!("{:?}", generate_world(&[], 1)),
    );
    for bytes in [
        quoted.into_bytes(),
        SWARM.replace('\n', "\r").into_bytes(),
        utf16.flat_map(u16::to_le_bytes).collect(),
        [b"# caf\xe9", SWARM.as_bytes()].concat(),
    ] {
        let path = directory.path().join("s.toml");
        std::fs::write(&path, bytes).unwrap();
        let scenario = Scenario::load(Source::read(&path).unwrap(), &Registry::standard());
        assert!(format!("{:?}", scenario.unwrap().world(1)) == expected);
    }
    // A quoted number stays a string where a name is valid.
    let named = load_scenario(SWARM, &[("traffic.sink", "'3'")])
        .err()
        .unwrap();
    assert!(named.message.contains("no node is named `3`"), "{named}");
}

#[test]
fn decoding_errors_have_the_key_and_line_of_the_value() {
    for (valid, invalid, expected) in [
        (
            "relay = false",
            "realy = false",
            "s.toml:11: nodes.1.realy: unknown key; did you mean `relay`?",
        ),
        (
            "range = 200",
            "rnage = 200",
            "s.toml:13: radio.rnage: unknown key; did you mean `range`?",
        ),
        (
            "range = 200",
            "fading = 'rice'",
            "s.toml:13: radio.fading: unknown variant `rice`, expected `none` or `nakagami`",
        ),
        (
            "count = 20",
            "count = '2.5'",
            "s.toml:5: nodes.0.count: invalid type: floating point `2.5`, expected usize",
        ),
        (
            "[500, 500, 100]",
            "['500', 'wide']",
            "s.toml:6: nodes.0.area.1: invalid type: string \"wide\", expected f64",
        ),
        (
            "[50, 100]",
            "['50', 100, 150]",
            "s.toml:8: nodes.0.energy: must be a number or [low, high]",
        ),
        (
            "flows = 10",
            "pairs = [[0, 1, 2]]",
            "s.toml:17: traffic.pairs.0: invalid length 3, expected fewer elements in array",
        ),
    ] {
        let result = load_scenario(&SWARM.replace(valid, invalid), &[]);
        assert_eq!(result.err().expect(invalid).to_string(), expected);
    }
}

#[test]
fn coercing_one_array_element_does_not_turn_a_name_into_a_number() {
    let text = SWARM.replace("flows = 10", "pairs = [[0.0, 1]]");
    let pairs = load_scenario(&text, &[]).unwrap().traffic.pairs.unwrap();
    assert_eq!((pairs[0].source, pairs[0].destination), (0, 1));
    let error = load_scenario(&text.replace("0.0, 1]", "0.0, '1']"), &[]);
    assert!(error.err().unwrap().message.contains("named `1`"));
}

#[test]
fn only_a_grid_protocol_needs_a_valid_history() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("history.csv");
    let overrides = [("routing.history", path.to_str().unwrap())];
    let error = load_scenario(SWARM, &overrides).err().unwrap();
    assert!(error.message.contains("cannot be read"), "{error}");

    std::fs::write(&path, "not a trace").unwrap();
    let scenario = load_scenario(SWARM, &overrides).unwrap();
    let (registry, environment) = (Registry::standard(), scenario.build_environment(1));
    let build = |name| scenario.build_protocol(registry.find(name).unwrap(), &environment);
    assert!(build("gpsr").is_ok());
    let error = build("sd-qgrid").err().unwrap().to_string();
    assert!(
        error.contains("`routing.history`") && error.contains("history.csv"),
        "{error}"
    );
    assert_eq!(scenario.list_input_files(), [path]);
}

#[test]
fn input_files_include_each_file_of_a_history_directory() {
    let directory = tempfile::tempdir().unwrap();
    let files = ["a.csv", "b.csv"].map(|name| directory.path().join(name));
    for file in &files {
        std::fs::write(file, "time,x,y\n0,0,0\n60,500,500\n").unwrap();
    }
    let overrides = [("routing.history", directory.path().to_str().unwrap())];
    let scenario = load_scenario(SWARM, &overrides).unwrap();
    assert_eq!(scenario.list_input_files(), files);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn a_corrupted_scenario_loads_or_reports_its_file(
        line in 0..SWARM.lines().count(),
        value in prop_oneof![
            "[-+]?(0|1|7|nan|inf|1e-320|1e300|18446744073709551615)",
            "\\[(-?[0-9]|nan|\\[[0-9]?\\]|'a')?(, (-?[0-9]|inf)){0,3}\\]",
            "\\PC{0,8}",
        ],
    ) {
        let lines = SWARM.lines().enumerate().map(|(index, text)| match text.split_once('=') {
            Some((key, _)) if index == line => format!("{key}= {value}\n"),
            None if index == line => format!("{value}\n"),
            _ => format!("{text}\n"),
        });
        match load_scenario(&lines.collect::<String>(), &[]) {
            Ok(scenario) => prop_assert!(scenario.world(1).packets.is_sorted_by(|a, b| a.time <= b.time)),
            Err(error) => prop_assert!(error.to_string().starts_with("s.toml") && !error.message.is_empty()),
        }
    }
}

//! `run`, `init`, `protocols` and the behaviour common to all commands.

use std::fs;
use std::process::{Output, Stdio};

use serde_json::Value;
use skyhop::routing::Registry;
use skyhop::sim::Engine;
use tempfile::TempDir;

use crate::support::{
    assert_rejected, assert_success, create_command, get_shared_data_path, list_engines,
    run_skyhop, simulate,
};

const CHAIN: &str = "duration = 20

[[nodes]]
positions = [[0, 0, 0], [200, 0, 0], [400, 0, 0]]

[radio]
fading = \"none\"

[traffic]
pairs = [[0, 2]]
";

const SWARM: &str = include_str!("../../examples/dense-swarm.toml");

fn create_scenario_directory(text: &str) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("s.toml"), text).unwrap();
    directory
}

fn run_line(directory: &TempDir, line: &str) -> Output {
    run_skyhop(directory.path(), &line.split(' ').collect::<Vec<_>>())
}

#[test]
fn json_has_the_documented_keys() {
    let line = assert_success(run_line(
        &create_scenario_directory(CHAIN),
        "run s.toml --json",
    ));
    let outcome: Value = serde_json::from_str(&line).unwrap();
    let keys = "protocol seed sent delivered in_flight drops delivery_ratio reachable_ratio \
        avoidable_loss mean_delay_s median_delay_s p95_delay_s mean_hops frames airtime_s \
        throughput_bps routing_efficiency control_bytes total_bytes forwards_per_packet \
        link_breaks energy_j counters";
    for key in keys.split_whitespace() {
        assert!(!outcome[key].is_null(), "{key}");
    }
    // Four packets a second from 5 s to 15 s, each over two hops.
    assert_eq!(
        (&outcome["sent"], &outcome["delivered"]),
        (&40.into(), &40.into())
    );
    assert_eq!(outcome["routing_efficiency"], 0.5);
}

#[test]
fn output_is_identical_alone_or_with_other_protocols() {
    let directory = create_scenario_directory(SWARM);
    for engine in list_engines() {
        let line = format!("run s.toml --json --engine {engine} --set duration=3 -p gpsr");
        let once = assert_success(run_line(&directory, &line));
        assert_eq!(
            assert_success(run_line(&directory, &format!("{line} -p GPSR"))),
            once.repeat(2)
        );
        let other = assert_success(run_line(&directory, &format!("{line} --seed 2")));
        assert_ne!(other.replace("\"seed\":2", "\"seed\":1"), once);
    }
}

#[test]
fn the_table_reports_range_and_degree() {
    let table = assert_success(run_line(
        &create_scenario_directory(CHAIN),
        "run s.toml --details",
    ));
    // The three nodes have 1, 2 and 1 neighbours.
    assert!(
        table.starts_with("3 nodes, range 250 m, mean degree 1.3;"),
        "{table}"
    );
    assert!(table.contains("gpsr, by flow"), "{table}");
}

#[test]
fn the_packet_file_records_each_hop_and_never_overwrites_the_scenario() {
    let directory = create_scenario_directory(CHAIN);
    for engine in list_engines() {
        assert_success(run_line(
            &directory,
            &format!("run s.toml --engine {engine} --packets p.csv"),
        ));
        let file = fs::read_to_string(directory.path().join("p.csv")).unwrap();
        let steps = file.lines().take(7).map(|line| {
            let cells: Vec<_> = line.split(',').collect();
            cells[4..8].join(" ")
        });
        let expected = [
            "node event next_hop mode",
            "0 sent  ",
            "0 forwarded 1 greedy",
            "1 received  ",
            "1 forwarded 2 greedy",
            "2 received  ",
            "2 delivered  ",
        ];
        assert_eq!(steps.collect::<Vec<_>>(), expected);
    }
    assert!(
        assert_rejected(run_line(&directory, "run s.toml --packets ./s.toml"))
            .contains("is an input")
    );
    assert_eq!(
        fs::read_to_string(directory.path().join("s.toml")).unwrap(),
        CHAIN
    );
}

#[test]
fn invalid_input_reports_the_file_the_location_and_the_cause() {
    let nodes = "positions = [[0, 0, 0], [200, 0, 0], [400, 0, 0]]";
    let oversized_group = "model = 'gauss-markov'\ncount = 4000000000\narea = [9, 9]\nspeed = 1";
    let cases = [
        (
            "fading",
            "fadding",
            "s.toml:7: radio.fadding",
            "did you mean `fading`",
        ),
        (
            "duration = 20",
            "duration = nan",
            "s.toml:1: duration",
            "NaN",
        ),
        ("duration = 20", "duration = -5", "s.toml:1: duration", "-5"),
        (
            nodes,
            oversized_group,
            "s.toml:5: nodes.0.count",
            "4000000000",
        ),
        (
            "[[0, 2]]",
            "[[0, 3]]",
            "s.toml:10: traffic.pairs.0",
            "node 3",
        ),
        (
            nodes,
            "file = 'gone.tcl'",
            "s.toml:4: nodes.0.file",
            "gone.tcl",
        ),
        (
            "duration = 20",
            "duration = 20\nprotocol = 'gspr'",
            "s.toml:2: protocol",
            "`gpsr`",
        ),
        ("[radio]", "[radio", "s.toml:6", "]"),
    ];
    for (valid, invalid, location, cause) in cases {
        let message = assert_rejected(run_line(
            &create_scenario_directory(&CHAIN.replace(valid, invalid)),
            "run s.toml",
        ));
        assert!(
            message.contains(location) && message.contains(cause),
            "{invalid}: {message}"
        );
    }
}

#[test]
fn an_unavailable_protocol_or_engine_reports_how_to_enable_it() {
    let directory = create_scenario_directory(CHAIN);
    assert!(
        assert_rejected(run_line(&directory, "run s.toml -p ns3-olsr")).contains("--engine ns3")
    );
    let isolated_program = directory.path().join("skyhop");
    // `cp` does the writing, since a file that this process had open could not be run safely.
    let copied = std::process::Command::new("cp")
        .arg(create_command().get_program())
        .arg(&isolated_program)
        .output();
    assert_success(copied.unwrap());
    let mut run = std::process::Command::new(isolated_program);
    let output = run
        .current_dir(&directory)
        .args(["run", "s.toml", "--engine", "ns3"])
        .output();
    assert!(assert_rejected(output.unwrap()).contains("--features ns3"));
}

#[test]
fn init_writes_a_scenario_that_runs_and_overwrites_nothing() {
    let directory = create_scenario_directory(CHAIN);
    assert_success(run_line(&directory, "init"));
    assert!(
        assert_success(run_line(&directory, "run scenario.toml --set duration=4"))
            .contains("50 nodes")
    );
    assert!(assert_rejected(run_line(&directory, "init s.toml")).contains("exists already"));
    assert_eq!(
        fs::read_to_string(directory.path().join("s.toml")).unwrap(),
        CHAIN
    );
}

#[test]
fn every_protocol_is_listed_with_its_paper_and_parameters() {
    let listing = assert_success(create_command().arg("protocols").output().unwrap());
    for entry in Registry::standard().entries() {
        assert!(listing.contains(entry.paper), "{}", entry.name);
        assert!(
            entry
                .parameters()
                .iter()
                .all(|parameter| listing.contains(parameter.name))
        );
    }
}

#[test]
fn every_command_has_an_example() {
    let mut unvisited = vec![Vec::<String>::new()];
    let mut visited = 0;
    while let Some(path) = unvisited.pop() {
        let help = assert_success(create_command().args(&path).arg("--help").output().unwrap());
        assert!(help.contains("\nExample"), "skyhop {path:?}");
        let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = commands.map_while(|line| line.split_whitespace().next());
        unvisited.extend(
            names
                .filter(|name| *name != "help")
                .map(|name| [&path[..], &[name.into()]].concat()),
        );
        visited += 1;
    }
    assert!(visited > 4);
}

#[test]
fn a_closed_pipe_exits_without_an_error() {
    for arguments in [&["protocols"][..], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = create_command()
            .args(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn real_traces_run() {
    for trace in ["bonnmotion/parrot_3d_1.csv.gz", "ns2/sdvn_50.tcl.gz"] {
        let file = get_shared_data_path(trace);
        let text = format!("duration = 20\n[[nodes]]\nfile = {file:?}");
        assert!(
            simulate(Engine::Native, &text, "gpsr", 1).delivered > 0,
            "{trace}"
        );
    }
}

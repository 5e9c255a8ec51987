//! `skyhop mobility`, and traces in scenarios.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{
    assert_rejected, assert_success, get_repository_path, list_engines, run_skyhop, simulate,
};

/// A relay between two stations, which is present for the first ten seconds of twenty, and climbs.
const RELAY: &str = "name,time,x,y,z
west,0,0,0,0
east,0,400,0,0
relay,0,200,0,10
relay,10,200,0,30
";

fn create_relay_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("relay.csv"), RELAY).unwrap();
    directory
}

fn run_mobility(directory: &Path, line: &str) -> std::process::Output {
    run_skyhop(
        directory,
        &format!("mobility {line}").split(' ').collect::<Vec<_>>(),
    )
}

fn get_mobility_info(directory: &Path, line: &str) -> Value {
    serde_json::from_str(&assert_success(run_mobility(
        directory,
        &format!("info {line} --json"),
    )))
    .unwrap()
}

#[test]
fn info_reports_positions_by_name_and_the_indicators() {
    let directory = create_relay_directory();
    let info = get_mobility_info(directory.path(), "relay.csv --at 5 --range 250 --until 20");
    assert_eq!(info["nodes"], 3);
    assert_eq!(info["positions"]["relay"], json!([200.0, 0.0, 20.0]));
    assert_eq!(info["link_duration_s"], 10.0);
    assert_eq!(info["partitioning_degree"], 0.5);
    assert_eq!(info["path_availability"], 0.75);
    assert_eq!(info["relative_speed_mps"], 1.0);
    assert_eq!(info["spatial_dependency"], 0.0);
    let later = get_mobility_info(directory.path(), "relay.csv --at 6 --set start=5");
    assert_eq!(
        later["positions"],
        json!({"east": [400.0, 0.0, 0.0], "west": [0.0, 0.0, 0.0]})
    );
}

#[test]
fn the_example_scenarios_are_described_and_plotted() {
    let directory = tempfile::tempdir().unwrap();
    for (name, nodes) in [("formations", 37), ("groups", 60), ("bus-lines", 150)] {
        fs::copy(
            get_repository_path(&format!("examples/{name}.toml")),
            directory.path().join("a.toml"),
        )
        .unwrap();
        assert_eq!(
            get_mobility_info(directory.path(), "a.toml --plot a.svg")["nodes"],
            nodes
        );
        let plot = fs::read_to_string(directory.path().join("a.svg")).unwrap();
        assert!(plot.matches("<polyline").count() > nodes / 2 && plot.contains("x, east (m)"));
    }
}

#[test]
fn lossy_conversion_requires_a_flag() {
    let directory = create_relay_directory();
    let convert = |line: &str| run_mobility(directory.path(), &format!("convert relay.csv {line}"));
    assert!(assert_rejected(convert("out.tcl")).contains("node relay changes altitude"));
    assert!(assert_rejected(convert("out.movements --until 20")).contains("node relay is absent"));
    assert!(assert_rejected(convert("relay.csv --force")).contains("is an input"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    for (line, height) in [
        ("out.tcl --flatten", 0.0),
        ("out.movements.gz --until 20 --always-present", 20.0),
    ] {
        assert_success(convert(line));
        assert!(assert_rejected(convert(line)).contains("exists"));
        let info = get_mobility_info(
            directory.path(),
            &format!("{} --at 5", line.split(' ').next().unwrap()),
        );
        assert_eq!(info["positions"]["1"], json!([200.0, 0.0, height]));
    }
}

#[test]
fn an_absent_node_relays_nothing_and_names_reach_the_results() {
    let directory = create_relay_directory();
    let text = format!(
        "duration = 20
        nodes = [{{ file = '{}' }}]
        radio.fading = 'none'
        traffic = {{ pairs = [['west', 'east']], rate = 10, start = 5, stop = 15 }}",
        directory.path().join("relay.csv").display()
    );
    for &engine in list_engines() {
        let outcome = simulate(engine, &text, "gpsr", 1);
        assert_eq!(outcome.sent, 100);
        assert!(
            (49..=50).contains(&outcome.delivered),
            "{engine}: {}",
            outcome.delivered
        );
        assert!(
            serde_json::to_string(&outcome)
                .unwrap()
                .contains("\"west\"")
        );
    }
}

#[test]
fn a_missing_or_truncated_trace_reports_its_location_and_cause() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(
        directory.path().join("a.toml"),
        "duration = 9\n[[nodes]]\nfile = 'cars.tcl'\n",
    )
    .unwrap();
    let run = || assert_rejected(run_skyhop(directory.path(), &["run", "a.toml"]));
    assert!(run().contains("a.toml:3: nodes.0.file: cars.tcl: cannot be read"));
    fs::write(
        directory.path().join("cars.tcl"),
        "$node_(0) set X_ 1\n$ns_ at 1 \"$node_(0) setd",
    )
    .unwrap();
    assert!(run().contains("cars.tcl:2: the quote is never closed; is the file cut off?"));
    let error = assert_rejected(run_mobility(
        directory.path(),
        "info cars.tcl --set windw=3",
    ));
    assert!(error.contains("did you mean `window`?"), "{error}");
}

#[test]
fn convert_omits_a_node_without_valid_gps_fixes() {
    let directory = tempfile::tempdir().unwrap();
    let fixes = "bus,t,lon,lat\na,0,21,52\na,20,21,52.001\nlone,5,21.1,52\n";
    fs::write(directory.path().join("a.csv"), fixes).unwrap();
    let written = assert_success(run_mobility(
        directory.path(),
        "convert a.csv --always-present",
    ));
    assert!(
        written.contains("\na,") && !written.contains("lone"),
        "{written}"
    );
}

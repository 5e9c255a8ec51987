//! The files that release 0.1.0 wrote open whole in every later version.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use skyhop::routing::Registry;
use tempfile::TempDir;

use crate::support::{assert_success, get_repository_path, run_skyhop};

fn copy_released_files() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let source = get_repository_path("tests/data/released/.");
    let status = Command::new("cp")
        .arg("-R")
        .args([&source, directory.path()])
        .status();
    assert!(status.unwrap().success());
    directory
}

fn run_line(directory: &TempDir, line: &str) -> String {
    assert_success(run_skyhop(
        directory.path(),
        &line.split(' ').collect::<Vec<_>>(),
    ))
}

fn run_json(directory: &TempDir, line: &str) -> Value {
    serde_json::from_str(&run_line(directory, &format!("{line} --json"))).unwrap()
}

fn read_rows(path: &Path) -> Vec<BTreeMap<String, String>> {
    let mut reader = csv::Reader::from_path(path).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

#[test]
fn scenarios_run() {
    let directory = copy_released_files();
    for protocol in ["horizon", "gpsr"] {
        let outcome = run_json(&directory, &format!("run all-keys.toml -p {protocol}"));
        assert_eq!(
            (&outcome["nodes"], &outcome["range_m"]),
            (&19.into(), &260.0.into())
        );
        assert!(outcome["delivered"].as_u64() > Some(0));
    }
}

#[test]
fn report_keeps_every_value_of_a_study() {
    let directory = copy_released_files();
    let runs = directory.path().join("study/runs.csv");
    let expected_rows = read_rows(&runs);
    fs::remove_file(&runs).unwrap();
    run_line(&directory, "report study");
    let rows = read_rows(&runs);
    assert_eq!((rows.len(), expected_rows.len()), (12, 12));
    for (row, expected_row) in rows.iter().zip(&expected_rows) {
        for (column, expected) in expected_row {
            assert_eq!(row.get(column), Some(expected), "{column}");
        }
    }
}

#[test]
fn grid_model_and_cnn_weights_route_packets() {
    let directory = copy_released_files();
    for line in [
        "run city.toml -p sd-qgrid --set routing.sd-qgrid.model=city.grid",
        "run all-keys.toml -p cnn-msbo --set routing.cnn-msbo.model=msbo.cnn",
    ] {
        assert!(
            run_json(&directory, line)["delivered"].as_u64() > Some(0),
            "{line}"
        );
    }
}

#[test]
fn classifier_predicts_on_the_converted_trace() {
    let directory = copy_released_files();
    assert_eq!(
        run_json(&directory, "mobility info converted.csv")["nodes"],
        19
    );
    let line = "predict converted.csv --model classifier.json --range 200";
    // The answer of release 0.1.0.
    let prediction = run_json(&directory, line);
    assert_eq!(prediction["class"], 0);
    assert!((prediction["probabilities"][0].as_f64().unwrap() - 0.999_923).abs() < 1e-5);
}

#[test]
fn every_protocol_keeps_its_parameters() {
    let registry = Registry::standard();
    let listing =
        fs::read_to_string(get_repository_path("tests/data/released/parameters.txt")).unwrap();
    assert_eq!(listing.lines().count(), 13);
    for line in listing.lines() {
        let mut words = line.split_whitespace();
        let entry = registry.find(words.next().unwrap()).unwrap();
        let parameters = entry.parameters();
        for name in words {
            let is_listed = parameters.iter().any(|parameter| parameter.name == name);
            assert!(is_listed, "{} lacks `{name}`", entry.name);
        }
    }
}

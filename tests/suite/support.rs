//! Shared helpers that run scenarios and locate files.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use skyhop::routing::Registry;
use skyhop::scenario::{Scenario, Source};
use skyhop::sim::record::Extras;
use skyhop::sim::{Engine, Outcome, Run};

/// Resolves `path` against the repository's root.
pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// Returns the path of a file in `../shared/data`, and panics if it is missing. A test that calls
/// this must be marked `#[ignore = "needs ../shared/data"]`.
#[track_caller]
pub fn get_shared_data_path(path: &str) -> PathBuf {
    let file = get_repository_path("../shared/data").join(path);
    assert!(file.exists(), "../shared/data/{path} is missing");
    file
}

/// Returns the engines that are built.
pub fn list_engines() -> &'static [Engine] {
    if cfg!(feature = "ns3") {
        &[Engine::Native, Engine::Ns3]
    } else {
        &[Engine::Native]
    }
}

/// Creates a command for the `skyhop` binary, without arguments.
pub fn create_command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_skyhop"))
}

/// Runs `skyhop` in `directory`.
pub fn run_skyhop(directory: &Path, arguments: &[impl AsRef<OsStr>]) -> Output {
    create_command()
        .current_dir(directory)
        .args(arguments)
        .output()
        .unwrap()
}

/// Asserts that a command succeeded, and returns its standard output.
#[track_caller]
pub fn assert_success(output: Output) -> String {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

/// Asserts that a command rejected its input with exit code 2, and returns its standard error.
#[track_caller]
pub fn assert_rejected(output: Output) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(2), "{message}");
    message
}

/// Loads the scenario `text`, which must be valid.
#[track_caller]
pub fn load_scenario(text: &str) -> Scenario {
    let loaded = Scenario::load(Source::new("test.toml", text), &Registry::standard());
    loaded.unwrap_or_else(|error| panic!("{error}"))
}

/// Runs the scenario `text`, with details, and asserts packet conservation.
#[track_caller]
pub fn simulate(engine: Engine, text: &str, protocol: &str, seed: u64) -> Outcome {
    let outcome: Outcome = match engine {
        Engine::Native => {
            let extras = Extras {
                details: true,
                trail: false,
            };
            let scenario = load_scenario(text);
            Run::new(&scenario, seed)
                .simulate(engine, &Registry::standard(), protocol, extras)
                .unwrap()
        }
        // The ns-3 worker is located relative to the `skyhop` binary, not the test binary.
        Engine::Ns3 => {
            let directory = tempfile::tempdir().unwrap();
            fs::write(directory.path().join("test.toml"), text).unwrap();
            let line =
                format!("run test.toml --engine ns3 --json --details -p {protocol} --seed {seed}");
            let arguments: Vec<_> = line.split(' ').collect();
            serde_json::from_str(&assert_success(run_skyhop(directory.path(), &arguments))).unwrap()
        }
    };
    let dropped: u64 = outcome.drops.values().sum();
    assert_eq!(
        outcome.sent,
        outcome.delivered + outcome.in_flight + dropped
    );
    outcome
}

//! Ctrl-C and hung runs leave no process, no temporary file and no half-written result.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::study_fixture::{StudyFixture, create_script_study};
use crate::support::{assert_success, create_command};

/// Starts a process that outlives its parent unless it is killed, and records its PID.
const HANG: &str =
    "[ -e fixed ] || [ $nHops$RngRun != 12 ] || { sleep 600 & echo $! >pid; mv pid hung; wait; }";

fn spawn_skyhop(fixture: &StudyFixture, line: &str) -> Child {
    fs::create_dir_all(fixture.path().join("tmp")).unwrap();
    let mut command = create_command();
    command.current_dir(fixture.path()).args(line.split(' '));
    command.env("TMPDIR", fixture.path().join("tmp"));
    command.process_group(0).stdout(Stdio::null());
    command.spawn().unwrap()
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let is_satisfied = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(is_satisfied, "timed out waiting for the condition");
}

/// Signals the process group, as a terminal does, and returns the signal that terminated `child`.
fn send_signal(mut child: Child, name: &str) -> Option<i32> {
    let line = format!("kill -s {name} -- -{}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &line])
            .status()
            .unwrap()
            .success()
    );
    child.wait().unwrap().signal()
}

fn list_file_names(directory: &Path) -> BTreeSet<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    fs::read_dir(directory)
        .unwrap()
        .flatten()
        .map(name)
        .collect()
}

fn assert_cleaned_up_and_resumable(fixture: &StudyFixture) {
    let state = format!("/proc/{}/stat", fixture.read("hung").trim());
    wait_until(|| fs::read_to_string(&state).map_or(true, |state| state.contains(") Z ")));
    wait_until(|| list_file_names(&fixture.path().join("tmp")).is_empty());
    fixture.write("fixed", "");
    assert_success(fixture.run("study s.toml --out out"));
    assert_success(fixture.run("study s.toml --out reference"));
    assert!(fixture.read_results("out") == fixture.read_results("reference"));
}

#[test]
fn a_signal_terminates_a_study_and_its_child_processes() {
    for (name, number) in [("INT", 2), ("KILL", 9)] {
        let fixture = create_script_study(HANG);
        let study = spawn_skyhop(&fixture, "study s.toml --out out --jobs 1");
        wait_until(|| fixture.path().join("hung").exists());
        assert_eq!(send_signal(study, name), Some(number));
        assert!(!fixture.read("out/journal/000001.jsonl").contains("error"));
        assert_cleaned_up_and_resumable(&fixture);
    }
}

#[test]
fn a_timeout_fails_only_the_hung_run() {
    let fixture = create_script_study(HANG);
    let mut study = spawn_skyhop(&fixture, "study s.toml --out out --set study.timeout=4");
    assert_eq!(study.wait().unwrap().code(), Some(1));
    let rows = fixture.read_rows("out/runs.csv");
    assert!(rows[1]["error"].contains("stopped after 4 s"), "{rows:?}");
    assert!(rows[2]["error"].is_empty(), "{rows:?}");
    assert_cleaned_up_and_resumable(&fixture);
}

#[test]
fn an_interrupted_command_leaves_the_existing_file_intact() {
    let fixture = StudyFixture::new("duration = 5\nnodes = [{ positions = [[0, 0], [99, 0]] }]");
    for line in ["run s.toml --packets result", "replay s.toml --out result"] {
        assert_success(fixture.run(line));
        let before = fixture.read("result");
        let long_run_options =
            "--set duration=864000 --set traffic.rate=0.01 --set routing.gpsr.beacon_interval=0.01";
        let command = spawn_skyhop(&fixture, &format!("{line} {long_run_options}"));
        wait_until(|| list_file_names(fixture.path()).len() > 3);
        assert_eq!(send_signal(command, "INT"), Some(2));
        assert_eq!(
            Vec::from_iter(list_file_names(fixture.path())),
            ["result", "s.toml", "tmp"]
        );
        assert_eq!(fixture.read("result"), before);
        fs::remove_file(fixture.path().join("result")).unwrap();
    }
}

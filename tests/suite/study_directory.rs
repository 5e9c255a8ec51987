//! A study's output directory never loses results or mixes those of different studies.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::study_fixture::{SWARM, StudyFixture, create_script_study, parse_number};
use crate::support::{assert_rejected, assert_success, create_command, get_repository_path};

fn spawn_skyhop(fixture: &StudyFixture, line: &str) -> Child {
    let mut command = create_command();
    command.current_dir(fixture.path()).args(line.split(' '));
    command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

#[test]
fn a_repeatedly_killed_study_produces_identical_results() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out reference --seeds 12"));
    let mut kill_delay = Duration::from_micros(500);
    for kill_count in 0.. {
        let mut study = spawn_skyhop(&fixture, "study s.toml --out out --seeds 12");
        std::thread::sleep(kill_delay);
        study.kill().unwrap();
        if study.wait().unwrap().success() {
            assert!(kill_count > 0, "the study was never interrupted");
            break;
        }
        kill_delay = kill_delay.mul_f64(1.3);
        assert!(
            kill_delay < Duration::from_secs(100),
            "the study did not finish within 100 s"
        );
    }
    assert!(fixture.read_results("out") == fixture.read_results("reference"));
}

#[test]
fn a_write_failure_at_any_stage_is_reported_and_resumable() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out reference"));
    // A limit on the size of files truncates writes as a full disk does.
    for (blocks, file) in [
        (0, "skyhop.lock"),
        (1, "study.json"),
        (16, ".jsonl"),
        (64, "report.html"),
    ] {
        let line = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" study s.toml --out out");
        let mut shell = Command::new("sh");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_skyhop")]);
        let output = shell.current_dir(fixture.path()).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains(file),
            "{blocks}: {message}"
        );
    }
    assert_success(fixture.run("study s.toml --out out"));
    assert!(fixture.read_results("out") == fixture.read_results("reference"));
}

#[test]
fn more_seeds_add_only_their_own_runs() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out out"));
    assert_success(fixture.run("study s.toml --out out --seeds 2"));
    fixture.write(
        "s.toml",
        &format!("# More seeds.\n{}", SWARM.replace("seeds = 3", "seeds = 5")),
    );
    assert_success(fixture.run("study s.toml --out out"));
    assert_eq!(
        fixture.read("out/journal/000002.jsonl").lines().count(),
        2 * 4
    );
    assert_success(fixture.run("study s.toml --out whole"));
    assert!(fixture.read_results("out") == fixture.read_results("whole"));
}

#[test]
fn fewer_seeds_keep_the_complete_ones_and_cancel_the_rest() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out out"));
    let expected = fixture.read_results("out");
    let output = fixture.run("study s.toml --out out --seeds 2");
    assert!(String::from_utf8_lossy(&output.stderr).contains("3 of 3 seeds are complete"));
    assert_success(output);
    assert!(fixture.read_results("out")[..2] == expected[..2]);

    // The manifest of an interrupted `--seeds 999`.
    let manifest = fixture.read("out/study.json");
    assert!(manifest.contains("\"end\": 4"));
    fixture.write(
        "out/study.json",
        &manifest.replace("\"end\": 4", "\"end\": 1000"),
    );
    assert_success(fixture.run("study s.toml --out out --seeds 2"));
    assert!(fixture.read_results("out")[..2] == expected[..2]);
}

#[test]
fn deleted_lock_file_changes_neither_results_nor_purpose() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out out"));
    let expected = fixture.read_results("out");
    // A directory of the first release has no `.skyhop`.
    for names in [&["skyhop.lock"][..], &["skyhop.lock", ".skyhop"]] {
        for line in ["study s.toml --out out", "report out"] {
            for name in names {
                fs::remove_file(fixture.path().join("out").join(name)).unwrap();
            }
            assert!(
                assert_rejected(fixture.run("tune s.toml --out out")).contains("`skyhop study`")
            );
            assert_success(fixture.run(line));
            assert!(fixture.read_results("out") == expected);
        }
    }
}

const TRACE_STUDY: &str = "duration = 8\nnodes = [{ file = '../data/day1/t.csv' }]\ntraffic.pairs = [[0, 1]]\n\
    [study]\nseeds = 2\nvary.nodes.0.file = ['../data/day1/t.csv', '../data/day2/t.csv']";

fn build_trace(distance: u32) -> String {
    format!("id,time,x,y\na,0,0,0\na,9,0,0\nb,0,{distance},0\nb,9,{distance},0\n")
}

fn run_trace_study() -> StudyFixture {
    let fixture = StudyFixture::new("");
    fixture.write("studies/s.toml", TRACE_STUDY);
    fixture.write("data/day1/t.csv", &build_trace(10));
    fixture.write("data/day2/t.csv", &build_trace(9000));
    assert_success(fixture.run("study studies/s.toml --out out"));
    fixture
}

#[test]
fn a_changed_study_or_input_is_rejected_and_changes_nothing() {
    let fixture = run_trace_study();
    let before = (fixture.read_results("out"), fixture.read("out/study.json"));
    let get_error = |options: &str| {
        assert_rejected(fixture.run(&format!("study studies/s.toml --out out{options}")))
    };
    assert!(get_error(" --set duration=7").contains("`duration` was 8 and is 7"));
    assert!(get_error(" --set seed=2").contains("`seed` was not set and is 2"));
    assert!(get_error(" --set study.protocols=qgeo").contains("`study.protocols.0`"));
    fixture.write("data/day2/t.csv", &build_trace(9001));
    assert!(get_error("").contains("the input of `study.vary.nodes.0.file.1` has changed"));
    assert!(before == (fixture.read_results("out"), fixture.read("out/study.json")));
}

#[test]
fn an_output_directory_can_be_moved_and_extended_without_its_inputs() {
    let fixture = run_trace_study();
    fs::remove_dir_all(fixture.path().join("data")).unwrap();
    fs::rename(fixture.path().join("out"), fixture.path().join("moved")).unwrap();
    assert_success(fixture.run("study moved/study.toml --out moved --seeds 3"));
    let rows = fixture.read_rows("moved/runs.csv");
    assert_eq!(rows.len(), 6);
    for row in rows {
        let is_in_range = row["nodes.0.file"] == "../data/day1/t.csv";
        assert_eq!(parse_number(&row, "delivered") > 0.0, is_in_range);
    }
}

#[test]
fn a_build_with_different_results_is_rejected() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out out"));
    fixture.write("out/journal/build", "another");
    assert_success(fixture.run("study s.toml --out out"));
    let journal = fixture.read("out/journal/000001.jsonl");
    fixture.write(
        "out/journal/000001.jsonl",
        &journal.replace("\"frames\":", "\"frames\":1"),
    );
    fixture.write("out/journal/build", "another");
    assert!(
        assert_rejected(fixture.run("study s.toml --out out")).contains("other results for `gpsr`")
    );
}

#[test]
fn a_locked_or_unrelated_directory_is_rejected() {
    let fixture = create_script_study("touch started; while [ -e wait ]; do sleep 0.05; done");
    fixture.write("wait", "");
    let mut first = spawn_skyhop(&fixture, "study s.toml --out out");
    while !fixture.path().join("started").exists() && first.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let second = fixture.run("study s.toml --out out");
    fs::remove_file(fixture.path().join("out/skyhop.lock")).unwrap();
    let without_lock_file = fixture.run("report out");
    fs::remove_file(fixture.path().join("wait")).unwrap();
    assert!(first.wait().unwrap().success());
    for output in [second, without_lock_file] {
        assert!(assert_rejected(output).contains("another skyhop is working here"));
    }
    assert!(assert_rejected(fixture.run("study s.toml --out .")).contains("holds other files"));
    assert!(assert_rejected(fixture.run("reproduce mp-qgrd --out out")).contains("`skyhop study`"));
}

fn copy_format_1_study() -> StudyFixture {
    let fixture = StudyFixture::new(SWARM);
    fixture.write("old/skyhop.lock", "study");
    for file in ["study.json", "journal/000001.jsonl"] {
        let text = fs::read_to_string(get_repository_path("tests/data/study-format-1").join(file));
        fixture.write(&format!("old/{file}"), &text.unwrap());
    }
    fixture
}

#[test]
fn an_older_directory_can_be_reported_but_not_extended() {
    let fixture = copy_format_1_study();
    assert_success(fixture.run("report old"));
    let rows = fixture.read_rows("old/summary.csv");
    let second =
        |row: &&crate::study_fixture::Row| row["label"] == "second" && row["metric"] == "delivered";
    let row = rows.iter().find(second).unwrap();
    // The counts are 20 + 10 times R's `sleep`, so its `t.test` returns these values.
    for (column, expected) in [
        ("mean", 43.3),
        ("ci_low", 28.976_78),
        ("ci_high", 57.623_22),
        ("diff", 15.8),
        ("diff_ci_low", 7.001_142),
        ("diff_ci_high", 24.598_858),
    ] {
        assert!(
            (parse_number(row, column) - expected).abs() < 1e-4,
            "{column}"
        );
    }
    assert!(
        assert_rejected(fixture.run("study s.toml --out old")).contains("made by Skyhop 0.0.1")
    );
}

#[test]
fn a_newer_or_corrupted_directory_is_rejected() {
    let fixture = copy_format_1_study();
    let manifest = fixture.read("old/study.json");
    for (changed, message) in [
        (
            manifest.replace("\"format\": 1", "\"format\": 99"),
            "has format 99",
        ),
        (manifest.replace("\"end\": 11", "\"end\": 0"), "is damaged"),
        (
            manifest.replace("\"end\": 11", "\"end\": 99999999999"),
            "is damaged",
        ),
        (manifest[..100].into(), "is damaged"),
    ] {
        fixture.write("old/study.json", &changed);
        assert!(assert_rejected(fixture.run("report old")).contains(message));
    }
}

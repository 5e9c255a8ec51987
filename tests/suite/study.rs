//! The results of `study`, and studies that run a user's script.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::study_fixture::{SWARM, StudyFixture, create_script_study, parse_number};
use crate::support::{assert_rejected, assert_success};

#[test]
fn each_row_equals_the_corresponding_single_run() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out out"));
    let rows = fixture.read_rows("out/runs.csv");
    assert_eq!(rows.len(), 12);
    for row in &rows {
        let hold = if row["label"] == "carrying" { 2 } else { 0 };
        let keys = format!(
            "--set nodes.0.count={} --set routing.hold={hold}",
            row["nodes.0.count"]
        );
        let single_run = assert_success(
            fixture.run(&format!("run s.toml --json --seed {} {keys}", row["seed"])),
        );
        let single_run: BTreeMap<String, Value> = serde_json::from_str(&single_run).unwrap();
        for (key, value) in single_run.iter().filter(|(_, value)| value.is_number()) {
            assert_eq!(Some(parse_number(row, key)), value.as_f64(), "{key}");
        }
        let causes = row.keys().filter(|key| key.starts_with("drops."));
        let dropped: f64 = causes.map(|cause| parse_number(row, cause)).sum();
        assert_eq!(dropped, parse_number(row, "drops"));
        assert_eq!(
            dropped + parse_number(row, "delivered") + parse_number(row, "in_flight"),
            parse_number(row, "sent")
        );
    }
}

#[test]
fn results_do_not_depend_on_the_jobs() {
    let fixture = StudyFixture::new(SWARM);
    // One job shares each world between the two protocols, and five do not.
    let line = "study s.toml --seeds 6 --set study.protocols=['gpsr','qgeo']";
    assert_success(fixture.run(&format!("{line} --out one --jobs 1")));
    assert_success(fixture.run(&format!("{line} --out five --jobs 5")));
    assert!(fixture.read_results("one") == fixture.read_results("five"));
}

#[test]
fn names_are_escaped() {
    let names = "name = '<script>'\ncases = [{ label = '=1+1' }, { label = '</svg><script>' }]";
    let fixture = StudyFixture::new(&format!(
        "{}{names}",
        SWARM.replace("carrying", "@<script>")
    ));
    assert_success(fixture.run("study s.toml --out out --seeds 1"));
    for file in ["out/runs.csv", "out/summary.csv"] {
        let rows = fixture.read_rows(file);
        assert_eq!(rows[0]["case"], "'=1+1");
        assert_eq!(rows[rows.len() - 1]["label"], "'@<script>");
    }
    for file in ["out/report.html", "out/plots/delivery_ratio-1.svg"] {
        let page = fixture.read(file);
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    }
}

#[test]
fn invalid_studies_are_rejected_before_anything_is_written() {
    let fixture = StudyFixture::new(SWARM);
    for (options, message) in [
        ("--set study.protocols=gspr", "did you mean `gpsr`?"),
        ("--set study.protocols=ns3-olsr", "--engine ns3"),
        (
            "--set study.vary.radio.rnage=[1,2]",
            "did you mean `range`?",
        ),
        ("--set study.vary.radio.range=[100,-5]", "radio.range=-5"),
        (
            "--set study.script=s.toml",
            "has no effect on `study.script`",
        ),
        ("--seeds 9999999999", "more runs than the limit"),
    ] {
        let error = assert_rejected(fixture.run(&format!("study s.toml --out out {options}")));
        assert!(error.contains(message), "{options}: {error}");
        assert!(!fixture.path().join("out").exists());
    }
}

#[test]
fn script_arguments_keep_their_letter_case() {
    let fixture = create_script_study(":");
    assert_success(fixture.run("study s.toml --out out"));
    let rows = fixture.read_rows("out/runs.csv");
    assert_eq!(rows.len(), 6);
    assert!(rows.iter().all(|row| row["nHops"] == row["mean_hops"]));
    assert_success(fixture.run("study out/study.toml --out again"));
    assert!(fixture.read_results("out") == fixture.read_results("again"));

    fixture.write_script("exit 1");
    assert!(
        assert_rejected(fixture.run("study s.toml --out out")).contains("script.sh has changed")
    );
}

#[test]
fn a_script_that_ignores_its_seed_fails() {
    let output = create_script_study("RngRun=1").run("study s.toml --out out");
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        message.contains("4 runs failed") && message.contains("ran with seed 1"),
        "{message}"
    );
}

#[test]
fn a_failed_run_reports_its_cause_and_is_retried() {
    // The second seed's script fails, and the third's kills its worker.
    let failures = "[ -e fixed ] || case $nHops$RngRun in \
        12) echo no route to ground >&2; exit 3;; 13) kill -9 $PPID; exit;; esac";
    let fixture = create_script_study(failures);
    let output = fixture.run("study s.toml --out out --jobs 1");
    assert_eq!(output.status.code(), Some(1));
    let rows = fixture.read_rows("out/runs.csv");
    let failed: Vec<_> = rows.iter().filter(|row| row["sent"].is_empty()).collect();
    assert_eq!((rows.len(), failed.len()), (6, 2));
    for (row, cause) in failed.iter().zip(["no route to ground", "SIGKILL"]) {
        assert!(row["error"].contains(cause), "{row:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause));
        assert!(fixture.read("out/report.html").contains(cause));
    }
    assert_eq!(fixture.read_rows("out/summary.csv")[0]["n"], "1");

    fixture.write("fixed", "");
    assert_success(fixture.run("study s.toml --out out"));
    assert_success(fixture.run("study s.toml --out reference"));
    assert!(fixture.read_results("out") == fixture.read_results("reference"));
}

#[cfg(feature = "ns3")]
#[test]
fn a_cross_check_makes_the_same_runs_on_ns3() {
    let fixture = StudyFixture::new(SWARM);
    assert_success(fixture.run("study s.toml --out out --cross-check 2"));
    let rows = fixture.read_rows("out/cross-check.csv");
    assert_eq!(rows.len(), 4);
    for pair in rows.chunks(2) {
        assert_eq!([&pair[0]["engine"], &pair[1]["engine"]], ["native", "ns3"]);
        for column in ["label", "seed", "nodes", "sent", "reachable_ratio"] {
            assert_eq!(pair[0][column], pair[1][column]);
        }
        assert_ne!(pair[0]["mean_delay_s"], pair[1]["mean_delay_s"]);
    }
    assert!(
        fixture
            .read("out/report.html")
            .contains("Cross-check on ns-3")
    );
}

//! `train classifier`, `predict` and their paper.

use std::fs;

use serde_json::Value;
use skyhop::learn::classifier::classify_delivery_ratio;
use skyhop::sim::Engine;

use crate::study_fixture::{StudyFixture, parse_number};
use crate::support::{assert_rejected, assert_success, get_shared_data_path, simulate};

/// The settings that the shipped models assume.
const TABLE_2: &str = "
    radio = { fading = 'none', bit_rate = 3e6 }
    traffic = { flows = 10, rate = 4, size = 64 }
";

const SMALL_RUN_OPTIONS: &str = "--seeds 1 --set duration=6 --set nodes.0.count=12";

fn run_predict(fixture: &StudyFixture, arguments: &str) -> Vec<Value> {
    let lines = assert_success(fixture.run(&format!("predict {arguments} --json")));
    lines.lines().map(|line| line.parse().unwrap()).collect()
}

/// Returns, for each shipped model, the class error against the mean of three runs of the
/// scenario, and whether it flags the trace as outside its training data.
fn compute_class_errors(scenario: &str, range: u32) -> Vec<(usize, bool)> {
    let text = format!("{scenario}{TABLE_2}")
        .replace("radio = {", &format!("radio = {{ range = {range},"));
    let class_error = |prediction: &Value| {
        let protocol = prediction["protocol"].as_str().unwrap();
        let run = |seed| simulate(Engine::Native, &text, protocol, seed).delivery_ratio;
        let delivery = (1..=3).filter_map(run).sum::<f64>() / 3.0;
        let class = prediction["class"].as_u64().unwrap() as usize;
        (
            class.abs_diff(classify_delivery_ratio(delivery)),
            prediction["outside"][0].is_string(),
        )
    };
    let predictions = run_predict(&StudyFixture::new(&text), "s.toml");
    assert_eq!(predictions.len(), 2);
    predictions.iter().map(class_error).collect()
}

fn build_trace_scenario(file: &str, duration: u32) -> String {
    let file = get_shared_data_path(file);
    format!("duration = {duration}\nnodes = [{{ file = {file:?} }}]")
}

#[test]
#[ignore = "needs ../shared/data"]
fn predictions_agree_with_runs_of_bonnmotions_traces() {
    for (name, range) in [
        ("gm_0-20_s1", 170),
        ("rwp_10-20_s1", 250),
        ("rpgm_10-20_s1", 210),
    ] {
        let file = format!("bonnmotion_reference/{name}.movements.gz");
        for (class_error, outside) in compute_class_errors(&build_trace_scenario(&file, 500), range)
        {
            assert!(
                class_error <= 1 && !outside,
                "{name}: {class_error}, {outside}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn out_of_distribution_traces_are_flagged_and_within_one_class() {
    for (file, duration, range) in [
        ("bonnmotion/parrot_3d_1.csv.gz", 300, 250),
        ("bonnmotion/rwp_10.movements.gz", 300, 150),
        ("ns2/sdvn_50.tcl.gz", 240, 250),
    ] {
        for (class_error, outside) in
            compute_class_errors(&build_trace_scenario(file, duration), range)
        {
            assert!(
                class_error <= 1 && outside,
                "{file}: {class_error}, {outside}"
            );
        }
    }
}

#[test]
fn partitioned_and_connected_swarms_are_distinguished_and_assumptions_are_stated() {
    let swarm = "duration = 500
        nodes = [{ model = 'bonnmotion-gauss-markov', count = 40, area = [1000, 1000], speed = [10, 20] }]";
    let fixture = StudyFixture::new(&format!("{swarm}{TABLE_2}"));
    // At 150 m a fifth of the pairs have a path, and at 290 m nearly all.
    for (range, classes) in [(150, 6..=7), (290, 0..=1)] {
        let predictions = run_predict(&fixture, &format!("s.toml --range {range}"));
        assert_eq!(predictions.len(), 2);
        for prediction in predictions {
            assert!(
                classes.contains(&prediction["class"].as_u64().unwrap()),
                "{prediction}"
            );
            assert!(prediction["outside"][0].is_null(), "{prediction}");
        }
    }
    let output = assert_success(fixture.run(
        "predict s.toml --set nodes.0.count=90 --set nodes.0.speed=300 --set radio.fading=nakagami",
    ));
    for expected in [
        "(a guess)",
        "Assumed for aodv and gpsr: 40 nodes; 10 flows of 4 packets/s, 64 bytes each; 802.11p at 3 Mb/s, no fading",
        "90 nodes are present, not 40",
        "relative speed (m/s) is 3",
        "the scenario has 802.11p at 3 Mb/s, Nakagami fading",
    ] {
        assert!(output.contains(expected), "{expected}: {output}");
    }
}

#[test]
fn training_resumes_to_the_same_model_for_any_protocol() {
    let fixture = StudyFixture::new("duration = 6\nnodes = [{ positions = [[0, 0], [100, 0]] }]");
    let train = format!("train classifier -p QGeo --out out {SMALL_RUN_OPTIONS}");
    assert_success(fixture.run(&train));
    let model = fixture.read("out/qgeo.json");
    assert_eq!(fixture.read_rows("out/data.csv").len(), 3 * 14 * 8);

    fs::remove_dir_all(fixture.path().join("out/studies/speed-70-80")).unwrap();
    fs::remove_file(fixture.path().join("out/qgeo.json")).unwrap();
    assert_success(fixture.run(&train));
    assert_eq!(fixture.read("out/qgeo.json"), model);

    let prediction = &run_predict(&fixture, "s.toml --model out/qgeo.json")[0];
    assert_eq!(prediction["protocol"], "qgeo");
    assert_eq!(prediction["assumes"]["nodes"], 12);

    fixture.write("cut.json", &model[..900]);
    for (line, message) in [
        (&*format!("{train} --set traffic.rate=9"), "another --out"),
        ("train classifier -p aodw --out new", "did you mean `aodv`"),
        ("predict s.toml --model cut.json", "cut.json: EOF"),
        ("predict s.toml --model s.toml", "s.toml: is not a model"),
        (
            "predict s.toml --set nodes.0.positions=[[0,0]]",
            "needs two",
        ),
    ] {
        let output = assert_rejected(fixture.run(line));
        assert!(output.contains(message), "{line}: {output}");
    }
    assert_eq!(fixture.read("out/qgeo.json"), model);
}

#[test]
fn the_paper_is_judged_on_its_own_runs() {
    let fixture = StudyFixture::new("");
    let only = "--only indicators,delivery,accuracy";
    assert_success(fixture.run(&format!(
        "reproduce bpnn --out out {SMALL_RUN_OPTIONS} {only}"
    )));
    let claims = fixture.read_rows("out/claims.csv");
    assert!(claims.iter().any(|claim| claim["study"] == "learning"));
    for claim in &claims {
        let skipped = claim["study"] == "learning";
        assert_eq!(claim["verdict"] == "not run", skipped, "{claim:?}");
    }
    let data = fixture.read_rows("out/data.csv");
    let mean = |mobility: &str| {
        let model_rows = data.iter().filter(|row| row["mobility"] == mobility);
        model_rows
            .map(|row| parse_number(row, "delivery_ratio"))
            .sum::<f64>()
            / (14.0 * 8.0)
    };
    let name = "Delivered (%): RPGM minus GM";
    let claim = claims.iter().find(|claim| claim["claim"] == name).unwrap();
    assert!((parse_number(claim, "measured") - 100.0 * (mean("RPGM") - mean("GM"))).abs() < 1e-9);
    assert!(fixture.read("out/report.html").contains("by unseen speeds"));
}

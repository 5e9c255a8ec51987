//! `reproduce` and `tune`.

use crate::study_fixture::{StudyFixture, parse_number};
use crate::support::{assert_rejected, assert_success};

/// Without fading, a chain of 200 m links takes two hops at a range of 250 m and one at 450 m.
const PAPER: &str = r#"
title = "A chain"
[scenario]
duration = 20
nodes = [{ positions = [[0, 0], [200, 0], [400, 0]] }]
radio.fading = "none"
traffic.pairs = [[0, 2]]
study.seeds = 3
study.protocols = ["gpsr"]
study.variants = [{ label = "one hop", protocol = "gpsr", routing.hop_limit = 1 }]

[quantities]
hops = { title = "Hops", metric = "mean_hops" }
loss = { title = "Loss (%)", metric = "delivered", per = "sent", complement = true, scale = 100 }

[[experiments]]
name = "range"
title = "Range"
x = "Range"
study.vary.radio.range = [250, 450]
figures = ["hops", "loss"]
claims = [
  { quantity = "hops", of = "gpsr", each = [250, 450], paper = [2.1, 3] },
  { quantity = "hops", of = "gpsr", paper = { below = 1.6 } },
  { quantity = "hops", of = "gpsr", from = 250, at = 450, paper = -45 },
  { quantity = "hops", of = "gpsr", from = 250, at = 450, paper = -10 },
  { quantity = "loss", ranking = ["gpsr", "one hop"], paper = "lower" },
  { quantity = "loss", of = "gpsr", against = "one hop", pick = "highest", paper = "lower" },
  { quantity = "hops", of = "one hop", at = 250, paper = 1 },
  { quantity = "hops", of = "aodv", paper = 1 },
]
"#;

#[test]
fn claims_are_measured_and_judged() {
    let fixture = StudyFixture::new(PAPER);
    assert_success(fixture.run("reproduce s.toml --out out"));
    let row = |row: &crate::study_fixture::Row| {
        format!(
            "{} | {} | {}",
            row["claim"], row["measured"], row["verdict"]
        )
    };
    let rows: Vec<_> = fixture
        .read_rows("out/claims.csv")
        .iter()
        .map(row)
        .collect();
    let trend = "Hops: gpsr at Range = 450 in % over itself at Range = 250 | -50";
    let expected = [
        "Hops: gpsr at Range = 250 | 2 | reproduced",
        "Hops: gpsr at Range = 450 | 1 | not reproduced",
        "Hops: gpsr, mean of the sweep | 1.5 | reproduced",
        &format!("{trend} | reproduced"),
        &format!("{trend} | direction only"),
        "Loss (%): gpsr minus one hop, mean of the sweep | -50 | reproduced",
        "Loss (%): gpsr minus one hop, highest of the sweep | 0 | not reproduced",
        "Hops: one hop at Range = 250 |  | inconclusive",
        "Hops: aodv |  | not run",
    ];
    assert_eq!(rows, expected);
    assert_eq!(fixture.read_rows("out/runs.csv").len(), 12);
    assert!(
        fixture
            .read("out/plots/range-1.svg")
            .contains("gpsr, paper")
    );
}

#[test]
fn only_keeps_the_verdicts_of_stored_experiments() {
    let second_experiment = "[[experiments]]\nname = 'plain'\ntitle = 'Plain'\nfigures = ['hops']\n\
        claims = [{ quantity = 'hops', of = 'gpsr', paper = 2 }]";
    let fixture = StudyFixture::new(&format!("{PAPER}\n{second_experiment}"));
    assert_success(fixture.run("reproduce s.toml --out whole"));
    assert_success(fixture.run("reproduce s.toml --out out --only range"));
    assert_eq!(fixture.read_rows("out/claims.csv")[9]["verdict"], "not run");
    let message =
        assert_rejected(fixture.run("reproduce s.toml --out out --only plain --set duration=9"));
    assert!(message.contains("`duration` was 20 and is 9"), "{message}");
    std::fs::remove_file(fixture.path().join("out/skyhop.lock")).unwrap();
    assert_success(fixture.run("reproduce s.toml --out out --only plain"));
    assert_eq!(
        fixture.read("out/claims.csv"),
        fixture.read("whole/claims.csv")
    );
    assert!(fixture.read_results("out") == fixture.read_results("whole"));

    assert_success(fixture.run("reproduce s.toml --out out --only plain --seeds 4"));
    assert_eq!(fixture.read_rows("out/runs.csv").len(), 2 * 2 * 3 + 2 * 4);
}

#[test]
fn an_invalid_paper_is_rejected() {
    for (valid, invalid, message) in [
        (
            "figures = [\"hops\"",
            "figures = [\"hop\"",
            "no quantity `hop`",
        ),
        ("[2.1, 3]", "[2.1]", "claims.0: a list of values"),
        ("name = \"range\"", "name = \"../range\"", "only letters"),
        (
            "ranking",
            "rank",
            "s.toml:27: experiments.0.claims.4.rank: unknown key",
        ),
        ("duration = 20", "duration = -1", "s.toml: duration:"),
    ] {
        let error = assert_rejected(
            StudyFixture::new(&PAPER.replace(valid, invalid)).run("reproduce s.toml --out out"),
        );
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn every_claim_of_the_swarm_papers_finds_its_runs() {
    for (paper, claims) in [("traj-q-gpsr", 100), ("mp-qgrd", 50)] {
        let fixture = StudyFixture::new("");
        assert_success(fixture.run(&format!(
            "reproduce {paper} --out out --seeds 1 --set duration=1"
        )));
        let rows = fixture.read_rows("out/claims.csv");
        assert!(rows.len() > claims);
        for row in rows {
            assert_eq!(row["verdict"], "inconclusive", "{}", row["claim"]);
        }
    }
}

#[test]
fn tuning_finds_rare_beacons_for_fixed_nodes_with_equal_budgets() {
    let fixture = StudyFixture::new(
        "duration = 30\nnodes = [{ positions = [[0, 0], [100, 0]] }]\ntraffic.flows = 0\n\
         routing.gpsr.expiry_intervals = 3\n[study]\nprotocols = ['gpsr', 'qgeo']\nseeds = 2",
    );
    assert_success(
        fixture.run("tune s.toml --out out --trials 12 --search-seeds 2 --metric frames"),
    );
    let trials = fixture.read_rows("out/trials.csv");
    for label in ["gpsr", "qgeo"] {
        let iter_trials = || trials.iter().filter(|row| row["label"] == label);
        assert_eq!(
            iter_trials()
                .filter(|row| row["parameter"] == "beacon_interval")
                .count(),
            12
        );
        assert_eq!(
            iter_trials().any(|row| row["parameter"] == "expiry_intervals"),
            label == "qgeo"
        );
    }
    // The range searched ends at 2 s: 15 beacons of each node, against 30 and 60 by default.
    let runs = fixture.read_rows("out/runs.csv");
    assert!(runs.iter().any(|run| run["label"].ends_with("tuned")));
    for run in runs {
        assert_eq!(
            parse_number(&run, "frames") < 42.0,
            run["label"].ends_with("tuned"),
            "{run:?}"
        );
        let searched = fixture.read("out/round-1/journal/000001.jsonl");
        assert!(!searched.contains(&format!("\"seed\":{},", run["seed"])));
    }
    let pasted = format!(
        "{}\n{}",
        "duration = 1\nnodes = [{ positions = [[0, 0]] }]",
        fixture.read("out/tuned.toml")
    );
    fixture.write("pasted.toml", &pasted);
    assert_success(fixture.run("run pasted.toml"));
}

#[test]
fn only_keeps_the_verdicts_of_the_neural_papers() {
    let bpnn = "bpnn --seeds 1 --set duration=6 --set nodes.0.count=12";
    let cnn = "cnn-msbo --seeds 1 --set duration=2 --set training.swarms=5 \
        --set training.decisions=60 --set training.evaluations=400";
    for (arguments, first, second) in [
        (bpnn, "delivery", "indicators"),
        (cnn, "convergence", "drones"),
    ] {
        let fixture = StudyFixture::new("");
        let run_and_get_claims = |name| {
            assert_success(fixture.run(&format!("reproduce {arguments} --out out --only {name}")));
            let mut claims = fixture.read_rows("out/claims.csv");
            claims.retain(|claim| claim["study"] == first);
            claims
        };
        let expected = run_and_get_claims(first);
        assert!(expected.iter().any(|claim| claim["verdict"] != "not run"));
        assert_eq!(run_and_get_claims(second), expected, "{arguments}");
    }
}

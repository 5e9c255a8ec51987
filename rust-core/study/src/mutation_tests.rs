//! Mutated study files, manifests and journals are rejected or produce a report, without a panic.

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use skyhop_metrics::Extras;
use skyhop_routing::Registry;
use skyhop_scenario::{Document, Scenario, Source};
use skyhop_sim::{Engine, Run};

use crate::error::StudyError;
use crate::layout::STUDY_PURPOSE;
use crate::output_directory::OutputDirectory;
use crate::plan::Plan;
use crate::prepare::PreparedStudy;
use crate::record::Record;
use crate::study::Study;

const STUDY: &str = r#"
duration = 6
nodes = [{ model = "random-walk", count = 4, area = [300, 300], speed = 5 }]

[study]
protocols = ["gpsr"]
seeds = 2
timeout = 60
vary = { "radio.range" = [100, 200] }
variants = [{ label = "carrying", protocol = "qgeo", routing.hold = 2 }]
cases = [{ label = "still", nodes.0.speed = 0 }]
"#;

/// The replacements for a number or an identifier.
#[rustfmt::skip]
const REPLACEMENTS: &[&str] = &[
    "", "0", "1", "3", "-1", "0.5", "1e-320", "1e-30", "1e30", "1e308", "-1e308", "18446744073709551615", "nan", "null",
    "true", "[]", "[1]", "[[]]", "{}", "\"\"", "\"a\"", "\"", "\n", ",", ".", "=", "]", "é", "seeds", "label", "of", "each",
];

type Mutation = (Index, &'static str);

fn generate_mutations() -> impl Strategy<Value = Vec<Mutation>> {
    prop::collection::vec((any::<Index>(), select(REPLACEMENTS)), 1..4)
}

/// Replaces whole tokens, which preserves more of the syntax than byte mutations would.
fn mutate_text(text: &str, mutations: &[Mutation]) -> String {
    let is_token_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| is_token_byte(a) == is_token_byte(b));
    let mut runs: Vec<_> = runs.collect();
    let token_indices: Vec<_> = (0..runs.len())
        .filter(|&index| is_token_byte(&runs[index][0]))
        .collect();
    for (index, replacement) in mutations {
        runs[*index.get(&token_indices)] = replacement.as_bytes();
    }
    String::from_utf8(runs.concat()).unwrap()
}

fn prepare_study(text: &str) -> crate::Result<PreparedStudy> {
    PreparedStudy::new(
        Source::new("s.toml", text),
        &Registry::standard(),
        Engine::Native,
    )
}

/// The manifest and the journal of [`STUDY`].
static STORED_FILES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let (manifest, registry) = (prepare_study(STUDY).unwrap().manifest, Registry::standard());
    let scenario = Scenario::load(Source::new("s.toml", STUDY), &registry).unwrap();
    let extras = Extras {
        details: true,
        trail: false,
    };
    let line = |run: usize| {
        let (cell, seed) = (run / 2, 1 + run as u64 % 2);
        let outcome = Run::new(&scenario, seed).simulate(Engine::Native, &registry, "gpsr", extras);
        serde_json::to_string(&Record::new(cell, seed, Ok(outcome.unwrap()))).unwrap() + "\n"
    };
    [
        serde_json::to_string(&manifest).unwrap(),
        (0..8).map(line).collect(),
    ]
});

/// Writes the report of a directory with these files, and returns its number of successful runs.
fn publish_study(manifest: &str, journal: &str) -> crate::Result<u64> {
    let directory = tempfile::tempdir().unwrap();
    let output_directory = OutputDirectory::acquire(directory.path(), STUDY_PURPOSE)?;
    output_directory.write("study.json", manifest)?;
    output_directory.write("journal/000001.jsonl", journal)?;
    drop(output_directory);
    let study = Study::open(directory.path())?;
    study.write_outputs()?;
    let report = fs::read_to_string(directory.path().join("report.html")).unwrap();
    assert!(report.ends_with("</html>\n"));
    Ok(study.results.count_succeeded_runs())
}

/// Without this, the properties below would also hold if every input were rejected.
#[test]
fn unmutated_files_are_accepted() {
    let [manifest, journal] = &*STORED_FILES;
    assert_eq!(publish_study(manifest, journal).unwrap(), 8);
}

fn create_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(create_seeded_config(300))]

    #[test]
    fn mutated_study_file_is_rejected_or_round_trips(mutations in generate_mutations()) {
        match prepare_study(&mutate_text(STUDY, &mutations)) {
            Err(error) => prop_assert!(error.to_string().starts_with("s.toml"), "{error}"),
            Ok(PreparedStudy { manifest, .. }) => {
                let copy = Document::parse(Source::new("copy.toml", manifest.study_file));
                prop_assert_eq!(Plan::read(&copy.unwrap()), Ok(manifest.plan));
            }
        }
    }
}

proptest! {
    #![proptest_config(create_seeded_config(60))]

    #[test]
    fn corrupted_journal_line_loses_only_its_run(mutations in generate_mutations()) {
        let [manifest, journal] = &*STORED_FILES;
        let success_count = publish_study(manifest, &mutate_text(journal, &mutations)).unwrap();
        prop_assert!(success_count as usize + mutations.len() >= 8);
    }

    #[test]
    fn corrupted_manifest_is_rejected_or_produces_report(mutations in generate_mutations()) {
        let [manifest, journal] = &*STORED_FILES;
        // The fields before `plan` are mostly text that is only displayed.
        let (prefix, plan) = manifest.split_at(manifest.find("\"plan\":").unwrap());
        let result = publish_study(&(prefix.to_owned() + &mutate_text(plan, &mutations)), journal);
        prop_assert!(matches!(result, Ok(_) | Err(StudyError::Rejected(_))));
    }
}

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skyhop_scenario::{Document, Source};

use super::*;

fn read_plan(study: &str) -> Result<Plan, String> {
    let source = Source::new("sweep.toml", format!("[study]\n{study}"));
    let document = Document::parse(source).map_err(|error| error.to_string())?;
    Plan::read(&document).map_err(|error| document.locate_error(error).to_string())
}

#[test]
fn plan_is_product_of_cases_and_varied_keys() {
    let plan = read_plan(
        r#"
        protocols = ["GPSR"]
        variants = [{ label = "Carrying", protocol = "gpsr", routing.hold = 30 }]
        baseline = "carrying"
        vary = { "nodes.0.count" = [30, 50], radio.fading = ["none", "nakagami"] }
        cases = [{ label = "near", radio.range = 100 }, { label = "far", protocol = "aodv" }]
        "#,
    )
    .unwrap();
    assert_eq!((plan.cell_count(), plan.run_count()), (12, 120));
    let points: Vec<_> = plan.iter_points().collect();
    assert_eq!(
        points[1].describe(),
        "near, nodes.0.count = 30, radio.fading = nakagami"
    );
    let (cell, variant) = points[1].iter_cells().last().unwrap();
    let keys = points[1].list_overrides(variant).into_iter();
    let keys: Vec<_> = keys.map(|(key, value)| format!("{key}={value}")).collect();
    assert_eq!(
        keys.join(" "),
        r#"radio.range=100 nodes.0.count=30 radio.fading="nakagami" routing.hold=30"#
    );
    assert_eq!((cell, points[1].get_baseline_index()), (3, 1));
    let (cell, variant) = points[7].iter_cells().last().unwrap();
    assert_eq!((cell, variant.protocol.as_str()), (11, "aodv"));
}

#[test]
fn errors_name_line_and_cause() {
    let digits = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let oversized_study: String = (0..30).map(|n| format!("vary.k{n} = {digits}\n")).collect();
    for (study, message) in [
        ("seed = 3", "did you mean `seeds`?"),
        ("timeout = 0", "study.timeout: must be from"),
        ("seeds = 0", "sweep.toml:2: study.seeds: must be at least 1"),
        ("seeds = 99999999999", "more runs than the limit"),
        (&oversized_study, "more combinations than the limit"),
        ("vary = { duration = 5 }", "expected a list"),
        ("vary = { duration = [5, 5] }", "`5` is given twice"),
        ("vary = { seed = [1, 2] }", "`study.seeds` gives"),
        ("protocols = ['gpsr', 'GPSR']", "`gpsr` is given twice"),
        ("baseline = 'gspr'", "did you mean `gpsr`?"),
        ("\ncases = [{ duration = 5 }]", ":3: study.cases.0: needs"),
    ] {
        let error = read_plan(study).unwrap_err();
        assert!(error.contains(message), "{study}: {error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn arbitrary_table_is_rejected_or_has_consecutive_cell_indices(
        lines in prop::collection::vec((
            "seeds|protocols|baseline|variants|cases|vary|vary\\.[ab]|name",
            r#"-?[0-3]|'[ab]'|\[\]|\[1, 2\]|\['a', 'b'\]|\{\}|\[\{ label = '[ab]?'(, protocol = (1|'a'|\[\]))? \}\]"#,
        ), 0..4)
    ) {
        let text: String = lines.iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
        if let Ok(plan) = read_plan(&text) {
            let cells = plan.iter_points().flat_map(|point| point.iter_cells()).map(|(cell, _)| cell);
            prop_assert!(plan.cell_count() > 0 && cells.eq(0..plan.cell_count()));
        }
    }
}

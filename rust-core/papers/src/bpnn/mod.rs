//! Reproducing "A Deep Learning Approach for Wireless Network Performance Classification Based on
//! UAV Mobility Features".

mod accuracy;
mod delivery;
mod indicators;
mod learning;
mod section;

use skyhop_learn::classifier::Dataset;
use skyhop_routing::Registry;
use skyhop_study::report::Page;
use skyhop_study::{OutputDirectory, Result};

use self::section::Section;
use crate::verdict::{Finding, RULE, add_claims, tally, write_claims};

const TITLE: &str = "A Deep Learning Approach for Wireless Network Performance Classification \
    Based on UAV Mobility Features";

/// The experiments of the reproduction.
pub const EXPERIMENTS: [&str; 4] = ["indicators", "delivery", "accuracy", "learning"];

/// Judges the claims of the selected experiments, and writes `claims.csv` and `report.html`.
///
/// # Errors
/// If there are too few runs, or a file cannot be written.
pub fn reproduce(
    data: &Dataset,
    registry: &Registry,
    is_selected: &(dyn Fn(&str) -> bool + Sync),
    output_directory: &OutputDirectory,
) -> Result<Vec<Finding>> {
    let [table, delivery, accuracy, learning] = EXPERIMENTS.map(is_selected);
    let rows = |is_selected: bool| if is_selected { &data.rows[..] } else { &[] };
    let seed = data.scenario.seed;
    let sections: [&dyn Section; 4] = [
        &indicators::Table::measure(table.then_some(data), registry)?,
        &delivery::Sweep(rows(delivery)),
        &accuracy::Scores::measure(rows(accuracy), seed)?,
        &learning::Curves::measure(rows(learning), seed)?,
    ];
    let findings = EXPERIMENTS.into_iter().zip(sections);
    let findings = Vec::from_iter(findings.flat_map(|(name, section)| section.judge_claims(name)));
    write_claims(output_directory, &findings)?;

    let mut page = Page::new(output_directory, TITLE);
    page.paragraph(&format!(
        "{} runs of {}. GM is Gauss-Markov as BonnMotion makes it, RWP random waypoint and RPGM \
         four groups.",
        data.rows.len(),
        data.scenario.protocol
    ));
    page.links(&["claims.csv", "data.csv", "runs.csv", "summary.csv"]);
    let (header, counts) = tally(&findings);
    page.table(&header, counts);
    page.paragraph(RULE);
    for (name, section) in EXPERIMENTS.into_iter().zip(sections) {
        page.heading(&format!("{} ({name})", section.get_title()));
        match is_selected(name) {
            true => section.add_to_page(&mut page)?,
            false => page.paragraph("Not run: it was not asked for."),
        }
        let selected = findings.iter().filter(|finding| finding.study == name);
        page.fold("Claims", false, |page| add_claims(page, selected));
    }
    page.finish()?;
    Ok(findings)
}

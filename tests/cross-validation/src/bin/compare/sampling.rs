//! Sequential sampling: chooses the number of seeds for each comparison.
//!
//! Seeds are added until every interval is narrower than its limit. A comparison that then exceeds
//! a limit is judged on `MAX_SEEDS` seeds.

use std::path::Path;

use skyhop::sim::Engine;

use crate::Result;
use crate::agreement::{self, Comparison};
use crate::case::{Case, run_command};

const MAX_SEEDS: usize = 400;
/// A small sample estimates the variance poorly, so the seed count at most doubles per round.
const MAX_GROWTH: f64 = 2.0;

/// Runs `case` on both engines, in study directories under `directory` that a later call resumes.
pub fn compare_engines(program: &str, case: &Case, directory: &Path) -> Result<Comparison> {
    let name = format!("{} {}", case.label, case.protocol).replace('/', " per ");
    let directory = directory.join(name).join(case.get_set_name());
    let mut seeds =
        agreement::read_runs(&directory, Engine::Ns3).map_or(case.seeds, |runs| runs.len());
    loop {
        for engine in [Engine::Native, Engine::Ns3] {
            let mut study = case.build_command(program, "study", engine);
            study.arg(format!("--set=study.cases=[{{label={:?}}}]", case.label));
            study.arg(format!("--set=study.protocols=[{:?}]", case.protocol));
            study.arg(format!("--seeds={seeds}"));
            run_command(study.arg("--out").arg(directory.join(engine.to_string())))?;
        }
        let comparison = agreement::read_comparisons(&directory)?
            .pop()
            .ok_or("a study without runs")?;
        let relative_width = comparison.compute_relative_interval_width();
        if seeds >= MAX_SEEDS || relative_width < 1.0 && !comparison.exceeds_limit() {
            return Ok(comparison);
        }
        seeds = if relative_width < 1.0 {
            MAX_SEEDS
        } else {
            // An interval shrinks with the square root of the seeds.
            let growth = (relative_width * relative_width).min(MAX_GROWTH);
            ((seeds as f64 * growth) as usize + 1).min(MAX_SEEDS)
        };
    }
}

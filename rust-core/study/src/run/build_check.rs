//! Checks that this program still returns the stored results, since a protocol's code can change
//! without a change of version.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::launcher::WorkerLauncher;
use super::pool;
use crate::error::Result;
use crate::journal::{Pass, Status};
use crate::manifest::Backend;
use crate::output_directory::OutputDirectory;
use crate::record::Record;
use crate::results::Results;

/// Identifies the build that last executed runs in the output directory.
const BUILD_ID_FILE: &str = "journal/build";

/// The environment variables that change ns-3's settings.
pub(super) const NS3_VARIABLES: [&str; 2] = ["NS_ATTRIBUTE_DEFAULT", "NS_GLOBAL_VALUE"];

pub(super) fn is_recorded_build(directory: &Path, launcher: &WorkerLauncher) -> bool {
    fs::read_to_string(directory.join(BUILD_ID_FILE)).ok() == Some(format_build_record(launcher))
}

pub(super) fn record_build(directory: &OutputDirectory, launcher: &WorkerLauncher) -> Result<()> {
    directory.write(BUILD_ID_FILE, format_build_record(launcher))
}

fn format_build_record(launcher: &WorkerLauncher) -> String {
    let variables = NS3_VARIABLES.map(|name| std::env::var(name).unwrap_or_default());
    format!("{}\n{}", launcher.format_build_id(), variables.concat())
}

/// Repeats one successful run of each variant in each case, and describes the first that differs.
pub(super) fn find_changed_result(
    launcher: &WorkerLauncher,
    results: &Results,
    worker_count: usize,
) -> Result<Option<String>> {
    let (plan, journal) = (results.plan(), results.get_journal(Pass::Main));
    let (mut probes, mut probed) = (BTreeMap::new(), BTreeSet::new());
    for point in plan.iter_points() {
        for (cell, variant) in point.iter_cells() {
            let is_successful = |&seed: &u64| journal.get_status(cell, seed) == Status::Succeeded;
            let seed = plan.seeds.clone().find(is_successful);
            if let Some(seed) = seed.filter(|_| probed.insert((&point.case.label, &variant.label)))
            {
                probes.insert((cell, seed), &variant.label);
            }
        }
    }
    let mut changed = BTreeMap::new();
    let compare = |record: Record| {
        let run = (record.cell, record.seed);
        if journal.read_record(run.0, run.1)?.as_ref() != Some(&record) {
            changed.insert(run, record.error);
        }
        Ok(())
    };
    let is_selected = |cell, seed| probes.contains_key(&(cell, seed));
    pool::execute_runs(
        launcher,
        &Pass::Main.create_worker_setup(results),
        plan,
        &is_selected,
        worker_count,
        compare,
    )?;
    let program = match results.manifest().backend {
        Backend::Engine(_) => "this build of skyhop",
        Backend::Script { .. } => "the script now",
    };
    Ok(changed.pop_first().map(|(run, error)| {
        let cause = error.map_or_else(String::new, |error| format!(": {error}"));
        let label = probes[&run];
        format!("{program} gives other results for `{label}` than the stored ones{cause}")
    }))
}

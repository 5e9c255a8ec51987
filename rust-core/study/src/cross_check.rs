//! The cross-check: a sample of a study's runs, repeated on ns-3.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use skyhop_routing::random::create_stream;
use skyhop_sim::Engine;

use crate::error::{Result, StudyError};
use crate::journal::Pass;
use crate::manifest::{Backend, Manifest};
use crate::plan::{Point, Variant};
use crate::record::Record;
use crate::results::Results;

/// The records of one run on both engines.
pub(crate) struct EnginePair<'a> {
    pub point: Point<'a>,
    pub variant: &'a Variant,
    pub native: Record,
    pub ns3: Record,
}

pub(crate) fn check_native_backend(manifest: &Manifest) -> Result<()> {
    if manifest.backend != Backend::Engine(Engine::Native) {
        let reason = "--cross-check is for a study on the native engine";
        return Err(StudyError::Rejected(reason.into()));
    }
    Ok(())
}

/// Returns the cells and seeds of the sample. It cycles through the points in a shuffled order and
/// takes all protocols of a point on one seed, so that their ranking can be compared too.
pub(crate) fn select_runs(manifest: &Manifest) -> BTreeSet<(usize, u64)> {
    let plan = &manifest.plan;
    if manifest.cross_check == 0 {
        return BTreeSet::new();
    }
    let cells = |point: Point<'_>| point.first_cell..point.first_cell + point.case.variants.len();
    let mut points: Vec<_> = plan.iter_points().map(cells).collect();
    points.shuffle(&mut create_stream(0, "cross-check", 0));
    let round = |round: u64| {
        (round..).zip(&points).flat_map(|(seed_offset, cells)| {
            let seed = plan.seeds.start + seed_offset % plan.seed_count();
            cells.clone().map(move |cell| (cell, seed))
        })
    };
    let runs = (0..plan.seed_count()).flat_map(round);
    runs.take(manifest.cross_check as usize).collect()
}

/// Reads the sampled runs that have a record from both engines, in the study's order.
pub(crate) fn read_engine_pairs(results: &Results) -> Result<Vec<EnginePair<'_>>> {
    let (sample, mut pairs) = (select_runs(results.manifest()), Vec::new());
    for point in results.plan().iter_points() {
        for (cell, variant) in point.iter_cells() {
            for &(_, seed) in sample.range((cell, 0)..(cell + 1, 0)) {
                let ns3 = results
                    .get_journal(Pass::CrossCheck)
                    .read_record(cell, seed)?;
                let records = results.read_record(cell, seed)?.zip(ns3);
                pairs.extend(records.map(|(native, ns3)| EnginePair {
                    point: point.clone(),
                    variant,
                    native,
                    ns3,
                }));
            }
        }
    }
    Ok(pairs)
}

//! The worker setup and the pending runs of a pass.

use skyhop_scenario::Source;
use skyhop_sim::Engine;

use super::messages::WorkerSetup;
use crate::cross_check;
use crate::journal::{Pass, Status};
use crate::layout::STUDY_FILE;
use crate::manifest::Backend;
use crate::results::Results;

impl Pass {
    pub(super) fn create_worker_setup(self, results: &Results) -> WorkerSetup {
        let manifest = results.manifest();
        WorkerSetup {
            source: Source::new(results.path().join(STUDY_FILE), &manifest.scenario),
            backend: match self {
                Self::Main => manifest.backend.clone(),
                Self::CrossCheck => Backend::Engine(Engine::Ns3),
            },
        }
    }

    /// Returns a filter, by cell and seed, for the runs of this pass with a status below
    /// `min_status`.
    pub(super) fn select_runs_below(
        self,
        min_status: Status,
        results: &Results,
    ) -> impl Fn(usize, u64) -> bool + Sync {
        let sample =
            (self == Self::CrossCheck).then(|| cross_check::select_runs(results.manifest()));
        move |cell, seed| {
            results.get_journal(self).get_status(cell, seed) < min_status
                && sample
                    .as_ref()
                    .is_none_or(|runs| runs.contains(&(cell, seed)))
        }
    }
}

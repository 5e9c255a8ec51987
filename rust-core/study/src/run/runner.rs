//! Making a study's missing runs.

use std::num::NonZeroUsize;
use std::path::Path;

use skyhop_routing::Registry;
use skyhop_scenario::Source;
use skyhop_sim::Engine;

use super::launcher::WorkerLauncher;
use super::{build_check, pool, slurm};
use crate::cross_check;
use crate::error::{Result, StudyError};
use crate::journal::{Pass, Status};
use crate::layout::{STUDY_FILE, STUDY_PURPOSE};
use crate::manifest::{Backend, Manifest};
use crate::output_directory::OutputDirectory;
use crate::prepare::PreparedStudy;
use crate::progress::create_progress_bar;
use crate::results::Results;
use crate::study::Study;

/// The configuration with which studies are executed.
#[derive(Clone)]
pub struct Runner<'a> {
    /// The protocols.
    pub registry: &'a Registry,
    /// How worker processes and Slurm tasks are started.
    pub launcher: WorkerLauncher,
    /// The engine.
    pub engine: Engine,
    /// The number of concurrent runs: by default one per core, or 100 under Slurm.
    pub jobs: Option<NonZeroUsize>,
    /// The options for `sbatch`; `None` executes the runs locally.
    pub slurm: Option<Vec<String>>,
    /// The number of runs that are repeated on ns-3.
    pub cross_check: u64,
}

impl<'a> Runner<'a> {
    /// Creates a runner for the native engine on all cores.
    pub fn new(registry: &'a Registry, launcher: WorkerLauncher) -> Self {
        Self {
            registry,
            launcher,
            engine: Engine::Native,
            jobs: None,
            slurm: None,
            cross_check: 0,
        }
    }

    /// Executes the runs of the study `source` that are missing from `output_path`, and retries
    /// failed ones. Complete seeds beyond those of `source` are kept. The returned [`Study`] writes
    /// the tables and the report.
    ///
    /// # Errors
    /// If the study is invalid, `output_path` contains other files, or an I/O operation fails.
    pub fn run(&self, source: Source, output_path: &Path) -> Result<Study> {
        let mut prepared = PreparedStudy::new(source.clone(), self.registry, self.engine)?;
        let seed_count = prepared.manifest.plan.seed_count();
        if self.cross_check > 0 {
            cross_check::check_native_backend(&prepared.manifest)?;
        }
        let output_directory = OutputDirectory::acquire(output_path, STUDY_PURPOSE)?;
        if let Some(stored) = read_compatible_manifest(&prepared.manifest, output_path)?
            && stored.plan.seed_count() > seed_count
        {
            let planned_count = stored.plan.seed_count();
            let complete_count = Results::new(output_path, stored)?.count_complete_seeds();
            let kept_count = complete_count.max(seed_count);
            eprintln!(
                "note: {}: {complete_count} of {planned_count} seeds are complete and {seed_count} \
                 are requested; the tables and the report have {kept_count}",
                output_path.display()
            );
            let source = source.with("study.seeds", kept_count);
            prepared = PreparedStudy::new(source, self.registry, self.engine)?;
        }
        let mut study = self.initialise_study(prepared, output_directory)?;
        self.complete_pass(&mut study, Pass::Main)?;
        self.complete_pass(&mut study, Pass::CrossCheck)?;
        Ok(study)
    }

    /// Opens the stored runs of the study `source` in `output_path`, if there are any, and executes
    /// none.
    pub fn open_stored_results(
        &self,
        source: Source,
        output_path: &Path,
    ) -> Result<Option<Results>> {
        if !Manifest::exists(output_path) {
            return Ok(None);
        }
        let prepared = PreparedStudy::new(source, self.registry, self.engine)?;
        let stored = read_compatible_manifest(&prepared.manifest, output_path)?;
        stored
            .map(|stored| Results::new(output_path, stored))
            .transpose()
    }

    /// Writes the study's inputs and manifest, after checking that any stored runs are compatible.
    fn initialise_study(
        &self,
        prepared: PreparedStudy,
        output_directory: OutputDirectory,
    ) -> Result<Study> {
        let (mut manifest, output_path) = (prepared.manifest, output_directory.path());
        manifest.cross_check = self.cross_check;
        let reject = |reason| reject_output_directory(output_path, reason);
        if Manifest::exists(output_path) {
            let stored = Manifest::read(output_path)?;
            manifest.resume_from(stored).map_err(reject)?;
        }
        prepared.inputs.copy_to(&output_directory)?;
        let results = Results::new(output_path, manifest)?;
        // A cluster's login node is not meant for runs, so it executes as few as possible.
        let (worker_count, is_local) = match self.slurm {
            Some(_) => (1, false),
            None => (self.get_worker_count(), true),
        };
        // A script's libraries and data files can change while its digest does not.
        let is_script = matches!(results.manifest().backend, Backend::Script { .. });
        if !build_check::is_recorded_build(output_path, &self.launcher) || (is_script && is_local) {
            if let Some(change) =
                build_check::find_changed_result(&self.launcher, &results, worker_count)?
            {
                return Err(reject(change));
            }
            build_check::record_build(&output_directory, &self.launcher)?;
        }
        output_directory.write(STUDY_FILE, &results.manifest().study_file)?;
        output_directory.write_manifest(results.manifest())?;
        Ok(Study {
            output_directory,
            results,
        })
    }

    /// Returns the number of local threads that `jobs` allows; `None` is one per core.
    pub fn get_thread_limit(&self) -> Option<NonZeroUsize> {
        self.jobs.filter(|_| self.slurm.is_none())
    }

    fn get_worker_count(&self) -> usize {
        let jobs = self.jobs.or(std::thread::available_parallelism().ok());
        jobs.map_or(1, usize::from)
    }

    fn complete_pass(&self, study: &mut Study, pass: Pass) -> Result<()> {
        let results = &study.results;
        let missing_count = pool::count_runs(
            results.plan(),
            &pass.select_runs_below(Status::Succeeded, results),
        );
        // A cross-check that an earlier command requested may need an engine that this build lacks.
        if missing_count == 0 || (pass == Pass::CrossCheck && self.cross_check == 0) {
            return Ok(());
        }
        let setup = pass.create_worker_setup(results);
        let name = &results.plan().name;
        let progress = create_progress_bar(format!("{name} ({})", setup.backend), missing_count);
        if let Some(options) = &self.slurm {
            let task_count = slurm::get_task_count(self.jobs);
            slurm::run_job_array(&self.launcher, study, pass, task_count, options, &progress)?;
        } else {
            let mut writer = results.get_journal(pass).create_writer()?;
            let store_record = |record| writer.append(&record).map(|()| progress.inc(1));
            let is_pending = pass.select_runs_below(Status::Succeeded, results);
            pool::execute_runs(
                &self.launcher,
                &setup,
                results.plan(),
                &is_pending,
                self.get_worker_count(),
                store_record,
            )?;
        }
        progress.finish();
        study.results.get_journal_mut(pass).refresh()
    }
}

fn reject_output_directory(output_path: &Path, reason: String) -> StudyError {
    StudyError::from_rejected_path(output_path, format!("{reason}. Choose another --out"))
}

/// Reads the manifest in `output_path`, if there is one. Fails if its study differs from
/// `manifest`.
fn read_compatible_manifest(manifest: &Manifest, output_path: &Path) -> Result<Option<Manifest>> {
    if !Manifest::exists(output_path) {
        return Ok(None);
    }
    let stored = Manifest::read(output_path)?;
    let compatibility = manifest.clone().resume_from(stored.clone());
    compatibility.map_err(|reason| reject_output_directory(output_path, reason))?;
    Ok(Some(stored))
}

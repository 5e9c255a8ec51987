//! `skyhop study` and `skyhop report`, and what the commands that run studies share.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use skyhop_routing::Registry;
use skyhop_scenario::Source;
use skyhop_sim::Engine;
use skyhop_study::report::{OVERVIEW_COLUMNS, format_overview_rows};
use skyhop_study::{Pass, Results, Runner, Study, WorkerLauncher};

use crate::arguments::{ScenarioArgs, print_note};
use crate::error::CliError;
use crate::table::{create_header, write_table};

/// The maximum numbers of result rows and of failed runs that are printed.
const MAX_PRINTED_ROWS: usize = 40;
const MAX_PRINTED_FAILURES: usize = 5;

/// The hidden command that runs a [`Worker`].
pub(super) const WORKER_COMMAND: &str = "study-worker";

/// The hidden command that runs a [`Task`].
pub(super) const TASK_COMMAND: &str = "study-task";

/// Returns a launcher that starts this executable, so that workers have the same protocols.
fn create_launcher() -> Result<WorkerLauncher, CliError> {
    let program = std::env::current_exe()
        .map_err(|error| CliError::Failed(format!("cannot locate this executable: {error}")))?;
    Ok(WorkerLauncher::new(
        program,
        &[WORKER_COMMAND],
        &[TASK_COMMAND],
    )?)
}

/// The output directory and execution options of a study.
#[derive(Args)]
pub(crate) struct RunnerArgs {
    /// The directory for the results; the same command resumes in it
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// The number of seeds; more of them extend the results in the directory
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub seeds: Option<u64>,
    /// `native` or `ns3`
    #[arg(long, default_value_t)]
    pub engine: Engine,
    /// The number of parallel runs [default: one per core, or 100 with --slurm]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Repeats this many runs on ns-3, and reports the agreement
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub cross_check: u64,
    /// Submits the runs as a Slurm job array, whose nodes must see DIR and this program
    #[arg(long)]
    pub slurm: bool,
    /// An option for sbatch, such as --sbatch=--time=2:00:00; repeat it for more
    #[arg(
        long,
        value_name = "OPTION",
        requires = "slurm",
        allow_hyphen_values = true
    )]
    pub sbatch: Vec<String>,
}

impl RunnerArgs {
    pub fn create_runner<'a>(&self, registry: &'a Registry) -> Result<Runner<'a>, CliError> {
        self.engine.check_installed()?;
        if self.cross_check > 0 {
            Engine::Ns3.check_installed()?;
        }
        Ok(Runner {
            registry,
            launcher: create_launcher()?,
            engine: self.engine,
            jobs: self.jobs,
            slurm: self.slurm.then(|| self.sbatch.clone()),
            cross_check: self.cross_check,
        })
    }

    /// Reads the study of `scenario`, and rejects keys that have no effect.
    pub fn read_study_source(
        &self,
        scenario: &ScenarioArgs,
        registry: &Registry,
    ) -> Result<Source, CliError> {
        let mut source = scenario.read_source()?;
        source.overrides.extend(self.get_seeds_override());
        skyhop_study::check_effect(&source, registry)?;
        Ok(source)
    }

    /// Returns the override that `--seeds` sets.
    pub fn get_seeds_override(&self) -> Option<(String, String)> {
        let seeds = self.seeds?;
        Some(("study.seeds".into(), seeds.to_string()))
    }
}

/// Runs protocols by varied keys by seeds, and writes tables and a report
#[derive(Args)]
#[command(after_help = "Example:
  skyhop study examples/compare.toml --out results")]
pub(crate) struct StudyArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    runner: RunnerArgs,
}

impl StudyArgs {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let source = self.runner.read_study_source(&self.scenario, registry)?;
        let study = self
            .runner
            .create_runner(registry)?
            .run(source, &self.runner.out)?;
        publish_study(&study, output)
    }
}

/// Writes a study's tables and report again, from the runs that its directory has
#[derive(Args)]
#[command(after_help = "Example:
  skyhop report results")]
pub(crate) struct Report {
    /// The study's directory, finished or not, of this or an earlier version
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

impl Report {
    pub fn execute(self, output: &mut dyn Write) -> Result<(), CliError> {
        publish_study(&Study::open(&self.directory)?, output)
    }
}

fn publish_study(study: &Study, output: &mut dyn Write) -> Result<(), CliError> {
    study.write_outputs()?;
    let rows = format_overview_rows(&study.results, MAX_PRINTED_ROWS)?;
    write_table(
        output,
        [create_header(&OVERVIEW_COLUMNS)].into_iter().chain(rows),
        2..,
    )?;
    print_summary(study.output_directory.path(), [&study.results], output)
}

/// Prints the run count and the report's path. Returns an error if any run failed.
pub(crate) fn print_summary<'a>(
    directory: &Path,
    studies: impl IntoIterator<Item = &'a Results>,
    output: &mut dyn Write,
) -> Result<(), CliError> {
    let (mut done, mut planned, mut failed, mut causes) = (0, 0, 0, String::new());
    let mut notes = BTreeSet::new();
    for results in studies {
        notes.extend(&results.manifest().notes);
        done += results.count_succeeded_runs();
        planned += results.plan().run_count();
        failed += results.count_failed_runs();
        for (run, cause) in results.list_failures(MAX_PRINTED_FAILURES)? {
            causes += &format!("\n  {run}: {cause}");
        }
    }
    notes.into_iter().for_each(print_note);
    let report = directory.join("report.html");
    writeln!(
        output,
        "\n{done} of {planned} runs. Report: {}",
        report.display()
    )?;
    match failed {
        0 => Ok(()),
        _ => Err(CliError::Failed(format!("{failed} runs failed:{causes}"))),
    }
}

/// One process of a study.
#[derive(Args)]
pub(crate) struct Worker;

impl Worker {
    pub fn execute(self, registry: &Registry) -> io::Result<()> {
        skyhop_study::run_worker(registry)
    }
}

/// One task of a study's Slurm job array.
#[derive(Args)]
pub(crate) struct Task {
    directory: PathBuf,
    task: usize,
    tasks: NonZeroUsize,
    jobs: NonZeroUsize,
    #[arg(long)]
    cross_check: bool,
}

impl Task {
    pub fn execute(self) -> Result<(), CliError> {
        let pass = if self.cross_check {
            Pass::CrossCheck
        } else {
            Pass::Main
        };
        let (tasks, jobs) = (self.tasks.get(), self.jobs.get());
        Ok(skyhop_study::run_slurm_task(
            &create_launcher()?,
            &self.directory,
            pass,
            self.task,
            tasks,
            jobs,
        )?)
    }
}

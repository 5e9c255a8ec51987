//! The built-in reproductions, by name.

use skyhop_learn::classifier::Dataset;
use skyhop_learn::run_in_thread_pool;
use skyhop_study::{OutputDirectory, Overrides, Result, Results, Runner};

use crate::bpnn;
use crate::cnn_msbo::{CONVERGENCE, PAPER, TrainingConfig};
use crate::paper::Paper;
use crate::reproduction::{Reproduction, check_names};
use crate::verdict::{Finding, read_judged_experiments};

/// Traj-Q-GPSR's paper, for [`Paper::parse`].
pub const TRAJ_Q_GPSR: &str = include_str!("../papers/traj-q-gpsr.toml");

/// MP-QGRD's paper, for [`Paper::parse`].
pub const MP_QGRD: &str = include_str!("../papers/mp-qgrd.toml");

/// SD-QGrid's paper, for [`Paper::parse`].
pub const SD_QGRID: &str = include_str!("../papers/sd-qgrid.toml");

/// Runs one paper's experiments and writes its report.
pub type Reproducer = fn(&Request<'_>) -> Result<Evaluation>;

/// The built-in papers, by name.
pub const PAPERS: &[(&str, Reproducer)] = &[
    ("traj-q-gpsr", |request| request.reproduce_text(TRAJ_Q_GPSR)),
    ("mp-qgrd", |request| request.reproduce_text(MP_QGRD)),
    ("sd-qgrid", reproduce_sd_qgrid),
    ("cnn-msbo", reproduce_cnn_msbo),
    ("bpnn", reproduce_bpnn),
];

/// The inputs of a reproduction.
#[derive(Clone)]
pub struct Request<'a> {
    /// The paper's name in error messages.
    pub name: &'a str,
    /// Runs the studies.
    pub runner: Runner<'a>,
    /// Scenario keys that are set in every experiment.
    pub overrides: Overrides,
    /// The maximum number of seeds on which optimisers are compared.
    pub max_training_seeds: Option<u64>,
    /// The experiments to run; all if empty.
    pub selected_experiments: &'a [String],
    /// Receives the studies and the report.
    pub output_directory: &'a OutputDirectory,
}

/// The result of a reproduction.
pub struct Evaluation {
    /// The verdict on each claim.
    pub findings: Vec<Finding>,
    /// The results of each study that was run.
    pub studies: Vec<Results>,
}

impl From<Reproduction<'_>> for Evaluation {
    fn from(reproduction: Reproduction<'_>) -> Self {
        Self {
            findings: reproduction.findings,
            studies: reproduction.studies.into_iter().flatten().collect(),
        }
    }
}

impl Request<'_> {
    /// Runs the experiments of `paper` and writes its report.
    ///
    /// # Errors
    /// If a study cannot be run or the report cannot be written.
    pub fn reproduce_paper(&self, paper: &Paper) -> Result<Evaluation> {
        let (selected, directory) = (self.selected_experiments, self.output_directory);
        let reproduction = paper.reproduce(&self.runner, &self.overrides, selected, directory)?;
        reproduction.publish(|_| Ok(()))?;
        Ok(reproduction.into())
    }

    /// Reproduces the paper file `text`, with paths relative to the working directory.
    fn reproduce_text(&self, text: &str) -> Result<Evaluation> {
        self.reproduce_paper(&Paper::parse(self.name.as_ref(), text)?)
    }

    fn is_selected(&self, experiment: &str) -> bool {
        let selected = self.selected_experiments;
        selected.is_empty() || selected.iter().any(|name| name == experiment)
    }
}

/// A user's trace replaces the synthetic bus lines, with all their keys.
fn reproduce_sd_qgrid(request: &Request<'_>) -> Result<Evaluation> {
    let mut request = request.clone();
    let is_trace = |(key, _): &(String, _)| key.eq_ignore_ascii_case("nodes.0.file");
    if request.overrides.iter().any(is_trace) {
        request.overrides.insert(0, ("nodes.0".into(), "{}".into()));
    }
    request.reproduce_text(SD_QGRID)
}

fn reproduce_cnn_msbo(request: &Request<'_>) -> Result<Evaluation> {
    let (runner, directory) = (&request.runner, request.output_directory);
    let paper = Paper::parse(&directory.path().join("cnn-msbo"), PAPER)?;
    check_names(request.selected_experiments, &paper.experiment_names())?;
    let (mut training, mut overrides) = (TrainingConfig::default(), Vec::new());
    for (key, value) in &request.overrides {
        match key.strip_prefix("training.") {
            Some(name) => training.set_key(name, value)?,
            None => overrides.push((key.clone(), value.clone())),
        }
    }
    let max_seeds = request.max_training_seeds.unwrap_or(u64::MAX);
    training.seed_count = match request.is_selected(CONVERGENCE) {
        true => training.seed_count.min(max_seeds),
        false => 0,
    };
    training.seed_count = training
        .seed_count
        .max(training.count_stored_seeds(directory));
    let comparison = run_in_thread_pool(runner.get_thread_limit(), || {
        training.run(runner.registry, directory)
    })?;
    let mut reproduction =
        paper.reproduce(runner, &overrides, request.selected_experiments, directory)?;
    reproduction.findings.extend(comparison.judge_claims());
    reproduction.publish(|page| comparison.add_to_page(page))?;
    Ok(reproduction.into())
}

fn reproduce_bpnn(request: &Request<'_>) -> Result<Evaluation> {
    let (runner, directory) = (&request.runner, request.output_directory);
    check_names(request.selected_experiments, &bpnn::EXPERIMENTS)?;
    let data = Dataset::generate(runner, &request.overrides, directory)?;
    // All experiments share the data, which may have grown, so earlier ones are judged again.
    let judged = read_judged_experiments(directory)?;
    let is_selected =
        |name: &str| request.is_selected(name) || judged.iter().any(|other| other == name);
    let judge = || bpnn::reproduce(&data, runner.registry, &is_selected, directory);
    Ok(Evaluation {
        findings: run_in_thread_pool(runner.get_thread_limit(), judge)?,
        studies: data.into_studies(),
    })
}

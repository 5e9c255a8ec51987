//! The training experiment of the CNN paper. Its other experiments are studies.

use std::fs;

use serde::{Deserialize, Serialize};
use skyhop_learn::cnn::{Checkpoint, Dataset, Fitness, list_standard_swarms};
use skyhop_learn::search::{Optimiser, SearchConfig};
use skyhop_report::plot::{Chart, Mark};
use skyhop_report::{Estimate, format_estimate};
use skyhop_routing::Registry;
use skyhop_scenario::Scenario;
use skyhop_study::report::Page;
use skyhop_study::{OutputDirectory, Result, StudyError};

use crate::verdict::{Direction, Expected, Finding};

/// The paper's studies, which read `networks/*.cnn`.
pub const PAPER: &str = include_str!("../papers/cnn-msbo.toml");

/// The experiment that compares the optimisers.
pub const CONVERGENCE: &str = "convergence";

/// Each optimiser, and MSBO with the fixed fraction of scouts that the paper also gives. The studies
/// other than [`CONVERGENCE`] need only the first two.
const OPTIMISER_VARIANTS: [(&str, Optimiser, Option<f64>); 5] = [
    ("msbo", Optimiser::Msbo, None),
    ("ga", Optimiser::Genetic, None),
    ("sbo", Optimiser::Sbo, None),
    ("gradient", Optimiser::Gradient, None),
    ("msbo-fixed-scouts", Optimiser::Msbo, Some(0.25)),
];

/// The training budget of a reproduction.
#[derive(Clone, Copy, Debug)]
pub struct TrainingConfig {
    /// The seeds on which the optimisers are compared; with 0, they are not.
    pub seed_count: u64,
    swarm_count: usize,
    decision_count: usize,
    max_evaluations: usize,
}

impl Default for TrainingConfig {
    fn default() -> Self {
        Self {
            seed_count: 5,
            swarm_count: Dataset::DEFAULT_SWARM_COUNT,
            decision_count: 1020,
            max_evaluations: Fitness::Labels.get_default_search(1).max_evaluations,
        }
    }
}

/// A finished search, as stored in the output directory.
#[derive(Clone, Serialize, Deserialize)]
struct StoredSearch {
    /// The text of a model file.
    network: String,
    curve: Vec<Checkpoint>,
    /// Its accuracy over greedy forwarding's, in percentage points.
    gain: f64,
}

/// The searches, by optimiser variant and seed.
pub struct OptimiserComparison(Vec<Vec<StoredSearch>>);

impl TrainingConfig {
    /// Sets the key `training.NAME`.
    ///
    /// # Errors
    /// If there is no such key, or the value is not allowed.
    pub fn set_key(&mut self, name: &str, value: &str) -> Result<()> {
        let reject =
            |message: &str| StudyError::Rejected(format!("--set training.{name}: {message}"));
        let (field, min, max) = match name {
            "swarms" => (&mut self.swarm_count, 5, 10_000),
            "decisions" => (&mut self.decision_count, 1, 1_000_000),
            "evaluations" => (&mut self.max_evaluations, 100, 100_000_000),
            _ => return Err(reject("the keys are swarms, decisions and evaluations")),
        };
        let number = value.parse().ok().filter(|it| (min..=max).contains(it));
        *field = number.ok_or_else(|| reject(&format!("must be from {min} to {max}")))?;
        Ok(())
    }

    /// The number of leading seeds for which `directory` holds the search of every optimiser.
    pub fn count_stored_seeds(&self, directory: &OutputDirectory) -> u64 {
        let is_stored = |&seed: &u64| {
            let mut paths = OPTIMISER_VARIANTS
                .iter()
                .map(|(name, ..)| self.get_search_path(name, seed));
            paths.all(|path| directory.path().join(path).exists())
        };
        (1..).take_while(is_stored).count() as u64
    }

    fn get_search_path(&self, name: &str, seed: u64) -> String {
        let (swarms, decisions, evaluations) =
            (self.swarm_count, self.decision_count, self.max_evaluations);
        format!("searches/{swarms}-{decisions}-{evaluations}/{name}-{seed}.json")
    }

    /// Trains the networks that `output_directory` lacks, and writes those of the first seed for the studies.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn run(
        &self,
        registry: &Registry,
        output_directory: &OutputDirectory,
    ) -> Result<OptimiserComparison> {
        let load = |source| Ok(Scenario::load(source, registry)?);
        let scenarios: Result<Vec<_>> = list_standard_swarms().into_iter().map(load).collect();
        let scenarios = scenarios?;
        let mut comparison = OptimiserComparison(vec![Vec::new(); OPTIMISER_VARIANTS.len()]);
        let variants = &OPTIMISER_VARIANTS[..if self.seed_count == 0 {
            2
        } else {
            OPTIMISER_VARIANTS.len()
        }];
        for seed in 1..=self.seed_count.max(1) {
            let mut data = None;
            for (&(name, optimiser, scouts), entries) in variants.iter().zip(&mut comparison.0) {
                let Self {
                    swarm_count: swarms,
                    decision_count: decisions,
                    ..
                } = *self;
                let file = self.get_search_path(name, seed);
                let stored_bytes =
                    fs::read(output_directory.path().join(&file)).unwrap_or_default();
                let entry = match serde_json::from_slice(&stored_bytes) {
                    Ok(entry) => entry,
                    Err(_) => {
                        let data = match &mut data {
                            Some(data) => data,
                            none => {
                                none.insert(Dataset::simulate(&scenarios, swarms, decisions, seed)?)
                            }
                        };
                        let entry = self.run_search(data, optimiser, scouts, seed);
                        output_directory.write(
                            file,
                            serde_json::to_vec(&entry).expect("a search serialises to JSON"),
                        )?;
                        entry
                    }
                };
                if seed == 1 {
                    output_directory.write(format!("networks/{name}.cnn"), &entry.network)?;
                }
                entries.extend((self.seed_count > 0).then_some(entry));
            }
        }
        Ok(comparison)
    }

    fn run_search(
        &self,
        data: &Dataset<'_>,
        optimiser: Optimiser,
        scouts: Option<f64>,
        seed: u64,
    ) -> StoredSearch {
        let defaults = Fitness::Labels.get_default_search(seed);
        let search = SearchConfig {
            max_evaluations: self.max_evaluations,
            scout_fractions: scouts.map_or(defaults.scout_fractions, |fraction| [fraction; 2]),
            ..defaults
        };
        let trained = data.train(Fitness::Labels, optimiser, &search);
        StoredSearch {
            network: trained.network.to_text("skyhop reproduce cnn-msbo"),
            gain: data
                .measure_accuracy(&trained.network)
                .gain
                .map_or(0.0, |gain| gain.value),
            curve: trained.curve,
        }
    }
}

type Metric<'a> = &'a dyn Fn(&StoredSearch) -> f64;

/// Returns the lowest training loss after `evaluations` evaluations.
fn find_loss_at(entry: &StoredSearch, evaluations: usize) -> f64 {
    let checkpoint_count = entry
        .curve
        .partition_point(|point| point.evaluations <= evaluations);
    entry.curve[checkpoint_count.saturating_sub(1)].training
}

impl OptimiserComparison {
    /// Iterates over 101 evenly spaced evaluation counts, from 0 to the budget.
    fn iter_evaluation_steps(&self) -> impl Iterator<Item = usize> {
        let points = self.0.iter().flatten().flat_map(|it| it.curve.last());
        let budget = points.map(|point| point.evaluations).max().unwrap_or(0);
        (0..=100).map(move |step| step * budget / 100)
    }

    fn collect_metric(&self, variant: usize, metric: Metric<'_>) -> Vec<f64> {
        self.0[variant].iter().map(metric).collect()
    }

    /// Returns the mean loss over the budget, which is lower for faster convergence.
    fn compute_mean_loss(&self, entry: &StoredSearch) -> f64 {
        self.iter_evaluation_steps()
            .map(|step| find_loss_at(entry, step))
            .sum::<f64>()
            / 101.0
    }

    /// Judges the claims of Figures 4 and 5.
    pub fn judge_claims(&self) -> Vec<Finding> {
        let judge_lower = |claim: String, first: Vec<f64>, second: Vec<f64>| {
            let differences = Estimate::mean(first.iter().zip(second).map(|(a, b)| a - b));
            Finding::new(
                CONVERGENCE,
                claim,
                Expected::Direction(Direction::Lower),
                differences,
            )
        };
        let (first, last) = (
            |it: &_| find_loss_at(it, 0),
            |it: &_| find_loss_at(it, usize::MAX),
        );
        let claim = "Training loss: msbo at the end minus at the start".into();
        let mut findings = vec![judge_lower(
            claim,
            self.collect_metric(0, &last),
            self.collect_metric(0, &first),
        )];
        let mean = |it: &_| self.compute_mean_loss(it);
        let metrics: [(_, Metric<'_>); 2] = [("mean of the search", &mean), ("at the end", &last)];
        for (when, metric) in metrics {
            for [a, b] in [[0, 1], [1, 2]] {
                let claim = format!(
                    "Training loss, {when}: {} minus {}",
                    OPTIMISER_VARIANTS[a].0, OPTIMISER_VARIANTS[b].0
                );
                findings.push(judge_lower(
                    claim,
                    self.collect_metric(a, metric),
                    self.collect_metric(b, metric),
                ));
            }
        }
        findings
    }

    /// Adds the curves and a table of the optimisers, if they were compared.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn add_to_page(&self, page: &mut Page<'_>) -> Result<()> {
        let seeds = self.0[0].len();
        if seeds == 0 {
            return Ok(());
        }
        page.heading("Training");
        page.paragraph(&format!(
            "Means of {seeds} seeds, each with swarms of its own. A step of gradient descent counts \
             as three evaluations. Each search keeps the weights that validated best."
        ));
        let mut chart = Chart::new("Evaluations", "Training loss");
        let mut rows = Vec::new();
        for (variant, (name, ..)) in OPTIMISER_VARIANTS.into_iter().enumerate() {
            let mean = |metric: Metric<'_>| Estimate::mean(self.collect_metric(variant, metric));
            let point = |step| {
                Some((
                    step as f64,
                    mean(&|it| find_loss_at(it, step))?.value.into(),
                ))
            };
            chart.add(
                name,
                variant,
                Mark::Curve,
                self.iter_evaluation_steps().filter_map(point),
            );
            let metrics = [
                mean(&|it| self.compute_mean_loss(it)),
                mean(&|it| find_loss_at(it, usize::MAX)),
                mean(&|it| {
                    it.curve
                        .iter()
                        .map(|index| index.validation)
                        .fold(f64::MAX, f64::min)
                }),
                mean(&|it| it.gain),
            ];
            rows.push(
                [name.into()]
                    .into_iter()
                    .chain(metrics.map(format_estimate))
                    .collect(),
            );
        }
        let header = "Optimiser|Training loss, mean of the search|Training loss at the end|\
            Best validation loss|Labelled hop on test swarms, points over greedy";
        page.table(&Vec::from_iter(header.split('|')), rows);
        page.chart("convergence", &chart)
    }
}

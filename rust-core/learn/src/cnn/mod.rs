//! Training the network of `cnn-msbo`.

mod loss;
mod results;
mod simulated_swarm;
mod swarms;
mod weights;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use skyhop_report::Estimate;
use skyhop_report::plot::{Chart, Mark};
use skyhop_routing::cnn_msbo::Network;
use skyhop_scenario::Scenario;
use skyhop_sim::Run;
use skyhop_study::{Result, StudyError, create_progress_bar};
pub use swarms::list_standard_swarms;

use self::loss::Loss;
use self::results::SimulationObjective;
use self::simulated_swarm::Swarm;
use self::swarms::Example;
use self::weights::create_network;
use crate::search::{Objective, Optimiser, SearchConfig, Solution};

/// The number of validations per search.
const CHECKPOINT_COUNT: usize = 500;
/// The decisions taken from each validation and test swarm.
const HELD_OUT_DECISIONS: usize = 250;
/// The number of swarms that [`Fitness::Network`] simulates per evaluation.
const FITNESS_SWARM_COUNT: usize = 5;
/// Multiplies the training seed, so that swarm seeds are disjoint from other trainings and studies.
pub const SEED_STRIDE: u64 = 1_000_000;

/// The objective of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fitness {
    /// Cross-entropy on labelled decisions.
    Labels,
    /// Delivery, delay, throughput and energy in simulated runs.
    Network,
}

impl Fitness {
    /// Returns the default search, whose budget reflects the cost of one evaluation.
    pub fn get_default_search(self, seed: u64) -> SearchConfig {
        let (evaluations, population) = match self {
            Self::Labels => (30_000, 60),
            Self::Network => (1_200, 30),
        };
        SearchConfig {
            max_evaluations: evaluations,
            population_size: population,
            scout_fractions: [0.7, 0.4],
            seed,
        }
    }

    /// Returns the axis title for the fitness value.
    pub fn get_title(self) -> &'static str {
        match self {
            Self::Labels => "Cross-entropy",
            Self::Network => "Cost over greedy forwarding's",
        }
    }
}

/// Simulated swarms with their labelled decisions: 60% for training, 20% for validation and 20%
/// for the test.
pub struct Dataset<'a> {
    swarms: Vec<Swarm<'a>>,
}

/// The state of a search at one checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The evaluation count.
    pub evaluations: usize,
    /// The best fitness so far.
    pub training: f64,
    /// The same weights' fitness on the validation swarms.
    pub validation: f64,
}

/// The outcome of a search.
#[derive(Clone, Debug)]
pub struct TrainingResult {
    /// The weights of the checkpoint with the lowest validation cost.
    pub network: Network,
    /// The convergence curve.
    pub curve: Vec<Checkpoint>,
}

/// A metric of a network over the test swarms, in percent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The mean over the swarms.
    pub mean: Option<Estimate>,
    /// The difference from greedy forwarding, in percentage points.
    pub gain: Option<Estimate>,
}

impl<'a> Dataset<'a> {
    /// The default number of swarms.
    pub const DEFAULT_SWARM_COUNT: usize = 100;
    /// The default number of training decisions.
    pub const DEFAULT_DECISION_COUNT: usize = 4_200;

    /// Simulates `count` swarms, at least 5, cycling through `scenarios`. The training swarms yield
    /// about `decisions` labelled decisions in total.
    ///
    /// # Errors
    /// If the training, validation or test set has no labelled decision.
    pub fn simulate(
        scenarios: &'a [Scenario],
        count: usize,
        decisions: usize,
        seed: u64,
    ) -> Result<Self> {
        let progress = create_progress_bar("swarms".into(), count as u64);
        let [training, _] = compute_split_indices(count);
        let swarm = |index: usize| {
            let scenario = &scenarios[index % scenarios.len()];
            let run = Run::new(scenario, seed * SEED_STRIDE + index as u64);
            let size = match index < training {
                true => decisions.div_ceil(training),
                false => HELD_OUT_DECISIONS,
            };
            let (examples, greedy) = swarms::sample_decisions(&run, size);
            progress.inc(1);
            Swarm {
                run,
                examples,
                greedy_outcome: greedy,
            }
        };
        let swarms = (0..count).into_par_iter().map(swarm).collect();
        progress.finish_and_clear();
        let data = Self { swarms };
        if data.count_decisions().contains(&0) {
            return Err(StudyError::Rejected(format!(
                "{}: too few packets have a choice of relay to learn from; add nodes or flows, \
                 or shorten the range",
                scenarios[0].document.source().path.display()
            )));
        }
        Ok(data)
    }

    fn split_swarms(&self) -> [&[Swarm<'a>]; 3] {
        let (all, [first, second]) = (&self.swarms, compute_split_indices(self.swarms.len()));
        [&all[..first], &all[first..second], &all[second..]]
    }

    /// Returns the decision counts of the training, validation and test sets.
    pub fn count_decisions(&self) -> [usize; 3] {
        self.split_swarms()
            .map(|swarms| swarms.iter().map(|swarm| swarm.examples.len()).sum())
    }

    /// Searches for weights. Gradient descent needs [`Fitness::Labels`].
    pub fn train(
        &self,
        fitness: Fitness,
        optimiser: Optimiser,
        search: &SearchConfig,
    ) -> TrainingResult {
        let [training, validation, _] = self.split_swarms().map(|swarms| -> Box<dyn Objective> {
            let examples = swarms.iter().flat_map(|swarm| &swarm.examples);
            match fitness {
                Fitness::Labels => Box::new(Loss(examples.copied().collect())),
                Fitness::Network => Box::new(SimulationObjective(
                    &swarms[..swarms.len().min(FITNESS_SWARM_COUNT)],
                )),
            }
        });
        let progress = create_progress_bar(optimiser.to_string(), search.max_evaluations as u64);
        let (mut curve, mut best_network) = (Vec::<Checkpoint>::new(), None);
        let mut add_checkpoint = |evaluations: usize, best: &Solution| {
            let unchanged = curve.last().filter(|last| last.training == best.cost);
            let cost = unchanged.map_or_else(
                || validation.compute_cost(&best.weights),
                |it| it.validation,
            );
            if curve.iter().all(|earlier| cost < earlier.validation) {
                best_network = Some(create_network(&best.weights));
            }
            curve.push(Checkpoint {
                evaluations,
                training: best.cost,
                validation: cost,
            });
        };
        let (mut evaluation_count, mut last_checkpoint) = (0, None);
        let get_checkpoint_index =
            |evaluations: usize| Some(evaluations * CHECKPOINT_COUNT / search.max_evaluations);
        let best = search.minimise(optimiser, &*training, &mut |evaluations, best| {
            progress.set_position(evaluations as u64);
            evaluation_count = evaluations;
            if last_checkpoint.and_then(get_checkpoint_index)
                != get_checkpoint_index(evaluation_count)
            {
                add_checkpoint(evaluation_count, best);
                last_checkpoint = Some(evaluation_count);
            }
        });
        if last_checkpoint != Some(evaluation_count) {
            add_checkpoint(evaluation_count, &best);
        }
        progress.finish_and_clear();
        let network = best_network.expect("the first checkpoint is always chosen");
        TrainingResult { network, curve }
    }

    /// Returns the percentage of test decisions in which `network` selects the labelled next hop.
    pub fn measure_accuracy(&self, network: &Network) -> Score {
        self.compute_test_score(|swarm| {
            let count = swarm.examples.len();
            let compute_accuracy = |network: &Network| {
                let is_correct = |it: &&Example| network.find_best_slot(&it.input) == it.label;
                swarm.examples.iter().filter(is_correct).count() as f64 / count as f64
            };
            (count > 0).then(|| {
                (
                    compute_accuracy(network),
                    compute_accuracy(&Network::GREEDY),
                )
            })
        })
    }

    /// Returns the delivery ratio of `network` on the test swarms.
    pub fn measure_delivery(&self, network: &Network) -> Score {
        self.compute_test_score(|swarm| {
            let outcome = swarms::simulate(&swarm.run, network.clone());
            outcome
                .delivery_ratio
                .zip(swarm.greedy_outcome.delivery_ratio)
        })
    }

    fn compute_test_score(
        &self,
        measure_network_and_greedy: impl Fn(&Swarm) -> Option<(f64, f64)> + Sync + Send,
    ) -> Score {
        let [_, _, test] = self.split_swarms();
        let pairs: Vec<_> = test
            .par_iter()
            .filter_map(measure_network_and_greedy)
            .collect();
        Score {
            mean: Estimate::mean(pairs.iter().map(|pair| 100.0 * pair.0)),
            gain: Estimate::mean(pairs.iter().map(|pair| 100.0 * (pair.0 - pair.1))),
        }
    }
}

/// Returns the end indices of the training and the validation swarms.
fn compute_split_indices(swarm_count: usize) -> [usize; 2] {
    [swarm_count * 3 / 5, swarm_count * 4 / 5]
}

/// Plots each search's `metric` against its evaluation count.
pub fn plot_convergence<'a>(
    title: &str,
    searches: impl IntoIterator<Item = (String, &'a TrainingResult)>,
    metric: fn(&Checkpoint) -> f64,
) -> Chart {
    let mut chart = Chart::new("Evaluations", title);
    for (style, (label, trained)) in searches.into_iter().enumerate() {
        let point = |it: &Checkpoint| (it.evaluations as f64, metric(it).into());
        chart.add(label, style, Mark::Curve, trained.curve.iter().map(point));
    }
    chart
}

//! Training the paper's network, and its stored form.

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use skyhop_routing::random::create_stream;

use super::architecture::{Architecture, Example, INPUT_COUNT};
use super::classes::CLASS_COUNT;
use super::data::{Row, get_indicator_values};
use super::scores::{ConfusionMatrix, Partition};
use crate::neural::{Adam, Softmax, argmax};

/// Algorithm 1.
const BATCH_SIZE: usize = 32;
const MAX_EPOCHS: usize = 5000;
/// A smaller decrease of the validation loss does not postpone early stopping.
const MIN_IMPROVEMENT: f64 = 1e-3;
/// The number of epochs between the points of a learning curve.
const CURVE_INTERVAL: usize = 50;

/// A network's architecture and training settings.
#[derive(Clone, Copy)]
pub struct Hyperparameters {
    architecture: Architecture,
    learning_rate: f32,
    /// Training stops after this many epochs without improvement. With `None` it runs all epochs
    /// and records a learning curve.
    early_stopping_epochs: Option<usize>,
}

impl Hyperparameters {
    /// Section 2.3.
    pub const PAPER: Self = Self {
        architecture: Architecture::Perceptron,
        learning_rate: 0.004,
        early_stopping_epochs: Some(100),
    };
    /// The paper's network, trained for all 5000 epochs.
    pub const WITHOUT_EARLY_STOPPING: Self = Self {
        early_stopping_epochs: None,
        ..Self::PAPER
    };
    /// Multinomial logistic regression. It needs larger weights, hence the higher learning rate.
    pub const LINEAR: Self = Self {
        architecture: Architecture::Linear,
        learning_rate: 0.04,
        ..Self::PAPER
    };
}

/// A trained network with its input standardisation, as the model file stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    /// The input count, then each layer's neuron count.
    layers: Vec<usize>,
    /// Each input's mean and standard deviation in the training set.
    scales: [[f32; 2]; INPUT_COUNT],
    /// Ordered by layer, then input, then output.
    weights: Vec<f32>,
    biases: Vec<f32>,
}

/// A point of a learning curve.
#[derive(Clone, Copy, Debug)]
pub struct Epoch {
    /// The epoch number, from 1.
    pub number: usize,
    /// The training and validation loss.
    pub loss: [f64; 2],
    /// The training and validation accuracy.
    pub accuracy: [f64; 2],
}

impl Network {
    /// Returns the network of the epoch with the lowest validation loss, and the learning curve,
    /// which is empty with early stopping.
    pub fn fit(
        hyperparameters: Hyperparameters,
        sets: &Partition<'_>,
        seed: u64,
    ) -> (Self, Vec<Epoch>) {
        let architecture = hyperparameters.architecture;
        let mut random = create_stream(seed, "classifier", 0);
        let mut parameters = architecture.initialise_parameters(&mut random);
        let mut network = Self {
            layers: architecture.get_layer_sizes().into(),
            scales: compute_scales(&sets.training),
            weights: Vec::new(),
            biases: Vec::new(),
        };
        network.store_parameters(&parameters);
        let rows = [&sets.training, &sets.validation];
        let [mut training, validation] =
            rows.map(|rows| Vec::from_iter(rows.iter().map(|row| network.create_example(row))));

        let mut adam = Adam::new(hyperparameters.learning_rate, parameters.len());
        let (mut gradient, mut curve) = (vec![0.0; parameters.len()], Vec::new());
        let mut min_loss = f64::INFINITY;
        let (mut improved_epoch, mut improved_loss) = (0, f64::INFINITY);
        for epoch in 1..=MAX_EPOCHS {
            training.shuffle(&mut random);
            for batch in training.chunks(BATCH_SIZE) {
                architecture.compute_gradient(&parameters, batch, &mut gradient);
                adam.update_parameters(&mut parameters, &gradient);
            }
            let validation_loss = architecture.compute_loss(&parameters, &validation);
            if validation_loss < min_loss {
                min_loss = validation_loss;
                network.store_parameters(&parameters);
            }
            if validation_loss < improved_loss - MIN_IMPROVEMENT {
                (improved_epoch, improved_loss) = (epoch, validation_loss);
            }
            match hyperparameters.early_stopping_epochs {
                Some(limit) if epoch >= improved_epoch + limit => break,
                None if epoch % CURVE_INTERVAL == 0 || epoch < CURVE_INTERVAL => {
                    curve.push(Epoch {
                        number: epoch,
                        loss: [
                            architecture.compute_loss(&parameters, &training),
                            validation_loss,
                        ],
                        accuracy: rows.map(|rows| {
                            network
                                .evaluate_parameters(&parameters, rows)
                                .compute_accuracy()
                        }),
                    })
                }
                _ => {}
            }
        }
        (network, curve)
    }

    /// Returns each class's probability.
    pub(super) fn predict_probabilities(
        &self,
        indicators: [f64; INPUT_COUNT],
    ) -> [f32; CLASS_COUNT] {
        let input = self.standardise_input(indicators);
        let logits = self
            .get_architecture()
            .compute_logits(&self.load_parameters(), &input);
        Softmax::new(&logits).compute_probabilities()
    }

    /// Returns the confusion matrix of the predictions for `rows`.
    pub fn compute_confusion_matrix(&self, rows: &[&Row]) -> ConfusionMatrix {
        self.evaluate_parameters(&self.load_parameters(), rows)
    }

    /// Iterates over every value that a prediction depends on, in checksum order.
    pub(super) fn iter_values(&self) -> impl Iterator<Item = f32> {
        let scales = self.scales.as_flattened().iter();
        scales.chain(&self.weights).chain(&self.biases).copied()
    }

    /// Returns whether the layer sizes, weight count and bias count are the paper's.
    pub(super) fn has_paper_shape(&self) -> bool {
        let sizes = Architecture::Perceptron.get_layer_sizes();
        self.layers == sizes
            && self.weights.len()
                == sizes
                    .windows(2)
                    .map(|pair| pair[0] * pair[1])
                    .sum::<usize>()
            && self.biases.len() == sizes[1..].iter().sum::<usize>()
    }

    fn get_architecture(&self) -> Architecture {
        Architecture::from_layer_sizes(&self.layers).expect("loading a model checks its shape")
    }

    fn evaluate_parameters(&self, parameters: &[f32], rows: &[&Row]) -> ConfusionMatrix {
        let architecture = self.get_architecture();
        ConfusionMatrix::from_predictions(rows, |row| {
            argmax(&architecture.compute_logits(parameters, &self.create_example(row).input))
        })
    }

    /// Returns the parameter vector, in which each layer's biases follow its weights.
    fn load_parameters(&self) -> Vec<f32> {
        let (mut weights, mut biases) = (self.weights.iter(), self.biases.iter());
        let mut parameters = Vec::new();
        for &[input_count, output_count] in self.layers.array_windows() {
            parameters.extend(weights.by_ref().take(input_count * output_count));
            parameters.extend(biases.by_ref().take(output_count));
        }
        parameters
    }

    /// The inverse of [`Self::load_parameters`].
    fn store_parameters(&mut self, parameters: &[f32]) {
        self.weights.clear();
        self.biases.clear();
        let mut parameters = parameters.iter();
        for &[input_count, output_count] in self.layers.array_windows() {
            self.weights
                .extend(parameters.by_ref().take(input_count * output_count));
            self.biases.extend(parameters.by_ref().take(output_count));
        }
    }

    fn standardise_input(&self, indicators: [f64; INPUT_COUNT]) -> [f32; INPUT_COUNT] {
        let features = extract_features(indicators);
        std::array::from_fn(|index| {
            let [mean, standard_deviation] = self.scales[index];
            (features[index] as f32 - mean) / standard_deviation
        })
    }

    fn create_example(&self, row: &Row) -> Example {
        Example {
            input: self.standardise_input(get_indicator_values(&row.indicators)),
            label: row.get_class(),
        }
    }
}

/// Takes the logarithms of link duration and relative speed, which span two orders of magnitude.
fn extract_features(mut indicators: [f64; INPUT_COUNT]) -> [f64; INPUT_COUNT] {
    for value in &mut indicators[2..4] {
        *value = libm::log1p(*value);
    }
    indicators
}

/// Returns each feature's mean and standard deviation over `rows`.
fn compute_scales(rows: &[&Row]) -> [[f32; 2]; INPUT_COUNT] {
    std::array::from_fn(|input| {
        let mut sample = skyhop_report::Sample::default();
        (rows.iter()).for_each(|row| {
            sample.add(extract_features(get_indicator_values(&row.indicators))[input])
        });
        let deviation = sample
            .compute_standard_deviation()
            .filter(|&deviation| deviation > 1e-9);
        let mean = sample.estimate_mean().map_or(0.0, |mean| mean.value);
        [mean as f32, deviation.unwrap_or(1.0) as f32]
    })
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use skyhop_mobility::Indicators;

    use super::super::scores::Split;
    use super::*;

    #[test]
    fn forward_pass_matches_hand_calculation() {
        // The layers' weights start at 0, 160, 1696 and 2464, and the output biases at 96.
        let (mut weights, mut biases) = (vec![0.0; 2592], vec![0.0; 104]);
        // Neuron 0 is twice input 2, and neuron 1 minus input 0. The next two layers copy both.
        (weights[2 * 32], weights[1]) = (2.0, -1.0);
        for index in [160, 160 + 48 + 1, 1696, 1696 + 16 + 1] {
            weights[index] = 1.0;
        }
        // The logit of class 0 is 1, and that of class 1 is neuron 0 + 5 · neuron 1.
        (biases[96], weights[2464 + 1], weights[2464 + 8 + 1]) = (1.0, 1.0, 5.0);
        let network = Network {
            layers: vec![5, 32, 48, 16, 8],
            scales: [[0.0, 1.0], [0.0, 1.0], [1.0, 2.0], [0.0, 1.0], [0.0, 1.0]],
            weights,
            biases,
        };
        // ln(1 + 19.0855) = 3, which standardises to 1. The logits are 1, 2 and six of 0.
        let actual = network.predict_probabilities([0.5, 0.0, 19.085_537, 0.0, 0.0]);
        for (actual, expected) in actual.iter().zip([0.168_761, 0.458_739, 0.062_083]) {
            assert!((actual - expected).abs() < 1e-5, "{actual}");
        }
    }

    #[test]
    fn perceptron_learns_xor_and_linear_model_does_not() {
        let mut random = create_stream(1, "test", 0);
        let row = |seed| {
            let [a, b]: [f64; 2] = random.random();
            Row {
                mobility: String::new(),
                band: 0,
                seed,
                range: 250.0,
                indicators: Indicators {
                    spatial_dependency: a,
                    partitioning_degree: b,
                    link_duration_s: 1.0,
                    relative_speed_mps: 1.0,
                    path_availability: 1.0,
                },
                delivery_ratio: f64::from((a > 0.5) != (b > 0.5)),
            }
        };
        let rows: Vec<_> = (0..400).map(row).collect();
        let parts = Split::Trace
            .partition_rows(&Vec::from_iter(&rows), 0)
            .unwrap();
        let fit = |hyperparameters| Network::fit(hyperparameters, &parts, 1).0;
        let (network, linear) = (fit(Hyperparameters::PAPER), fit(Hyperparameters::LINEAR));
        assert_eq!(
            (network.has_paper_shape(), network.iter_values().count()),
            (true, 10 + 2696)
        );
        assert!(
            network
                .compute_confusion_matrix(&parts.test)
                .compute_accuracy()
                > 90.0
        );
        assert!(
            linear
                .compute_confusion_matrix(&parts.test)
                .compute_accuracy()
                < 70.0
        );
        assert_eq!(network, fit(Hyperparameters::PAPER));
    }
}

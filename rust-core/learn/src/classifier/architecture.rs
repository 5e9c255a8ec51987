//! The classifier's two network architectures, over a flat parameter vector.

use skyhop_routing::random::Stream;

use super::classes::CLASS_COUNT;
use crate::neural::{Dense, Softmax, apply_relu};

pub(super) const INPUT_COUNT: usize = 5;

const HIDDEN_1: Dense<INPUT_COUNT, 32> = Dense::new(0);
const HIDDEN_2: Dense<32, 48> = Dense::new(HIDDEN_1.get_range().end);
const HIDDEN_3: Dense<48, 16> = Dense::new(HIDDEN_2.get_range().end);
const OUTPUT: Dense<16, CLASS_COUNT> = Dense::new(HIDDEN_3.get_range().end);
const LINEAR: Dense<INPUT_COUNT, CLASS_COUNT> = Dense::new(0);

/// Standardised indicators and their class.
#[derive(Clone, Copy)]
pub(super) struct Example {
    pub input: [f32; INPUT_COUNT],
    pub label: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Architecture {
    /// The paper's multilayer perceptron, with three hidden ReLU layers.
    Perceptron,
    /// Multinomial logistic regression.
    Linear,
}

impl Architecture {
    pub fn from_layer_sizes(sizes: &[usize]) -> Option<Self> {
        [Self::Perceptron, Self::Linear]
            .into_iter()
            .find(|architecture| architecture.get_layer_sizes() == sizes)
    }

    /// Returns the input count, then each layer's neuron count.
    pub fn get_layer_sizes(self) -> &'static [usize] {
        match self {
            Self::Perceptron => &[INPUT_COUNT, 32, 48, 16, CLASS_COUNT],
            Self::Linear => &[INPUT_COUNT, CLASS_COUNT],
        }
    }

    /// Returns He-initialised weights and zero biases.
    pub fn initialise_parameters(self, random: &mut Stream) -> Vec<f32> {
        match self {
            Self::Perceptron => {
                let mut parameters = vec![0.0; OUTPUT.get_range().end];
                HIDDEN_1.initialise_weights(&mut parameters, random);
                HIDDEN_2.initialise_weights(&mut parameters, random);
                HIDDEN_3.initialise_weights(&mut parameters, random);
                OUTPUT.initialise_weights(&mut parameters, random);
                parameters
            }
            Self::Linear => {
                let mut parameters = vec![0.0; LINEAR.get_range().end];
                LINEAR.initialise_weights(&mut parameters, random);
                parameters
            }
        }
    }

    pub fn compute_logits(
        self,
        parameters: &[f32],
        input: &[f32; INPUT_COUNT],
    ) -> [f32; CLASS_COUNT] {
        match self {
            Self::Perceptron => {
                OUTPUT.forward(parameters, &compute_hidden_layers(parameters, input).2)
            }
            Self::Linear => LINEAR.forward(parameters, input),
        }
    }

    /// Returns the mean cross-entropy over `examples`.
    pub fn compute_loss(self, parameters: &[f32], examples: &[Example]) -> f64 {
        let losses = examples.iter().map(|example| {
            let logits = self.compute_logits(parameters, &example.input);
            Softmax::<CLASS_COUNT>::new(&logits).compute_cross_entropy(example.label)
        });
        losses.sum::<f64>() / examples.len() as f64
    }

    /// Overwrites `gradient` with the gradient of the mean cross-entropy over `batch`.
    pub fn compute_gradient(self, parameters: &[f32], batch: &[Example], gradient: &mut [f32]) {
        let compute_deltas = |logits: [f32; CLASS_COUNT], label| {
            let deltas = Softmax::<CLASS_COUNT>::new(&logits).compute_deltas(label);
            deltas.map(|delta| delta / batch.len() as f32)
        };
        gradient.fill(0.0);
        match self {
            Self::Perceptron => {
                let output_weights = OUTPUT.transpose_weights(parameters);
                let third_weights = HIDDEN_3.transpose_weights(parameters);
                let second_weights = HIDDEN_2.transpose_weights(parameters);
                for Example { input, label } in batch {
                    let (first, second, third) = compute_hidden_layers(parameters, input);
                    let deltas = compute_deltas(OUTPUT.forward(parameters, &third), *label);
                    OUTPUT.accumulate_gradient(gradient, &third, &deltas);
                    let deltas = output_weights.backpropagate(&third, &deltas);
                    HIDDEN_3.accumulate_gradient(gradient, &second, &deltas);
                    let deltas = third_weights.backpropagate(&second, &deltas);
                    HIDDEN_2.accumulate_gradient(gradient, &first, &deltas);
                    let deltas = second_weights.backpropagate(&first, &deltas);
                    HIDDEN_1.accumulate_gradient(gradient, input, &deltas);
                }
            }
            Self::Linear => {
                for Example { input, label } in batch {
                    let deltas = compute_deltas(LINEAR.forward(parameters, input), *label);
                    LINEAR.accumulate_gradient(gradient, input, &deltas);
                }
            }
        }
    }
}

/// Returns the activations of the perceptron's hidden layers.
#[inline]
fn compute_hidden_layers(
    parameters: &[f32],
    input: &[f32; INPUT_COUNT],
) -> ([f32; 32], [f32; 48], [f32; 16]) {
    let first = apply_relu(HIDDEN_1.forward(parameters, input));
    let second = apply_relu(HIDDEN_2.forward(parameters, &first));
    let third = apply_relu(HIDDEN_3.forward(parameters, &second));
    (first, second, third)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use skyhop_routing::random::create_stream;

    use super::*;

    #[test]
    fn gradient_matches_finite_differences() {
        let mut random = create_stream(1, "test", 0);
        let batch = [5, 0, 2].map(|label| Example {
            input: random.random(),
            label,
        });
        for architecture in [Architecture::Perceptron, Architecture::Linear] {
            let parameters = architecture.initialise_parameters(&mut random);
            let mut gradient = vec![f32::NAN; parameters.len()];
            architecture.compute_gradient(&parameters, &batch, &mut gradient);
            for (index, &derivative) in gradient.iter().enumerate() {
                let perturb = |offset: f32| {
                    let mut parameters = parameters.clone();
                    parameters[index] += offset;
                    architecture.compute_loss(&parameters, &batch)
                };
                let difference = (perturb(2e-4) - perturb(-2e-4)) / 4e-4;
                assert!(
                    (difference - f64::from(derivative)).abs() < 3e-3,
                    "parameter {index}: {difference}, {derivative}"
                );
            }
            let large_count = gradient.iter().filter(|value| value.abs() > 0.01).count();
            assert!(large_count > gradient.len() / 10);
        }
    }
}

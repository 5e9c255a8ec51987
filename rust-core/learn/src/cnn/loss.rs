//! The fitness of equation 16, cross-entropy on labelled decisions, and its gradient.

use std::array;

use rayon::prelude::*;
use skyhop_routing::cnn_msbo::{
    CONVOLUTION, DENSE, FILTERS, Network, OUTPUT, POOL, SLOTS, WEIGHTS,
};
use skyhop_routing::random::Stream;

use super::swarms::Example;
use super::weights::{create_network, sample_initial_weights};
use crate::neural::{Dense, Softmax};
use crate::search::Objective;

/// Gradients are summed in chunks of a fixed size, so that the thread count does not affect rounding.
const CHUNK_SIZE: usize = 256;

/// The mean cross-entropy (equation 14) over a set of decisions.
pub(super) struct Loss(pub Vec<Example>);

impl Objective for Loss {
    fn sample_initial_weights(&self, random: &mut Stream) -> Vec<f32> {
        sample_initial_weights(random)
    }

    fn compute_cost(&self, weights: &[f32]) -> f64 {
        let network = create_network(weights);
        let compute_loss = |example: &Example| {
            let logits = network.forward(&example.input).logits;
            compute_softmax(&logits, example).compute_cross_entropy(example.label)
        };
        self.0.iter().map(compute_loss).sum::<f64>() / self.0.len() as f64
    }

    fn compute_gradient(&self, weights: &[f32]) -> Option<(f64, Vec<f32>)> {
        let network = create_network(weights);
        let chunks = self.0.par_chunks(CHUNK_SIZE);
        let sums: Vec<_> = chunks
            .map(|examples| sum_gradients(&network, examples))
            .collect();
        let count = self.0.len() as f64;
        let average =
            |index: usize| sums.iter().map(|sum| sum.1[index]).sum::<f32>() / count as f32;
        let loss: f64 = sums.iter().map(|sum| sum.0).sum();
        Some((loss / count, (0..WEIGHTS).map(average).collect()))
    }
}

/// Returns the softmax over the filled slots.
#[inline]
fn compute_softmax<'a>(logits: &'a [f32; SLOTS], example: &Example) -> Softmax<'a, SLOTS> {
    Softmax::new(&logits[..example.input.get_candidate_count()])
}

/// Returns the total loss of `examples` and its gradient.
fn sum_gradients(network: &Network, examples: &[Example]) -> (f64, [f32; WEIGHTS]) {
    let (convolution, hidden, output) = (
        Dense::from(CONVOLUTION),
        Dense::from(DENSE),
        Dense::from(OUTPUT),
    );
    let hidden_weights = hidden.transpose_weights(&network.0);
    let output_weights = output.transpose_weights(&network.0);
    let (mut loss, mut gradient) = (0.0, [0.0; WEIGHTS]);
    for example in examples {
        let activations = network.forward(&example.input);
        let softmax = compute_softmax(&activations.logits, example);
        loss += softmax.compute_cross_entropy(example.label);

        let deltas = softmax.compute_deltas(example.label);
        output.accumulate_gradient(&mut gradient, &activations.hidden, &deltas);
        let deltas = output_weights.backpropagate(&activations.hidden, &deltas);
        let pooled = activations.pooled.as_flattened();
        hidden.accumulate_gradient(&mut gradient, pooled, &deltas);
        let deltas = hidden_weights.backpropagate(pooled, &deltas);

        // Max pooling passes each delta to the slot that had the maximum.
        let convolved = &activations.convolved;
        for (pair, deltas) in deltas.as_chunks::<FILTERS>().0.iter().enumerate() {
            let [left, right] = [POOL * pair, POOL * pair + 1];
            let is_left_max = |filter: usize| convolved[left][filter] > convolved[right][filter];
            for slot in [left, right] {
                let slot_deltas = array::from_fn(|filter| {
                    f32::from(is_left_max(filter) == (slot == left)) * deltas[filter]
                });
                convolution.accumulate_gradient(
                    &mut gradient,
                    example.input.get_window(slot),
                    &slot_deltas,
                );
            }
        }
    }
    (loss, gradient)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use skyhop_routing::cnn_msbo::Input;
    use skyhop_routing::random::create_stream;

    use super::*;

    #[test]
    fn loss_ignores_empty_slots() {
        // Zero weights give equal logits, so the losses are ln 8 and ln 3.
        for (filled_count, expected) in [(8, 2.079_442), (3, 1.098_612)] {
            let input = Input::new(vec![[0.0; 6]; filled_count]);
            let loss = Loss(vec![Example { input, label: 0 }]);
            assert!((loss.compute_cost(&[0.0; WEIGHTS]) - expected).abs() < 1e-6);
        }
    }

    #[test]
    fn gradient_matches_finite_differences() {
        let mut random = create_stream(1, "test", 0);
        let examples = [(8, 5), (3, 0), (6, 2)].map(|(filled, label)| {
            let input = Input::new((0..filled).map(|_| random.random()));
            Example { input, label }
        });
        let loss = Loss(examples.into());
        // With zero biases, empty slots would be at 0, where the ReLU has no derivative.
        let weights: Vec<_> = (0..WEIGHTS)
            .map(|_| random.random_range(-0.4..0.4))
            .collect();
        let (_, gradient) = loss.compute_gradient(&weights).unwrap();
        for (index, &derivative) in gradient.iter().enumerate() {
            let perturb = |offset: f32| {
                let mut weights = weights.clone();
                weights[index] += offset;
                loss.compute_cost(&weights)
            };
            let difference = (perturb(2e-4) - perturb(-2e-4)) / 4e-4;
            assert!(
                (difference - f64::from(derivative)).abs() < 2e-3,
                "weight {index}"
            );
        }
        assert!(gradient.iter().filter(|it| it.abs() > 0.01).count() > 200);
    }
}

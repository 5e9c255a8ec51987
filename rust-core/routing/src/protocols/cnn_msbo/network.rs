//! The network of equations 6 to 10: convolution, pooling and two dense layers.

use std::array;
use std::ops::Range;

/// The maximum number of candidates.
pub const SLOTS: usize = 8;
/// The number of input features per candidate.
pub const CHANNELS: usize = 6;
/// The convolution's filters.
pub const FILTERS: usize = 8;
/// The kernel width, in slots.
pub const WIDTH: usize = 3;
/// The pooling width, in slots.
pub const POOL: usize = 2;
/// The neurons of the hidden dense layer.
pub const HIDDEN: usize = 16;

/// A layer's offset in the weight vector: `OUT` weights per input, then `OUT` biases.
#[derive(Clone, Copy, Debug)]
pub struct Layer<const IN: usize, const OUT: usize> {
    start: usize,
}

/// Equation 6, over a window of [`WIDTH`] slots.
pub const CONVOLUTION: Layer<{ WIDTH * CHANNELS }, FILTERS> = Layer { start: 0 };
/// Equation 9.
pub const DENSE: Layer<{ SLOTS / POOL * FILTERS }, HIDDEN> = Layer {
    start: CONVOLUTION.get_range().end,
};
/// Equation 10, before the softmax.
pub const OUTPUT: Layer<HIDDEN, SLOTS> = Layer {
    start: DENSE.get_range().end,
};
/// The number of weights, biases included.
pub const WEIGHTS: usize = OUTPUT.get_range().end;

impl<const IN: usize, const OUT: usize> Layer<IN, OUT> {
    /// Creates the layer whose weights begin at index `start`.
    pub const fn new(start: usize) -> Self {
        Self { start }
    }

    /// Returns the index range of its weights and biases.
    pub const fn get_range(self) -> Range<usize> {
        self.start..self.start + (IN + 1) * OUT
    }

    /// Returns the outputs before the activation function.
    #[inline(always)]
    pub fn apply(self, weights: &[f32], input: &[f32]) -> [f32; OUT] {
        let (columns, _) = weights[self.get_range()].as_chunks::<OUT>();
        let mut sums = columns[IN];
        for (column, &value) in columns.iter().zip(&input[..IN]) {
            sums = std::array::from_fn(|output| sums[output] + column[output] * value);
        }
        sums
    }
}

/// The features of the candidates, the closest to the destination first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// With a row of zeros at each end, for the convolution.
    rows: [[f32; CHANNELS]; SLOTS + WIDTH - 1],
    candidate_count: usize,
}

impl Input {
    /// Takes the first [`SLOTS`] of `neighbours`.
    #[inline]
    pub fn new(neighbours: impl IntoIterator<Item = [f32; CHANNELS]>) -> Self {
        let mut input = Self::default();
        for (row, channels) in input.rows[1..=SLOTS].iter_mut().zip(neighbours) {
            *row = channels;
            input.candidate_count += 1;
        }
        input
    }

    /// Returns the number of candidates.
    #[inline]
    pub fn get_candidate_count(&self) -> usize {
        self.candidate_count
    }

    /// Returns the receptive field of the convolution at `slot`.
    #[inline]
    pub fn get_window(&self, slot: usize) -> &[f32] {
        self.rows[slot..slot + WIDTH].as_flattened()
    }
}

/// The output of each layer for one input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Activations {
    /// By slot and filter, before the ReLU.
    pub convolved: [[f32; FILTERS]; SLOTS],
    /// After the ReLU and pooling.
    pub pooled: [[f32; FILTERS]; SLOTS / POOL],
    /// After the ReLU.
    pub hidden: [f32; HIDDEN],
    /// Each slot's score. Those of empty slots are undefined.
    pub logits: [f32; SLOTS],
}

/// A set of weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Network(pub [f32; WEIGHTS]);

/// Unlike `f32::max`, this is one instruction.
#[inline(always)]
fn select_max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

impl Network {
    /// Scores all neighbours alike, and so forwards greedily.
    pub const GREEDY: Self = Self([0.0; WEIGHTS]);

    /// Runs the forward pass.
    #[inline]
    pub fn forward(&self, input: &Input) -> Activations {
        let mut convolved = [[0.0; FILTERS]; SLOTS];
        for (slot, features) in convolved.iter_mut().enumerate() {
            *features = CONVOLUTION.apply(&self.0, input.get_window(slot));
        }
        let pooled: [[f32; FILTERS]; SLOTS / POOL] = array::from_fn(|pair| {
            let (left, right) = (&convolved[POOL * pair], &convolved[POOL * pair + 1]);
            array::from_fn(|filter| select_max(select_max(left[filter], right[filter]), 0.0))
        });
        let hidden = DENSE.apply(&self.0, pooled.as_flattened());
        let hidden = hidden.map(|sum| select_max(sum, 0.0));
        Activations {
            convolved,
            pooled,
            hidden,
            logits: OUTPUT.apply(&self.0, &hidden),
        }
    }

    /// Returns the first filled slot with the highest score.
    #[inline]
    pub fn find_best_slot(&self, input: &Input) -> usize {
        let logits = self.forward(input).logits;
        (1..input.candidate_count).fold(0, |best, slot| match logits[slot] > logits[best] {
            true => slot,
            false => best,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_progress_input(values: &[f32]) -> Input {
        Input::new(values.iter().map(|&value| [value, 0.0, 0.0, 0.0, 0.0, 1.0]))
    }

    #[test]
    fn the_forward_pass_equals_a_calculation_by_hand() {
        assert_eq!(WEIGHTS, 816);
        let mut weights = [0.0; WEIGHTS];
        // Filter 0 is 1·left + 2·own − 4·right of channel 0, plus 0.5.
        (weights[0], weights[48], weights[96], weights[144]) = (1.0, 2.0, -4.0, 0.5);
        // Filter 1 is −1·own of channel 5.
        weights[(6 + 5) * 8 + 1] = -1.0;
        // Neuron 0 is filter 0 of pair 0 + 2·that of pair 1; neuron 1 is 1 − that of pair 1.
        (weights[152], weights[152 + 8 * 16]) = (1.0, 2.0);
        (weights[152 + 8 * 16 + 1], weights[152 + 512 + 1]) = (-1.0, 1.0);
        // Slot 1 scores neuron 0 + 9·neuron 1, slot 2 half of neuron 0 + 1, slot 3 always 100.
        (weights[680 + 1], weights[680 + 8 + 1]) = (1.0, 9.0);
        (weights[680 + 2], weights[808 + 2], weights[808 + 3]) = (0.5, 1.0, 100.0);

        let (network, input) = (Network(weights), make_progress_input(&[1.0, 0.5, 0.25]));
        let layers = network.forward(&input);
        let column = |filter: usize| layers.convolved.map(|features| features[filter]);
        assert_eq!(column(0), [0.5, 1.5, 1.5, 0.75, 0.5, 0.5, 0.5, 0.5]);
        assert_eq!(column(1), [-1.0, -1.0, -1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
        assert_eq!(layers.pooled.map(|pair| pair[0]), [1.5, 1.5, 0.5, 0.5]);
        assert_eq!(layers.pooled.map(|pair| pair[1]), [0.0; 4]);
        assert_eq!(layers.hidden[..2], [4.5, 0.0]);
        assert_eq!(layers.logits[..4], [0.0, 4.5, 3.25, 100.0]);
        assert_eq!(network.find_best_slot(&input), 1, "slot 3 is empty");
    }

    #[test]
    fn zero_weights_choose_the_first_of_at_most_eight() {
        let input = make_progress_input(&[0.5; 11]);
        assert_eq!(
            (
                input.get_candidate_count(),
                Network::GREEDY.find_best_slot(&input)
            ),
            (8, 0)
        );
    }
}

//! A fully connected layer: initialisation, forward pass and backpropagation.

use std::array;
use std::ops::Range;

use skyhop_routing::cnn_msbo::Layer;
use skyhop_routing::random::Stream;

use crate::random::sample_gaussian;

/// A [`Layer`], with what training adds to it.
#[derive(Clone, Copy)]
pub(crate) struct Dense<const IN: usize, const OUT: usize>(Layer<IN, OUT>);

/// A layer's weights by output, so that backpropagation vectorises across inputs.
pub(crate) struct Transposed<const IN: usize, const OUT: usize>([[f32; IN]; OUT]);

impl<const IN: usize, const OUT: usize> From<Layer<IN, OUT>> for Dense<IN, OUT> {
    #[inline]
    fn from(layer: Layer<IN, OUT>) -> Self {
        Self(layer)
    }
}

impl<const IN: usize, const OUT: usize> Dense<IN, OUT> {
    pub const fn new(offset: usize) -> Self {
        Self(Layer::new(offset))
    }

    /// Returns the indices of the layer's weights and biases.
    pub const fn get_range(self) -> Range<usize> {
        self.0.get_range()
    }

    /// Applies He initialisation to the weights, and leaves the biases unchanged.
    pub fn initialise_weights(self, parameters: &mut [f32], random: &mut Stream) {
        let standard_deviation = (2.0 / IN as f64).sqrt();
        parameters[self.get_range()][..IN * OUT]
            .fill_with(|| sample_gaussian(standard_deviation, random));
    }

    /// Returns the outputs before the activation function.
    #[inline]
    pub fn forward(self, parameters: &[f32], input: &[f32]) -> [f32; OUT] {
        self.0.apply(parameters, input)
    }

    /// Adds one example's gradient. `deltas` are the loss's derivatives by the layer's outputs.
    #[inline]
    pub fn accumulate_gradient(self, gradient: &mut [f32], input: &[f32], deltas: &[f32; OUT]) {
        let (rows, _) = gradient[self.get_range()].as_chunks_mut::<OUT>();
        for (row, &value) in rows.iter_mut().zip(&input[..IN]) {
            add_scaled(row, deltas, value);
        }
        add_scaled(&mut rows[IN], deltas, 1.0);
    }

    pub fn transpose_weights(self, parameters: &[f32]) -> Transposed<IN, OUT> {
        let (rows, _) = parameters[self.get_range()].as_chunks::<OUT>();
        Transposed(array::from_fn(|output| {
            array::from_fn(|input| rows[input][output])
        }))
    }
}

impl<const IN: usize, const OUT: usize> Transposed<IN, OUT> {
    /// Returns the deltas of the previous layer, whose ReLU produced `input`.
    #[inline]
    pub fn backpropagate(&self, input: &[f32], deltas: &[f32; OUT]) -> [f32; IN] {
        let mut sums = [0.0; IN];
        for (row, &delta) in self.0.iter().zip(deltas) {
            add_scaled(&mut sums, row, delta);
        }
        array::from_fn(|index| if input[index] > 0.0 { sums[index] } else { 0.0 })
    }
}

#[inline]
pub(crate) fn apply_relu<const N: usize>(values: [f32; N]) -> [f32; N] {
    values.map(|value| if value > 0.0 { value } else { 0.0 })
}

#[inline(always)]
fn add_scaled<const N: usize>(sums: &mut [f32; N], values: &[f32; N], factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * factor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_are_rounded_and_summed_in_input_order() {
        // (1 + 2⁻¹²)² rounds to 1 + 2⁻¹¹; a fused multiply-add would leave 2⁻²⁴.
        let factor = 1.0 + 1.0 / 4096.0;
        let parameters = [factor, -(1.0 + 1.0 / 2048.0)];
        assert_eq!(Dense::<1, 1>::new(0).forward(&parameters, &[factor]), [0.0]);
        // 10⁸ absorbs the bias and the first 1, but not the last.
        let parameters = [1e8, 1.0, -1e8, 1.0, 1.0];
        assert_eq!(Dense::<4, 1>::new(0).forward(&parameters, &[1.0; 4]), [1.0]);
    }
}

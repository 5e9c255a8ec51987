//! The function to minimise, and its evaluated solutions.

use skyhop_routing::random::Stream;

/// The function that a search minimises.
pub(crate) trait Objective: Sync {
    /// Samples initial weights.
    fn sample_initial_weights(&self, random: &mut Stream) -> Vec<f32>;

    /// Returns the cost of `weights`.
    fn compute_cost(&self, weights: &[f32]) -> f64;

    /// Returns the cost and its gradient, if differentiable. Gradient descent stops on `None`.
    fn compute_gradient(&self, _weights: &[f32]) -> Option<(f64, Vec<f32>)> {
        None
    }
}

/// Weights and their cost.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Solution {
    /// The weights.
    pub weights: Vec<f32>,
    /// Their cost.
    pub cost: f64,
}

/// Sorts by ascending cost.
pub(super) fn sort_by_cost(population: &mut [Solution]) {
    population.sort_by(|a, b| a.cost.total_cmp(&b.cost));
}

//! Gradient descent with Adam, from the best of the initial population.

use super::budget::EvaluationBudget;
use super::objective::Solution;
use crate::neural::Adam;

/// A backward pass takes about twice the arithmetic of a forward one.
const EVALUATIONS_PER_STEP: usize = 3;
const LEARNING_RATE: f32 = 0.01;

pub(super) fn run_gradient_descent(budget: &mut EvaluationBudget<'_>) {
    let mut weights = budget.best.weights.clone();
    let mut adam = Adam::new(LEARNING_RATE, weights.len());
    while budget.start_iteration()
        && budget.evaluation_count + EVALUATIONS_PER_STEP <= budget.max_evaluations
    {
        let Some((cost, gradient)) = budget.objective.compute_gradient(&weights) else {
            return;
        };
        budget.evaluation_count += EVALUATIONS_PER_STEP;
        budget.update_best(&Solution {
            weights: weights.clone(),
            cost,
        });
        adam.update_parameters(&mut weights, &gradient);
    }
}

//! Minimising a function of many weights, in parallel and within a budget of evaluations.

mod bees;
mod budget;
mod descent;
mod genetic;
mod objective;
mod optimiser;
#[cfg(test)]
mod tests;

use skyhop_routing::random::create_stream;

use self::budget::EvaluationBudget;
use self::objective::sort_by_cost;
pub(crate) use self::objective::{Objective, Solution};
pub use self::optimiser::Optimiser;

/// The configuration of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchConfig {
    /// The maximum number of cost evaluations. A gradient counts as three.
    pub max_evaluations: usize,
    /// The number of bees or genomes; at least 4.
    pub population_size: usize,
    /// MSBO's fraction of scouts at the start and at the end.
    pub scout_fractions: [f64; 2],
    /// The seed of all random draws. All optimisers start from the same population.
    pub seed: u64,
}

impl SearchConfig {
    /// Returns the best solution that `optimiser` finds, for any thread count. `on_iteration`
    /// receives the evaluation count and the best solution after each iteration.
    pub(crate) fn minimise(
        &self,
        optimiser: Optimiser,
        objective: &dyn Objective,
        on_iteration: &mut dyn FnMut(usize, &Solution),
    ) -> Solution {
        let mut random = create_stream(self.seed, "search", 0);
        let initial_weights =
            (0..self.population_size).map(|_| objective.sample_initial_weights(&mut random));
        let initial_weights: Vec<_> = initial_weights.collect();
        let mut budget = EvaluationBudget {
            objective,
            on_iteration,
            max_evaluations: self.max_evaluations,
            evaluation_count: 0,
            best: Solution {
                weights: initial_weights[0].clone(),
                cost: f64::INFINITY,
            },
            cost_history: Vec::new(),
        };
        let mut population = budget.evaluate_candidates(initial_weights);
        sort_by_cost(&mut population);
        match optimiser {
            Optimiser::Msbo => {
                bees::run_msbo(self.scout_fractions, population, &mut budget, &mut random)
            }
            Optimiser::Sbo => bees::run_sbo(population, &mut budget, &mut random),
            Optimiser::Genetic => {
                genetic::run_genetic_algorithm(population, &mut budget, &mut random)
            }
            Optimiser::Gradient => descent::run_gradient_descent(&mut budget),
        }
        budget.best
    }
}

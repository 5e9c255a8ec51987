//! The evaluation budget and the stopping rule that all optimisers share.

use rayon::prelude::*;

use super::objective::{Objective, Solution};

/// A search stops when this many iterations have lowered the cost by less than [`MIN_IMPROVEMENT`].
const EARLY_STOPPING_ITERATIONS: usize = 50;
const MIN_IMPROVEMENT: f64 = 1e-5;

/// Counts a search's evaluations and keeps its best solution.
pub(super) struct EvaluationBudget<'a> {
    pub objective: &'a dyn Objective,
    pub on_iteration: &'a mut dyn FnMut(usize, &Solution),
    pub max_evaluations: usize,
    pub evaluation_count: usize,
    pub best: Solution,
    /// The best cost after each iteration.
    pub cost_history: Vec<f64>,
}

impl EvaluationBudget<'_> {
    /// Evaluates as many of `candidates` as the budget allows.
    pub fn evaluate_candidates(&mut self, mut candidates: Vec<Vec<f32>>) -> Vec<Solution> {
        candidates.truncate(self.max_evaluations - self.evaluation_count);
        self.evaluation_count += candidates.len();
        let objective = self.objective;
        let evaluate = |weights: Vec<f32>| Solution {
            cost: objective.compute_cost(&weights),
            weights,
        };
        let solutions: Vec<_> = candidates.into_par_iter().map(evaluate).collect();
        solutions
            .iter()
            .for_each(|solution| self.update_best(solution));
        solutions
    }

    pub fn update_best(&mut self, solution: &Solution) {
        if solution.cost < self.best.cost {
            self.best.clone_from(solution);
        }
    }

    pub fn get_used_fraction(&self) -> f64 {
        self.evaluation_count as f64 / self.max_evaluations as f64
    }

    /// Records the last iteration, and returns whether the search continues.
    pub fn start_iteration(&mut self) -> bool {
        (self.on_iteration)(self.evaluation_count, &self.best);
        self.cost_history.push(self.best.cost);
        let earlier_cost = self.cost_history.iter().nth_back(EARLY_STOPPING_ITERATIONS);
        self.evaluation_count < self.max_evaluations
            && earlier_cost.is_none_or(|cost| cost - self.best.cost >= MIN_IMPROVEMENT)
    }
}

//! Smell Bees Optimization, as in section 3.5 of the paper.

use rand::RngExt;
use skyhop_routing::random::Stream;

use super::budget::EvaluationBudget;
use super::objective::{Solution, sort_by_cost};
use crate::random::sample_gaussian;

/// α of equation 17.
const SCOUT_STEP: f64 = 0.3;
/// β·σ of equation 18.
const FORAGER_STEP: f64 = 0.1 * 0.2;
/// Plain SBO's fraction of scouts.
const SBO_SCOUT_FRACTION: f64 = 0.25;
/// MSBO's final step size, relative to the initial one.
const FINAL_STEP_SCALE: f64 = 0.1;
/// The fraction of MSBO's bees that each iteration replaces.
const REPLACED_FRACTION: f64 = 0.2;

pub(super) fn run_sbo(
    mut bees: Vec<Solution>,
    budget: &mut EvaluationBudget<'_>,
    random: &mut Stream,
) {
    while budget.start_iteration() {
        update_population(&mut bees, SBO_SCOUT_FRACTION, 1.0, budget, random);
    }
}

pub(super) fn run_msbo(
    scouts: [f64; 2],
    mut bees: Vec<Solution>,
    budget: &mut EvaluationBudget<'_>,
    random: &mut Stream,
) {
    while budget.start_iteration() {
        let interpolate =
            |[first, last]: [f64; 2]| first + (last - first) * budget.get_used_fraction();
        let (scouts, scale) = (interpolate(scouts), interpolate([1.0, FINAL_STEP_SCALE]));
        update_population(&mut bees, scouts, scale, budget, random);

        let copies = (0..count_fraction(&bees, REPLACED_FRACTION))
            .map(|_| sample_forager_step(&bees[0], scale, random));
        let copies = budget.evaluate_candidates(copies.collect());
        bees.truncate(bees.len() - copies.len());
        bees.extend(copies);
        sort_by_cost(&mut bees);
    }
}

/// Steps 2 and 3: the worst bees scout, the rest forage, and each moves only to a lower cost.
fn update_population(
    bees: &mut [Solution],
    scouts: f64,
    scale: f64,
    budget: &mut EvaluationBudget,
    random: &mut Stream,
) {
    let forager_count = bees.len() - count_fraction(bees, scouts);
    let candidates = bees.iter().enumerate().map(|(rank, bee)| {
        let sample_step = if rank < forager_count {
            sample_forager_step
        } else {
            sample_scout_step
        };
        sample_step(bee, scale, random)
    });
    let candidates = budget.evaluate_candidates(candidates.collect());
    for (bee, candidate) in bees.iter_mut().zip(candidates) {
        if candidate.cost < bee.cost {
            *bee = candidate;
        }
    }
    sort_by_cost(bees);
}

fn count_fraction(bees: &[Solution], fraction: f64) -> usize {
    (bees.len() as f64 * fraction).round() as usize
}

/// Equation 17.
fn sample_scout_step(bee: &Solution, scale: f64, random: &mut Stream) -> Vec<f32> {
    let step = |weight| weight + (scale * SCOUT_STEP * random.random_range(-1.0..1.0)) as f32;
    bee.weights.iter().map(step).collect()
}

/// Equation 18.
fn sample_forager_step(bee: &Solution, scale: f64, random: &mut Stream) -> Vec<f32> {
    let step = |weight| weight + sample_gaussian(scale * FORAGER_STEP, random);
    bee.weights.iter().map(step).collect()
}

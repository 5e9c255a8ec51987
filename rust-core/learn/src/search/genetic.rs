//! A genetic algorithm with tournaments, uniform crossover and Gaussian mutation.

use rand::RngExt;
use skyhop_routing::random::Stream;

use super::budget::EvaluationBudget;
use super::objective::{Solution, sort_by_cost};
use crate::random::sample_gaussian;

const ELITE_COUNT: usize = 2;
const TOURNAMENT_SIZE: usize = 3;
const MUTATION_RATE: f64 = 0.05;
const MUTATION_SIGMA: f64 = 0.1;

pub(super) fn run_genetic_algorithm(
    mut genomes: Vec<Solution>,
    budget: &mut EvaluationBudget<'_>,
    random: &mut Stream,
) {
    while budget.start_iteration() {
        let offspring = (ELITE_COUNT..genomes.len()).map(|_| create_offspring(&genomes, random));
        let offspring = budget.evaluate_candidates(offspring.collect());
        genomes.truncate(ELITE_COUNT);
        genomes.extend(offspring);
        sort_by_cost(&mut genomes);
    }
}

fn create_offspring(ranked: &[Solution], random: &mut Stream) -> Vec<f32> {
    let [first_parent, second_parent] = [(); 2].map(|()| {
        let ranks = (0..TOURNAMENT_SIZE).map(|_| random.random_range(0..ranked.len()));
        &ranked[ranks.min().unwrap_or(0)].weights
    });
    let inherit = |(&first, &second): (&f32, &f32)| {
        let gene = if random.random() { first } else { second };
        match random.random_bool(MUTATION_RATE) {
            true => gene + sample_gaussian(MUTATION_SIGMA, random),
            false => gene,
        }
    };
    first_parent
        .iter()
        .zip(second_parent)
        .map(inherit)
        .collect()
}

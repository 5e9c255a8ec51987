//! The fitness of section 4.3: what the network does in simulated runs.

use skyhop_metrics::Outcome;
use skyhop_routing::random::Stream;

use super::simulated_swarm::Swarm;
use super::swarms::simulate;
use super::weights::{create_network, sample_initial_weights};
use crate::search::Objective;

/// The mean over some swarms of [`compute_relative_cost`].
pub(super) struct SimulationObjective<'a>(pub &'a [Swarm<'a>]);

impl Objective for SimulationObjective<'_> {
    fn sample_initial_weights(&self, random: &mut Stream) -> Vec<f32> {
        sample_initial_weights(random)
    }

    fn compute_cost(&self, weights: &[f32]) -> f64 {
        let network = create_network(weights);
        let cost = |it: &Swarm| {
            compute_relative_cost(&simulate(&it.run, network.clone()), &it.greedy_outcome)
        };
        self.0.iter().map(cost).sum::<f64>() / self.0.len() as f64
    }
}

/// The paper's four measures, each as a cost relative to greedy forwarding's, which scores 1. The
/// paper gives them no weights, so their geometric mean is taken.
fn compute_relative_cost(outcome: &Outcome, greedy: &Outcome) -> f64 {
    let product = |it: &Outcome| {
        Some(it.mean_delay_s? * it.energy_j / (it.delivery_ratio? * it.throughput_bps?))
    };
    match (product(outcome), product(greedy)) {
        (Some(own), Some(greedy)) if greedy > 0.0 => (own / greedy).sqrt().sqrt(),
        (None, Some(_)) => f64::INFINITY,
        _ => 1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halving_one_cost_or_doubling_one_gain_counts_alike() {
        let outcome = |delivery, delay, throughput, energy_j| Outcome {
            delivery_ratio: Some(delivery),
            mean_delay_s: Some(delay),
            throughput_bps: Some(throughput),
            energy_j,
            ..Outcome::default()
        };
        let greedy = outcome(0.4, 0.2, 1000.0, 50.0);
        assert_eq!(compute_relative_cost(&greedy, &greedy), 1.0);
        assert_eq!(
            compute_relative_cost(&outcome(0.8, 0.1, 2000.0, 25.0), &greedy),
            0.5
        );
        assert_eq!(
            compute_relative_cost(&Outcome::default(), &greedy),
            f64::INFINITY
        );
    }
}

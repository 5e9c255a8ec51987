//! One simulated run of the training data.

use skyhop_metrics::Outcome;
use skyhop_sim::Run;

use super::swarms::Example;

pub(super) struct Swarm<'a> {
    pub run: Run<'a>,
    /// A sample of the run's forwarding decisions, with labels.
    pub examples: Vec<Example>,
    /// The outcome with greedy forwarding.
    pub greedy_outcome: Outcome,
}

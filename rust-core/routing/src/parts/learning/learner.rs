//! ε-greedy action selection and the Q-value update.

use rand::RngExt;

use super::advertisement::{AdvertisedQValue, AdvertisementTable};
use super::table::{QDecision, QEntry, QNeighbour, UpdateRates};
use crate::parts::{Candidate, Choice};
use crate::{Context, Hop, NodeId, parameters};

parameters! {
    /// The parameters common to all Q-learning protocols.
    pub struct LearningParameters {
        /// Whether neighbours are ranked by Q-value; if false, by immediate reward only.
        learn: bool = true;
        /// The exploration rate ε: the probability of forwarding a packet to a random candidate.
        exploration: f64 = 0.05, allowed Between(0.0..=1.0), tune 0.0..=0.2;
        /// The terminal value: the maximum Q-value that a neighbour of the destination advertises.
        arrival_value: f64 = 25.0, allowed Between(0.0..=1e6), tune 1.0..=30.0;
        /// The reward for a hop that fails or leads to a void.
        failure_reward: f64 = -1.0, allowed Between(-1e6..=0.0), tune -10.0..=0.0;
        /// The age in seconds at which a Q-value is recomputed from the current reward and the neighbour's advertised or estimated value; 0 disables that.
        value_lifetime: f64 = 1.0, allowed Between(0.0..=3600.0), tune 0.0..=5.0;
    }
}

/// A protocol's reward function, initial Q-values, learning rate and discount factor.
#[allow(unused_variables, reason = "the defaults ignore their arguments")]
pub trait ValueFunction {
    /// The protocol's per-neighbour state, other than the Q-values; `()` if there is none.
    type LinkState: Default + Send;

    /// Returns the immediate reward for choosing `candidate`.
    fn compute_reward(
        &self,
        context: &Context<'_>,
        decision: &QDecision<'_, Self::LinkState>,
        candidate: &Candidate,
    ) -> f64;

    /// Returns the Q-value of a candidate that has no entry yet; by default its reward.
    #[inline]
    fn compute_initial_value(
        &self,
        context: &Context<'_>,
        decision: &QDecision<'_, Self::LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        self.compute_reward(context, decision, candidate)
    }

    /// Returns the factor that multiplies a candidate's Q-value for ranking.
    #[inline]
    fn compute_weight(
        &self,
        decision: &QDecision<'_, Self::LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        1.0
    }

    /// Returns α and γ for an update of `entry`, which belongs to `neighbour`.
    fn compute_rates(
        &self,
        context: &Context<'_>,
        neighbour: &QNeighbour<Self::LinkState>,
        entry: &QEntry,
    ) -> UpdateRates;
}

/// The part of Q-routing that is independent of the reward function: ε-greedy selection, the
/// advertised values and the update rule.
#[derive(Clone, Debug)]
pub struct Learner {
    /// The configured parameters.
    pub parameters: LearningParameters,
    /// The values to advertise to the neighbours.
    pub advertisements: AdvertisementTable,
    exploration_count: u32,
    update_count: u32,
}

impl Learner {
    /// Creates a learner with no advertised values.
    pub fn new(parameters: LearningParameters) -> Self {
        Self {
            parameters,
            advertisements: AdvertisementTable::default(),
            exploration_count: 0,
            update_count: 0,
        }
    }

    /// Selects one of `candidates` and marks its feedback as pending. Rewards are computed only
    /// where they are needed: for new entries and for the selected candidate.
    #[inline]
    pub fn select_next_hop<'a, V: ValueFunction>(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, V::LinkState>,
        mut candidates: impl Iterator<Item = &'a Candidate> + Clone,
        value_function: &V,
    ) -> Choice {
        let explores = context.random().random::<f64>() < self.parameters.exploration;
        let count = if explores {
            candidates.clone().count()
        } else {
            0
        };
        let (selected, reason) = if count > 1 {
            self.exploration_count += 1;
            let index = context.random().random_range(0..count as u32);
            (candidates.nth(index as usize), "explore")
        } else if self.parameters.learn {
            let score = |candidate: &Candidate| {
                get_or_insert_value(context, decision, candidate, value_function)
                    * value_function.compute_weight(decision, candidate)
            };
            (Candidate::best(candidates, score), "best-value")
        } else {
            let score = |candidate: &Candidate| {
                value_function.compute_reward(context, decision, candidate)
                    * value_function.compute_weight(decision, candidate)
            };
            (Candidate::best(candidates, score), "best-reward")
        };
        Self::commit_selection(context, decision, selected, reason, value_function)
    }

    /// Forwards to a candidate that the protocol has selected, and marks its feedback as pending.
    #[inline]
    pub fn commit_selection<V: ValueFunction>(
        context: &Context<'_>,
        decision: &mut QDecision<'_, V::LinkState>,
        selected: Option<&Candidate>,
        reason: &'static str,
        value_function: &V,
    ) -> Choice {
        if let Some(candidate) = selected {
            get_or_insert_value(context, decision, candidate, value_function);
            let reward = value_function.compute_reward(context, decision, candidate);
            let q_values = &mut decision.neighbours[candidate.slot].link.q_values;
            if let Some(entry) = q_values.get_mut(decision.packet.destination) {
                entry.reward = reward;
                entry.pending_count = entry.pending_count.saturating_add(1);
            }
        }
        Choice::forward(selected, "learned", reason)
    }

    /// Computes, stores and returns this node's advertised value after a decision. Returns `None`
    /// if there are neighbours closer to the destination but none of them has a Q-value.
    #[inline]
    pub fn update_advertisement<S>(
        &mut self,
        context: &Context<'_>,
        decision: &QDecision<'_, S>,
        hop: Option<Hop>,
    ) -> Option<AdvertisedQValue> {
        let destination = decision.packet.destination;
        let advertised = if hop.is_some_and(|hop| hop.to == destination) {
            AdvertisedQValue::Value(self.parameters.arrival_value)
        } else if decision.closer().next().is_none() {
            AdvertisedQValue::Void
        } else {
            let values = decision.closer().filter_map(|candidate| {
                let q_values = &decision.neighbour(candidate).link.q_values;
                Some(q_values.get(destination)?.value)
            });
            AdvertisedQValue::Value(values.reduce(f64::max)?)
        };
        self.advertisements
            .record(destination, advertised, context.now());
        Some(advertised)
    }

    /// Updates the Q-value of `neighbour` for `destination`, if feedback on it is pending.
    /// `feedback` is the neighbour's advertised value; a failed hop counts as
    /// [`AdvertisedQValue::Void`].
    #[inline]
    pub fn apply_feedback<V: ValueFunction>(
        &mut self,
        context: &Context<'_>,
        neighbour: &mut QNeighbour<V::LinkState>,
        destination: NodeId,
        feedback: AdvertisedQValue,
        value_function: &V,
    ) {
        let entry = neighbour.link.q_values.get(destination);
        let Some(entry) = entry.filter(|entry| entry.pending_count > 0) else {
            return;
        };
        let rates = value_function.compute_rates(context, neighbour, entry);
        if let Some(entry) = neighbour.link.q_values.get_mut(destination) {
            self.update_entry(entry, feedback, rates);
            (entry.updated_at, entry.feedback) = (context.now(), Some((feedback, context.now())));
        }
    }

    /// Applies `feedback` to `entry`, which must have feedback pending.
    #[inline]
    pub(crate) fn update_entry(
        &mut self,
        entry: &mut QEntry,
        feedback: AdvertisedQValue,
        rates: UpdateRates,
    ) {
        let (reward, next_value) = match feedback {
            AdvertisedQValue::Void => (self.parameters.failure_reward, 0.0),
            AdvertisedQValue::Value(next_value) => (entry.reward, next_value),
        };
        entry.pending_count -= 1;
        entry.update(rates.learning_rate, reward, rates.discount, next_value);
        self.update_count += 1;
    }

    /// Reports the counters `explorations` and `q_updates`.
    pub fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("explorations", self.exploration_count.into());
        report("q_updates", self.update_count.into());
    }
}

/// Returns the Q-value of `candidate`, and inserts its initial value if it has none.
#[inline]
fn get_or_insert_value<V: ValueFunction>(
    context: &Context<'_>,
    decision: &mut QDecision<'_, V::LinkState>,
    candidate: &Candidate,
    value_function: &V,
) -> f64 {
    let destination = decision.packet.destination;
    if let Some(entry) = decision.neighbour(candidate).link.q_values.get(destination) {
        return entry.value;
    }
    let initial_value = value_function.compute_initial_value(context, decision, candidate);
    let q_values = &mut decision.neighbours[candidate.slot].link.q_values;
    q_values.insert(destination, initial_value);
    initial_value
}

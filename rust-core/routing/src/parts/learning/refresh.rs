//! Keeps Q-values current. Plain Q-routing updates only the chosen neighbour, so it never finds out
//! that another has become better.

use super::advertisement::AdvertisedQValue;
use super::learner::{LearningParameters, ValueFunction};
use super::table::{QDecision, QNeighbour};
use crate::{Context, Seconds};

/// How long the last feedback from a neighbour is preferred to the estimate from its position.
const FEEDBACK_LIFETIME: Seconds = 10.0;
/// The assumed progress of a hop before the last, as a fraction of the usable range.
const HOP_PROGRESS: f64 = 0.7;
const MAX_ESTIMATED_HOPS: f64 = 32.0;

/// Sets each candidate's Q-value that is missing or older than `value_lifetime` to r + γ·V. V is the
/// candidate's advertised value, or its recent feedback, or else an estimate from its distance.
pub(super) fn refresh_values<V: ValueFunction>(
    context: &Context<'_>,
    decision: &mut QDecision<'_, V::LinkState>,
    parameters: &LearningParameters,
    value_function: &V,
    find_advertised: impl Fn(&QNeighbour<V::LinkState>) -> Option<AdvertisedQValue>,
) {
    let (now, destination) = (context.now(), decision.packet.destination);
    let range = context.environment().range;
    for candidate in decision.closer() {
        let neighbour = decision.neighbour(candidate);
        let old_entry = neighbour.link.q_values.get(destination).copied();
        if old_entry.is_some_and(|entry| now < entry.updated_at + parameters.value_lifetime) {
            continue;
        }
        let mut entry = old_entry.unwrap_or_default();
        let reward = value_function.compute_reward(context, decision, candidate);
        let discount = value_function
            .compute_rates(context, neighbour, &entry)
            .discount;
        let hop_count = ((candidate.remaining - range) / (HOP_PROGRESS * range)).ceil();
        let hops = 0..hop_count.min(MAX_ESTIMATED_HOPS) as u32;
        let estimate = hops.fold(parameters.arrival_value, |value, _| {
            reward + discount * value
        });
        let estimate = estimate.min(parameters.arrival_value);
        let feedback = entry
            .feedback
            .filter(|(_, time)| now < time + FEEDBACK_LIFETIME);
        entry.value = match find_advertised(neighbour).or(feedback.map(|(value, _)| value)) {
            Some(AdvertisedQValue::Void) => parameters.failure_reward,
            Some(AdvertisedQValue::Value(next_value)) => reward + discount * next_value,
            None => reward + discount * estimate,
        };
        (entry.destination, entry.updated_at, entry.estimate) = (destination, now, Some(estimate));
        decision.neighbours[candidate.slot]
            .link
            .q_values
            .store(entry);
    }
}

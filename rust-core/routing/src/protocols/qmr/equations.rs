//! QMR's parameters and formulas.

use super::link::LinkState;
use crate::parts::learning::{LearningParameters, QDecision};
use crate::parts::{BeaconParameters, Candidate, GeographicParameters};
use crate::{Seconds, parameters};

parameters! {
    /// The parameters of QMR.
    pub(super) struct Parameters {
        /// The parameters of beaconing and void recovery.
        geographic: GeographicParameters = GeographicParameters {
            beacons: BeaconParameters {
                beacon_interval: 0.1,
                expiry_intervals: 3.0,
                ..BeaconParameters::default()
            },
            perimeter: false,
            ..GeographicParameters::default()
        };
        /// The Q-learning parameters.
        learning: LearningParameters = LearningParameters {
            exploration: 0.1,
            arrival_value: 1.0,
            ..LearningParameters::default()
        };
        /// The duration of exploration after a node starts, in seconds.
        exploration_time: f64 = 5.0, allowed Between(0.0..=1e9);
        /// The weight ω of delay in the reward; residual energy has the weight 1 − ω.
        delay_weight: f64 = 0.8, allowed Between(0.0..=1.0), tune 0.0..=1.0;
        /// The minimum end-to-end deadline that a source assigns to a packet, in seconds.
        deadline_min: f64 = 0.01, allowed Between(0.0..=3600.0), tune 0.005..=0.05;
        /// The maximum end-to-end deadline that a source assigns to a packet, in seconds.
        deadline_max: f64 = 0.05, allowed Between(0.0..=3600.0), tune 0.05..=1.0;
    }
}

/// The inputs of the reward and of the deadline constraint.
#[derive(Clone)]
pub(super) struct RewardModel {
    pub delay_weight: f64,
    pub range: f64,
    pub bit_rate: f64,
    pub max_delay: Seconds,
}

impl RewardModel {
    /// Returns the delay estimate for `candidate`, or the packet's airtime if there is no sample
    /// yet.
    #[inline]
    pub fn estimate_delay(
        &self,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> Seconds {
        let airtime = || f64::from(decision.packet.size.max(1)) * 8.0 / self.bit_rate;
        decision
            .neighbour(candidate)
            .link
            .state
            .delay
            .unwrap_or_else(airtime)
    }

    /// Returns the progress of a hop to `candidate` per second of delay.
    #[inline]
    pub fn compute_progress_rate(
        &self,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        (decision.remaining - candidate.remaining) / self.estimate_delay(decision, candidate)
    }

    /// Returns the candidates whose progress rate would deliver the packet within `remaining_time`.
    #[inline]
    pub fn iter_feasible_candidates(
        &self,
        decision: &QDecision<'_, LinkState>,
        remaining_time: Seconds,
    ) -> impl Iterator<Item = Candidate> {
        let meets_deadline = move |candidate: &Candidate| {
            self.compute_progress_rate(decision, candidate) * remaining_time >= decision.remaining
        };
        decision.onward().copied().filter(meets_deadline)
    }

    /// Returns the ranking weight of the Q-value of `candidate`.
    #[inline]
    pub fn compute_weight(
        &self,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        let quality = decision.neighbour(candidate).link.state.get_quality();
        self.compute_link_weight(decision.distance(candidate), quality)
    }

    #[inline]
    fn compute_link_weight(&self, distance: f64, quality: f64) -> f64 {
        (1.0 - distance / self.range) * quality
    }

    #[inline]
    pub fn compute_hop_reward(&self, delay: Seconds, energy: f64) -> f64 {
        let delay_term = libm::exp(-delay / self.max_delay.max(delay));
        self.delay_weight * delay_term + (1.0 - self.delay_weight) * energy
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;
    use crate::parts::learning::{QEntry, QLink};
    use crate::parts::{Decision, Neighbour};
    use crate::protocols::qmr::link::compute_learning_rate;
    use crate::{Fix, Vec3};

    fn create_model() -> RewardModel {
        RewardModel {
            delay_weight: Parameters::default().delay_weight,
            range: 250.0,
            bit_rate: 6e6,
            max_delay: 0.010,
        }
    }

    #[test]
    fn reward_and_update_match_hand_calculation() {
        let (reward, learning_rate) = (
            create_model().compute_hop_reward(0.004, 0.9),
            compute_learning_rate(0.004, 0.003, 0.001),
        );
        assert_close(reward, 0.716256);
        assert_close(learning_rate, 0.632121);
        let mut entry = QEntry {
            value: 0.5,
            ..QEntry::default()
        };
        entry.update(learning_rate, reward, 0.5, 0.8);
        assert_close(entry.value, 0.889548);
    }

    /// With 500 m and 50 ms remaining, a hop needs a progress rate of 10 m/ms.
    #[test]
    fn deadline_filter_and_weights_match_hand_calculation() {
        // Progress, delay, `received_bits` and Q-value.
        let rows = [
            (200.0, 0.004, 0b111, 0.9),
            (100.0, 0.005, 0b101, 0.5),
            (30.0, 0.005, 0b111, 1.0),
        ];
        let mut neighbours = rows.map(|(_, delay, received_bits, _)| Neighbour {
            link: QLink {
                state: LinkState {
                    received_bits,
                    delay: Some(delay),
                    ..LinkState::default()
                },
                ..QLink::default()
            },
            ..Neighbour::default()
        });
        let candidates = [0, 1, 2].map(|slot| Candidate {
            id: slot as u32,
            slot,
            position: Vec3::X * rows[slot].0,
            remaining: 500.0 - rows[slot].0,
        });
        let decision = Decision {
            packet: crate::PacketInfo {
                source: 8,
                destination: 9,
                serial: 0,
                size: 512,
                created: 0.0,
                hops: 0,
                previous: None,
            },
            occasion: crate::parts::Occasion::Originated,
            own: Fix::default(),
            destination: Vec3::X * 500.0,
            remaining: 500.0,
            candidates: &candidates,
            neighbours: &mut neighbours,
            note: &mut Vec::new(),
        };
        let model = create_model();
        let feasible: Vec<_> = model.iter_feasible_candidates(&decision, 0.05).collect();
        assert_eq!(feasible, candidates[..2]);
        let score = |slot: usize| rows[slot].3 * model.compute_weight(&decision, &candidates[slot]);
        assert_close(score(0), 0.18);
        // Two of three beacons were received: 0.5 · 0.6 · 2/3.
        assert_close(score(1), 0.2);
        assert_close(0.5 * model.compute_link_weight(100.0, 0.8), 0.24);
        assert_eq!(model.iter_feasible_candidates(&decision, -0.01).count(), 0);
    }
}

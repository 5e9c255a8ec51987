//! QGeo: Q-learning whose reward is the expected geographic progress over a link.

use crate::parts::history::DeliveryHistory;
use crate::parts::learning::{
    Learner, LearningParameters, QDecision, QEntry, QNeighbour, QPolicy, QRouting, UpdateRates,
    ValueFunction,
};
use crate::parts::motion::is_within_range;
use crate::parts::{BeaconParameters, Candidate, Choice, Geographic, GeographicParameters};
use crate::{Context, Fix, LinkReport, ProtocolEntry, Vec3, parameters};

parameters! {
    /// The parameters of QGeo.
    struct Parameters {
        /// The parameters of beaconing and void recovery.
        geographic: GeographicParameters = GeographicParameters {
            beacons: BeaconParameters {
                beacon_interval: 0.5,
                expiry_intervals: 4.0,
                ..BeaconParameters::default()
            },
            perimeter: false,
            ..GeographicParameters::default()
        };
        /// The Q-learning parameters.
        learning: LearningParameters = LearningParameters {
            arrival_value: 10.0,
            failure_reward: -10.0,
            ..LearningParameters::default()
        };
        /// The learning rate α.
        rate: f64 = 0.6, allowed Between(0.0..=1.0), tune 0.1..=1.0;
        /// The discount factor γ for a neighbour predicted to be in range at the next beacon.
        discount_staying: f64 = 0.6, allowed Between(0.0..=1.0), tune 0.3..=0.95;
        /// The discount factor γ for a neighbour predicted to be out of range at the next beacon.
        discount_leaving: f64 = 0.4, allowed Between(0.0..=1.0), tune 0.0..=0.6;
        /// Whether a packet that cannot be buffered may be forwarded to a neighbour farther from the destination.
        detours: bool = false;
    }
}

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "qgeo",
        "Q-learning that rewards progress over links that deliver",
        "QGeo: Q-Learning-Based Geographic Ad Hoc Routing Protocol for Unmanned Robotic Networks",
        |parameters: Parameters, _| {
            let geographic = parameters.geographic.clone();
            let policy = QRouting::new(parameters.learning.clone(), QGeo { parameters });
            Ok(Geographic::new(geographic, policy))
        },
    )
    .with_paper_settings(super::NO_REROUTING)
}

#[derive(Clone)]
struct QGeo {
    parameters: Parameters,
}

/// Returns `progress` as a fraction of `range`, multiplied by the link's `delivery_ratio`.
#[inline]
fn compute_hop_reward(progress: f64, range: f64, delivery_ratio: f64) -> f64 {
    progress / range * delivery_ratio
}

impl Parameters {
    /// Returns α and γ. γ depends on whether `neighbour` is predicted to be within `range` one
    /// beacon interval later.
    #[inline]
    fn select_rates(&self, own: &Fix, neighbour: &Fix, range: f64) -> UpdateRates {
        let time = own.time + self.geographic.beacons.beacon_interval;
        let discount =
            match is_within_range(own.extrapolate(time), neighbour.extrapolate(time), range) {
                true => self.discount_staying,
                false => self.discount_leaving,
            };
        UpdateRates {
            learning_rate: self.rate,
            discount,
        }
    }
}

impl ValueFunction for QGeo {
    type LinkState = DeliveryHistory;

    #[inline]
    fn compute_reward(
        &self,
        context: &Context<'_>,
        decision: &QDecision<'_, DeliveryHistory>,
        candidate: &Candidate,
    ) -> f64 {
        compute_hop_reward(
            decision.remaining - candidate.remaining,
            context.environment().range,
            decision
                .neighbour(candidate)
                .link
                .state
                .get_delivery_ratio(),
        )
    }

    #[inline]
    fn compute_initial_value(
        &self,
        _: &Context<'_>,
        _: &QDecision<'_, DeliveryHistory>,
        _: &Candidate,
    ) -> f64 {
        0.0
    }

    #[inline]
    fn compute_rates(
        &self,
        context: &Context<'_>,
        neighbour: &QNeighbour<DeliveryHistory>,
        _: &QEntry,
    ) -> UpdateRates {
        let range = context.environment().range;
        self.parameters
            .select_rates(&context.fix(), &neighbour.fix, range)
    }
}

impl QPolicy for QGeo {
    #[inline]
    fn predict_position(
        &self,
        _: &Context<'_>,
        neighbour: &QNeighbour<DeliveryHistory>,
        own: &Fix,
    ) -> Option<Vec3> {
        Some(neighbour.fix.extrapolate(own.time))
    }

    #[inline]
    fn select_next_hop(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, DeliveryHistory>,
    ) -> Choice {
        let can_buffer = context.now() < decision.packet.created + context.environment().hold;
        let max_distance = match self.parameters.detours && !can_buffer {
            true => f64::INFINITY,
            false => decision.remaining,
        };
        let candidates = decision
            .others()
            .filter(move |candidate| candidate.remaining < max_distance);
        learner.select_next_hop(context, decision, candidates, self)
    }

    #[inline]
    fn record_tx_status(&mut self, deliveries: &mut DeliveryHistory, report: &LinkReport) {
        deliveries.push(report.acked);
    }

    fn describe_link(&self, neighbour: &QNeighbour<DeliveryHistory>) -> String {
        format!("delivery {:.2}", neighbour.link.state.get_delivery_ratio())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;
    use crate::parts::learning::AdvertisedQValue;

    /// Updates a Q-value of 0.5 after 150 m of progress over a link with a delivery ratio of 0.8,
    /// to a neighbour 240 m away that recedes at `speed`.
    fn compute_updated_value(speed: f64, feedback: AdvertisedQValue) -> f64 {
        let parameters = Parameters::default();
        let mut entry = QEntry {
            value: 0.5,
            reward: compute_hop_reward(150.0, 250.0, 0.8),
            pending_count: 1,
            ..QEntry::default()
        };
        let neighbour = Fix {
            time: 0.0,
            position: Vec3::X * 240.0,
            velocity: Vec3::X * speed,
        };
        let rates = parameters.select_rates(&Fix::default(), &neighbour, 250.0);
        Learner::new(parameters.learning).update_entry(&mut entry, feedback, rates);
        entry.value
    }

    #[test]
    fn updates_match_hand_calculation() {
        assert_close(
            compute_updated_value(10.0, AdvertisedQValue::Value(2.0)),
            1.208,
        );
        assert_close(
            compute_updated_value(30.0, AdvertisedQValue::Value(2.0)),
            0.968,
        );
        assert_close(compute_updated_value(10.0, AdvertisedQValue::Void), -5.8);
    }
}

//! MP-QGRD's parameters and formulas.

use crate::parts::history::NeighbourChurn;
use crate::parts::learning::LearningParameters;
use crate::parts::motion::compute_cosine;
use crate::parts::{BeaconParameters, GeographicParameters};
use crate::{Seconds, Vec3, parameters};

parameters! {
    /// The parameters of MP-QGRD.
    pub(super) struct Parameters {
        /// The parameters of beaconing and void recovery.
        geographic: GeographicParameters = GeographicParameters {
            beacons: BeaconParameters {
                beacon_interval: 1.0,
                beacon_jitter: 0.1,
                expiry_intervals: 3.0,
            },
            perimeter: false,
            ..GeographicParameters::default()
        };
        /// The Q-learning parameters.
        learning: LearningParameters = LearningParameters::default();
        /// The method that predicts a neighbour's position between its beacons.
        predictor: String = "kalman".into(), allowed Words(&["kalman", "dead-reckoning", "last-position"]);
        /// The Kalman filter's process noise: the standard deviation of acceleration, in metres per second squared.
        acceleration_noise: f64 = 5.0, allowed Between(0.0..=1e3), tune 1.0..=30.0;
        /// The Kalman filter's measurement noise: the standard deviation of a position, in metres. `routing.gps_noise` is used if it is larger.
        position_noise: f64 = 1.0, allowed Between(0.001..=1e4);
        /// Whether the beacon interval adapts to the minimum link lifetime; if false, it is `beacon_interval`.
        adaptive_interval: bool = true;
        /// The beacon interval as a fraction τ of the minimum link lifetime.
        interval_share: f64 = 0.6, allowed Between(0.0..=1.0), tune 0.2..=0.9;
        /// The minimum adaptive beacon interval, in seconds.
        interval_min: f64 = 0.2, allowed Between(0.01..=3600.0), tune 0.1..=1.0;
        /// The maximum adaptive beacon interval, in seconds.
        interval_max: f64 = 2.0, allowed Between(0.01..=3600.0), tune 1.0..=4.0;
        /// Whether a beacon from a new neighbour that does not list this node triggers a beacon in response.
        answer_beacons: bool = true;
        /// The weight λ₁ of the distance factor in the reward.
        distance_weight: f64 = 0.4, allowed Between(0.0..=100.0), tune 0.0..=1.0;
        /// The weight λ₂ of link stability in the reward.
        stability_weight: f64 = 0.3, allowed Between(0.0..=100.0), tune 0.0..=1.0;
        /// The weight λ₃ of the energy factor in the reward.
        energy_weight: f64 = 0.3, allowed Between(0.0..=100.0), tune 0.0..=1.0;
        /// The weight λ of the delivery ratio in link stability; proximity has the weight 1 − λ.
        quality_share: f64 = 0.5, allowed Between(0.0..=1.0), tune 0.0..=1.0;
        /// The interval over which neighbour churn is measured for the discount factor, in seconds.
        discount_interval: f64 = 0.1, allowed Between(0.001..=60.0);
        /// The maximum discount factor γ.
        discount_max: f64 = 0.9, allowed Between(0.0..=1.0), tune 0.3..=0.95;
        /// The timeout for the reply to an acknowledged hop, in seconds. On expiry the hop counts as failed.
        reply_timeout: f64 = 0.1, allowed Between(0.001..=60.0);
    }
}

/// A hop from `from` to `to`, for a packet addressed to a node at `destination`.
pub(super) struct HopGeometry {
    pub from: Vec3,
    pub to: Vec3,
    pub destination: Vec3,
    pub range: f64,
}

impl HopGeometry {
    /// Returns the hop's length divided by `range`.
    #[inline]
    pub fn get_normalised_length(&self) -> f64 {
        (self.to - self.from).length() / self.range
    }

    /// Equation 18, with the angle at the destination.
    #[inline]
    pub fn compute_distance_factor(&self) -> f64 {
        let (from_offset, to_offset) = (self.from - self.destination, self.to - self.destination);
        compute_cosine(from_offset, to_offset)
            * libm::exp((from_offset.length() - to_offset.length()) / self.range)
            - 1.0
    }
}

impl Parameters {
    /// Equations 12 and 13, clamped to `interval_min..=interval_max`. `lifetime` is `None` for a
    /// node without neighbours.
    #[inline]
    pub fn compute_beacon_interval(&self, lifetime: Option<Seconds>) -> Seconds {
        let fixed_interval = self.geographic.beacons.beacon_interval;
        lifetime
            .filter(|_| self.adaptive_interval)
            .map_or(fixed_interval, |lifetime| {
                // `max` also discards the NaN that results from 0 · ∞.
                (self.interval_share * lifetime)
                    .max(self.interval_min)
                    .min(self.interval_max)
            })
    }

    /// Equations 15 and 16. `quality` is the delivery ratio of equation 14.
    #[inline]
    pub fn compute_stability(&self, quality: f64, normalised_length: f64) -> f64 {
        self.quality_share * quality + (1.0 - self.quality_share) * (1.0 - normalised_length)
    }

    /// Equation 19, with equation 17 for the next hop's `energy`.
    #[inline]
    pub fn compute_reward(&self, geometry: &HopGeometry, quality: f64, energy: f64) -> f64 {
        let normalised_length = geometry.get_normalised_length();
        self.distance_weight * geometry.compute_distance_factor()
            + self.stability_weight * self.compute_stability(quality, normalised_length)
            + self.energy_weight * (energy - normalised_length * normalised_length)
    }

    /// Equation 21.
    #[inline]
    pub fn compute_discount(&self, churn: NeighbourChurn) -> f64 {
        churn.compute_jaccard_index().sqrt().min(self.discount_max)
    }
}

/// Equation 20. `std_dev` is the standard deviation of the link's recent stability values.
#[inline]
pub(super) fn compute_learning_rate(stability: f64, std_dev: f64) -> f64 {
    if std_dev == 0.0 {
        0.3
    } else {
        1.0 - libm::exp(-stability)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;
    use crate::parts::learning::QEntry;

    #[test]
    fn reward_and_update_match_hand_calculation() {
        let parameters = Parameters::default();
        let geometry = HopGeometry {
            from: Vec3::ZERO,
            to: Vec3::new(120.0, 160.0, 0.0),
            destination: Vec3::new(1000.0, 0.0, 0.0),
            range: 250.0,
        };
        let stability = parameters.compute_stability(0.9, geometry.get_normalised_length());
        let reward = parameters.compute_reward(&geometry, 0.9, 0.8);
        // From {1, 2, 3} to {2, 3, 4}.
        let discount = parameters.compute_discount(NeighbourChurn {
            previous_count: 3,
            current_count: 3,
            common_count: 2,
        });
        assert_close(geometry.compute_distance_factor(), 0.500847);
        assert_close(stability, 0.55);
        assert_close(reward, 0.413339);
        assert_close(compute_learning_rate(stability, 0.01), 0.423050);
        assert_close(compute_learning_rate(stability, 0.0), 0.3);
        assert_close(discount * discount, 0.5);
        let mut entry = QEntry {
            value: 0.5,
            ..QEntry::default()
        };
        entry.update(
            compute_learning_rate(stability, 0.01),
            reward,
            discount,
            1.0,
        );
        assert_close(entry.value, 0.762480);
    }

    #[test]
    fn beacon_interval_is_clamped_fraction_of_minimum_link_lifetime() {
        let mut parameters = Parameters::default();
        let lifetimes = [Some(2.5), Some(22.5), Some(0.0), Some(f64::INFINITY), None];
        assert_eq!(
            lifetimes.map(|time| parameters.compute_beacon_interval(time)),
            [1.5, 2.0, 0.2, 2.0, 1.0]
        );
        parameters.adaptive_interval = false;
        assert_eq!(
            lifetimes.map(|time| parameters.compute_beacon_interval(time)),
            [1.0; 5]
        );
    }
}

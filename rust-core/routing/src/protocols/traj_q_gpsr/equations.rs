//! Traj-Q-GPSR's parameters and formulas.

use super::hello::{MAX_TRAJECTORY_POINTS, NodeStatus};
use crate::parts::GeographicParameters;
use crate::parts::learning::LearningParameters;
use crate::parts::motion::compute_cosine;
use crate::{Seconds, Vec3, parameters};

/// (CW_min + 1) / 2 slots of 13 µs: equation 9 for 802.11p.
const MEAN_BACKOFF: Seconds = 8.0 * 13e-6;

/// The mean delay of an M/M/1 queue is unbounded at a utilisation of 1.
const MAX_UTILISATION: f64 = 0.95;

parameters! {
    /// The parameters of Traj-Q-GPSR.
    pub(super) struct Parameters {
        /// The parameters of beaconing and void recovery.
        geographic: GeographicParameters = GeographicParameters::default();
        /// The Q-learning parameters.
        learning: LearningParameters = LearningParameters::default();
        /// Whether neighbour positions are predicted from planned trajectories; if false, the last reported positions are used.
        trajectories: bool = true;
        /// The number of trajectory points in a beacon.
        trajectory_points: u32 = 5, allowed Between(0.0..=MAX_TRAJECTORY_POINTS as f64);
        /// The interval between trajectory points, in seconds.
        trajectory_step: f64 = 0.2, allowed Between(0.01..=60.0), tune 0.1..=1.0;
        /// Whether beacons list neighbours, for the two-hop reward and the void penalty.
        two_hop: bool = true;
        /// Whether decisions use the positions predicted for the packet's transmission time.
        look_ahead: bool = true;
        /// Whether neighbours predicted to be out of range at transmission time are excluded, so that a packet without candidates is not queued.
        early_drop: bool = true;
        /// The frame collision probability p_c, used in the delay estimate.
        collision_probability: f64 = 0.1, allowed Between(0.0..=0.99);
        /// The reward weight w_d of progress towards the destination.
        distance_weight: f64 = 0.5, allowed Between(0.0..=100.0), tune 0.0..=2.0;
        /// The reward weight w_e of residual energy.
        energy_weight: f64 = 0.2, allowed Between(0.0..=100.0), tune 0.0..=1.0;
        /// The reward weight w_q of free queue capacity.
        queue_weight: f64 = 0.3, allowed Between(0.0..=100.0), tune 0.0..=1.0;
        /// The reward weight w_v of heading towards the destination.
        velocity_weight: f64 = 0.2, allowed Between(0.0..=100.0), tune 0.0..=1.0;
        /// The reward weight w_h of the void penalty.
        void_weight: f64 = 0.5, allowed Between(0.0..=100.0), tune 0.0..=2.0;
        /// Whether the learning rate adapts to the Q-value's last change; if false, it is the mean of `rate_min` and `rate_max`.
        adaptive_rate: bool = true;
        /// The minimum learning rate α.
        rate_min: f64 = 0.1, allowed Between(0.0..=1.0), tune 0.05..=0.5;
        /// The maximum learning rate α.
        rate_max: f64 = 0.9, allowed Between(0.0..=1.0), tune 0.5..=1.0;
        /// Whether the discount factor adapts to neighbour churn; if false, it is the mean of `discount_min` and `discount_max`.
        adaptive_discount: bool = true;
        /// The minimum discount factor γ.
        discount_min: f64 = 0.3, allowed Between(0.0..=1.0), tune 0.0..=0.5;
        /// The maximum discount factor γ.
        discount_max: f64 = 0.9, allowed Between(0.0..=1.0), tune 0.5..=0.95;
        /// The decay rate β of the discount factor per neighbour added or removed.
        discount_decay: f64 = 0.5, allowed Between(0.0..=100.0), tune 0.05..=2.0;
    }
}

/// The properties of a node that enter the reward.
#[derive(Clone, Copy)]
pub(super) struct NodeFeatures {
    /// Its distance from the destination.
    pub remaining: f64,
    pub status: NodeStatus,
}

impl Parameters {
    /// Equation 12, with `arrival_rate` in packets per second.
    #[inline]
    pub fn estimate_delay(&self, arrival_rate: f64, service_time: Seconds) -> Seconds {
        let utilisation = (arrival_rate * service_time).min(MAX_UTILISATION);
        service_time / (1.0 - utilisation) + MEAN_BACKOFF / (1.0 - self.collision_probability)
    }

    /// Equations 25 to 28, for a hop that starts `remaining` from the destination.
    #[inline]
    pub fn compute_hop_reward(
        &self,
        remaining: f64,
        next: NodeFeatures,
        queue_capacity: f64,
    ) -> f64 {
        // The divisor is at least 1 m, since a node can be at the destination's position.
        self.distance_weight * (remaining - next.remaining) / remaining.max(1.0)
            + self.energy_weight * next.status.energy.0
            + self.queue_weight * (1.0 - f64::from(next.status.queue_length) / queue_capacity)
    }

    /// Returns the reward term of the candidate's neighbours: the sum in equation 29, and equations
    /// 31 and 32. The boolean of each neighbour is false for the deciding node, which the sum
    /// excludes.
    #[inline]
    pub fn compute_second_hop_reward(
        &self,
        remaining: f64,
        neighbours: impl Iterator<Item = (NodeFeatures, bool)>,
        queue_capacity: f64,
    ) -> f64 {
        let (mut sum, mut closer_count, mut total_count) = (0.0, 0u32, 0u32);
        for (next, is_included) in neighbours {
            total_count += 1;
            closer_count += u32::from(next.remaining < remaining);
            if is_included {
                let degree = f64::from(next.status.degree.max(1));
                sum += self.compute_hop_reward(remaining, next, queue_capacity) / degree;
            }
        }
        let void_severity = 1.0 - f64::from(closer_count) / f64::from(total_count.max(1));
        sum - self.void_weight * void_severity
    }

    /// Equation 30, weighted.
    #[inline]
    pub fn compute_heading_reward(&self, velocity: Vec3, to_destination: Vec3) -> f64 {
        self.velocity_weight * compute_cosine(velocity, to_destination)
    }

    /// Equation 33, as described in the paper's text: α increases with the Q-value's last `change`.
    #[inline]
    pub fn compute_learning_rate(&self, change: f64) -> f64 {
        let fraction = match self.adaptive_rate {
            true => change.abs() / (1.0 + change.abs()),
            false => 0.5,
        };
        self.rate_min + (self.rate_max - self.rate_min) * fraction
    }

    /// Equation 35, after `change_count` neighbours were added or removed.
    pub fn compute_discount(&self, change_count: u32) -> f64 {
        let fraction = match self.adaptive_discount {
            true => libm::exp(-self.discount_decay * f64::from(change_count)),
            false => 0.5,
        };
        self.discount_min + (self.discount_max - self.discount_min) * fraction
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;
    use crate::parts::learning::QEntry;
    use crate::parts::wire::Fraction;

    /// Returns the features of a node at (`x`, `y`), for a destination at (1000, 0).
    fn create_features(x: f64, y: f64, joules: f64, queue_length: u8, degree: u8) -> NodeFeatures {
        NodeFeatures {
            remaining: libm::hypot(1000.0 - x, y),
            status: NodeStatus {
                degree,
                queue_length,
                energy: Fraction(joules / 1000.0),
            },
        }
    }

    #[test]
    fn reward_matches_hand_calculation() {
        let parameters = Parameters::default();
        let candidate = create_features(200.0, 0.0, 900.0, 16, 3);
        let (ahead, lateral) = (
            create_features(400.0, 0.0, 800.0, 0, 2),
            create_features(200.0, 200.0, 1000.0, 32, 1),
        );
        let first = parameters.compute_hop_reward(1000.0, candidate, 64.0);
        assert_close(first, 0.505);
        assert_close(parameters.compute_hop_reward(800.0, ahead, 64.0), 0.585);
        assert_close(
            parameters.compute_hop_reward(800.0, lateral, 64.0),
            0.334612,
        );

        let neighbours = [
            (create_features(0.0, 0.0, 1000.0, 0, 1), false),
            (ahead, true),
            (lateral, true),
        ];
        let second = parameters.compute_second_hop_reward(800.0, neighbours.into_iter(), 64.0);
        let heading = parameters.compute_heading_reward(Vec3::new(6.0, 8.0, 0.0), Vec3::X * 800.0);
        assert_close(first + second + heading, 0.918778);
    }

    #[test]
    fn stationary_isolated_candidate_gets_full_void_penalty() {
        let parameters = Parameters::default();
        assert_eq!(
            parameters.compute_second_hop_reward(800.0, [].into_iter(), 64.0),
            -0.5
        );
        assert_eq!(parameters.compute_heading_reward(Vec3::ZERO, Vec3::X), 0.0);
    }

    #[test]
    fn update_matches_hand_calculation() {
        let parameters = Parameters::default();
        let (rate, discount) = (
            parameters.compute_learning_rate(3.0),
            parameters.compute_discount(2),
        );
        assert_close(rate, 0.7);
        assert_close(discount, 0.520728);
        let mut entry = QEntry {
            value: 1.0,
            ..QEntry::default()
        };
        entry.update(rate, 0.918778, discount, 2.0);
        assert_close(entry.value, 1.672164);
    }

    #[test]
    fn delay_matches_hand_calculation_and_is_finite_in_overload() {
        let (parameters, service_time) = (Parameters::default(), 512.0 * 8.0 / 6e6);
        assert_close(
            parameters.estimate_delay(0.5 / service_time, service_time) * 1e3,
            1.480889,
        );
        assert_close(
            parameters.estimate_delay(1e9, service_time) * 1e3,
            13.768889,
        );
    }
}

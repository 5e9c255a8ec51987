//! A constant-velocity Kalman filter that observes position.

use glam::{DMat2, dvec2};

use crate::{Fix, Seconds, Vec3};

/// The filter's assumptions, as standard deviations on each axis.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseModel {
    /// Of the target's acceleration, in metres per second squared.
    pub acceleration: f64,
    /// Of an observed position, in metres.
    pub position: f64,
}

/// The estimate of one node's motion.
///
/// The axes have the same noise and are observed together, so they share one 2 × 2 covariance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KalmanFilter {
    /// The state at the last observation, to extrapolate from.
    pub estimate: Fix,
    /// Of position and velocity on any one axis.
    pub covariance: DMat2,
}

impl KalmanFilter {
    /// Starts from a node's first fix.
    #[inline]
    pub fn new(fix: &Fix, noise: NoiseModel) -> Self {
        Self {
            estimate: *fix,
            covariance: DMat2::from_diagonal(dvec2(noise.position * noise.position, 1.0)),
        }
    }

    /// Runs the prediction and update steps with the `position` measured at `time`.
    #[inline]
    pub fn update(&mut self, time: Seconds, position: Vec3, noise: NoiseModel) {
        let time_step = time - self.estimate.time;
        // MP-QGRD's equations 4 and 5. F·P·Fᵀ is multiplied out, since this runs for every beacon.
        let predicted = self.estimate.extrapolate(time);
        let (previous, process_noise_gain) = (
            &self.covariance,
            dvec2(time_step * time_step / 2.0, time_step) * noise.acceleration,
        );
        let off_diagonal = previous.y_axis.x + time_step * previous.y_axis.y;
        let cross_covariance = dvec2(
            previous.x_axis.x + time_step * (previous.y_axis.x + off_diagonal),
            off_diagonal,
        ) + process_noise_gain * process_noise_gain.x;
        let velocity_variance = previous.y_axis.y + process_noise_gain.y * process_noise_gain.y;
        // Equations 6 to 8, with H = (1, 0); `cross_covariance` is P·Hᵀ.
        let gain = cross_covariance / (cross_covariance.x + noise.position * noise.position);
        let innovation = position - predicted;
        self.estimate = Fix {
            time,
            position: predicted + innovation * gain.x,
            velocity: self.estimate.velocity + innovation * gain.y,
        };
        let first_column = cross_covariance * (1.0 - gain.x);
        self.covariance = DMat2::from_cols(
            first_column,
            dvec2(
                first_column.y,
                velocity_variance - gain.y * cross_covariance.y,
            ),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;

    #[test]
    fn update_matches_hand_calculation() {
        let mut track = KalmanFilter {
            estimate: Fix {
                velocity: Vec3::X * 10.0,
                ..Fix::default()
            },
            covariance: DMat2::from_diagonal(dvec2(4.0, 1.0)),
        };
        let noise = NoiseModel {
            acceleration: 1.0,
            position: 1.0,
        };
        // The prediction is 10 with a variance of 5.25, so the gain is (0.84, 0.24).
        track.update(1.0, Vec3::new(12.0, 0.0, 0.0), noise);
        assert_close(track.estimate.position.x, 11.68);
        assert_close(track.estimate.velocity.x, 10.48);
        let covariance = DMat2::from_cols_array(&[0.84, 0.24, 0.24, 1.64]);
        assert!(track.covariance.abs_diff_eq(covariance, 1e-9));
    }
}

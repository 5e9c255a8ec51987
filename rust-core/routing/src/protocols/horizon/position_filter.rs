//! A node's estimate of its own position.

use crate::{Context, Fix};

/// A Kalman filter: dead reckoning from the measured velocity, corrected by each GPS fix.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PositionFilter {
    pub estimate: Fix,
    /// The position variance on each axis; `None` before the first fix.
    variance: Option<f64>,
}

impl PositionFilter {
    /// Fixes less than this many seconds apart have correlated errors.
    const MIN_UPDATE_INTERVAL: f64 = 0.1;
    /// The growth of the position variance under dead reckoning, in square metres per second.
    const PROCESS_NOISE: f64 = 1.0;

    /// Reads the GPS and returns the estimate for the current time.
    #[inline]
    pub fn update(&mut self, context: &Context<'_>, smoothing: bool) -> Fix {
        let environment = context.environment();
        let measurement_variance = environment.gps_noise * environment.gps_noise;
        let elapsed = context.now() - self.estimate.time;
        let Some(variance) = self
            .variance
            .filter(|_| smoothing && measurement_variance > 0.0)
        else {
            (self.estimate, self.variance) = (context.fix(), Some(measurement_variance));
            return self.estimate;
        };
        if elapsed < Self::MIN_UPDATE_INTERVAL {
            return Fix {
                time: context.now(),
                position: self.estimate.extrapolate(context.now()),
                ..self.estimate
            };
        }
        let measured = context.fix();
        let predicted =
            self.estimate.position + (self.estimate.velocity + measured.velocity) * (elapsed / 2.0);
        // A velocity change is assumed to be uniformly distributed over the interval.
        let manoeuvre_variance =
            (measured.velocity - self.estimate.velocity).length_squared() / 12.0;
        let velocity_variance = environment.gps_velocity_noise * environment.gps_velocity_noise;
        let variance = variance
            + Self::PROCESS_NOISE * elapsed
            + (manoeuvre_variance + velocity_variance) * elapsed * elapsed;
        let gain = variance / (variance + measurement_variance);
        self.variance = Some(variance * (1.0 - gain));
        self.estimate = Fix {
            position: predicted + (measured.position - predicted) * gain,
            ..measured
        };
        self.estimate
    }
}

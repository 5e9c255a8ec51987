//! Gauss-Markov mobility in three dimensions, in the form that ns-3 uses.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use rand::RngExt;
use rand_distr::StandardNormal;

use super::geometry::{draw_heading, draw_point, to_unit_vector};
use super::model::{Model, ModelEntry};
use super::reflection::{ReflectingPath, estimate_reflection_rate};
use crate::error::Result;
use crate::random::StreamFactory;
use crate::spec::MovementSpec;
use crate::trajectory::Trajectory;
use crate::uniform_range::UniformRange;
use crate::validation::{MAX_SPEED, check_range};
use crate::vector::Vec3;

pub(super) const ENTRY: ModelEntry = ModelEntry {
    name: "gauss-markov",
    keys: &[
        "step",
        "memory",
        "speed_sigma",
        "heading_sigma",
        "pitch_sigma",
    ],
    build,
};

/// Each step, speed, heading and pitch become αx + (1 − α)·mean + √(1 − α²)·noise.
#[derive(Debug)]
struct GaussMarkov {
    area: Vec3,
    mean_speed: UniformRange,
    step: f64,
    alpha: f64,
    /// Defaults to a tenth of the node's mean speed.
    speed_sigma: Option<f64>,
    heading_sigma: f64,
    pitch_sigma: f64,
}

fn build(spec: &MovementSpec) -> Result<Arc<dyn Model>> {
    let area = spec.validate_area()?;
    let speed_sigma = spec
        .speed_sigma
        .map(|sigma| check_range("speed_sigma", sigma, 0.0..=MAX_SPEED));
    let pitch_sigma = check_range(
        "pitch_sigma",
        spec.pitch_sigma.unwrap_or(0.02),
        0.0..=FRAC_PI_2,
    )?;
    Ok(Arc::new(GaussMarkov {
        area,
        mean_speed: spec.validate_speed()?,
        step: spec.validate_step(1.0)?,
        alpha: check_range("memory", spec.memory.unwrap_or(0.85), 0.0..=1.0)?,
        speed_sigma: speed_sigma.transpose()?,
        heading_sigma: check_range(
            "heading_sigma",
            spec.heading_sigma.unwrap_or(0.4),
            0.0..=TAU,
        )?,
        pitch_sigma: if area.z > 0.0 { pitch_sigma } else { 0.0 },
    }))
}

impl Model for GaussMarkov {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        let stream = &mut streams(node as u64);
        let steps = (until / self.step).ceil() as usize;
        let mut path = ReflectingPath::new(self.area, draw_point(self.area, stream), steps);
        let (mean_speed, mean_heading) = (self.mean_speed.draw(stream), draw_heading(stream));
        let speed_sigma = self.speed_sigma.unwrap_or(0.1 * mean_speed);
        let sigmas = [speed_sigma, self.heading_sigma, self.pitch_sigma];
        let mut draw_noise = |sigma: f64| sigma * stream.sample::<f64, _>(StandardNormal);
        let noise_scale = (1.0 - self.alpha * self.alpha).sqrt();

        // Starting from the stationary distribution avoids a warm-up period.
        let mut deviations = sigmas.map(&mut draw_noise);
        for step in 1..=steps {
            let [speed, heading, pitch] = deviations;
            let velocity =
                to_unit_vector(mean_heading + heading, pitch) * (mean_speed + speed).max(0.0);
            path.advance(velocity, step as f64 * self.step);
            for (deviation, sigma) in deviations.iter_mut().zip(sigmas) {
                *deviation = self.alpha * *deviation + noise_scale * draw_noise(sigma);
            }
        }
        path.into_trajectory()
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        let speed = self.mean_speed.high + self.speed_sigma.unwrap_or(0.0);
        1.0 / self.step + estimate_reflection_rate(self.area, speed)
    }
}

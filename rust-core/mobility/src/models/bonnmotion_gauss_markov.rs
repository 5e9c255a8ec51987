//! What BonnMotion calls Gauss-Markov: speed and heading take Gaussian steps and have no mean.

use std::f64::consts::{FRAC_PI_8, TAU};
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
    name: "bonnmotion-gauss-markov",
    keys: &["step", "speed_sigma", "heading_sigma"],
    build,
};

#[derive(Debug)]
struct BonnMotionGaussMarkov {
    area: Vec3,
    speed: UniformRange,
    step: f64,
    speed_sigma: f64,
    heading_sigma: f64,
}

fn build(spec: &MovementSpec) -> Result<Arc<dyn Model>> {
    Ok(Arc::new(BonnMotionGaussMarkov {
        area: spec.validate_area()?,
        speed: spec.validate_speed()?,
        step: spec.validate_step(2.5)?,
        speed_sigma: check_range(
            "speed_sigma",
            spec.speed_sigma.unwrap_or(0.5),
            0.0..=MAX_SPEED,
        )?,
        heading_sigma: check_range(
            "heading_sigma",
            spec.heading_sigma.unwrap_or(FRAC_PI_8),
            0.0..=TAU,
        )?,
    }))
}

impl Model for BonnMotionGaussMarkov {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        let stream = &mut streams(node as u64);
        let steps = (until / self.step).ceil() as usize;
        let mut path = ReflectingPath::new(self.area, draw_point(self.area, stream), steps);
        let (mut speed, mut heading) = (self.speed.draw(stream), draw_heading(stream));
        let mut draw_noise = |sigma: f64| sigma * stream.sample::<f64, _>(StandardNormal);
        for step in 1..=steps {
            path.advance(
                to_unit_vector(heading, 0.0) * speed,
                step as f64 * self.step,
            );
            speed = (speed + draw_noise(self.speed_sigma)).clamp(self.speed.low, self.speed.high);
            heading += draw_noise(self.heading_sigma);
        }
        path.into_trajectory()
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        1.0 / self.step + estimate_reflection_rate(self.area, self.speed.high)
    }
}

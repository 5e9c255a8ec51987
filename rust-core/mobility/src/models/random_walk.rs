//! Random walk: a new direction and speed at every step.

use std::sync::Arc;

use super::geometry::{draw_direction, draw_point};
use super::model::{Model, ModelEntry};
use super::reflection::{ReflectingPath, estimate_reflection_rate};
use crate::error::Result;
use crate::random::StreamFactory;
use crate::spec::MovementSpec;
use crate::trajectory::Trajectory;
use crate::uniform_range::UniformRange;
use crate::vector::Vec3;

pub(super) const ENTRY: ModelEntry = ModelEntry {
    name: "random-walk",
    keys: &["step"],
    build,
};

#[derive(Debug)]
struct RandomWalk {
    area: Vec3,
    speed: UniformRange,
    step: f64,
}

fn build(spec: &MovementSpec) -> Result<Arc<dyn Model>> {
    Ok(Arc::new(RandomWalk {
        area: spec.validate_area()?,
        speed: spec.validate_speed()?,
        step: spec.validate_step(10.0)?,
    }))
}

impl Model for RandomWalk {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        let stream = &mut streams(node as u64);
        let steps = (until / self.step).ceil() as usize;
        let mut path = ReflectingPath::new(self.area, draw_point(self.area, stream), steps);
        for step in 1..=steps {
            let velocity = draw_direction(self.area, stream) * self.speed.draw(stream);
            path.advance(velocity, step as f64 * self.step);
        }
        path.into_trajectory()
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        1.0 / self.step + estimate_reflection_rate(self.area, self.speed.high)
    }
}

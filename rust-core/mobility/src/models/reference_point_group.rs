//! Reference point group mobility (RPGM): members move randomly around a reference point that
//! follows the random waypoint model.

use std::sync::Arc;

use rand::RngExt;

use super::geometry::draw_direction;
use super::model::{Model, ModelEntry, create_group_stream};
use super::random_waypoint::RandomWaypoint;
use crate::error::Result;
use crate::limits::MAX_COORDINATE;
use crate::random::{Stream, StreamFactory};
use crate::spec::MovementSpec;
use crate::trajectory::Trajectory;
use crate::validation::check_range;
use crate::vector::Vec3;

pub(super) const ENTRY: ModelEntry = ModelEntry {
    name: "rpgm",
    keys: &["groups", "radius", "pause", "steady"],
    build,
};

/// The maximum speed of a member relative to its reference point, as a fraction of that point's
/// speed.
const MAX_RELATIVE_SPEED_RATIO: f64 = 0.5;

#[derive(Debug)]
struct ReferencePointGroup {
    reference: RandomWaypoint,
    group_count: usize,
    radius: f64,
}

fn build(spec: &MovementSpec) -> Result<Arc<dyn Model>> {
    Ok(Arc::new(ReferencePointGroup {
        reference: RandomWaypoint::new(spec)?,
        group_count: spec.validate_groups()?,
        radius: check_range("radius", spec.radius.unwrap_or(50.0), 0.0..=MAX_COORDINATE)?,
    }))
}

impl ReferencePointGroup {
    fn draw_offset(&self, stream: &mut Stream) -> Vec3 {
        draw_direction(self.reference.area, stream) * self.radius * stream.random::<f64>()
    }
}

impl Model for ReferencePointGroup {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        let group_stream = &mut create_group_stream(node % self.group_count, streams);
        let mut path = self.reference.generate_path(until, group_stream);
        let stream = &mut streams(node as u64);
        let (mut offset, mut previous) = (self.draw_offset(stream), path[0].position);
        for point in &mut path {
            let max_displacement = MAX_RELATIVE_SPEED_RATIO * (point.position - previous).length();
            let displacement = self.draw_offset(stream) - offset;
            offset += displacement * (max_displacement / displacement.length()).min(1.0);
            previous = point.position;
            point.position = (previous + offset).max(Vec3::ZERO).min(self.reference.area);
        }
        Trajectory::new(path)
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        self.reference.estimate_waypoint_rate()
    }
}

//! A mission swarm: formations fly to one square after another and survey it in lanes.

use std::sync::Arc;

use rand::RngExt;

use super::geometry::{append_waypoint, draw_point};
use super::model::{Model, ModelEntry, create_group_stream};
use crate::error::{MovementError, Result};
use crate::limits::MAX_COORDINATE;
use crate::random::{Stream, StreamFactory};
use crate::spec::MovementSpec;
use crate::trajectory::{Trajectory, Waypoint};
use crate::uniform_range::UniformRange;
use crate::validation::{check_range, parse_choice};
use crate::vector::Vec3;

pub(super) const ENTRY: ModelEntry = ModelEntry {
    name: "mission-swarm",
    keys: &["groups", "formation", "spacing", "survey", "pause"],
    build,
};

/// Returns the position of `member` in a formation of `size` nodes, in units of the spacing.
type Shape = fn(member: usize, size: usize) -> [f64; 2];

const SHAPES: &[(&str, Shape)] = &[
    ("grid", |member, size| {
        let columns = (size as f64).sqrt().ceil() as usize;
        [(member % columns) as f64, (member / columns) as f64]
    }),
    ("line", |member, _| [member as f64, 0.0]),
    ("wedge", |member, size| {
        let (column, tip) = (member as f64, (size / 2) as f64);
        [column, tip - (column - tip).abs()].map(|steps| steps * std::f64::consts::FRAC_1_SQRT_2)
    }),
];

#[derive(Debug)]
struct MissionSwarm {
    group_count: usize,
    /// Each member's offset from the formation's south-west corner.
    offsets: Vec<Vec3>,
    /// The box in which that corner keeps the whole formation inside the area.
    corner_bounds: Vec3,
    /// The part of `corner_bounds` that one survey covers.
    survey_size: Vec3,
    lane_width: f64,
    speed: UniformRange,
    pause: UniformRange,
}

fn build(spec: &MovementSpec) -> Result<Arc<dyn Model>> {
    let (area, groups) = (spec.validate_area()?, spec.validate_groups()?);
    let shape = parse_choice(
        "formation",
        spec.formation.as_deref().unwrap_or("grid"),
        SHAPES,
    )?;
    let spacing = check_range(
        "spacing",
        spec.spacing.unwrap_or(50.0),
        0.1..=MAX_COORDINATE,
    )?;
    let size = spec.validate_count()?.div_ceil(groups);
    let offsets: Vec<_> = (0..size)
        .map(|member| shape(member, size))
        .map(|[x, y]| Vec3::new(x, y, 0.0) * spacing)
        .collect();
    let extent = offsets
        .iter()
        .fold(Vec3::ZERO, |maximum, offset| maximum.max(*offset));
    let corner_bounds = area - extent;
    if corner_bounds.truncate().min_element() < 1.0 {
        let message = format!(
            "a formation of {size} spans {:.0} x {:.0} m and does not fit in the area; use more groups, \
             less spacing or a larger area",
            extent.x, extent.y
        );
        return Err(MovementError::new("area", message));
    }
    let side = check_range(
        "survey",
        spec.survey.unwrap_or(area.truncate().min_element() / 3.0),
        0.0..=MAX_COORDINATE,
    )?;
    Ok(Arc::new(MissionSwarm {
        group_count: groups,
        offsets,
        corner_bounds,
        survey_size: Vec3::new(side, side, 0.0).min(corner_bounds / 2.0),
        lane_width: extent.x + spacing,
        speed: spec.validate_speed()?.with_positive_minimum(),
        pause: spec.validate_pause()?,
    }))
}

impl MissionSwarm {
    /// Draws a survey and returns the endpoints of its north-south lanes, in flight order.
    fn draw_lane_endpoints(&self, stream: &mut Stream) -> impl Iterator<Item = Vec3> + use<> {
        let corner = draw_point(self.corner_bounds - self.survey_size, stream);
        let (width, length) = (self.lane_width, self.survey_size.y);
        let lanes = (self.survey_size.x / width) as usize + 1;
        let first_end = usize::from(stream.random::<bool>());
        (0..2 * lanes).map(move |turn| {
            let end = (first_end + turn.div_ceil(2)) % 2;
            corner + Vec3::new((turn / 2) as f64 * width, end as f64 * length, 0.0)
        })
    }
}

impl Model for MissionSwarm {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        let stream = &mut create_group_stream(node % self.group_count, streams);
        let mut position = draw_point(self.corner_bounds, stream);
        let mut path = vec![Waypoint {
            time: 0.0,
            position,
        }];
        let is_moving =
            |path: &[Waypoint]| self.speed.high > 0.0 && path[path.len() - 1].time < until;
        while is_moving(&path) {
            let speed = self.speed.draw(stream);
            for turn in self.draw_lane_endpoints(stream) {
                if !is_moving(&path) {
                    break;
                }
                append_waypoint(&mut path, turn, (turn - position).length() / speed);
                position = turn;
            }
            append_waypoint(&mut path, position, self.pause.draw(stream));
        }
        for point in &mut path {
            point.position += self.offsets[node / self.group_count];
        }
        Trajectory::new(path)
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        let transit = (self.corner_bounds - self.survey_size).max_element() / 3.0;
        3.0 * self.speed.high / transit.min(self.lane_width + self.survey_size.y)
    }
}

//! Buses that travel back and forth along fixed lines on a street grid.

use std::ops::Range;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};

use super::geometry::append_waypoint;
use super::model::{Model, ModelEntry};
use crate::clock::parse_time_of_day;
use crate::error::{MovementError, Result};
use crate::limits::MAX_COORDINATE;
use crate::random::{Stream, StreamFactory};
use crate::spec::MovementSpec;
use crate::timestamp::SECONDS_PER_DAY;
use crate::trajectory::{Trajectory, Waypoint};
use crate::uniform_range::UniformRange;
use crate::validation::check_range;
use crate::vector::Vec3;

pub(super) const ENTRY: ModelEntry = ModelEntry {
    name: "bus-lines",
    keys: &["lines", "block", "layout", "pause", "start", "off_peak"],
    build,
};

const MAX_LINES: f64 = 1000.0;
const MAX_BLOCKS: f64 = 1000.0;

#[derive(Debug)]
struct BusLines {
    lines: Vec<Line>,
    block_size: f64,
    speed: UniformRange,
    pause: UniformRange,
    time_of_day: f64,
    off_peak: f64,
}

#[derive(Debug)]
struct Line {
    /// The crossings from one terminus to the other.
    stops: Vec<Vec3>,
    /// The time of day at which all its buses run.
    peak_time: f64,
}

fn build(spec: &MovementSpec) -> Result<Arc<dyn Model>> {
    let area = spec.validate_area()?;
    let block = check_range("block", spec.block.unwrap_or(250.0), 1.0..=MAX_COORDINATE)?;
    let blocks = area.truncate() / block;
    if blocks.min_element() < 1.0 || blocks.max_element() > MAX_BLOCKS {
        let message =
            format!("each side of the area must be 1 to {MAX_BLOCKS} blocks of {block} m");
        return Err(MovementError::new("block", message));
    }
    let default_count = spec.validate_count()?.div_ceil(10).min(MAX_LINES as usize);
    let count = spec.lines.unwrap_or(default_count);
    check_range("lines", count as f64, 1.0..=MAX_LINES)?;
    let layout = &mut Stream::seed_from_u64(spec.layout.unwrap_or(1));
    let blocks = [blocks.x as i32, blocks.y as i32];
    Ok(Arc::new(BusLines {
        lines: (0..count)
            .map(|line| Line::draw(line % 2, blocks, block, layout))
            .collect(),
        block_size: block,
        speed: spec.validate_speed()?.with_positive_minimum(),
        pause: spec.validate_pause()?,
        time_of_day: spec
            .start
            .as_ref()
            .map_or(Ok(SECONDS_PER_DAY / 2.0), parse_time_of_day)?,
        off_peak: check_range("off_peak", spec.off_peak.unwrap_or(0.0), 0.0..=1.0)?,
    }))
}

impl Line {
    /// Draws a line that crosses the grid along `axis` and changes street twice.
    fn draw(axis: usize, blocks: [i32; 2], block: f64, layout: &mut Stream) -> Self {
        let (length, width) = (blocks[axis], blocks[1 - axis]);
        let mut changes = [0; 2].map(|_| layout.random_range(0..=length));
        changes.sort_unstable();
        let streets = [0; 3].map(|_| layout.random_range(0..=width));
        let mut current = [0, streets[0]];
        let mut crossings = vec![current];
        for (street, end) in streets.into_iter().zip([changes[0], changes[1], length]) {
            // A section of zero length would make the line reverse on one street.
            if end == current[0] {
                continue;
            }
            for (moving_axis, target) in [(1, street), (0, end)] {
                while current[moving_axis] != target {
                    current[moving_axis] += (target - current[moving_axis]).signum();
                    crossings.push(current);
                }
            }
        }
        let to_position = |crossing: [i32; 2]| {
            Vec3::new(crossing[axis].into(), crossing[1 - axis].into(), 0.0) * block
        };
        Self {
            stops: crossings.into_iter().map(to_position).collect(),
            peak_time: SECONDS_PER_DAY * layout.random::<f64>(),
        }
    }
}

impl BusLines {
    /// Whether `node` serves the trip that departs at `time`.
    fn is_in_service(&self, node: usize, line: &Line, time: f64) -> bool {
        let phase =
            std::f64::consts::TAU * (self.time_of_day + time - line.peak_time) / SECONDS_PER_DAY;
        let inactive_fraction = self.off_peak * (1.0 - libm::cos(phase)) / 2.0;
        // Steps of the golden ratio spread any number of buses evenly over 0..1.
        let rank = ((node / self.lines.len()) as f64 * 0.618_033_988_749_895).fract();
        rank <= 1.0 - inactive_fraction
    }
}

impl Model for BusLines {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        let stream = &mut streams(node as u64);
        let line = &self.lines[node % self.lines.len()];
        let blocks = line.stops.len() - 1;
        let stop = |step: usize| line.stops[blocks - (step % (2 * blocks)).abs_diff(blocks)];
        let mut step = stream.random_range(0..2 * blocks as u32) as usize;
        if self.speed.high == 0.0 {
            return Trajectory::fixed(stop(step));
        }
        let mut travel_time = self.block_size / self.speed.draw(stream);
        let mut path = vec![Waypoint {
            time: -travel_time * stream.random::<f64>(),
            position: stop(step),
        }];
        let mut presence: Vec<Range<f64>> = Vec::new();
        let mut is_active = self.is_in_service(node, line, 0.0);
        let mut active_since = f64::NEG_INFINITY;
        while path[path.len() - 1].time < until {
            step += 1;
            append_waypoint(&mut path, stop(step), travel_time);
            append_waypoint(&mut path, stop(step), self.pause.draw(stream));
            travel_time = self.block_size / self.speed.draw(stream);
            let now = path[path.len() - 1].time;
            if step.is_multiple_of(blocks) && is_active != self.is_in_service(node, line, now) {
                presence.extend(is_active.then_some(active_since..now));
                (is_active, active_since) = (!is_active, now);
            }
        }
        presence.extend(is_active.then_some(active_since..f64::INFINITY));
        Trajectory::new(path).with_presence(presence)
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        2.0 * self.speed.high / self.block_size
    }

    fn get_time_of_day(&self) -> Option<f64> {
        Some(self.time_of_day)
    }
}

//! Clips a track to a time interval and a window, and converts it to a trajectory.

use std::ops::{Range, RangeInclusive};

use super::data::Track;
use crate::error::Result;
use crate::frame::LocalFrame;
use crate::trajectory::{Trajectory, Waypoint};
use crate::vector::Vec3;

/// Times closer to 0 than this are set to 0: the speed of so short a leg could overflow.
const TIME_EPSILON: f64 = 1e-9;

impl Track {
    /// Clips and projects the track. The error is a position outside the range of `frame`.
    pub(super) fn into_trajectory(
        mut self,
        start: f64,
        required_interval: &RangeInclusive<f64>,
        window: Option<[f64; 4]>,
        frame: Option<LocalFrame>,
    ) -> Result<Trajectory, Vec3> {
        for point in self.paths.iter_mut().flatten() {
            point.time -= start;
            if point.time.abs() < TIME_EPSILON {
                point.time = 0.0;
            }
        }
        let (from, mut to) = (*required_interval.start(), *required_interval.end());
        if let (true, [path]) = (self.is_persistent, &mut self.paths[..]) {
            let (first, last) = (path[0], path[path.len() - 1]);
            to = to.min(last.time.max(from + 1.0));
            if first.time > from {
                path.insert(
                    0,
                    Waypoint {
                        time: from,
                        ..first
                    },
                );
            }
            if last.time < to {
                path.push(Waypoint { time: to, ..last });
            }
        }
        let [west, south, east, north] = window.unwrap_or([f64::MIN, f64::MIN, f64::MAX, f64::MAX]);
        let bounds = [from..=to, west..=east, south..=north];
        let mut waypoints: Vec<Waypoint> = Vec::new();
        let mut presence: Vec<Range<f64>> = Vec::new();
        for mut subpath in self.paths.iter().flat_map(|path| clip_path(path, &bounds)) {
            for Waypoint { position, .. } in subpath.iter_mut().filter(|_| frame.is_some()) {
                let projected = frame.and_then(|frame| frame.project(position.x, position.y));
                [position.x, position.y] = projected.ok_or(*position)?;
            }
            let presence_interval = subpath[0].time..subpath[subpath.len() - 1].time;
            // An absent node stays at its exit position, and jumps to its re-entry position.
            waypoints.extend(waypoints.last().map(|&exit_point| Waypoint {
                time: presence_interval.start,
                ..exit_point
            }));
            waypoints.append(&mut subpath);
            presence.push(presence_interval);
        }
        if self.is_persistent {
            for presence_interval in &mut presence {
                presence_interval.start = if presence_interval.start <= from {
                    f64::NEG_INFINITY
                } else {
                    presence_interval.start
                };
                presence_interval.end = if presence_interval.end >= to {
                    f64::INFINITY
                } else {
                    presence_interval.end
                };
            }
        }
        let trajectory = if waypoints.is_empty() {
            Trajectory::fixed(Vec3::ZERO)
        } else {
            Trajectory::new(waypoints)
        };
        Ok(trajectory.with_presence(presence))
    }
}

/// Makes `trajectory` absent outside `interval`.
pub(super) fn restrict_presence(trajectory: Trajectory, interval: Range<f64>) -> Trajectory {
    let intervals = trajectory.presence().iter();
    let presence = intervals
        .map(|presence_interval| {
            presence_interval.start.max(interval.start)..presence_interval.end.min(interval.end)
        })
        .filter(|presence_interval| !presence_interval.is_empty())
        .collect();
    trajectory.with_presence(presence)
}

/// Returns the parts of `path` with non-zero duration whose time, x and y lie within `bounds`.
fn clip_path(path: &[Waypoint], bounds: &[RangeInclusive<f64>; 3]) -> Vec<Vec<Waypoint>> {
    let mut subpaths: Vec<Vec<Waypoint>> = Vec::new();
    let mut is_open = false;
    for leg in path.windows(2) {
        let Some([entry, exit]) = clip_leg(leg[0], leg[1], bounds) else {
            is_open = false;
            continue;
        };
        match subpaths.last_mut() {
            Some(subpath) if is_open => subpath.push(exit),
            _ => subpaths.push(vec![entry, exit]),
        }
        is_open = exit == leg[1];
    }
    subpaths.retain(|subpath| subpath[0].time < subpath[subpath.len() - 1].time);
    subpaths
}

/// Clips a leg to a box with the Liang-Barsky algorithm.
fn clip_leg(
    from: Waypoint,
    to: Waypoint,
    bounds: &[RangeInclusive<f64>; 3],
) -> Option<[Waypoint; 2]> {
    let axes = |point: Waypoint| [point.time, point.position.x, point.position.y];
    let (mut entry, mut exit) = (0.0, 1.0);
    for ((from, to), allowed) in axes(from).into_iter().zip(axes(to)).zip(bounds) {
        if from.max(to) < *allowed.start() || from.min(to) > *allowed.end() {
            return None;
        }
        let fraction =
            |end: f64| (end.clamp(*allowed.start(), *allowed.end()) - from) / (to - from);
        if from != to {
            (entry, exit) = (fraction(from).max(entry), fraction(to).min(exit));
        }
    }
    // Snap to the time bound, so that rounding cannot make a node absent at the start.
    let interpolate_at = |fraction: f64| {
        let point = from.interpolate(to, fraction);
        let mut ends = [*bounds[0].start(), *bounds[0].end()].into_iter();
        let crossed =
            ends.find(|&end| from.time < end && end < to.time && (end - point.time).abs() < 1e-6);
        Waypoint {
            time: crossed
                .filter(|_| fraction > 0.0 && fraction < 1.0)
                .unwrap_or(point.time),
            ..point
        }
    };
    (entry <= exit).then(|| [entry, exit].map(interpolate_at))
}

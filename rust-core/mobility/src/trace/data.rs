//! The contents of a trace file, in its own coordinates and on its own clock.

use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use super::datum::Datum;
use super::errors::{describe_waypoint_limit, file_error};
use super::report::TraceReport;
use crate::clock::Clock;
use crate::error::{MovementError, Result};
use crate::frame::is_likely_degrees;
use crate::limits::{MAX_COORDINATE, MAX_WAYPOINTS};
use crate::spec::MovementSpec;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

/// The maximum absolute value of a time, in seconds.
const MAX_TIME: f64 = 1e11;

/// One node of a trace.
#[derive(Debug, Default)]
pub(super) struct Track {
    pub(super) name: Option<String>,
    /// One path per continuous interval of presence, in time order.
    pub(super) paths: Vec<Vec<Waypoint>>,
    /// Whether it is also present, stationary, before and after its only path.
    pub(super) is_persistent: bool,
    /// The interval outside which it is absent. Unlike a gap in `paths`, it never removes the node
    /// from the group, so it does not change node IDs.
    pub(super) active_interval: Option<Range<f64>>,
    /// The height above sea level of the ground that its heights count from, if known.
    pub(super) ground_elevation: Option<f64>,
}

impl Track {
    pub(super) fn always_present(name: Option<String>, waypoints: Vec<Waypoint>) -> Self {
        Self {
            name,
            paths: vec![waypoints],
            is_persistent: true,
            ..Self::default()
        }
    }
}

/// A file's nodes, in its own coordinates and on its own clock.
#[derive(Debug, Default)]
pub(crate) struct Trace {
    pub(super) tracks: Vec<Track>,
    /// Whether x and y are longitude and latitude.
    pub(super) is_degrees: bool,
    /// Its south-west corner, if the tracks that were read may not reach it.
    pub(super) south_west_corner: Option<[f64; 2]>,
    pub(super) datum: Datum,
    pub(super) clock: Clock,
    /// Its time at t = 0, if already determined.
    pub(super) start: Option<f64>,
    /// Its end, if that comes before its last waypoint.
    pub(super) end: Option<f64>,
    /// The time that a run may pass only with `allow_past_end`, if the format has such a limit.
    pub(super) simulation_time_limit: Option<f64>,
    pub(super) report: TraceReport,
    pub(super) path: PathBuf,
    pub(super) spec: MovementSpec,
}

impl Trace {
    pub fn iter_waypoints(&self) -> impl Iterator<Item = &Waypoint> {
        self.tracks
            .iter()
            .flat_map(|track| track.paths.iter().flatten())
    }

    /// Returns the times of the first and last waypoints.
    pub(super) fn get_time_range(&self) -> Option<RangeInclusive<f64>> {
        let paths = || self.tracks.iter().flat_map(|track| &track.paths);
        let first = paths().map(|path| path[0].time).reduce(f64::min)?;
        Some(
            first
                ..=paths()
                    .map(|path| path[path.len() - 1].time)
                    .fold(first, f64::max),
        )
    }

    /// Makes the first fix t = 0 unless `start` is set. For a clock that counts from a device's boot.
    pub(super) fn start_at_first_fix(&mut self, spec: &MovementSpec) {
        if self.clock == Clock::Elapsed && spec.start.is_none() {
            self.start = self.get_time_range().map(|range| *range.start());
        }
    }

    /// The time of the last waypoint, or `None` if no node ever moves.
    pub(super) fn get_movement_end(&self) -> Option<f64> {
        let paths = self.tracks.iter().flat_map(|track| &track.paths);
        let mut legs = paths.flat_map(|path| path.windows(2));
        let has_movement = legs.any(|leg| leg[0].position != leg[1].position);
        self.get_time_range()
            .filter(|_| has_movement)
            .map(|range| *range.end())
    }

    /// Returns the bounding box as west, south, east and north.
    pub(super) fn compute_extent(&self) -> [f64; 4] {
        let empty_extent = [f64::MAX, f64::MAX, f64::MIN, f64::MIN];
        self.iter_waypoints().fold(
            empty_extent,
            |[west, south, east, north], Waypoint { position, .. }| {
                [
                    west.min(position.x),
                    south.min(position.y),
                    east.max(position.x),
                    north.max(position.y),
                ]
            },
        )
    }

    /// The south-west corner of its window, or else of its data, if it is in degrees.
    pub fn get_south_west_corner(&self) -> Option<[f64; 2]> {
        self.is_degrees.then(|| {
            if let Some([west, south, ..]) = self.spec.window {
                return [west, south];
            }
            let [west, south, ..] = self.compute_extent();
            let [longitude, latitude] = self.south_west_corner.unwrap_or([west, south]);
            [west.min(longitude), south.min(latitude)]
        })
    }

    pub(super) fn check_window(&self) -> Result<()> {
        let Some([west, south, east, north]) = self.spec.window else {
            return Ok(());
        };
        let is_valid_in_degrees =
            west >= -180.0 && east <= 180.0 && south >= -90.0 && north <= 90.0;
        if west < east && south < north && (is_valid_in_degrees || !self.is_degrees) {
            return Ok(());
        }
        let unit = if self.is_degrees { "degrees" } else { "metres" };
        let message = format!("must be [west, south, east, north], in {unit} as the trace is");
        Err(MovementError::new("window", message))
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        let is_out_of_range = |point: &&Waypoint| {
            !(point.time.abs() <= MAX_TIME
                && point
                    .position
                    .abs()
                    .cmple(Vec3::splat(MAX_COORDINATE))
                    .all())
        };
        let cause = if self.get_time_range().is_none() {
            "contains no movement".into()
        } else if self.iter_waypoints().count() > MAX_WAYPOINTS {
            describe_waypoint_limit()
        } else if let Some(Waypoint { time, position }) =
            self.iter_waypoints().find(is_out_of_range)
        {
            format!(
                "has a node at {:?} at {time:?} s; the limits are {MAX_COORDINATE:e} m and {MAX_TIME:e} s",
                position.to_array()
            )
        } else {
            return Ok(());
        };
        Err(file_error(&self.path, cause))
    }
}

/// Returns an error if x and y look like degrees. For traces whose unit is not specified.
pub(super) fn reject_likely_degrees(trace: &Trace, path: &Path) -> Result<()> {
    if is_likely_degrees(trace.compute_extent()) {
        return Err(file_error(
            path,
            "x and y may be longitude and latitude; set `units` to degrees or metres",
        ));
    }
    Ok(())
}

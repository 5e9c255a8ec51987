//! The zero of a trace's heights, and the conversion of a scenario's traces to a common one.

use super::data::Trace;
use super::errors::file_error;
use crate::error::{MovementError, Result};
use crate::validation::{check_range, parse_choice};

/// The minimum elevation, in metres, at which heights of an unspecified datum are ambiguous.
const MIN_AMBIGUOUS_ELEVATION: f64 = 50.0;

/// The zero of heights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Datum {
    /// The file does not state it.
    #[default]
    Unspecified,
    /// The ground or the take-off point; also the datum of a file without heights.
    Ground,
    SeaLevel,
}

impl Trace {
    /// Applies the keys `datum` and `ground_elevation`.
    pub(super) fn apply_datum_keys(&mut self) -> Result<()> {
        if self.datum == Datum::Unspecified
            && self.iter_waypoints().all(|point| point.position.z == 0.0)
        {
            self.datum = Datum::Ground;
        }
        if let Some(name) = &self.spec.datum {
            self.datum = parse_choice(
                "datum",
                name,
                &[("sea-level", Datum::SeaLevel), ("ground", Datum::Ground)],
            )?;
        }
        if let Some(elevation) = self.spec.ground_elevation {
            check_range("ground_elevation", elevation, -500.0..=9000.0)?;
            if self.datum == Datum::SeaLevel {
                return Err(MovementError::new(
                    "ground_elevation",
                    "does not apply, because the trace's heights are above sea level",
                ));
            }
            self.tracks
                .iter_mut()
                .for_each(|track| track.ground_elevation = Some(elevation));
            self.convert_to_sea_level(None)?;
        }
        Ok(())
    }

    /// Adds each track's ground elevation, or else `default_elevation`, to its heights.
    pub(super) fn convert_to_sea_level(&mut self, default_elevation: Option<f64>) -> Result<()> {
        for track in &mut self.tracks {
            let elevation = track.ground_elevation.or(default_elevation).ok_or_else(|| {
                file_error(&self.path, "its heights count from the ground, and another file's from sea level; set `ground_elevation` to the ground's height above sea level")
            })?;
            track
                .paths
                .iter_mut()
                .flatten()
                .for_each(|point| point.position.z += elevation);
        }
        self.datum = Datum::SeaLevel;
        Ok(())
    }

    fn compute_min_height(&self) -> f64 {
        self.iter_waypoints()
            .map(|point| point.position.z)
            .fold(f64::INFINITY, f64::min)
    }

    pub(super) fn describe_datum(&self) -> &'static str {
        match self.datum {
            Datum::Unspecified => "heights as written",
            Datum::Ground => "heights above the ground",
            Datum::SeaLevel => "heights above sea level",
        }
    }
}

/// Converts all `traces` to heights above sea level if one of them has those. Rejects a trace in
/// degrees whose unspecified datum may differ from the others'. An error has the trace's index.
pub(crate) fn unify_datums(traces: &mut [Option<Trace>]) -> Result<(), (usize, MovementError)> {
    let iter_traces = || traces.iter().flatten();
    let mut tracks = iter_traces().flat_map(|trace| &trace.tracks);
    let ground_elevation = tracks.find_map(|track| track.ground_elevation);
    let sea_level_traces = iter_traces().filter(|trace| trace.datum == Datum::SeaLevel);
    let min_sea_level_height = sea_level_traces
        .map(Trace::compute_min_height)
        .reduce(f64::min);
    for (index, trace) in traces.iter_mut().enumerate() {
        let Some(trace) = trace else { continue };
        let result = match (trace.datum, ground_elevation.or(min_sea_level_height)) {
            (Datum::Ground, _) if min_sea_level_height.is_some() => {
                trace.convert_to_sea_level(ground_elevation)
            }
            (Datum::Unspecified, Some(elevation))
                if trace.is_degrees && elevation > MIN_AMBIGUOUS_ELEVATION =>
            {
                let min_height = trace.compute_min_height();
                let is_likely_sea_level = min_height > elevation / 2.0;
                if is_likely_sea_level == min_sea_level_height.is_some() {
                    continue;
                }
                let cause = format!(
                    "its heights begin at {min_height:.0} m and may have another zero than the other files'; set `datum` to sea-level or ground"
                );
                Err(file_error(&trace.path, cause))
            }
            _ => Ok(()),
        };
        result.map_err(|error| (index, error))?;
    }
    Ok(())
}

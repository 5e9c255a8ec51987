//! Rejects a trace whose heights, span or speeds no vehicle has, whichever reader returned it.

use super::data::Trace;
use super::errors::file_error;
use crate::error::Result;
use crate::frame::compute_metres_per_degree;
use crate::statistics::compute_quantile;
use crate::timestamp::SECONDS_PER_DAY;
use crate::validation::MAX_SPEED;
use crate::vector::Vec3;

/// The range of the median height of a trace in degrees, in metres: from below the lowest land to
/// above the highest balloons.
const HEIGHT_RANGE: std::ops::RangeInclusive<f64> = -1000.0..=50_000.0;

/// The maximum median interval between a node's waypoints, in seconds.
const MAX_INTERVAL: f64 = 30.0 * SECONDS_PER_DAY;

/// The number of legs per path from which the medians are computed.
const SAMPLE_SIZE: usize = 1000;

impl Trace {
    /// `keys` are those that the trace's format accepts; the error names only those.
    pub(super) fn check_plausibility(&self, keys: &[&str]) -> Result<()> {
        let paths = || self.tracks.iter().flat_map(|track| &track.paths);
        let legs = || paths().flat_map(|path| path.windows(2).take(SAMPLE_SIZE));
        let scale = match self.iter_waypoints().next() {
            Some(point) if self.is_degrees => compute_metres_per_degree(point.position.y),
            _ => Vec3::ONE,
        };
        // A leg of a millisecond or less represents a jump.
        let timed_legs = || {
            legs()
                .map(|leg| (leg[1].time - leg[0].time, leg[1].position - leg[0].position))
                .filter(|&(seconds, _)| seconds > 2e-3)
        };
        let moving_legs = || timed_legs().filter(|&(_, displacement)| displacement != Vec3::ZERO);
        let height = compute_quantile(legs().map(|leg| leg[1].position.z), 0.5);
        let interval = compute_quantile(moving_legs().map(|(seconds, _)| seconds), 0.5);
        let speed = compute_quantile(
            moving_legs().map(|(seconds, displacement)| (displacement * scale).length() / seconds),
            0.5,
        );
        let (cause, related_keys): (_, &[_]) = if self.is_degrees
            && !HEIGHT_RANGE.contains(&height)
            && self.spec.height_unit.is_none()
        {
            (
                format!(
                    "the median height is {height:.0} m, so the unit of the heights is misread"
                ),
                &["height_unit", "columns"],
            )
        } else if interval > MAX_INTERVAL && self.spec.time_unit.is_none() {
            (
                format!(
                    "the median leg lasts {:.0} days, so the times are not in seconds",
                    interval / SECONDS_PER_DAY
                ),
                &["time_unit", "format"],
            )
        } else if speed > MAX_SPEED && self.spec.max_speed.is_none() {
            (
                format!(
                    "the median speed is {speed:.0} m/s, so the unit of the times or positions is misread"
                ),
                &["time_unit", "units", "format"],
            )
        } else {
            return Ok(());
        };
        let related_keys = related_keys
            .iter()
            .filter(|&key| *key == "format" || keys.contains(key));
        let advice: Vec<_> = related_keys.map(|key| format!("; check `{key}`")).collect();
        Err(file_error(&self.path, cause + &advice.concat()))
    }
}

//! Random directions and points, and path construction, shared by the models.

use rand::RngExt;

use crate::random::Stream;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

/// Appends a leg to `position` that lasts `seconds`, unless `seconds` is 0.
pub(super) fn append_waypoint(path: &mut Vec<Waypoint>, position: Vec3, seconds: f64) {
    if seconds > 0.0 {
        let time = path.last().map_or(0.0, |last| last.time) + seconds;
        path.push(Waypoint { time, position });
    }
}

/// Draws a unit vector uniformly; it is horizontal if `area` has no height.
pub(super) fn draw_direction(area: Vec3, stream: &mut Stream) -> Vec3 {
    let pitch_sine = if area.z > 0.0 {
        stream.random_range(-1.0..1.0)
    } else {
        0.0
    };
    to_unit_vector(draw_heading(stream), libm::asin(pitch_sine))
}

/// Draws a point uniformly from the box between the origin and `area`.
pub(super) fn draw_point(area: Vec3, stream: &mut Stream) -> Vec3 {
    area.map(|side| side * stream.random::<f64>())
}

pub(super) fn draw_heading(stream: &mut Stream) -> f64 {
    std::f64::consts::TAU * stream.random::<f64>()
}

/// The unit vector at `heading` from east and `pitch` above the horizon.
pub(super) fn to_unit_vector(heading: f64, pitch: f64) -> Vec3 {
    let (north, east) = libm::sincos(heading);
    let (up, horizontal) = libm::sincos(pitch);
    Vec3::new(east * horizontal, north * horizontal, up)
}

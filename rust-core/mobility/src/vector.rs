//! The vector type.

/// A position in metres or a velocity in metres per second: east, north, up.
pub type Vec3 = glam::DVec3;

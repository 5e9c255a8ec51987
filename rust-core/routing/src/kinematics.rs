//! Node IDs, time, position and velocity.

/// A position in metres or a velocity in metres per second: east, north, up.
pub type Vec3 = glam::DVec3;

/// A node's ID, from 0.
pub type NodeId = u32;

/// A time since the start of the run, or a duration.
pub type Seconds = f64;

/// A node's kinematic state: its position and velocity at a time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fix {
    /// The time of the measurement.
    pub time: Seconds,
    /// Metres.
    pub position: Vec3,
    /// Metres per second.
    pub velocity: Vec3,
}

impl Fix {
    /// Returns the position at `time`, by dead reckoning.
    #[inline]
    pub fn extrapolate(&self, time: Seconds) -> Vec3 {
        self.position + self.velocity * (time - self.time)
    }
}

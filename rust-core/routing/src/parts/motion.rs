//! Geometry of two nodes' relative motion.

use crate::{Seconds, Vec3};

/// How long a node at `offset`, moving at the relative `velocity`, stays within `range`: the later
/// root of |offset + velocity·t| = range. It is 0 out of range and infinite at rest.
#[inline]
pub fn link_lifetime(offset: Vec3, velocity: Vec3, range: f64) -> Seconds {
    let slack = range * range - offset.length_squared();
    let speed_squared = velocity.length_squared();
    if slack < 0.0 {
        0.0
    } else if speed_squared == 0.0 {
        f64::INFINITY
    } else {
        let radial_term = offset.dot(velocity);
        ((radial_term * radial_term + speed_squared * slack).sqrt() - radial_term) / speed_squared
    }
}

/// Whether two positions are at most `range` apart.
#[inline]
pub fn is_within_range(a: Vec3, b: Vec3, range: f64) -> bool {
    (a - b).length_squared() <= range * range
}

/// The cosine of the angle between two vectors; 0 if either is zero.
#[inline]
pub fn compute_cosine(a: Vec3, b: Vec3) -> f64 {
    let lengths = (a.length_squared() * b.length_squared()).sqrt();
    if lengths > 0.0 {
        a.dot(b) / lengths
    } else {
        0.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_lifetime_matches_hand_calculation() {
        let lifetime = |x, speed| link_lifetime(Vec3::X * x, Vec3::X * speed, 250.0);
        assert_eq!(lifetime(200.0, 20.0), 2.5);
        assert_eq!(lifetime(200.0, -20.0), 22.5);
        assert_eq!(lifetime(200.0, 0.0), f64::INFINITY);
        assert_eq!(lifetime(300.0, -20.0), 0.0);
        assert_eq!(link_lifetime(Vec3::X * 300.0, Vec3::Y * 10.0, 500.0), 40.0);
    }
}

//! The parts of a trajectory on which a node is present and moves straight.

use std::ops::Range;

use crate::trajectory::Trajectory;
use crate::vector::Vec3;

/// The part of a leg during which the node is present.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    /// The start time, in seconds.
    pub start: f64,
    /// The end time, in seconds.
    pub end: f64,
    /// The position at `start`.
    pub start_position: Vec3,
    /// Metres per second.
    pub velocity: Vec3,
}

impl Segment {
    /// The position at `time`.
    #[inline]
    pub fn get_position(&self, time: f64) -> Vec3 {
        self.start_position + self.velocity * (time - self.start)
    }

    /// Returns the part of the two segments' common time in which they are at most `range` apart.
    #[inline]
    pub fn find_contact_interval(&self, other: &Self, range: f64) -> Option<Range<f64>> {
        let (start, end) = (self.start.max(other.start), self.end.min(other.end));
        let (offset, velocity) = (
            self.get_position(start) - other.get_position(start),
            self.velocity - other.velocity,
        );
        // |offset + velocity t|² - range² = quadratic t² + 2 half_linear t + constant
        let (quadratic, half_linear) = (velocity.length_squared(), offset.dot(velocity));
        let constant = offset.length_squared() - range * range;
        let duration = end - start;
        let interval = if constant <= 0.0
            && (quadratic * duration + 2.0 * half_linear) * duration + constant <= 0.0
        {
            start..end
        } else {
            let discriminant = half_linear * half_linear - quadratic * constant;
            if constant + 2.0 * half_linear.min(0.0) * duration > 0.0 || discriminant <= 0.0 {
                return None;
            }
            let root = discriminant.sqrt();
            start.max(start - (half_linear + root) / quadratic)
                ..end.min(start + (root - half_linear) / quadratic)
        };
        (interval.start < interval.end).then_some(interval)
    }
}

impl Trajectory {
    /// Iterates over the segments in the finite `interval`, in time order.
    pub fn iter_segments(&self, interval: Range<f64>) -> impl Iterator<Item = Segment> {
        self.presence().iter().flat_map(move |presence| {
            let (mut start, end) = (
                presence.start.max(interval.start),
                presence.end.min(interval.end),
            );
            let mut cursor = self.create_cursor(start);
            std::iter::from_fn(move || {
                let leg = (start < end).then(|| cursor.advance_to(start))?;
                let segment = Segment {
                    start,
                    end: leg.end_time.min(end),
                    start_position: leg.get_position(start),
                    velocity: leg.velocity,
                };
                start = segment.end;
                Some(segment)
            })
        })
    }
}

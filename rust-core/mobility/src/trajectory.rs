//! One node's movement: straight legs between timed waypoints.

use std::ops::Range;

use crate::vector::Vec3;

/// A position and the time at which the node is there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Waypoint {
    /// Seconds since the start of the run.
    pub time: f64,
    /// Metres.
    pub position: Vec3,
}

impl Waypoint {
    /// Interpolates linearly between this waypoint (`fraction` 0) and `next` (1).
    pub(crate) fn interpolate(self, next: Self, fraction: f64) -> Self {
        if fraction >= 1.0 {
            return next;
        }
        Self {
            time: (self.time + (next.time - self.time) * fraction).min(next.time),
            position: self.position + (next.position - self.position) * fraction,
        }
    }
}

/// Movement at constant velocity between two waypoints.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leg {
    /// A waypoint on the leg.
    pub from: Waypoint,
    /// Metres per second.
    pub velocity: Vec3,
    /// When the leg ends; infinite for the last one.
    pub end_time: f64,
}

impl Leg {
    /// The position at `time`.
    #[inline]
    pub fn get_position(&self, time: f64) -> Vec3 {
        self.from.position + self.velocity * (time - self.from.time)
    }
}

/// A node's path, and the intervals in which it is present in the network.
///
/// The node is stationary before its first waypoint and after its last. Two waypoints with the same
/// time are a jump.
#[derive(Clone, Debug, PartialEq)]
pub struct Trajectory {
    waypoints: Vec<Waypoint>,
    presence: Vec<Range<f64>>,
}

impl Trajectory {
    /// Creates the trajectory of a node that is always present.
    ///
    /// # Panics
    /// If there is no waypoint or they are out of time order.
    pub fn new(waypoints: Vec<Waypoint>) -> Self {
        assert!(!waypoints.is_empty(), "a trajectory needs a waypoint");
        assert!(waypoints.is_sorted_by(|a, b| a.time <= b.time));
        let all_time = f64::NEG_INFINITY..f64::INFINITY;
        Self {
            waypoints,
            presence: vec![all_time],
        }
    }

    /// Creates the trajectory of a stationary node.
    pub fn fixed(position: Vec3) -> Self {
        Self::new(vec![Waypoint {
            time: 0.0,
            position,
        }])
    }

    /// Limits the node's presence to `intervals`.
    ///
    /// # Panics
    /// If the intervals overlap or are out of time order.
    #[must_use]
    pub fn with_presence(mut self, intervals: Vec<Range<f64>>) -> Self {
        assert!(intervals.is_sorted_by(|a, b| a.end <= b.start));
        self.presence = intervals;
        self
    }

    /// Returns a copy whose path and presence are `delay` seconds later.
    #[must_use]
    pub fn with_delay(&self, delay: f64) -> Self {
        let mut delayed = self.clone();
        for point in &mut delayed.waypoints {
            point.time += delay;
        }
        for interval in &mut delayed.presence {
            *interval = interval.start + delay..interval.end + delay;
        }
        delayed
    }

    /// Returns a copy with every altitude set to 0.
    #[must_use]
    pub fn with_zero_altitude(&self) -> Self {
        let mut flattened = self.clone();
        flattened
            .waypoints
            .iter_mut()
            .for_each(|point| point.position.z = 0.0);
        flattened
    }

    /// The waypoints, in time order; never empty.
    pub fn waypoints(&self) -> &[Waypoint] {
        &self.waypoints
    }

    /// The intervals in which the node is present, in time order.
    pub fn presence(&self) -> &[Range<f64>] {
        &self.presence
    }

    /// Whether the node is present in the network at `time`.
    pub fn is_present(&self, time: f64) -> bool {
        let next = self
            .presence
            .partition_point(|interval| interval.end <= time);
        self.presence
            .get(next)
            .is_some_and(|interval| interval.start <= time)
    }

    /// The leg that the node is on at `time`.
    #[inline]
    pub fn get_leg(&self, time: f64) -> Leg {
        self.get_leg_ending_at(self.waypoints.partition_point(|point| point.time <= time))
    }

    /// Creates a cursor that starts at `time`.
    pub fn create_cursor(&self, time: f64) -> TrajectoryCursor<'_> {
        let next = self.waypoints.partition_point(|point| point.time <= time);
        TrajectoryCursor {
            trajectory: self,
            next_index: next,
            leg: self.get_leg_ending_at(next),
        }
    }

    #[inline]
    fn get_leg_ending_at(&self, next: usize) -> Leg {
        let from = self.waypoints[next.saturating_sub(1)];
        let Some(to) = self.waypoints.get(next) else {
            return Leg {
                from,
                velocity: Vec3::ZERO,
                end_time: f64::INFINITY,
            };
        };
        let velocity = match next {
            0 => Vec3::ZERO,
            _ => (to.position - from.position) / (to.time - from.time),
        };
        Leg {
            from,
            velocity,
            end_time: to.time,
        }
    }

    /// The position at `time`.
    #[inline]
    pub fn get_position(&self, time: f64) -> Vec3 {
        self.get_leg(time).get_position(time)
    }

    /// The velocity at `time`.
    #[inline]
    pub fn get_velocity(&self, time: f64) -> Vec3 {
        self.get_leg(time).velocity
    }
}

/// Reads a [`Trajectory`] at non-decreasing times, without a binary search per query.
#[derive(Clone, Debug)]
pub struct TrajectoryCursor<'a> {
    trajectory: &'a Trajectory,
    /// The index of the waypoint that ends `leg`.
    next_index: usize,
    leg: Leg,
}

impl TrajectoryCursor<'_> {
    /// The leg at the time of the last query.
    #[inline]
    pub fn get_leg(&self) -> &Leg {
        &self.leg
    }

    /// Returns the leg at `time`, which must not be earlier than the time of the last query.
    #[inline]
    pub fn advance_to(&mut self, time: f64) -> &Leg {
        if time >= self.leg.end_time {
            let remaining = self.trajectory.waypoints[self.next_index..].iter();
            self.next_index += remaining.take_while(|point| point.time <= time).count();
            self.leg = self.trajectory.get_leg_ending_at(self.next_index);
        }
        &self.leg
    }
}

//! Movement inside a box with reflecting walls.

use crate::trajectory::{Trajectory, Waypoint};
use crate::vector::Vec3;

/// A path that is reflected at the walls of the box between the origin and `area`.
///
/// A reflection also mirrors all later velocities, so a model can ignore the walls, and its
/// statistics remain those of unbounded movement.
pub(super) struct ReflectingPath {
    area: Vec3,
    /// Per axis: 1, -1 after an odd number of reflections, or 0 if the box has no extent.
    reflection_signs: Vec3,
    current: Waypoint,
    waypoints: Vec<Waypoint>,
}

impl ReflectingPath {
    pub fn new(area: Vec3, position: Vec3, steps: usize) -> Self {
        let current = Waypoint {
            time: 0.0,
            position,
        };
        let mut waypoints = Vec::with_capacity(steps + steps / 8 + 2);
        waypoints.push(current);
        Self {
            area,
            reflection_signs: area.map(|side| f64::from(side > 0.0)),
            current,
            waypoints,
        }
    }

    /// Moves at `velocity` until the time `end`.
    pub fn advance(&mut self, velocity: Vec3, end: f64) {
        loop {
            let velocity = velocity * self.reflection_signs;
            let Waypoint { time, position } = self.current;
            let mut duration = end - time;
            let mut wall_axis = None;
            for axis in 0..3 {
                let end_position = position[axis] + velocity[axis] * duration;
                let clamped = end_position.clamp(0.0, self.area[axis]);
                if clamped != end_position {
                    duration = (clamped - position[axis]) / velocity[axis];
                    wall_axis = Some(axis);
                }
            }
            let end_position = position + velocity * duration;
            self.current = Waypoint {
                time: wall_axis.map_or(end, |_| end.min(time + duration)),
                position: end_position.clamp(Vec3::ZERO, self.area),
            };
            self.waypoints.push(self.current);
            match wall_axis {
                Some(axis) => self.reflection_signs[axis] = -self.reflection_signs[axis],
                None => return,
            }
        }
    }

    pub fn into_trajectory(self) -> Trajectory {
        Trajectory::new(self.waypoints)
    }
}

/// Returns an upper bound on the reflections per second of a node at `speed`.
pub(super) fn estimate_reflection_rate(area: Vec3, speed: f64) -> f64 {
    let sides = area.to_array().into_iter().filter(|&side| side > 0.0);
    sides.map(|side| speed / side).sum()
}

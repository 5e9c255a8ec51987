//! Random waypoint: fly straight to a random point at a random speed, pause, and repeat.

use std::sync::Arc;

use rand::RngExt;

use super::geometry::{append_waypoint, draw_point};
use super::model::{Model, ModelEntry};
use crate::error::Result;
use crate::random::{Stream, StreamFactory};
use crate::spec::MovementSpec;
use crate::trajectory::{Trajectory, Waypoint};
use crate::uniform_range::UniformRange;
use crate::vector::Vec3;

pub(super) const ENTRY: ModelEntry = ModelEntry {
    name: "random-waypoint",
    keys: &["pause", "steady"],
    build: |spec| Ok(Arc::new(RandomWaypoint::new(spec)?)),
};

#[derive(Debug)]
pub(super) struct RandomWaypoint {
    pub area: Vec3,
    speed: UniformRange,
    pause: UniformRange,
    is_steady_state: bool,
}

/// One leg and the pause after it.
struct Trip {
    destination: Vec3,
    travel_time: f64,
    pause: f64,
}

impl RandomWaypoint {
    pub fn new(spec: &MovementSpec) -> Result<Self> {
        Ok(Self {
            area: spec.validate_area()?,
            speed: spec.validate_speed()?.with_positive_minimum(),
            pause: spec.validate_pause()?,
            is_steady_state: spec.steady.unwrap_or(true),
        })
    }

    pub fn generate_path(&self, until: f64, stream: &mut Stream) -> Vec<Waypoint> {
        let mut position = draw_point(self.area, stream);
        if self.speed.high == 0.0 {
            return vec![Waypoint {
                time: 0.0,
                position,
            }];
        }
        let mut trip = self.draw_trip(position, stream);
        let mut time = 0.0;
        if self.is_steady_state {
            // A random instant falls in a trip with a probability proportional to its duration.
            let max_trip_duration = self.area.length() / self.speed.low + self.pause.high;
            loop {
                time = -max_trip_duration * stream.random::<f64>();
                if time + trip.travel_time + trip.pause >= 0.0 {
                    break;
                }
                position = draw_point(self.area, stream);
                trip = self.draw_trip(position, stream);
            }
        }
        let mut path = vec![Waypoint { time, position }];
        while path[path.len() - 1].time < until {
            append_waypoint(&mut path, trip.destination, trip.travel_time);
            append_waypoint(&mut path, trip.destination, trip.pause);
            trip = self.draw_trip(trip.destination, stream);
        }
        path
    }

    fn draw_trip(&self, from: Vec3, stream: &mut Stream) -> Trip {
        let destination = draw_point(self.area, stream);
        Trip {
            destination,
            travel_time: (destination - from).length() / self.speed.draw(stream),
            pause: self.pause.draw(stream),
        }
    }
}

impl Model for RandomWaypoint {
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory {
        Trajectory::new(self.generate_path(until, &mut streams(node as u64)))
    }

    fn estimate_waypoint_rate(&self) -> f64 {
        // Two random points lie at least a third of the longest side apart on average.
        2.0 * self.speed.high / (self.area.max_element() / 3.0)
    }
}

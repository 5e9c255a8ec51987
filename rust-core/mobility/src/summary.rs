//! Summary statistics of a set of trajectories.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::statistics::WeightedMean;
use crate::trajectory::Trajectory;
use crate::vector::Vec3;

/// The bounding box, speeds and mean number of the nodes. Absent nodes are excluded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The minimum x, y and z.
    pub box_min: [f64; 3],
    /// The maximum x, y and z.
    pub box_max: [f64; 3],
    /// The mean over all nodes and time, including pauses.
    pub mean_speed_mps: f64,
    /// The speed of the fastest leg.
    pub max_speed_mps: f64,
    /// The time average of the number of nodes present.
    pub mean_present: f64,
}

impl Summary {
    /// Computes the statistics of the finite `interval`, or `None` if no node is present in it.
    pub fn of(nodes: &[Arc<Trajectory>], interval: Range<f64>) -> Option<Self> {
        let (mut low, mut high) = (Vec3::splat(f64::MAX), Vec3::splat(f64::MIN));
        let (mut speed, mut max_speed, mut present_time) = (WeightedMean::default(), 0.0, 0.0);
        for segment in nodes
            .iter()
            .flat_map(|node| node.iter_segments(interval.clone()))
        {
            for end in [segment.start_position, segment.get_position(segment.end)] {
                (low, high) = (low.min(end), high.max(end));
            }
            speed.add(segment.velocity.length(), segment.end - segment.start);
            max_speed = segment.velocity.length().max(max_speed);
            present_time += segment.end - segment.start;
        }
        (present_time > 0.0).then(|| Self {
            box_min: low.into(),
            box_max: high.into(),
            mean_speed_mps: speed.value(),
            max_speed_mps: max_speed,
            mean_present: present_time / (interval.end - interval.start),
        })
    }
}

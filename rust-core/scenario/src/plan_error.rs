//! Adds errors to a group's planned trajectories.
//!
//! The plans are altered and the movement is not, so runs with and without errors are paired.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::index::sample;
use rand_distr::StandardNormal;
use skyhop_mobility::{Trajectory, Waypoint};
use skyhop_routing::Vec3;
use skyhop_routing::random::Stream;

use crate::Group;

/// The minimum interval between independent draws of a node's position error, in seconds.
const MIN_ERROR_PERIOD: f64 = 10.0;
/// The maximum number of those intervals; a longer run has longer intervals.
const MAX_PERIOD_COUNT: f64 = 1000.0;

impl Group {
    /// Applies `off_plan` and `plan_error` to the nodes' `plans`. Random stream 0 is the group's,
    /// and stream `i + 1` is that of node `i`.
    pub(crate) fn add_plan_errors(
        &self,
        plans: &mut [Arc<Trajectory>],
        duration: f64,
        create_stream: impl Fn(u64) -> Stream,
    ) {
        let off_plan_count = (self.off_plan * plans.len() as f64).round() as usize;
        if off_plan_count > 0 {
            let centre = compute_centre(plans);
            for node in sample(&mut create_stream(0), plans.len(), off_plan_count) {
                plans[node] = Arc::new(rotate_half_turn(&plans[node], centre));
            }
        }
        if self.plan_error > 0.0 {
            for (index, plan) in (1..).zip(plans) {
                *plan = Arc::new(add_position_error(
                    plan,
                    self.plan_error,
                    duration,
                    create_stream(index),
                ));
            }
        }
    }
}

/// Returns the centre of the bounding box of `plans`.
fn compute_centre(plans: &[Arc<Trajectory>]) -> Vec3 {
    let (mut low, mut high) = (Vec3::splat(f64::MAX), Vec3::splat(f64::MIN));
    for point in plans.iter().flat_map(|plan| plan.waypoints()) {
        (low, high) = (low.min(point.position), high.max(point.position));
    }
    (low + high) / 2.0
}

/// Rotates `plan` by 180° about the vertical axis through `centre`. The result is a plausible
/// trajectory in the same area that is wrong throughout.
fn rotate_half_turn(plan: &Trajectory, centre: Vec3) -> Trajectory {
    let mut points = plan.waypoints().to_vec();
    for Waypoint { position, .. } in &mut points {
        position.x = 2.0 * centre.x - position.x;
        position.y = 2.0 * centre.y - position.y;
    }
    Trajectory::new(points).with_presence(plan.presence().to_vec())
}

/// Adds a slowly varying offset to `plan`, with the standard deviation `error` on each axis.
fn add_position_error(
    plan: &Trajectory,
    error: f64,
    duration: f64,
    mut stream: Stream,
) -> Trajectory {
    let period = MIN_ERROR_PERIOD.max(duration / MAX_PERIOD_COUNT);
    // Linear interpolation between two draws has two thirds of their variance on average.
    let deviation = error * 1.5f64.sqrt();
    let offsets = (0..=(duration / period).ceil() as u32).map(|index| Waypoint {
        time: f64::from(index) * period,
        position: Vec3::from([(); 3].map(|()| deviation * stream.sample::<f64, _>(StandardNormal))),
    });
    let offset = Trajectory::new(offsets.collect());
    let mut points = plan.waypoints().to_vec();
    points.extend(
        offset
            .waypoints()
            .iter()
            .map(|&Waypoint { time, .. }| Waypoint {
                time,
                position: plan.get_position(time),
            }),
    );
    points.sort_by(|a, b| a.time.total_cmp(&b.time));
    for point in &mut points {
        point.position += offset.get_position(point.time);
    }
    Trajectory::new(points).with_presence(plan.presence().to_vec())
}

//! The interface that every mobility model implements.

use std::fmt::Debug;
use std::sync::Arc;

use crate::error::Result;
use crate::limits::MAX_NODES;
use crate::random::{Stream, StreamFactory};
use crate::spec::MovementSpec;
use crate::trajectory::Trajectory;

/// A mobility model.
pub(crate) trait Model: Debug + Send + Sync {
    /// Generates the trajectory of `node` up to at least `until`. A later `until` only extends it.
    fn generate_trajectory(&self, node: usize, until: f64, streams: StreamFactory) -> Trajectory;

    /// Returns a high estimate of one node's waypoints per second, to enforce the memory limit.
    fn estimate_waypoint_rate(&self) -> f64;

    /// Seconds since midnight at the start of the run, if the model has a clock.
    fn get_time_of_day(&self) -> Option<f64> {
        None
    }
}

/// A model's entry in the registry.
pub(super) struct ModelEntry {
    pub name: &'static str,
    /// The keys that the model accepts in addition to those common to all models.
    pub keys: &'static [&'static str],
    pub build: fn(&MovementSpec) -> Result<Arc<dyn Model>>,
}

/// Creates the stream that the members of `group` share, independent of each node's own stream.
pub(super) fn create_group_stream(group: usize, streams: StreamFactory) -> Stream {
    streams((MAX_NODES + group) as u64)
}

//! The size limits that all groups of a scenario share.

use crate::error::{MovementError, Result};
use crate::limits::{MAX_NODES, MAX_WAYPOINTS};

/// The numbers of nodes and waypoints that the groups loaded so far use.
#[derive(Default)]
pub(crate) struct SizeBudget {
    node_count: usize,
    waypoint_count: f64,
}

impl SizeBudget {
    pub fn reserve_nodes(&mut self, count: usize) -> Result<()> {
        self.node_count += count;
        if self.node_count <= MAX_NODES {
            return Ok(());
        }
        let message = format!("takes the nodes past the limit of {MAX_NODES}");
        Err(MovementError::new("", message))
    }

    pub fn reserve_waypoints(&mut self, key: &'static str, count: f64, advice: &str) -> Result<()> {
        self.waypoint_count += count;
        if self.waypoint_count <= MAX_WAYPOINTS as f64 {
            return Ok(());
        }
        let message = format!(
            "the nodes need about {:.1e} waypoints, and the limit is {MAX_WAYPOINTS}; {advice}",
            self.waypoint_count
        );
        Err(MovementError::new(key, message))
    }
}

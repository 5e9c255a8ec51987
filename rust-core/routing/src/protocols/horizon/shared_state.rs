//! The parameters and tables that routers share.

use std::sync::{Arc, Mutex};

use super::contact_graph::ContactGraphPlanner;
use super::etx::EtxTable;
use super::parameters::Parameters;

/// The state that all routers of a run share.
pub(super) struct SharedState {
    pub parameters: Parameters,
    /// The usable range, in metres, that `etx_table` was computed for.
    pub range: f64,
    pub etx_table: EtxTable,
    /// Shared because every node would compute the same routes from the same plan.
    pub planner: Option<Arc<Mutex<ContactGraphPlanner>>>,
}

impl SharedState {
    /// Returns a copy for a node whose usable range is `range` metres.
    pub fn with_range(&self, range: f64) -> Self {
        Self {
            parameters: self.parameters.clone(),
            range,
            etx_table: EtxTable::new(&self.parameters, range),
            planner: self.planner.clone(),
        }
    }
}

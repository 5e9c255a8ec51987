//! SD-QGrid's parameters, and the shared state built from them.

use std::sync::Arc;

use super::roadside_units::RoadsideUnits;
use crate::grid::model::Model;
use crate::grid::parameters::GridParameters;
use crate::grid::tables::Weights;
use crate::{Seconds, parameters};

parameters! {
    /// SD-QGrid's parameters.
    pub(in crate::protocols::grid) struct SdQGridParameters {
        /// The parameters common to all grid protocols.
        grid: GridParameters = GridParameters::default();
        /// The weights of the discount factor.
        weights: Weights = Weights::default();
        /// The neighbours that two-hop trajectory-based routing (THTR) ranks: `onward` (in a better
        /// cell, or closer in this one), `all` or `none`.
        thtr: String = "onward".into(), allowed Words(&["onward", "all", "none"]);
        /// Greedy fallback: whether a packet that would be buffered goes to a closer neighbour in a
        /// worse cell, as in QGrid.
        last_resort: bool = true;
        /// The roadside units' positions in metres, such as [[500, 500], [1500, 500]]; if empty,
        /// they form a lattice.
        units: String = String::new();
        /// The lattice spacing in metres; 0 selects the radio range, which leaves no coverage gap.
        unit_spacing: f64 = 0.0, allowed Between(0.0..=1e6);
        /// The round-trip time to a roadside unit, in seconds.
        unit_latency: f64 = 0.002, allowed Between(0.0..=60.0);
        /// The additional seconds of latency when a cache miss makes the unit query the control
        /// node.
        control_latency: f64 = 0.01, allowed Between(0.0..=60.0);
        /// The seconds between retrainings on the history plus the current period's HELLOs; 0
        /// disables retraining.
        retrain_interval: f64 = 0.0, allowed Between(0.0..=86400.0);
        /// The hour of the day at t = 0, if the scenario has no time of day.
        start_hour: f64 = 12.0, allowed Between(0.0..=24.0);
    }
}

/// The state that the vehicles and the control node of a run share.
pub(super) struct SharedState {
    pub model: Arc<Model>,
    pub parameters: SdQGridParameters,
    pub units: RoadsideUnits,
    /// Seconds since midnight at t = 0.
    pub time_of_day: Seconds,
}

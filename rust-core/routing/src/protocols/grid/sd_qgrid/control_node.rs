//! The control node and its roadside units.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::message::{QValueResponse, Query, TopQValues};
use super::parameters::SharedState;
use super::roadside_units::UnitId;
use crate::grid::model::{CellTracker, Counts, Movement};
use crate::grid::tables::Tables;
use crate::parts::wire::{Wire, read};
use crate::{Answer, Fix, NodeId, Platform, Seconds};

/// A vehicle that no unit has received for this long is counted as new if it returns.
const VEHICLE_TIMEOUT: Seconds = 30.0;

/// The current Q-tables.
struct TableVersion {
    tables: Tables,
    flags: u8,
    expires_at: Seconds,
    /// The queries that each unit has cached for these tables.
    cached_queries: BTreeSet<(UnitId, Query)>,
}

pub(super) struct ControlNode {
    shared: Arc<SharedState>,
    version: Option<TableVersion>,
    period: usize,
    /// The counts from the current period's HELLOs, if there are any.
    observed_counts: Option<Counts>,
    /// Each vehicle's tracker, and the time of its last HELLO.
    vehicles: BTreeMap<NodeId, (CellTracker, Seconds)>,
}

impl ControlNode {
    pub fn new(shared: Arc<SharedState>) -> Self {
        Self {
            shared,
            version: None,
            period: 0,
            observed_counts: None,
            vehicles: BTreeMap::new(),
        }
    }

    /// Computes the tables that are valid from `now`.
    fn train_tables(&mut self, now: Seconds) -> TableVersion {
        let SharedState {
            model,
            parameters,
            time_of_day,
            ..
        } = &*self.shared;
        let (period, remaining) = model.periods().find_period(time_of_day + now);
        if std::mem::replace(&mut self.period, period) != period {
            self.observed_counts = None;
            self.vehicles.clear();
        }
        let (trained, history) = model.find_nearest_trained_period(period);
        let mut counts = history.clone();
        self.observed_counts
            .iter()
            .for_each(|observed| counts.add(observed));
        let interval = parameters.retrain_interval;
        let next_retraining = (interval > 0.0).then(|| ((now / interval).floor() + 1.0) * interval);
        TableVersion {
            tables: Tables::directional(&counts, &parameters.weights),
            flags: (u8::from(trained != period) * QValueResponse::OTHER_PERIOD)
                | (u8::from(self.observed_counts.is_some()) * QValueResponse::RETRAINED),
            expires_at: next_retraining
                .unwrap_or(f64::INFINITY)
                .min(now + remaining),
            cached_queries: BTreeSet::new(),
        }
    }

    fn handle_hello(&mut self, from: NodeId, fix: &Fix) {
        let grid = self.shared.model.grid();
        let (tracker, last_hello) = self.vehicles.entry(from).or_default();
        if fix.time - std::mem::replace(last_hello, fix.time) > VEHICLE_TIMEOUT {
            *tracker = CellTracker::default();
        }
        let movement = tracker.update_position(grid, fix.position, fix.velocity);
        if movement != Movement::Stayed {
            let observed = self
                .observed_counts
                .get_or_insert_with(|| Counts::new(*grid));
            observed.record_movement(tracker.cell, movement);
        }
    }
}

impl Platform for ControlNode {
    /// An empty request represents a HELLO, which the units overhear at no cost.
    fn handle_query(&mut self, from: NodeId, fix: &Fix, mut request: &[u8]) -> Option<Answer> {
        let unit = self.shared.units.find_nearest(fix.position)?;
        if self
            .version
            .as_ref()
            .is_none_or(|version| version.expires_at <= fix.time)
        {
            self.version = Some(self.train_tables(fix.time));
        }
        if request.is_empty() {
            self.handle_hello(from, fix);
            return Some(Answer::default());
        }
        let version = self.version.as_mut()?;
        let grid = version.tables.grid();
        let query: Query = read(&mut request)?;
        if !(grid.contains_cell(query.cell) && grid.contains_cell(query.destination)) {
            return None;
        }
        let is_miss = version.cached_queries.insert((unit, query));
        let parameters = &self.shared.parameters;
        let mut answer = Answer {
            latency: parameters.unit_latency + f64::from(is_miss) * parameters.control_latency,
            bytes: Vec::new(),
        };
        let response = QValueResponse {
            query,
            flags: version.flags | (u8::from(is_miss) * QValueResponse::CACHE_MISS),
            lifetime: version.expires_at - fix.time,
            q_values: TopQValues::new(&version.tables, query),
        };
        response.write(&mut answer.bytes);
        Some(answer)
    }
}

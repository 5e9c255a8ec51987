//! SD-QGrid: vehicles fetch Q-values from roadside units and select relays by their next two cells.

mod control_node;
mod message;
mod parameters;
mod roadside_units;
mod thtr;

use std::sync::Arc;

use self::control_node::ControlNode;
use self::message::{QValueResponse, Query, TopQValues};
pub(super) use self::parameters::SdQGridParameters;
use self::parameters::SharedState;
use self::roadside_units::RoadsideUnits;
use self::thtr::RelayScores;
use super::cells::Direction;
use super::model::Model;
use super::path_history::PathHistory;
use super::vehicle::{PredictedCells, Vehicle, predict_reachable_position};
use crate::parts::wire::{Wire, read};
use crate::parts::{Candidate, Choice, Decision, Neighbour, Neighbours, Policy};
use crate::{Context, Environment, Fix, Hop, Platform, Seconds, Vec3};

/// How long a vehicle with no roadside unit in range waits before it repeats a query.
const QUERY_RETRY_INTERVAL: Seconds = 1.0;

/// The state of a vehicle's query.
#[derive(Clone)]
enum QueryState {
    Pending,
    Answered(Box<TopQValues>),
    /// No unit is in range.
    NoUnitInRange,
}

#[derive(Clone, Default)]
struct Counters {
    queries: u32,
    unanswered_queries: u32,
    cache_misses: u32,
    other_period: u32,
    retrained: u32,
}

#[derive(Clone)]
pub(super) struct SdQGrid {
    shared: Arc<SharedState>,
    vehicle: Vehicle,
    /// Each query from the current cell, with its expiry time and state.
    query_cache: Vec<(Query, Seconds, QueryState)>,
    counters: Counters,
}

impl SdQGrid {
    pub fn new(
        parameters: SdQGridParameters,
        environment: &Environment,
        model: Arc<Model>,
        time_of_day: Option<Seconds>,
    ) -> Result<Self, String> {
        let shared = SharedState {
            model: model.clone(),
            units: RoadsideUnits::new(
                &parameters.units,
                parameters.unit_spacing,
                environment.range,
            )?,
            time_of_day: time_of_day.unwrap_or(parameters.start_hour * 3600.0),
            parameters,
        };
        Ok(Self {
            shared: Arc::new(shared),
            vehicle: Vehicle::new(model),
            query_cache: Vec::new(),
            counters: Counters::default(),
        })
    }

    /// Returns the index of `query` in the cache. Sends it to a unit if it is absent or expired.
    #[inline]
    fn find_or_send_query(&mut self, context: &mut Context<'_>, query: Query) -> usize {
        let now = context.now();
        let is_valid = |&(cached, expires_at, _): &(Query, Seconds, QueryState)| {
            cached == query && now < expires_at
        };
        self.query_cache
            .iter()
            .position(is_valid)
            .unwrap_or_else(|| {
                self.query_cache.retain(|(cached, expires_at, _)| {
                    cached.cell == query.cell && now < *expires_at
                });
                let mut request = Vec::new();
                query.write(&mut request);
                let is_received = context.query(&request);
                self.counters.queries += 1;
                self.counters.unanswered_queries += u32::from(!is_received);
                self.query_cache.push(match is_received {
                    true => (query, f64::INFINITY, QueryState::Pending),
                    false => (query, now + QUERY_RETRY_INTERVAL, QueryState::NoUnitInRange),
                });
                self.query_cache.len() - 1
            })
    }

    /// Algorithm 1: selects the neighbour with the highest rank, if that exceeds this vehicle's.
    #[inline]
    fn select_thtr_relay<'a>(
        &self,
        decision: &Decision<'_, ()>,
        candidates: impl Iterator<Item = &'a Candidate>,
        query: Query,
        q_values: &TopQValues,
    ) -> Option<Hop> {
        let rank = |prediction: &PredictedCells, distance| {
            RelayScores::from_prediction(q_values, query, prediction, decision.own.time, distance)
                .get_rank()
        };
        let (mut best, mut to) = (rank(&self.vehicle.prediction, decision.remaining), None);
        for candidate in candidates {
            let prediction =
                PredictedCells::from_beacon(&self.vehicle.grid, decision.neighbour(candidate));
            let rank = rank(&prediction, candidate.remaining);
            if rank > best || (rank == best && to.is_some_and(|to| candidate.id < to)) {
                (best, to) = (rank, Some(candidate.id));
            }
        }
        to.map(|to| Hop {
            to,
            mode: "thtr",
            reason: best.0.as_reason(),
        })
    }
}

impl Policy for SdQGrid {
    type Link = ();

    const EXCLUDES_BY_RANGE: bool = true;

    fn choose(&mut self, context: &mut Context<'_>, decision: &mut Decision<'_, ()>) -> Choice {
        let grid = self.vehicle.grid;
        let history = PathHistory::from_decision(context.id(), decision);
        let unvisited = history.iter_unvisited(decision);
        let greedy =
            |reason| Choice::forward(history.find_closest_unvisited(decision), "greedy", reason);
        let query = Query {
            cell: grid.find_cell(decision.own.position),
            destination: grid.find_cell(decision.destination),
        };
        if query.cell == query.destination {
            return greedy("closest");
        }
        let index = self.find_or_send_query(context, query);
        let parameters = &self.shared.parameters;
        let q_values = match &self.query_cache[index].2 {
            QueryState::Pending => {
                return Choice::Wait(parameters.unit_latency + parameters.control_latency);
            }
            QueryState::NoUnitInRange => return greedy("no-unit"),
            QueryState::Answered(q_values) => q_values,
        };
        let side =
            |other: &Candidate| Direction::between(query.cell, grid.find_cell(other.position));
        let onward = unvisited.clone().filter(|other| match side(other) {
            Direction::NONE => other.remaining < decision.remaining,
            side => q_values.is_better(side),
        });
        let thtr_hop = match parameters.thtr.as_str() {
            "onward" => self.select_thtr_relay(decision, onward.clone(), query, q_values),
            "all" => self.select_thtr_relay(decision, unvisited.clone(), query, q_values),
            _ => None,
        };
        if let Some(hop) = thtr_hop {
            return Choice::Forward(hop);
        }
        // Step 6. Cells are wider than the radio range, so a packet must also advance within its
        // cell.
        let is_in_other_cell = |other: &Candidate| side(other) != Direction::NONE;
        match Candidate::best(onward, |other| is_in_other_cell(other).into()) {
            Some(best) if is_in_other_cell(best) => {
                Choice::forward(Some(best), "next-cell", "closest")
            }
            None if parameters.last_resort => greedy("worse-cell"),
            best => Choice::forward(best, "greedy", "closest"),
        }
    }

    #[inline]
    fn place(&self, context: &Context<'_>, neighbour: &Neighbour<()>, own: &Fix) -> Option<Vec3> {
        predict_reachable_position(context, neighbour, own)
    }

    #[inline]
    fn decided(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut Decision<'_, ()>,
        hop: Option<Hop>,
    ) {
        let is_pending = |entry: &(_, _, QueryState)| matches!(entry.2, QueryState::Pending);
        if hop.is_some() || !self.query_cache.iter().any(is_pending) {
            PathHistory::update(context.id(), decision.note, hop.is_some());
        }
    }

    fn start(&mut self, context: &mut Context<'_>) {
        self.vehicle.update_prediction(context);
    }

    fn write_beacon(
        &mut self,
        context: &mut Context<'_>,
        _: &mut Neighbours<()>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        self.vehicle.update_prediction(context);
        self.vehicle.write_prediction(context, bytes);
        if self.shared.parameters.retrain_interval > 0.0 && context.relays() {
            context.query(&[]);
        }
        None
    }

    fn handle_answer(&mut self, context: &mut Context<'_>, mut answer: &[u8]) {
        let Some(QValueResponse {
            query,
            flags,
            lifetime,
            q_values,
        }) = read(&mut answer)
        else {
            return;
        };
        self.counters.cache_misses += u32::from(flags & QValueResponse::CACHE_MISS != 0);
        self.counters.other_period += u32::from(flags & QValueResponse::OTHER_PERIOD != 0);
        self.counters.retrained += u32::from(flags & QValueResponse::RETRAINED != 0);
        if let Some(entry) = self.query_cache.iter_mut().find(|entry| entry.0 == query) {
            // The response must serve the packets that waited for it, even if the tables just
            // changed.
            let expires_at = (context.now() + lifetime).next_up();
            *entry = (query, expires_at, QueryState::Answered(Box::new(q_values)));
        }
    }

    fn platform(&self) -> Option<Box<dyn Platform>> {
        Some(Box::new(ControlNode::new(self.shared.clone())))
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        self.vehicle.report_counters(report);
        let counters = &self.counters;
        report("queries", counters.queries.into());
        report("queries_unheard", counters.unanswered_queries.into());
        report("cache_misses", counters.cache_misses.into());
        report("answers_of_other_period", counters.other_period.into());
        report("answers_retrained", counters.retrained.into());
    }
}

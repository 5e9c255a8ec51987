//! QGrid's three variants. They share one set of tables, which every vehicle stores.

use std::sync::Arc;

use super::cells::{Cell, Direction};
use super::model::Model;
use super::path_history::PathHistory;
use super::tables::Tables;
use super::vehicle::{PredictedCells, Vehicle, predict_reachable_position};
use crate::parts::{Candidate, Choice, Decision, Neighbour, Neighbours, Policy};
use crate::{Context, Fix, Hop, Plan, Seconds, Vec3};

/// The rule that selects the next hop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variant {
    /// QGrid_G: the vehicle in the best next cell that is closest to the destination.
    Greedy,
    /// QGrid_M: the vehicle in the best next cell that is most likely to enter the best cell after
    /// it.
    Markov,
    /// Advanced QGrid: the first vehicle to enter the destination's cell; otherwise as QGrid_G.
    Advanced,
}

#[derive(Clone)]
pub(super) struct QGrid {
    variant: Variant,
    tables: Arc<Tables>,
    vehicle: Vehicle,
}

impl QGrid {
    pub fn new(variant: Variant, model: Arc<Model>) -> Self {
        Self {
            variant,
            tables: Arc::new(Tables::from_density(&model.sum_all_periods())),
            vehicle: Vehicle::new(model),
        }
    }

    /// Returns the probability that the vehicle of `prediction` leaves its cell in
    /// `exit_direction`.
    #[inline]
    fn get_exit_probability(
        &self,
        plan: Plan,
        prediction: &PredictedCells,
        exit_direction: Direction,
    ) -> f64 {
        let PredictedCells {
            cell,
            entry_direction,
            route,
            ..
        } = *prediction;
        match plan {
            Plan::Shared => f64::from(route[0].direction == exit_direction),
            Plan::Beaconed => {
                let probability =
                    self.vehicle
                        .model
                        .get_turn_probability(cell, entry_direction, exit_direction);
                probability.unwrap_or(0.0)
            }
        }
    }

    /// Selects the vehicle that enters `destination_cell` first, possibly this one; `None` if none
    /// does before the packet's deadline.
    fn select_ferry(
        &self,
        context: &Context<'_>,
        decision: &Decision<'_, ()>,
        history: PathHistory,
        destination_cell: Cell,
    ) -> Option<Choice> {
        let now = context.now();
        let remaining_lifetime = decision.packet.created + context.environment().hold - now;
        let arrival = |prediction: &PredictedCells| {
            if prediction.cell == destination_cell {
                return 0.0;
            }
            let entry = prediction
                .iter_next_cells(now)
                .find(|&(cell, _)| cell == destination_cell);
            let after = entry.map(|(_, after)| after.max(1.0));
            after
                .filter(|&after| after <= remaining_lifetime)
                .unwrap_or(f64::INFINITY)
        };
        let candidate_arrival = |candidate: &Candidate| {
            arrival(&PredictedCells::from_beacon(
                &self.vehicle.grid,
                decision.neighbour(candidate),
            ))
        };
        let own_arrival = arrival(&self.vehicle.prediction);
        let earlier = history
            .iter_unvisited(decision)
            .filter(|candidate| candidate_arrival(candidate) < own_arrival);
        match Candidate::best(earlier, |candidate| -candidate_arrival(candidate)) {
            None => own_arrival.is_finite().then_some(Choice::Carry),
            first => Some(Choice::forward(first, "ride", "earliest")),
        }
    }
}

impl Policy for QGrid {
    type Link = ();

    const EXCLUDES_BY_RANGE: bool = true;

    fn choose(&mut self, context: &mut Context<'_>, decision: &mut Decision<'_, ()>) -> Choice {
        let grid = &self.vehicle.grid;
        let history = PathHistory::from_decision(context.id(), decision);
        let (own_cell, destination_cell) = (
            grid.find_cell(decision.own.position),
            grid.find_cell(decision.destination),
        );
        if let Some(direction) = self.tables.get_best_direction(destination_cell, own_cell) {
            if self.variant == Variant::Advanced
                && let Some(choice) =
                    self.select_ferry(context, decision, history, destination_cell)
            {
                return choice;
            }
            let next = own_cell.step(direction);
            let in_next_cell = history
                .iter_unvisited(decision)
                .filter(|other| grid.find_cell(other.position) == next);
            let exit_direction = (self.variant == Variant::Markov)
                .then(|| self.tables.get_best_direction(destination_cell, next));
            let (best, reason) = match exit_direction.flatten() {
                Some(exit_direction) => {
                    let plan = context.environment().plan;
                    let probability = |candidate: &Candidate| {
                        let prediction =
                            PredictedCells::from_beacon(grid, decision.neighbour(candidate));
                        f64::from(prediction.cell == next)
                            * self.get_exit_probability(plan, &prediction, exit_direction)
                    };
                    (Candidate::best(in_next_cell, probability), "likeliest")
                }
                None => (Candidate::best(in_next_cell, |_| 0.0), "closest"),
            };
            if best.is_some() {
                return Choice::forward(best, "next-cell", reason);
            }
        }
        Choice::forward(
            history.find_closest_unvisited(decision),
            "greedy",
            "closest",
        )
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
        PathHistory::update(context.id(), decision.note, hop.is_some());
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
        if self.variant != Variant::Greedy {
            self.vehicle.write_prediction(context, bytes);
        }
        None
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        self.vehicle.report_counters(report);
    }
}

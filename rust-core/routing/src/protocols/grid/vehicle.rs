//! The behaviour common to all grid protocols: a node tracks its own cell, and advertises the cells
//! that it expects to enter.

use std::sync::Arc;

use super::cells::{Cell, Direction, Grid};
use super::model::{CellTracker, Crossing, FORECAST_HORIZON, Model, Movement, Route};
use crate::parts::Neighbour;
use crate::parts::motion::link_lifetime;
use crate::parts::wire::{Wire, read, round_to_wire_precision};
use crate::{Context, Fix, Plan, Seconds, Vec3};

/// T_p: the minimum remaining lifetime of a usable link.
const PACKET_TIME: Seconds = 0.01;

/// How often a vehicle that stays in its cell rereads its plan, and the sampling interval in
/// seconds.
const REPLAN_INTERVAL: Seconds = 60.0;
const PLAN_SAMPLE_INTERVAL: usize = 2;

/// A vehicle more than this many metres from its planned position re-estimates its schedule delay,
/// within `MAX_SCHEDULE_OFFSET` seconds early or late.
const MAX_PLAN_DEVIATION: f64 = 30.0;
const MAX_SCHEDULE_OFFSET: u16 = 900;

/// Returns the predicted position of `neighbour`, if its link will outlast a packet (equation 5).
#[inline]
pub(super) fn predict_reachable_position<L>(
    context: &Context<'_>,
    neighbour: &Neighbour<L>,
    own: &Fix,
) -> Option<Vec3> {
    let position = neighbour.fix.extrapolate(own.time);
    let (offset, velocity) = (
        position - own.position,
        neighbour.fix.velocity - own.velocity,
    );
    (link_lifetime(offset, velocity, context.environment().range) >= PACKET_TIME)
        .then_some(position)
}

/// A vehicle's cell and next moves at some time. A beacon carries it in 10 bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PredictedCells {
    pub time: Seconds,
    pub cell: Cell,
    /// The direction in which the vehicle entered its cell.
    pub entry_direction: Direction,
    pub route: Route,
}

impl PredictedCells {
    /// Reads the prediction in the last beacon of `neighbour`.
    #[inline]
    pub fn from_beacon<L>(grid: &Grid, neighbour: &Neighbour<L>) -> Self {
        let (entry_direction, route) = read(&mut &neighbour.extension[..]).unwrap_or_default();
        Self {
            time: neighbour.fix.time,
            cell: grid.find_cell(neighbour.fix.position),
            entry_direction,
            route,
        }
    }

    /// Iterates over the predicted cells, each with the seconds from `now` until it is entered.
    #[inline]
    pub fn iter_next_cells(&self, now: Seconds) -> impl Iterator<Item = (Cell, Seconds)> + use<> {
        let (mut cell, age) = (self.cell, now - self.time);
        self.route
            .into_iter()
            .map_while(move |Crossing { direction, after }| {
                cell = cell.step(direction);
                (direction != Direction::NONE).then_some((cell, f64::from(after) - age))
            })
    }
}

/// A node's prediction of its own route.
#[derive(Clone)]
pub(super) struct Vehicle {
    pub model: Arc<Model>,
    pub grid: Grid,
    tracker: CellTracker,
    /// As of the last beacon, so the node and its neighbours rank it identically.
    pub prediction: PredictedCells,
    /// When the plan was last read, and the resulting route.
    cached_plan: (Seconds, Route),
    /// The delay relative to the plan at that time.
    schedule_delay: Seconds,
    /// The beacons sent since entering the cell, counted by their first predicted direction.
    announced_direction_counts: [u32; 9],
    forecast_count: u32,
    correct_forecast_count: u32,
    beacons_off_grid: u32,
}

impl Vehicle {
    pub fn new(model: Arc<Model>) -> Self {
        Self {
            grid: *model.grid(),
            model,
            tracker: CellTracker::default(),
            prediction: PredictedCells::default(),
            cached_plan: Default::default(),
            schedule_delay: 0.0,
            announced_direction_counts: [0; 9],
            forecast_count: 0,
            correct_forecast_count: 0,
            beacons_off_grid: 0,
        }
    }

    /// Updates the node's cell and its prediction.
    pub fn update_prediction(&mut self, context: &Context<'_>) {
        let (fix, previous_state) = (context.fix(), self.tracker.get_markov_state());
        let position = round_to_wire_precision(fix.position);
        let movement = self
            .tracker
            .update_position(&self.grid, position, fix.velocity);
        if let Movement::Crossed { direction, .. } = movement {
            self.forecast_count += self.announced_direction_counts.iter().sum::<u32>();
            self.correct_forecast_count += self.announced_direction_counts[direction.index()];
        }
        if movement != Movement::Stayed {
            self.announced_direction_counts = [0; 9];
        }
        let route = match context.environment().plan {
            _ if !context.relays() => Route::default(),
            Plan::Shared => self.predict_from_plan(context, movement),
            Plan::Beaconed
                if movement == Movement::Stayed
                    && self.tracker.get_markov_state() == previous_state =>
            {
                self.prediction.route
            }
            Plan::Beaconed => self.model.forecast_route(&self.tracker),
        };
        self.prediction = PredictedCells {
            time: fix.time,
            cell: self.tracker.cell,
            entry_direction: self.tracker.entry_direction,
            route,
        };
        self.beacons_off_grid += u32::from(!self.grid.contains(position));
    }

    /// Appends the prediction to a beacon, if the node relays.
    pub fn write_prediction(&mut self, context: &Context<'_>, bytes: &mut Vec<u8>) {
        if context.relays() {
            let PredictedCells {
                entry_direction,
                route,
                ..
            } = self.prediction;
            (entry_direction, route).write(bytes);
            self.announced_direction_counts[route[0].direction.index()] += 1;
        }
    }

    pub fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("forecasts", self.forecast_count.into());
        report("right_forecasts", self.correct_forecast_count.into());
        report("beacons_off_grid", self.beacons_off_grid.into());
    }

    fn predict_from_plan(&mut self, context: &Context<'_>, movement: Movement) -> Route {
        let now = context.now();
        if movement != Movement::Stayed || now - self.cached_plan.0 >= REPLAN_INTERVAL {
            self.estimate_schedule_delay(context);
            self.cached_plan = (now, self.sample_planned_route(context));
        }
        let age = (now - self.cached_plan.0).round() as u16;
        self.cached_plan.1.map(|crossing| Crossing {
            after: crossing.after.saturating_sub(age),
            ..crossing
        })
    }

    /// Finds the time offset that best matches the plan, since a late bus still drives its line.
    fn estimate_schedule_delay(&mut self, context: &Context<'_>) {
        let fix = context.fix();
        // The second sample distinguishes the outbound direction from the inbound one.
        let deviation = |delay: Seconds| -> f64 {
            let deviation = |time| {
                let planned = context.planned(context.id(), time - delay);
                planned.map_or(f64::INFINITY, |planned| {
                    (planned - fix.extrapolate(time)).length()
                })
            };
            deviation(fix.time) + deviation(fix.time + PLAN_SAMPLE_INTERVAL as f64)
        };
        if deviation(self.schedule_delay) > MAX_PLAN_DEVIATION {
            let shifts = (0..=MAX_SCHEDULE_OFFSET)
                .step_by(PLAN_SAMPLE_INTERVAL)
                .map(f64::from);
            let deviations = shifts
                .flat_map(|shift| [shift, -shift])
                .map(|shift| (deviation(shift), shift));
            let best = deviations.min_by(|a, b| a.0.total_cmp(&b.0));
            self.schedule_delay = best.map_or(0.0, |(_, shift)| shift);
        }
    }

    fn sample_planned_route(&self, context: &Context<'_>) -> Route {
        let mut tracker = self.tracker;
        let moves = (1..=FORECAST_HORIZON)
            .step_by(PLAN_SAMPLE_INTERVAL)
            .map_while(|after| {
                let position = context.planned(
                    context.id(),
                    context.now() - self.schedule_delay + f64::from(after),
                )?;
                match tracker.update_position(&self.grid, position, Vec3::ZERO) {
                    Movement::Stayed => Some(None),
                    Movement::Appeared => None,
                    Movement::Crossed { direction, .. } => {
                        Some(Some(Crossing { direction, after }))
                    }
                }
            });
        let mut route = Route::default();
        for (slot, crossing) in route.iter_mut().zip(moves.flatten()) {
            *slot = crossing;
        }
        route
    }
}

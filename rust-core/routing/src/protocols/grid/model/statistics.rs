//! The trained model and its queries.

use super::cell_tracker::CellTracker;
use super::counts::Counts;
use super::forecast::{Route, RouteForecasts};
use crate::grid::cells::{Cell, Direction, Grid};
use crate::grid::periods::Periods;

/// Trajectory statistics: the vehicle count of each cell, and the transitions between cells.
///
/// All four grid protocols use one model. It determines their [`Tables`](crate::grid::Tables)
/// exactly, so each destination's table is computed on first use.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(super) grid: Grid,
    pub(super) periods: Periods,
    pub(super) map_origin: Option<[f64; 2]>,
    /// Indexed by period; `None` where the history has too little data. At least one is `Some`.
    pub(super) counts: Vec<Option<Counts>>,
    /// The number of vehicles per cell, entry direction and exit direction; see
    /// [`get_turn_offset`].
    pub(super) turn_counts: Vec<u32>,
    pub(super) forecasts: RouteForecasts,
}

/// Returns the offset in `turn_counts` of the eight counts for `cell` and `entry_direction`.
pub(super) fn get_turn_offset(grid: &Grid, cell: Cell, entry_direction: Direction) -> usize {
    (grid.index(cell) * 8 + entry_direction.index()) * 8
}

impl Model {
    /// Returns the grid.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Returns the periods of the day.
    pub fn periods(&self) -> &Periods {
        &self.periods
    }

    /// Returns the longitude and latitude of x = y = 0, if the history was in degrees.
    pub fn map_origin(&self) -> Option<[f64; 2]> {
        self.map_origin
    }

    /// Returns `period` if it is trained and otherwise the nearest trained period, with its counts.
    pub fn find_nearest_trained_period(&self, period: usize) -> (usize, &Counts) {
        let trained = self.counts.iter().enumerate();
        trained
            .filter_map(|(other, counts)| Some((other, counts.as_ref()?)))
            .min_by_key(|&(other, _)| (other != period, self.periods.compute_gap(period, other)))
            .expect("a model has a trained period")
    }

    /// Returns the sum of all periods' counts, from which QGrid computes its single set of tables.
    pub fn sum_all_periods(&self) -> Counts {
        let mut sum = Counts::new(self.grid);
        self.counts
            .iter()
            .flatten()
            .for_each(|counts| sum.add(counts));
        sum
    }

    /// Returns the second-order Markov probability that a vehicle which entered `cell` in
    /// `entry_direction` leaves it in `exit_direction`; `None` if the history has no such vehicle.
    #[inline]
    pub fn get_turn_probability(
        &self,
        cell: Cell,
        entry_direction: Direction,
        exit_direction: Direction,
    ) -> Option<f64> {
        if entry_direction == Direction::NONE {
            return None;
        }
        let counts = &self.turn_counts[get_turn_offset(&self.grid, cell, entry_direction)..][..8];
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        let count = *counts.get(exit_direction.index())?;
        (total > 0).then(|| f64::from(count) / total as f64)
    }

    /// Returns the number of states (subcell, heading, entry direction) that have a route forecast.
    pub fn forecast_count(&self) -> usize {
        self.forecasts.len()
    }

    /// Returns the most likely next cells of the vehicle that `tracker` tracks.
    pub(in crate::protocols::grid) fn forecast_route(&self, tracker: &CellTracker) -> Route {
        self.forecasts.find_route(tracker.get_markov_state())
    }
}

//! Vehicle counts per cell: the paper's Tables 6 and 7.

use super::cell_tracker::Movement;
use crate::grid::cells::{Cell, Direction, Grid};

/// The vehicles of each cell during one period, and the directions in which they left it.
///
/// The paper divides both by the number of days. Only their ratios are used, so these are sums.
#[derive(Clone, Debug, PartialEq)]
pub struct Counts {
    grid: Grid,
    /// Per cell: the outflow in each direction, then the visits.
    pub(super) values: Vec<u32>,
}

const VALUES_PER_CELL: usize = 9;
const VISITS_INDEX: usize = 8;

impl Counts {
    /// Creates counts that are all zero.
    pub fn new(grid: Grid) -> Self {
        let values = vec![0; grid.cell_count() * VALUES_PER_CELL];
        Self { grid, values }
    }

    /// Sets a cell's visits, and its outflow in the order of [`Direction::ALL`].
    pub fn set(&mut self, cell: Cell, visits: u32, outflow: [u32; 8]) {
        let values = self.get_cell_values_mut(cell);
        values[..VISITS_INDEX].copy_from_slice(&outflow);
        values[VISITS_INDEX] = visits;
    }

    /// Returns the grid of the counts.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Returns the number of visits to `cell`. A visit counts once, whatever its duration.
    pub fn visits(&self, cell: Cell) -> u32 {
        self.get_cell_values(cell)[VISITS_INDEX]
    }

    /// Returns the number of vehicles that left `cell` in each of [`Direction::ALL`].
    pub fn outflow(&self, cell: Cell) -> &[u32] {
        &self.get_cell_values(cell)[..VISITS_INDEX]
    }

    /// Returns the number of cells with at least one visit.
    pub fn count_visited_cells(&self) -> usize {
        self.grid
            .cells()
            .filter(|&cell| self.visits(cell) > 0)
            .count()
    }

    /// Returns the mean visits per cell; never 0.
    pub fn mean_visits(&self) -> f64 {
        let visits = self.grid.cells().map(|cell| f64::from(self.visits(cell)));
        visits.sum::<f64>().max(1.0) / self.grid.cell_count() as f64
    }

    /// Returns the total number of moves between cells.
    pub fn count_crossings(&self) -> u64 {
        let outflow = self.grid.cells().flat_map(|cell| self.outflow(cell));
        outflow.copied().map(u64::from).sum()
    }

    /// Counts a vehicle's move to `cell`.
    #[inline]
    pub(in crate::protocols::grid) fn record_movement(&mut self, cell: Cell, movement: Movement) {
        let mut increment = |cell, index: usize| {
            let value = &mut self.get_cell_values_mut(cell)[index];
            *value = value.saturating_add(1);
        };
        match movement {
            Movement::Stayed => {}
            Movement::Appeared => increment(cell, VISITS_INDEX),
            Movement::Crossed { direction, .. } => {
                increment(cell, VISITS_INDEX);
                increment(cell.step(Direction::reversed(direction)), direction.index());
            }
        }
    }

    pub(in crate::protocols::grid) fn add(&mut self, other: &Self) {
        for (value, &addend) in self.values.iter_mut().zip(&other.values) {
            *value = value.saturating_add(addend);
        }
    }

    fn get_cell_values(&self, cell: Cell) -> &[u32] {
        &self.values[self.grid.index(cell) * VALUES_PER_CELL..][..VALUES_PER_CELL]
    }

    fn get_cell_values_mut(&mut self, cell: Cell) -> &mut [u32] {
        &mut self.values[self.grid.index(cell) * VALUES_PER_CELL..][..VALUES_PER_CELL]
    }
}

//! The Q-tables: one per destination cell, over cells and directions.

use std::collections::BinaryHeap;
use std::sync::OnceLock;

use super::cells::{Cell, Direction, Grid};
use super::model::Counts;
use crate::parameters;

/// The reward for entering the destination's cell.
pub const REWARD: f64 = 100.0;

/// Both papers clamp the discount factor to these bounds.
const MIN_DISCOUNT: f64 = 0.3;
const MAX_DISCOUNT: f64 = 0.9;

/// QGrid's discount for a cell of mean density.
const MEAN_DISCOUNT: f64 = 0.6;

parameters! {
    /// The weights of SD-QGrid's discount, its equation 4.
    pub struct Weights {
        /// w: the weight of a cell's vehicle count relative to the mean over all cells.
        density_weight: f64 = 3.0, allowed Between(0.0..=100.0), tune 0.0..=9.0;
        /// j: the weight of the fraction of a cell's vehicles that leave it in a given direction.
        direction_weight: f64 = 1.0, allowed Between(0.0..=100.0), tune 0.0..=9.0;
        /// m: scales the weighted sum to a discount factor, which is then clamped to 0.3 to 0.9.
        discount_scale: f64 = 0.1, allowed Between(0.0..=1.0);
    }
}

/// The Q-tables of one set of [`Counts`].
#[derive(Debug)]
pub struct Tables {
    grid: Grid,
    directions: &'static [Direction],
    /// Indexed by cell and direction.
    discounts: Vec<[f64; 8]>,
    /// The maximum Q-value, indexed by destination and cell.
    values: Vec<OnceLock<Box<[f64]>>>,
    /// The direction with the maximum Q-value, indexed by destination and cell.
    best_directions: Vec<OnceLock<Box<[Option<Direction>]>>>,
}

impl Tables {
    /// Creates SD-QGrid's tables: eight directions, discounted by the density of the source cell
    /// and the fraction of its vehicles that leave it in that direction.
    pub fn directional(counts: &Counts, weights: &Weights) -> Self {
        let mean = counts.mean_visits();
        Self::new(counts.grid(), &Direction::ALL, |cell, direction| {
            let outflow = counts.outflow(cell);
            let total: f64 = outflow.iter().copied().map(f64::from).sum();
            let fraction = f64::from(outflow[direction.index()]) / total.max(1.0);
            let density = f64::from(counts.visits(cell)) / mean;
            (weights.density_weight * density + weights.direction_weight * fraction)
                * weights.discount_scale
        })
    }

    /// Creates QGrid's tables: four directions, discounted by the density of the entered cell.
    pub fn from_density(counts: &Counts) -> Self {
        let (grid, mean) = (counts.grid(), counts.mean_visits());
        Self::new(grid, &Direction::CARDINAL, |cell, direction| {
            let entered = grid.get_neighbour(cell, direction);
            MEAN_DISCOUNT * entered.map_or(0.0, |cell| counts.visits(cell).into()) / mean
        })
    }

    fn new(
        grid: &Grid,
        directions: &'static [Direction],
        discount: impl Fn(Cell, Direction) -> f64,
    ) -> Self {
        let compute_for_cell =
            |cell| Direction::ALL.map(|to| discount(cell, to).clamp(MIN_DISCOUNT, MAX_DISCOUNT));
        Self {
            grid: *grid,
            directions,
            discounts: grid.cells().map(compute_for_cell).collect(),
            values: grid.cells().map(|_| OnceLock::new()).collect(),
            best_directions: grid.cells().map(|_| OnceLock::new()).collect(),
        }
    }

    /// Returns the grid of the tables.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// Returns the discount factor γ for leaving `cell` in `direction`.
    #[inline]
    pub fn get_discount(&self, cell: Cell, direction: Direction) -> f64 {
        self.discounts[self.grid.index(cell)][direction.index()]
    }

    /// Returns the maximum Q-value of `cell` for `destination`; infinite at `destination` itself.
    #[inline]
    pub fn get_value(&self, destination: Cell, cell: Cell) -> f64 {
        let values =
            self.values[self.grid.index(destination)].get_or_init(|| self.solve(destination));
        values[self.grid.index(cell)]
    }

    /// Iterates over the directions out of `cell` with their Q-values for `destination`; empty at
    /// `destination` itself.
    #[inline]
    pub fn iter_actions(
        &self,
        destination: Cell,
        cell: Cell,
    ) -> impl Iterator<Item = (Direction, f64)> {
        let directions = if cell == destination {
            &[]
        } else {
            self.directions
        };
        directions.iter().filter_map(move |&direction| {
            let next = self.grid.get_neighbour(cell, direction)?;
            Some((
                direction,
                self.compute_q(cell, direction, self.get_value(destination, next)),
            ))
        })
    }

    /// Returns the direction out of `cell` with the highest Q-value. Ties go to the next cell
    /// nearest to `destination`.
    #[inline]
    pub fn get_best_direction(&self, destination: Cell, cell: Cell) -> Option<Direction> {
        let compute_for_cell = |cell| {
            let actions = self.iter_actions(destination, cell);
            let best = actions.min_by_key(|&action| get_action_sort_key(destination, cell, action));
            best.map(|(direction, _)| direction)
        };
        let best = &self.best_directions[self.grid.index(destination)];
        best.get_or_init(|| self.grid.cells().map(compute_for_cell).collect())
            [self.grid.index(cell)]
    }

    /// Returns Q = r + γ · max Q', the fixed point of equation 2.
    #[inline]
    fn compute_q(&self, cell: Cell, direction: Direction, next_value: f64) -> f64 {
        if next_value.is_infinite() {
            REWARD
        } else {
            self.get_discount(cell, direction) * next_value
        }
    }

    /// Computes all cells' values as in Dijkstra's algorithm. Discount factors are below 1, so the
    /// best open cell's value is final, and one pass reaches the limit of value iteration with
    /// equation 2.
    fn solve(&self, destination: Cell) -> Box<[f64]> {
        let mut values = vec![0.0; self.grid.cell_count()].into_boxed_slice();
        values[self.grid.index(destination)] = f64::INFINITY;
        // Positive floats are ordered as their bits are.
        let mut open = BinaryHeap::from([(f64::INFINITY.to_bits(), destination)]);
        while let Some((bits, settled)) = open.pop() {
            let value = f64::from_bits(bits);
            if value < values[self.grid.index(settled)] {
                continue;
            }
            for &outwards in self.directions {
                let Some(cell) = self.grid.get_neighbour(settled, outwards) else {
                    continue;
                };
                let q = self.compute_q(cell, outwards.reversed(), value);
                if q > values[self.grid.index(cell)] {
                    values[self.grid.index(cell)] = q;
                    open.push((q.to_bits(), cell));
                }
            }
        }
        values
    }
}

/// Returns a key that sorts the actions of `cell` best first. Clamped discounts make ties common.
#[inline]
pub(super) fn get_action_sort_key(
    destination: Cell,
    cell: Cell,
    (direction, q): (Direction, f64),
) -> (u64, u32) {
    let next = cell.step(direction);
    let square = |a: u8, b: u8| u32::from(a.abs_diff(b)).pow(2);
    let distance = square(next.column, destination.column) + square(next.row, destination.row);
    (!q.to_bits(), distance)
}

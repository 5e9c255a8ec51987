//! Tracks one vehicle's cell from a sequence of positions.

use crate::Vec3;
use crate::grid::cells::{Cell, Direction, Grid};

/// Below this speed, in metres per second, a vehicle keeps its previous heading.
const MIN_HEADING_SPEED: f64 = 1.0;

/// A vehicle's movement since its previous position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Movement {
    Stayed,
    /// The vehicle is new, or has skipped a cell.
    Appeared,
    Crossed {
        direction: Direction,
        /// The direction in which it had entered the cell that it has now left.
        previous_entry_direction: Direction,
    },
}

impl Movement {
    /// Returns the entry direction if the vehicle is in a new cell.
    pub(super) fn get_entry_direction(self) -> Option<Direction> {
        match self {
            Self::Stayed => None,
            Self::Appeared => Some(Direction::NONE),
            Self::Crossed { direction, .. } => Some(direction),
        }
    }
}

/// The per-vehicle state used by training, the roadside units and the vehicle itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct CellTracker {
    is_initialised: bool,
    pub cell: Cell,
    /// The direction in which the vehicle entered its cell.
    pub entry_direction: Direction,
    subcell: u32,
    heading: Direction,
}

/// The key of a route forecast: the subcell, the heading and the cell entry direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MarkovState(pub(super) u32);

impl MarkovState {
    /// Returns the same state with an unknown entry direction.
    pub(super) fn without_entry_direction(self) -> Self {
        Self(self.0 & !15 | Direction::NONE.index() as u32)
    }
}

impl CellTracker {
    #[inline]
    pub fn update_position(&mut self, grid: &Grid, position: Vec3, velocity: Vec3) -> Movement {
        let (previous_cell, (cell, subcell)) = (self.cell, grid.find_cell_and_subcell(position));
        let was_initialised = std::mem::replace(&mut self.is_initialised, true);
        (self.cell, self.subcell) = (cell, subcell);
        if velocity.truncate().length_squared() >= MIN_HEADING_SPEED * MIN_HEADING_SPEED {
            self.heading = Direction::from_velocity(velocity);
        }
        if was_initialised && cell == previous_cell {
            return Movement::Stayed;
        }
        let (direction, previous_entry_direction) = (
            Direction::between(previous_cell, cell),
            self.entry_direction,
        );
        if was_initialised && previous_cell.step(direction) == cell {
            self.entry_direction = direction;
            Movement::Crossed {
                direction,
                previous_entry_direction,
            }
        } else {
            self.entry_direction = Direction::NONE;
            Movement::Appeared
        }
    }

    #[inline]
    pub fn get_markov_state(&self) -> MarkovState {
        MarkovState(
            self.subcell << 8 | (self.heading.index() << 4 | self.entry_direction.index()) as u32,
        )
    }
}

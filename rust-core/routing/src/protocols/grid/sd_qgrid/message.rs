//! The messages between a vehicle and a roadside unit.

use crate::Seconds;
use crate::grid::cells::{Cell, Direction};
use crate::grid::tables::{Tables, get_action_sort_key};
use crate::parts::wire::{Wire, read};

crate::wire_struct! {
    /// A vehicle's request for Q-values: 4 bytes.
    #[derive(Eq, PartialOrd, Ord)]
    pub(super) struct Query {
        pub cell: Cell,
        pub destination: Cell,
    }
}

crate::wire_struct! {
    /// A direction out of a cell, with its Q-value.
    #[derive(Default)]
    pub(super) struct Action {
        /// [`Direction::NONE`] pads the list of a cell with fewer than three actions.
        pub direction: Direction,
        /// Normalised by the maximum Q-value of the querying cell. That preserves the ranking, and
        /// distant cells' raw values would underflow on the wire.
        pub q: f64,
    }
}

/// A cell's three best actions.
pub(super) type TopActions = [Action; 3];

impl Wire for TopActions {
    fn write(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|action| action.write(bytes));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some([read(bytes)?, read(bytes)?, read(bytes)?])
    }
}

/// Lines 4 and 5 of Algorithm 1: the three best next cells, and the three best after each.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct TopQValues {
    pub first_hop: TopActions,
    pub second_hop: [TopActions; 3],
    /// One bit for each direction whose next cell has a higher value than the querying cell.
    pub better_direction_mask: u8,
}

impl TopQValues {
    pub fn new(tables: &Tables, Query { cell, destination }: Query) -> Self {
        let value = tables.get_value(destination, cell);
        let best = |from: Cell| {
            let mut actions: Vec<_> = tables.iter_actions(destination, from).collect();
            // A step back would give every vehicle in the querying cell a two-hop cell.
            actions.retain(|&(direction, _)| from.step(direction) != cell);
            actions.sort_by_key(|&action| get_action_sort_key(destination, from, action));
            let action = |&(direction, q): &(Direction, f64)| Action {
                direction,
                q: q / value,
            };
            std::array::from_fn(|index| actions.get(index).map_or_else(Action::default, action))
        };
        let first_hop: TopActions = best(cell);
        let directions = tables
            .iter_actions(destination, cell)
            .map(|(direction, _)| direction);
        let better = directions
            .filter(|&direction| tables.get_value(destination, cell.step(direction)) > value);
        Self {
            first_hop,
            second_hop: first_hop.map(|action| match action.direction {
                Direction::NONE => TopActions::default(),
                direction => best(cell.step(direction)),
            }),
            better_direction_mask: better.map(|direction| 1 << direction.index()).sum(),
        }
    }

    /// Returns whether the next cell in `direction` has a higher value than the querying cell.
    #[inline]
    pub fn is_better(&self, direction: Direction) -> bool {
        u16::from(self.better_direction_mask) >> direction.index() & 1 != 0
    }
}

impl Wire for TopQValues {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.better_direction_mask, self.first_hop).write(bytes);
        self.second_hop.iter().for_each(|best| best.write(bytes));
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some(Self {
            better_direction_mask: read(bytes)?,
            first_hop: read(bytes)?,
            second_hop: [read(bytes)?, read(bytes)?, read(bytes)?],
        })
    }
}

crate::wire_struct! {
    /// A roadside unit's response: 70 bytes.
    pub(super) struct QValueResponse {
        pub query: Query,
        /// A bit set of [`QValueResponse::CACHE_MISS`], [`QValueResponse::OTHER_PERIOD`] and
        /// [`QValueResponse::RETRAINED`].
        pub flags: u8,
        /// The seconds until the tables change.
        pub lifetime: Seconds,
        pub q_values: TopQValues,
    }
}

impl QValueResponse {
    /// The unit had to query the control node.
    pub const CACHE_MISS: u8 = 1;
    /// The history lacks the current period, so the nearest trained one is used.
    pub const OTHER_PERIOD: u8 = 2;
    /// The tables include this run's HELLOs.
    pub const RETRAINED: u8 = 4;
}

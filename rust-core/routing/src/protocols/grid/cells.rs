//! The map's division into square cells.

use std::fmt;

use crate::Vec3;
use crate::parts::wire::Wire;

crate::wire_struct! {
    /// One cell of a [`Grid`], indexed from its south-west corner.
    #[derive(Default, Eq, PartialOrd, Ord)]
    pub struct Cell {
        /// Increases eastwards.
        pub column: u8,
        /// Increases northwards.
        pub row: u8,
    }
}

/// The direction to one of a cell's eight neighbours, or [`Direction::NONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Direction(u8);

impl Direction {
    /// Anticlockwise from east.
    pub const ALL: [Self; 8] = [
        Self(0),
        Self(1),
        Self(2),
        Self(3),
        Self(4),
        Self(5),
        Self(6),
        Self(7),
    ];
    /// East, north, west and south.
    pub const CARDINAL: [Self; 4] = [Self(0), Self(2), Self(4), Self(6)];
    /// No move, or an unknown one.
    pub const NONE: Self = Self(8);

    const OFFSETS: [[i8; 2]; 9] = [
        [1, 0],
        [1, 1],
        [0, 1],
        [-1, 1],
        [-1, 0],
        [-1, -1],
        [0, -1],
        [1, -1],
        [0, 0],
    ];
    const NAMES: [&str; 9] = ["E", "NE", "N", "NW", "W", "SW", "S", "SE", "-"];

    /// Returns the index in [`Direction::ALL`]; 8 for [`Direction::NONE`].
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    /// Returns the column and row offsets.
    #[inline]
    pub fn offset(self) -> [i8; 2] {
        Self::OFFSETS[self.index()]
    }

    /// Returns the compass point, such as `NE`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self.index()]
    }

    pub(super) fn reversed(self) -> Self {
        Self(self.0 ^ 4)
    }

    /// Returns the direction given by the signs of the offset from `from` to `to`.
    #[inline]
    pub fn between(from: Cell, to: Cell) -> Self {
        Self::from_signs(
            to.column.cmp(&from.column) as i8,
            to.row.cmp(&from.row) as i8,
        )
    }

    /// Returns the direction nearest to that of `velocity`.
    #[inline]
    pub(super) fn from_velocity(velocity: Vec3) -> Self {
        const TAN_22_5: f64 = std::f64::consts::SQRT_2 - 1.0;
        let sign = |along: f64, across: f64| {
            let threshold = across.abs() * TAN_22_5;
            i8::from(along > threshold) - i8::from(along < -threshold)
        };
        Self::from_signs(sign(velocity.x, velocity.y), sign(velocity.y, velocity.x))
    }

    #[inline]
    fn from_signs(east: i8, north: i8) -> Self {
        Self([5, 6, 7, 4, 8, 0, 3, 2, 1][(3 * north + east + 4) as usize])
    }
}

impl Default for Direction {
    fn default() -> Self {
        Self::NONE
    }
}

impl Wire for Direction {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.0);
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        u8::read(bytes).filter(|&index| index <= 8).map(Self)
    }
}

impl Cell {
    /// Returns the adjacent cell in `direction`, which may lie outside the grid.
    #[inline]
    pub fn step(self, direction: Direction) -> Self {
        let [east, north] = direction.offset();
        Self {
            column: self.column.wrapping_add_signed(east),
            row: self.row.wrapping_add_signed(north),
        }
    }
}

/// A rectangle of cells. Positions outside it are clamped to the edge cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    origin: [f64; 2],
    cell_size: f64,
    columns: u8,
    rows: u8,
}

impl Grid {
    /// The maximum number of cells per side, at which the farthest cells' Q-values still fit in an
    /// `f64`.
    pub const MAX_SIDE: u8 = 250;

    /// Routes are learned on subcells, of which this many span a cell's side.
    pub(super) const SUBCELLS_PER_SIDE: u32 = 10;

    /// An edge row or column narrower than this fraction of a cell is merged with the adjacent one.
    const EDGE_TOLERANCE: f64 = 0.1;

    /// Creates a grid with its south-west corner at `origin`; `None` if it is empty or too large.
    pub fn new(origin: [f64; 2], cell_size: f64, columns: u8, rows: u8) -> Option<Self> {
        let sides = 1..=Self::MAX_SIDE;
        let is_valid = (origin[0] + origin[1] + cell_size).is_finite()
            && cell_size >= 1.0
            && sides.contains(&columns)
            && sides.contains(&rows);
        is_valid.then_some(Self {
            origin,
            cell_size,
            columns,
            rows,
        })
    }

    /// Creates the grid that covers `[west, south, east, north]`, with cell edges at multiples of
    /// `cell_size`; `None` if a side would exceed [`Grid::MAX_SIDE`].
    pub fn covering([west, south, east, north]: [f64; 4], cell_size: f64) -> Option<Self> {
        let side = |low: f64, high: f64| {
            let first = (low / cell_size + Self::EDGE_TOLERANCE).floor();
            let count = (high / cell_size - Self::EDGE_TOLERANCE).ceil() - first;
            (first * cell_size, count.max(1.0) as u8)
        };
        let ((x, columns), (y, rows)) = (side(west, east), side(south, north));
        Self::new([x, y], cell_size, columns, rows)
    }

    /// Returns the south-west corner, in metres.
    pub fn origin(&self) -> [f64; 2] {
        self.origin
    }

    /// Returns a cell's side length, in metres.
    pub fn cell_size(&self) -> f64 {
        self.cell_size
    }

    /// Returns the numbers of columns and rows.
    pub fn shape(&self) -> [u8; 2] {
        [self.columns, self.rows]
    }

    /// Returns the number of cells.
    pub fn cell_count(&self) -> usize {
        usize::from(self.columns) * usize::from(self.rows)
    }

    /// Iterates over all cells, row by row from the south.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let columns = self.columns;
        (0..self.rows).flat_map(move |row| (0..columns).map(move |column| Cell { column, row }))
    }

    /// Returns the index of `cell` in [`Grid::cells`].
    #[inline]
    pub fn index(&self, cell: Cell) -> usize {
        usize::from(cell.row) * usize::from(self.columns) + usize::from(cell.column)
    }

    /// Returns whether `cell` is inside the grid.
    #[inline]
    pub fn contains_cell(&self, cell: Cell) -> bool {
        cell.column < self.columns && cell.row < self.rows
    }

    /// Returns whether `position` is inside the grid or within a tenth of a cell of its edge.
    #[inline]
    pub fn contains(&self, position: Vec3) -> bool {
        let within = |coordinate: f64, count| {
            (-Self::EDGE_TOLERANCE..=f64::from(count) + Self::EDGE_TOLERANCE).contains(&coordinate)
        };
        let [x, y] = self.get_cell_coordinates(position);
        within(x, self.columns) && within(y, self.rows)
    }

    /// Returns the cell that contains `position`, or the nearest one.
    #[inline]
    pub fn find_cell(&self, position: Vec3) -> Cell {
        self.find_cell_and_subcell(position).0
    }

    /// Returns the cell adjacent to `cell` in `direction`, if it is inside the grid.
    #[inline]
    pub fn get_neighbour(&self, cell: Cell, direction: Direction) -> Option<Cell> {
        Some(cell.step(direction)).filter(|&next| self.contains_cell(next))
    }

    /// Returns the cell and the subcell index of `position`, clamped to the grid.
    #[inline]
    pub(super) fn find_cell_and_subcell(&self, position: Vec3) -> (Cell, u32) {
        let [x, y] = self.get_cell_coordinates(position);
        let [width, height] = self
            .shape()
            .map(|cells| u32::from(cells) * Self::SUBCELLS_PER_SIDE);
        let along = |coordinate: f64, count: u32| {
            ((coordinate * f64::from(Self::SUBCELLS_PER_SIDE)) as u32).min(count - 1)
        };
        let (east, north) = (along(x, width), along(y, height));
        let (column, row) = (
            (east / Self::SUBCELLS_PER_SIDE) as u8,
            (north / Self::SUBCELLS_PER_SIDE) as u8,
        );
        (Cell { column, row }, north * width + east)
    }

    /// Returns a lower bound on the whole seconds for which a vehicle stays in its subcell.
    #[inline]
    pub(super) fn get_subcell_dwell_time(&self, position: Vec3, velocity: Vec3) -> u32 {
        const ROUNDING_MARGIN: f64 = 1e-6;
        let subcells = f64::from(Self::SUBCELLS_PER_SIDE);
        let along = |coordinate: f64, speed: f64| {
            let behind = coordinate * subcells - f64::from((coordinate * subcells) as i32);
            let ahead = if speed < 0.0 { behind } else { 1.0 - behind };
            ahead * (self.cell_size / (speed.abs() * subcells))
        };
        let [x, y] = self.get_cell_coordinates(position);
        (along(x, velocity.x).min(along(y, velocity.y)) - ROUNDING_MARGIN) as u32
    }

    #[inline]
    fn get_cell_coordinates(&self, position: Vec3) -> [f64; 2] {
        [
            (position.x - self.origin[0]) / self.cell_size,
            (position.y - self.origin[1]) / self.cell_size,
        ]
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            origin: [x, y],
            cell_size,
            columns,
            rows,
        } = self;
        write!(
            formatter,
            "{columns} x {rows} cells of {cell_size} m from ({x}, {y})"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn covering_grid_merges_narrow_edge_cells() {
        let grid = Grid::covering([-3.0, 0.0, 6020.0, 4000.0], 1000.0).unwrap();
        assert_eq!((grid.origin(), grid.shape()), ([0.0, 0.0], [6, 4]));
        let cell = |x, y| grid.find_cell(Vec3::new(x, y, 0.0));
        assert_eq!(cell(6020.0, -3.0), Cell { column: 5, row: 0 });
        assert_eq!(cell(999.9, 3000.0), Cell { column: 0, row: 3 });
        assert_eq!(Grid::covering([0.0, 0.0, 251e3, 1.0], 1000.0), None);
    }

    #[test]
    fn directions_agree_with_their_offsets() {
        let cell = Cell { column: 3, row: 3 };
        for direction in Direction::ALL {
            let [east, north] = direction.offset().map(f64::from);
            assert_eq!(
                Direction::from_velocity(Vec3::new(east, north + 0.1, 9.0)),
                direction
            );
            assert_eq!(Direction::between(cell, cell.step(direction)), direction);
            assert_eq!(cell.step(direction).step(direction.reversed()), cell);
        }
    }
}

//! The offline training of the paper's section 3.3.

use super::cell_tracker::{CellTracker, MarkovState, Movement};
use super::counts::Counts;
use super::forecast::{Crossing, FORECAST_HORIZON, Route, TransitionCounts};
use super::statistics::{Model, get_turn_offset};
use crate::grid::cells::{Cell, Direction, Grid};
use crate::grid::periods::Periods;
use crate::{Seconds, Vec3};

/// A period is trained if it has this many crossings per visited cell, or this fraction of the
/// busiest period's. This excludes a period that the history overlaps by only a minute.
const MIN_CROSSINGS_PER_CELL: u64 = 10;
const MIN_CROSSING_FRACTION: f64 = 0.05;

/// Builds a [`Model`] from vehicles' tracks.
///
/// ```
/// use skyhop_routing::Vec3;
/// use skyhop_routing::grid::{Cell, Direction, Grid, Periods, Trainer};
///
/// let grid = Grid::covering([0.0, 0.0, 3000.0, 1000.0], 1000.0).unwrap();
/// let mut trainer = Trainer::new(grid, Periods::whole_day(), None);
/// trainer.add_track(0.0, [(Vec3::new(0.0, 500.0, 0.0), 299), (Vec3::new(2990.0, 500.0, 0.0), 1)]);
/// let model = trainer.finish().unwrap();
/// let (cell, east) = (Cell { column: 1, row: 0 }, Direction::ALL[0]);
/// assert_eq!(model.get_turn_probability(cell, east, east), Some(1.0));
/// ```
pub struct Trainer {
    grid: Grid,
    periods: Periods,
    map_origin: Option<[f64; 2]>,
    counts: Vec<Option<Counts>>,
    turn_counts: Vec<u32>,
    transitions: TransitionCounts,
}

/// A part of a track with a constant Markov state. It lasts until the next segment starts.
struct TrackSegment {
    state: MarkovState,
    /// In seconds from the track's start.
    start_second: u64,
    /// The number of moves up to its start.
    move_count: usize,
}

impl Trainer {
    /// `map_origin` is the longitude and latitude of x = y = 0, if the tracks were in degrees.
    pub fn new(grid: Grid, periods: Periods, map_origin: Option<[f64; 2]>) -> Self {
        Self {
            grid,
            counts: vec![None; periods.starts().len()],
            periods,
            map_origin,
            turn_counts: vec![0; grid.cell_count() * 64],
            transitions: TransitionCounts::default(),
        }
    }

    /// Adds one vehicle's continuous track, starting `start` seconds after midnight. Each point has
    /// the seconds that the vehicle takes to drive straight to the next, or stays at the last. The
    /// track is sampled once per second, like the vehicle's HELLOs.
    pub fn add_track(&mut self, start: Seconds, points: impl IntoIterator<Item = (Vec3, u32)>) {
        let mut tracker = CellTracker::default();
        let (mut segments, mut moves): (Vec<TrackSegment>, Vec<(u64, Direction)>) =
            Default::default();
        let (mut period, mut period_end) = (0, 0);
        let (mut points, mut second) = (points.into_iter().peekable(), 0);
        while let Some((point, seconds)) = points.next() {
            let next = points.peek().map_or(point, |next| next.0);
            let velocity = (next - point) / f64::from(seconds);
            let (first, end) = (second, second + u64::from(seconds));
            while second < end {
                let position = point + velocity * f64::from((second - first) as u32);
                let previous = tracker.get_markov_state();
                let movement = tracker.update_position(&self.grid, position, velocity);
                let is_new_period = second >= period_end;
                if is_new_period {
                    let (current, remaining) = self.periods.find_period(start + second as f64);
                    (period, period_end) = (current, (second as f64 + remaining).ceil() as u64);
                }
                if movement != Movement::Stayed || is_new_period {
                    moves.extend(
                        movement
                            .get_entry_direction()
                            .map(|direction| (second, direction)),
                    );
                    self.record_movement(period, tracker.cell, movement);
                }
                if second == 0 || tracker.get_markov_state() != previous {
                    segments.push(TrackSegment {
                        state: tracker.get_markov_state(),
                        start_second: second,
                        move_count: moves.len(),
                    });
                }
                // The state is constant until the vehicle leaves its subcell.
                let dwell_time = self.grid.get_subcell_dwell_time(position, velocity);
                second +=
                    1 + u64::from(dwell_time).min(end.min(period_end).saturating_sub(second + 1));
            }
        }
        for segment in segments.iter().rev() {
            let route = build_route(
                segment.start_second.midpoint(second - 1),
                &moves[segment.move_count..],
            );
            self.transitions.add_sample(segment.state, route);
            second = segment.start_second;
        }
    }

    /// Counts a vehicle that has entered `cell`, or has stayed in it into a new period.
    fn record_movement(&mut self, period: usize, cell: Cell, movement: Movement) {
        let counts = self.counts[period].get_or_insert_with(|| Counts::new(self.grid));
        match movement {
            Movement::Stayed | Movement::Appeared => {
                counts.record_movement(cell, Movement::Appeared)
            }
            Movement::Crossed {
                direction,
                previous_entry_direction,
            } => {
                counts.record_movement(cell, movement);
                if previous_entry_direction != Direction::NONE {
                    let previous_cell = cell.step(direction.reversed());
                    self.turn_counts[get_turn_offset(
                        &self.grid,
                        previous_cell,
                        previous_entry_direction,
                    ) + direction.index()] += 1;
                }
            }
        }
    }

    /// Returns the model; `None` if no track had a position.
    pub fn finish(mut self) -> Option<Model> {
        let max_crossings = self
            .counts
            .iter()
            .flatten()
            .map(Counts::count_crossings)
            .max()?;
        for counts in &mut self.counts {
            counts.take_if(|counts| {
                let relative_threshold = (max_crossings as f64 * MIN_CROSSING_FRACTION) as u64;
                counts.count_crossings()
                    < relative_threshold
                        .min(MIN_CROSSINGS_PER_CELL * counts.count_visited_cells() as u64)
            });
        }
        Some(Model {
            grid: self.grid,
            periods: self.periods,
            map_origin: self.map_origin,
            counts: self.counts,
            turn_counts: self.turn_counts,
            forecasts: self.transitions.into_forecasts(),
        })
    }
}

/// Builds a route from the first entries of `later_moves`, with times relative to `now`.
fn build_route(now: u64, later_moves: &[(u64, Direction)]) -> Route {
    let mut route = Route::default();
    let known = later_moves.iter().take_while(|&&(second, direction)| {
        direction != Direction::NONE && second - now <= FORECAST_HORIZON.into()
    });
    for (crossing, &(second, direction)) in route.iter_mut().zip(known) {
        let after = (second - now) as u16;
        *crossing = Crossing { direction, after };
    }
    route
}

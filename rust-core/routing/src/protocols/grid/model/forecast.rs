//! Forecasts of a vehicle's next cells: the most frequent route from the same subcell and heading.

use rustc_hash::FxHashMap;

use super::cell_tracker::MarkovState;
use crate::grid::cells::Direction;
use crate::parts::wire::{Wire, read};

/// A cell that is not entered within this many seconds is treated as never entered.
pub const FORECAST_HORIZON: u16 = 300;

crate::wire_struct! {
    /// A move into the next cell.
    #[derive(Default)]
    pub struct Crossing {
        /// [`Direction::NONE`] if there is no further move within [`FORECAST_HORIZON`].
        pub direction: Direction,
        /// The seconds from now until the move.
        pub after: u16,
    }
}

/// A vehicle's next moves.
pub type Route = [Crossing; 3];

impl Wire for Route {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        self.iter().for_each(|crossing| crossing.write(bytes));
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        Some([read(bytes)?, read(bytes)?, read(bytes)?])
    }
}

/// The most frequent route from each state, sorted by state.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct RouteForecasts(pub Vec<(MarkovState, Route)>);

impl RouteForecasts {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn find_route(&self, state: MarkovState) -> Route {
        let find = |key| self.0.binary_search_by_key(&key, |entry| entry.0).ok();
        let found = find(state).or_else(|| find(state.without_entry_direction()));
        found.map_or_else(Route::default, |index| self.0[index].1)
    }
}

/// The frequency of each route from each state.
#[derive(Default)]
pub(super) struct TransitionCounts(FxHashMap<(MarkovState, [Direction; 3]), RouteStatistics>);

#[derive(Clone, Copy, Default)]
struct RouteStatistics {
    vehicle_count: u64,
    delay_sums: [u64; 3],
}

type TransitionCount = ((MarkovState, [Direction; 3]), RouteStatistics);

impl TransitionCounts {
    /// The minimum sample count for a forecast specific to an entry direction. A single vehicle is
    /// no better evidence than the vehicles from all entry directions.
    const MIN_SPECIFIC_SAMPLES: u64 = 2;

    #[inline]
    pub fn add_sample(&mut self, state: MarkovState, route: Route) {
        let directions = route.map(|crossing| crossing.direction);
        let statistics = self.0.entry((state, directions)).or_default();
        statistics.vehicle_count += 1;
        for (seconds, crossing) in statistics.delay_sums.iter_mut().zip(route) {
            *seconds += u64::from(crossing.after);
        }
    }

    pub fn into_forecasts(self) -> RouteForecasts {
        let mut entries: Vec<TransitionCount> = self.0.into_iter().collect();
        for index in 0..entries.len() {
            let ((state, directions), statistics) = entries[index];
            if state != state.without_entry_direction() {
                entries.push(((state.without_entry_direction(), directions), statistics));
            }
        }
        // Entries with equal keys are only summed, so their order does not matter.
        entries.sort_unstable_by_key(|&((state, directions), _)| {
            let append = |key: u64, direction: Direction| key << 8 | direction.index() as u64;
            directions.into_iter().fold(state.0.into(), append)
        });
        let routes = entries
            .chunk_by(|a, b| a.0.0 == b.0.0)
            .map(|entries| (entries[0].0.0, entries))
            .filter(|&(state, entries)| {
                state == state.without_entry_direction()
                    || count_vehicles(entries) >= Self::MIN_SPECIFIC_SAMPLES
            })
            .map(|(state, entries)| (state, select_most_frequent_route(entries)));
        RouteForecasts(routes.collect())
    }
}

fn count_vehicles(entries: &[TransitionCount]) -> u64 {
    entries
        .iter()
        .map(|(_, statistics)| statistics.vehicle_count)
        .sum()
}

/// Selects the most frequent first move, then the most frequent second move after it, and so on.
fn select_most_frequent_route(mut entries: &[TransitionCount]) -> Route {
    let mut earliest = 0;
    std::array::from_fn(|step| {
        let groups = entries.chunk_by(|a, b| a.0.1[step] == b.0.1[step]);
        entries = groups
            .rev()
            .max_by_key(|group| count_vehicles(group))
            .unwrap_or(entries);
        let seconds: u64 = entries
            .iter()
            .map(|(_, statistics)| statistics.delay_sums[step])
            .sum();
        earliest = earliest.max((seconds / count_vehicles(entries)) as u16);
        Crossing {
            direction: entries[0].0.1[step],
            after: earliest,
        }
    })
}

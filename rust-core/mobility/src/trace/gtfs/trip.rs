//! A trip and its timetable.

use crate::timestamp::SECONDS_PER_DAY;
use crate::trace::report::TraceReport;

/// The maximum travel time, in seconds, that rounding a timetable to minutes can hide.
const MAX_ROUNDING_ERROR: f64 = 60.0;

pub(super) struct Trip {
    pub id: String,
    pub service: String,
    pub shape: String,
    pub stop_times: Vec<StopTime>,
    /// Start, end and headway, in time order.
    pub frequencies: Vec<[f64; 3]>,
}

/// A trip's visit to a stop.
pub(super) struct StopTime {
    pub sequence: u64,
    pub stop: usize,
    /// Arrival and departure; `None` where the time is to be interpolated.
    pub times: Option<[f64; 2]>,
}

impl Trip {
    /// Sorts the stop times and keeps only strictly increasing times, because feeds round to
    /// minutes and a vehicle cannot be at two stops at once. Returns whether two timed stops
    /// remain.
    pub fn normalise_stop_times(&mut self, report: &mut TraceReport) -> bool {
        self.frequencies.sort_by(|a, b| a[0].total_cmp(&b[0]));
        self.stop_times.sort_by_key(|stop_time| stop_time.sequence);
        let has_times = |stop_time: &StopTime| stop_time.times.is_some();
        let (Some(first), Some(last)) = (
            self.stop_times.iter().position(has_times),
            self.stop_times.iter().rposition(has_times),
        ) else {
            return false;
        };
        report.add_count(
            "untimed_end_stops",
            self.stop_times.len() - (last + 1 - first),
        );
        self.stop_times.truncate(last + 1);
        self.stop_times.drain(..first);
        let (mut last_departure, mut last_timed_index) = (f64::MIN, 0);
        for index in 0..self.stop_times.len() {
            let Some(times) = self.stop_times[index].times.take() else {
                continue;
            };
            // Some feeds write 00:10 for 24:10.
            let [mut arrival, departure] = times.map(|time| {
                if time < last_departure - SECONDS_PER_DAY / 2.0 {
                    time + SECONDS_PER_DAY
                } else {
                    time
                }
            });
            report.add_count("out_of_order", usize::from(arrival < last_departure));
            if arrival == last_departure {
                // No dwell is lost: the travel time is taken from one, or from the previous leg.
                let compute_travel_time = |dwell: f64| MAX_ROUNDING_ERROR.min(dwell / 2.0);
                match &mut self.stop_times[last_timed_index].times {
                    Some([from, to]) if last_timed_index > 0 && *from < *to => {
                        *to -= compute_travel_time(*to - *from);
                        last_departure = *to;
                    }
                    _ if departure <= arrival => {}
                    _ if last_timed_index == 0 => {
                        arrival += compute_travel_time(departure - arrival)
                    }
                    previous_times => (*previous_times, last_departure) = (None, f64::MIN),
                }
            }
            if arrival > last_departure {
                (last_departure, last_timed_index) = (departure.max(arrival), index);
                self.stop_times[index].times = Some([arrival, last_departure]);
            }
        }
        let end = self.stop_times.len() - 1;
        self.stop_times[end].times = self.stop_times[last_timed_index].times.take();
        last_timed_index > 0
    }

    /// The timetable's time at the first stop.
    pub fn get_departure_time(&self) -> f64 {
        self.stop_times[0]
            .times
            .map_or(0.0, |[_, departure]| departure)
    }

    /// The timetable's time at the last stop.
    pub fn get_arrival_time(&self) -> f64 {
        self.stop_times[self.stop_times.len() - 1]
            .times
            .map_or(0.0, |[arrival, _]| arrival)
    }

    /// Iterates over the times at which the trip's runs leave the first stop.
    pub fn iter_departures(&self) -> impl Iterator<Item = f64> {
        let repeated = self.frequencies.iter().flat_map(|&[start, end, headway]| {
            (0..((end - start) / headway).ceil() as u32)
                .map(move |run| start + f64::from(run) * headway)
        });
        repeated.chain(
            self.frequencies
                .is_empty()
                .then(|| self.get_departure_time()),
        )
    }
}

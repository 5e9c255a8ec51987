//! The day's division into periods.

use crate::Seconds;

const SECONDS_PER_DAY: u32 = 86_400;

/// The periods of the day. Each lasts until the next starts, and the last runs past midnight.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Periods {
    /// Seconds since midnight, ascending.
    starts: Vec<u32>,
}

impl Periods {
    /// The maximum number of periods per day.
    pub const MAX: usize = 24;

    /// The hours at which the periods of the paper's Table 2 start.
    pub const PAPER_HOURS: [f64; 8] = [7.0, 9.0, 12.0, 13.0, 17.0, 19.0, 22.0, 23.0];

    /// Creates periods that start at `hours`, in any order; `None` unless those are 1 to
    /// [`Periods::MAX`] distinct times of day.
    pub fn from_hours(hours: &[f64]) -> Option<Self> {
        let seconds = |&hour: &f64| {
            let minutes = (0.0..=24.0)
                .contains(&hour)
                .then(|| (hour * 60.0).round())?;
            Some(minutes as u32 * 60 % SECONDS_PER_DAY)
        };
        let mut starts: Vec<u32> = hours.iter().map(seconds).collect::<Option<_>>()?;
        starts.sort_unstable();
        Self::from_starts(starts)
    }

    pub(super) fn from_starts(starts: Vec<u32>) -> Option<Self> {
        let is_valid = starts.len() <= Self::MAX
            && starts.is_sorted_by(|a, b| a < b)
            && *starts.last()? < SECONDS_PER_DAY;
        is_valid.then_some(Self { starts })
    }

    /// Creates a single period, for a history without times of day.
    pub fn whole_day() -> Self {
        Self { starts: vec![0] }
    }

    /// Returns the start times, in seconds since midnight.
    pub fn starts(&self) -> &[u32] {
        &self.starts
    }

    /// Returns the period that contains `time` (seconds since any midnight), and its remaining
    /// seconds.
    pub fn find_period(&self, time: Seconds) -> (usize, Seconds) {
        let time = time.rem_euclid(SECONDS_PER_DAY.into());
        let count = self.starts.len();
        let next = self
            .starts
            .partition_point(|&start| f64::from(start) <= time);
        let end = self
            .starts
            .get(next)
            .map_or(self.starts[0] + SECONDS_PER_DAY, |&end| end);
        ((next + count - 1) % count, f64::from(end) - time)
    }

    /// Formats a period's bounds, such as `13:00-17:00`.
    pub fn format_label(&self, period: usize) -> String {
        let [start, end] = self
            .get_bounds(period)
            .map(|time| (time / 3600, time / 60 % 60));
        format!("{:02}:{:02}-{:02}:{:02}", start.0, start.1, end.0, end.1)
    }

    /// Returns the shorter cyclic gap between two periods, in seconds; 0 if they are adjacent.
    pub(super) fn compute_gap(&self, a: usize, b: usize) -> u32 {
        let after = |first, second| {
            (self.get_bounds(second)[0] + SECONDS_PER_DAY - self.get_bounds(first)[1])
                % SECONDS_PER_DAY
        };
        after(a, b).min(after(b, a))
    }

    fn get_bounds(&self, period: usize) -> [u32; 2] {
        [period, period + 1].map(|index| self.starts[index % self.starts.len()])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn last_period_of_table_2_wraps_past_midnight() {
        let periods = Periods::from_hours(&Periods::PAPER_HOURS).unwrap();
        let find_period = |hour: f64| {
            let (period, remaining) = periods.find_period(hour * 3600.0);
            (periods.format_label(period), remaining / 3600.0)
        };
        assert_eq!(find_period(15.25), ("13:00-17:00".into(), 1.75));
        assert_eq!(find_period(17.0), ("17:00-19:00".into(), 2.0));
        assert_eq!(find_period(23.5), ("23:00-07:00".into(), 7.5));
        assert_eq!(find_period(26.0), ("23:00-07:00".into(), 5.0));
        // From the end of 22:00-23:00 to the start of 07:00-09:00.
        assert_eq!(periods.compute_gap(0, 6), 8 * 3600);
    }

    #[test]
    fn periods_must_start_at_different_times_of_day() {
        for hours in [&[][..], &[0.0, 24.0], &[25.0], &[f64::NAN]] {
            assert_eq!(Periods::from_hours(hours), None);
        }
    }
}

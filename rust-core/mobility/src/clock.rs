//! The time base of a trace, and the key `start` in that time base.

use chrono::DateTime;

use crate::error::{MovementError, Result};
use crate::spec::TraceTime;
use crate::timestamp::{DateOrder, SECONDS_PER_DAY, Timestamp};
use crate::validation::check_range;

/// The epoch from which a trace's times are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Clock {
    /// The start of a simulation or a recording.
    #[default]
    Elapsed,
    /// Midnight of some day.
    TimeOfDay,
    /// 1970 in local time, which is `zone` seconds ahead of UTC if the trace states an offset.
    Dated { zone: Option<f64> },
}

impl TraceTime {
    pub(crate) fn to_timestamp(&self) -> Result<Timestamp> {
        let text = match self {
            Self::Seconds(seconds) => {
                return check_range("start", *seconds, -1e12..=1e12).map(Timestamp::from_seconds);
            }
            Self::Text(text) => text,
        };
        let candidates =
            [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| Timestamp::parse(text, order));
        let cause = match candidates {
            [Some(day_first), Some(month_first)] if day_first != month_first => {
                "has an ambiguous order of day and month"
            }
            [Some(timestamp), _] | [_, Some(timestamp)] => return Ok(timestamp),
            [None, None] => "is not a valid time",
        };
        let message =
            format!("{text:?} {cause}; write it like \"2024-02-16 15:20:00\" or \"15:20\"");
        Err(MovementError::new("start", message))
    }
}

/// Converts `start` to seconds since midnight.
pub(crate) fn parse_time_of_day(start: &TraceTime) -> Result<f64> {
    Ok(start.to_timestamp()?.seconds.rem_euclid(SECONDS_PER_DAY))
}

impl Clock {
    /// Returns the seconds ahead of UTC, if the trace states them.
    pub fn get_zone(self) -> Option<f64> {
        match self {
            Self::Dated { zone } => zone,
            _ => None,
        }
    }

    /// Converts `start` to this clock, for a trace that lasts from `first` to `last`.
    pub fn resolve_start(self, start: &TraceTime, first: f64, last: f64) -> Result<f64> {
        let timestamp = start.to_timestamp()?;
        match (self, start, timestamp.date) {
            (Self::Dated { zone }, _, Some(_)) => Ok(timestamp.to_seconds_in_zone(zone)),
            (Self::Dated { zone }, TraceTime::Text(_), None) => {
                let on_first_day = (first / SECONDS_PER_DAY).floor() * SECONDS_PER_DAY
                    + timestamp.to_seconds_in_zone(zone);
                let overnight = on_first_day < first && on_first_day + SECONDS_PER_DAY <= last;
                Ok(on_first_day + if overnight { SECONDS_PER_DAY } else { 0.0 })
            }
            // The value is too small for a Unix time, so it is an offset from the trace's first
            // time.
            (Self::Dated { .. }, TraceTime::Seconds(_), _) if timestamp.seconds < 1e8 => {
                Ok(first + timestamp.seconds)
            }
            (_, _, None) => Ok(timestamp.seconds),
            (_, _, Some(_)) => {
                let message = format!(
                    "the trace has no dates; it begins at {}",
                    self.format_time(first)
                );
                Err(MovementError::new("start", message))
            }
        }
    }

    pub fn format_time(self, seconds: f64) -> String {
        let date_time = DateTime::from_timestamp_millis((seconds * 1e3).round() as i64);
        match (self, date_time) {
            (Self::Dated { .. }, Some(date_time)) => date_time.naive_utc().to_string(),
            (Self::TimeOfDay, Some(date_time)) => date_time.time().to_string(),
            _ => format!("{seconds} s"),
        }
    }
}

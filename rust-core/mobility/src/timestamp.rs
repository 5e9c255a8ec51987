//! Parsing of dates and times of day in the formats that people and programs write.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{Month, NaiveDate, Timelike, Weekday};

use crate::text::parse_number;

pub(crate) const SECONDS_PER_DAY: f64 = 86_400.0;

/// The zone abbreviations that have one offset in common use, in hours ahead of UTC.
#[rustfmt::skip]
const ZONE_OFFSETS: &[(&str, f64)] = &[
    ("WET", 0.0), ("WEST", 1.0), ("CET", 1.0), ("CEST", 2.0), ("EET", 2.0), ("EEST", 3.0), ("JST", 9.0), ("KST", 9.0),
    ("EST", -5.0), ("EDT", -4.0), ("MST", -7.0), ("MDT", -6.0), ("PST", -8.0), ("PDT", -7.0),
];

/// The first letters of a zone abbreviation, padded with zeros.
pub(crate) type ZoneName = [u8; 5];

/// How to read 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A time of day, with or without a date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Timestamp {
    pub date: Option<NaiveDate>,
    /// Seconds since midnight; timetables exceed 24 hours.
    pub seconds: f64,
    pub zone: Option<f64>,
    /// A zone abbreviation that has no unique offset, such as IST.
    pub unknown_zone: Option<ZoneName>,
    /// Whether the other [`DateOrder`] would yield a different date.
    pub is_order_dependent: bool,
}

impl Timestamp {
    pub fn parse(text: &str, order: DateOrder) -> Option<Self> {
        let text = text.trim();
        let Some(colon) = text.find(':') else {
            return Self::parse_without_colons(text, order);
        };
        let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let time = &text[before.len()..];
        let end = time.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
        let (time, after) = time.split_at(end.unwrap_or(time.len()));
        let mut timestamp = Self::from_seconds(parse_time(time)?);
        let year = timestamp.parse_suffix(after)?;
        if !before.is_empty() {
            timestamp.parse_date(before, year, order)?;
            (timestamp.seconds <= 2.0 * SECONDS_PER_DAY).then_some(())?;
        }
        Some(timestamp)
    }

    /// Parses `text` with the `strftime` `pattern`.
    pub fn parse_with_pattern(text: &str, pattern: &str) -> Option<Self> {
        let mut parsed = Parsed::new();
        chrono::format::parse(&mut parsed, text, StrftimeItems::new(pattern)).ok()?;
        let time = parsed.to_naive_time().ok()?;
        let seconds =
            f64::from(time.num_seconds_from_midnight()) + f64::from(time.nanosecond()) / 1e9;
        Some(Self {
            date: parsed.to_naive_date().ok(),
            zone: parsed.offset().map(f64::from),
            ..Self::from_seconds(seconds)
        })
    }

    pub fn from_seconds(seconds: f64) -> Self {
        Self {
            date: None,
            seconds,
            zone: None,
            unknown_zone: None,
            is_order_dependent: false,
        }
    }

    /// Parses a date without a time, 20240216T151726Z or 20240216151726.
    fn parse_without_colons(text: &str, order: DateOrder) -> Option<Self> {
        let (date, time) = text.split_at_checked(8).unwrap_or((text, ""));
        let time = time.trim_start_matches(['T', 't', ' ', '_', '-']);
        if date.bytes().all(|byte| byte.is_ascii_digit()) && time.len() >= 6 {
            let (hours, minutes, rest) = (time.get(..2)?, time.get(2..4)?, time.get(4..)?);
            return Self::parse(&format!("{date} {hours}:{minutes}:{rest}"), order);
        }
        let mut timestamp = Self::from_seconds(0.0);
        timestamp.parse_date(text, None, order)?;
        Some(timestamp)
    }

    /// Applies AM, PM and a zone, and returns a year that follows the time.
    fn parse_suffix<'a>(&mut self, text: &'a str) -> Option<Option<&'a str>> {
        let (words, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
        let mut year = None;
        for word in words.split_whitespace() {
            match word.replace('.', "").to_lowercase().as_str() {
                "am" => self.seconds %= SECONDS_PER_DAY / 2.0,
                "pm" => {
                    self.seconds = self.seconds % (SECONDS_PER_DAY / 2.0) + SECONDS_PER_DAY / 2.0
                }
                "z" | "utc" | "gmt" => self.zone = Some(0.0),
                _ if word.len() == 4 && word.parse::<u16>().is_ok() => year = Some(word),
                _ if word.bytes().all(|byte| byte.is_ascii_uppercase()) => {
                    match ZONE_OFFSETS.iter().find(|(name, _)| *name == word) {
                        Some((_, hours)) => self.zone = Some(hours * 3600.0),
                        None => {
                            self.unknown_zone = Some(std::array::from_fn(|index| {
                                word.as_bytes().get(index).copied().unwrap_or(0)
                            }))
                        }
                    }
                }
                _ => return None,
            }
        }
        if let Some(digits) = offset.get(1..) {
            let digits = digits.split_whitespace().next()?.replace(':', "");
            let number: u16 = digits.parse().ok()?;
            let minutes = if digits.len() <= 2 {
                number * 60
            } else {
                number / 100 * 60 + number % 100
            };
            self.zone =
                Some(f64::from(minutes) * if offset.starts_with('-') { -60.0 } else { 60.0 });
        }
        Some(year)
    }

    fn parse_date(&mut self, text: &str, year: Option<&str>, order: DateOrder) -> Option<()> {
        let mut month = None;
        for word in text
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 2)
        {
            if word.parse::<Weekday>().is_err() {
                month = Some(word.parse::<Month>().ok()?.number_from_month());
            }
        }
        let mut parts = text
            .split(|c: char| !c.is_ascii_digit())
            .filter(|part| !part.is_empty())
            .chain(year);
        let parts = [(); 4].map(|()| parts.next());
        let parse_part = |part: &str| part.parse::<u32>().ok();
        let (year, month, day) = match (parts, month) {
            ([Some(digits), None, ..], None) if digits.len() == 8 => (
                &digits[..4],
                parse_part(&digits[4..6])?,
                parse_part(&digits[6..])?,
            ),
            ([Some(year), Some(day), None, _], Some(month)) if year.len() == 4 => {
                (year, month, parse_part(day)?)
            }
            ([Some(day), Some(year), None, _], Some(month)) => (year, month, parse_part(day)?),
            ([Some(year), Some(month), Some(day), None], None) if year.len() == 4 => {
                (year, parse_part(month)?, parse_part(day)?)
            }
            ([Some(first), Some(second), Some(year), None], None) => {
                let (first, second) = (parse_part(first)?, parse_part(second)?);
                // Dates with dots always have the day first.
                self.is_order_dependent = !text.contains('.') && first != second;
                if self.is_order_dependent && order == DateOrder::MonthFirst {
                    (year, first, second)
                } else {
                    (year, second, first)
                }
            }
            _ => return None,
        };
        let century = match year.len() {
            2 => 2000,
            4 => 0,
            _ => return None,
        };
        self.date = Some(NaiveDate::from_ymd_opt(
            century + year.parse::<i32>().ok()?,
            month,
            day,
        )?);
        Some(())
    }

    /// Returns seconds since 1970 in `zone`, or since midnight if there is no date.
    pub fn to_seconds_in_zone(self, zone: Option<f64>) -> f64 {
        let shift = zone
            .zip(self.zone)
            .map_or(0.0, |(target_zone, own_zone)| target_zone - own_zone);
        self.date.map_or(0.0, to_epoch_seconds) + self.seconds + shift
    }
}

/// Parses `H:MM` or `H:MM:SS.F` to seconds.
pub(crate) fn parse_time(text: &str) -> Option<f64> {
    let mut parts = text.splitn(3, ':');
    let hours: u16 = parts.next()?.parse().ok()?;
    let minutes: u8 = parts.next()?.parse().ok()?;
    let seconds = parts.next().map_or(Some(0.0), parse_number)?;
    (minutes < 60 && (0.0..61.0).contains(&seconds))
        .then(|| f64::from(hours) * 3600.0 + f64::from(minutes) * 60.0 + seconds)
}

/// Returns the seconds from 1970 to the start of `date`.
pub(crate) fn to_epoch_seconds(date: NaiveDate) -> f64 {
    f64::from(date.to_epoch_days()) * SECONDS_PER_DAY
}

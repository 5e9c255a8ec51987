//! The days on which each service is active.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};

use super::csv_table::{find_table, for_each_row};
use super::trip::Trip;
use crate::error::Result;
use crate::text::quote_excerpt;
use crate::timestamp::{DateOrder, Timestamp};
use crate::trace::errors::file_error;
use crate::trace::files::FileSet;

pub(super) struct Calendar {
    services: BTreeMap<String, Service>,
}

#[derive(Default)]
struct Service {
    /// First day, last day, and the weekdays from Monday.
    weekly: Option<(NaiveDate, NaiveDate, [bool; 7])>,
    exceptions: BTreeMap<NaiveDate, bool>,
    runs_per_day: usize,
}

fn parse_date(text: &str) -> Result<NaiveDate, String> {
    let timestamp = Timestamp::parse(text, DateOrder::DayFirst)
        .filter(|timestamp| !timestamp.is_order_dependent);
    timestamp
        .and_then(|timestamp| timestamp.date)
        .ok_or_else(|| format!("{} is not a date like 20240216", quote_excerpt(text)))
}

impl Service {
    fn is_active(&self, day: NaiveDate) -> bool {
        let weekday = day.weekday().num_days_from_monday() as usize;
        let is_weekly_day = self.weekly.is_some_and(|(first, last, weekdays)| {
            (first..=last).contains(&day) && weekdays[weekday]
        });
        self.exceptions.get(&day).copied().unwrap_or(is_weekly_day)
    }
}

impl Calendar {
    pub fn read(file_set: &FileSet, trips: &[Trip]) -> Result<Self> {
        if find_table(file_set, "calendar.txt")
            .or(find_table(file_set, "calendar_dates.txt"))
            .is_none()
        {
            return Err(file_error(
                &file_set.path,
                "a GTFS feed needs calendar.txt or calendar_dates.txt",
            ));
        }
        let mut services = BTreeMap::<String, Service>::new();
        let columns = [
            "service_id",
            "start_date",
            "end_date",
            "monday",
            "tuesday",
            "wednesday",
            "thursday",
            "friday",
            "saturday",
            "sunday",
        ];
        for_each_row(
            file_set,
            "calendar.txt",
            columns,
            |[id, first, last, weekdays @ ..]| {
                services.entry(id.into()).or_default().weekly = Some((
                    parse_date(first)?,
                    parse_date(last)?,
                    weekdays.map(|flag| flag == "1"),
                ));
                Ok(())
            },
        )?;
        for_each_row(
            file_set,
            "calendar_dates.txt",
            ["service_id", "date", "exception_type"],
            |[id, day, kind]| {
                services
                    .entry(id.into())
                    .or_default()
                    .exceptions
                    .insert(parse_date(day)?, kind == "1");
                Ok(())
            },
        )?;
        for trip in trips {
            services
                .entry(trip.service.clone())
                .or_default()
                .runs_per_day += trip.iter_departures().count();
        }
        Ok(Self { services })
    }

    pub fn is_active(&self, service: &str, day: NaiveDate) -> bool {
        self.services
            .get(service)
            .is_some_and(|service| service.is_active(day))
    }

    pub fn count_runs(&self, day: NaiveDate) -> usize {
        self.services
            .values()
            .filter(|service| service.is_active(day))
            .map(|service| service.runs_per_day)
            .sum()
    }

    /// Returns the earliest day with the most runs. The count can rise only in the week after a
    /// listed date.
    pub fn find_busiest_day(&self) -> Option<NaiveDate> {
        let listed = self.services.values().flat_map(|service| {
            service
                .exceptions
                .keys()
                .copied()
                .chain(service.weekly.map(|(first, ..)| first))
        });
        let days: BTreeSet<_> = listed
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(|day| day.iter_days().take(8))
            .collect();
        days.into_iter()
            .rev()
            .max_by_key(|&day| self.count_runs(day))
            .filter(|&day| self.count_runs(day) > 0)
    }
}

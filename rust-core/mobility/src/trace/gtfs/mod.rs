//! GTFS timetables. Each run of a trip is a node, present from its first stop to its last.

mod calendar;
mod csv_table;
mod feed;
mod route;
mod trip;

use std::collections::HashMap;
use std::ops::RangeInclusive;

use chrono::{NaiveDate, TimeDelta};

use super::data::{Trace, Track};
use super::errors::file_error;
use super::files::FileSet;
use super::format::Format;
use crate::clock::Clock;
use crate::error::{MovementError, Result};
use crate::limits::{MAX_NODES, MAX_WAYPOINTS};
use crate::spec::{MovementSpec, TraceTime};
use crate::timestamp::{SECONDS_PER_DAY, to_epoch_seconds};
use crate::trajectory::Waypoint;
use calendar::Calendar;
use csv_table::find_table;
use feed::Feed;
use route::Route;
use trip::Trip;

pub(super) const FORMAT: Format = Format {
    name: "gtfs",
    keys: &[],
    detect: |file_set| {
        file_set.is_container
            && ["stop_times.txt", "trips.txt"]
                .iter()
                .any(|name| find_table(file_set, name).is_some())
    },
    read: read_trace,
};

fn read_trace(
    file_set: &FileSet,
    spec: &MovementSpec,
    required_interval: &RangeInclusive<f64>,
) -> Result<Trace> {
    let mut trace = Trace {
        is_degrees: true,
        clock: Clock::Dated { zone: None },
        ..Trace::default()
    };
    let feed = Feed::read(file_set, &mut trace.report)?;
    let calendar = Calendar::read(file_set, &feed.trips)?;
    let (day, start) = select_service_day(&feed, &calendar, spec, file_set, &mut trace)?;
    let service_interval = start + required_interval.start()..=start + required_interval.end();
    // A run of the previous day may continue past midnight, and a long simulation spans several
    // days.
    let days = if required_interval.end().is_finite() {
        -1..=(service_interval.end() / SECONDS_PER_DAY).min(400.0) as i64
    } else {
        0..=0
    };

    let mut routes = HashMap::new();
    let mut waypoint_count = 0;
    for day_offset in days {
        let date = day + TimeDelta::days(day_offset);
        for trip in feed
            .trips
            .iter()
            .filter(|trip| calendar.is_active(&trip.service, date))
        {
            let trip_duration = trip.get_arrival_time() - trip.get_departure_time();
            for departure in trip.iter_departures() {
                let departure_time = day_offset as f64 * SECONDS_PER_DAY + departure;
                if departure_time > *service_interval.end()
                    || departure_time + trip_duration < *service_interval.start()
                {
                    continue;
                }
                let stops: Vec<_> = trip
                    .stop_times
                    .iter()
                    .map(|stop_time| stop_time.stop)
                    .collect();
                let route =
                    routes
                        .entry((&trip.shape, stops))
                        .or_insert_with_key(|(shape, stops)| {
                            let stops: Vec<_> =
                                stops.iter().map(|&stop| feed.stops[stop]).collect();
                            Route::new(
                                &stops,
                                feed.shapes.get(*shape).map(Vec::as_slice),
                                &mut trace.report,
                            )
                        });
                let run: Vec<Waypoint> = route.build_path(
                    &trip.stop_times,
                    to_epoch_seconds(date) + departure - trip.get_departure_time(),
                );
                waypoint_count += run.len();
                if trace.tracks.len() == MAX_NODES || waypoint_count > MAX_WAYPOINTS {
                    let cause = format!(
                        "has more than {MAX_NODES} runs or {MAX_WAYPOINTS} waypoints; use a later `start` or a shorter run"
                    );
                    return Err(file_error(&file_set.path, cause));
                }
                let name = format_run_name(trip, departure, (day_offset != 0).then_some(date));
                trace.tracks.push(Track {
                    name: Some(name),
                    paths: vec![run],
                    is_persistent: false,
                    ..Track::default()
                });
            }
        }
    }
    trace.start = Some(to_epoch_seconds(day) + start);
    if trace.tracks.is_empty() {
        let message = format!(
            "no trip is active from {} until the run ends; without a date, the busiest day is used",
            trace.clock.format_time(to_epoch_seconds(day) + start)
        );
        return Err(MovementError::new("start", message));
    }
    let stop_positions = feed
        .trips
        .iter()
        .flat_map(|trip| &trip.stop_times)
        .map(|stop_time| feed.stops[stop_time.stop]);
    let shape_points = feed.shapes.values().flatten().copied();
    trace.south_west_corner = stop_positions
        .chain(shape_points)
        .reduce(|a, b| a.min(b))
        .map(|corner| [corner.x, corner.y]);
    Ok(trace)
}

/// Returns the date and time of day at t = 0: by default the busiest day's first departure.
fn select_service_day(
    feed: &Feed,
    calendar: &Calendar,
    spec: &MovementSpec,
    file_set: &FileSet,
    trace: &mut Trace,
) -> Result<(NaiveDate, f64)> {
    let timestamp = spec
        .start
        .as_ref()
        .map(TraceTime::to_timestamp)
        .transpose()?;
    let busiest = calendar
        .find_busiest_day()
        .ok_or_else(|| file_error(&file_set.path, "no trip runs on any day of its calendar"))?;
    let explicit_date = timestamp.and_then(|timestamp| timestamp.date);
    let day = explicit_date.unwrap_or(busiest);
    let trips = feed
        .trips
        .iter()
        .filter(|trip| calendar.is_active(&trip.service, day));
    let first = trips
        .filter_map(|trip| trip.iter_departures().next())
        .reduce(f64::min);
    let is_date_only = explicit_date.is_some()
        && matches!(&spec.start, Some(TraceTime::Text(text)) if !text.contains(':') && text.len() < 14);
    let Some(start) = timestamp
        .filter(|_| !is_date_only)
        .map(|timestamp| timestamp.seconds)
        .or(first)
    else {
        return Err(MovementError::new(
            "start",
            format!("no trip runs on {day}; the busiest day is {busiest}"),
        ));
    };
    let note_suffix = if explicit_date.is_some() {
        ""
    } else {
        ", the busiest; a date in `start` picks another"
    };
    trace.report.notes.push(format!(
        "the service day is {day} with {} runs{note_suffix}",
        calendar.count_runs(day)
    ));
    Ok((day, start))
}

/// The trip's id, with the time if the trip repeats and the date if that is not the service day.
fn format_run_name(trip: &Trip, departure: f64, date: Option<NaiveDate>) -> String {
    let seconds = departure as u32;
    let time = (!trip.frequencies.is_empty()).then(|| {
        format!(
            "@{:02}:{:02}:{:02}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60
        )
    });
    let date = date.map(|date| format!("@{date}"));
    format!(
        "{}{}{}",
        trip.id,
        date.unwrap_or_default(),
        time.unwrap_or_default()
    )
}

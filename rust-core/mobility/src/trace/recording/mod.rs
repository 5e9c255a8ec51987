//! Recorded flights and tracks in formats that specify their units. Each file adds its nodes.

mod dataflash;
mod flight_log;
mod geojson;
mod gpx;
mod kml;
mod ulog;

use std::collections::HashMap;

use super::cleaning::{NodeFixes, check_discarded_fraction, clean_fixes};
use super::data::Trace;
use super::datum::Datum;
use super::errors::{describe_node_limit, describe_waypoint_limit, file_error};
use super::files::{FileSet, TextFile};
use super::format::Format;
use crate::clock::Clock;
use crate::error::Result;
use crate::frame::is_valid_lon_lat;
use crate::limits::{MAX_NODES, MAX_WAYPOINTS};
use crate::spec::MovementSpec;
use crate::text::{parse_number, quote_excerpt};
use crate::timestamp::{DateOrder, Timestamp};
use crate::trajectory::Waypoint;

/// Declares the format of a module that has the functions `matches_file` and `parse_file`.
macro_rules! recording_format {
    ($module:ident) => {
        Format {
            name: stringify!($module),
            keys: &["max_gap", "max_speed"],
            detect: |file_set| file_set.members.iter().any($module::matches_file),
            read: |file_set, spec, _| {
                read_trace(file_set, spec, $module::matches_file, $module::parse_file)
            },
        }
    };
}

pub(super) const ULOG: Format = recording_format!(ulog);
pub(super) const DATAFLASH: Format = recording_format!(dataflash);
pub(super) const GPX: Format = recording_format!(gpx);
pub(super) const KML: Format = recording_format!(kml);
pub(super) const GEOJSON: Format = recording_format!(geojson);

/// The contents of one file.
#[derive(Default)]
struct Recording {
    /// Each node's name, which may be empty, and its fixes. A missing height is NaN.
    tracks: Vec<(String, Vec<Waypoint>)>,
    /// Whether x and y are metres from a local origin instead of degrees.
    is_local: bool,
    clock: Clock,
    datum: Datum,
    /// The messages or elements that were read.
    source: &'static str,
    notes: Vec<String>,
}

impl Recording {
    /// Parses a date and time to seconds on this recording's clock.
    fn parse_time(&mut self, text: &str) -> Result<f64, String> {
        let timestamp = Timestamp::parse(text, DateOrder::DayFirst)
            .filter(|timestamp| timestamp.date.is_some() && !timestamp.is_order_dependent)
            .ok_or_else(|| {
                format!(
                    "{} is not a time like 2024-02-16T15:20:00Z",
                    quote_excerpt(text)
                )
            })?;
        let zone = self.clock.get_zone().or(timestamp.zone);
        self.clock = Clock::Dated { zone };
        Ok(timestamp.to_seconds_in_zone(zone))
    }
}

fn parse_coordinate(text: &str) -> Result<f64, String> {
    parse_number(text.trim()).ok_or_else(|| format!("{} is not a number", quote_excerpt(text)))
}

fn read_trace(
    file_set: &FileSet,
    spec: &MovementSpec,
    matches_file: fn(&TextFile) -> bool,
    parse_file: fn(&TextFile) -> Result<Recording>,
) -> Result<Trace> {
    let (mut trace, mut nodes) = (Trace::default(), Vec::new());
    let (mut name_counts, mut fix_count) = (HashMap::new(), 0);
    let (files, skipped_files): (Vec<_>, Vec<_>) =
        file_set.members.iter().partition(|file| matches_file(file));
    for (index, file) in files.into_iter().enumerate() {
        let mut recording = parse_file(file)?;
        recording.tracks.retain(|(_, points)| !points.is_empty());
        if recording.tracks.is_empty() {
            return Err(file_error(
                &file.path,
                format!("has no positions with times in {}", recording.source),
            ));
        }
        if index == 0 {
            (trace.is_degrees, trace.clock, trace.datum) =
                (!recording.is_local, recording.clock, recording.datum);
            trace.report.reading = recording.source.into();
        } else if recording.is_local
            || !trace.is_degrees
            || recording.datum != trace.datum
            || [recording.clock, trace.clock].contains(&Clock::Elapsed)
        {
            let cause = "shares no clock, origin or datum with the directory's first file; give each file a group of its own";
            return Err(file_error(&file.path, cause));
        }
        let zones = trace.clock.get_zone().zip(recording.clock.get_zone());
        let zone_shift = zones.map_or(0.0, |(target_zone, own_zone)| target_zone - own_zone);
        for (name, mut points) in recording.tracks {
            fix_count += points.len();
            if fix_count > MAX_WAYPOINTS {
                return Err(file_error(&file_set.path, describe_waypoint_limit()));
            } else if nodes.len() == MAX_NODES {
                return Err(file_error(&file_set.path, describe_node_limit()));
            }
            let invalid_points = points.extract_if(.., |Waypoint { time, position }| {
                !(time.is_finite()
                    && position.truncate().is_finite()
                    && (recording.is_local || is_valid_lon_lat(position.x, position.y)))
            });
            trace
                .report
                .add_count("without_position", invalid_points.count());
            points.iter_mut().for_each(|point| point.time += zone_shift);
            let name = if name.is_empty() {
                file.get_stem().into()
            } else {
                name
            };
            let count = name_counts.entry(name.clone()).or_insert(0);
            *count += 1;
            let name = if *count == 1 {
                name
            } else {
                format!("{name} ({count})")
            };
            nodes.push(NodeFixes {
                name,
                points,
                ..NodeFixes::default()
            });
        }
        let notes = recording
            .notes
            .iter()
            .map(|note| format!("{}: {note}", file.get_name()));
        trace.report.notes.extend(notes);
    }
    if nodes.is_empty() {
        return Err(file_error(
            &file_set.path,
            "is not in the format that `format` names",
        ));
    }
    let mut points = nodes.iter().flat_map(|node| &node.points);
    if points.all(|point| point.position.z.is_nan()) {
        trace.datum = Datum::Ground;
        nodes
            .iter_mut()
            .flat_map(|node| &mut node.points)
            .for_each(|point| point.position.z = 0.0);
    }
    clean_fixes(nodes, spec, &mut trace)?;
    check_discarded_fraction(&trace, &file_set.path, false)?;
    trace.start_at_first_fix(spec);
    let notes = skipped_files
        .iter()
        .map(|file| format!("{} has another format and was left out", file.get_name()));
    trace.report.notes.extend(notes);
    Ok(trace)
}

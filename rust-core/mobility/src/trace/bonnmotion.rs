//! BonnMotion's files: a line per node, of `t x y` or `t x y z` groups.

use std::path::PathBuf;

use super::data::{Trace, Track, reject_likely_degrees};
use super::errors::{describe_node_limit, file_error};
use super::files::{FileSet, TextFile};
use super::format::Format;
use crate::error::Result;
use crate::frame::is_valid_lon_lat;
use crate::limits::MAX_NODES;
use crate::spec::MovementSpec;
use crate::text::{parse_number, quote_excerpt};
use crate::trajectory::Waypoint;
use crate::validation::parse_is_degrees;
use crate::vector::Vec3;

pub(super) const FORMAT: Format = Format {
    name: "bonnmotion",
    keys: &["allow_past_end", "units"],
    detect: is_bonnmotion,
    read: |file_set, spec, _| read_trace(file_set.get_single_file()?, spec, None),
};

pub(super) const FORMAT_2D: Format = Format {
    name: "bonnmotion-2d",
    read: |file_set, spec, _| read_trace(file_set.get_single_file()?, spec, Some(2)),
    ..FORMAT
};

pub(super) const FORMAT_3D: Format = Format {
    name: "bonnmotion-3d",
    read: |file_set, spec, _| read_trace(file_set.get_single_file()?, spec, Some(3)),
    ..FORMAT
};

/// A line's number in the file, and the numbers on it.
type Row = (usize, Vec<f64>);

fn is_bonnmotion(file_set: &FileSet) -> bool {
    let Ok(file) = file_set.get_single_file() else {
        return false;
    };
    let counts = || {
        file.iter_lines()
            .take(20)
            .map(|(_, line)| line.split_whitespace().count())
    };
    let first_is_numbers = file.iter_lines().next().is_some_and(|(_, line)| {
        line.split_whitespace()
            .take(3)
            .filter(|word| word.parse::<f64>().is_ok())
            .count()
            == 3
    });
    // Rows of equal length, such as five or seven numbers, are a table without a header.
    let is_table = counts().min() == counts().max()
        && counts().count() > 1
        && counts().all(|count| count % 3 != 0 && count % 4 != 0);
    // So are lines of one waypoint each, if their first numbers differ: stationary nodes all begin
    // at one time.
    let first_numbers = || {
        file.iter_lines()
            .take(20)
            .map(|(_, line)| line.split_whitespace().next().and_then(parse_number))
    };
    let is_row_per_fix = counts().all(|count| count <= 4)
        && first_numbers()
            .zip(first_numbers().skip(1))
            .any(|(a, b)| a != b);
    file.get_name().ends_with(".movements") || (first_is_numbers && !is_table && !is_row_per_fix)
}

fn read_trace(file: &TextFile, spec: &MovementSpec, dimensions: Option<usize>) -> Result<Trace> {
    let mut rows = Vec::new();
    for (line, text) in file.iter_lines() {
        if rows.len() == MAX_NODES {
            return Err(file.error_at_line(line, describe_node_limit()));
        }
        let parse_value = |word| {
            parse_number(word).ok_or_else(|| {
                file.error_at_line(line, format!("{} is not a number", quote_excerpt(word)))
            })
        };
        rows.push((
            line,
            text.split_whitespace()
                .map(parse_value)
                .collect::<Result<_>>()?,
        ));
    }
    let marked_dimensions = file.text.trim_start().starts_with("#3D").then_some(3);
    let paths = match dimensions.or(marked_dimensions) {
        Some(dimensions) => parse_paths(&rows, dimensions)
            .map_err(|mismatch| file.error_at_line(mismatch.line, mismatch.cause))?,
        None => parse_with_inferred_dimensions(file, &rows)?,
    };
    if let ([.., (_, before), (line, _)], [others @ .., last]) = (&rows[..], &paths[..]) {
        // In a generated file, all long lines reach the scenario's end and the last ends in a
        // newline.
        let end = |path: &Vec<Waypoint>| path[path.len() - 1].time;
        if !file.text.ends_with('\n')
            && before.len() > 30
            && others.iter().all(|other| end(other) > end(last))
        {
            let cause = "the last node stops before all others and its line has no newline; is the file truncated?";
            return Err(file.error_at_line(*line, cause));
        }
    }
    let tracks = paths
        .into_iter()
        .map(|path| Track::always_present(None, path));
    let (end, params) = read_params_duration(file).unzip();
    let mut trace = Trace {
        tracks: tracks.collect(),
        end,
        ..Trace::default()
    };
    trace.report.files.extend(params);
    trace.simulation_time_limit = trace.get_movement_end().map(|last| end.unwrap_or(last));
    match parse_is_degrees(spec)? {
        Some(is_degrees) => trace.is_degrees = is_degrees,
        None => reject_likely_degrees(&trace, &file.path)?,
    }
    let is_invalid = |point: &&Waypoint| !is_valid_lon_lat(point.position.x, point.position.y);
    if trace.is_degrees
        && let Some(point) = trace.iter_waypoints().find(is_invalid)
    {
        let Vec3 { x, y, .. } = point.position;
        let cause = format!("{x}, {y} is not a longitude and latitude; set `units` to metres");
        return Err(file_error(&file.path, cause));
    }
    Ok(trace)
}

/// The location and cause of a mismatch between the rows and a number of dimensions.
struct DimensionMismatch {
    line: usize,
    /// The number of values on that line before the mismatch.
    valid_value_count: usize,
    cause: String,
}

fn parse_paths(rows: &[Row], dimensions: usize) -> Result<Vec<Vec<Waypoint>>, DimensionMismatch> {
    let path = |(line, numbers): &Row| {
        let mut path: Vec<Waypoint> = Vec::with_capacity(numbers.len() / (dimensions + 1));
        for group in numbers.chunks(dimensions + 1) {
            let (time, index) = (group[0], path.len() + 1);
            let cause = match path.last() {
                Some(last) if time < last.time => format!(
                    "waypoint {index} goes back in time, from {} to {time} s",
                    last.time
                ),
                _ if group.len() <= dimensions => {
                    format!("waypoint {index} lacks a coordinate; is the file truncated?")
                }
                _ => {
                    let position =
                        Vec3::new(group[1], group[2], group.get(3).copied().unwrap_or(0.0));
                    path.push(Waypoint { time, position });
                    continue;
                }
            };
            return Err(DimensionMismatch {
                line: *line,
                valid_value_count: path.len() * (dimensions + 1),
                cause,
            });
        }
        Ok(path)
    };
    rows.iter().map(path).collect()
}

/// Parses the rows as 2D or 3D, whichever is the only one in which time increases.
fn parse_with_inferred_dimensions(file: &TextFile, rows: &[Row]) -> Result<Vec<Vec<Waypoint>>> {
    let has_jumps = |paths: &[Vec<Waypoint>]| {
        let mut legs = paths.iter().flat_map(|path| path.windows(2));
        legs.any(|leg| leg[0].time == leg[1].time && leg[0] != leg[1])
    };
    match (parse_paths(rows, 2), parse_paths(rows, 3)) {
        (Ok(paths), Err(_)) | (Err(_), Ok(paths)) => Ok(paths),
        (Ok(paths_2d), Ok(paths_3d)) => match (has_jumps(&paths_2d), has_jumps(&paths_3d)) {
            (false, true) => Ok(paths_2d),
            (true, false) => Ok(paths_3d),
            _ => Err(file_error(
                &file.path,
                "can be read as `t x y` or as `t x y z`; set `format` to bonnmotion-2d or bonnmotion-3d",
            )),
        },
        (Err(paths_2d), Err(paths_3d)) => {
            let furthest = std::cmp::max_by_key(paths_3d, paths_2d, |mismatch| {
                (mismatch.line, mismatch.valid_value_count)
            });
            Err(file.error_at_line(furthest.line, furthest.cause))
        }
    }
}

/// Returns the duration in the accompanying `.params` file, and that file's path. BonnMotion's last
/// legs extend past the duration.
fn read_params_duration(file: &TextFile) -> Option<(f64, PathBuf)> {
    let name = format!("{}.params", file.get_name().strip_suffix(".movements")?);
    let params = FileSet::open(&file.path.with_file_name(name)).ok()?;
    let mut lines = params.get_single_file().ok()?.iter_lines();
    let duration = lines.find_map(|(_, line)| parse_number(line.strip_prefix("duration=")?))?;
    Some((duration, params.path.clone()))
}

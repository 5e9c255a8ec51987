//! The ONE simulator's external movement: a line of bounds, then `time id x y` per fix.

use std::ops::RangeInclusive;

use super::cleaning::FixCollector;
use super::data::{Trace, Track};
use super::files::FileSet;
use super::format::Format;
use crate::error::Result;
use crate::spec::MovementSpec;
use crate::text::parse_number;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

pub(super) const FORMAT: Format = Format {
    name: "one",
    keys: &[],
    detect: is_one_movement,
    read: read_trace,
};

/// Parses the first line: the minimum and maximum of the time, x, y and optionally z.
fn parse_bounds(line: &str) -> Option<Vec<f64>> {
    let bounds: Vec<_> = line
        .split_whitespace()
        .take(9)
        .map(parse_number)
        .collect::<Option<_>>()?;
    let is_ordered = bounds
        .as_chunks()
        .0
        .iter()
        .all(|[minimum, maximum]| minimum <= maximum);
    (matches!(bounds.len(), 6 | 8) && is_ordered).then_some(bounds)
}

fn parse_fix(line: &str) -> Option<(&str, Waypoint)> {
    let mut words = line.split_whitespace();
    let [Some(time), Some(name), Some(x), Some(y), None] = [(); 5].map(|()| words.next()) else {
        return None;
    };
    let position = Vec3::new(parse_number(x)?, parse_number(y)?, 0.0);
    Some((
        name,
        Waypoint {
            time: parse_number(time)?,
            position,
        },
    ))
}

fn is_one_movement(file_set: &FileSet) -> bool {
    file_set.get_single_file().is_ok_and(|file| {
        let mut lines = file.iter_lines().map(|(_, line)| line).peekable();
        lines.next().and_then(parse_bounds).is_some()
            && lines.peek().is_some()
            && lines.take(20).all(|line| parse_fix(line).is_some())
            && !file.get_name().ends_with(".movements")
            && !file.text.starts_with("#3D")
    })
}

fn read_trace(file_set: &FileSet, _: &MovementSpec, _: &RangeInclusive<f64>) -> Result<Trace> {
    let file = file_set.get_single_file()?;
    let mut lines = file.iter_lines();
    let bounds = lines.next().and_then(|(_, line)| parse_bounds(line));
    let bounds = bounds.ok_or_else(|| {
        file.error_at_line(
            1,
            "the first line must be `minTime maxTime minX maxX minY maxY`",
        )
    })?;
    let mut collector = FixCollector::default();
    for (line, text) in lines {
        let (name, point) = parse_fix(text).ok_or_else(|| {
            file.error_at_line(line, "a fix must be `time id x y`; is the file truncated?")
        })?;
        collector
            .add_fix(name, point)
            .map_err(|cause| file.error_at_line(line, cause))?;
    }
    let tracks = collector.into_nodes().into_iter().map(|mut node| {
        node.points
            .iter_mut()
            .for_each(|point| point.time -= bounds[0]);
        node.points.sort_by(|a, b| a.time.total_cmp(&b.time));
        node.points.dedup_by_key(|point| point.time);
        Track::always_present(Some(node.name), node.points)
    });
    Ok(Trace {
        tracks: tracks.collect(),
        ..Trace::default()
    })
}

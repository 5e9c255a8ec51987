//! GeoJSON: a node per line that has a time per coordinate, and per vehicle of timed points.

use serde::Deserialize;
use serde_json::Value;

use super::Recording;
use crate::clock::Clock;
use crate::error::Result;
use crate::trace::cleaning::FixCollector;
use crate::trace::errors::file_error;
use crate::trace::files::TextFile;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

/// The properties that hold a line's times, a point's time and a node's name, as JSON pointers.
const LINE_TIMES: &[&str] = &[
    "/coordTimes",
    "/coordinateProperties/times",
    "/datetimes",
    "/times",
    "/timestamps",
    "/time",
];
const POINT_TIMES: &[&str] = &["/time", "/timestamp", "/datetime"];
const NAMES: &[&str] = &["/vehicle_id", "/vehicle", "/node", "/drone", "/name", "/id"];

pub(super) fn matches_file(file: &TextFile) -> bool {
    #[derive(Deserialize)]
    struct Root {
        r#type: String,
    }
    file.text.trim_start().starts_with('{')
        && serde_json::from_str::<Root>(&file.text)
            .is_ok_and(|root| root.r#type.starts_with("Feature"))
}

pub(super) fn parse_file(file: &TextFile) -> Result<Recording> {
    let root: Value = serde_json::from_str(&file.text)
        .map_err(|error| file.error_at_line(error.line(), error))?;
    let features = root["features"]
        .as_array()
        .map_or(std::slice::from_ref(&root), Vec::as_slice);
    let mut recording = Recording {
        source: "features with time properties",
        ..Recording::default()
    };
    let (mut point_collector, mut skipped_count) = (FixCollector::default(), 0);
    for (index, feature) in features.iter().enumerate() {
        let is_read = add_feature(feature, &mut recording, &mut point_collector)
            .map_err(|cause| file_error(&file.path, format!("feature {index}: {cause}")))?;
        skipped_count += usize::from(!is_read);
    }
    recording.tracks.extend(
        point_collector
            .into_nodes()
            .into_iter()
            .map(|node| (node.name, node.points)),
    );
    recording.notes.extend((skipped_count > 0).then(|| {
        format!("{skipped_count} features are not timed points or lines and were left out")
    }));
    Ok(recording)
}

/// Returns whether `feature` is a point or a line with times.
fn add_feature(
    feature: &Value,
    recording: &mut Recording,
    point_collector: &mut FixCollector,
) -> Result<bool, String> {
    let find_property = |pointers: &[&str]| {
        pointers.iter().find_map(|pointer| {
            feature["properties"]
                .pointer(pointer)
                .filter(|value| !value.is_null())
        })
    };
    let name = find_property(NAMES).map_or(String::new(), |name| {
        name.as_str().map_or_else(|| name.to_string(), String::from)
    });
    let coordinates = &feature["geometry"]["coordinates"];
    let (positions, times) = match (
        feature["geometry"]["type"].as_str(),
        find_property(POINT_TIMES),
        find_property(LINE_TIMES),
    ) {
        (Some("Point"), Some(time), _) => {
            point_collector.add_fix(&name, parse_fix(coordinates, time, recording)?)?;
            return Ok(true);
        }
        (Some("LineString"), _, Some(times @ Value::Array(_))) => {
            (flatten_array(coordinates, 1), flatten_array(times, 1))
        }
        (Some("MultiLineString"), _, Some(times @ Value::Array(_))) => {
            (flatten_array(coordinates, 2), flatten_array(times, 2))
        }
        _ => return Ok(false),
    };
    if positions.len() != times.len() {
        return Err(format!(
            "it has {} positions but {} times",
            positions.len(),
            times.len()
        ));
    }
    let points = positions
        .into_iter()
        .zip(times)
        .map(|(position, time)| parse_fix(position, time, recording));
    let points = points.collect::<Result<_, _>>()?;
    recording.tracks.push((name, points));
    Ok(true)
}

/// Returns the elements of `value` at most `depth` arrays deep.
fn flatten_array(value: &Value, depth: usize) -> Vec<&Value> {
    match value.as_array() {
        Some(elements) if depth > 0 => elements
            .iter()
            .flat_map(|element| flatten_array(element, depth - 1))
            .collect(),
        _ => vec![value],
    }
}

fn parse_fix(
    position: &Value,
    time: &Value,
    recording: &mut Recording,
) -> Result<Waypoint, String> {
    let time = match (time.as_str(), time.as_f64()) {
        (Some(text), _) => recording.parse_time(text)?,
        (_, Some(number @ 1e8..)) => {
            let zone = recording.clock.get_zone().unwrap_or(0.0);
            recording.clock = Clock::Dated { zone: Some(zone) };
            zone + if number >= 1e11 { number / 1e3 } else { number }
        }
        _ => return Err("a time must be a date and time, or Unix seconds or milliseconds".into()),
    };
    let position = Vec3::from([0, 1, 2].map(|axis| position[axis].as_f64().unwrap_or(f64::NAN)));
    Ok(Waypoint { time, position })
}

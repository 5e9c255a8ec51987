//! Skybrush's compiled shows: a zip archive of `show.json` and a trajectory per drone.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::data::{Trace, Track};
use super::datum::Datum;
use super::errors::{describe_waypoint_limit, file_error};
use super::files::{FileSet, TextFile};
use super::format::Format;
use crate::error::Result;
use crate::limits::MAX_WAYPOINTS;
use crate::spec::MovementSpec;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

pub(super) const FORMAT: Format = Format {
    name: "skybrush",
    keys: &[],
    detect: |file_set| find_show(file_set).is_some(),
    read: read_trace,
};

/// A curve is sampled at this interval in seconds, with at most `MAX_CURVE_SAMPLES` samples.
const CURVE_STEP: f64 = 0.25;
const MAX_CURVE_SAMPLES: f64 = 64.0;

/// Skybrush's curves have a degree of 7 at most.
const MAX_CONTROL_POINTS: usize = 6;

#[derive(Deserialize)]
struct Show {
    swarm: Swarm,
}

#[derive(Deserialize)]
struct Swarm {
    drones: Vec<Drone>,
}

#[derive(Deserialize)]
struct Drone {
    settings: DroneSettings,
}

#[derive(Deserialize)]
struct DroneSettings {
    name: Option<String>,
    trajectory: DroneTrajectory,
}

/// A time, a position, and the control points of the Bézier curve that ends there.
type Keyframe = (f64, [f64; 3], Vec<[f64; 3]>);

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct DroneTrajectory {
    /// The file that holds the other fields, if they are not inline.
    #[serde(rename = "$ref")]
    reference: Option<String>,
    points: Vec<Keyframe>,
    takeoff_time: f64,
}

fn find_show(file_set: &FileSet) -> Option<&TextFile> {
    file_set
        .members
        .iter()
        .find(|file| file.get_name() == "show.json")
}

fn parse_json<T: DeserializeOwned>(file: &TextFile) -> Result<T> {
    serde_json::from_str(&file.text)
        .map_err(|error| file.error_at_line(error.line(), format!("not a Skybrush show: {error}")))
}

fn read_trace(file_set: &FileSet, _: &MovementSpec, _: &RangeInclusive<f64>) -> Result<Trace> {
    let show_file =
        find_show(file_set).ok_or_else(|| file_error(&file_set.path, "contains no show.json"))?;
    let mut unread_files: HashMap<_, _> = file_set
        .members
        .iter()
        .map(|file| (file.path.as_path(), file))
        .collect();
    let (mut trace, mut waypoint_count) = (
        Trace {
            datum: Datum::Ground,
            ..Trace::default()
        },
        0,
    );
    for (index, Drone { settings }) in parse_json::<Show>(show_file)?
        .swarm
        .drones
        .into_iter()
        .enumerate()
    {
        let to_error = |cause: &str| file_error(&show_file.path, format!("drone {index} {cause}"));
        let mut trajectory = settings.trajectory;
        if let Some(reference) = &trajectory.reference {
            let path = show_file
                .path
                .with_file_name(reference.trim_end_matches('#'));
            let file = unread_files.remove(path.as_path());
            trajectory =
                parse_json(file.ok_or_else(|| {
                    to_error("has no trajectory file of its own in the archive")
                })?)?;
        }
        let path = sample_trajectory(&trajectory, MAX_WAYPOINTS - waypoint_count)
            .map_err(|cause| to_error(&cause))?;
        waypoint_count += path.len();
        trace
            .tracks
            .push(Track::always_present(settings.name, path));
    }
    Ok(trace)
}

fn sample_trajectory(
    trajectory: &DroneTrajectory,
    max_waypoints: usize,
) -> Result<Vec<Waypoint>, String> {
    let mut path: Vec<Waypoint> = Vec::new();
    for (time, position, control_points) in &trajectory.points {
        let end = Waypoint {
            time: time + trajectory.takeoff_time,
            position: Vec3::from(*position),
        };
        if let Some(&start) = path.last() {
            let duration = end.time - start.time;
            if duration < 0.0 || control_points.len() > MAX_CONTROL_POINTS {
                return Err(format!(
                    "has a segment at {time} s that goes back in time or has over {MAX_CONTROL_POINTS} control points"
                ));
            }
            let sample_count = if control_points.is_empty() {
                1.0
            } else {
                (duration / CURVE_STEP).ceil().min(MAX_CURVE_SAMPLES)
            };
            for sample in 1..sample_count as u32 {
                let fraction = f64::from(sample) / sample_count;
                let inner_points = control_points.iter().map(|&point| Vec3::from(point));
                let points = [start.position]
                    .into_iter()
                    .chain(inner_points)
                    .chain([end.position]);
                path.push(Waypoint {
                    time: start.time + fraction * duration,
                    position: evaluate_bezier(points.collect(), fraction),
                });
            }
        }
        path.push(end);
        if path.len() > max_waypoints {
            return Err(describe_waypoint_limit());
        }
    }
    path.dedup_by_key(|point| point.time);
    if path.is_empty() {
        Err("has no trajectory".into())
    } else {
        Ok(path)
    }
}

/// De Casteljau's algorithm.
fn evaluate_bezier(mut points: Vec<Vec3>, fraction: f64) -> Vec3 {
    for count in (1..points.len()).rev() {
        for index in 0..count {
            points[index] = points[index].lerp(points[index + 1], fraction);
        }
    }
    points[0]
}

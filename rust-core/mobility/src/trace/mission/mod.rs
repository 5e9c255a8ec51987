//! Drone missions: lists of MAVLink commands, flown at their planned speed.

mod flight_simulation;
mod items;
mod plan;
mod wpl;

use std::ops::RangeInclusive;

use super::data::{Trace, Track};
use super::datum::Datum;
use super::errors::{describe_waypoint_limit, file_error};
use super::files::{FileSet, TextFile};
use super::format::Format;
use crate::clock::Clock;
use crate::error::{MovementError, Result};
use crate::limits::MAX_WAYPOINTS;
use crate::spec::MovementSpec;
use crate::timestamp::SECONDS_PER_DAY;
use crate::validation::MAX_SPEED;
use crate::vector::Vec3;
use flight_simulation::{is_navigation_command, simulate_flight};
use items::{DEFAULT_SPEED, Mission, MissionItem};
use plan::is_plan_file;
use wpl::is_wpl_file;

pub(super) const FORMAT: Format = Format {
    name: "mission",
    keys: &["speed"],
    detect: |file_set| {
        file_set
            .members
            .iter()
            .all(|file| is_plan_file(file) || is_wpl_file(file))
    },
    read: read_trace,
};

fn read_trace(
    file_set: &FileSet,
    spec: &MovementSpec,
    required_interval: &RangeInclusive<f64>,
) -> Result<Trace> {
    let speed = spec
        .speed
        .map(|speed| speed.validate("speed", 0.01..=MAX_SPEED))
        .transpose()?;
    if speed.is_some_and(|speed| speed.low < speed.high) {
        return Err(MovementError::new(
            "speed",
            "a mission is flown at one speed, so `speed` must be a single number",
        ));
    }
    let start = spec.start.as_ref().map_or(Ok(0.0), |start| {
        Clock::Elapsed.resolve_start(start, 0.0, 0.0)
    })?;
    let until = start
        + if required_interval.end().is_finite() {
            *required_interval.end()
        } else {
            SECONDS_PER_DAY
        };
    let mut trace = Trace {
        is_degrees: true,
        datum: Datum::Ground,
        ..Trace::default()
    };
    let (mut waypoint_count, mut needs_sea_level) = (0, false);
    for file in &file_set.members {
        let mission = if is_plan_file(file) {
            plan::parse_mission(file)?
        } else {
            wpl::parse_mission(file)?
        };
        let lowest_altitude = find_lowest_altitude(&mission, file, spec)?;
        needs_sea_level |= lowest_altitude.is_some();
        let elevation = spec
            .ground_elevation
            .or(mission.home_elevation)
            .or(lowest_altitude);
        add_mission_track(
            &mission,
            elevation,
            file,
            speed.map(|speed| speed.high),
            until,
            &mut trace,
        )?;
        waypoint_count += trace.tracks.last().map_or(0, |track| track.paths[0].len());
        if waypoint_count > MAX_WAYPOINTS {
            return Err(file_error(&file_set.path, describe_waypoint_limit()));
        }
    }
    if needs_sea_level {
        trace.path.clone_from(&file_set.path);
        trace.convert_to_sea_level(None)?;
    }
    Ok(trace)
}

/// For a mission that has altitudes above sea level but no home elevation, returns the lowest of
/// them, at which the flight starts. Returns an error if it also has altitudes relative to home.
fn find_lowest_altitude(
    mission: &Mission,
    file: &TextFile,
    spec: &MovementSpec,
) -> Result<Option<f64>> {
    if mission.home_elevation.or(spec.ground_elevation).is_some() {
        return Ok(None);
    }
    let items = mission
        .items
        .iter()
        .filter(|item| is_navigation_command(item.command) && item.parameters[6] != 0.0);
    let (absolute, relative): (Vec<_>, Vec<_>) = items.partition(|item| item.is_above_sea_level());
    if !absolute.is_empty() && !relative.is_empty() {
        return Err(file_error(
            &file.path,
            "has altitudes above sea level and above its home, but no home elevation; set `ground_elevation`",
        ));
    }
    Ok(absolute
        .iter()
        .map(|item| item.parameters[6])
        .reduce(f64::min))
}

fn add_mission_track(
    mission: &Mission,
    ground_elevation: Option<f64>,
    file: &TextFile,
    speed: Option<f64>,
    until: f64,
    trace: &mut Trace,
) -> Result<()> {
    let targets = mission
        .items
        .iter()
        .filter(|item| is_navigation_command(item.command))
        .filter_map(MissionItem::get_target);
    let home = mission.home.or(targets.clone().next());
    let home = home.ok_or_else(|| file_error(&file.path, "has neither a home nor a waypoint"))?;
    let corner = targets
        .chain(
            trace
                .south_west_corner
                .map(|[lon, lat]| Vec3::new(lon, lat, 0.0)),
        )
        .fold(home, |a, b| a.min(b));
    trace.south_west_corner = Some([corner.x, corner.y]);

    let mut flight = simulate_flight(
        mission,
        home.with_z(ground_elevation.unwrap_or(0.0)),
        speed,
        until,
    )
    .map_err(|cause| file_error(&file.path, cause))?;
    for name in &mission.patterns_without_waypoints {
        flight.notes.push(format!("the {name} item holds no path and is not flown; export the mission's waypoints to fly it"));
    }
    if speed.or(mission.speed).is_none() {
        flight.notes.push(format!(
            "no speed is planned, so it starts at {DEFAULT_SPEED} m/s; `speed` sets another"
        ));
    }
    trace.report.notes.extend(
        flight
            .notes
            .iter()
            .map(|note| format!("{}: {note}", file.get_name())),
    );
    trace.end = Some(trace.end.map_or(flight.end, |end| end.max(flight.end)));
    trace.tracks.push(Track {
        // Ground stations write 0 for a home whose elevation they do not know.
        ground_elevation: ground_elevation.filter(|&elevation| elevation != 0.0),
        ..Track::always_present(Some(file.get_stem().into()), flight.path)
    });
    Ok(())
}

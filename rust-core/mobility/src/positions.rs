//! Fixed nodes: the key `positions`, in metres or in degrees.

use std::sync::Arc;

use crate::error::{MovementError, Result};
use crate::frame::{LocalFrame, is_likely_degrees, is_valid_lon_lat};
use crate::limits::MAX_COORDINATE;
use crate::spec::MovementSpec;
use crate::trajectory::Trajectory;
use crate::validation::{check_node_count, parse_is_degrees, parse_point};
use crate::vector::Vec3;

/// Two integers count as a longitude and latitude only within this many metres of the map origin.
const INTEGER_DEGREES_RADIUS: f64 = 100_000.0;

/// The validated `positions` of one group, in the units in which they are written.
pub(crate) struct Positions {
    points: Vec<Vec3>,
    /// Whether `units` is degrees; `None` if the group has no `units`.
    is_degrees: Option<bool>,
}

impl Positions {
    pub fn parse(positions: &[Vec<f64>], spec: &MovementSpec) -> Result<Self> {
        spec.check_allowed_keys(&[&["positions", "units"]], "fixed nodes")?;
        check_node_count("positions", positions.len())?;
        let is_degrees = parse_is_degrees(spec)?;
        let parse_point = |xyz: &Vec<f64>| {
            let point = parse_point("positions", xyz, -MAX_COORDINATE..=MAX_COORDINATE)?;
            if is_degrees == Some(true) && (point.x.abs() > 180.0 || point.y.abs() > 90.0) {
                let message = format!(
                    "{xyz:?} is not [longitude, latitude] or [longitude, latitude, height]: \
                     longitude is from -180 to 180 and latitude from -90 to 90"
                );
                return Err(MovementError::new("positions", message));
            }
            Ok(point)
        };
        let points = positions.iter().map(parse_point).collect::<Result<_>>()?;
        Ok(Self { points, is_degrees })
    }

    /// The minimum longitude and latitude, if the positions are in degrees.
    pub fn get_south_west_corner(&self) -> Option<[f64; 2]> {
        let [west, south, ..] = compute_extent(&self.points);
        (self.is_degrees == Some(true)).then_some([west, south])
    }

    /// One trajectory per position, in metres. Degrees are projected onto `frame`.
    pub fn build_trajectories(&self, frame: Option<LocalFrame>) -> Result<Vec<Arc<Trajectory>>> {
        let frame = frame.filter(|_| self.is_degrees == Some(true));
        let build_trajectory = |&point: &Vec3| {
            let position = frame.map_or(Ok(point), |frame| project_point(frame, point))?;
            Ok(Arc::new(Trajectory::fixed(position)))
        };
        self.points.iter().map(build_trajectory).collect()
    }
}

fn project_point(frame: LocalFrame, point: Vec3) -> Result<Vec3> {
    let [x, y] = frame.project(point.x, point.y).ok_or_else(|| {
        let [longitude, latitude] = frame.origin();
        let message = format!(
            "lon {}, lat {} is more than {} km from the map's origin at lon {longitude}, \
             lat {latitude}; the order is [longitude, latitude, height]",
            point.x,
            point.y,
            LocalFrame::MAX_DISTANCE / 1e3
        );
        MovementError::new("positions", message)
    })?;
    Ok(Vec3::new(x, y, point.z))
}

/// Rejects positions that have no `units` and are evidently degrees. `groups` yields each group of
/// fixed nodes with its index, which the error returns.
pub(crate) fn check_implicit_units<'a>(
    groups: impl Iterator<Item = (usize, &'a Positions)>,
    frame: Option<LocalFrame>,
) -> Result<(), (usize, MovementError)> {
    let groups: Vec<_> = groups
        .filter(|(_, group)| group.is_degrees.is_none())
        .collect();
    let all_points: Vec<_> = groups
        .iter()
        .flat_map(|(_, group)| group.points.iter().copied())
        .collect();
    let are_all_degrees = are_likely_degrees(&all_points);
    for (index, Positions { points, .. }) in groups {
        let is_on_map =
            |point: &&Vec3| frame.is_some_and(|frame| is_degrees_on_map(**point, frame));
        let is_clustered = are_all_degrees || is_likely_degrees(compute_extent(points));
        let clustered_point = points.first().filter(|_| is_clustered);
        if let Some(point) = points.iter().find(is_on_map).or(clustered_point) {
            let message = format!(
                "[{}, {}] may be in degrees; set `units = \"degrees\"` for [longitude, latitude, \
                 height], or `units = \"metres\"`",
                point.x, point.y
            );
            return Err((index, MovementError::new("positions", message)));
        }
    }
    Ok(())
}

/// Whether x and y, read as degrees in either order, lie on the map of `frame`.
fn is_degrees_on_map(Vec3 { x, y, .. }: Vec3, frame: LocalFrame) -> bool {
    let are_integers = x.fract() == 0.0 && y.fract() == 0.0;
    [(x, y), (y, x)]
        .into_iter()
        .filter(|&(longitude, latitude)| is_valid_lon_lat(longitude, latitude))
        .filter_map(|(longitude, latitude)| frame.project(longitude, latitude))
        .any(|[east, north]| !are_integers || libm::hypot(east, north) <= INTEGER_DEGREES_RADIUS)
}

/// Whether `points` look like degrees without a map to compare them with. A single point does if
/// it has the 4 to 8 decimals of a GPS fix: in metres that would be a fraction of a millimetre.
fn are_likely_degrees(points: &[Vec3]) -> bool {
    let has_gps_precision = |value: f64| {
        let text = value.to_string();
        text.split_once('.')
            .is_some_and(|(_, decimals)| (4..=8).contains(&decimals.len()))
    };
    match *points {
        [] => false,
        [Vec3 { x, y, .. }] => {
            (is_valid_lon_lat(x, y) || is_valid_lon_lat(y, x))
                && (has_gps_precision(x) || has_gps_precision(y))
        }
        _ => is_likely_degrees(compute_extent(points)),
    }
}

/// West, south, east and north.
fn compute_extent(points: &[Vec3]) -> [f64; 4] {
    let minimum = points.iter().copied().fold(Vec3::MAX, Vec3::min);
    let maximum = points.iter().copied().fold(Vec3::MIN, Vec3::max);
    [minimum.x, minimum.y, maximum.x, maximum.y]
}

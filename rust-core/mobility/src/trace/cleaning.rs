//! Removes invalid GPS fixes and splits the rest into plausible paths. No rule adds a position.

use std::collections::HashMap;
use std::path::Path;

use super::data::{Trace, Track};
use super::errors::{describe_node_limit, describe_waypoint_limit, file_error};
use super::report::TraceReport;
use crate::clock::Clock;
use crate::error::Result;
use crate::frame::compute_metres_per_degree;
use crate::limits::{MAX_NODES, MAX_WAYPOINTS};
use crate::spec::MovementSpec;
use crate::statistics::compute_quantile;
use crate::timestamp::SECONDS_PER_DAY;
use crate::trajectory::Waypoint;
use crate::validation::check_range;
use crate::vector::Vec3;

pub(super) const CONFLICTING: &str = "conflicting";
pub(super) const JUMPS: &str = "jumps";

/// The position error, in metres, that does not count as a jump.
const GPS_ERROR: f64 = 30.0;

/// The maximum number of consecutive outliers that are skipped.
const MAX_CONSECUTIVE_OUTLIERS: usize = 3;

/// The minimum distance from the trace's median position at which a path is an outlier, in metres.
const MIN_OUTLIER_DISTANCE: f64 = 60_000.0;

/// One node's fixes, in the file's order.
#[derive(Default)]
pub(super) struct NodeFixes {
    pub name: String,
    pub points: Vec<Waypoint>,
    /// Per fix, whether the file has the node present after it.
    pub presence_flags: Vec<bool>,
}

/// Groups fixes by the name of their node, within the limits on nodes and waypoints.
#[derive(Default)]
pub(super) struct FixCollector {
    points_by_name: HashMap<String, Vec<Waypoint>>,
    fix_count: usize,
}

impl FixCollector {
    pub fn add_fix(&mut self, name: &str, point: Waypoint) -> Result<(), String> {
        self.fix_count += 1;
        if self.fix_count > MAX_WAYPOINTS {
            return Err(describe_waypoint_limit());
        }
        if let Some(points) = self.points_by_name.get_mut(name) {
            points.push(point);
        } else if self.points_by_name.len() == MAX_NODES {
            return Err(describe_node_limit());
        } else {
            self.points_by_name.insert(name.into(), vec![point]);
        }
        Ok(())
    }

    /// Returns the nodes in natural order of their names.
    pub fn into_nodes(self) -> Vec<NodeFixes> {
        let nodes = self
            .points_by_name
            .into_iter()
            .map(|(name, points)| NodeFixes {
                name,
                points,
                presence_flags: Vec::new(),
            });
        let mut nodes: Vec<_> = nodes.collect();
        nodes.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        nodes
    }
}

struct LegLimits {
    /// The metres in a unit of each coordinate.
    scale: Vec3,
    max_gap: f64,
    max_speed: f64,
}

/// Adds the tracks to `trace`, and counts the discarded fixes in its report.
pub(super) fn clean_fixes(
    mut nodes: Vec<NodeFixes>,
    spec: &MovementSpec,
    trace: &mut Trace,
) -> Result<()> {
    for node in &mut nodes {
        sort_and_deduplicate(&mut node.points, &mut trace.report);
    }
    let points = || nodes.iter().flat_map(|node| &node.points);
    let median = Waypoint {
        time: compute_quantile(points().map(|point| point.time), 0.5),
        position: Vec3::from(
            [0, 1, 2].map(|axis| compute_quantile(points().map(|point| point.position[axis]), 0.5)),
        ),
    };
    let limits = LegLimits::new(&nodes, spec, trace.is_degrees.then_some(median.position.y))?;
    let distance = |point: &Waypoint| limits.compute_distance(point, &median);
    let get_time_offset = |point: &Waypoint| (point.time - median.time).abs();
    let max_distance = if trace.is_degrees {
        MIN_OUTLIER_DISTANCE.max(10.0 * compute_quantile(points().map(distance), 0.9))
    } else {
        f64::INFINITY
    };
    let max_time_offset = match trace.clock {
        Clock::Dated { .. } => {
            SECONDS_PER_DAY.max(10.0 * compute_quantile(points().map(get_time_offset), 0.9))
        }
        _ => f64::INFINITY,
    };
    for NodeFixes { name, points, .. } in nodes {
        // In metres, a node with a single row is a ground station.
        if points.len() == 1 && !trace.is_degrees {
            trace.tracks.push(Track::always_present(Some(name), points));
            continue;
        }
        let mut paths = limits.split_into_paths(&points, &mut trace.report);
        paths.retain(|path| {
            let rule = if path.iter().all(|point| distance(point) > max_distance) {
                "far_away"
            } else if path
                .iter()
                .all(|point| get_time_offset(point) > max_time_offset)
            {
                "stale"
            } else if path.len() == 1 {
                "lone"
            } else {
                return true;
            };
            trace.report.add_count(rule, path.len());
            false
        });
        trace.tracks.push(Track {
            name: Some(name),
            paths,
            ..Track::default()
        });
    }
    if trace.report.cleaned.contains_key("gaps") || trace.report.cleaned.contains_key(JUMPS) {
        trace.report.notes.push(format!(
            "a node is absent between fixes more than {:.0} s (`max_gap`) or {:.0} m/s (`max_speed`) apart",
            limits.max_gap, limits.max_speed
        ));
    }
    Ok(())
}

/// Returns an error that names the likely cause if cleaning discarded more fixes than it kept.
/// With `is_table`, the error also names the keys of tables.
pub(super) fn check_discarded_fraction(trace: &Trace, path: &Path, is_table: bool) -> Result<()> {
    let get_count = |rule| trace.report.cleaned.get(rule).copied().unwrap_or(0);
    let discarded_count = get_count(CONFLICTING) + get_count("lone").max(get_count(JUMPS));
    let kept_count = trace.iter_waypoints().count();
    if discarded_count <= kept_count {
        return Ok(());
    }
    let (cause, table_keys, limit_advice) = if get_count(CONFLICTING)
        > get_count(JUMPS).max(get_count("gaps"))
    {
        (
            "they repeat a time at another position",
            "; choose a finer clock with `columns.time`, or the vehicle's column with `columns.node`",
            "",
        )
    } else if get_count(JUMPS) > get_count("gaps") {
        (
            "they are too far apart for their times",
            "; check `columns.node`, `time_unit` and `units`",
            "; `max_speed` accepts faster nodes",
        )
    } else if get_count("gaps") > 0 {
        (
            "the intervals between them are too long",
            "; check `time_unit`",
            "; `max_gap` accepts longer ones",
        )
    } else {
        ("each is its node's only fix", "; check `columns.node`", "")
    };
    let table_advice = if is_table { table_keys } else { "" };
    let message = format!(
        "cleaning keeps only {kept_count} fixes and discards most, because {cause}{table_advice}{limit_advice}"
    );
    Err(file_error(path, message))
}

/// Sorts by time, fills in missing heights, and keeps the first fix of each time.
fn sort_and_deduplicate(points: &mut Vec<Waypoint>, report: &mut TraceReport) {
    report.add_count(
        "out_of_order",
        points
            .windows(2)
            .filter(|leg| leg[1].time < leg[0].time)
            .count(),
    );
    points.sort_by(|a, b| a.time.total_cmp(&b.time));
    fill_missing_heights(points, report);
    let before = points.len();
    points.dedup();
    report.add_count("repeated", before - points.len());
    let before = points.len();
    points.dedup_by_key(|point| point.time);
    report.add_count(CONFLICTING, before - points.len());
}

impl LegLimits {
    /// Derives default limits from the trace's typical legs. Fixes in degrees lie near `latitude`.
    fn new(nodes: &[NodeFixes], spec: &MovementSpec, latitude: Option<f64>) -> Result<Self> {
        let scale = latitude.map_or(Vec3::splat(1.0), compute_metres_per_degree);
        let legs = || nodes.iter().flat_map(|node| node.points.windows(2));
        let gap =
            (2.0 * compute_quantile(legs().map(|leg| leg[1].time - leg[0].time), 0.9)).max(120.0);
        let speed = |leg: &[Waypoint]| {
            ((leg[1].position - leg[0].position) * scale).length() / (leg[1].time - leg[0].time)
        };
        // Metres mostly come from a simulator or a plan, whose legs may be long and fast.
        let (gap, speed) = match latitude {
            Some(_) => (
                gap.min(600.0),
                (4.0 * compute_quantile(legs().map(speed).filter(|&speed| speed > 1.0), 0.75))
                    .clamp(50.0, 400.0),
            ),
            None => (gap, 1000.0),
        };
        // A file in which nothing moves describes stations, which need no frequent fixes.
        let is_stationary = legs().all(|leg| leg[0].position == leg[1].position);
        let gap = if is_stationary { f64::INFINITY } else { gap };
        Ok(Self {
            scale,
            max_gap: check_range("max_gap", spec.max_gap.unwrap_or(gap), 1e-3..=f64::INFINITY)?,
            max_speed: check_range(
                "max_speed",
                spec.max_speed.unwrap_or(speed),
                1e-3..=f64::INFINITY,
            )?,
        })
    }

    fn compute_distance(&self, from: &Waypoint, to: &Waypoint) -> f64 {
        ((to.position - from.position) * self.scale).length()
    }

    fn is_valid_leg(&self, from: &Waypoint, to: &Waypoint) -> bool {
        let seconds = to.time - from.time;
        seconds <= self.max_gap
            && self.compute_distance(from, to) <= self.max_speed * seconds + GPS_ERROR
    }

    /// Skips short sequences of outliers, and splits at gaps and at jumps from which the node does
    /// not return.
    fn split_into_paths(
        &self,
        mut points: &[Waypoint],
        report: &mut TraceReport,
    ) -> Vec<Vec<Waypoint>> {
        let mut paths = Vec::new();
        while let [first, rest @ ..] = points {
            let (mut path, mut last) = (vec![*first], first);
            points = rest;
            while let Some(skipped) = points
                .iter()
                .take(MAX_CONSECUTIVE_OUTLIERS + 1)
                .position(|next| self.is_valid_leg(last, next))
            {
                report.add_count(JUMPS, skipped);
                (last, points) = (&points[skipped], &points[skipped + 1..]);
                path.push(*last);
            }
            if let Some(next) = points.first() {
                report.add_count(
                    if next.time - last.time > self.max_gap {
                        "gaps"
                    } else {
                        JUMPS
                    },
                    1,
                );
            }
            paths.push(path);
        }
        paths
    }
}

/// Replaces each missing height with the previous one, or with the first known height.
pub(super) fn fill_missing_heights(points: &mut [Waypoint], report: &mut TraceReport) {
    let mut heights = points.iter().map(|point| point.position.z);
    let mut height = heights.find(|z| !z.is_nan()).unwrap_or(0.0);
    for point in points {
        if point.position.z.is_nan() {
            point.position.z = height;
            report.add_count("without_height", 1);
        }
        height = point.position.z;
    }
}

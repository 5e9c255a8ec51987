//! Rejects a table whose values suggest another time unit, node column, height or vertical axis than the
//! one that was assumed.

use super::layout::Layout;
use crate::frame::compute_metres_per_degree;
use crate::spec::MovementSpec;
use crate::statistics::compute_quantile;
use crate::text::{normalise_name, quote_excerpt};
use crate::trace::cleaning::NodeFixes;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

/// Steady travel below this speed, in metres per second, suggests times in a fraction of a second.
const MIN_TRAVEL_SPEED: f64 = 0.05;

/// Alternating between positions above this speed, in metres per second, suggests several nodes.
const MAX_ALTERNATION_SPEED: f64 = 50.0;

/// The maximum number of interleaved nodes that is detected, and the fixes examined per node.
const MAX_INTERLEAVED_NODES: usize = 32;
const SAMPLE_SIZE: usize = 1000;

/// Words that suggest a height in the name of a column that is not recognised as one.
const HEIGHT_WORDS: &[&str] = &[
    "z", "h", "hgt", "alt", "elev", "agl", "amsl", "msl", "asl", "hae", "down",
];

/// Returns the cause if `nodes` suggest a misreading. `is_time_unit_assumed` is whether the times
/// are numbers without a stated unit.
pub(super) fn diagnose_ambiguity(
    nodes: &[NodeFixes],
    layout: &Layout,
    spec: &MovementSpec,
    is_time_unit_assumed: bool,
) -> Option<String> {
    let columns = &layout.columns;
    let is_height_assumed = columns.height.is_none()
        && spec
            .columns
            .as_ref()
            .is_none_or(|columns| columns.z.is_none());
    if is_height_assumed && layout.has_header {
        let read_indices = [columns.time.index, columns.east.index, columns.north.index];
        let mut unread_cells = layout
            .header
            .iter()
            .enumerate()
            .filter(|(index, _)| !read_indices.contains(index));
        if let Some((_, cell)) = unread_cells.find(|(_, cell)| is_likely_height(cell)) {
            return Some(format!(
                "{} may be the height; name it with `columns.z`, or set that to \"none\"",
                quote_excerpt(cell)
            ));
        }
    }
    let scale = match columns.is_degrees {
        true => compute_metres_per_degree(nodes.first()?.points[0].position.y),
        false => Vec3::ONE,
    };
    let iter_pairs = |lag: usize| {
        let windows = nodes
            .iter()
            .flat_map(move |node| node.points.windows(lag + 1).take(SAMPLE_SIZE));
        windows.map(move |window| (&window[0], &window[lag]))
    };
    let compute_distance = |(from, to): (&Waypoint, &Waypoint)| {
        ((to.position - from.position) * scale).truncate().length()
    };
    let compute_distance_quantile =
        |lag, fraction| compute_quantile(iter_pairs(lag).map(compute_distance), fraction);
    let interval = compute_quantile(
        iter_pairs(1).map(|(from, to)| (to.time - from.time).abs()),
        0.5,
    );
    let long_step = compute_distance_quantile(1, 0.9);
    // Unlike the noise of a stationary receiver, travel accumulates over consecutive fixes.
    if is_time_unit_assumed
        && interval >= 10.0
        && long_step < MIN_TRAVEL_SPEED * interval
        && long_step > 0.0
        && compute_distance_quantile(4, 0.9) > 3.0 * long_step
    {
        return Some(format!(
            "read as seconds, the fixes are {interval} s apart and the nodes travel at {:.1e} m/s; set `time_unit` to ms, us, ns or s",
            long_step / interval
        ));
    }
    let is_node_assumed = columns.node.is_none()
        && spec
            .columns
            .as_ref()
            .is_none_or(|columns| columns.node.is_none());
    if is_node_assumed {
        let step = compute_distance_quantile(1, 0.5);
        let is_period =
            |lag| iter_pairs(lag).count() > lag && compute_distance_quantile(lag, 0.5) < step / 4.0;
        let has_unread_column = layout.header.len() > 3 + usize::from(columns.height.is_some());
        if has_unread_column
            && step > MAX_ALTERNATION_SPEED * interval
            && (2..=MAX_INTERLEAVED_NODES).any(is_period)
        {
            return Some("the rows alternate between positions as those of several nodes do; name the vehicle's column with `columns.node`".into());
        }
    }
    let iter_heights = || {
        nodes
            .iter()
            .flat_map(|node| &node.points)
            .map(|point| point.position.z)
    };
    let is_axis_assumed = !columns.is_degrees
        && spec.axes.is_none()
        && columns.export.is_none()
        && columns.present.is_none();
    (is_axis_assumed && iter_heights().any(|z| z < -2.0) && !iter_heights().any(|z| z > 1.0)).then(|| {
        "the heights are negative, so z may point down; set `axes` to ned (north, east, down) or enu (east, north, up)".into()
    })
}

/// Whether the name in `cell` suggests a height.
fn is_likely_height(cell: &str) -> bool {
    let (name, cell) = (normalise_name(cell), cell.to_lowercase());
    let contains_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let mut words = cell.split(|c: char| !c.is_alphanumeric());
    (contains_any(&["altitude", "height", "elevation"])
        || words.any(|word| HEIGHT_WORDS.contains(&word)))
        && !contains_any(&[
            "acc", "err", "vel", "speed", "rate", "gyro", "mag", "kmh", "time", "orient",
        ])
}

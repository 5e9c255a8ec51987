//! The grouping of a study's points into plots, and their x coordinates.

use std::collections::BTreeMap;

use skyhop_report::plot::axis::{MAX_LABELLED_POINTS, compute_coordinates, format_title};
use skyhop_report::plot::{Chart, Mark};

use crate::plan::{Plan, Point};

/// The maximum number of points in a line plot and in a bar plot.
const MAX_LINE_POINTS: usize = 50;
const MAX_BAR_POINTS: usize = 40;

/// Points that differ only in the value on the x axis.
pub struct Sweep<'a> {
    /// A description of the values that the points share.
    pub title: String,
    /// The points with their x coordinates, in ascending order.
    pub points: Vec<(f64, Point<'a>)>,
    /// Lines for a numeric axis, or bars for a categorical one.
    pub mark: Mark,
    empty_chart: Chart,
}

impl<'a> Sweep<'a> {
    /// Returns the first `limit` sweeps of `plan`, along its longest axis or else across its cases.
    pub fn list(plan: &'a Plan, limit: usize) -> Vec<Self> {
        let axes = (0..plan.axes.len())
            .rev()
            .map(|axis| (axis, plan.axes[axis].values.len()));
        let longest = axes
            .filter(|&(_, length)| length > 1)
            .max_by_key(|&(_, length)| length);
        let x_axis = longest.map(|(axis, _)| axis);
        let (mut group_indices, mut groups) = (BTreeMap::new(), Vec::new());
        for point in plan.iter_points() {
            let title = x_axis.map_or_else(String::new, |axis| point.describe_without(Some(axis)));
            if groups.len() < limit && !group_indices.contains_key(&title) {
                group_indices.insert(title.clone(), groups.len());
                groups.push((title.clone(), Vec::new()));
            }
            if let Some(&index) = group_indices.get(&title) {
                groups[index].1.push(point);
            }
        }
        let sweep = |(title, points)| Self::new(title, points, x_axis);
        groups.into_iter().map(sweep).collect()
    }

    fn new(title: String, points: Vec<Point<'a>>, x_axis: Option<usize>) -> Self {
        let is_script = points[0].plan.script.is_some();
        let axis = x_axis.map(|axis| (axis, &points[0].plan.axes[axis]));
        let label = |point: &Point<'_>| match axis {
            Some((index, axis)) => axis.labels[point.value_indices[index]].clone(),
            None => point.case.label.clone(),
        };
        let labels: Vec<_> = points.iter().map(label).collect();
        let coordinates = axis.and_then(|_| compute_coordinates(&labels));
        let (mark, max_point_count) = match coordinates {
            Some(_) => (Mark::Line, MAX_LINE_POINTS),
            None => (Mark::Bars, MAX_BAR_POINTS),
        };
        let stride = points.len().div_ceil(max_point_count);
        let x_coordinates =
            coordinates.unwrap_or_else(|| (0..labels.len()).map(|i| (i / stride) as f64).collect());
        let mut positioned: Vec<_> = x_coordinates
            .into_iter()
            .zip(labels)
            .zip(points)
            .step_by(stride)
            .collect();
        positioned.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));

        let x_title = match axis {
            None => String::new(),
            // The units of a script's arguments are unknown.
            Some((_, axis)) if is_script => axis.key.clone(),
            Some((_, axis)) => format_title(&axis.key),
        };
        let mut chart = Chart::new(x_title, "");
        if mark == Mark::Bars || positioned.len() <= MAX_LABELLED_POINTS {
            chart.ticks = positioned.iter().map(|(tick, _)| tick.clone()).collect();
        }
        Self {
            title,
            points: positioned
                .into_iter()
                .map(|((x, _), point)| (x, point))
                .collect(),
            mark,
            empty_chart: chart,
        }
    }

    /// Creates an empty plot with this sweep's x axis.
    pub fn create_chart(&self, y_title: &str) -> Chart {
        Chart {
            y_title: y_title.into(),
            ..self.empty_chart.clone()
        }
    }
}

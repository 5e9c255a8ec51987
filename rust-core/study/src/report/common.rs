//! The limits, series styles and file names that the sections of a report share.

use std::collections::BTreeMap;

use crate::output_directory::OutputDirectory;
use crate::plan::Plan;

/// An HTML page in a study's output directory.
pub type Page<'a> = skyhop_report::Page<'a, OutputDirectory>;

/// The maximum number of rows in a table.
pub(super) const MAX_ROWS: usize = 200;
/// The maximum number of series in a plot.
pub(super) const MAX_SERIES: usize = 14;
/// The maximum number of sweeps in a report.
pub const MAX_SWEEPS: usize = 8;
/// The maximum number of points that have their own packet plots.
pub(super) const MAX_DETAILED_POINTS: usize = 12;

pub(super) const REACHABLE_LABEL: &str = "reachable";

/// Maps each label to one series style for all plots.
pub struct Styles<'a>(BTreeMap<&'a str, usize>);

impl<'a> Styles<'a> {
    /// Assigns a style index to each label of `plan`.
    pub fn new(plan: &'a Plan) -> Self {
        Self(plan.list_labels().into_iter().zip(0..).collect())
    }

    /// Returns the style index of `label`.
    pub fn get_index(&self, label: &str) -> usize {
        self.0.get(label).copied().unwrap_or(0)
    }
}

/// Returns the file name suffix of plot set `index`; empty if `count` is 1.
pub fn format_file_suffix(index: usize, count: usize) -> String {
    if count > 1 {
        format!("-{}", index + 1)
    } else {
        String::new()
    }
}

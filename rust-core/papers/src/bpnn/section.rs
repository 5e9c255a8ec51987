//! What the four experiments of the reproduction share.

use skyhop_learn::classifier::Row;
use skyhop_report::Estimate;
use skyhop_study::Result;
use skyhop_study::report::Page;

use crate::verdict::Finding;

/// The paper's mobility models, as the data name them.
pub(super) const MOBILITY_MODELS: [&str; 3] = ["GM", "RWP", "RPGM"];

/// An experiment's measurements; empty if it was not selected.
pub(super) trait Section {
    fn get_title(&self) -> &'static str;
    fn judge_claims(&self, study: &str) -> Vec<Finding>;
    fn add_to_page(&self, page: &mut Page<'_>) -> Result<()>;
}

pub(super) fn filter_rows<'a>(rows: &'a [Row], mobility: &str) -> Vec<&'a Row> {
    rows.iter().filter(|row| row.mobility == mobility).collect()
}

/// Estimates the mean of the finite `values`.
pub(super) fn estimate_mean(values: impl IntoIterator<Item = f64>) -> Option<Estimate> {
    Estimate::mean(values.into_iter().filter(|value| value.is_finite()))
}

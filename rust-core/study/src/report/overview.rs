//! The table of the main metrics, for the report and the terminal.

use skyhop_report::format_estimate;

use crate::error::Result;
use crate::results::Results;

/// The column titles of the overview table.
pub const OVERVIEW_COLUMNS: [&str; 7] = [
    "Point",
    "Protocol",
    "Delivered (%)",
    "Over baseline",
    "Reachable (%)",
    "Median delay (ms)",
    "Airtime, sum over nodes (s)",
];

/// Formats the main metrics of the first `limit` cells as rows of the overview table.
///
/// # Errors
/// If the journal cannot be read.
pub fn format_overview_rows(results: &Results, limit: usize) -> Result<Vec<Vec<String>>> {
    let mut rows = Vec::new();
    for point in results
        .plan()
        .iter_points()
        .take_while(|point| point.first_cell < limit)
    {
        for (index, summary) in results.summarise(&point)?.iter().enumerate() {
            let difference = summary.differences.get("delivery_ratio");
            let difference =
                difference.and_then(|difference| Some(difference.estimate_mean()?.scaled(100.0)));
            rows.push(vec![
                point.describe(),
                summary.variant.label.clone(),
                format_estimate(summary.estimate_mean("delivery_ratio", 100.0)),
                if index == point.get_baseline_index() {
                    "baseline".into()
                } else {
                    format_estimate(difference)
                },
                format_estimate(summary.estimate_mean("reachable_ratio", 100.0)),
                format_estimate(summary.estimate_mean("median_delay_s", 1e3)),
                format_estimate(summary.estimate_mean("airtime_s", 1.0)),
            ]);
        }
    }
    rows.truncate(limit);
    Ok(rows)
}

//! The report section that compares the native engine with the cross-check's runs on ns-3.

use std::collections::BTreeMap;

use skyhop_report::plot::{Chart, Mark};
use skyhop_report::{Estimate, format_estimate};

use super::common::{MAX_ROWS, MAX_SERIES, Page, Styles};
use crate::cross_check::{self, EnginePair};
use crate::error::Result;
use crate::results::Results;

/// The maximum number of runs per protocol in the scatter plot.
const MAX_SCATTER_POINTS: usize = 200;

const HEADER: [&str; 8] = [
    "Point",
    "Protocol",
    "Runs",
    "Delivered, native (%)",
    "Delivered, ns-3 (%)",
    "Gap (points)",
    "Median delay, native against ns-3 (%)",
    "Frames, native against ns-3 (%)",
];

/// Adds the section, if there is a cross-check. `name` is the file stem of its plot.
pub fn add_section(page: &mut Page<'_>, results: &Results, name: &str) -> Result<()> {
    let pairs = cross_check::read_engine_pairs(results)?;
    if pairs.is_empty() {
        return Ok(());
    }
    page.heading("Cross-check on ns-3");
    page.paragraph(
        "The same worlds on both engines. Their radios draw different random numbers, so single \
         runs differ even where the means agree. A gap is the native engine's value minus ns-3's.",
    );
    let (mut by_label, mut by_cell) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for pair in &pairs {
        by_label.entry(&pair.variant.label).or_default().push(pair);
        by_cell.entry(pair.native.cell).or_default().push(pair);
    }
    let total_row = format_row("all".into(), "all", &pairs.iter().collect::<Vec<_>>());
    let format_cell_row = |pairs: &Vec<&EnginePair<'_>>| {
        format_row(pairs[0].point.describe(), &pairs[0].variant.label, pairs)
    };
    page.table(
        &HEADER,
        [total_row]
            .into_iter()
            .chain(by_cell.values().take(MAX_ROWS).map(format_cell_row)),
    );

    let styles = Styles::new(results.plan());
    let mut chart = Chart::new(
        "Delivered on ns-3 (%)",
        "Delivered on the native engine (%)",
    );
    for (label, pairs) in by_label.iter().take(MAX_SERIES) {
        let points = collect_metric_pairs(pairs, "delivery_ratio")
            .into_iter()
            .take(MAX_SCATTER_POINTS);
        let points = points.map(|(native, ns3)| (100.0 * ns3, (100.0 * native).into()));
        chart.add(*label, styles.get_index(label), Mark::Dots, points);
    }
    chart.add("equal", 0, Mark::Guide, [0.0, 100.0].map(|x| (x, x.into())));
    page.chart(name, &chart)
}

fn collect_metric_pairs(pairs: &[&EnginePair<'_>], metric: &str) -> Vec<(f64, f64)> {
    let pair = |pair: &&EnginePair<'_>| pair.native.get(metric).zip(pair.ns3.get(metric));
    pairs.iter().filter_map(pair).collect()
}

fn format_row(point: String, label: &str, pairs: &[&EnginePair<'_>]) -> Vec<String> {
    let delivery = collect_metric_pairs(pairs, "delivery_ratio");
    let mean =
        |select: fn(&(f64, f64)) -> f64| Estimate::mean(delivery.iter().map(|p| 100.0 * select(p)));
    let estimates = [
        mean(|pair| pair.0),
        mean(|pair| pair.1),
        mean(|pair| pair.0 - pair.1),
        Estimate::from_relative_change(&collect_metric_pairs(pairs, "median_delay_s")),
        Estimate::from_relative_change(&collect_metric_pairs(pairs, "frames")),
    ];
    let names = [point, label.into(), delivery.len().to_string()];
    names
        .into_iter()
        .chain(estimates.map(format_estimate))
        .collect()
}

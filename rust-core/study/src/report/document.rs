//! The sections of a study's `report.html`, in order.

use std::collections::BTreeMap;

use skyhop_report::plot::Mark;

use super::common::{
    MAX_DETAILED_POINTS, MAX_ROWS, MAX_SERIES, MAX_SWEEPS, Page, REACHABLE_LABEL, Styles,
    format_file_suffix,
};
use super::conditions::{describe_profiles, is_reachability_a_ceiling};
use super::overview::{OVERVIEW_COLUMNS, format_overview_rows};
use super::sweep::Sweep;
use super::{agreement, packets};
use crate::error::Result;
use crate::layout::STUDY_FILE;
use crate::metrics::METRIC_SPECS;
use crate::output_directory::OutputDirectory;
use crate::results::Results;

pub(crate) fn write(output_directory: &OutputDirectory, results: &Results) -> Result<()> {
    let (manifest, plan) = (results.manifest(), results.plan());
    let mut page = Page::new(output_directory, &plan.name);
    page.paragraph(&format!(
        "{} of {} runs, made by Skyhop {} ({}) with seeds {} to {}. Every protocol runs in the same \
         worlds. Values are means over seeds with 95% intervals. {}",
        results.count_succeeded_runs(),
        plan.run_count(),
        manifest.version,
        manifest.backend,
        plan.seeds.start,
        plan.seeds.end - 1,
        describe_profiles(results)?,
    ));
    page.links(&["runs.csv", "summary.csv", STUDY_FILE]);
    add_failures(&mut page, results)?;

    let sweeps = Sweep::list(plan, MAX_SWEEPS);
    let plotted_count: usize = sweeps.iter().map(|sweep| sweep.points.len()).sum();
    let (points, labels) = (plan.iter_points().count(), plan.list_labels().len());
    page.heading("Metrics");
    page.paragraph(
        "A packet is reachable if a chain of links within the nominal range existed for it, \
         waiting up to routing.hold. That is a ceiling on delivery only without fading and \
         shadowing, which let retries carry a frame further. The plots therefore draw the \
         baseline's reachability only at points that have neither.",
    );
    if plotted_count < points || labels > MAX_SERIES {
        page.paragraph(&format!(
            "The plots show {plotted_count} of {points} points and at most {MAX_SERIES} protocols; \
             summary.csv has all."
        ));
    }
    let styles = Styles::new(plan);
    for (index, sweep) in sweeps.iter().enumerate() {
        let add_plots = |page: &mut Page<'_>| {
            add_metrics(
                page,
                results,
                sweep,
                &format_file_suffix(index, sweeps.len()),
            )
        };
        match sweep.title.as_str() {
            "" => add_plots(&mut page)?,
            title => page.fold(title, index == 0, add_plots)?,
        }
    }

    page.heading("Where the packets went");
    let stride = points.div_ceil(MAX_DETAILED_POINTS);
    for (index, point) in plan.iter_points().enumerate().step_by(stride) {
        let add_plots = |page: &mut Page<'_>| {
            packets::add_plots(
                page,
                results,
                &point,
                &styles,
                &format_file_suffix(index, points),
            )
        };
        match point.describe().as_str() {
            "" => add_plots(&mut page)?,
            title => page.fold(title, index == 0, add_plots)?,
        }
    }
    if stride > 1 {
        page.paragraph(&format!("One point in {stride} is shown."));
    }

    page.heading("Summary");
    page.paragraph("“Over baseline” is the difference in delivery, seed by seed, in points.");
    page.table(&OVERVIEW_COLUMNS, format_overview_rows(results, MAX_ROWS)?);
    if plan.cell_count() > MAX_ROWS {
        page.paragraph(&format!(
            "These are the first {MAX_ROWS} of {} rows.",
            plan.cell_count()
        ));
    }
    agreement::add_section(&mut page, results, "cross-check")?;

    page.heading("Configuration");
    page.listing(&manifest.study_file);
    for note in &manifest.notes {
        page.paragraph(&format!("Note: {note}."));
    }
    if !manifest.settings.is_empty() {
        let title = "Every setting at the first point, defaults included";
        page.fold(title, false, |page| page.listing(&manifest.settings));
    }
    page.finish()
}

/// Adds a table of the failed runs, if there are any.
pub fn add_failures(page: &mut Page<'_>, results: &Results) -> Result<()> {
    if results.count_failed_runs() > 0 {
        page.heading(&format!("Failed runs: {}", results.count_failed_runs()));
        page.paragraph(
            "They are excluded from every metric. Running the study again retries them.",
        );
        let failures = results.list_failures(MAX_ROWS)?.into_iter();
        page.table(
            &["Run", "Cause"],
            failures.map(|(run, cause)| vec![run, cause]),
        );
    }
    Ok(())
}

fn add_metrics(
    page: &mut Page<'_>,
    results: &Results,
    sweep: &Sweep<'_>,
    suffix: &str,
) -> Result<()> {
    let styles = Styles::new(results.plan());
    let (mut series, mut reachable) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (x, point) in &sweep.points {
        let summaries = results.summarise(point)?;
        if is_reachability_a_ceiling(results, point) {
            let baseline = &summaries[point.get_baseline_index()];
            let bound = baseline.estimate_mean("reachable_ratio", 100.0);
            reachable.extend(bound.map(|bound| (*x, bound)));
        }
        for summary in summaries.into_iter().take(MAX_SERIES) {
            let label = summary.variant.label.as_str();
            series
                .entry((styles.get_index(label), label))
                .or_default()
                .push((*x, summary));
        }
    }
    for spec in METRIC_SPECS {
        let mut chart = sweep.create_chart(spec.title);
        for (&(style, label), summaries) in series.iter().take(MAX_SERIES) {
            let points = summaries.iter();
            let points = points.filter_map(|(x, summary)| {
                Some((*x, summary.estimate_mean(spec.key, spec.scale)?))
            });
            chart.add(label, style, sweep.mark, points);
        }
        if spec.key == "delivery_ratio" && !reachable.is_empty() {
            chart.add(REACHABLE_LABEL, 0, Mark::Guide, reachable.iter().copied());
        }
        page.chart(&format!("{}{suffix}", spec.key), &chart)?;
    }
    Ok(())
}

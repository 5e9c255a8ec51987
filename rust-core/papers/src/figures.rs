//! An experiment's plots, with the paper's values beside ours.

use skyhop_report::Estimate;
use skyhop_report::plot::{Chart, Mark};
use skyhop_study::report::{MAX_SWEEPS, Page, Styles, Sweep, format_file_suffix};
use skyhop_study::{Point, Result, Results};

use crate::paper::{Claim, Experiment, Paper, Quantity};
use crate::selection::read_seed_values;
use crate::verdict::Expected;

pub(super) fn add_figures(
    page: &mut Page<'_>,
    paper: &Paper,
    experiment: &Experiment,
    results: &Results,
) -> Result<()> {
    let claims = experiment.expand_claims().unwrap_or_default();
    let sweeps = Sweep::list(results.plan(), MAX_SWEEPS);
    for (index, sweep) in sweeps.iter().enumerate() {
        if !sweep.title.is_empty() {
            page.paragraph(&sweep.title);
        }
        for (number, name) in (1..).zip(&experiment.figures) {
            let mut chart = plot_measurements(paper, &paper.quantities[name], sweep, results)?;
            chart.x_title = experiment.x.clone().unwrap_or(chart.x_title);
            let quantity_claims: Vec<_> = claims
                .iter()
                .filter(|claim| claim.quantity == *name)
                .collect();
            add_paper_values(&mut chart, &quantity_claims, sweep, results);
            let suffix = format_file_suffix(index, sweeps.len());
            page.chart(&format!("{}-{number}{suffix}", experiment.name), &chart)?;
        }
    }
    Ok(())
}

fn plot_measurements(
    paper: &Paper,
    quantity: &Quantity,
    sweep: &Sweep<'_>,
    results: &Results,
) -> Result<Chart> {
    let series = |quantity, cell: &dyn Fn(&Point<'_>) -> Option<usize>| -> Result<Vec<_>> {
        let mut points = Vec::new();
        for (x, cell) in sweep
            .points
            .iter()
            .filter_map(|(x, point)| Some((*x, cell(point)?)))
        {
            let values = read_seed_values(results, cell, quantity)?
                .into_iter()
                .flatten();
            points.extend(Estimate::mean(values).map(|mean| (x, mean)));
        }
        Ok(points)
    };
    let (mut chart, styles) = (
        sweep.create_chart(&quantity.title),
        Styles::new(results.plan()),
    );
    for label in results.plan().list_labels() {
        let cell = |point: &Point<'_>| point.iter_cells().find(|(_, v)| v.label == label).unzip().0;
        chart.add(
            label,
            styles.get_index(label),
            sweep.mark,
            series(quantity, &cell)?,
        );
    }
    if let Some(guide) = quantity.guide.as_ref().map(|name| &paper.quantities[name]) {
        let baseline = |point: &Point<'_>| Some(point.first_cell + point.get_baseline_index());
        chart.add(&guide.title, 0, Mark::Guide, series(guide, &baseline)?);
    }
    Ok(chart)
}

/// Adds the values that the paper gives for single points.
fn add_paper_values(chart: &mut Chart, claims: &[&Claim], sweep: &Sweep<'_>, results: &Results) {
    let styles = Styles::new(results.plan());
    let to_chart_point = |claim: &&Claim| {
        let Expected::Level(value) = claim.paper else {
            return None;
        };
        let mut points = sweep
            .points
            .iter()
            .filter(|(_, point)| claim.of.matches_point(point));
        let (x, _) = points.next().filter(|_| points.next().is_none())?;
        Some((*x, value.into()))
    };
    for label in results.plan().list_labels() {
        let label_claims = claims.iter().filter(|claim| claim.of.label == label);
        let name = format!("{label}, paper");
        chart.add(
            name,
            styles.get_index(label),
            Mark::Hollow,
            label_claims.filter_map(to_chart_point),
        );
    }
}

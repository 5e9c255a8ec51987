//! Measuring a claim in the runs.

use skyhop_report::Estimate;
use skyhop_study::Result;

use crate::paper::{Claim, Extremum, Quantity, Selection};
use crate::reproduction::Reproduction;
use crate::selection::{SeedValues, read_seed_values};
use crate::verdict::{Finding, Verdict};

impl Reproduction<'_> {
    pub(super) fn judge_claim(&self, claim: &Claim) -> Result<Finding> {
        let quantity = &self.paper.quantities[&claim.quantity];
        let subject_values = self.read_selection(&claim.of, quantity)?;
        let baseline =
            self.read_selection(claim.against.as_ref().unwrap_or(&claim.of), quantity)?;
        let points: Vec<_> = subject_values.iter().zip(&baseline).collect();
        let was_run = !subject_values.is_empty() && subject_values.len() == baseline.len();
        let point_estimates = points
            .chunks(1)
            .filter_map(|point| estimate_claim(claim, point));
        let by_value = |a: &Estimate, b: &Estimate| a.value.total_cmp(&b.value);
        let measured = match claim.pick {
            _ if !was_run => None,
            Some(Extremum::Lowest) => point_estimates.min_by(by_value),
            Some(Extremum::Highest) => point_estimates.max_by(by_value),
            None => estimate_claim(claim, &points),
        };
        let description = self.describe_claim(claim, subject_values.len());
        let mut finding = Finding::new(&claim.of.experiment, description, claim.paper, measured);
        if was_run && measured.is_none() {
            finding.verdict = Verdict::Inconclusive;
        }
        Ok(finding)
    }

    fn read_selection(
        &self,
        selection: &Selection,
        quantity: &Quantity,
    ) -> Result<Vec<SeedValues>> {
        let Some(results) = self.results(&selection.experiment) else {
            return Ok(Vec::new());
        };
        let points = results
            .plan()
            .iter_points()
            .filter(|point| selection.matches_point(point));
        let cells = points.flat_map(|point| point.iter_cells());
        let cells = cells.filter(|(_, variant)| variant.label == selection.label);
        cells
            .map(|(cell, _)| read_seed_values(results, cell, quantity))
            .collect()
    }

    /// Describes the measurement, such as `Delay (ms): a against b in % at Nodes = 30`.
    fn describe_claim(&self, claim: &Claim, points: usize) -> String {
        let Claim { of, against, .. } = claim;
        let mut experiments = self.paper.experiments.iter();
        let axis = experiments
            .find(|e| e.name == of.experiment)
            .and_then(|e| e.x.as_ref());
        let format_point = |selection: &Selection| match (&selection.at, axis) {
            (Some(label), Some(axis)) => format!(" at {axis} = {label}"),
            (Some(label), None) => format!(" at {label}"),
            (None, _) => String::new(),
        };
        let relation = if claim.difference {
            "minus"
        } else {
            "in % over"
        };
        let subject = match against {
            None => of.label.clone() + &format_point(of),
            Some(baseline) if baseline.at == of.at => {
                format!(
                    "{} {relation} {}{}",
                    of.label,
                    baseline.label,
                    format_point(of)
                )
            }
            Some(baseline) if baseline.label == of.label => {
                format!(
                    "{}{} {relation} itself{}",
                    of.label,
                    format_point(of),
                    format_point(baseline)
                )
            }
            Some(baseline) => format!(
                "{}{} {relation} {}{}",
                of.label,
                format_point(of),
                baseline.label,
                format_point(baseline)
            ),
        };
        let scope = match claim.pick {
            Some(Extremum::Lowest) => ", lowest of the sweep",
            Some(Extremum::Highest) => ", highest of the sweep",
            None if points > 1 => ", mean of the sweep",
            None => "",
        };
        let case = of
            .case
            .as_ref()
            .map_or_else(String::new, |case| format!(" ({case})"));
        let title = &self.paper.quantities[&claim.quantity].title;
        format!("{title}: {subject}{scope}{case}")
    }
}

/// Estimates the claim's value over seeds. A seed's value is its mean over those of `points` at which
/// both sides define the quantity.
fn estimate_claim(claim: &Claim, points: &[(&SeedValues, &SeedValues)]) -> Option<Estimate> {
    let pair = |seed: usize| {
        let both = |(subject_values, baseline): &(&SeedValues, &SeedValues)| {
            subject_values[seed].zip(*baseline.get(seed)?)
        };
        let (subject_values, baseline): (Vec<_>, Vec<_>) = points.iter().filter_map(both).unzip();
        Some((
            Estimate::mean(subject_values)?.value,
            Estimate::mean(baseline)?.value,
        ))
    };
    let pairs: Vec<_> = (0..points[0].0.len()).filter_map(pair).collect();
    match claim.against {
        None => Estimate::mean(pairs.iter().map(|pair| pair.0)),
        Some(_) if claim.difference => Estimate::mean(pairs.iter().map(|(a, b)| a - b)),
        Some(_) => Estimate::from_relative_change(&pairs),
    }
}

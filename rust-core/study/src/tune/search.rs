//! The candidates and scores of one variant's parameter search.

use skyhop_report::Estimate;
use skyhop_routing::random::create_stream;
use toml::{Table, Value};

use super::space::{Dimension, sample_candidates};
use crate::error::Result;
use crate::metrics::MetricSpec;
use crate::plan::Variant;
use crate::results::Results;

/// The search for one variant.
pub(super) struct Search {
    pub variant: Variant,
    pub space: Vec<Dimension>,
    /// Each candidate and its score, which is `None` if a run failed. The first is the defaults.
    pub trials: Vec<(Vec<f64>, Option<f64>)>,
}

impl Search {
    pub fn format_trial_label(&self, trial: usize) -> String {
        format!("{} #{}", self.variant.label, trial + 1)
    }

    pub fn format_tuned_label(&self) -> String {
        let suffix = if self.space.is_empty() { "" } else { " tuned" };
        format!("{}{suffix}", self.variant.label)
    }

    /// Adds candidates until there are `total_count`.
    pub fn propose_candidates(&mut self, metric: MetricSpec, box_side: f64, total_count: usize) {
        if self.trials.is_empty() {
            let defaults = self.space.iter().map(|dimension| dimension.default);
            self.trials.push((defaults.collect(), None));
        }
        let (centre, previous_count) = (
            &self.trials[self.find_best_trial(metric)].0,
            self.trials.len(),
        );
        let mut random = create_stream(
            0,
            &format!("tune {}", self.variant.protocol),
            previous_count as u64,
        );
        let candidates = sample_candidates(
            &self.space,
            centre,
            box_side,
            total_count.saturating_sub(previous_count),
            &mut random,
        );
        self.trials
            .extend(candidates.into_iter().map(|values| (values, None)));
    }

    /// Scores the candidates that have runs in `results`.
    pub fn score_candidates(&mut self, metric: MetricSpec, results: &Results) -> Result<()> {
        for trial in 0..self.trials.len() {
            let seed_means =
                compute_means_by_seed(results, &self.format_trial_label(trial), metric)?;
            let complete: Option<Vec<_>> = seed_means.into_iter().collect();
            if let Some(mean) = complete.and_then(Estimate::mean) {
                self.trials[trial].1 = Some(mean.value);
            }
        }
        Ok(())
    }

    /// Returns the index of the best of the first `count` trials; on a tie, the lowest.
    pub fn find_best_trial_among(&self, count: usize, metric: MetricSpec) -> usize {
        let sign = if metric.maximise { -1.0 } else { 1.0 };
        let cost = |trial: &usize| {
            self.trials[*trial]
                .1
                .map_or(f64::INFINITY, |score| sign * score)
        };
        (0..count)
            .min_by(|a, b| cost(a).total_cmp(&cost(b)))
            .unwrap_or(0)
    }

    pub fn find_best_trial(&self, metric: MetricSpec) -> usize {
        self.find_best_trial_among(self.trials.len(), metric)
    }

    /// Iterates over the names and values of the searched parameters in `trial`.
    pub fn iter_values(&self, trial: usize) -> impl Iterator<Item = (&'static str, Value)> {
        let values = self
            .trials
            .get(trial)
            .into_iter()
            .flat_map(|trial| &trial.0);
        let pairs = self.space.iter().zip(values);
        pairs.map(|(dimension, &value)| (dimension.name, dimension.to_toml_value(value)))
    }

    /// Creates the `[[study.variants]]` table of `trial`.
    pub fn create_variant_table(&self, trial: usize, label: String) -> Table {
        let protocol = &self.variant.protocol;
        let overrides = self
            .variant
            .overrides
            .iter()
            .filter_map(|(key, value)| Some((key.clone(), value.parse().ok()?)));
        let searched = self
            .iter_values(trial)
            .map(|(key, value)| (format!("routing.{protocol}.{key}"), value));
        let names = [
            ("label".into(), label.into()),
            ("protocol".into(), protocol.as_str().into()),
        ];
        overrides.chain(searched).chain(names).collect()
    }
}

/// Returns, for each seed, the mean of `metric` over the points that define it; `None` if a run
/// failed.
pub(super) fn compute_means_by_seed(
    results: &Results,
    label: &str,
    metric: MetricSpec,
) -> Result<Vec<Option<f64>>> {
    let cells = results
        .plan()
        .iter_points()
        .flat_map(|point| point.iter_cells());
    let cells: Vec<_> = cells
        .filter(|(_, variant)| variant.label == label)
        .collect();
    let mean = |seed| {
        let mut values = Vec::new();
        for &(cell, _) in &cells {
            match results.read_record(cell, seed)? {
                Some(record) if record.error.is_none() => values.extend(record.get(metric.key)),
                _ => return Ok(None),
            }
        }
        Ok(Estimate::mean(values).map(|mean| mean.value * metric.scale))
    };
    results.plan().seeds.clone().map(mean).collect()
}

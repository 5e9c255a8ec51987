//! The output files of a search.

use skyhop_report::plot::{Chart, Mark};
use skyhop_report::{Estimate, format_estimate};
use toml::{Table, Value};

use super::TuningResult;
use super::search::{Search, compute_means_by_seed};
use crate::error::Result;
use crate::output_directory::OutputDirectory;
use crate::report::{Page, add_failures};
use crate::tables::{self, CsvWriter, format_field};
use crate::toml_values::format_toml;

impl TuningResult {
    /// The column titles of the comparison table.
    pub const COMPARISON_COLUMNS: [&str; 5] =
        ["Protocol", "Trials", "Defaults", "Tuned", "Difference"];

    /// Formats one row per protocol: the metric on the held-out seeds with default and tuned
    /// values.
    ///
    /// # Errors
    /// If the journal cannot be read.
    pub fn format_comparison_rows(&self) -> Result<Vec<Vec<String>>> {
        let row = |search: &Search| {
            let defaults = compute_means_by_seed(
                &self.validation_results,
                &search.variant.label,
                self.config.metric,
            )?;
            let tuned = compute_means_by_seed(
                &self.validation_results,
                &search.format_tuned_label(),
                self.config.metric,
            )?;
            let differences = tuned
                .iter()
                .zip(&defaults)
                .map(|(a, b)| Some((*a)? - (*b)?));
            let columns = [defaults.clone(), tuned.clone(), differences.collect()];
            let estimates =
                columns.map(|values| format_estimate(Estimate::mean(values.into_iter().flatten())));
            let names = [
                search.variant.label.clone(),
                search.trials.len().to_string(),
            ];
            Ok(names.into_iter().chain(estimates).collect())
        };
        self.searches.iter().map(row).collect()
    }

    fn iter_nonempty_searches(&self) -> impl Iterator<Item = &Search> {
        self.searches
            .iter()
            .filter(|search| !search.space.is_empty())
    }

    /// Formats the best candidates as TOML tables for a scenario or a study.
    pub fn format_settings(&self) -> String {
        let (mut routing, mut variants) = (Table::new(), Vec::new());
        for search in self.iter_nonempty_searches() {
            let (variant, best) = (&search.variant, search.find_best_trial(self.config.metric));
            if variant.label == variant.protocol && variant.overrides.is_empty() {
                let values = search
                    .iter_values(best)
                    .map(|(name, value)| (name.into(), value));
                routing.insert(variant.protocol.clone(), Value::Table(values.collect()));
            } else {
                variants.push(search.create_variant_table(best, variant.label.clone()));
            }
        }
        let mut file = Table::new();
        if !routing.is_empty() {
            file.insert("routing".into(), routing.into());
        }
        if !variants.is_empty() {
            let study = Table::from_iter([("variants".into(), variants.into())]);
            file.insert("study".into(), study.into());
        }
        format_toml(&file)
    }

    /// Writes `tuned.toml`, `trials.csv`, `report.html`, and the held-out seeds' `runs.csv` and
    /// `summary.csv`.
    ///
    /// # Errors
    /// If an I/O operation fails.
    pub fn write_outputs(&self, output_directory: &OutputDirectory) -> Result<()> {
        output_directory.write("tuned.toml", self.format_settings())?;
        tables::write(output_directory, &[("", &self.validation_results)])?;
        CsvWriter::write(output_directory, "trials.csv", |csv| {
            csv.write_row(["label", "trial", "score", "parameter", "value"])?;
            for search in self.iter_nonempty_searches() {
                for (trial, (_, score)) in search.trials.iter().enumerate() {
                    let score = format_field(score.map(|score| score / self.config.metric.scale));
                    let (label, number) = (search.variant.label.as_str(), (trial + 1).to_string());
                    for (name, value) in search.iter_values(trial) {
                        csv.write_row([label, &number, &score, name, &value.to_string()])?;
                    }
                }
            }
            Ok(())
        })?;
        self.write_report(output_directory)
    }

    fn write_report(&self, output_directory: &OutputDirectory) -> Result<()> {
        let (config, plan) = (self.config, self.validation_results.plan());
        let mut page = Page::new(output_directory, &format!("Tuning: {}", plan.name));
        page.paragraph(&format!(
            "{}, as the mean over the study's points, on {} seeds held out from the search. Each \
             protocol with parameters to tune had {} trials of {} other seeds.",
            config.metric.title,
            plan.seed_count(),
            config.trial_count,
            config.seed_count,
        ));
        page.table(&Self::COMPARISON_COLUMNS, self.format_comparison_rows()?);
        page.links(&[
            "check/report.html",
            "tuned.toml",
            "trials.csv",
            "runs.csv",
            "summary.csv",
        ]);
        add_failures(&mut page, &self.validation_results)?;

        page.heading("The search");
        let mut chart = Chart::new("Trials", format!("{}, best so far", config.metric.title));
        let mut rows = Vec::new();
        for (style, search) in self.iter_nonempty_searches().enumerate() {
            let best = |count: usize| {
                let score = search.trials[search.find_best_trial_among(count, config.metric)].1?;
                Some((count as f64, score.into()))
            };
            let (label, counts) = (&search.variant.label, 1..=search.trials.len());
            chart.add(label, style, Mark::Curve, counts.filter_map(best));
            for (dimension, (name, value)) in search
                .space
                .iter()
                .zip(search.iter_values(search.find_best_trial(config.metric)))
            {
                let range = format!("{} to {}", dimension.range.start(), dimension.range.end());
                let [default, value] = [dimension.to_toml_value(dimension.default), value]
                    .map(|number| number.to_string());
                rows.push(vec![label.clone(), name.into(), range, default, value]);
            }
        }
        page.chart("search", &chart)?;
        page.table(
            &["Protocol", "Parameter", "Searched", "Default", "Tuned"],
            rows,
        );
        page.finish()
    }
}

//! `runs.csv`, `summary.csv` and other CSV files.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use skyhop_report::{Estimate, Sample};

use crate::cross_check;
use crate::error::{PathContext, Result};
use crate::metrics::{COUNTERS_PREFIX, LEADING_COLUMNS, METRIC_SPECS};
use crate::output_directory::OutputDirectory;
use crate::plan::{Point, Variant};
use crate::record::Record;
use crate::results::{Results, Summary};

/// A CSV writer that escapes spreadsheet formulas.
pub struct CsvWriter<'a> {
    writer: csv::Writer<&'a mut dyn Write>,
    path: &'a Path,
}

impl CsvWriter<'_> {
    /// Atomically writes the file `name` with the rows that `write_rows` adds.
    ///
    /// # Errors
    /// If `write_rows` or an I/O operation fails.
    pub fn write(
        output_directory: &OutputDirectory,
        name: &str,
        write_rows: impl FnOnce(&mut CsvWriter<'_>) -> Result<()>,
    ) -> Result<()> {
        output_directory.write_with(name, |file, path| {
            let writer = csv::Writer::from_writer(file as &mut dyn Write);
            let mut csv = CsvWriter { writer, path };
            write_rows(&mut csv)?;
            csv.writer.flush().with_path(path)
        })
    }

    /// Writes a row.
    ///
    /// # Errors
    /// If an I/O operation fails.
    pub fn write_row(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let mut write = |field: &str| {
            self.writer
                .write_field(escape_csv_formula(field).as_bytes())
        };
        let result = fields.into_iter().try_for_each(|f| write(f.as_ref()));
        let result = result.and_then(|()| self.writer.write_record(None::<&[u8]>));
        result.map_err(std::io::Error::other).with_path(self.path)
    }
}

/// Prefixes an apostrophe to a `field` that a spreadsheet would evaluate as a formula.
fn escape_csv_formula(field: &str) -> Cow<'_, str> {
    let is_formula = field.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !field.parse::<f64>().is_ok_and(f64::is_finite) {
        format!("'{field}").into()
    } else {
        field.into()
    }
}

/// Formats `number`; `None` becomes an empty field.
pub fn format_field(number: Option<f64>) -> String {
    number.map_or_else(String::new, |number| number.to_string())
}

/// Formats the value and the interval bounds of `estimate` as three fields.
pub fn format_estimate_fields(estimate: Option<Estimate>) -> [String; 3] {
    let bound = |bound: usize| Some(estimate?.interval?[bound]);
    [estimate.map(|estimate| estimate.value), bound(0), bound(1)].map(format_field)
}

/// Studies with their names, which are empty if there is only one.
type NamedStudies<'a> = [(&'a str, &'a Results)];

/// Writes the combined `runs.csv` and `summary.csv` of `studies`, and `cross-check.csv` if one of
/// them has a cross-check. Non-empty names are written to a first column, `study`.
///
/// # Errors
/// If an I/O operation fails.
pub fn write(output_directory: &OutputDirectory, studies: &NamedStudies<'_>) -> Result<()> {
    let columns = Columns::new(studies);
    CsvWriter::write(output_directory, "runs.csv", |csv| {
        csv.write_row(columns.format_run_header())?;
        for &(name, results) in studies {
            let engine = results.manifest().backend.to_string();
            for point in results.plan().iter_points() {
                for (cell, variant) in point.iter_cells() {
                    let cell_fields = columns.format_cell_fields(name, &point, variant);
                    for record in results.read_records(cell) {
                        csv.write_row(columns.format_run_row(&cell_fields, &engine, &record?))?;
                    }
                }
            }
        }
        Ok(())
    })?;
    CsvWriter::write(output_directory, "summary.csv", |csv| {
        csv.write_row(columns.iter_cell_header().chain(SUMMARY_HEADER))?;
        for &(name, results) in studies {
            for point in results.plan().iter_points() {
                for summary in results.summarise(&point)? {
                    columns.write_summary_rows(csv, name, &point, &summary)?;
                }
            }
        }
        Ok(())
    })?;
    write_cross_check(output_directory, studies, &columns)
}

fn write_cross_check(
    output_directory: &OutputDirectory,
    studies: &NamedStudies<'_>,
    columns: &Columns<'_>,
) -> Result<()> {
    if studies
        .iter()
        .all(|(_, results)| results.manifest().cross_check == 0)
    {
        return Ok(());
    }
    CsvWriter::write(output_directory, "cross-check.csv", |csv| {
        csv.write_row(columns.format_run_header())?;
        for &(name, results) in studies {
            for pair in cross_check::read_engine_pairs(results)? {
                let cell_fields = columns.format_cell_fields(name, &pair.point, pair.variant);
                csv.write_row(columns.format_run_row(&cell_fields, "native", &pair.native))?;
                csv.write_row(columns.format_run_row(&cell_fields, "ns3", &pair.ns3))?;
            }
        }
        Ok(())
    })
}

const SUMMARY_HEADER: [&str; 11] = [
    "metric",
    "n",
    "sd",
    "mean",
    "ci_low",
    "ci_high",
    "baseline",
    "pairs",
    "diff",
    "diff_ci_low",
    "diff_ci_high",
];

/// The union of the columns of several studies.
struct Columns<'a> {
    has_study_column: bool,
    has_case_column: bool,
    varied_keys: BTreeSet<&'a str>,
    metrics: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    fn new(studies: &NamedStudies<'a>) -> Self {
        let plans = || studies.iter().map(|(_, results)| results.plan());
        let axes = plans().flat_map(|plan| &plan.axes);
        let mut metrics: Vec<_> = LEADING_COLUMNS.to_vec();
        metrics.extend(METRIC_SPECS.iter().map(|spec| spec.key));
        let stored_metrics = studies
            .iter()
            .flat_map(|(_, results)| results.iter_metric_names());
        let others: BTreeSet<_> = stored_metrics
            .filter(|name| !metrics.contains(name))
            .collect();
        let (nested, top_level): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|m| m.contains('.'));
        metrics.extend(top_level.into_iter().chain(nested));
        Self {
            has_study_column: studies.iter().any(|(name, _)| !name.is_empty()),
            has_case_column: plans().any(|plan| plan.has_cases()),
            varied_keys: axes.map(|axis| axis.key.as_str()).collect(),
            metrics,
        }
    }

    fn iter_cell_header(&self) -> impl Iterator<Item = &str> {
        let optional = [
            self.has_study_column.then_some("study"),
            self.has_case_column.then_some("case"),
        ];
        let leading = optional.into_iter().flatten();
        leading
            .chain(self.varied_keys.iter().copied())
            .chain(["label", "protocol"])
    }

    fn format_cell_fields(&self, name: &str, point: &Point<'_>, variant: &Variant) -> Vec<String> {
        let case = self.has_case_column.then_some(point.case.label.as_str());
        let leading = self
            .has_study_column
            .then_some(name)
            .into_iter()
            .chain(case);
        let value = |key: &&str| {
            point
                .iter_values()
                .find(|(axis_key, _)| axis_key == key)
                .unzip()
                .1
        };
        let values = self
            .varied_keys
            .iter()
            .map(|key| value(key).unwrap_or_default());
        let names = [variant.label.as_str(), &variant.protocol];
        leading.chain(values).chain(names).map(Into::into).collect()
    }

    fn format_run_header(&self) -> Vec<String> {
        let cell_fields: Vec<_> = self.iter_cell_header().collect();
        let mut header: Vec<String> = cell_fields.iter().map(|&name| name.into()).collect();
        header.extend(["seed", "engine"].map(String::from));
        // A script's argument may have the same name as a metric.
        header.extend(
            self.metrics
                .iter()
                .map(|metric| match cell_fields.contains(metric) {
                    true => format!("outcome.{metric}"),
                    false => metric.to_string(),
                }),
        );
        header.extend(["counters", "error"].map(String::from));
        header
    }

    fn format_run_row(&self, cell_fields: &[String], engine: &str, record: &Record) -> Vec<String> {
        let counter = |(name, &value): (&String, &f64)| {
            Some((name.strip_prefix(COUNTERS_PREFIX)?.into(), value.into()))
        };
        let counters = record.metrics.iter().filter_map(counter).collect();
        let mut row = cell_fields.to_vec();
        row.extend([record.seed.to_string(), engine.into()]);
        row.extend(
            self.metrics
                .iter()
                .map(|metric| format_field(record.get(metric))),
        );
        row.push(serde_json::Value::Object(counters).to_string());
        row.push(record.error.clone().unwrap_or_default());
        row
    }

    fn write_summary_rows(
        &self,
        csv: &mut CsvWriter<'_>,
        name: &str,
        point: &Point<'_>,
        summary: &Summary<'_>,
    ) -> Result<()> {
        let cell_fields = self.format_cell_fields(name, point, summary.variant);
        let baseline = &point.case.variants[point.get_baseline_index()].label;
        for &metric in &self.metrics {
            let Some(values) = summary.values.get(metric) else {
                continue;
            };
            let differences = summary.differences.get(metric);
            let pairs = differences.map(|sample| sample.count() as f64);
            let mut row = vec![metric.into(), values.count().to_string()];
            row.push(format_field(values.compute_standard_deviation()));
            row.extend(format_estimate_fields(values.estimate_mean()));
            row.extend([baseline.clone(), format_field(pairs)]);
            row.extend(format_estimate_fields(
                differences.and_then(Sample::estimate_mean),
            ));
            csv.write_row(cell_fields.iter().chain(&row))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::escape_csv_formula;

    #[test]
    fn formulas_are_escaped_and_numbers_are_not() {
        for is_formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "-inf"] {
            assert_eq!(escape_csv_formula(is_formula), format!("'{is_formula}"));
        }
        for plain in ["-90", "-1.5e-3", "gpsr", "a=b", ""] {
            assert_eq!(escape_csv_formula(plain), plain);
        }
    }
}

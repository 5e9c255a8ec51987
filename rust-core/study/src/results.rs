//! Read access to the stored runs of a study.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skyhop_report::{Estimate, Sample};

use crate::error::{PathContext, Result};
use crate::journal::{Journal, Pass, Status};
use crate::manifest::Manifest;
use crate::plan::{Plan, Point, Variant};
use crate::record::Record;

/// The runs in a study's output directory. Records are read from disk on demand.
pub struct Results {
    path: PathBuf,
    manifest: Manifest,
    journals: [Journal; 2],
}

/// One variant at one point, over all seeds.
pub struct Summary<'a> {
    /// The variant.
    pub variant: &'a Variant,
    /// Each metric's values.
    pub values: BTreeMap<&'a str, Sample>,
    /// Each metric's differences from the baseline, seed by seed; empty for the baseline itself.
    pub differences: BTreeMap<&'a str, Sample>,
}

impl Summary<'_> {
    /// Returns the mean of `metric` multiplied by `scale`, or `None` if no run has the metric.
    pub(crate) fn estimate_mean(&self, metric: &str, scale: f64) -> Option<Estimate> {
        Some(self.values.get(metric)?.estimate_mean()?.scaled(scale))
    }
}

impl Results {
    /// Opens the output directory `path`, written by this or an earlier version.
    ///
    /// # Errors
    /// If `path` is not a study's output directory or cannot be read.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path, Manifest::read(path)?)
    }

    pub(crate) fn new(path: &Path, manifest: Manifest) -> Result<Self> {
        let path = std::path::absolute(path).with_path(path)?;
        let journal = |name| Journal::open(path.join(name), &manifest.plan);
        Ok(Self {
            journals: [journal("journal")?, journal("journal/ns3")?],
            path,
            manifest,
        })
    }

    /// Returns the absolute path of the output directory.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Returns the plan.
    pub fn plan(&self) -> &Plan {
        &self.manifest.plan
    }

    pub(crate) fn get_journal(&self, pass: Pass) -> &Journal {
        &self.journals[pass as usize]
    }

    pub(crate) fn get_journal_mut(&mut self, pass: Pass) -> &mut Journal {
        &mut self.journals[pass as usize]
    }

    /// Returns the number of successful runs.
    pub fn count_succeeded_runs(&self) -> u64 {
        self.get_journal(Pass::Main).count_runs(Status::Succeeded)
    }

    /// Returns the number of leading seeds for which every cell has a run, successful or failed.
    pub fn count_complete_seeds(&self) -> u64 {
        let (plan, journal) = (self.plan(), self.get_journal(Pass::Main));
        let is_complete = |&seed: &u64| {
            (0..plan.cell_count()).all(|cell| journal.get_status(cell, seed) != Status::Absent)
        };
        plan.seeds.clone().take_while(is_complete).count() as u64
    }

    /// Returns the number of failed runs, including those of the cross-check.
    pub fn count_failed_runs(&self) -> u64 {
        self.journals
            .iter()
            .map(|journal| journal.count_runs(Status::Failed))
            .sum()
    }

    /// Reads the record of one run, if it exists.
    ///
    /// # Errors
    /// If the journal cannot be read.
    pub fn read_record(&self, cell: usize, seed: u64) -> Result<Option<Record>> {
        self.get_journal(Pass::Main).read_record(cell, seed)
    }

    /// Reads the existing records of `cell`, by ascending seed.
    pub fn read_records(&self, cell: usize) -> impl Iterator<Item = Result<Record>> {
        let seeds = self.plan().seeds.clone();
        seeds.filter_map(move |seed| self.read_record(cell, seed).transpose())
    }

    /// Returns the description and error message of the first `limit` failed runs.
    ///
    /// # Errors
    /// If the journal cannot be read.
    pub fn list_failures(&self, limit: usize) -> Result<Vec<(String, String)>> {
        let mut failures = Vec::new();
        for point in self.plan().iter_points() {
            for (cell, variant) in point.iter_cells() {
                for (journal, engine) in self.journals.iter().zip(["", " on ns-3"]) {
                    let is_failed = |&seed: &u64| journal.get_status(cell, seed) == Status::Failed;
                    let seeds = self.plan().seeds.clone().filter(is_failed);
                    for seed in seeds.take(limit - failures.len()) {
                        let run = format!("{}{engine}, seed {seed}", variant.label);
                        let description = [point.describe(), run].join(", ");
                        let cause = journal
                            .read_record(cell, seed)?
                            .and_then(|record| record.error);
                        let description = description.trim_start_matches(", ").into();
                        failures.push((description, cause.unwrap_or_default()));
                    }
                }
            }
        }
        Ok(failures)
    }

    /// Iterates over the name of every metric that at least one run has.
    pub fn iter_metric_names(&self) -> impl Iterator<Item = &str> {
        self.get_journal(Pass::Main)
            .metric_names
            .iter()
            .map(String::as_str)
    }

    /// Summarises each variant at `point` over all seeds.
    ///
    /// # Errors
    /// If the journal cannot be read.
    pub fn summarise<'a>(&'a self, point: &Point<'a>) -> Result<Vec<Summary<'a>>> {
        let create_summary = |variant| Summary {
            variant,
            values: BTreeMap::new(),
            differences: BTreeMap::new(),
        };
        let mut summaries: Vec<_> = point.case.variants.iter().map(create_summary).collect();
        let baseline_cell = point.first_cell + point.get_baseline_index();
        for seed in self.plan().seeds.clone() {
            let baseline = self.read_record(baseline_cell, seed)?;
            for (cell, summary) in (point.first_cell..).zip(&mut summaries) {
                if cell == baseline_cell {
                    self.add_record(summary, baseline.as_ref(), None);
                } else {
                    self.add_record(
                        summary,
                        self.read_record(cell, seed)?.as_ref(),
                        baseline.as_ref(),
                    );
                }
            }
        }
        Ok(summaries)
    }

    fn add_record<'a>(
        &'a self,
        summary: &mut Summary<'a>,
        record: Option<&Record>,
        baseline: Option<&Record>,
    ) {
        let values = self
            .iter_metric_names()
            .filter_map(|name| Some((name, record?.get(name)?)));
        for (metric, value) in values {
            summary.values.entry(metric).or_default().add(value);
            if let Some(baseline) = baseline.and_then(|baseline| baseline.get(metric)) {
                summary
                    .differences
                    .entry(metric)
                    .or_default()
                    .add(value - baseline);
            }
        }
    }
}

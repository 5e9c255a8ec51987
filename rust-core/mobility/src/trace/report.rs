//! The report on how a trace was read and cleaned.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

/// How a trace was read and cleaned.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct TraceReport {
    /// The name of its format.
    pub format: &'static str,
    /// The files that were read.
    #[serde(skip)]
    pub files: Vec<PathBuf>,
    /// The columns, units and datum with which it was read.
    pub reading: String,
    /// The trace's own time at t = 0.
    pub start: String,
    /// Local seconds since midnight at t = 0, if the trace has a clock.
    #[serde(skip)]
    pub time_of_day: Option<f64>,
    /// Local seconds since 1970 at t = 0, if the trace has dates.
    #[serde(skip)]
    pub epoch: Option<f64>,
    /// When the trace ends, in seconds after t = 0.
    #[serde(skip)]
    pub end: f64,
    /// The non-zero counts of the cleaning rules that were applied.
    pub cleaned: BTreeMap<&'static str, usize>,
    /// Assumptions and omissions, one sentence each.
    pub notes: Vec<String>,
}

impl TraceReport {
    /// Returns the lines to show to the user: how it was read, the cleaning counts, then the notes.
    pub fn format_diagnostics(&self) -> Vec<String> {
        let counts = self
            .cleaned
            .iter()
            .map(|(rule, count)| format!("{} {count}", rule.replace('_', " ")));
        let cleaned = format!("cleaned: {}", counts.collect::<Vec<_>>().join(", "));
        let cleaned = (!self.cleaned.is_empty()).then_some(cleaned);
        std::iter::once(format!("read as {}: {}", self.format, self.reading))
            .chain(cleaned)
            .chain(self.notes.iter().cloned())
            .collect()
    }

    pub(super) fn add_count(&mut self, rule: &'static str, count: usize) {
        if count > 0 {
            *self.cleaned.entry(rule).or_default() += count;
        }
    }
}

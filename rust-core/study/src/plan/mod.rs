//! The set of runs in a study.

mod node_numbers;
mod read;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use skyhop_scenario::ValidationError;

/// The maximum number of combinations of a case, varied values and a protocol.
const MAX_CELLS: usize = 1_000_000;

/// The maximum number of runs in a study.
const MAX_RUNS: u64 = 10_000_000;

/// The protocol name in a script study that specifies none.
pub(crate) const SCRIPT_PROTOCOL_NAME: &str = "script";

/// Dotted keys and their values, as `--set` takes them.
pub type Overrides = Vec<(String, String)>;

/// The Cartesian product of cases, varied values, protocols and seeds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// The study's title.
    pub name: String,
    /// The named cases, or a single one with an empty label.
    pub cases: Vec<Case>,
    /// The varied keys.
    pub axes: Vec<Axis>,
    /// The label that others are compared with; by default each case's first.
    pub baseline: Option<String>,
    /// The seeds.
    pub seeds: Range<u64>,
    /// The user's program that runs instead of an engine.
    pub script: Option<String>,
    /// The timeout of a run in seconds, if the study sets one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
}

/// A named set of overrides, with the variants that run in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// The name.
    pub label: String,
    /// The keys that it sets.
    pub overrides: Overrides,
    /// The variants that run in it.
    pub variants: Vec<Variant>,
}

/// A protocol with optional overrides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    /// The name in results; by default the protocol's.
    pub label: String,
    /// The protocol's name, in lower case.
    pub protocol: String,
    /// The keys that it sets.
    pub overrides: Overrides,
}

/// A varied key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    /// The dotted key.
    pub key: String,
    /// The values, as TOML.
    pub values: Vec<String>,
    /// The values, as displayed in results.
    pub labels: Vec<String>,
}

/// One case with one value of each varied key. Protocols are compared within a point.
#[derive(Clone, Debug)]
pub struct Point<'a> {
    /// The plan that it is part of.
    pub plan: &'a Plan,
    /// Its case.
    pub case: &'a Case,
    /// The index of its value on each axis.
    pub value_indices: Vec<usize>,
    /// The index of its first cell. A cell is a variant at a point; indices continue across points.
    pub first_cell: usize,
}

impl Plan {
    /// Checks the size limits, and the invariants that a corrupted manifest could violate.
    pub(crate) fn validate(&self) -> Result<(), ValidationError> {
        let has_length_mismatch = |axis: &Axis| axis.labels.len() != axis.values.len();
        let is_empty = |case: &Case| case.variants.is_empty();
        if self.cell_count() == 0
            || self.axes.iter().any(has_length_mismatch)
            || self.cases.iter().any(is_empty)
        {
            return Err(ValidationError::new("cases", "are incomplete"));
        }
        if self.seeds.is_empty() {
            return Err(ValidationError::new("seeds", "must be at least 1"));
        }
        if self
            .timeout
            .is_some_and(|seconds| !(0.001..=1e9).contains(&seconds))
        {
            return Err(ValidationError::new(
                "timeout",
                "must be from 0.001 to 1e9 seconds",
            ));
        }
        if self.cell_count() > MAX_CELLS {
            let message = format!("results in more combinations than the limit of {MAX_CELLS}");
            return Err(ValidationError::new("vary", message));
        }
        if self.run_count() > MAX_RUNS {
            let message = format!("results in more runs than the limit of {MAX_RUNS}");
            return Err(ValidationError::new("seeds", message));
        }
        Ok(())
    }

    /// Returns the distinct variant labels, in file order.
    pub fn list_labels(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        let variants = self.cases.iter().flat_map(|case| &case.variants);
        let labels = variants.map(|variant| variant.label.as_str());
        labels.filter(|&label| seen.insert(label)).collect()
    }

    /// Returns the distinct protocol names.
    pub fn list_protocols(&self) -> BTreeSet<&str> {
        let variants = self.cases.iter().flat_map(|case| &case.variants);
        variants.map(|variant| variant.protocol.as_str()).collect()
    }

    /// Iterates over every key that the plan sets or varies.
    pub(crate) fn iter_keys_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let overridden_keys = self.cases.iter_mut().flat_map(|case| {
            let variants = case.variants.iter_mut();
            let variant_overrides = variants.flat_map(|variant| &mut variant.overrides);
            case.overrides
                .iter_mut()
                .chain(variant_overrides)
                .map(|(key, _)| key)
        });
        overridden_keys.chain(self.axes.iter_mut().map(|axis| &mut axis.key))
    }

    /// Whether the file names cases.
    pub fn has_cases(&self) -> bool {
        !self.cases[0].label.is_empty()
    }

    fn count_points_per_case(&self) -> usize {
        let lengths = self.axes.iter().map(|axis| axis.values.len());
        lengths.fold(1, usize::saturating_mul)
    }

    /// Returns the number of variants, summed over all points.
    pub fn cell_count(&self) -> usize {
        let variants: usize = self.cases.iter().map(|case| case.variants.len()).sum();
        variants.saturating_mul(self.count_points_per_case())
    }

    /// Returns the number of seeds.
    pub fn seed_count(&self) -> u64 {
        self.seeds.end - self.seeds.start
    }

    /// Returns the number of runs.
    pub fn run_count(&self) -> u64 {
        self.seed_count().saturating_mul(self.cell_count() as u64)
    }

    /// Iterates over the points, case by case, with the last axis changing fastest.
    pub fn iter_points(&self) -> impl Iterator<Item = Point<'_>> + Send {
        let iter_indices = |case| (0..self.count_points_per_case()).map(move |index| (case, index));
        let mut next_cell = 0;
        let point = move |(case, mut index): (_, usize)| {
            let mut value_indices = vec![0; self.axes.len()];
            for (value_index, axis) in value_indices.iter_mut().zip(&self.axes).rev() {
                (*value_index, index) = (index % axis.values.len(), index / axis.values.len());
            }
            let point = Point {
                plan: self,
                case,
                value_indices,
                first_cell: next_cell,
            };
            next_cell += point.case.variants.len();
            point
        };
        self.cases.iter().flat_map(iter_indices).map(point)
    }
}

impl<'a> Point<'a> {
    /// Iterates over the variants, each with its cell index.
    pub fn iter_cells(&self) -> impl Iterator<Item = (usize, &'a Variant)> + use<'a> {
        (self.first_cell..).zip(&self.case.variants)
    }

    /// Iterates over the varied keys, each with the label of its value at this point.
    pub fn iter_values(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let axes = self.plan.axes.iter().zip(&self.value_indices);
        axes.map(|(axis, &value_index)| (axis.key.as_str(), axis.labels[value_index].as_str()))
    }

    /// Describes the case and values; empty if the plan has neither cases nor varied keys.
    pub fn describe(&self) -> String {
        self.describe_without(None)
    }

    pub(crate) fn describe_without(&self, axis: Option<usize>) -> String {
        let case = self.plan.has_cases().then(|| self.case.label.clone());
        let values = self
            .iter_values()
            .enumerate()
            .filter(|&(index, _)| Some(index) != axis);
        let values = values.map(|(_, (key, value))| format!("{key} = {value}"));
        let parts: Vec<_> = case.into_iter().chain(values).collect();
        parts.join(", ")
    }

    /// Returns the overrides of `variant` at this point, by ascending precedence: the case's, the
    /// varied keys, then the variant's.
    pub fn list_overrides(&self, variant: &Variant) -> Overrides {
        let axes = self.plan.axes.iter().zip(&self.value_indices);
        let varied =
            axes.map(|(axis, &value_index)| (axis.key.clone(), axis.values[value_index].clone()));
        let shared = self.case.overrides.iter().cloned().chain(varied);
        shared.chain(variant.overrides.iter().cloned()).collect()
    }

    /// Returns the index of the baseline among the case's variants.
    pub fn get_baseline_index(&self) -> usize {
        let is_baseline = |variant: &Variant| Some(&variant.label) == self.plan.baseline.as_ref();
        self.case.variants.iter().position(is_baseline).unwrap_or(0)
    }
}

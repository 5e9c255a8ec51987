//! Checks that a node number refers to the same node in all runs of a study.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use skyhop_scenario::{NumericReference, ValidationError};

use super::{Overrides, Plan, Point, Variant};

/// The part of the study file that sets a key. Numbers with different origins are independent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum KeyOrigin<'a> {
    Scenario,
    Case(&'a str),
    Axis,
    Variant(&'a str),
}

impl Plan {
    /// Rejects a number in `traffic.sink` or `traffic.pairs` whose node depends on the case, the
    /// varied values or the variant. `load_references` returns the numeric references of the
    /// scenario with the given overrides.
    pub(crate) fn check_node_numbers(
        &self,
        mut load_references: impl FnMut(&Overrides) -> Vec<NumericReference>,
    ) -> Result<(), ValidationError> {
        let mut checked_configurations = BTreeSet::new();
        let mut first_uses = BTreeMap::new();
        for point in self.iter_points() {
            for variant in &point.case.variants {
                let mut relevant_overrides = list_overrides_with_origins(&point, variant);
                relevant_overrides.retain(|(_, key, _)| affects_references(key));
                if !checked_configurations.insert(relevant_overrides.clone()) {
                    continue;
                }
                let label = describe_configuration(&point, variant);
                for reference in load_references(&point.list_overrides(variant)) {
                    let origin = relevant_overrides
                        .iter()
                        .rfind(|(_, key, _)| is_key_prefix(key, &reference.key))
                        .map_or(KeyOrigin::Scenario, |&(origin, ..)| origin);
                    match first_uses.entry((origin, reference.key.clone(), reference.number)) {
                        Entry::Vacant(entry) => {
                            entry.insert((reference.target, label.clone()));
                        }
                        Entry::Occupied(entry) => {
                            let (target, first_label) = entry.get();
                            if !target.is_same_node(&reference.target) {
                                let message = format!(
                                    "node {} is {target} in the runs of ({first_label}), but {} in \
                                     those of ({label}); give its group a `name`, such as \
                                     `name = \"station\"`, and replace the number with \"station\", \
                                     or with \"station[INDEX]\" or \"station/NAME\" for one of \
                                     several nodes",
                                    reference.number, reference.target
                                );
                                return Err(ValidationError::new(reference.key, message));
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// Returns the overrides of `variant` at `point`, each with its origin.
fn list_overrides_with_origins<'a>(
    point: &Point<'a>,
    variant: &'a Variant,
) -> Vec<(KeyOrigin<'a>, String, String)> {
    let case = point.case;
    let origins = std::iter::repeat_n(KeyOrigin::Case(&case.label), case.overrides.len())
        .chain(std::iter::repeat_n(KeyOrigin::Axis, point.plan.axes.len()))
        .chain(std::iter::repeat(KeyOrigin::Variant(&variant.label)));
    origins
        .zip(point.list_overrides(variant))
        .map(|(origin, (key, value))| (origin, key, value))
        .collect()
}

/// Whether `key` can change a reference or the numbering. `duration` determines which nodes of a
/// trace are included.
fn affects_references(key: &str) -> bool {
    ["nodes", "duration", "traffic.sink", "traffic.pairs"]
        .iter()
        .any(|relevant_key| is_key_prefix(relevant_key, key) || is_key_prefix(key, relevant_key))
}

/// Whether the dotted `key` equals `prefix` or is nested in it.
fn is_key_prefix(prefix: &str, key: &str) -> bool {
    key.strip_prefix(prefix)
        .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
}

fn describe_configuration(point: &Point<'_>, variant: &Variant) -> String {
    match point.describe() {
        description if description.is_empty() => variant.label.clone(),
        description => format!("{description}, {}", variant.label),
    }
}

//! Selecting the points of a study and reading their values.

use skyhop_study::{Point, Result, Results};

use crate::paper::{Quantity, Selection};

/// A quantity's values at one point, indexed by seed.
pub(super) type SeedValues = Vec<Option<f64>>;

pub(super) fn read_seed_values(
    results: &Results,
    cell: usize,
    quantity: &Quantity,
) -> Result<SeedValues> {
    let value = |seed| {
        Ok(results
            .read_record(cell, seed)?
            .and_then(|run| quantity.evaluate_record(&run)))
    };
    results.plan().seeds.clone().map(value).collect()
}

impl Selection {
    pub(super) fn matches_point(&self, point: &Point<'_>) -> bool {
        let same = |at: &str, label: &str| {
            at == label || at.parse::<f64>().is_ok_and(|at| label.parse() == Ok(at))
        };
        let mut labels = point
            .iter_values()
            .map(|(_, label)| label)
            .chain([&*point.case.label]);
        self.case
            .as_ref()
            .is_none_or(|case| *case == point.case.label)
            && self
                .at
                .as_ref()
                .is_none_or(|at| labels.any(|label| same(at, label)))
    }
}

//! The search space of one protocol, mapped to a unit cube.

use std::ops::RangeInclusive;

use rand::RngExt;
use rand::seq::SliceRandom;
use skyhop_report::round_to_significant_digits;
use skyhop_routing::parameters::{Parameter, Value};
use skyhop_routing::random::Stream;

/// One searched parameter.
pub(super) struct Dimension {
    pub name: &'static str,
    pub default: f64,
    pub range: RangeInclusive<f64>,
    is_integer: bool,
}

impl Dimension {
    /// Returns `None` for a parameter that declares no search range.
    pub fn new(parameter: Parameter) -> Option<Self> {
        let (default, is_integer) = match parameter.default {
            Value::Number(number) => (number, false),
            Value::Integer(count) => (count.into(), true),
            Value::Bool(_) | Value::Text(_) => return None,
        };
        Some(Self {
            name: parameter.name,
            default,
            range: parameter.tune.filter(|range| range.start() < range.end())?,
            is_integer,
        })
    }

    /// Converts `value` to the parameter's TOML type.
    pub fn to_toml_value(&self, value: f64) -> toml::Value {
        if self.is_integer {
            (value as i64).into()
        } else {
            value.into()
        }
    }

    /// A positive range of an order of magnitude or more is searched logarithmically.
    fn is_logarithmic(&self) -> bool {
        *self.range.start() > 0.0 && *self.range.end() >= 10.0 * self.range.start()
    }

    /// Maps `value` from the range to [0, 1].
    fn normalise_value(&self, value: f64) -> f64 {
        let (low, high) = self.range.clone().into_inner();
        let value = value.clamp(low, high);
        if self.is_logarithmic() {
            libm::log(value / low) / libm::log(high / low)
        } else {
            (value - low) / (high - low)
        }
    }

    fn denormalise_value(&self, fraction: f64) -> f64 {
        let (low, high) = self.range.clone().into_inner();
        let value = if self.is_logarithmic() {
            low * libm::pow(high / low, fraction)
        } else {
            low + (high - low) * fraction
        };
        let rounded = if self.is_integer {
            value.round()
        } else {
            round_to_significant_digits(value, 3)
        };
        rounded.clamp(low, high)
    }
}

/// Returns `count` candidates that form a Latin hypercube in a box around `centre`, whose side is
/// the fraction `box_side` of each range.
pub(super) fn sample_candidates(
    space: &[Dimension],
    centre: &[f64],
    box_side: f64,
    count: usize,
    random: &mut Stream,
) -> Vec<Vec<f64>> {
    let mut candidates = vec![Vec::new(); count];
    for (dimension, &centre) in space.iter().zip(centre) {
        let start = (dimension.normalise_value(centre) - box_side / 2.0).clamp(0.0, 1.0 - box_side);
        let mut strata: Vec<_> = (0..count).collect();
        strata.shuffle(random);
        for (candidate, stratum) in candidates.iter_mut().zip(strata) {
            let offset = (stratum as f64 + random.random::<f64>()) / count as f64;
            candidate.push(dimension.denormalise_value(start + box_side * offset));
        }
    }
    candidates
}

#[cfg(test)]
mod tests {
    use skyhop_routing::random::create_stream;

    use super::*;

    fn sample_sorted_values(range: RangeInclusive<f64>, centre: f64, box_side: f64) -> Vec<f64> {
        let space = [Dimension {
            name: "x",
            default: centre,
            range,
            is_integer: false,
        }];
        let mut values =
            sample_candidates(&space, &[centre], box_side, 3, &mut create_stream(1, "", 0))
                .concat();
        values.sort_by(f64::total_cmp);
        values
    }

    #[test]
    fn each_stratum_has_one_candidate() {
        let is_stratified = |values: Vec<f64>, edges: [f64; 4]| {
            (0..3).all(|stratum| (edges[stratum]..=edges[stratum + 1]).contains(&values[stratum]))
        };
        assert!(is_stratified(
            sample_sorted_values(0.01..=10.0, 1.0, 1.0),
            [0.01, 0.1, 1.0, 10.0]
        ));
        assert!(is_stratified(
            sample_sorted_values(0.0..=6.0, 2.5, 0.5),
            [1.0, 2.0, 3.0, 4.0]
        ));
        assert!(is_stratified(
            sample_sorted_values(0.0..=6.0, 6.0, 0.5),
            [3.0, 4.0, 5.0, 6.0]
        ));
    }
}

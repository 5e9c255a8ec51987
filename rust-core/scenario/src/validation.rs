//! Range checks for numeric values.

use std::ops::RangeInclusive;

use skyhop_mobility::UniformRange;

use crate::ValidationError;

/// Checks that `value`, the value of `key`, is in `allowed`.
pub(crate) fn check_bounds(
    key: &str,
    value: impl Into<f64>,
    allowed: RangeInclusive<f64>,
) -> Result<(), ValidationError> {
    let (value, low, high) = (value.into(), allowed.start(), allowed.end());
    if allowed.contains(&value) {
        return Ok(());
    }
    let message = format!("must be from {low} to {high}, not {value}");
    Err(ValidationError::new(key, message))
}

/// Checks that the bounds of `range`, the value of `key`, are in `allowed` and in ascending order.
pub(crate) fn check_uniform_range(
    key: &str,
    range: UniformRange,
    allowed: RangeInclusive<f64>,
) -> Result<(), ValidationError> {
    check_bounds(key, range.low, allowed.clone())?;
    check_bounds(key, range.high, range.low..=*allowed.end())
}

//! Validation of movement keys, shared by models and traces.

use std::ops::RangeInclusive;

use crate::error::{MovementError, Result};
use crate::limits::{MAX_COORDINATE, MAX_NODES};
use crate::spec::MovementSpec;
use crate::text::normalise_name;
use crate::uniform_range::UniformRange;
use crate::vector::Vec3;

/// The maximum speed of a model, in metres per second.
pub(crate) const MAX_SPEED: f64 = 10_000.0;

/// The minimum non-zero speed or side of an area. Leg durations and counts are divided by these.
const MIN_NONZERO: f64 = 1e-3;

impl UniformRange {
    /// Returns the range if its bounds are ordered and lie in `allowed`.
    pub(crate) fn validate(self, key: &'static str, allowed: RangeInclusive<f64>) -> Result<Self> {
        let Self { low, high } = self;
        check_range(key, low, allowed.clone())?;
        check_range(key, high, allowed)?;
        if low > high {
            let message = format!("must be [low, high], but {low} is more than {high}");
            return Err(MovementError::new(key, message));
        }
        Ok(self)
    }

    /// Raises the lower bound of a speed range above 0: a leg at nearly zero speed would never end.
    pub(crate) fn with_positive_minimum(self) -> Self {
        let low = self.low.max((self.high / 40.0).min(0.5));
        Self { low, ..self }
    }
}

/// Returns `value` if it lies in `allowed`. Rejects NaN.
pub(crate) fn check_range(
    key: &'static str,
    value: f64,
    allowed: RangeInclusive<f64>,
) -> Result<f64> {
    if allowed.contains(&value) {
        return Ok(value);
    }
    let (minimum, maximum) = allowed.into_inner();
    let message = format!("must be between {minimum} and {maximum}, not {value}");
    Err(MovementError::new(key, message))
}

fn check_min_nonzero(key: &'static str, value: f64) -> Result<()> {
    if value == 0.0 || value >= MIN_NONZERO {
        return Ok(());
    }
    let message = format!("must be 0 or at least {MIN_NONZERO}, not {value:e}");
    Err(MovementError::new(key, message))
}

/// Parses `[x, y]` or `[x, y, z]`, with each coordinate in `allowed`.
pub(crate) fn parse_point(
    key: &'static str,
    xyz: &[f64],
    allowed: RangeInclusive<f64>,
) -> Result<Vec3> {
    for &value in xyz {
        check_range(key, value, allowed.clone())?;
    }
    match *xyz {
        [x, y] => Ok(Vec3::new(x, y, 0.0)),
        [x, y, z] => Ok(Vec3::new(x, y, z)),
        _ => {
            let message = format!("must be [x, y] or [x, y, z], not {xyz:?}");
            Err(MovementError::new(key, message))
        }
    }
}

/// Returns `count` if it is a valid number of nodes for a group.
pub(crate) fn check_node_count(key: &'static str, count: usize) -> Result<usize> {
    if (1..=MAX_NODES).contains(&count) {
        return Ok(count);
    }
    let message = format!("a group must have between 1 and {MAX_NODES} nodes, not {count}");
    Err(MovementError::new(key, message))
}

/// Returns the value of `name` in `choices`, ignoring case and punctuation.
pub(crate) fn parse_choice<T: Copy>(
    key: &'static str,
    name: &str,
    choices: &[(&str, T)],
) -> Result<T> {
    let found = choices
        .iter()
        .find(|(known, _)| normalise_name(known) == normalise_name(name));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(known, _)| known).collect();
        let message = format!("must be one of {}, not {name:?}", names.join(", "));
        MovementError::new(key, message)
    })
}

/// Returns whether the key `units` is degrees, or `None` if it is not set.
pub(crate) fn parse_is_degrees(spec: &MovementSpec) -> Result<Option<bool>> {
    let units = [("metres", false), ("meters", false), ("degrees", true)];
    spec.units
        .as_ref()
        .map(|name| parse_choice("units", name, &units))
        .transpose()
}

fn require_key<T>(key: &'static str, value: Option<T>, example: &str) -> Result<T> {
    value.ok_or_else(|| {
        let message = format!("is required by this model, as in {key} = {example}");
        MovementError::new(key, message)
    })
}

impl MovementSpec {
    /// Rejects every key that is not in `allowed`, because `subject` would ignore it.
    pub(crate) fn check_allowed_keys(&self, allowed: &[&[&str]], subject: &str) -> Result<()> {
        let allowed = allowed.concat();
        match self.iter_set_keys().find(|key| !allowed.contains(key)) {
            None => Ok(()),
            Some(key) => {
                let keys = allowed.join(", ");
                let message = format!("does not apply to {subject}, whose keys are {keys}");
                Err(MovementError::new(key, message))
            }
        }
    }

    pub(crate) fn validate_count(&self) -> Result<usize> {
        check_node_count("count", require_key("count", self.count, "50")?)
    }

    pub(crate) fn validate_area(&self) -> Result<Vec3> {
        let sides = require_key("area", self.area.as_ref(), "[1000, 1000, 150]")?;
        let area = parse_point("area", sides, 0.0..=MAX_COORDINATE)?;
        area.to_array()
            .into_iter()
            .try_for_each(|side| check_min_nonzero("area", side))?;
        if area.truncate().max_element() == 0.0 {
            return Err(MovementError::new(
                "area",
                "must have a non-zero length or width",
            ));
        }
        Ok(area)
    }

    pub(crate) fn validate_speed(&self) -> Result<UniformRange> {
        let speed = require_key("speed", self.speed, "[15, 25]")?;
        let speed = speed.validate("speed", 0.0..=MAX_SPEED)?;
        check_min_nonzero("speed", speed.high).map(|()| speed)
    }

    pub(crate) fn validate_pause(&self) -> Result<UniformRange> {
        let pause = self.pause.unwrap_or(UniformRange::from_constant(0.0));
        pause.validate("pause", 0.0..=1e6)
    }

    pub(crate) fn validate_groups(&self) -> Result<usize> {
        let groups = self.groups.unwrap_or(4);
        check_range("groups", groups as f64, 1.0..=MAX_NODES as f64)?;
        Ok(groups)
    }

    pub(crate) fn validate_lateness(&self) -> Result<Option<UniformRange>> {
        self.lateness
            .map(|range| range.validate("lateness", -36_000.0..=36_000.0))
            .transpose()
    }

    /// Returns the interval of a trace, in seconds from its start, that a run of `until` seconds
    /// can use with any schedule delay.
    pub(crate) fn get_required_interval(&self, until: f64) -> Result<RangeInclusive<f64>> {
        Ok(self
            .validate_lateness()?
            .map_or(0.0..=until, |delay| -delay.high..=until - delay.low))
    }

    pub(crate) fn validate_step(&self, default: f64) -> Result<f64> {
        check_range("step", self.step.unwrap_or(default), 1e-3..=1e6)
    }
}

//! A closed interval from which values are drawn uniformly.

use rand::RngExt;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::Result;
use crate::random::Stream;

/// A closed interval from which values are drawn uniformly.
///
/// Deserialises from `[low, high]` or from one number, which sets both bounds. Always serialises
/// as `[low, high]`. Deserialisation does not validate the bounds or their order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "RangeSyntax", into = "[f64; 2]")]
pub struct UniformRange {
    /// The lower bound.
    pub low: f64,
    /// The upper bound.
    pub high: f64,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "must be a number or [low, high]")]
enum RangeSyntax {
    Scalar(f64),
    Pair([f64; 2]),
}

impl UniformRange {
    /// Returns the range that contains only `value`.
    pub const fn from_constant(value: f64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    /// Draws a value. Consumes one `f64` from `stream`, even if the bounds are equal.
    pub fn draw(self, stream: &mut Stream) -> f64 {
        self.low + (self.high - self.low) * stream.random::<f64>()
    }

    /// Deserialises an optional key for which a single number `n` means `[0, n]`.
    pub(crate) fn deserialize_from_zero<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Self>, D::Error> {
        Ok(
            Option::deserialize(deserializer)?.map(|syntax| match syntax {
                RangeSyntax::Scalar(high) => Self { low: 0.0, high },
                pair => pair.into(),
            }),
        )
    }
}

impl From<RangeSyntax> for UniformRange {
    fn from(syntax: RangeSyntax) -> Self {
        match syntax {
            RangeSyntax::Scalar(value) => Self::from_constant(value),
            RangeSyntax::Pair([low, high]) => Self { low, high },
        }
    }
}

impl From<UniformRange> for [f64; 2] {
    fn from(range: UniformRange) -> Self {
        [range.low, range.high]
    }
}

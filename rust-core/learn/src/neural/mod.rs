//! The neural-network primitives that train both the CNN and the classifier.
//!
//! Results are bit-identical on every processor: each sum has a fixed order, no multiply-add is
//! fused, and `libm` computes exponentials and logarithms. Loops vectorise across independent sums.

mod adam;
mod dense;
mod softmax;

pub(crate) use adam::Adam;
pub(crate) use dense::{Dense, apply_relu};
pub(crate) use softmax::{Softmax, argmax};

//! Presentation of results: confidence intervals, SVG plots, HTML pages and the replay of a run.
//!
//! This crate does not depend on studies; callers supply the values.

#![forbid(unsafe_code)]

mod page;
pub mod plot;
pub mod replay;
mod statistics;

pub use page::{FileSink, Page, format_estimate};
pub use statistics::{Estimate, Sample, round_to_significant_digits};

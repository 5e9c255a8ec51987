//! The interface that every trace format implements.

use std::ops::RangeInclusive;

use super::data::Trace;
use super::files::FileSet;
use crate::error::Result;
use crate::spec::MovementSpec;

/// A format and its reader.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub name: &'static str,
    /// The keys that the format accepts in addition to those common to all traces.
    pub keys: &'static [&'static str],
    pub detect: fn(&FileSet) -> bool,
    /// The last argument is the interval that the run requires, in seconds from the trace's start.
    pub read: fn(&FileSet, &MovementSpec, &RangeInclusive<f64>) -> Result<Trace>,
}

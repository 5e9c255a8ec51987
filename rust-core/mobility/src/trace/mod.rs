//! Trace files. A reader returns a [`Trace`] in the file's own coordinates and clock. Extraction
//! clips it to the run's window and time interval and converts it to trajectories.

mod bonnmotion;
mod cleaning;
mod clipping;
mod container;
mod data;
mod datum;
mod errors;
mod extraction;
mod files;
mod format;
mod gtfs;
mod mission;
mod ns2;
mod one;
mod plausibility;
mod reader;
mod recording;
mod report;
mod skybrush;
mod sumo;
mod table;
mod xml;

pub(crate) use data::Trace;
pub(crate) use datum::unify_datums;
pub(crate) use extraction::SharedReference;
pub use report::TraceReport;

//! A study's `report.html` and its plots.
//!
//! A report shows a bounded part of a study, so a browser can open it for a study of any size. The
//! CSV files are complete.

pub mod agreement;
mod common;
mod conditions;
mod document;
mod overview;
mod packets;
mod sweep;

pub use common::{MAX_SWEEPS, Page, Styles, format_file_suffix};
pub use document::add_failures;
pub(crate) use document::write;
pub use overview::{OVERVIEW_COLUMNS, format_overview_rows};
pub use sweep::Sweep;

//! Studies: many runs on paired seeds, stored in a resumable output directory and summarised in
//! tables with confidence intervals and a report.
//!
//! A [`Runner`] executes the runs and returns a [`Study`], which writes the tables and the report
//! of its [`Results`].

#![forbid(unsafe_code)]

mod cross_check;
mod error;
mod inputs;
mod journal;
mod key_effects;
mod layout;
mod lock;
mod manifest;
pub mod metrics;
#[cfg(test)]
mod mutation_tests;
mod output_directory;
mod plan;
mod prepare;
mod progress;
mod record;
pub mod report;
mod results;
mod run;
mod study;
pub mod tables;
mod temp_files;
mod toml_values;
pub mod tune;

pub use error::{PathContext, Result, StudyError};
pub use journal::Pass;
pub use key_effects::check_effect;
pub use manifest::{Backend, Manifest};
pub use output_directory::OutputDirectory;
pub use plan::{Axis, Case, Overrides, Plan, Point, Variant};
pub use progress::create_progress_bar;
pub use record::Record;
pub use results::{Results, Summary};
pub use run::{Runner, WorkerLauncher, run_slurm_task, run_worker};
pub use study::Study;
pub use temp_files::{AtomicFile, clean_up_on_interrupt};
pub use toml_values::{Names, flatten_table, format_toml, format_unquoted};

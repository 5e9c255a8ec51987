//! A study that is open for writing.

use std::path::Path;

use crate::error::Result;
use crate::layout::STUDY_PURPOSE;
use crate::manifest::Manifest;
use crate::output_directory::OutputDirectory;
use crate::results::Results;
use crate::{report, tables};

/// A study whose output directory this process has locked.
pub struct Study {
    /// The output directory.
    pub output_directory: OutputDirectory,
    /// The stored runs.
    pub results: Results,
}

impl Study {
    /// Opens the output directory `path`, written by this or an earlier version, to regenerate its
    /// tables and report.
    ///
    /// # Errors
    /// If `path` is not a study's output directory, is locked or cannot be read.
    pub fn open(path: &Path) -> Result<Self> {
        let manifest = Manifest::read(path)?;
        Ok(Self {
            output_directory: OutputDirectory::acquire(path, STUDY_PURPOSE)?,
            results: Results::new(path, manifest)?,
        })
    }

    /// Writes `runs.csv`, `summary.csv`, `report.html` and the plots.
    ///
    /// # Errors
    /// If an I/O operation fails.
    pub fn write_outputs(&self) -> Result<()> {
        tables::write(&self.output_directory, &[("", &self.results)])?;
        report::write(&self.output_directory, &self.results)
    }
}

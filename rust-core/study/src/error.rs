//! The errors that stop a study.

use std::io;
use std::path::{Path, PathBuf};

use skyhop_scenario::ScenarioError;

/// An error that stops a study. A failed run is not one: it is recorded and the study continues.
#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    /// The study file is invalid.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// The request is invalid, or would mix or overwrite results.
    #[error("{0}")]
    Rejected(String),
    /// An I/O operation failed, such as a write to a full disk.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or program.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl StudyError {
    pub(crate) fn from_rejected_path(path: &Path, reason: impl std::fmt::Display) -> Self {
        Self::Rejected(format!("{}: {reason}", path.display()))
    }
}

/// The result of an operation that can stop a study.
pub type Result<T> = std::result::Result<T, StudyError>;

/// Attaches a path to an I/O error.
pub trait PathContext<T> {
    /// Converts the error to [`StudyError::Io`] for `path`.
    fn with_path(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> PathContext<T> for std::result::Result<T, E> {
    fn with_path(self, path: &Path) -> Result<T> {
        self.map_err(|error| StudyError::Io {
            path: path.into(),
            source: error.into(),
        })
    }
}

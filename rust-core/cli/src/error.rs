//! Command errors and their exit codes.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use skyhop_scenario::ScenarioError;
use skyhop_sim::RunError;
use skyhop_study::StudyError;

/// Why a command stopped.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CliError {
    /// Invalid input; the message names the file, the location and the cause.
    #[error("{0}")]
    Input(String),
    /// Any other failure.
    #[error("{0}")]
    Failed(String),
    /// Standard output could not be written.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl CliError {
    pub fn from_input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// A file that the user named could not be used.
    pub fn from_file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    /// Prints the error and returns the exit code.
    pub fn report(&self) -> ExitCode {
        if matches!(self, Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        // If standard error is closed, only the exit code reports the failure.
        let _ = writeln!(io::stderr(), "error: {self}");
        ExitCode::from(if matches!(self, Self::Input(_)) { 2 } else { 1 })
    }
}

impl From<ScenarioError> for CliError {
    fn from(error: ScenarioError) -> Self {
        Self::from_input(error)
    }
}

impl From<RunError> for CliError {
    fn from(error: RunError) -> Self {
        let kind = if error.is_bad_input() {
            Self::Input
        } else {
            Self::Failed
        };
        kind(error.to_string())
    }
}

impl From<StudyError> for CliError {
    fn from(error: StudyError) -> Self {
        match error {
            StudyError::Io { .. } => Self::Failed(error.to_string()),
            StudyError::Scenario(_) | StudyError::Rejected(_) => Self::from_input(error),
        }
    }
}

impl From<serde_json::Error> for CliError {
    fn from(error: serde_json::Error) -> Self {
        Self::Output(error.into())
    }
}

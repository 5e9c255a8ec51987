//! Errors in a scenario, and their source locations.

use std::fmt;
use std::path::PathBuf;

/// An invalid value, identified by its key. [`Document`](crate::Document) adds the source location.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidationError {
    /// The dotted key, such as `nodes.0.count`.
    pub key: String,
    /// The cause.
    pub message: String,
}

impl ValidationError {
    /// Creates an error for the value of `key`.
    pub fn new(key: impl Into<String>, message: impl fmt::Display) -> Self {
        Self {
            key: key.into(),
            message: message.to_string(),
        }
    }

    /// Prefixes the key with `table`, the dotted key of the enclosing table or array.
    #[must_use]
    pub fn with_key_prefix(self, table: &str) -> Self {
        let key = if self.key.is_empty() {
            table.into()
        } else {
            format!("{table}.{}", self.key)
        };
        Self { key, ..self }
    }
}

/// Invalid input, with its source location and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScenarioError {
    /// The scenario file.
    pub file: PathBuf,
    /// The line number, from 1, if the error is in the file's text.
    pub line: Option<usize>,
    /// The key, or the override that set it; empty if there is none.
    pub location: String,
    /// The cause.
    pub message: String,
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.file.display())?;
        if let Some(line) = self.line {
            write!(formatter, ":{line}")?;
        }
        if !self.location.is_empty() {
            write!(formatter, ": {:.200}", self.location)?;
        }
        write!(formatter, ": {:.2000}", self.message)
    }
}

impl std::error::Error for ScenarioError {}

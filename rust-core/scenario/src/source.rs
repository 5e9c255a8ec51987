//! The unparsed text of a scenario, and its overrides.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{ScenarioError, limits};

/// A scenario's text and overrides: all that another process needs to load the same scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// The file's path. It appears in errors, and relative paths are resolved against its directory.
    pub path: PathBuf,
    /// The TOML text.
    pub text: String,
    /// Dotted keys and their values, as `--set` takes them. Later ones take precedence.
    pub overrides: Vec<(String, String)>,
}

impl Source {
    /// Creates a source that is treated as the content of `path`, without reading that file.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            text: text.into(),
            overrides: Vec::new(),
        }
    }

    /// Reads a file in UTF-8, or in UTF-16 with a byte order mark.
    ///
    /// # Errors
    /// If it cannot be read or is too large.
    pub fn read(path: &Path) -> Result<Self, ScenarioError> {
        let mut source = Self::new(path, "");
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| {
                file.take(limits::MAX_FILE_BYTES + 1)
                    .read_to_end(&mut bytes)
            })
            .map_err(|error| source.build_error(None, "", format!("cannot be read: {error}")))?;
        if bytes.len() as u64 > limits::MAX_FILE_BYTES {
            let message = format!(
                "is larger than the limit of {} MiB",
                limits::MAX_FILE_BYTES >> 20
            );
            return Err(source.build_error(None, "", message));
        }
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        source.text = text.replace("\r\n", "\n").replace('\r', "\n");
        Ok(source)
    }

    /// Adds an override. `value` is parsed as TOML, or else taken as a string.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        self.overrides.push((key.into(), value.to_string()));
        self
    }

    /// Returns the directory against which relative paths are resolved.
    pub fn get_base_directory(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    pub(crate) fn build_error(
        &self,
        line: Option<usize>,
        location: &str,
        message: String,
    ) -> ScenarioError {
        ScenarioError {
            file: self.path.clone(),
            line,
            location: location.into(),
            message,
        }
    }
}

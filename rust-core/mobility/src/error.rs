//! The error type of this crate.

/// An error in a group's keys or in the file that they name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{key}: {message}")]
pub struct MovementError {
    /// The key that caused the error.
    pub key: &'static str,
    /// The cause; for an invalid trace, it includes the file and line.
    pub message: String,
}

impl MovementError {
    pub(crate) fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self {
            key,
            message: message.into(),
        }
    }
}

pub(crate) type Result<T, E = MovementError> = std::result::Result<T, E>;

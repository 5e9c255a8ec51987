//! Errors that several trace readers return.

use std::fmt::Display;
use std::path::Path;

use crate::error::MovementError;
use crate::limits::{MAX_NODES, MAX_WAYPOINTS};

/// Creates an error that concerns the whole file at `path`.
pub(super) fn file_error(path: &Path, cause: impl Display) -> MovementError {
    MovementError::new("file", format!("{}: {cause}", path.display()))
}

pub(super) fn describe_node_limit() -> String {
    format!("has more than the limit of {MAX_NODES} nodes")
}

pub(super) fn describe_waypoint_limit() -> String {
    format!("has more than the limit of {MAX_WAYPOINTS} waypoints")
}

//! The messages between a study and its workers.
//!
//! A worker reads a [`WorkerSetup`] and then [`Task`]s from standard input, one JSON line each, and
//! responds to each task with a [`Record`](crate::Record) on standard output.

use serde::{Deserialize, Serialize};
use skyhop_scenario::Source;

use crate::manifest::Backend;
use crate::plan::Overrides;

/// Precedes a response, to distinguish it from the output of a user's protocol.
pub(super) const RESPONSE_MARKER: u8 = 0x1e;

/// The configuration that all of a worker's runs share.
#[derive(Serialize, Deserialize)]
pub(super) struct WorkerSetup {
    pub source: Source,
    pub backend: Backend,
}

/// A request to execute one run.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Task {
    pub cell: usize,
    pub seed: u64,
    pub protocol: String,
    pub overrides: Overrides,
}

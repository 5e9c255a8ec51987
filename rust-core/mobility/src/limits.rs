//! Limits on the size of input and on the length of trajectories.

/// The maximum number of nodes in all groups that are loaded together.
pub const MAX_NODES: usize = 100_000;

/// The maximum number of waypoints in those groups; each uses 32 bytes.
pub const MAX_WAYPOINTS: usize = 100_000_000;

/// The maximum absolute value of a coordinate, in metres.
pub const MAX_COORDINATE: f64 = 1e8;

/// The maximum total size of a trace's files after decompression, in bytes.
pub const MAX_TRACE_BYTES: u64 = 2 << 30;

/// Trajectories extend this many seconds past the end of the run, because flight plans look ahead.
pub(crate) const LOOK_AHEAD: f64 = 5.0;

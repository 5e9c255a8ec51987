//! Upper limits on the size of inputs.

/// The size of a scenario file, in bytes.
pub const MAX_FILE_BYTES: u64 = 4 << 20;

/// The nesting depth of tables and arrays.
pub const MAX_NESTING_DEPTH: usize = 32;

/// The number of segments of a dotted key.
pub const MAX_KEY_DEPTH: usize = 8;

/// The length of a run, in seconds: ten days.
pub const MAX_DURATION: f64 = 864_000.0;

/// The number of nodes of a scenario.
pub const MAX_NODES: usize = skyhop_mobility::MAX_NODES;

/// The sum of all nodes' presence times, in seconds: 1,000 nodes for over ten days.
pub const MAX_NODE_SECONDS: f64 = 1e9;

/// The number of node pairs within range at the start: 100,000 nodes with 200 neighbours.
pub const MAX_LINKS: f64 = 1e7;

/// The number of flows of a scenario.
pub const MAX_FLOWS: usize = 1_000_000;

/// The expected number of packets of all flows.
pub const MAX_PACKETS: f64 = 5e7;

/// A packet's size in bytes: the payload that fits in one frame beside the largest routing header.
pub const MAX_PACKET_BYTES: f64 = 2000.0;

/// The number of steps of the timeline in the results.
pub const MAX_TIMELINE_STEPS: f64 = 100_000.0;

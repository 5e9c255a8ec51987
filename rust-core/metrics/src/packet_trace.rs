//! The packet trace: the events of each packet.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use skyhop_routing::{NodeId, Seconds};

/// Identifies a packet and all its copies. Keys count from 0 in the order of sending.
pub type PacketKey = u32;

/// The kind of a packet trace event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PacketEventKind {
    /// The application sent it.
    Sent,
    /// A router chose a next hop.
    Forwarded,
    /// This node received it.
    Received,
    /// The MAC reached its retry limit for the chosen hop.
    LinkFailed,
    /// It reached the destination's application.
    Delivered,
    /// A further copy reached the destination.
    Duplicate,
    /// A copy was dropped.
    Dropped,
    /// No copy arrived and none is left. This last event has the node and the cause of the drop that
    /// the outcome counts.
    Lost,
}

/// One event of one packet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PacketTraceEvent {
    /// The packet's key, in the order of sending.
    pub packet: PacketKey,
    /// Its flow's index.
    pub flow: u32,
    /// The time.
    pub time_s: Seconds,
    /// The node.
    pub node: NodeId,
    /// The kind of event.
    pub event: PacketEventKind,
    /// The neighbour that it was forwarded to.
    pub next_hop: Option<NodeId>,
    /// The forwarding mode, if it was forwarded.
    pub mode: Cow<'static, str>,
    /// The reason for the next hop, or the drop cause.
    pub reason: Cow<'static, str>,
}

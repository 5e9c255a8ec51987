//! Next hops, and the MAC's feedback about them.

use crate::{NodeId, PacketInfo, Seconds};

/// A next hop, with the labels that the packet trace records for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// The neighbour.
    pub to: NodeId,
    /// The forwarding mode, such as `greedy` or `perimeter`.
    pub mode: &'static str,
    /// The reason for choosing this neighbour, such as `closest` or `explore`.
    pub reason: &'static str,
}

/// The reason that a transmission was aborted, and its next hop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Return {
    /// The MAC reached its retry limit. The neighbour has the packet if only ACKs were lost.
    Failed(NodeId),
    /// The router dequeued the frame with [`Context::recall`](crate::Context::recall).
    Recalled(NodeId),
}

/// The transmit status of a unicast frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkReport {
    /// The receiver.
    pub to: NodeId,
    /// Whether an ACK was received.
    pub acked: bool,
    /// The number of transmissions.
    pub attempts: u8,
    /// The time since the frame was queued.
    pub delay: Seconds,
    /// The frame's packet; `None` for a control message.
    pub packet: Option<PacketInfo>,
}

//! Next-hop decisions that a router leaves to the caller of the simulation.

use crate::{NodeId, PacketInfo, Seconds};

/// A next hop that a router has left undecided, with what the router knows about the choice.
#[derive(Clone, Debug, PartialEq)]
pub struct DecisionRequest {
    /// The simulated time, which does not advance until the request is resolved.
    pub time: Seconds,
    /// The node that holds the packet.
    pub node: NodeId,
    /// The packet.
    pub packet: PacketInfo,
    /// The neighbours to choose from.
    pub candidates: Vec<NodeId>,
    /// The router's observation, in a layout that its protocol defines.
    pub features: Vec<f32>,
}

//! The state behind a [`Context`](crate::Context): what the host knows, and what a node keeps across
//! restarts.

use crate::random::Stream;
use crate::timers::Timers;
use crate::{Fix, NodeId, Seconds, Vec3};

/// The state of a node that outlives its router.
pub(crate) struct NodeState {
    pub id: NodeId,
    pub is_relay: bool,
    /// The usable range of its radio, in metres.
    pub range: f64,
    pub random: Stream,
    pub timers: Timers,
}

/// The true state of the nodes. A [`Context`](crate::Context) exposes only what a router may know.
pub trait Host {
    /// Returns the kinematic state of the node that is handling the event.
    fn get_own_state(&self, node: NodeId, now: Seconds) -> Fix;

    /// Returns the kinematic state of any node at `time`, which is not in the future.
    fn get_state(&self, node: NodeId, time: Seconds) -> Option<Fix>;

    /// Returns the planned position of `node` at `time`; `None` if it will be absent.
    fn get_planned_position(&self, node: NodeId, time: Seconds) -> Option<Vec3>;

    /// Returns whether `node` forwards other nodes' packets; `None` for an ID past the last node.
    fn is_relay(&self, node: NodeId) -> Option<bool>;

    /// Returns the residual energy fraction of the node that is handling the event.
    fn get_energy_fraction(&self, node: NodeId, now: Seconds) -> f64;

    /// Returns the MAC queue length of the node that is handling the event.
    fn get_queue_length(&self, node: NodeId) -> u32;
}

//! The traits that a protocol implements.

use crate::{Context, LinkReport, NodeId, Packet, PacketInfo, Platform, Profile, Return, Seconds};

/// The attempt limit of receipt queries for a router that does not know whether its channel fades.
pub const DEFAULT_ATTEMPT_LIMIT: u8 = 35;

/// A protocol with its parameters and read-only models, shared by all nodes of a run.
pub trait Protocol: Send + Sync {
    /// Creates a router with empty tables. A node gets a new one each time it switches on.
    fn router(&self) -> Box<dyn Router>;

    /// Creates the infrastructure service that answers [`Context::query`], if the protocol has one.
    fn platform(&self) -> Option<Box<dyn Platform>> {
        None
    }

    /// Returns whether the host resolves a missing ACK with receipt queries, before it reports a
    /// failed data frame. The router needs no code for that.
    fn uses_receipt_queries(&self, profile: Profile) -> bool {
        profile == Profile::Robust
    }
}

/// One node's routing state machine.
///
/// Each call delivers one event. The router reads its node's state from the [`Context`] and queues
/// actions there, which the host executes in order after the call returns.
pub trait Router: Send {
    /// Called when the node has switched on.
    fn start(&mut self, context: &mut Context<'_>);

    /// Called when the node switches off. Returns every buffered packet.
    fn stop(&mut self) -> Vec<Packet>;

    /// Called when a timer of [`Context::set_timer`] or [`Context::set_cancellable_timer`] expires.
    fn handle_timer(&mut self, context: &mut Context<'_>, token: u32);

    /// Called with a neighbour's control message, whose bytes are not validated.
    fn handle_control(&mut self, context: &mut Context<'_>, from: NodeId, message: &[u8]);

    /// May be called before a broadcast of `from` is delivered. A router can load the memory that
    /// it will need, so that the cache misses of all receivers overlap.
    fn prefetch(&self, _from: NodeId) {}

    /// Called when a packet for another node needs a next hop. `header` is the routing header of
    /// the previous hop, and is empty at the source.
    fn handle_packet(&mut self, context: &mut Context<'_>, packet: Packet, header: &[u8]);

    /// Called when the MAC returns a forwarded packet unsent, with its routing header.
    fn handle_return(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        header: &[u8],
        reason: Return,
    );

    /// Called with the transmit status of a unicast frame. After a failure the frame's packet, if
    /// any, is returned next, followed by those that this call dequeues.
    fn handle_link(&mut self, _context: &mut Context<'_>, _report: &LinkReport) {}

    /// Called with every transmit status as the MAC reports it, before receipt queries and
    /// [`Router::handle_link`]. Returns the number of attempts without an ACK, queries included,
    /// after which the link counts as broken.
    fn update_link_quality(&mut self, _context: &Context<'_>, _report: &LinkReport) -> u8 {
        DEFAULT_ATTEMPT_LIMIT
    }

    /// Called after a packet for this node has been delivered.
    fn handle_arrival(&mut self, _context: &mut Context<'_>, _packet: &PacketInfo, _header: &[u8]) {
    }

    /// Called with the response to a [`Context::query`].
    fn handle_answer(&mut self, _context: &mut Context<'_>, _response: &[u8]) {}

    /// Called with the result of the oldest [`Context::request_decision`]: one of its candidates,
    /// or `None` to forward to none of them.
    fn handle_decision(&mut self, _context: &mut Context<'_>, _next_hop: Option<NodeId>) {}

    /// Reports named counters when the router is destroyed. The outcome sums them over all nodes.
    fn counters(&self, _report: &mut dyn FnMut(&'static str, f64)) {}

    /// Formats the router's tables as lines of text.
    fn describe(&self, _now: Seconds) -> String {
        String::new()
    }
}

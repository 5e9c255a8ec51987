//! The next-hop rule of a geographic protocol.

use crate::parts::{Candidate, Neighbour, Neighbours};
use crate::{
    Context, DropCause, Fix, Hop, LinkReport, NodeId, PacketInfo, Platform, Seconds, Vec3,
};

/// One node's rule for the next hop, and its learned state. Only [`Policy::choose`] is required.
#[allow(unused_variables, reason = "the defaults do nothing")]
pub trait Policy: Clone + Send + Sync + 'static {
    /// The state per neighbour; `()` for none.
    type Link: Default + Send;

    /// Whether beacons carry the sender's velocity.
    const SENDS_VELOCITY: bool = true;

    /// Whether a neighbouring destination gets its packets without a call of [`Policy::choose`].
    /// If not, it is one of the candidates.
    const DELIVERS_DIRECTLY: bool = true;

    /// Whether [`Policy::place`] excludes a neighbour only because it is beyond the usable range.
    /// Under fading, the link layer then offers such a neighbour where no other makes progress.
    const EXCLUDES_BY_RANGE: bool = false;

    /// Chooses the next hop of a packet that is not in perimeter mode. There is at least one
    /// candidate.
    fn choose(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut Decision<'_, Self::Link>,
    ) -> Choice;

    /// Completes a decision for which [`Policy::choose`] returned [`Choice::Defer`]. By default it
    /// forwards to `next_hop`; without one the packet is buffered.
    fn resolve_decision(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut Decision<'_, Self::Link>,
        next_hop: Option<NodeId>,
    ) -> Choice {
        let (mode, reason) = ("greedy", "deferred");
        next_hop.map_or(Choice::Carry, |to| {
            Choice::Forward(Hop { to, mode, reason })
        })
    }

    /// Predicts this node's kinematic state at the time when `packet` will be transmitted.
    #[inline]
    fn departure(&mut self, context: &Context<'_>, packet: &PacketInfo) -> Fix {
        context.fix()
    }

    /// Predicts the position of `neighbour` at `own.time`; `None` excludes it from the decision.
    #[inline]
    fn place(
        &self,
        context: &Context<'_>,
        neighbour: &Neighbour<Self::Link>,
        own: &Fix,
    ) -> Option<Vec3> {
        Some(neighbour.fix.position)
    }

    /// Called after every decision, including those made without [`Policy::choose`]. `hop` is
    /// `None` if the packet is buffered or dropped.
    #[inline]
    fn decided(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut Decision<'_, Self::Link>,
        hop: Option<Hop>,
    ) {
    }

    /// Called when the node has switched on.
    fn start(&mut self, context: &mut Context<'_>) {}

    /// Appends the policy's bytes to a beacon; receivers find them in [`Neighbour::extension`].
    /// The beacon must stay within [`MAX_MESSAGE_BYTES`](crate::parts::MAX_MESSAGE_BYTES).
    /// Returns the time to the next beacon, if it is not `beacon_interval`.
    #[inline]
    fn write_beacon(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut Neighbours<Self::Link>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        None
    }

    /// Called after a beacon has been stored in `neighbour`. This is by far the most frequent event,
    /// so defer parsing to the decision. Returns whether to answer with an early beacon.
    #[inline]
    fn handle_beacon(
        &mut self,
        context: &mut Context<'_>,
        neighbour: &mut Neighbour<Self::Link>,
        is_new: bool,
    ) -> bool {
        false
    }

    /// Loads what [`Policy::handle_beacon`] will need of a large link, for
    /// [`Router::prefetch`](crate::Router::prefetch).
    #[inline]
    fn prefetch(link: &Self::Link) {}

    /// Called with a control message that is not a beacon. The policy's own start with a byte from
    /// [`FIRST_MESSAGE_KIND`](crate::parts::FIRST_MESSAGE_KIND) up; the bytes are not validated.
    fn handle_message(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut Neighbours<Self::Link>,
        from: NodeId,
        message: &[u8],
    ) {
    }

    /// Called with the transmit status of a unicast frame.
    #[inline]
    fn handle_link(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut Neighbours<Self::Link>,
        report: &LinkReport,
    ) {
    }

    /// Called after a packet for this node has been delivered.
    fn handle_arrival(&mut self, context: &mut Context<'_>, packet: &PacketInfo) {}

    /// Called when one of the policy's timers expires. Their tokens must be below
    /// [`FIRST_RESERVED_TOKEN`](crate::parts::FIRST_RESERVED_TOKEN).
    fn handle_timer(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut Neighbours<Self::Link>,
        token: u32,
    ) {
    }

    /// Called with the response to a query. Buffered packets are retried afterwards.
    fn handle_answer(&mut self, context: &mut Context<'_>, answer: &[u8]) {}

    /// Creates the protocol's infrastructure service, if it has one.
    fn platform(&self) -> Option<Box<dyn Platform>> {
        None
    }

    /// Reports the policy's named counters.
    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {}

    /// Formats the policy's part of a neighbour's line in the printed table.
    fn describe(&self, neighbour: &Neighbour<Self::Link>) -> String {
        String::new()
    }
}

/// The trigger of a forwarding decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// This node's application has sent it.
    Originated,
    /// A neighbour has forwarded it.
    Received,
    /// The MAC has returned it unsent.
    Returned,
    /// It is being retried from the buffer. If it stays, so do the younger packets for its destination.
    Carried,
}

/// A packet that needs a next hop, and the eligible neighbours.
pub struct Decision<'a, L> {
    /// The packet.
    pub packet: PacketInfo,
    /// The trigger of the decision.
    pub occasion: Occasion,
    /// This node's predicted state, from [`Policy::departure`].
    pub own: Fix,
    /// The assumed position of the packet's destination.
    pub destination: Vec3,
    /// This node's distance to the destination.
    pub remaining: f64,
    /// The neighbours that relay, have a working link and have a predicted position.
    pub candidates: &'a [Candidate],
    /// The whole neighbour table.
    pub neighbours: &'a mut [Neighbour<L>],
    /// The policy's extension of the routing header: empty at the source, then as the last
    /// decision left them.
    pub note: &'a mut Vec<u8>,
}

impl<'a, L> Decision<'a, L> {
    /// Iterates over the candidates that are closer to the destination than this node.
    #[inline]
    pub fn closer(&self) -> impl Iterator<Item = &'a Candidate> + Clone + use<'a, L> {
        let remaining = self.remaining;
        let candidates = self.candidates.iter();
        candidates.filter(move |candidate| candidate.remaining < remaining)
    }

    /// Iterates over the candidates except the previous hop of a packet that was not buffered.
    #[inline]
    pub fn others(&self) -> impl Iterator<Item = &'a Candidate> + Clone + use<'a, L> {
        let carried = self.occasion == Occasion::Carried;
        let previous = self.packet.previous.filter(|_| !carried);
        let candidates = self.candidates.iter();
        candidates.filter(move |candidate| Some(candidate.id) != previous)
    }

    /// Iterates over those of [`Decision::others`] that make progress. Two nodes can each predict
    /// that the other is closer, so excluding the previous hop prevents a two-node loop.
    #[inline]
    pub fn onward(&self) -> impl Iterator<Item = &'a Candidate> + Clone + use<'a, L> {
        let remaining = self.remaining;
        self.others()
            .filter(move |candidate| candidate.remaining < remaining)
    }

    /// Returns GPSR's greedy choice: the candidate with the most progress, if any makes progress.
    #[inline]
    pub fn closest(&self) -> Option<&'a Candidate> {
        Candidate::best(self.closer(), |_| 0.0)
    }

    /// Returns a candidate's entry in the neighbour table.
    #[inline]
    pub fn neighbour(&self, candidate: &Candidate) -> &Neighbour<L> {
        &self.neighbours[candidate.slot]
    }

    /// Returns a candidate's distance from this node.
    #[inline]
    pub fn distance(&self, candidate: &Candidate) -> f64 {
        (candidate.position - self.own.position).length()
    }
}

/// The result of [`Policy::choose`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// Forward it to a neighbour.
    Forward(Hop),
    /// No neighbour is acceptable: use perimeter mode if it is enabled, else as [`Choice::Carry`].
    Void,
    /// Buffer it, or drop it if `routing.hold` does not allow that.
    Carry,
    /// A query response is due within this time: buffer the packet until then, even if
    /// `routing.hold` is shorter.
    Wait(Seconds),
    /// Drop it.
    Drop(DropCause),
    /// The policy has called [`Context::request_decision`] once. The router forwards no packet
    /// until it has passed the result to [`Policy::resolve_decision`].
    Defer,
}

impl Choice {
    /// Forwards to `candidate` with these labels in the packet trace; without one, it is a void.
    #[inline]
    pub fn forward(
        candidate: Option<&Candidate>,
        mode: &'static str,
        reason: &'static str,
    ) -> Self {
        candidate.map_or(Self::Void, |candidate| {
            Self::Forward(Hop {
                to: candidate.id,
                mode,
                reason,
            })
        })
    }
}

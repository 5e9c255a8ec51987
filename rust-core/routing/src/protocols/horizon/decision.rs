//! Next-hop selection: collects the candidates and selects the forwarding rule.

use super::etx::Channel;
use super::header::{Header, PathHistory};
use super::neighbour_discovery::NeighbourDiscovery;
use super::route_discovery::Route;
use super::shared_state::SharedState;
use crate::{Context, DropCause, Fix, Hop, NodeId, PacketInfo, Seconds, Vec3};

/// The number of previous nodes that a packet on a planned route does not revisit.
const PLANNED_PATH_HISTORY_LEN: usize = 4;
/// Up to this mean plan error, a packet without a timely planned route stays buffered.
const MAX_EXACT_PLAN_ERROR: f64 = 0.03;
/// The assumed error of a neighbour's predicted position, as a fraction of the distance that it has
/// moved since its beacon.
const PREDICTION_ERROR_RATIO: f64 = 0.1;

/// A next hop, or the reason why there is none.
pub(super) type ForwardingResult = Result<Hop, NoForwardReason>;

/// Why a packet is not forwarded now. It is buffered if its lifetime allows.
#[derive(Clone, Copy, Debug)]
pub(super) enum NoForwardReason {
    NoNeighbour,
    NoRoute,
    /// No neighbour is a better carrier. A node within `reply_threshold` radio ranges of the
    /// destination would be.
    LocalMinimum {
        reply_threshold: f64,
    },
    /// A depth-first search has backtracked from every reachable node.
    Unreachable,
    /// The earliest planned route arrives at this time, after the packet's deadline.
    TooLate(Seconds),
}

impl NoForwardReason {
    pub fn to_drop_cause(self) -> DropCause {
        match self {
            Self::NoNeighbour => DropCause::NoNeighbour,
            Self::NoRoute | Self::Unreachable | Self::LocalMinimum { .. } | Self::TooLate(_) => {
                DropCause::NoRoute
            }
        }
    }
}

/// A neighbour that could be the next hop.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub id: NodeId,
    pub position: Vec3,
    /// The ETX of the hop; infinite if the node is used only for the look-ahead.
    pub etx: f64,
    /// In radio ranges; 0 until computed.
    pub distance_to_destination: f64,
    /// The estimated cost from this neighbour to the destination; 0 until computed.
    pub cost_to_go: f64,
}

impl Candidate {
    #[inline]
    pub fn is_usable(&self) -> bool {
        self.etx.is_finite()
    }
}

/// The inputs of the next-hop selection for one packet.
pub(super) struct Decision<'a> {
    pub shared: &'a SharedState,
    pub context: &'a Context<'a>,
    pub neighbour_discovery: &'a NeighbourDiscovery,
    pub own_state: Fix,
    /// The discovered route to the packet's destination.
    pub route: Option<Route>,
    /// Whether that destination is in hold-down after [`NoForwardReason::Unreachable`].
    pub is_unreachable: bool,
    pub packet: &'a PacketInfo,
    pub header: &'a mut Header,
    pub candidates: &'a mut Vec<Candidate>,
}

impl Decision<'_> {
    /// Selects the next hop and updates the header for it.
    pub fn select_next_hop(mut self) -> ForwardingResult {
        self.collect_candidates();
        if !self.candidates.iter().any(Candidate::is_usable) {
            return Err(NoForwardReason::NoNeighbour);
        }
        let (result, history_length) = match self.forward_by_plan() {
            // An inexact plan may have missed a route, and the packet would expire anyway.
            Some(Err(too_late @ NoForwardReason::TooLate(_)))
                if self.neighbour_discovery.plan_error > MAX_EXACT_PLAN_ERROR =>
            {
                (
                    self.forward_by_distance().or(Err(too_late)),
                    PathHistory::CAPACITY,
                )
            }
            Some(result) => (result, PLANNED_PATH_HISTORY_LEN),
            None => (self.forward_by_distance(), PathHistory::CAPACITY),
        };
        if result.is_ok() {
            self.header
                .path_history
                .push(self.context.id(), history_length);
        }
        result
    }

    /// Returns the seconds for which the packet may still be buffered.
    pub fn get_remaining_lifetime(&self) -> Seconds {
        (self.packet.created + self.context.environment().hold - self.own_state.time).max(0.0)
    }

    /// Returns whether `node` is in the path history, and so excluded as a next hop.
    #[inline]
    pub fn has_visited(&self, node: NodeId) -> bool {
        node != self.packet.destination && self.header.path_history.contains(node)
    }

    pub fn build_hop(&self, to: NodeId, mode: &'static str, reason: &'static str) -> Hop {
        let is_last_hop = to == self.packet.destination;
        let reason = if is_last_hop { "destination" } else { reason };
        Hop { to, mode, reason }
    }

    fn collect_candidates(&mut self) {
        let now = self.own_state.time;
        let channel = self.neighbour_discovery.get_channel(now);
        self.candidates.clear();
        for neighbour in self.neighbour_discovery.neighbours.iter() {
            let (id, fix) = (neighbour.id, &neighbour.fix);
            if neighbour.expires <= now || !(neighbour.relays || id == self.packet.destination) {
                continue;
            }
            let position = fix.extrapolate(now);
            let length = (position - self.own_state.position).length()
                + PREDICTION_ERROR_RATIO * fix.velocity.length() * (now - fix.time);
            let etx = self.shared.etx_table.get_etx(channel, length * length)
                * neighbour.link.get_failure_penalty();
            let is_usable = etx <= self.shared.parameters.weakest_link;
            if is_usable || channel == Channel::Fading {
                self.candidates.push(Candidate {
                    id,
                    position,
                    etx: if is_usable { etx } else { f64::INFINITY },
                    cost_to_go: 0.0,
                    distance_to_destination: 0.0,
                });
            }
        }
    }
}

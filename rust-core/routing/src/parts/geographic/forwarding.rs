//! One decision: direct delivery, the policy's choice, or void recovery.

use super::header::Header;
use super::link_selection::LinkSelector;
use super::search::{RecoveryBackoff, Search, SearchFailure, SearchStep};
use super::{Choice, Decision, GeographicParameters, Occasion, Policy};
use crate::parts::Candidate;
use crate::parts::perimeter::{FaceTraversal, PerimeterError, Planarisation};
use crate::{Context, DropCause, Hop, NodeId, Seconds};

/// A node slower than this, in metres per second, is stationary.
const STATIONARY_SPEED: f64 = 0.5;

/// Neighbours whose heights differ by more than this fraction of the range do not lie in a plane.
const MAX_PLANAR_HEIGHT: f64 = 0.1;
/// The distance that a search adds to a candidate per expected transmission, as a fraction of the range.
const SEARCH_ETX_PENALTY: f64 = 0.05;

/// The result of a forwarding decision.
#[derive(Clone, Copy)]
pub(super) enum ForwardingResult {
    Forward(Hop),
    /// The packet is buffered if that is allowed, and else dropped for this cause.
    NoNextHop(DropCause),
    /// The packet is buffered for a query response that is due within this time.
    Wait(Seconds),
    Drop(DropCause),
    /// The policy has requested an external decision.
    Deferred,
}

/// Void recovery around the policy's choice.
pub(super) struct Forwarder {
    /// `None` without perimeter mode.
    graph: Option<Planarisation>,
    perimeter_hop_limit: u8,
    perimeter_retry_interval: Seconds,
    search_limit: usize,
    initial_backoff: Seconds,
    backoff: RecoveryBackoff,
    /// `None` without link quality.
    pub links: Option<LinkSelector>,
    /// The result of a deferred decision, while that decision is being repeated.
    pub resolution: Option<Option<NodeId>>,
    pub perimeter_entries: u32,
    pub perimeter_hops: u32,
}

impl Forwarder {
    pub fn new(parameters: &GeographicParameters) -> Self {
        let graph = match parameters.planarisation.as_str() {
            "rng" => Planarisation::RelativeNeighbourhood,
            "none" => Planarisation::Full,
            _ => Planarisation::Gabriel,
        };
        Self {
            graph: parameters.perimeter.then_some(graph),
            perimeter_hop_limit: parameters.tour_hops as u8,
            perimeter_retry_interval: parameters.tour_interval,
            search_limit: parameters.search_limit as usize,
            initial_backoff: parameters.recovery_backoff,
            backoff: RecoveryBackoff::default(),
            links: None,
            resolution: None,
            perimeter_entries: 0,
            perimeter_hops: 0,
        }
    }

    /// Decides on a packet whose destination cannot be reached directly.
    #[inline]
    pub fn decide<P: Policy>(
        &mut self,
        context: &mut Context<'_>,
        policy: &mut P,
        decision: &mut Decision<'_, P::Link>,
        header: &mut Header,
    ) -> ForwardingResult {
        if decision.candidates.is_empty() {
            return ForwardingResult::NoNextHop(DropCause::NoNeighbour);
        }
        if let Some(result) = self.continue_perimeter_mode(context, decision, header) {
            if let ForwardingResult::NoNextHop(DropCause::PerimeterLoop) = result {
                self.suspend_recovery(context, decision.packet.destination);
            }
            return result;
        }
        header
            .search
            .take_if(|search| decision.remaining < search.entry_distance);
        if header.search.is_some() {
            return self.continue_search(context, decision, header);
        }
        let choice = match self.resolution {
            Some(next_hop) => policy.resolve_decision(context, decision, next_hop),
            None => policy.choose(context, decision),
        };
        match choice {
            Choice::Defer => ForwardingResult::Deferred,
            Choice::Forward(hop) => ForwardingResult::Forward(hop),
            Choice::Void => self.start_recovery(context, decision, header),
            Choice::Carry => ForwardingResult::NoNextHop(DropCause::NoRoute),
            Choice::Wait(time) => ForwardingResult::Wait(time),
            Choice::Drop(cause) => ForwardingResult::Drop(cause),
        }
    }

    /// Returns whether the link layer has detected fading.
    #[inline]
    pub fn has_fading(&self) -> bool {
        self.links
            .as_ref()
            .is_some_and(|links| links.channel.has_fading())
    }

    /// Starts or extends the backoff after void recovery for `destination` has failed.
    pub fn suspend_recovery(&mut self, context: &Context<'_>, destination: NodeId) {
        if self.initial_backoff > 0.0 {
            self.backoff
                .record_failure(destination, context.now(), self.initial_backoff);
        }
    }

    /// Returns whether face traversal can be trusted: its guarantee needs a plane without fading.
    fn is_planar<L>(&self, context: &Context<'_>, decision: &Decision<'_, L>) -> bool {
        let max_height = MAX_PLANAR_HEIGHT * context.environment().range;
        let is_level = |candidate: &Candidate| {
            (candidate.position.z - decision.own.position.z).abs() <= max_height
        };
        !self.has_fading() && decision.candidates.iter().all(is_level)
    }

    fn continue_search<L>(
        &mut self,
        context: &mut Context<'_>,
        decision: &Decision<'_, L>,
        header: &mut Header,
    ) -> ForwardingResult {
        let mut search = header.search.take().expect("the packet is in a search");
        let penalty = SEARCH_ETX_PENALTY * context.environment().range;
        let compute_cost = |candidate: &Candidate| {
            let etx = self.links.as_ref().map_or(1.0, |links| {
                links.estimate_etx(context.now(), decision.neighbour(candidate))
            });
            candidate.remaining + penalty * f64::from(etx)
        };
        let step = search.take_step(
            context.id(),
            decision.candidates,
            self.search_limit,
            compute_cost,
        );
        let has_hops_left =
            decision.packet.hops < search.hop_limit.min(context.environment().hop_limit);
        let (to, reason) = match step {
            SearchStep::Advance(to) if has_hops_left => (to, "unvisited"),
            SearchStep::Backtrack(to) if has_hops_left => (to, "backtrack"),
            _ => {
                let destination = decision.packet.destination;
                self.suspend_recovery(context, destination);
                if self.initial_backoff > 0.0 {
                    let failure = SearchFailure {
                        destination,
                        path: search.iter_path().collect(),
                    };
                    failure.send(context, |node| {
                        decision
                            .candidates
                            .iter()
                            .any(|candidate| candidate.id == node)
                    });
                }
                return ForwardingResult::NoNextHop(DropCause::PerimeterLoop);
            }
        };
        header.search = Some(search);
        self.perimeter_hops += 1;
        ForwardingResult::Forward(Hop {
            to,
            mode: "search",
            reason,
        })
    }

    /// Returns `None` if the packet is not in perimeter mode, or leaves it here.
    #[inline]
    fn continue_perimeter_mode<L>(
        &mut self,
        context: &Context<'_>,
        decision: &Decision<'_, L>,
        header: &mut Header,
    ) -> Option<ForwardingResult> {
        let (mut traversal, last_hop) = header.perimeter.take()?;
        if decision.remaining < (traversal.entry - decision.destination).length() {
            return None;
        }
        // The right-hand rule must see the incoming link as the neighbour table has it.
        let mut candidates = decision.candidates.iter();
        let previous = candidates.find(|other| Some(other.id) == decision.packet.previous);
        let from = match (previous, decision.occasion) {
            (Some(previous), _) => previous.position,
            (None, Occasion::Received) => header.sender,
            (None, _) => return None,
        };
        let next = make_face_router(self.graph?, context, decision)
            .continue_traversal(&mut traversal, from);
        Some(match next {
            Ok(to) if decision.packet.hops < last_hop => {
                header.perimeter = Some((traversal, last_hop));
                self.perimeter_hops += 1;
                make_perimeter_hop(to, "right-hand")
            }
            Err(PerimeterError::NoEdge) => ForwardingResult::NoNextHop(DropCause::NoRoute),
            Ok(_) if last_hop == u8::MAX => ForwardingResult::NoNextHop(DropCause::HopLimit),
            _ => ForwardingResult::NoNextHop(DropCause::PerimeterLoop),
        })
    }

    /// Returns the hop count at which a perimeter traversal that starts now is abandoned.
    ///
    /// In a partitioned network, perimeter mode wastes the hops of a packet that could be buffered,
    /// and congests the channel. Only a stationary node gains nothing by buffering.
    fn compute_perimeter_hop_limit<L>(
        &self,
        context: &Context<'_>,
        decision: &Decision<'_, L>,
        header: &Header,
    ) -> u8 {
        let (packet, environment) = (&decision.packet, context.environment());
        let age = context.now() - packet.created;
        if age >= environment.hold {
            return u8::MAX;
        }
        let spare_hops = environment.hop_limit.saturating_sub(packet.hops) / 2;
        let is_stationary = decision.own.velocity.length()
            <= STATIONARY_SPEED + 3.0 * environment.gps_velocity_noise;
        let allowed = match header.buffer_count {
            buffer_count
                if is_stationary
                    && age >= f64::from(buffer_count) * self.perimeter_retry_interval =>
            {
                spare_hops
            }
            0 => spare_hops.min(self.perimeter_hop_limit),
            _ => 0,
        };
        packet.hops + allowed
    }

    fn start_recovery<L>(
        &mut self,
        context: &mut Context<'_>,
        decision: &Decision<'_, L>,
        header: &mut Header,
    ) -> ForwardingResult {
        let last_hop = self.compute_perimeter_hop_limit(context, decision, header);
        let Some(graph) = self.graph.filter(|_| decision.packet.hops < last_hop) else {
            return ForwardingResult::NoNextHop(DropCause::NoRoute);
        };
        if self
            .backoff
            .is_active(decision.packet.destination, context.now())
        {
            return ForwardingResult::NoNextHop(DropCause::NoRoute);
        }
        if context.relays() && self.search_limit > 0 && !self.is_planar(context, decision) {
            let entry_distance = round_to_wire_distance(decision.remaining);
            header.search = Some(Box::new(Search::new(entry_distance, last_hop)));
            self.perimeter_entries += 1;
            return self.continue_search(context, decision, header);
        }
        if !context.relays() {
            // This node is on no face of the relays' graph, so one of them must enter perimeter mode.
            let relay = Candidate::best(decision.candidates, |_| 0.0);
            return relay.map_or(ForwardingResult::NoNextHop(DropCause::NoRoute), |relay| {
                make_perimeter_hop(relay.id, "to-relay")
            });
        }
        let Ok((to, traversal)) = make_face_router(graph, context, decision).enter_perimeter_mode()
        else {
            return ForwardingResult::NoNextHop(DropCause::NoRoute);
        };

        header.perimeter = Some((traversal, last_hop));
        self.perimeter_entries += 1;
        self.perimeter_hops += 1;
        make_perimeter_hop(to, "void")
    }
}

fn make_face_router<'a, L>(
    graph: Planarisation,
    context: &Context<'_>,
    decision: &Decision<'a, L>,
) -> FaceTraversal<'a> {
    FaceTraversal {
        graph,
        id: context.id(),
        position: decision.own.position,
        destination: decision.destination,
        neighbours: decision.candidates,
    }
}

/// Rounds down, so that the entry node itself never counts as closer.
fn round_to_wire_distance(distance: f64) -> f64 {
    (distance as f32).next_down().into()
}

fn make_perimeter_hop(to: NodeId, reason: &'static str) -> ForwardingResult {
    ForwardingResult::Forward(Hop {
        to,
        mode: "perimeter",
        reason,
    })
}

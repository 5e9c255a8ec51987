//! The event handlers of a geographic router.

mod buffering;

use std::collections::VecDeque;
use std::fmt::Write;
use std::mem::take;

use rand::RngExt;

use super::forwarding::{Forwarder, ForwardingResult};
use super::header::Header;
use super::link_selection::LinkSelector;
use super::search::SearchFailure;
use super::{Decision, GeographicParameters, Occasion, Policy};
use crate::parts::wire::{Wire, round_to_wire_precision};
use crate::parts::{
    ArrivalKind, Beacon, BeaconScheduler, Candidate, DuplicateCache, Extension,
    FIRST_RESERVED_TOKEN, MAX_MESSAGE_BYTES, Neighbour, Neighbours, PacketBuffer,
};
use crate::{
    Context, DEFAULT_ATTEMPT_LIMIT, DropCause, Fix, Hop, LinkReport, NodeId, Packet, PacketInfo,
    Return, Router, Seconds,
};

/// Every node that hears a new neighbour may have packets for it, so attempts are jittered by this.
const RELEASE_JITTER: Seconds = 0.02;

/// Hosts round times, and a packet must outlast the query response that it waits for.
const WAIT_MARGIN: Seconds = 0.001;

/// The header fields that a buffered packet keeps.
struct BufferedHeader {
    buffer_count: u8,
    header_extension: Vec<u8>,
}

/// Forwarding work that waits for a deferred decision, so that packets keep their order.
enum PendingWork {
    Route {
        packet: Packet,
        header: Header,
        note: Vec<u8>,
        occasion: Occasion,
    },
    /// Continue releasing buffered packets at this destination.
    Release { destination_index: usize },
}

#[derive(Default)]
struct Counts {
    beacons: u32,
    /// The table's length, summed over the beacons sent.
    entries: usize,
    reroutes: u32,
    buffered: u32,
}

pub(super) struct GeographicRouter<P: Policy> {
    parameters: GeographicParameters,
    policy: P,
    beacons: BeaconScheduler,
    neighbours: Neighbours<P::Link>,
    forwarding: Forwarder,
    buffer: PacketBuffer<BufferedHeader>,
    /// Whether buffered packets are waiting for a free slot in the MAC queue.
    is_waiting_for_queue: bool,
    /// The first entry is the subject of the deferred decision.
    pending: VecDeque<PendingWork>,
    duplicates: DuplicateCache,
    counts: Counts,
    candidates: Vec<Candidate>,
    /// The header extension of the current packet.
    header_extension: Vec<u8>,
    beacon_extension: Vec<u8>,
}

impl<P: Policy> GeographicRouter<P> {
    pub fn new(parameters: &GeographicParameters, policy: P) -> Self {
        Self {
            parameters: parameters.clone(),
            policy,
            beacons: BeaconScheduler::new(&parameters.beacons),
            neighbours: Neighbours::default(),
            forwarding: Forwarder::new(parameters),
            buffer: PacketBuffer::default(),
            is_waiting_for_queue: false,
            pending: VecDeque::new(),
            duplicates: DuplicateCache::default(),
            counts: Counts::default(),
            candidates: Vec::new(),
            header_extension: Vec::new(),
            beacon_extension: Vec::new(),
        }
    }

    fn send_beacon(&mut self, context: &mut Context<'_>) {
        self.neighbours.expire(context.now());
        self.beacon_extension.clear();
        let interval =
            self.policy
                .write_beacon(context, &mut self.neighbours, &mut self.beacon_extension);
        assert!(
            Beacon::FIXED_BYTES + self.beacon_extension.len() <= MAX_MESSAGE_BYTES,
            "a beacon is longer than {MAX_MESSAGE_BYTES} bytes"
        );
        let fix = context.fix();
        let mut sequence = 0;
        if let Some(links) = &mut self.forwarding.links {
            links.own = fix;
            sequence = self.counts.beacons as u8;
        }
        let beacon = Beacon {
            sequence,
            relays: context.relays(),
            is_response: self.beacons.is_response_pending(),
            position: fix.position,
            velocity: P::SENDS_VELOCITY.then_some(fix.velocity),
            extension: &self.beacon_extension,
        };
        context.broadcast(|bytes| beacon.write(bytes));
        let interval = interval.unwrap_or(self.parameters.beacons.beacon_interval);
        self.beacons.schedule_next(context, interval);
        self.counts.beacons += 1;
        self.counts.entries += self.neighbours.len();
    }

    /// Reads a packet's header, and makes its extension the current one.
    #[inline]
    fn read_header(&mut self, mut bytes: &[u8]) -> Option<Header> {
        let header = Header::read(&mut bytes)?;
        self.header_extension.clear();
        if !bytes.is_empty() {
            self.header_extension.extend_from_slice(bytes);
        }
        Some(header)
    }

    /// Decides on a packet, and updates `header` for the next hop.
    fn decide(
        &mut self,
        context: &mut Context<'_>,
        packet: PacketInfo,
        header: &mut Header,
        occasion: Occasion,
    ) -> ForwardingResult {
        if matches!(occasion, Occasion::Originated | Occasion::Carried) {
            let Some(fix) = context.locate(packet.destination) else {
                return ForwardingResult::NoNextHop(DropCause::NoRoute);
            };
            header.destination = round_to_wire_precision(fix.position);
        }
        let mut own = self.policy.departure(context, &packet);
        own.position = round_to_wire_precision(own.position);
        let is_direct = self.list_candidates(context, &own, &packet, header);
        let mut decision = Decision {
            packet,
            occasion,
            own,
            destination: header.destination,
            remaining: (own.position - header.destination).length(),
            candidates: &self.candidates,
            neighbours: &mut self.neighbours,
            note: &mut self.header_extension,
        };
        let result = if is_direct {
            (header.perimeter, header.search) = (None, None);
            ForwardingResult::Forward(Hop {
                to: packet.destination,
                mode: "greedy",
                reason: "destination",
            })
        } else {
            self.forwarding
                .decide(context, &mut self.policy, &mut decision, header)
        };
        let hop = match result {
            ForwardingResult::Forward(hop) => Some(hop),
            ForwardingResult::Deferred => return result,
            _ => None,
        };
        self.policy.decided(context, &mut decision, hop);
        header.sender = own.position;
        result
    }

    /// Returns whether the destination is a usable neighbour; if not, fills `candidates`.
    #[inline]
    fn list_candidates(
        &mut self,
        context: &Context<'_>,
        own: &Fix,
        packet: &PacketInfo,
        header: &Header,
    ) -> bool {
        self.candidates.clear();
        let offers_beyond_range = P::EXCLUDES_BY_RANGE && self.forwarding.has_fading();
        let predict_position = |neighbour: &Neighbour<P::Link>| {
            let usable = neighbour.expires > context.now() && !neighbour.broken;
            let position = usable.then(|| self.policy.place(context, neighbour, own))?;
            position.or_else(|| offers_beyond_range.then(|| neighbour.fix.extrapolate(own.time)))
        };
        let destination = self.neighbours.find(packet.destination);
        let is_direct = P::DELIVERS_DIRECTLY && destination.and_then(predict_position).is_some();
        if is_direct && self.forwarding.links.is_none() {
            return true;
        }
        for (slot, neighbour) in self.neighbours.iter().enumerate() {
            if (neighbour.relays || neighbour.id == packet.destination)
                && let Some(position) = predict_position(neighbour)
            {
                self.candidates.push(Candidate {
                    id: neighbour.id,
                    slot,
                    position,
                    remaining: (position - header.destination).length(),
                });
            }
        }
        let Some(links) = &mut self.forwarding.links else {
            return false;
        };
        links.own = *own;
        // Face traversal needs the same graph at each visit, so a collision must not remove an edge.
        if header.perimeter.is_some() && !links.channel.may_have_fading() {
            return is_direct;
        }
        let distance = (own.position - header.destination).length();
        // Void recovery needs every link, and ends only at a node closer than its entry.
        let max_distance = match header.get_recovery_distance() {
            Some(entry_distance) if distance >= entry_distance => 0.0,
            _ => distance,
        };
        links.select_candidates(
            context.now(),
            &mut self.neighbours,
            &mut self.candidates,
            packet.destination,
            max_distance,
        );
        is_direct
            && self
                .candidates
                .iter()
                .any(|candidate| candidate.id == packet.destination)
    }

    /// Forwards, buffers or drops a packet, after any packet whose decision is deferred.
    #[inline]
    fn route_packet(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        header: Header,
        occasion: Occasion,
    ) {
        let unfinished = if self.pending.is_empty() {
            self.try_route(context, packet, header, occasion)
        } else {
            Some(self.suspend_routing(packet, header, occasion))
        };
        self.pending.extend(unfinished);
    }

    #[cold]
    fn suspend_routing(
        &mut self,
        packet: Packet,
        header: Header,
        occasion: Occasion,
    ) -> PendingWork {
        let note = take(&mut self.header_extension);
        PendingWork::Route {
            packet,
            header,
            note,
            occasion,
        }
    }

    /// Returns the remaining work if the policy defers the decision.
    fn try_route(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        mut header: Header,
        occasion: Occasion,
    ) -> Option<PendingWork> {
        let may_carry = context.now() < packet.created + context.environment().hold;
        if may_carry && context.queue_room() == 0 {
            self.is_waiting_for_queue = true;
            self.buffer_or_drop(context, packet, &header, DropCause::QueueFull);
            return None;
        }
        match self.decide(context, *packet, &mut header, occasion) {
            ForwardingResult::Forward(hop) => self.forward_packet(context, packet, hop, &header),
            ForwardingResult::NoNextHop(cause) => {
                self.buffer_or_drop(context, packet, &header, cause)
            }
            ForwardingResult::Wait(time) => {
                let until = packet.created + context.environment().hold;
                let answered = context.now() + time + WAIT_MARGIN;
                self.buffer_packet(context, packet, &header, until.max(answered));
            }
            ForwardingResult::Drop(cause) => context.discard(packet, cause),
            ForwardingResult::Deferred => {
                return Some(self.suspend_routing(packet, header, occasion));
            }
        }
        None
    }

    #[inline]
    fn forward_packet(&self, context: &mut Context<'_>, packet: Packet, hop: Hop, header: &Header) {
        context.forward(packet, hop, |bytes| {
            header.write(bytes);
            bytes.extend_from_slice(&self.header_extension);
        });
    }
}

impl<P: Policy> Router for GeographicRouter<P> {
    fn start(&mut self, context: &mut Context<'_>) {
        let interval = self.parameters.beacons.beacon_interval;
        self.beacons.start(context, interval);
        let link = &self.parameters.link;
        self.forwarding.links = link.link_quality.then(|| LinkSelector::new(context, link));
        self.policy.start(context);
    }

    fn stop(&mut self) -> Vec<Packet> {
        self.buffer.take_all()
    }

    fn handle_timer(&mut self, context: &mut Context<'_>, token: u32) {
        if self.beacons.take_expiry(token) {
            self.send_beacon(context);
        } else if self.buffer.timer.take_expiry(token) {
            self.release_packets(context);
        } else if token < FIRST_RESERVED_TOKEN {
            self.policy
                .handle_timer(context, &mut self.neighbours, token);
        }
    }

    fn handle_control(&mut self, context: &mut Context<'_>, from: NodeId, message: &[u8]) {
        let Some(mut beacon) = Beacon::parse(message) else {
            if let Some(failure) = SearchFailure::parse(message) {
                self.forwarding
                    .suspend_recovery(context, failure.destination);
                let is_admitted = |node| {
                    self.neighbours
                        .find(node)
                        .is_some_and(|it| it.quality.is_admitted())
                };
                return failure.send(context, |node| {
                    is_admitted(node) || failure.path.last() == Some(&node)
                });
            }
            let neighbours = &mut self.neighbours;
            return self
                .policy
                .handle_message(context, neighbours, from, message);
        };
        let timing = &self.parameters.beacons;
        let lifetime = timing.beacon_interval * timing.expiry_intervals;
        let extension = take(&mut beacon.extension);
        let (neighbour, is_new) = self.neighbours.hear(from, &beacon, context.now(), lifetime);
        neighbour.extension = Extension::new(extension, |bytes| context.actions.share_bytes(bytes));
        if self.policy.handle_beacon(context, neighbour, is_new) && !beacon.is_response {
            self.beacons.schedule_response(context);
        }
        if let Some(links) = &mut self.forwarding.links {
            links.record_beacon(context, neighbour, beacon.sequence, timing.expiry_intervals);
        }
        if !self.buffer.is_empty() && is_new {
            let after = RELEASE_JITTER * context.random().random::<f64>();
            self.buffer.timer.schedule_no_later_than(context, after);
        }
    }

    fn prefetch(&self, from: NodeId) {
        if let Some(neighbour) = self.neighbours.prefetch(from) {
            P::prefetch(&neighbour.link);
        }
    }

    fn handle_packet(&mut self, context: &mut Context<'_>, packet: Packet, header: &[u8]) {
        let Some(previous) = packet.previous else {
            self.header_extension.clear();
            return self.route_packet(context, packet, Header::default(), Occasion::Originated);
        };
        let Some(header) = self.read_header(header) else {
            return context.discard(packet, DropCause::Malformed);
        };
        if let Some(neighbour) = self.neighbours.find_mut(previous) {
            neighbour.broken = false;
            if let Some(links) = &mut self.forwarding.links {
                links.channel.record_frame(
                    &mut neighbour.quality,
                    context.now(),
                    context.get_rx_power(),
                );
            }
            // Two nodes that each consider the other closer, by stale beacons, would form a
            // loop. A policy that extrapolates needs the beacon's own fix.
            if !P::SENDS_VELOCITY {
                neighbour.fix.position = header.sender;
            }
        }
        if self.parameters.remember_packets {
            let (state, rank) = header.get_duplicate_key(previous);
            match self.duplicates.record_arrival(&packet, state, rank) {
                ArrivalKind::Duplicate => return context.discard(packet, DropCause::Duplicate),
                ArrivalKind::Revisit if header.perimeter.is_some() => {
                    return self.buffer_or_drop(context, packet, &header, DropCause::PerimeterLoop);
                }
                _ => {}
            }
        }
        self.route_packet(context, packet, header, Occasion::Received);
    }

    fn handle_return(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        header: &[u8],
        reason: Return,
    ) {
        let Some(mut header) = self.read_header(header) else {
            return context.discard(packet, DropCause::Malformed);
        };
        let (Return::Failed(to) | Return::Recalled(to)) = reason;
        if !self.parameters.mac_feedback {
            return context.discard(packet, DropCause::LinkFailure);
        }
        if reason == Return::Failed(to) {
            let limit = match header.perimeter {
                Some(_) => self.parameters.tour_reroutes,
                None => self.parameters.reroutes,
            };
            if u32::from(header.reroutes) >= limit {
                return self.buffer_or_drop(context, packet, &header, DropCause::LinkFailure);
            }
            header.reroutes += 1;
        }
        // Leaves perimeter mode if its first edge failed: loop detection needs that edge.
        let first_edge = (context.id(), to);
        header
            .perimeter
            .take_if(|(traversal, _)| traversal.first_edge == first_edge);
        self.counts.reroutes += 1;
        self.route_packet(context, packet, header, Occasion::Returned);
    }

    fn handle_link(&mut self, context: &mut Context<'_>, report: &LinkReport) {
        self.policy
            .handle_link(context, &mut self.neighbours, report);
        let mut is_lost = !report.acked && self.parameters.mac_feedback;
        if let Some(neighbour) = self.neighbours.find_mut(report.to) {
            neighbour.failures = (neighbour.failures + 1) * u32::from(is_lost);
            is_lost = neighbour.failures >= self.parameters.link_failures;
            neighbour.broken |= is_lost;
            if let Some(links) = &self.forwarding.links
                && neighbour.failures > 0
            {
                is_lost |= !links.is_usable(links.estimate_etx(context.now(), neighbour), false);
            }
        }
        if is_lost {
            context.recall(report.to);
        } else if self.is_waiting_for_queue && context.queue_length() <= 1 {
            self.release_packets(context);
        }
    }

    fn update_link_quality(&mut self, context: &Context<'_>, report: &LinkReport) -> u8 {
        let Some(links) = &self.forwarding.links else {
            return DEFAULT_ATTEMPT_LIMIT;
        };
        if let Some(neighbour) = self.neighbours.find_mut(report.to) {
            links.record_tx_status(context.now(), neighbour, report);
        }
        links.channel.get_attempt_limit()
    }

    fn handle_arrival(&mut self, context: &mut Context<'_>, packet: &PacketInfo, _header: &[u8]) {
        self.policy.handle_arrival(context, packet);
    }

    fn handle_answer(&mut self, context: &mut Context<'_>, answer: &[u8]) {
        self.policy.handle_answer(context, answer);
        self.release_packets(context);
    }

    fn handle_decision(&mut self, context: &mut Context<'_>, next_hop: Option<NodeId>) {
        self.forwarding.resolution = Some(next_hop);
        while let Some(work) = self.pending.pop_front() {
            let unfinished = match work {
                PendingWork::Route {
                    packet,
                    header,
                    note,
                    occasion,
                } => {
                    self.header_extension = note;
                    self.try_route(context, packet, header, occasion)
                }
                PendingWork::Release { destination_index } => {
                    self.try_release(context, destination_index)
                }
            };
            self.forwarding.resolution = None;
            if let Some(work) = unfinished {
                return self.pending.push_front(work);
            }
        }
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        let counts = &self.counts;
        let entries = counts.entries as f64 / f64::from(counts.beacons.max(1));
        report("beacons", counts.beacons.into());
        report("neighbour_entries", entries);
        report("perimeter_tours", self.forwarding.perimeter_entries.into());
        report("perimeter_hops", self.forwarding.perimeter_hops.into());
        report("reroutes", counts.reroutes.into());
        report("carried", counts.buffered.into());
        self.policy.counters(report);
    }

    fn describe(&self, now: Seconds) -> String {
        let mut current: Vec<_> = self.neighbours.iter().collect();
        current.retain(|neighbour| neighbour.expires > now);
        current.sort_by_key(|neighbour| neighbour.id);
        let mut text = format!(
            "{} neighbours, {} packets carried\n",
            current.len(),
            self.buffer.len()
        );
        for neighbour in current {
            let position = neighbour.fix.position;
            let line = format!(
                "node {} at ({:.1}, {:.1}, {:.1}), heard {:.2} s ago{}{}  {}",
                neighbour.id,
                position.x,
                position.y,
                position.z,
                now - neighbour.fix.time,
                if neighbour.relays { "" } else { ", no relay" },
                if neighbour.broken { ", broken" } else { "" },
                self.policy.describe(neighbour),
            );
            let _ = writeln!(text, "{}", line.trim_end());
        }
        text
    }
}

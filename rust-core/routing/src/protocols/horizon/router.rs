//! The event handlers of one node.

use std::fmt::Write;
use std::sync::Arc;

use rand::RngExt;

use super::decision::{Candidate, Decision, ForwardingResult, NoForwardReason};
use super::etx::Channel;
use super::fading::RetryMonitor;
use super::header::Header;
use super::hop_id::{HopId, ReceivedHopCache};
use super::link_failure::AckTimeoutDiagnosis;
use super::message::Message;
use super::neighbour_discovery::NeighbourDiscovery;
use super::receipt_query::{ReceiptQueries, UnconfirmedPacket};
use super::route_discovery::RouteDiscovery;
use super::shared_state::SharedState;
use crate::parts::PacketBuffer;
use crate::parts::wire::Wire;
use crate::{Context, DropCause, LinkReport, NodeId, Packet, PacketInfo, Return, Router, Seconds};

/// The periodic timer on which a node checks its position drift and its buffered packets.
const TICK_TOKEN: u32 = 0;
const TICK_INTERVAL: Seconds = 0.25;
/// Packets that can be buffered stay in the router once the MAC queue has this many frames. There
/// they are safe from the MAC queue's timeout, and their next hop is selected when they leave.
const MAC_QUEUE_THRESHOLD: u32 = 2;
/// How long a buffered packet keeps its path history.
const PATH_HISTORY_TIMEOUT: Seconds = 2.0;

struct BufferedHeader {
    header: Header,
    buffered_at: Seconds,
}

#[derive(Default)]
struct Counters {
    receipt_queries: u32,
    reroutes: u32,
    buffered_packets: u32,
    planned_hops: u32,
    search_hops: u32,
    discovered_route_hops: u32,
}

pub(super) struct HorizonRouter {
    shared: Arc<SharedState>,
    neighbour_discovery: NeighbourDiscovery,
    received_hops: ReceivedHopCache,
    receipt_queries: ReceiptQueries,
    route_discovery: RouteDiscovery,
    buffer: PacketBuffer<BufferedHeader>,
    /// Whether buffered packets are waiting for space in the MAC queue.
    waiting_for_queue_space: bool,
    /// The attempt count of the frame that the MAC completed last.
    last_tx_attempts: u8,
    retry_monitor: RetryMonitor,
    /// The destinations that a search found unreachable, each with the end of its hold-down time.
    unreachable_destinations: Vec<(NodeId, Seconds)>,
    candidates: Vec<Candidate>,
    counters: Counters,
}

impl HorizonRouter {
    pub fn new(shared: Arc<SharedState>) -> Self {
        Self {
            neighbour_discovery: NeighbourDiscovery::new(&shared.parameters),
            shared,
            received_hops: ReceivedHopCache::default(),
            receipt_queries: ReceiptQueries::default(),
            route_discovery: RouteDiscovery::new(),
            buffer: PacketBuffer::default(),
            waiting_for_queue_space: false,
            last_tx_attempts: 0,
            retry_monitor: RetryMonitor::default(),
            unreachable_destinations: Vec::new(),
            candidates: Vec::new(),
            counters: Counters::default(),
        }
    }

    fn select_next_hop(
        &mut self,
        context: &mut Context<'_>,
        packet: &PacketInfo,
        header: &mut Header,
    ) -> ForwardingResult {
        let (now, destination) = (context.now(), packet.destination);
        self.unreachable_destinations
            .retain(|&(_, expires_at)| now < expires_at);
        let decision = Decision {
            shared: &self.shared,
            context,
            own_state: self
                .neighbour_discovery
                .position_filter
                .update(context, self.shared.parameters.smoothing),
            neighbour_discovery: &self.neighbour_discovery,
            route: self.route_discovery.find_route(destination, now),
            is_unreachable: self
                .unreachable_destinations
                .iter()
                .any(|entry| entry.0 == destination),
            packet,
            header,
            candidates: &mut self.candidates,
        };
        let result = decision.select_next_hop();
        match result {
            Err(NoForwardReason::LocalMinimum { reply_threshold }) => {
                self.route_discovery.send_request(
                    context,
                    &self.shared,
                    destination,
                    header.destination_position,
                    reply_threshold,
                )
            }
            Err(NoForwardReason::Unreachable) => self
                .unreachable_destinations
                .push((destination, now + self.shared.parameters.search_pause)),
            _ => {}
        }
        let hop = result?;
        self.counters.discovered_route_hops += u32::from(hop.mode == "call");
        self.counters.planned_hops += u32::from(hop.mode == "plan");
        self.counters.search_hops += u32::from(hop.mode == "search");
        Ok(hop)
    }

    fn route_packet(&mut self, context: &mut Context<'_>, packet: Packet, mut header: Header) {
        if can_buffer(context, &packet) && !has_queue_space(context) {
            self.waiting_for_queue_space = true;
            return self.buffer_packet(context, packet, header, DropCause::QueueFull);
        }
        match self.select_next_hop(context, &packet, &mut header) {
            Ok(hop) => context.forward(packet, hop, |bytes| header.write(bytes)),
            Err(reason) => self.buffer_packet(context, packet, header, reason.to_drop_cause()),
        }
    }

    /// Buffers `packet`, or drops it with `cause` if its lifetime has expired.
    fn buffer_packet(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        header: Header,
        cause: DropCause,
    ) {
        if !can_buffer(context, &packet) {
            return context.discard(packet, cause);
        }
        let (buffered_at, expires_at) =
            (context.now(), packet.created + context.environment().hold);
        self.buffer.insert(
            context,
            packet,
            expires_at,
            BufferedHeader {
                header,
                buffered_at,
            },
        );
        self.counters.buffered_packets += 1;
    }

    /// Forwards the buffered packets that have a next hop, while the MAC queue has space.
    fn flush_buffer(&mut self, context: &mut Context<'_>) {
        self.buffer.drop_expired(context, DropCause::HoldExpired);
        self.waiting_for_queue_space = false;
        let mut index = 0;
        while let Some(destination) = self.buffer.get_destination(index) {
            self.flush_buffer_for(context, destination);
            index += 1;
        }
    }

    /// Forwards packets for `destination`, earliest deadline first, until one has no next hop.
    /// Skips those that cannot arrive before their deadline.
    fn flush_buffer_for(&mut self, context: &mut Context<'_>, destination: NodeId) -> Option<()> {
        let mut min_deadline = context.now();
        loop {
            let (index, packet, buffered) =
                self.buffer.find_first_valid_at(destination, min_deadline)?;
            if !has_queue_space(context) {
                self.waiting_for_queue_space = true;
                return None;
            }
            let (info, mut header) = (**packet, buffered.header);
            if context.now() >= buffered.buffered_at + PATH_HISTORY_TIMEOUT {
                header.reset_search();
            }
            update_destination_position(context, destination, &mut header)?;
            match self.select_next_hop(context, &info, &mut header) {
                Ok(hop) => {
                    let (packet, _) = self.buffer.take_at(destination, index)?;
                    context.forward(packet, hop, |bytes| header.write(bytes));
                }
                Err(NoForwardReason::TooLate(arrival)) if arrival > min_deadline => {
                    min_deadline = arrival
                }
                Err(_) => return None,
            }
        }
    }

    /// Returns the ETX of a working link to `neighbour` under fading; `None` if there is no
    /// evidence of fading, in which case the ETX is 1.
    fn get_fading_etx(&self, now: Seconds, neighbour: NodeId) -> Option<f64> {
        let is_fading = self.neighbour_discovery.get_channel(now) == Channel::Fading
            || self.retry_monitor.is_lossy(now);
        is_fading.then(|| {
            let squared_distance = self
                .neighbour_discovery
                .get_squared_distance(now, neighbour);
            self.shared
                .etx_table
                .get_etx(Channel::Fading, squared_distance)
        })
    }

    /// Handles a packet that the MAC abandoned without an ACK.
    fn handle_ack_timeout(&mut self, context: &mut Context<'_>, unconfirmed: UnconfirmedPacket) {
        let parameters = &self.shared.parameters;
        let accepted_loss = parameters.accepted_loss * parameters.get_congestion_factor(context);
        // Retries alone may indicate collisions, which receipt queries would aggravate.
        let can_wait = can_buffer(context, &unconfirmed.packet)
            && self.neighbour_discovery.get_channel(context.now()) == Channel::Sharp;
        let etx = self
            .get_fading_etx(context.now(), unconfirmed.neighbour)
            .filter(|_| parameters.inquire && !can_wait);
        let diagnose =
            |etx| AckTimeoutDiagnosis::from_attempts(etx, unconfirmed.attempts, accepted_loss);
        match etx.map_or(AckTimeoutDiagnosis::LinkBroken, diagnose) {
            AckTimeoutDiagnosis::Delivered => {
                self.receipt_queries.retain_packet(context, unconfirmed)
            }
            AckTimeoutDiagnosis::Inconclusive => {
                self.counters.receipt_queries += 1;
                self.receipt_queries.send_query(context, unconfirmed);
            }
            AckTimeoutDiagnosis::LinkBroken => {
                context.recall(unconfirmed.neighbour);
                self.reroute_packet(context, unconfirmed);
            }
        }
    }

    fn reroute_packet(&mut self, context: &mut Context<'_>, unconfirmed: UnconfirmedPacket) {
        let UnconfirmedPacket {
            packet, mut header, ..
        } = unconfirmed;
        if u32::from(header.reroute_count) >= self.shared.parameters.reroutes {
            return self.buffer_packet(context, packet, header, DropCause::LinkFailure);
        }
        header.reroute_count += 1;
        self.counters.reroutes += 1;
        self.route_packet(context, packet, header);
    }
}

#[inline]
fn can_buffer(context: &Context<'_>, packet: &PacketInfo) -> bool {
    context.now() < packet.created + context.environment().hold
}

#[inline]
fn has_queue_space(context: &Context<'_>) -> bool {
    context.queue_length() < MAC_QUEUE_THRESHOLD.min(context.environment().queue_capacity)
}

/// Writes the destination's position to `header`; `None` if the location service has none.
#[inline]
fn update_destination_position(
    context: &Context<'_>,
    destination: NodeId,
    header: &mut Header,
) -> Option<()> {
    header.destination_position = context.locate(destination)?.extrapolate(context.now());
    Some(())
}

impl Router for HorizonRouter {
    fn start(&mut self, context: &mut Context<'_>) {
        let range = context.environment().range;
        if range != self.shared.range {
            self.shared = Arc::new(self.shared.with_range(range));
        }
        self.neighbour_discovery
            .start(context, &self.shared.parameters);
        let phase: f64 = context.random().random();
        context.set_timer(TICK_INTERVAL * phase, TICK_TOKEN);
    }

    fn stop(&mut self) -> Vec<Packet> {
        let mut packets = self.buffer.take_all();
        packets.extend(self.receipt_queries.take_all());
        packets
    }

    fn handle_timer(&mut self, context: &mut Context<'_>, token: u32) {
        let parameters = &self.shared.parameters;
        if self.route_discovery.timer.take_expiry(token) {
            return self.route_discovery.process_due_requests(
                context,
                &self.shared,
                &self.neighbour_discovery,
            );
        }
        if token != TICK_TOKEN {
            return self
                .neighbour_discovery
                .handle_timer(context, parameters, token);
        }
        context.set_timer(TICK_INTERVAL, TICK_TOKEN);
        self.neighbour_discovery
            .check_position_drift(context, parameters);
        self.receipt_queries.remove_expired(context);
        self.route_discovery
            .remove_expired(context.now(), parameters.call_interval);
        if !self.buffer.is_empty() {
            self.flush_buffer(context);
        }
    }

    fn handle_control(&mut self, context: &mut Context<'_>, from: NodeId, message: &[u8]) {
        match Message::read(&mut &*message) {
            None => self.neighbour_discovery.handle_beacon(
                context,
                &self.shared.parameters,
                from,
                message,
            ),
            Some(Message::ReceiptQuery(hop_id)) if self.received_hops.contains(hop_id) => {}
            Some(Message::ReceiptQuery(hop_id)) => {
                self.receipt_queries.report_missing(context, from, hop_id)
            }
            Some(Message::RouteRequest(request)) => self.route_discovery.handle_request(
                context,
                &self.shared,
                &self.neighbour_discovery,
                from,
                request,
            ),
            Some(Message::RouteReply(reply)) => {
                self.route_discovery
                    .handle_reply(context, &self.neighbour_discovery, from, reply)
            }
            Some(Message::Nack(hop_id)) => {
                if let Some(unconfirmed) = self.receipt_queries.take_packet(from, hop_id) {
                    self.reroute_packet(context, unconfirmed);
                }
            }
        }
    }

    fn handle_arrival(&mut self, _: &mut Context<'_>, packet: &PacketInfo, _: &[u8]) {
        self.received_hops
            .insert(HopId::from_received_packet(packet));
    }

    fn handle_packet(&mut self, context: &mut Context<'_>, packet: Packet, mut bytes: &[u8]) {
        if packet.previous.is_none() {
            let mut header = Header::default();
            return match update_destination_position(context, packet.destination, &mut header) {
                Some(()) => self.route_packet(context, packet, header),
                None => self.buffer_packet(context, packet, header, DropCause::NoRoute),
            };
        }
        let Some(header) = Header::read(&mut bytes) else {
            return context.discard(packet, DropCause::Malformed);
        };
        let hop_id = HopId::from_received_packet(&packet);
        if self.received_hops.contains(hop_id) {
            return context.discard(packet, DropCause::Duplicate);
        }
        self.received_hops.insert(hop_id);
        self.route_packet(context, packet, header);
    }

    fn handle_return(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        mut bytes: &[u8],
        reason: Return,
    ) {
        let Some(header) = Header::read(&mut bytes) else {
            return context.discard(packet, DropCause::Malformed);
        };
        let Return::Failed(to) = reason else {
            return self.route_packet(context, packet, header);
        };
        let attempts = self.last_tx_attempts;
        self.handle_ack_timeout(
            context,
            UnconfirmedPacket {
                packet,
                header,
                neighbour: to,
                attempts,
            },
        );
    }

    fn handle_link(&mut self, context: &mut Context<'_>, report: &LinkReport) {
        self.last_tx_attempts = report.attempts;
        self.retry_monitor
            .update_from_tx_status(context.now(), report);
        let etx = self.get_fading_etx(context.now(), report.to).unwrap_or(1.0);
        if let Some(neighbour) = self.neighbour_discovery.neighbours.find_mut(report.to) {
            neighbour.link.update_from_tx_status(report, etx);
            if report.acked {
                // Fading can drop consecutive beacons on a link that still delivers unicast frames.
                neighbour.expires = context.now() + self.shared.parameters.get_neighbour_timeout();
            }
        }
        if report.packet.is_none()
            && let Some(unconfirmed) = self.receipt_queries.handle_tx_status(context, report)
        {
            self.handle_ack_timeout(context, unconfirmed);
        }
        // A failed packet is returned next, and should not queue behind buffered ones.
        if self.waiting_for_queue_space && context.queue_length() <= u32::from(report.acked) {
            self.flush_buffer(context);
        }
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        let (discovery, counters) = (&self.neighbour_discovery, &self.counters);
        let mean_table_length =
            discovery.table_length_sum as f64 / f64::from(discovery.beacons_sent.max(1));
        report("beacons", discovery.beacons_sent.into());
        report("neighbour_entries", mean_table_length);
        report("questions", counters.receipt_queries.into());
        report("reroutes", counters.reroutes.into());
        report("carried", counters.buffered_packets.into());
        report("planned_hops", counters.planned_hops.into());
        report("calls", self.route_discovery.originated_count.into());
        report("guided_hops", counters.discovered_route_hops.into());
        report("search_hops", counters.search_hops.into());
    }

    fn describe(&self, now: Seconds) -> String {
        let mut neighbours: Vec<_> = self.neighbour_discovery.neighbours.iter().collect();
        neighbours.retain(|neighbour| neighbour.expires > now);
        neighbours.sort_by_key(|neighbour| neighbour.id);
        let channel = self.neighbour_discovery.get_channel(now);
        let mut text = format!(
            "{} neighbours, {} packets carried, channel: {channel:?}\n",
            neighbours.len(),
            self.buffer.len()
        );
        for neighbour in neighbours {
            let squared_distance = self
                .neighbour_discovery
                .get_squared_distance(now, neighbour.id);
            let _ = writeln!(
                text,
                "node {} at {:.1} m, heard {:.2} s ago, {:.1} transmissions a hop",
                neighbour.id,
                squared_distance.sqrt(),
                now - neighbour.fix.time,
                self.shared.etx_table.get_etx(channel, squared_distance)
                    * neighbour.link.get_failure_penalty(),
            );
        }
        text
    }
}

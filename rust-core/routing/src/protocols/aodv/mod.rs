//! AODV, from RFC 3561. The numbers of sections are the RFC's.

mod discovery;
mod link_quality;
mod maintenance;
mod messages;
mod parameters;
mod table;

use std::fmt::Write;

use messages::{Message, RouteReply, RouteRequest};
use parameters::Parameters;
use rand::RngExt;
use table::{RouteDiscovery, RoutingTable};

use crate::parts::wire::Wire;
use crate::parts::{
    ArrivalKind, ChannelEstimator, DuplicateCache, FIRST_RESERVED_TOKEN, PacketBuffer, Timer,
};
use crate::{
    Context, DEFAULT_ATTEMPT_LIMIT, DropCause, Hop, LinkReport, NodeId, Packet, PacketInfo,
    Profile, Protocol, ProtocolEntry, Return, Router, Seconds,
};

/// The interval at which buffered packets are checked for expiry and for a route.
const BUFFER_CHECK_INTERVAL: Seconds = 1.0;

/// With link quality, the number of times that an RREP is queued while no ACK arrives.
const MAX_REPLY_COUNT: u8 = 4;

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "aodv",
        "Routes found on demand by flooding, with sequence numbers against loops",
        "RFC 3561: Ad hoc On-Demand Distance Vector (AODV) Routing",
        |parameters: Parameters, _| Ok(parameters),
    )
}

impl Protocol for Parameters {
    fn router(&self) -> Box<dyn Router> {
        Box::new(Aodv {
            parameters: self.clone(),
            table: RoutingTable::new(self.get_delete_period()),
            sequence: 0,
            request_id: 0,
            discoveries: Vec::new(),
            discovery_timer: Timer::new(0),
            hello_timer: Timer::new(1),
            buffer: PacketBuffer::default(),
            is_queue_blocked: false,
            delayed: Vec::new(),
            request_limit: RateLimit::default(),
            error_limit: RateLimit::default(),
            pending_replies: Vec::new(),
            channel: None,
            last_broadcast: f64::NEG_INFINITY,
            active_until: 0.0,
            duplicate_cache: DuplicateCache::default(),
            counts: Counters::default(),
        })
    }

    fn uses_receipt_queries(&self, _: Profile) -> bool {
        self.link.receipt_queries
    }
}

/// The messages sent in the current second.
#[derive(Default)]
struct RateLimit {
    until: Seconds,
    sent: u32,
}

impl RateLimit {
    /// Counts a message, and returns whether it is within `limit` per second.
    fn try_acquire(&mut self, now: Seconds, limit: u32) -> bool {
        if now >= self.until {
            (self.until, self.sent) = (now + 1.0, 0);
        }
        self.sent += 1;
        self.sent <= limit
    }
}

#[derive(Default)]
struct Counters {
    discoveries: u32,
    failed_discoveries: u32,
    requests: u32,
    replies: u32,
    errors: u32,
}

enum DelayedMessage {
    /// A broadcast that waits for its jitter.
    Outgoing(Message),
    /// An RREQ that arrived from this neighbour on a weak link.
    Incoming(NodeId, RouteRequest),
}

struct Aodv {
    parameters: Parameters,
    table: RoutingTable,
    sequence: u32,
    request_id: u32,
    discoveries: Vec<RouteDiscovery>,
    discovery_timer: Timer,
    hello_timer: Timer,
    /// Packets without a route. A source buffers its own until route discovery ends, regardless of
    /// age.
    buffer: PacketBuffer<()>,
    /// Whether packets with a route are waiting for room in the MAC's queue.
    is_queue_blocked: bool,
    /// The index is the timer token.
    delayed: Vec<Option<DelayedMessage>>,
    request_limit: RateLimit,
    error_limit: RateLimit,
    /// The RREPs in the MAC queue, each with its next hop and the number of times that it was queued.
    pending_replies: Vec<(NodeId, RouteReply, u8)>,
    /// `None` without link quality.
    channel: Option<ChannelEstimator>,
    last_broadcast: Seconds,
    /// Until when this node is part of an active route.
    active_until: Seconds,
    duplicate_cache: DuplicateCache,
    counts: Counters,
}

impl Aodv {
    /// Broadcasts after a random jitter, since neighbours that react to one message would collide.
    fn broadcast(&mut self, context: &mut Context<'_>, message: Message) {
        let jitter = self.parameters.broadcast_jitter * context.random().random::<f64>();
        self.delay_message(context, jitter, DelayedMessage::Outgoing(message));
        self.last_broadcast = context.now();
    }

    fn delay_message(
        &mut self,
        context: &mut Context<'_>,
        delay: Seconds,
        message: DelayedMessage,
    ) {
        let index = self
            .delayed
            .iter()
            .position(Option::is_none)
            .unwrap_or_else(|| {
                self.delayed.push(None);
                self.delayed.len() - 1
            });
        self.delayed[index] = Some(message);
        context.set_timer(delay, index as u32);
    }

    /// Keeps the routes that a packet uses alive, in both directions (section 6.2).
    #[inline]
    fn refresh_routes(&mut self, now: Seconds, packet: &PacketInfo, next_hop: Option<NodeId>) {
        self.active_until = now + self.parameters.active_route_timeout;
        let ends = [
            Some(packet.source),
            Some(packet.destination),
            packet.previous,
            next_hop,
        ];
        for node in ends.into_iter().flatten() {
            if let Some(route) = self.table.get_valid(node, now) {
                route.extend(self.active_until);
            }
        }
    }

    /// Returns the next hop of a valid route for `packet`, and refreshes the route's lifetime.
    #[inline]
    fn resolve_next_hop(&mut self, now: Seconds, packet: &PacketInfo) -> Option<Hop> {
        let route = self.table.get_valid(packet.destination, now)?;
        let to = route.next_hop;
        // A reverse route has had no RREP to fill its precursor list.
        if let Some(previous) = packet.previous {
            route.add_precursor(previous);
        }
        self.refresh_routes(now, packet, Some(to));
        Some(Hop {
            to,
            mode: "route",
            reason: "table",
        })
    }

    /// Forwards `packet`, buffers it for route discovery if allowed, or drops it with `cause`.
    fn route_packet(&mut self, context: &mut Context<'_>, packet: Packet, cause: DropCause) {
        let (now, destination) = (context.now(), packet.destination);
        let buffer_deadline = packet.created + context.environment().hold;
        if let Some(hop) = self.resolve_next_hop(now, &packet) {
            if now >= buffer_deadline || context.queue_room() > 0 {
                return context.forward(packet, hop, |_| {});
            }
            self.is_queue_blocked = true;
        } else if packet.hops == 0 || now < buffer_deadline {
            self.start_discovery(context, destination);
        } else {
            return context.discard(packet, cause);
        }
        let until = match packet.hops {
            0 => buffer_deadline.max(packet.created + self.parameters.get_max_discovery_time()),
            _ => buffer_deadline,
        };
        self.buffer.insert(context, packet, until, ());
        self.buffer
            .timer
            .schedule_no_later_than(context, BUFFER_CHECK_INTERVAL);
    }

    /// Forwards the buffered packets that have a route, while the MAC queue has capacity.
    fn flush_buffer(&mut self, context: &mut Context<'_>) {
        let is_buffering_enabled = context.environment().hold > 0.0;
        let cause = if is_buffering_enabled {
            DropCause::HoldExpired
        } else {
            DropCause::NoRoute
        };
        self.buffer.drop_expired(context, cause);
        self.is_queue_blocked = false;
        let mut index = 0;
        while let Some(destination) = self.buffer.get_destination(index) {
            while self.forward_first_buffered(context, destination) {}
            index += 1;
        }
        if !self.buffer.is_empty() {
            self.buffer
                .timer
                .schedule_no_later_than(context, BUFFER_CHECK_INTERVAL);
        }
    }

    /// Returns whether the oldest packet for `destination` has left.
    fn forward_first_buffered(&mut self, context: &mut Context<'_>, destination: NodeId) -> bool {
        let Some(info) = self
            .buffer
            .peek_first(destination)
            .map(|(packet, ())| **packet)
        else {
            return false;
        };
        let Some(hop) = self.resolve_next_hop(context.now(), &info) else {
            self.start_discovery(context, destination);
            return false;
        };
        if !PacketBuffer::<()>::can_release(context) {
            self.is_queue_blocked = true;
            return false;
        }
        if let Some((packet, ())) = self.buffer.take_first(destination) {
            context.forward(packet, hop, |_| {});
        }
        true
    }
}

impl Router for Aodv {
    fn start(&mut self, context: &mut Context<'_>) {
        // Replaces section 6.13's wait after a reboot: the millisecond clock advances faster than
        // RREQs are sent, so these values are newer than any used before the restart.
        self.sequence = (context.now() * 1000.0) as u64 as u32;
        self.request_id = self.sequence;
        self.channel = self
            .parameters
            .link
            .link_quality
            .then(|| ChannelEstimator::new(context.environment().range));
        if self.parameters.hellos {
            let jitter = self.parameters.hello_interval * context.random().random::<f64>();
            self.hello_timer.schedule_no_later_than(context, jitter);
        }
    }

    fn stop(&mut self) -> Vec<Packet> {
        self.buffer.take_all()
    }

    fn handle_timer(&mut self, context: &mut Context<'_>, token: u32) {
        if token < FIRST_RESERVED_TOKEN {
            match self.delayed.get_mut(token as usize).and_then(Option::take) {
                Some(DelayedMessage::Outgoing(message)) => {
                    context.broadcast(|bytes| message.write(bytes))
                }
                Some(DelayedMessage::Incoming(from, request)) => {
                    self.handle_request(context, from, request);
                    self.complete_discoveries(context);
                }
                None => {}
            }
        } else if self.discovery_timer.take_expiry(token) {
            self.process_discovery_timeouts(context);
        } else if self.buffer.timer.take_expiry(token) {
            self.flush_buffer(context);
        } else if self.hello_timer.take_expiry(token) {
            self.handle_hello_timer(context);
        }
    }

    fn handle_control(&mut self, context: &mut Context<'_>, from: NodeId, mut message: &[u8]) {
        self.table.purge_expired(context.now());
        let etx = self.record_frame(context, from);
        match Message::read(&mut message) {
            Some(Message::RouteRequest(request)) => {
                match self.compute_request_delay(context.now(), &request, etx) {
                    Some(delay) => {
                        self.delay_message(context, delay, DelayedMessage::Incoming(from, request))
                    }
                    None => self.handle_request(context, from, request),
                }
            }
            Some(Message::RouteReply(reply)) => self.handle_reply(context, from, reply),
            Some(Message::Error(unreachable)) => self.handle_error(context, from, &unreachable),
            None => {}
        }
        if !self.discoveries.is_empty() {
            self.complete_discoveries(context);
        }
    }

    fn handle_packet(&mut self, context: &mut Context<'_>, packet: Packet, _: &[u8]) {
        if let Some(previous) = packet.previous {
            self.refresh_neighbour(context.now(), previous);
            self.record_frame(context, previous);
            if self.parameters.remember_packets
                && self.duplicate_cache.record_arrival(&packet, 0, 0) == ArrivalKind::Duplicate
            {
                return context.discard(packet, DropCause::Duplicate);
            }
            if self
                .table
                .get_valid(packet.destination, context.now())
                .is_none()
            {
                self.report_no_route(context, previous, packet.destination);
            }
        }
        self.route_packet(context, packet, DropCause::NoRoute);
    }

    fn handle_return(&mut self, context: &mut Context<'_>, packet: Packet, _: &[u8], _: Return) {
        self.route_packet(context, packet, DropCause::LinkFailure);
    }

    fn handle_link(&mut self, context: &mut Context<'_>, report: &LinkReport) {
        let mut replies = self.pending_replies.iter();
        let reply = replies.position(|&(to, ..)| to == report.to && report.packet.is_none());
        let reply = reply.map(|index| self.pending_replies.remove(index));
        let neighbour = self.table.entry(report.to, context.now());
        neighbour.failures = (neighbour.failures + 1) * u32::from(!report.acked);
        if report.acked {
            self.refresh_neighbour(context.now(), report.to);
            if self.is_queue_blocked && context.queue_length() <= 1 {
                self.flush_buffer(context);
            }
            return;
        }
        let channel = self.channel.as_ref();
        let has_fading = channel.is_some_and(ChannelEstimator::has_fading);
        if let Some((to, reply, count)) = reply
            && channel.is_some_and(ChannelEstimator::may_have_fading)
            && count < MAX_REPLY_COUNT
        {
            return self.transmit_reply(context, to, reply, count + 1);
        }
        // Under fading, a failed RREP is no evidence of a unidirectional link.
        if reply.is_some() && self.parameters.blacklist && !has_fading {
            neighbour.blacklisted_until = context.now() + self.parameters.get_blacklist_timeout();
        }
        let etx = self.channel.as_ref().map_or(1.0, |channel| {
            channel.estimate_etx(&neighbour.quality, context.now(), None)
        });
        let is_unusable =
            report.packet.is_some() && f64::from(etx) > self.parameters.link.max_weak_etx;
        if reply.is_some() || is_unusable || neighbour.failures >= self.parameters.link_failures {
            self.handle_link_break(context, report.to);
        }
    }

    fn update_link_quality(&mut self, context: &Context<'_>, report: &LinkReport) -> u8 {
        let Some(channel) = &self.channel else {
            return DEFAULT_ATTEMPT_LIMIT;
        };
        let quality = &mut self.table.entry(report.to, context.now()).quality;
        channel.record_tx_status(quality, context.now(), None, report);
        channel.get_attempt_limit()
    }

    fn handle_arrival(&mut self, context: &mut Context<'_>, packet: &PacketInfo, _: &[u8]) {
        self.refresh_routes(context.now(), packet, None);
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        let counts = &self.counts;
        report("searches", counts.discoveries.into());
        report("failed_searches", counts.failed_discoveries.into());
        report("route_requests", counts.requests.into());
        report("route_replies", counts.replies.into());
        report("route_errors", counts.errors.into());
    }

    fn describe(&self, now: Seconds) -> String {
        let mut routes: Vec<_> = self.table.routes().iter().collect();
        routes.retain(|route| route.is_valid(now));
        routes.sort_by_key(|route| route.destination);
        let mut text = format!(
            "{} routes, {} packets waiting\n",
            routes.len(),
            self.buffer.len()
        );
        for route in routes {
            let _ = writeln!(
                text,
                "node {} via {}, {} hops, sequence {}, {:.2} s left, precursors {:?}",
                route.destination,
                route.next_hop,
                route.hops,
                route
                    .sequence
                    .map_or_else(|| "unknown".into(), |number| number.to_string()),
                route.expires - now,
                route.precursors,
            );
        }
        text
    }
}

//! Route discovery: RREQ and RREP (sections 6.3 to 6.8).

use super::Aodv;
use super::messages::{Message, RouteReply, RouteRequest};
use super::table::{RouteDiscovery, is_newer};
use crate::parts::wire::Wire;
use crate::{Context, DropCause, NodeId, Seconds};

fn to_milliseconds(time: Seconds) -> u32 {
    (time * 1000.0) as u32
}

/// The originator's side.
impl Aodv {
    /// Starts route discovery for `destination`, unless one is in progress.
    pub(super) fn start_discovery(&mut self, context: &mut Context<'_>, destination: NodeId) {
        if self
            .discoveries
            .iter()
            .any(|discovery| discovery.destination == destination)
        {
            return;
        }
        // Section 6.4: the initial TTL is the last known hop count plus TTL_INCREMENT.
        let ttl = match self.table.get(destination).map_or(0, |route| route.hops) {
            0 => self.parameters.ttl_start,
            hops => u32::from(hops) + self.parameters.ttl_increment,
        };
        self.counts.discoveries += 1;
        self.discoveries.push(RouteDiscovery {
            destination,
            ttl,
            network_wide_attempts: 0,
            deadline: context.now(),
        });
        self.process_discovery_timeouts(context);
    }

    /// Sends the RREQs that are due, and ends the discoveries that have no retries left.
    pub(super) fn process_discovery_timeouts(&mut self, context: &mut Context<'_>) {
        // An engine may round a timer down.
        let now = context.now() + 1e-6;
        let mut discoveries = std::mem::take(&mut self.discoveries);
        discoveries.retain_mut(|discovery| {
            discovery.deadline > now || self.advance_discovery(context, discovery, now)
        });
        if let Some(deadline) = discoveries
            .iter()
            .map(|discovery| discovery.deadline)
            .reduce(f64::min)
        {
            self.discovery_timer
                .schedule_no_later_than(context, deadline - context.now());
        }
        self.discoveries = discoveries;
    }

    /// Sends the next RREQ if possible. Returns whether the discovery continues.
    fn advance_discovery(
        &mut self,
        context: &mut Context<'_>,
        discovery: &mut RouteDiscovery,
        now: Seconds,
    ) -> bool {
        let parameters = &self.parameters;
        if discovery.network_wide_attempts > parameters.request_retries {
            self.abort_discovery(context, discovery.destination);
            return false;
        }
        if self.buffer.peek_first(discovery.destination).is_none()
            && discovery.network_wide_attempts > 0
        {
            return false;
        }
        if !self
            .request_limit
            .try_acquire(now, parameters.request_rate_limit)
        {
            discovery.deadline = self.request_limit.until;
            return true;
        }
        let max_ttl = parameters.get_max_ttl(context.environment().hop_limit);
        let mut ttl = discovery.ttl;
        if ttl <= parameters.ttl_threshold && ttl < max_ttl {
            discovery.deadline = now + parameters.get_ring_traversal_time(ttl);
            discovery.ttl += parameters.ttl_increment;
        } else {
            ttl = max_ttl;
            discovery.deadline = now
                + parameters.get_net_traversal_time()
                    * f64::from(1 << discovery.network_wide_attempts);
            discovery.network_wide_attempts += 1;
        }
        self.originate_request(context, discovery.destination, ttl as u8);
        true
    }

    /// Drops the packets older than `routing.hold`. The others start another discovery.
    fn abort_discovery(&mut self, context: &mut Context<'_>, destination: NodeId) {
        self.counts.failed_discoveries += 1;
        let oldest_kept = context.now() - context.environment().hold;
        while self
            .buffer
            .peek_first(destination)
            .is_some_and(|(packet, ())| packet.created <= oldest_kept)
            && let Some((packet, ())) = self.buffer.take_first(destination)
        {
            context.discard(packet, DropCause::NoRoute);
        }
    }

    /// Section 6.3.
    fn originate_request(&mut self, context: &mut Context<'_>, destination: NodeId, ttl: u8) {
        self.sequence = self.sequence.wrapping_add(1);
        self.request_id = self.request_id.wrapping_add(1);
        let parameters = &self.parameters;
        let mut request = RouteRequest {
            flags: RouteRequest::UNKNOWN_SEQUENCE
                | (u8::from(parameters.destination_only) * RouteRequest::DESTINATION_ONLY)
                | (u8::from(parameters.gratuitous_replies) * RouteRequest::GRATUITOUS),
            ttl,
            hops: 0,
            id: self.request_id,
            destination,
            destination_sequence: 0,
            originator: context.id(),
            originator_sequence: self.sequence,
        };
        if let Some(sequence) = self.table.get(destination).and_then(|route| route.sequence) {
            request.set_destination_sequence(sequence);
        }
        self.counts.requests += 1;
        self.broadcast(context, Message::RouteRequest(request));
    }

    /// A route may come from any message, not only from the reply that was asked for.
    pub(super) fn complete_discoveries(&mut self, context: &mut Context<'_>) {
        let (table, now, count) = (&mut self.table, context.now(), self.discoveries.len());
        self.discoveries
            .retain(|discovery| table.get_valid(discovery.destination, now).is_none());
        if self.discoveries.len() < count {
            self.flush_buffer(context);
        }
    }
}

/// Every other node's side.
impl Aodv {
    /// Updates the one-hop route to `neighbour`, unless its link is weak. Returns false if it is blacklisted.
    #[inline]
    fn update_neighbour_route(&mut self, now: Seconds, neighbour: NodeId) -> bool {
        let is_admitted = self.is_link_admitted(neighbour);
        let route = self.table.entry(neighbour, now);
        if now < route.blacklisted_until {
            return false;
        }
        if is_admitted {
            (route.next_hop, route.hops) = (neighbour, 1);
            route.extend(now + self.parameters.active_route_timeout);
        }
        if let Some(hello_deadline) = &mut route.hello_deadline {
            *hello_deadline = now + self.parameters.get_hello_lifetime();
        }
        true
    }

    /// Section 6.5.
    #[inline]
    pub(super) fn handle_request(
        &mut self,
        context: &mut Context<'_>,
        from: NodeId,
        request: RouteRequest,
    ) {
        let now = context.now();
        if self.update_neighbour_route(now, from) && request.originator != context.id() {
            let seen = &mut self.table.entry(request.originator, now).requests;
            if seen.insert(request.id, now, self.parameters.get_path_discovery_time()) {
                self.handle_new_request(context, from, request);
            }
        }
    }

    fn handle_new_request(
        &mut self,
        context: &mut Context<'_>,
        from: NodeId,
        mut request: RouteRequest,
    ) {
        let (now, parameters) = (context.now(), &self.parameters);
        request.hops = request.hops.saturating_add(1);
        let reverse_route = self.table.entry(request.originator, now);
        if !reverse_route.is_valid(now)
            || reverse_route.is_superseded_by(request.originator_sequence, request.hops, now)
        {
            (reverse_route.next_hop, reverse_route.hops) = (from, request.hops);
            reverse_route.update_sequence(request.originator_sequence);
        }
        let round_trip_time = 2.0 * f64::from(request.hops) * parameters.node_traversal_time;
        reverse_route.extend(
            now + (parameters.get_path_discovery_time() - round_trip_time).max(round_trip_time),
        );
        reverse_route.replied_destination = None;

        if request.destination == context.id() {
            return self.reply_as_destination(context, &request);
        }
        if !context.relays()
            || self.reply_as_intermediate(context, from, &request)
            || request.ttl <= 1
        {
            return;
        }
        let known = self
            .table
            .get(request.destination)
            .and_then(|route| route.sequence);
        if let Some(known) = known
            && request
                .get_destination_sequence()
                .is_none_or(|requested| is_newer(known, requested))
        {
            request.set_destination_sequence(known);
        }
        request.ttl -= 1;
        self.counts.requests += 1;
        self.broadcast(context, Message::RouteRequest(request));
    }

    /// Sections 6.1 and 6.6.1.
    fn reply_as_destination(&mut self, context: &mut Context<'_>, request: &RouteRequest) {
        let requested = request.get_destination_sequence();
        self.sequence = requested
            .filter(|&requested| is_newer(requested, self.sequence))
            .unwrap_or(self.sequence);
        let reply = RouteReply {
            hops: 0,
            destination: context.id(),
            destination_sequence: self.sequence,
            originator: request.originator,
            lifetime_ms: to_milliseconds(self.parameters.get_my_route_timeout()),
        };
        self.send_reply(context, reply);
    }

    /// Sections 6.6.2 and 6.6.3. Returns whether the table held a fresh enough route.
    fn reply_as_intermediate(
        &mut self,
        context: &mut Context<'_>,
        from: NodeId,
        request: &RouteRequest,
    ) -> bool {
        let now = context.now();
        let Some(reply) = self.create_reply(now, request.destination, request.originator) else {
            return false;
        };
        let is_stale = request
            .get_destination_sequence()
            .is_some_and(|requested| is_newer(requested, reply.destination_sequence));
        let is_via_sender = self
            .table
            .get(request.destination)
            .is_some_and(|route| route.next_hop == from);
        if request.flags & RouteRequest::DESTINATION_ONLY != 0 || is_stale || is_via_sender {
            return false;
        }
        self.send_reply(context, reply);
        if request.flags & RouteRequest::GRATUITOUS != 0
            && let Some(reply) = self.create_reply(now, request.originator, request.destination)
        {
            self.send_reply(context, reply);
        }
        true
    }

    /// Returns an RREP for `originator` if there is a valid route to `destination`.
    fn create_reply(
        &mut self,
        now: Seconds,
        destination: NodeId,
        originator: NodeId,
    ) -> Option<RouteReply> {
        let route = self.table.get_valid(destination, now)?;
        Some(RouteReply {
            hops: route.hops,
            destination,
            destination_sequence: route.sequence?,
            originator,
            lifetime_ms: to_milliseconds(route.expires - now),
        })
    }

    /// Sends an RREP one hop towards its originator, and updates the precursor lists.
    fn send_reply(&mut self, context: &mut Context<'_>, reply: RouteReply) {
        let now = context.now();
        let forward_hop = self
            .table
            .get(reply.destination)
            .map(|route| route.next_hop);
        let Some(reverse_route) = self.table.get_valid(reply.originator, now) else {
            return;
        };
        reverse_route.extend(now + self.parameters.active_route_timeout);
        reverse_route.replied_destination = Some(reply.destination);
        let to = reverse_route.next_hop;
        if let Some(forward_hop) = forward_hop {
            reverse_route.add_precursor(forward_hop);
            for node in [reply.destination, forward_hop] {
                self.table.entry(node, now).add_precursor(to);
            }
        }
        self.counts.replies += 1;
        self.transmit_reply(context, to, reply, 1);
    }

    /// Queues an RREP for the `count`th time.
    pub(super) fn transmit_reply(
        &mut self,
        context: &mut Context<'_>,
        to: NodeId,
        reply: RouteReply,
        count: u8,
    ) {
        self.pending_replies.push((to, reply, count));
        context.unicast(to, |bytes| Message::RouteReply(reply).write(bytes));
    }

    /// Section 6.7.
    pub(super) fn handle_reply(
        &mut self,
        context: &mut Context<'_>,
        from: NodeId,
        reply: RouteReply,
    ) {
        let now = context.now();
        if reply.destination == reply.originator {
            return self.handle_hello(now, from, &reply);
        }
        if reply.destination == context.id() {
            return;
        }
        let hops = reply.hops.saturating_add(1);
        let route = self.table.entry(reply.destination, now);
        let is_updated = route.is_superseded_by(reply.destination_sequence, hops, now);
        if is_updated {
            (route.next_hop, route.hops) = (from, hops);
            route.sequence = Some(reply.destination_sequence);
            route.expires = now + f64::from(reply.lifetime_ms) / 1000.0;
        }
        self.update_neighbour_route(now, from);
        if reply.originator == context.id() || !context.relays() {
            return;
        }
        // The RFC forwards only an RREP that changes the table, so a second originator would never
        // receive a route that this node already has.
        let reverse_route = self.table.get(reply.originator);
        let is_first = reverse_route.is_some_and(|reverse_route| {
            reverse_route.replied_destination != Some(reply.destination)
        });
        if (is_updated || is_first)
            && let Some(reply) = self.create_reply(now, reply.destination, reply.originator)
        {
            self.send_reply(context, reply);
        }
    }
}

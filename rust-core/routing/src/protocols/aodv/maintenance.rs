//! Route maintenance: Hello messages, link breaks and RERR (sections 6.9 to 6.11).

use std::mem::take;

use super::Aodv;
use super::messages::{Message, RouteReply, Unreachable};
use super::table::Route;
use crate::parts::wire::Wire;
use crate::{Context, NodeId, Seconds};

/// The destinations and precursors of invalidated routes.
#[derive(Default)]
struct InvalidatedRoutes {
    unreachable: Vec<Unreachable>,
    precursors: Vec<NodeId>,
}

impl InvalidatedRoutes {
    fn invalidate(&mut self, route: &mut Route, now: Seconds) {
        route.expires = now;
        if !route.precursors.is_empty() {
            self.unreachable
                .push((route.destination, route.sequence.unwrap_or(0)));
            self.precursors.append(&mut route.precursors);
        }
    }
}

impl Aodv {
    /// Case (i) of section 6.11: the link to a neighbour is gone.
    pub(super) fn handle_link_break(&mut self, context: &mut Context<'_>, neighbour: NodeId) {
        let (now, mut invalidated) = (context.now(), InvalidatedRoutes::default());
        for route in self.table.routes_mut() {
            route.precursors.retain(|&precursor| precursor != neighbour);
            if route.next_hop == neighbour && route.is_valid(now) {
                route.increment_sequence();
                invalidated.invalidate(route, now);
            }
        }
        self.pending_replies.retain(|&(to, ..)| to != neighbour);
        context.recall(neighbour);
        self.send_error(context, invalidated);
    }

    /// Case (ii): `precursor` has sent a packet for which there is no route.
    pub(super) fn report_no_route(
        &mut self,
        context: &mut Context<'_>,
        precursor: NodeId,
        destination: NodeId,
    ) {
        let route = self.table.entry(destination, context.now());
        route.increment_sequence();
        // This restarts the delete period.
        route.expires = context.now();
        route.add_precursor(precursor);
        let invalidated = InvalidatedRoutes {
            unreachable: vec![(destination, route.sequence.unwrap_or(0))],
            precursors: take(&mut route.precursors),
        };
        self.send_error(context, invalidated);
    }

    /// Case (iii): an RERR from a neighbour.
    pub(super) fn handle_error(
        &mut self,
        context: &mut Context<'_>,
        from: NodeId,
        unreachable: &[Unreachable],
    ) {
        let (now, mut invalidated) = (context.now(), InvalidatedRoutes::default());
        for &(destination, sequence) in unreachable {
            if let Some(route) = self.table.get_valid(destination, now)
                && route.next_hop == from
            {
                route.update_sequence(sequence);
                invalidated.invalidate(route, now);
            }
        }
        self.send_error(context, invalidated);
    }

    /// Sends an RERR: by unicast to a single precursor, by broadcast to several.
    fn send_error(&mut self, context: &mut Context<'_>, invalidated: InvalidatedRoutes) {
        let Some(&first) = invalidated.precursors.first() else {
            return;
        };
        for unreachable in invalidated.unreachable.chunks(Message::MAX_UNREACHABLE) {
            if !self
                .error_limit
                .try_acquire(context.now(), self.parameters.error_rate_limit)
            {
                return;
            }
            self.counts.errors += 1;
            let message = Message::Error(unreachable.to_vec());
            if invalidated
                .precursors
                .iter()
                .all(|&precursor| precursor == first)
            {
                context.unicast(first, |bytes| message.write(bytes));
            } else {
                self.broadcast(context, message);
            }
        }
    }

    /// Any frame from a neighbour confirms connectivity, as a Hello does.
    #[inline]
    pub(super) fn refresh_neighbour(&mut self, now: Seconds, neighbour: NodeId) {
        if self.parameters.hellos
            && let Some(hello_deadline) = self
                .table
                .get(neighbour)
                .and_then(|route| route.hello_deadline.as_mut())
        {
            *hello_deadline = now + self.parameters.get_hello_lifetime();
        }
    }

    pub(super) fn handle_hello(&mut self, now: Seconds, from: NodeId, hello: &RouteReply) {
        let until = now + self.parameters.get_hello_lifetime();
        let route = self.table.entry(from, now);
        (route.next_hop, route.hops) = (from, 1);
        route.update_sequence(hello.destination_sequence);
        route.extend(until);
        route.hello_deadline = Some(until);
    }

    /// Runs every HELLO_INTERVAL: breaks the links that timed out, and sends a Hello if there was
    /// no other broadcast.
    pub(super) fn handle_hello_timer(&mut self, context: &mut Context<'_>) {
        let (now, interval) = (context.now(), self.parameters.hello_interval);
        let routes = self.table.routes_mut().iter_mut();
        let timed_out: Vec<_> = routes
            .filter_map(|route| {
                route
                    .hello_deadline
                    .take_if(|at| *at <= now)
                    .map(|_| route.destination)
            })
            .collect();
        for neighbour in timed_out {
            self.handle_link_break(context, neighbour);
        }
        // The margin keeps the last hello, one interval ago, from counting as recent.
        if now < self.active_until && now - self.last_broadcast > 0.99 * interval {
            let hello = RouteReply {
                hops: 0,
                destination: context.id(),
                destination_sequence: self.sequence,
                originator: context.id(),
                lifetime_ms: (self.parameters.get_hello_lifetime() * 1000.0) as u32,
            };
            self.broadcast(context, Message::RouteReply(hello));
        }
        self.hello_timer.schedule_no_later_than(context, interval);
    }
}

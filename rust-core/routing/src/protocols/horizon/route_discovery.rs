//! On-demand route discovery for a buffered packet at a local minimum.
//!
//! A route request is flooded. The destination replies along the lowest-cost reverse path, and so
//! does a node that would be a much better carrier. A reply installs a [`Route`] in each node that
//! it passes.

use rand::RngExt;

use super::message::{Message, RouteReply, RouteRequest};
use super::neighbour_discovery::NeighbourDiscovery;
use super::shared_state::SharedState;
use crate::parts::Timer;
use crate::parts::wire::Wire;
use crate::{Context, NodeId, Seconds, Vec3};

/// How long a request stays in the cache.
const REQUEST_CACHE_TIMEOUT: Seconds = 1.0;
/// The minimum and maximum lifetime of a route. A route to a carrier has the minimum, since another
/// node is soon better.
const ROUTE_LIFETIME_BOUNDS: (Seconds, Seconds) = (0.5, 5.0);
/// A route to the destination expires when the node has moved this fraction of the radio range.
const ROUTE_EXPIRY_DISTANCE: f64 = 0.1;
/// The maximum ETX of a link that a request crosses.
const MAX_REQUEST_LINK_ETX: f64 = 8.0;
/// A broadcast is assumed to be received over links up to this ETX.
const MAX_RELIABLE_LINK_ETX: f64 = 1.5;
/// The rebroadcast delay per unit of the last hop's ETX, so the lowest-cost copy spreads first.
const REBROADCAST_DELAY_PER_ETX: Seconds = 0.004;
/// A node with this many frames in its MAC queue does not rebroadcast requests.
const REBROADCAST_QUEUE_LIMIT: u32 = 8;

/// A routing table entry, installed by a route reply.
#[derive(Clone, Copy, Debug)]
pub(super) struct Route {
    pub next_hop: NodeId,
    /// The distance from the replying node to the destination, in radio ranges.
    pub residual_distance: f64,
    destination: NodeId,
    expires_at: Seconds,
}

/// A route request that this node has originated or received.
struct RequestEntry {
    request: RouteRequest,
    created_at: Seconds,
    /// The next hop of the lowest-cost path to the originator; `None` at the originator.
    reverse_hop: Option<NodeId>,
    /// When the node will process the request; `None` once it has.
    process_at: Option<Seconds>,
    /// The positions of the neighbours from which copies arrived before processing.
    sender_positions: Vec<Vec3>,
    /// The lowest `residual_distance` of the replies so far.
    best_residual_distance: f64,
}

impl RequestEntry {
    fn new(request: RouteRequest, created_at: Seconds) -> Self {
        Self {
            request,
            created_at,
            reverse_hop: None,
            process_at: None,
            sender_positions: Vec::new(),
            best_residual_distance: f64::INFINITY,
        }
    }

    fn send_reply(&mut self, context: &mut Context<'_>, residual_distance: f64) {
        self.best_residual_distance = residual_distance;
        let id = self.request.id;
        if let Some(reverse_hop) = self.reverse_hop {
            let reply = Message::RouteReply(RouteReply {
                id,
                residual_distance,
            });
            context.unicast(reverse_hop, |bytes| reply.write(bytes));
        }
    }

    /// Replies if no neighbour would be a better carrier, and rebroadcasts the request if a
    /// neighbour may have missed it. Returns whether it replied.
    fn process_request(
        &mut self,
        context: &mut Context<'_>,
        shared: &SharedState,
        discovery: &NeighbourDiscovery,
    ) -> bool {
        let (now, mut request) = (context.now(), self.request);
        let (own_position, channel) = (
            discovery.position_filter.estimate.extrapolate(now),
            discovery.get_channel(now),
        );
        let etx = |a: Vec3, b: Vec3| shared.etx_table.get_etx(channel, (a - b).length_squared());
        let squared_distance = (own_position - request.target).length_squared();
        let (mut is_closest, mut has_uncovered_neighbour) = (true, false);
        for neighbour in discovery.neighbours.iter() {
            let position = neighbour.fix.extrapolate(now);
            let is_eligible = neighbour.relays || neighbour.id == request.destination;
            if is_eligible && etx(own_position, position) <= MAX_REQUEST_LINK_ETX {
                is_closest &= (position - request.target).length_squared() > squared_distance;
                has_uncovered_neighbour = has_uncovered_neighbour
                    || self
                        .sender_positions
                        .iter()
                        .all(|&item| etx(item, position) > MAX_RELIABLE_LINK_ETX);
            }
        }
        let residual_distance = squared_distance.sqrt() / context.environment().range;
        let carrier_cost = residual_distance + request.cost / shared.parameters.carried_worth;
        let should_reply = is_closest && carrier_cost < request.reply_threshold;
        if should_reply {
            // A residual distance of 0 is reserved for the destination.
            self.send_reply(context, residual_distance.max(1e-3));
        }
        request.reply_threshold = request.reply_threshold.min(carrier_cost);
        if has_uncovered_neighbour && context.queue_length() < REBROADCAST_QUEUE_LIMIT {
            context.broadcast(|bytes| Message::RouteRequest(request).write(bytes));
        }
        should_reply
    }
}

/// A node's route discovery state, for its own requests and those of others.
pub(super) struct RouteDiscovery {
    /// Expires when [`RouteDiscovery::process_due_requests`] must run.
    pub timer: Timer,
    pub originated_count: u32,
    /// Oldest first.
    request_cache: Vec<RequestEntry>,
    routes: Vec<Route>,
    /// The destinations for which this node originates no request, each with the time at which the
    /// suppression began.
    suppressed_destinations: Vec<(NodeId, Seconds)>,
}

impl RouteDiscovery {
    pub fn new() -> Self {
        Self {
            timer: Timer::new(0),
            originated_count: 0,
            request_cache: Vec::new(),
            routes: Vec::new(),
            suppressed_destinations: Vec::new(),
        }
    }

    #[inline]
    pub fn find_route(&self, destination: NodeId, now: Seconds) -> Option<Route> {
        let is_match = |route: &&Route| route.destination == destination && now < route.expires_at;
        self.routes.iter().find(is_match).copied()
    }

    /// Removes expired requests and routes, and suppressions older than `interval`.
    #[inline]
    pub fn remove_expired(&mut self, now: Seconds, interval: Seconds) {
        self.request_cache
            .retain(|item| now < item.created_at + REQUEST_CACHE_TIMEOUT);
        self.routes.retain(|route| now < route.expires_at);
        self.suppressed_destinations
            .retain(|&(_, start_time)| now < start_time + interval);
    }

    /// Floods a request for a route to `destination` at `target`, or to a carrier within
    /// `reply_threshold` radio ranges of it, unless a rate limit applies or the MAC queue is not
    /// empty.
    pub fn send_request(
        &mut self,
        context: &mut Context<'_>,
        shared: &SharedState,
        destination: NodeId,
        target: Vec3,
        reply_threshold: f64,
    ) {
        if self.request_cache.len() as f64 >= shared.parameters.call_rate * REQUEST_CACHE_TIMEOUT
            || self
                .suppressed_destinations
                .iter()
                .any(|item| item.0 == destination)
            || context.queue_length() > 0
        {
            return;
        }
        let request = RouteRequest {
            id: context.random().random(),
            destination,
            target,
            reply_threshold,
            cost: 0.0,
        };
        context.broadcast(|bytes| Message::RouteRequest(request).write(bytes));
        self.request_cache
            .push(RequestEntry::new(request, context.now()));
        self.suppressed_destinations
            .push((destination, context.now()));
        self.originated_count += 1;
    }

    pub fn handle_request(
        &mut self,
        context: &mut Context<'_>,
        shared: &SharedState,
        discovery: &NeighbourDiscovery,
        from: NodeId,
        mut request: RouteRequest,
    ) {
        if request.destination != context.id() && (!context.relays() || discovery.is_leaving) {
            return;
        }
        let cached = self.find_request(request.id);
        if cached
            .as_ref()
            .is_some_and(|item| item.process_at.is_none())
        {
            return;
        }
        let Some(sender) = discovery.neighbours.find(from) else {
            return;
        };
        let now = context.now();
        let position = sender.fix.extrapolate(now);
        let squared_distance =
            (position - discovery.position_filter.estimate.extrapolate(now)).length_squared();
        let etx = shared
            .etx_table
            .get_etx(discovery.get_channel(now), squared_distance);
        if etx > MAX_REQUEST_LINK_ETX {
            return;
        }
        request.cost += etx;
        if let Some(entry) = cached {
            entry.sender_positions.push(position);
            if request.cost < entry.request.cost {
                (entry.request, entry.reverse_hop) = (request, Some(from));
            }
            return;
        }
        let delay = REBROADCAST_DELAY_PER_ETX * (etx + context.random().random_range(-1.0..1.0));
        self.timer.schedule_no_later_than(context, delay);
        self.request_cache.push(RequestEntry {
            reverse_hop: Some(from),
            process_at: Some(now + delay),
            sender_positions: vec![position],
            ..RequestEntry::new(request, now)
        });
    }

    /// Replies to or rebroadcasts the requests whose delay has elapsed.
    pub fn process_due_requests(
        &mut self,
        context: &mut Context<'_>,
        shared: &SharedState,
        discovery: &NeighbourDiscovery,
    ) {
        let now = context.now();
        for entry in &mut self.request_cache {
            // The tolerance covers hosts that round their timers.
            if entry
                .process_at
                .take_if(|due_time| *due_time < now + 1e-6)
                .is_none()
            {
                continue;
            }
            if entry.request.destination == context.id() {
                entry.send_reply(context, 0.0);
            } else if entry.process_request(context, shared, discovery) {
                self.suppressed_destinations
                    .push((entry.request.destination, now));
            }
        }
        if let Some(due_time) = self
            .request_cache
            .iter()
            .filter_map(|item| item.process_at)
            .reduce(f64::min)
        {
            self.timer.schedule_no_later_than(context, due_time - now);
        }
    }

    /// Installs the route and forwards the reply, if it is the best one to its request so far.
    pub fn handle_reply(
        &mut self,
        context: &mut Context<'_>,
        discovery: &NeighbourDiscovery,
        from: NodeId,
        reply: RouteReply,
    ) {
        let RouteReply {
            id,
            residual_distance,
        } = reply;
        let Some(entry) = self
            .find_request(id)
            .filter(|item| residual_distance < item.best_residual_distance)
        else {
            return;
        };
        entry.send_reply(context, residual_distance);
        let (destination, now) = (entry.request.destination, context.now());
        if residual_distance > 0.0
            && self
                .find_route(destination, now)
                .is_some_and(|item| item.residual_distance == 0.0)
        {
            return;
        }
        let expiry_distance = ROUTE_EXPIRY_DISTANCE * context.environment().range;
        let lifetime = match residual_distance > 0.0 {
            true => ROUTE_LIFETIME_BOUNDS.0,
            false => (expiry_distance / discovery.position_filter.estimate.velocity.length())
                .clamp(ROUTE_LIFETIME_BOUNDS.0, ROUTE_LIFETIME_BOUNDS.1),
        };
        self.routes.retain(|route| route.destination != destination);
        self.routes.push(Route {
            next_hop: from,
            residual_distance,
            destination,
            expires_at: now + lifetime,
        });
    }

    #[inline]
    fn find_request(&mut self, id: u32) -> Option<&mut RequestEntry> {
        self.request_cache
            .iter_mut()
            .rfind(|item| item.request.id == id)
    }
}

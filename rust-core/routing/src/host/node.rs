//! The rules that hold for every protocol on every engine: switching on and off, delivery, and
//! relaying.

use super::receipts::Receipts;
use crate::action_queue::{Action, ActionQueue};
use crate::node_state::{Host, NodeState};
use crate::random::create_stream;
use crate::timers::{Expiry, TimerId, Timers};
use crate::{
    Context, DropCause, Environment, LinkReport, NodeId, Packet, Protocol, Return, Router, Seconds,
};

/// The arguments that every event of a [`Node`] has.
pub struct EventContext<'a> {
    /// The current time.
    pub now: Seconds,
    /// The true state of the nodes.
    pub host: &'a dyn Host,
    /// Receives the actions that the node requests.
    pub actions: &'a mut ActionQueue,
}

impl ActionQueue {
    /// Creates an empty queue for a run of `protocol`.
    pub fn new(protocol: &dyn Protocol, environment: Environment) -> Self {
        Self::with_platform(protocol.platform(), environment)
    }
}

/// One node's router as an engine drives it. It starts switched off.
pub struct Node {
    router: Option<Box<dyn Router>>,
    /// `None` while the node is off, or if its protocol uses no receipt queries.
    receipts: Option<Box<Receipts>>,
    state: NodeState,
}

impl Node {
    /// Creates a node whose frames decode up to `range` metres, and whose random stream comes from `seed` and `id`.
    pub fn new(id: NodeId, is_relay: bool, range: f64, seed: u64) -> Self {
        let random = create_stream(seed, "router", id.into());
        let state = NodeState {
            id,
            is_relay,
            range,
            random,
            timers: Timers::default(),
        };
        Self {
            router: None,
            receipts: None,
            state,
        }
    }

    /// Returns the router, while the node is on.
    pub fn get_router(&self) -> Option<&dyn Router> {
        self.router.as_deref()
    }

    /// Starts a new router, unless the node is on.
    pub fn switch_on(&mut self, call: EventContext<'_>, protocol: &dyn Protocol) {
        if self.router.is_none() {
            self.router = Some(protocol.router());
            self.receipts = protocol
                .uses_receipt_queries(call.actions.environment.profile)
                .then(Box::default);
            self.with_router(call, |router, context| router.start(context));
        }
    }

    /// Drops the buffered packets and returns the router, so that its counters can be read.
    /// The host empties the MAC's queue.
    pub fn switch_off(&mut self, actions: &mut ActionQueue) -> Option<Box<dyn Router>> {
        let mut router = self.router.take()?;
        self.state.timers.cancel_all();
        let copies = self
            .receipts
            .take()
            .into_iter()
            .flat_map(|receipts| receipts.into_packets());
        for packet in router.stop().into_iter().chain(copies) {
            actions.push(Action::Drop(packet, DropCause::NodeOff));
        }
        Some(router)
    }

    /// Handles the expiry of a scheduled timer.
    #[inline]
    pub fn handle_timer(&mut self, call: EventContext<'_>, timer_id: TimerId) {
        match self.state.timers.take_expiry(timer_id) {
            Some(Expiry::Timer { token }) => {
                self.with_router(call, |router, context| router.handle_timer(context, token));
            }
            Some(Expiry::Response(response)) => {
                self.with_router(call, |router, context| {
                    router.handle_answer(context, &response)
                });
            }
            Some(Expiry::ReceiptTimeout) => self.with_receipts(call, |_, receipts, context| {
                if let Some(receipts) = receipts {
                    receipts.expire_copies(context);
                }
            }),
            None => {}
        }
    }

    /// Delivers the result of the node's oldest deferred decision.
    pub fn handle_decision(&mut self, call: EventContext<'_>, next_hop: Option<NodeId>) {
        self.with_router(call, |router, context| {
            router.handle_decision(context, next_hop)
        });
    }

    /// Handles a received control message.
    #[inline]
    pub fn receive_control(&mut self, call: EventContext<'_>, from: NodeId, message: &[u8]) {
        self.with_receipts(call, |router, receipts, context| {
            match (Receipts::parse_message(message), receipts) {
                (Some(parsed), Some(receipts)) => {
                    receipts.handle_message(router, context, from, parsed)
                }
                _ => router.handle_control(context, from, message),
            }
        });
    }

    /// Handles a packet from this node's application.
    #[inline]
    pub fn originate_packet(&mut self, call: EventContext<'_>, packet: Packet) {
        self.route_packet(call, packet, &[]);
    }

    /// Handles a received packet, whose hop count is still that at the sender `from`.
    #[inline]
    pub fn receive_packet(
        &mut self,
        call: EventContext<'_>,
        from: NodeId,
        mut packet: Packet,
        header: &[u8],
    ) {
        packet.info.hops = packet.hops.saturating_add(1);
        packet.info.previous = Some(from);
        if let Some(receipts) = &mut self.receipts {
            receipts.record_packet(&packet);
        }
        self.route_packet(call, packet, header);
    }

    /// Handles the transmit status of a unicast frame. After a failure, call [`Node::handle_unsent_packet`] with
    /// its packet before executing any action.
    #[inline]
    pub fn handle_tx_status(&mut self, call: EventContext<'_>, report: &LinkReport) {
        self.with_receipts(call, |router, receipts, context| {
            let max_attempts = router.update_link_quality(context, report);
            match receipts {
                Some(receipts) => receipts.handle_tx_status(router, context, report, max_attempts),
                None => router.handle_link(context, report),
            }
        });
    }

    /// Handles a forwarded packet that has left the MAC queue unsent.
    pub fn handle_unsent_packet(
        &mut self,
        call: EventContext<'_>,
        packet: Packet,
        header: &[u8],
        reason: Return,
    ) {
        if self.router.is_none() {
            return call.actions.push(Action::Drop(packet, DropCause::NodeOff));
        }
        self.with_receipts(call, |router, receipts, context| match receipts {
            Some(receipts) => {
                receipts.handle_unsent_packet(router, context, packet, header, reason)
            }
            None => router.handle_return(context, packet, header, reason),
        });
    }

    #[inline]
    fn route_packet(&mut self, call: EventContext<'_>, packet: Packet, header: &[u8]) {
        if self.router.is_none() {
            call.actions.rx_power = None;
            call.actions.push(Action::Drop(packet, DropCause::NodeOff));
        } else if packet.destination == self.state.id {
            let info = packet.info;
            call.actions.push(Action::Deliver(packet));
            self.with_router(call, |router, context| {
                router.handle_arrival(context, &info, header)
            });
        } else if self.state.is_relay || packet.source == self.state.id {
            self.with_router(call, |router, context| {
                router.handle_packet(context, packet, header)
            });
        } else {
            call.actions.rx_power = None;
            call.actions.push(Action::Drop(packet, DropCause::NotRelay));
        }
    }

    #[inline]
    fn with_router(
        &mut self,
        call: EventContext<'_>,
        run: impl FnOnce(&mut dyn Router, &mut Context<'_>),
    ) {
        self.with_receipts(call, |router, _, context| run(router, context));
    }

    #[inline]
    fn with_receipts(
        &mut self,
        call: EventContext<'_>,
        run: impl FnOnce(&mut dyn Router, Option<&mut Receipts>, &mut Context<'_>),
    ) {
        let EventContext { now, host, actions } = call;
        if let Some(router) = self.router.as_deref_mut() {
            actions.environment.range = self.state.range;
            let mut context = Context {
                now,
                node: &mut self.state,
                host,
                actions,
            };
            run(router, self.receipts.as_deref_mut(), &mut context);
        }
        actions.rx_power = None;
    }
}

//! A router's view of its node during one event.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::action_queue::{Action, ActionQueue, Frame};
use crate::node_state::{Host, NodeState};
use crate::random::{Stream, create_stream};
use crate::{
    DecisionRequest, DropCause, Environment, Fix, Hop, NodeId, Packet, PacketInfo, Plan, Seconds,
    TimerHandle, Vec3,
};

/// The number of independent GPS errors per second.
const GPS_RATE: f64 = 10.0;

/// The time, the node's own state, the host's named services, and the queue of requested actions.
pub struct Context<'a> {
    pub(crate) now: Seconds,
    pub(crate) node: &'a mut NodeState,
    pub(crate) host: &'a dyn Host,
    pub(crate) actions: &'a mut ActionQueue,
}

/// The node's state.
impl Context<'_> {
    /// Returns the current time.
    #[inline]
    pub fn now(&self) -> Seconds {
        self.now
    }

    /// Returns this node's ID.
    #[inline]
    pub fn id(&self) -> NodeId {
        self.node.id
    }

    /// Returns whether this node forwards other nodes' packets. Its neighbours know that only if it
    /// advertises it.
    #[inline]
    pub fn relays(&self) -> bool {
        self.node.is_relay
    }

    /// Returns the network configuration, with this node's own usable range.
    #[inline]
    pub fn environment(&self) -> &Environment {
        &self.actions.environment
    }

    /// Returns this node's random stream.
    #[inline]
    pub fn random(&mut self) -> &mut Stream {
        &mut self.node.random
    }

    /// Returns this node's kinematic state as its GPS receiver measures it.
    #[inline]
    pub fn fix(&self) -> Fix {
        self.add_gps_noise(self.id(), self.host.get_own_state(self.id(), self.now))
    }

    /// Returns the received power in dBm of the frame that caused this event. It is `None` for other
    /// events, and if the host does not report power.
    #[inline]
    pub fn get_rx_power(&self) -> Option<f32> {
        self.actions.rx_power
    }

    /// Returns the residual energy as a fraction of a full battery; 1 without a battery.
    pub fn energy(&self) -> f64 {
        self.host.get_energy_fraction(self.id(), self.now)
    }

    /// Returns the number of frames in the MAC queue, including those requested during this event.
    pub fn queue_length(&self) -> u32 {
        self.host.get_queue_length(self.id()) + self.actions.get_pending_frame_count()
    }

    /// Returns the number of free slots in the MAC queue.
    pub fn queue_room(&self) -> u32 {
        self.environment()
            .queue_capacity
            .saturating_sub(self.queue_length())
    }

    #[inline]
    fn add_gps_noise(&self, node: NodeId, mut state: Fix) -> Fix {
        let environment = self.environment();
        if environment.gps_noise > 0.0 || environment.gps_velocity_noise > 0.0 {
            // The stream is keyed by node and time, so that every protocol gets the same errors.
            let sample_key = u64::from(node) << 32 | (state.time * GPS_RATE) as u64;
            let mut errors = create_stream(environment.seed, "gps", sample_key);
            let mut draw_error = || Vec3::from([(); 3].map(|()| errors.sample(StandardNormal)));
            state.position += draw_error() * environment.gps_noise;
            state.velocity += draw_error() * environment.gps_velocity_noise;
        }
        state
    }
}

/// The host's named services: information that the papers assume at no cost.
impl Context<'_> {
    /// Looks up the latest kinematic state of `destination` in the location service.
    pub fn locate(&self, destination: NodeId) -> Option<Fix> {
        let Environment {
            location_delay,
            location_interval,
            ..
        } = *self.environment();
        let mut time = (self.now - location_delay).max(0.0);
        if location_interval > 0.0 {
            time = (time / location_interval).floor() * location_interval;
        }
        let state = self.host.get_state(destination, time)?;
        Some(self.add_gps_noise(destination, state))
    }

    /// Returns the position of `node` at `time` in the mission plan. Returns `None` if it will be
    /// absent then, or if it is another node and the plan is not [`Plan::Shared`].
    pub fn planned(&self, node: NodeId, time: Seconds) -> Option<Vec3> {
        let is_known = node == self.id() || self.environment().plan == Plan::Shared;
        is_known
            .then(|| self.host.get_planned_position(node, time))
            .flatten()
    }

    /// Iterates over the relay flags of the mission plan's nodes, by node ID. It is empty unless the
    /// plan is [`Plan::Shared`].
    pub fn roster(&self) -> impl Iterator<Item = bool> {
        let is_known = self.environment().plan == Plan::Shared;
        (0..).map_while(move |node| self.host.is_relay(node).filter(|_| is_known))
    }

    /// Sends `request` to the protocol's [`Platform`](crate::Platform), and returns whether a
    /// roadside unit received it. Any response arrives later, in
    /// [`Router::handle_answer`](crate::Router::handle_answer).
    pub fn query(&mut self, request: &[u8]) -> bool {
        let (id, fix) = (self.id(), self.fix());
        let platform = self.actions.platform.as_mut();
        let response = platform.and_then(|platform| platform.handle_query(id, &fix, request));
        let is_received = response.is_some();
        let response = response.unwrap_or_default();
        self.actions.push(Action::Query {
            bytes: (request.len() + response.bytes.len()) as u32,
        });
        if !response.bytes.is_empty() {
            let wake = self.node.timers.add_response(response.bytes);
            self.actions.push(Action::SetTimer {
                after: response.latency,
                wake,
            });
        }
        is_received
    }
}

/// Actions. Each `write` appends the bytes of the message or header to its argument.
impl Context<'_> {
    /// Broadcasts a control message, once and without an ACK.
    pub fn broadcast(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        let bytes = self.actions.write_bytes(write);
        self.actions.push(Action::Send(Frame {
            to: None,
            bytes,
            data: None,
        }));
    }

    /// Sends a control message to one neighbour, with MAC retransmissions.
    pub fn unicast(&mut self, to: NodeId, write: impl FnOnce(&mut Vec<u8>)) {
        let bytes = self.actions.write_bytes(write);
        self.actions.push(Action::Send(Frame {
            to: Some(to),
            bytes,
            data: None,
        }));
    }

    /// Forwards `packet` with a routing header, or drops it if it has reached the hop limit.
    pub fn forward(&mut self, packet: Packet, hop: Hop, write: impl FnOnce(&mut Vec<u8>)) {
        if packet.hops >= self.environment().hop_limit {
            return self.discard(packet, DropCause::HopLimit);
        }
        let bytes = self.actions.write_bytes(write);
        self.actions.push(Action::Send(Frame {
            to: Some(hop.to),
            bytes,
            data: Some((packet, hop)),
        }));
    }

    /// Drops `packet`.
    pub fn discard(&mut self, packet: Packet, cause: DropCause) {
        self.actions.push(Action::Drop(packet, cause));
    }

    /// Dequeues the frames for `neighbour` that have not been transmitted. Their packets return
    /// through [`Router::handle_return`](crate::Router::handle_return).
    pub fn recall(&mut self, neighbour: NodeId) {
        self.actions.push(Action::DequeueFrames(neighbour));
    }

    /// Asks the caller of the simulation to choose the next hop of `packet` among `candidates`.
    /// The choice arrives at the same simulated time, in
    /// [`Router::handle_decision`](crate::Router::handle_decision). Only a stepped native
    /// simulation supports this.
    pub fn request_decision(
        &mut self,
        packet: PacketInfo,
        candidates: Vec<NodeId>,
        features: Vec<f32>,
    ) {
        self.actions.decision_requests.push_back(DecisionRequest {
            time: self.now,
            node: self.id(),
            packet,
            candidates,
            features,
        });
    }

    /// Schedules a call of [`Router::handle_timer`](crate::Router::handle_timer) with `token`.
    /// Switching the node off cancels all its timers.
    ///
    /// # Panics
    /// If `after` is negative or NaN.
    pub fn set_timer(&mut self, after: Seconds, token: u32) {
        let wake = self.node.timers.make_timer_id(token);
        self.actions.push_timer(after, wake);
    }

    /// Like [`Context::set_timer`], and returns a handle for [`Context::cancel_timer`].
    ///
    /// # Panics
    /// If `after` is negative or NaN.
    pub fn set_cancellable_timer(&mut self, after: Seconds, token: u32) -> TimerHandle {
        let (handle, wake) = self.node.timers.add_cancellable(token);
        self.actions.push_timer(after, wake);
        handle
    }

    pub(crate) fn set_receipt_timer(&mut self, after: Seconds) {
        let timer_id = self.node.timers.make_receipt_timer_id();
        self.actions.push_timer(after, timer_id);
    }

    /// Cancels a timer, and returns whether it was still pending.
    pub fn cancel_timer(&mut self, handle: TimerHandle) -> bool {
        self.node.timers.cancel(handle)
    }
}

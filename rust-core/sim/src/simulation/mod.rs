//! The event loop of the native engine.

mod actions;
mod frame_exchange;
mod node_events;

use std::sync::Arc;

use skyhop_metrics::Recorder;
use skyhop_radio::{Propagation, Rate};
use skyhop_routing::host::{ActionQueue, Node};
use skyhop_routing::{DecisionRequest, NodeId, Protocol, Seconds};
use skyhop_scenario::{Scenario, World};

use crate::channel::Channel;
use crate::event_queues::{MacEventQueue, NodeEventQueue};
use crate::mac::{Contention, Timing};
use crate::node_states::NodeStates;
use crate::spatial_index::SpatialIndex;
use crate::time::{Tick, round_up_to_tick, to_seconds};

/// One run on the native engine. It owns its inputs, is `Send`, and advances only when asked.
///
/// [`Run::start_simulation`](crate::Run::start_simulation) creates one.
pub struct Simulation {
    world: Arc<World>,
    protocol: Box<dyn Protocol>,
    rate: Rate,
    timing: Timing,
    queue_capacity: usize,
    queue_lifetime: Tick,
    max_tx_attempts: u8,
    duration: Seconds,
    end: Tick,

    now: Tick,
    /// The same time as `now`.
    seconds: Seconds,
    /// The events above the MAC. They are many and mostly distant, so they have their own queue.
    node_events: NodeEventQueue,
    /// The events of the frame exchanges in progress.
    mac_events: MacEventQueue,
    index: SpatialIndex,
    channel: Channel,
    contention: Contention,
    states: NodeStates,
    nodes: Vec<Node>,
    actions: ActionQueue,
    recorder: Recorder,

    // Buffers that are reused, so that a frame does not allocate.
    free_buffers: Vec<Vec<u8>>,
    receivers: Vec<(NodeId, i32)>,
}

impl Simulation {
    pub(crate) fn new(
        scenario: &Scenario,
        world: Arc<World>,
        protocol: Box<dyn Protocol>,
        recorder: Recorder,
    ) -> Self {
        let radio = &scenario.radio;
        let rate = radio.get_rate();
        let timing = Timing::new(scenario.compute_slot_microseconds(), rate);
        let nodes = (0..).zip(&world.nodes).map(|(id, node)| {
            let range = radio.compute_usable_range(node.tx_power);
            Node::new(id, node.relay, range, world.seed())
        });
        let mut simulation = Self {
            rate,
            timing,
            queue_capacity: radio.queue as usize,
            queue_lifetime: round_up_to_tick(radio.queue_lifetime),
            max_tx_attempts: radio.attempts,
            duration: scenario.duration,
            end: round_up_to_tick(scenario.duration),
            now: 0,
            seconds: 0.0,
            node_events: NodeEventQueue::default(),
            mac_events: MacEventQueue::default(),
            index: SpatialIndex::default(),
            channel: Channel::new(radio, &world),
            contention: Contention::new(world.seed(), timing.slot),
            states: NodeStates::new(Arc::clone(&world), scenario.energy.clone()),
            nodes: nodes.collect(),
            actions: ActionQueue::new(&*protocol, world.environment.clone()),
            recorder,
            free_buffers: Vec::new(),
            receivers: Vec::new(),
            world,
            protocol,
        };
        simulation.schedule_start();
        simulation
    }

    /// Replaces the scenario's log-distance model for the frames that start from now on.
    pub fn set_propagation(&mut self, propagation: Box<dyn Propagation>) {
        self.channel.set_propagation(propagation);
    }

    /// Returns the time of the last event.
    pub fn get_time(&self) -> Seconds {
        self.seconds
    }

    /// Processes the events before `time`. Stops early, and returns the request, while a router has
    /// deferred a decision.
    pub fn run_until(&mut self, time: Seconds) -> Option<&DecisionRequest> {
        let stop = round_up_to_tick(time).min(self.end);
        while self.actions.get_decision_request().is_none() {
            let (node_time, mac_time) = (
                self.node_events.get_next_time(),
                self.mac_events.get_next_time(),
            );
            let access = self.contention.accesses.get_earliest();
            let now = node_time.min(mac_time).min(access.get_time());
            if now >= stop {
                break;
            }
            (self.now, self.seconds) = (now, to_seconds(now));
            if node_time == now {
                if let Some((event, payload)) = self.node_events.pop() {
                    self.handle_node_event(event, payload);
                }
            } else if mac_time > now {
                self.grant_access(access.get_target_id() as usize);
            } else if let Some(event) = self.mac_events.pop() {
                self.handle_mac_event(event);
            }
        }
        self.actions.get_decision_request()
    }

    /// Runs until a router defers a decision, and returns its request; `None` at the end of the run.
    pub fn run_until_decision(&mut self) -> Option<&DecisionRequest> {
        self.run_until(self.duration)
    }

    /// Resolves the pending decision, at the simulated time of its request. `None` forwards the
    /// packet to no candidate.
    ///
    /// # Panics
    /// If no decision is pending, or `next_hop` is not one of its candidates.
    pub fn resolve_decision(&mut self, next_hop: Option<NodeId>) {
        let request = self
            .actions
            .pop_decision_request()
            .expect("no decision is pending");
        assert!(
            next_hop.is_none_or(|next_hop| request.candidates.contains(&next_hop)),
            "next_hop {next_hop:?} is not among the candidates {:?}",
            request.candidates
        );
        self.call_node(request.node, |node, call| {
            node.handle_decision(call, next_hop)
        });
        self.execute_actions(request.node);
    }

    /// Runs to the end, and returns the recorder for [`Run::compute_outcome`](crate::Run::compute_outcome).
    ///
    /// # Panics
    /// If a router defers a decision.
    pub fn finish(mut self) -> Recorder {
        if let Some(request) = self.run_until_decision() {
            panic!(
                "node {} has deferred a decision: call resolve_decision",
                request.node
            );
        }
        for (id, node) in (0..).zip(&self.nodes) {
            self.recorder
                .record_energy(id, self.states.compute_energy_use(id, self.duration));
            if let Some(router) = node.get_router() {
                self.recorder.record_counters(router);
            }
        }
        self.recorder
    }
}

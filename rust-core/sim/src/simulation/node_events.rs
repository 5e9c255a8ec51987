//! The events above the MAC: motion, switching on and off, traffic and routers' timers.

use skyhop_routing::host::{EventContext, TimerId};
use skyhop_routing::{DropCause, NodeId, Packet, PacketInfo};

use super::Simulation;
use crate::event_queues::Event;
use crate::spatial_index::SpatialIndex;
use crate::time::{MICROSECOND, SECOND, Tick, round_down_to_tick, round_up_to_tick, to_seconds};

/// The interval between rebuilds of the spatial index.
const INDEX_LIFETIME: Tick = 4 * SECOND;
/// Longer than any frame: a node keeps its slot for this long after it has switched off.
const SLOT_RETENTION_TIME: f64 = 1.0;
/// The time resolution of battery depletion.
const BATTERY_RESOLUTION: Tick = 1000 * MICROSECOND;

/// The events, in their order at one instant.
#[derive(Clone, Copy)]
pub(super) enum NodeEvent {
    RebuildIndex,
    /// The payload is the index of the span that ends.
    Off,
    /// The payload is the index of the span that starts.
    On,
    /// A leg ends or a battery may be empty. The payload is the index of the node's span.
    Update,
    /// The payload is the timer's ID.
    Timer,
    /// The payload is the packet's index.
    Send,
}

impl NodeEvent {
    const ALL: [Self; 6] = [
        Self::RebuildIndex,
        Self::Off,
        Self::On,
        Self::Update,
        Self::Timer,
        Self::Send,
    ];
}

impl Simulation {
    pub(super) fn schedule_start(&mut self) {
        self.schedule_event(0, NodeEvent::RebuildIndex, 0, 0);
        (0..self.nodes.len() as NodeId).for_each(|node| self.schedule_span(node, 0));
        self.schedule_packet(0);
    }

    #[inline]
    pub(super) fn schedule_event(
        &mut self,
        time: Tick,
        kind: NodeEvent,
        node: NodeId,
        payload: u64,
    ) {
        if time < self.end {
            self.node_events
                .push(Event::new(time, kind as u8, node), payload);
        }
    }

    #[inline]
    pub(super) fn handle_node_event(&mut self, event: Event, payload: u64) {
        let node = event.get_target_id();
        match NodeEvent::ALL[usize::from(event.get_kind())] {
            NodeEvent::RebuildIndex => self.rebuild_index(),
            NodeEvent::Off => {
                self.switch_off(node);
                self.schedule_span(node, payload as usize + 1);
            }
            NodeEvent::On => self.switch_on(node, payload as usize),
            NodeEvent::Update => self.update_node(node, payload as usize),
            NodeEvent::Timer => {
                self.call_node(node, |node, call| node.handle_timer(call, TimerId(payload)));
                self.execute_actions(node);
            }
            NodeEvent::Send => self.originate_packet(payload as usize),
        }
    }

    fn rebuild_index(&mut self) {
        let period = self.seconds - SLOT_RETENTION_TIME..to_seconds(self.now + INDEX_LIFETIME + 1);
        let index = SpatialIndex::new(&self.world.nodes, period);
        self.channel.clear_far_fields(self.now, |block, busy| {
            self.contention.update_carrier_sense(block, busy, self.now);
        });
        self.channel.apply_index(&self.index, &index, self.seconds);
        self.contention.apply_index(&self.index, &index, |block| {
            self.channel.get_busy_mask(block)
        });
        for (node, slot) in index.iter_members() {
            self.channel
                .set_motion(slot, &self.states.nodes[node as usize].leg);
        }
        self.index = index;
        self.schedule_event(self.now + INDEX_LIFETIME, NodeEvent::RebuildIndex, 0, 0);
    }

    fn schedule_span(&mut self, node: NodeId, index: usize) {
        if let Some(span) = self.world.node(node).on_intervals.get(index) {
            self.schedule_event(
                round_down_to_tick(span.start).max(self.now),
                NodeEvent::On,
                node,
                index as u64,
            );
        }
    }

    fn get_span_end(&self, node: NodeId, index: usize) -> Tick {
        round_up_to_tick(self.world.node(node).on_intervals[index].end)
    }

    fn switch_on(&mut self, node: NodeId, span: usize) {
        if self.states.nodes[node as usize].meter.depleted_at.is_some() {
            return;
        }
        self.schedule_event(
            self.get_span_end(node, span),
            NodeEvent::Off,
            node,
            span as u64,
        );
        self.channel.switch_on(self.index.get_slot(node));
        self.update_node(node, span);
        if self.states.nodes[node as usize].is_on {
            let call = EventContext {
                now: self.seconds,
                host: &self.states,
                actions: &mut self.actions,
            };
            self.nodes[node as usize].switch_on(call, &*self.protocol);
            self.execute_actions(node);
        }
    }

    /// Starts the node's next leg, and schedules the next battery check before it can be depleted.
    fn update_node(&mut self, node: NodeId, span: usize) {
        self.states.advance_node(node, self.seconds, true);
        let leg = self.states.nodes[node as usize].leg;
        self.channel.set_motion(self.index.get_slot(node), &leg);
        let mut next = round_up_to_tick(leg.end_time);
        if let Some(endurance) = self.states.compute_min_endurance(node, self.seconds) {
            if endurance <= 0.0 {
                self.states.nodes[node as usize].meter.depleted_at = Some(self.seconds);
                self.recorder.record_battery_depletion(self.seconds, node);
                return self.switch_off(node);
            }
            next = next.min(self.now + round_up_to_tick(endurance).max(BATTERY_RESOLUTION));
        }
        if next < self.get_span_end(node, span) {
            self.schedule_event(next, NodeEvent::Update, node, span as u64);
        }
    }

    fn switch_off(&mut self, node: NodeId) {
        if !self.states.nodes[node as usize].is_on {
            return;
        }
        self.states.advance_node(node, self.seconds, false);
        let slot = self.index.get_slot(node);
        self.channel.switch_off(slot);
        self.contention.switch_off(slot);
        self.contention.update_carrier_sense(
            slot.block(),
            self.channel.get_busy_mask(slot.block()),
            self.now,
        );
        if let Some(router) = self.nodes[node as usize].switch_off(&mut self.actions) {
            self.recorder.record_counters(&*router);
        }
        self.execute_actions(node);
        for frame in self.states.stations[node as usize].reset() {
            self.drop_frame(node, frame, DropCause::NodeOff);
        }
    }

    #[inline]
    fn schedule_packet(&mut self, index: usize) {
        if let Some(packet) = self.world.packets.get(index) {
            let time = round_down_to_tick(packet.time).min(self.end - 1);
            self.schedule_event(time, NodeEvent::Send, 0, index as u64);
        }
    }

    fn originate_packet(&mut self, index: usize) {
        let packet = self.world.packets[index];
        let flow = self.world.flows[packet.flow as usize];
        let key = self
            .recorder
            .record_send(self.seconds, packet.flow, packet.size);
        let info = PacketInfo {
            source: flow.source,
            destination: flow.destination,
            serial: key,
            size: packet.size,
            created: self.seconds,
            hops: 0,
            previous: None,
        };
        self.call_node(flow.source, |node, call| {
            node.originate_packet(call, Packet::new(key.into(), info))
        });
        self.execute_actions(flow.source);
        self.schedule_packet(index + 1);
    }
}

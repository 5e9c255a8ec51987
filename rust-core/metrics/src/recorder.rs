//! Records the events of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skyhop_routing::{DropCause, Hop, NodeId, Router, Seconds};

use super::copies::{CopyList, CopyListPool, Loss};
use crate::packet_trace::{PacketEventKind, PacketKey, PacketTraceEvent};

/// The recording options: what to record besides the totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extras {
    /// Results per flow, per node and over time.
    pub details: bool,
    /// The packet trace.
    pub trail: bool,
}

/// The content of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameKind {
    /// An application's packet.
    Data,
    /// A routing protocol's message.
    Control,
    /// The MAC's acknowledgement.
    Ack,
}

/// One transmission on the air.
#[derive(Clone, Copy, Debug)]
pub struct Transmission {
    /// The sender.
    pub node: NodeId,
    /// Its content.
    pub kind: FrameKind,
    /// Whether it is for one receiver.
    pub unicast: bool,
    /// Whether the frame has been on the air before.
    pub retry: bool,
    /// The whole frame, from the MAC header to the checksum.
    pub bytes: u32,
    /// The routing bytes in it: all that follows the IP header of a control frame, or the encapsulation
    /// and routing header of a data frame.
    pub routing_bytes: u32,
    /// How long it is on the air.
    pub airtime: Seconds,
}

/// A node's energy use, in joules.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EnergyUse {
    /// The radio's, while sending.
    pub sending: f64,
    /// The radio's, while receiving.
    pub receiving: f64,
    /// The radio's, at other times.
    pub idle: f64,
    /// The motors'.
    pub flight: f64,
}

impl EnergyUse {
    /// Returns the radio's part.
    pub fn get_radio_energy(&self) -> f64 {
        self.sending + self.receiving + self.idle
    }
}

/// One packet's history.
#[derive(Clone, Copy, Debug)]
pub(super) struct PacketRecord {
    pub sent: Seconds,
    pub delay: Option<Seconds>,
    pub flow: u32,
    pub size: u32,
    /// The number of nodes that have it. A lost ACK leaves one at each end of a hop.
    pub copies: i32,
    pub hops: u8,
    /// The drop that counts if no copy arrives.
    pub loss: Option<Loss>,
    /// Its index in the [`CopyListPool`], until it is delivered or has no copy left.
    copy_list: Option<u32>,
}

impl PacketRecord {
    /// Returns `None` if the packet was delivered or is in flight.
    pub fn get_loss_cause(&self) -> Option<DropCause> {
        // With no drop, its last sender took an ACK that was meant for an earlier frame.
        let cause = self.loss.map_or(DropCause::LinkFailure, |loss| loss.cause);
        (self.delay.is_none() && self.copies <= 0).then_some(cause)
    }
}

/// One node's counts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NodeRecord {
    pub frames: u64,
    pub forwards: u64,
    pub energy: EnergyUse,
    pub depleted_at: Option<Seconds>,
}

/// The whole network's counts.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Totals {
    pub airtime: Seconds,
    pub control_bytes: u64,
    pub total_bytes: u64,
    pub control_frames: u64,
    pub unicast_frames: u64,
    pub link_breaks: u64,
    pub duplicates: u64,
}

/// Takes an engine's events and computes every metric.
///
/// A packet starts with one copy, at its source. [`record_reception`](Self::record_reception) adds one, and
/// [`record_ack`](Self::record_ack), [`record_delivery`](Self::record_delivery) and [`record_drop`](Self::record_drop) each
/// end one. It ends as delivered if any copy was, as in flight if a copy is left, and otherwise as
/// dropped with the cause of the copy that made the most hops. A `duplicate` drop counts only if
/// every other dropped copy had reached its next hop.
#[derive(Clone, Debug)]
pub struct Recorder {
    pub(super) warm_up: Seconds,
    pub(super) options: Extras,
    pub(super) packets: Vec<PacketRecord>,
    pub(super) flows: Vec<(NodeId, NodeId)>,
    pub(super) nodes: Vec<NodeRecord>,
    pub(super) totals: Totals,
    pub(super) counters: BTreeMap<&'static str, f64>,
    pub(super) trail: Vec<PacketTraceEvent>,
    copy_lists: CopyListPool,
}

impl Recorder {
    /// A recorder that excludes the packets sent and the frames transmitted before `warm_up`.
    pub fn new(warm_up: Seconds, extras: Extras) -> Self {
        Self {
            warm_up,
            options: extras,
            packets: Vec::new(),
            flows: Vec::new(),
            nodes: Vec::new(),
            totals: Totals::default(),
            counters: BTreeMap::new(),
            trail: Vec::new(),
            copy_lists: CopyListPool::default(),
        }
    }

    /// Declares a flow and returns its index.
    pub fn add_flow(&mut self, source: NodeId, destination: NodeId) -> u32 {
        self.flows.push((source, destination));
        self.flows.len() as u32 - 1
    }

    /// Records that an application has sent `size` bytes on `flow`.
    #[inline]
    pub fn record_send(&mut self, now: Seconds, flow: u32, size: u32) -> PacketKey {
        let key = self.packets.len() as PacketKey;
        let source = self.flows[flow as usize].0;
        self.packets.push(PacketRecord {
            sent: now,
            delay: None,
            flow,
            size,
            copies: 1,
            hops: 0,
            loss: None,
            copy_list: Some(self.copy_lists.allocate_list(source)),
        });
        self.record_trace_event(now, key, source, PacketEventKind::Sent, None, "");
        key
    }

    /// Records that the router of `node` has chosen a next hop.
    #[inline]
    pub fn record_forward(&mut self, now: Seconds, key: PacketKey, node: NodeId, hop: Hop) {
        if let Some(copies) = self.get_copies(key) {
            copies.record_forward(node, hop.to);
        }
        self.record_trace_event(
            now,
            key,
            node,
            PacketEventKind::Forwarded,
            Some(hop),
            hop.reason,
        );
    }

    /// Records that `node` has received a copy, other than a retransmission that its MAC filters.
    #[inline]
    pub fn record_reception(&mut self, now: Seconds, key: PacketKey, node: NodeId) {
        self.packets[key as usize].copies += 1;
        if let Some(copies) = self.get_copies(key) {
            copies.record_reception(node);
        }
        self.record_trace_event(now, key, node, PacketEventKind::Received, None, "");
    }

    /// Records that a sender has received the ACK and released its copy.
    #[inline]
    pub fn record_ack(&mut self, key: PacketKey) {
        if let Some(copies) = self.get_copies(key) {
            copies.record_ack();
        }
        self.decrement_copy_count(key);
    }

    /// Records that a copy has reached the destination's application after `hops` hops.
    #[inline]
    pub fn record_delivery(&mut self, now: Seconds, key: PacketKey, hops: u8) {
        let packet = &mut self.packets[key as usize];
        packet.copies -= 1;
        self.copy_lists.free_list(&mut packet.copy_list);
        let event = if packet.delay.is_none() {
            (packet.delay, packet.hops) = (Some(now - packet.sent), hops);
            PacketEventKind::Delivered
        } else {
            self.totals.duplicates += u64::from(packet.sent >= self.warm_up);
            PacketEventKind::Duplicate
        };
        let destination = self.flows[packet.flow as usize].1;
        self.record_trace_event(now, key, destination, event, None, "");
    }

    /// Records that a copy has been dropped at `node`.
    #[inline]
    pub fn record_drop(&mut self, now: Seconds, key: PacketKey, node: NodeId, cause: DropCause) {
        let copy = self
            .get_copies(key)
            .and_then(|copies| copies.remove_copy(node));
        Loss::new(node, cause, copy).merge_into(&mut self.packets[key as usize].loss);
        self.decrement_copy_count(key);
        self.record_trace_event(now, key, node, PacketEventKind::Dropped, None, cause.name());
    }

    /// Records a transmission.
    #[inline]
    pub fn record_transmission(&mut self, now: Seconds, frame: &Transmission) {
        if now < self.warm_up {
            return;
        }
        let first = !frame.retry && frame.kind != FrameKind::Ack;
        let node = self.get_node_record(frame.node);
        node.frames += 1;
        node.forwards += u64::from(first && frame.kind == FrameKind::Data);
        let totals = &mut self.totals;
        totals.airtime += frame.airtime;
        totals.total_bytes += u64::from(frame.bytes);
        totals.control_bytes += u64::from(frame.routing_bytes);
        totals.control_frames += u64::from(frame.kind == FrameKind::Control);
        totals.unicast_frames += u64::from(first && frame.unicast);
    }

    /// Records that a unicast frame of `node`, with the packet `key` if any, reached the retry limit.
    pub fn record_link_failure(&mut self, now: Seconds, node: NodeId, key: Option<PacketKey>) {
        self.totals.link_breaks += u64::from(now >= self.warm_up);
        if let Some(key) = key {
            if let Some(copies) = self.get_copies(key) {
                copies.record_link_failure(node);
            }
            self.record_trace_event(now, key, node, PacketEventKind::LinkFailed, None, "");
        }
    }

    /// Records that a node has exchanged `bytes` with its protocol's platform.
    pub fn record_query(&mut self, now: Seconds, bytes: u32) {
        if now >= self.warm_up {
            self.totals.control_bytes += u64::from(bytes);
            self.totals.total_bytes += u64::from(bytes);
        }
    }

    /// Adds the counters of a router whose node has switched off or whose run has ended.
    pub fn record_counters(&mut self, router: &dyn Router) {
        router.counters(&mut |name, value| self.add_counter(name, value));
    }

    /// Adds to one of the routers' counters.
    pub fn add_counter(&mut self, name: &'static str, value: f64) {
        *self.counters.entry(name).or_default() += value;
    }

    /// Ends the remaining copies of the packets sent before `time`, for protocols that drop packets
    /// without reporting it.
    pub fn expire_packets(&mut self, time: Seconds, cause: DropCause) {
        let old = self.packets.iter_mut().take_while(|p| p.sent < time);
        for packet in old.filter(|packet| packet.copies > 0) {
            let copies = self.copy_lists.get_list(packet.copy_list);
            for copy in copies.into_iter().flat_map(CopyList::drain_copies) {
                Loss::new(copy.node, cause, Some(copy)).merge_into(&mut packet.loss);
            }
            packet.copies = 0;
            self.copy_lists.free_list(&mut packet.copy_list);
        }
    }

    /// Records that a node's battery has reached its reserve.
    pub fn record_battery_depletion(&mut self, now: Seconds, node: NodeId) {
        self.get_node_record(node).depleted_at = Some(now);
    }

    /// Records the energy use of `node` in the whole run, including the warm-up.
    pub fn record_energy(&mut self, node: NodeId, energy: EnergyUse) {
        self.get_node_record(node).energy = energy;
    }

    #[inline]
    fn get_copies(&mut self, key: PacketKey) -> Option<&mut CopyList> {
        self.copy_lists
            .get_list(self.packets[key as usize].copy_list)
    }

    #[inline]
    fn decrement_copy_count(&mut self, key: PacketKey) {
        let packet = &mut self.packets[key as usize];
        packet.copies -= 1;
        if packet.copies <= 0 {
            self.copy_lists.free_list(&mut packet.copy_list);
        }
    }

    #[inline]
    fn get_node_record(&mut self, node: NodeId) -> &mut NodeRecord {
        if node as usize >= self.nodes.len() {
            self.nodes.resize(node as usize + 1, NodeRecord::default());
        }
        &mut self.nodes[node as usize]
    }

    #[inline]
    fn record_trace_event(
        &mut self,
        time_s: Seconds,
        packet: PacketKey,
        node: NodeId,
        event: PacketEventKind,
        hop: Option<Hop>,
        reason: &'static str,
    ) {
        if self.options.trail {
            let flow = self.packets[packet as usize].flow;
            let (next_hop, mode) = (hop.map(|hop| hop.to), hop.map_or("", |hop| hop.mode).into());
            let reason = reason.into();
            self.trail.push(PacketTraceEvent {
                packet,
                flow,
                time_s,
                node,
                event,
                next_hop,
                mode,
                reason,
            });
        }
    }
}

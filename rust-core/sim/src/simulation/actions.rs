//! Delivers events to routers and executes their actions.

use skyhop_routing::host::{Action, EventContext, Frame, Node};
use skyhop_routing::{DropCause, NodeId, Return};

use super::Simulation;
use super::node_events::NodeEvent;
use crate::mac::{QueuedFrame, get_packet_key};
use crate::time::round_up_to_tick;

impl Simulation {
    /// Delivers one event to a node. [`execute_actions`](Self::execute_actions) must follow before another node is called.
    #[inline]
    pub(super) fn call_node(
        &mut self,
        node: NodeId,
        call: impl FnOnce(&mut Node, EventContext<'_>),
    ) {
        let Self {
            nodes,
            actions,
            states,
            seconds,
            ..
        } = self;
        call(
            &mut nodes[node as usize],
            EventContext {
                now: *seconds,
                host: states,
                actions,
            },
        );
    }

    /// Executes the actions that `node` has requested.
    #[inline]
    pub(super) fn execute_actions(&mut self, node: NodeId) {
        if !self.actions.is_empty() {
            self.drain_actions(node);
        }
    }

    /// Drops a frame, and its packet if it has one.
    pub(super) fn drop_frame(&mut self, node: NodeId, frame: QueuedFrame, cause: DropCause) {
        if let Some(packet) = frame.packet {
            self.recorder
                .record_drop(self.seconds, get_packet_key(&packet), node, cause);
        }
        self.free_buffers.push(frame.bytes);
    }

    fn drain_actions(&mut self, node: NodeId) {
        let now = self.seconds;
        while let Some(action) = self.actions.pop() {
            match action {
                Action::Send(frame) => self.send_frame(node, frame),
                Action::Deliver(packet) => {
                    self.recorder
                        .record_delivery(now, get_packet_key(&packet), packet.hops)
                }
                Action::Drop(packet, cause) => {
                    self.recorder
                        .record_drop(now, get_packet_key(&packet), node, cause)
                }
                Action::DequeueFrames(neighbour) => self.dequeue_frames(node, neighbour),
                Action::SetTimer { after, wake } => {
                    self.schedule_event(
                        self.now + round_up_to_tick(after),
                        NodeEvent::Timer,
                        node,
                        wake.0,
                    );
                }
                Action::Query { bytes } => self.recorder.record_query(now, bytes),
            }
        }
    }

    #[inline]
    fn send_frame(&mut self, node: NodeId, frame: Frame) {
        let mut bytes = self.free_buffers.pop().unwrap_or_default();
        bytes.clear();
        bytes.extend_from_slice(self.actions.get_bytes(frame.bytes));
        let packet = frame.data.map(|(packet, hop)| {
            self.recorder
                .record_forward(self.seconds, get_packet_key(&packet), node, hop);
            packet
        });
        let (to, since) = (frame.to, self.now);
        self.enqueue_frame(
            node,
            QueuedFrame {
                to,
                bytes,
                packet,
                queued_at: since,
                attempts: 0,
                is_received: false,
            },
        );
    }

    fn dequeue_frames(&mut self, node: NodeId, neighbour: NodeId) {
        let recalled = self.states.stations[node as usize].dequeue_frames_for(neighbour);
        for QueuedFrame { bytes, packet, .. } in recalled {
            if let Some(packet) = packet {
                let reason = Return::Recalled(neighbour);
                self.call_node(node, |node, call| {
                    node.handle_unsent_packet(call, packet, &bytes, reason)
                });
            }
            self.free_buffers.push(bytes);
        }
    }
}

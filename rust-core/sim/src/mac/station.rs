//! One node's MAC queue, and the state of its frame exchange.

use std::collections::VecDeque;

use skyhop_metrics::PacketKey;
use skyhop_routing::host::encapsulation::{CONTROL_HEADER_SIZE, DATA_HEADER_SIZE};
use skyhop_routing::{NodeId, Packet};

use crate::time::Tick;

/// The MAC's header and checksum, LLC and IP.
const FRAME_BYTES: u32 = 24 + 4 + 8 + 20;
const UDP_BYTES: u32 = 8;

/// A packet's handle is its key in the recorder.
#[inline]
pub fn get_packet_key(packet: &Packet) -> PacketKey {
    packet.handle() as PacketKey
}

pub struct QueuedFrame {
    /// `None` for a broadcast.
    pub to: Option<NodeId>,
    /// The control message, or the packet's routing header.
    pub bytes: Vec<u8>,
    pub packet: Option<Packet>,
    pub queued_at: Tick,
    pub attempts: u8,
    /// Whether the receiver has decoded it, and so filters a retransmission.
    pub is_received: bool,
}

impl QueuedFrame {
    #[inline]
    pub fn count_routing_bytes(&self) -> u32 {
        let encapsulation = if self.packet.is_some() {
            DATA_HEADER_SIZE
        } else {
            CONTROL_HEADER_SIZE
        };
        encapsulation + self.bytes.len() as u32
    }

    #[inline]
    pub fn count_total_bytes(&self) -> u32 {
        let datagram = self
            .packet
            .as_ref()
            .map_or(0, |packet| UDP_BYTES + packet.size);
        FRAME_BYTES + self.count_routing_bytes() + datagram
    }
}

/// The state of the frame at the head of the queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HeadState {
    #[default]
    QueuedFrame,
    OnAir,
    AwaitingAck,
}

#[derive(Default)]
pub struct Station {
    /// A frame stays at the head until its exchange is over.
    pub queue: VecDeque<QueuedFrame>,
    pub head: HeadState,
    /// The consecutive failed attempts. The count of an expired frame carries over to the next, as in ns-3.
    pub failures: u8,
    /// The node that is receiving this node's ACK.
    pub ack_recipient: Option<NodeId>,
}

impl Station {
    /// Removes the oldest frame that is not being sent, if it was queued before `deadline`.
    #[inline]
    pub fn take_expired(&mut self, deadline: Tick) -> Option<QueuedFrame> {
        let oldest = usize::from(self.head != HeadState::QueuedFrame);
        let expired = self.queue.get(oldest)?.queued_at < deadline;
        expired.then(|| self.queue.remove(oldest)).flatten()
    }

    /// Removes the frames for `neighbour` that have not been transmitted.
    pub fn dequeue_frames_for(&mut self, neighbour: NodeId) -> Vec<QueuedFrame> {
        let is_selected = |frame: &QueuedFrame| frame.to == Some(neighbour) && frame.attempts == 0;
        let mut recalled = Vec::new();
        if self.queue.iter().any(is_selected) {
            for _ in 0..self.queue.len() {
                match self.queue.pop_front() {
                    Some(frame) if is_selected(&frame) => recalled.push(frame),
                    kept => self.queue.extend(kept),
                }
            }
        }
        recalled
    }

    /// Resets all state except an ACK in progress, and returns the queued frames.
    pub fn reset(&mut self) -> VecDeque<QueuedFrame> {
        let fresh = Self {
            ack_recipient: self.ack_recipient,
            ..Self::default()
        };
        std::mem::replace(self, fresh).queue
    }
}

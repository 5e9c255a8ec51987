//! The store-carry-forward packet buffer.

use std::collections::VecDeque;

use super::Timer;
use crate::{Context, DropCause, NodeId, Packet, Seconds};

#[derive(Debug)]
struct BufferedPacket<T> {
    packet: Packet,
    deadline: Seconds,
    state: T,
}

/// Buffered packets by destination, each with a deadline and the protocol's state `T`.
#[derive(Debug)]
pub struct PacketBuffer<T> {
    /// Each queue is in the order of its deadlines.
    queues: Vec<(NodeId, VecDeque<BufferedPacket<T>>)>,
    len: usize,
    /// Expires when the buffered packets should be retried.
    pub timer: Timer,
}

impl<T> Default for PacketBuffer<T> {
    fn default() -> Self {
        Self {
            queues: Vec::new(),
            len: 0,
            timer: Timer::new(254),
        }
    }
}

impl<T> PacketBuffer<T> {
    /// Whether the MAC's queue should take another buffered packet. Half of it stays free for
    /// beacons and passing traffic.
    #[inline]
    pub fn can_release(context: &Context<'_>) -> bool {
        context.queue_room() > context.environment().queue_capacity / 2
    }

    /// How many packets are buffered.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether none is.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Buffers `packet` until `deadline`, or drops it if the buffer is full.
    pub fn insert(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        deadline: Seconds,
        state: T,
    ) {
        if self.len >= context.environment().hold_capacity as usize {
            return context.discard(packet, DropCause::BufferFull);
        }
        let index = self
            .find_queue_index(packet.destination)
            .unwrap_or_else(|| {
                self.queues.push((packet.destination, VecDeque::new()));
                self.queues.len() - 1
            });
        let queue = &mut self.queues[index].1;
        let position = queue.partition_point(|entry| entry.deadline <= deadline);
        let entry = BufferedPacket {
            packet,
            deadline,
            state,
        };
        queue.insert(position, entry);
        self.len += 1;
    }

    /// The `index`th of the destinations that have, or lately had, packets here.
    pub fn get_destination(&self, index: usize) -> Option<NodeId> {
        self.queues.get(index).map(|(destination, _)| *destination)
    }

    /// Returns the earliest-deadline packet for `destination`.
    pub fn peek_first(&mut self, destination: NodeId) -> Option<(&Packet, &mut T)> {
        let index = self.find_queue_index(destination)?;
        let entry = self.queues[index].1.front_mut()?;
        Some((&entry.packet, &mut entry.state))
    }

    /// Removes the earliest-deadline packet for `destination`.
    pub fn take_first(&mut self, destination: NodeId) -> Option<(Packet, T)> {
        self.take_at(destination, 0)
    }

    /// Removes the packet for `destination` at `position` in deadline order.
    pub fn take_at(&mut self, destination: NodeId, position: usize) -> Option<(Packet, T)> {
        let index = self.find_queue_index(destination)?;
        let entry = self.queues[index].1.remove(position)?;
        self.len -= 1;
        Some((entry.packet, entry.state))
    }

    /// Returns the first packet for `destination` whose deadline is at least `time`, with its
    /// position for [`Self::take_at`].
    pub fn find_first_valid_at(
        &self,
        destination: NodeId,
        time: Seconds,
    ) -> Option<(usize, &Packet, &T)> {
        let queue = &self.queues[self.find_queue_index(destination)?].1;
        let position = queue.partition_point(|entry| entry.deadline < time);
        let entry = queue.get(position)?;
        Some((position, &entry.packet, &entry.state))
    }

    /// Drops the packets that have expired, and removes the destinations that have none left.
    pub fn drop_expired(&mut self, context: &mut Context<'_>, cause: DropCause) {
        let now = context.now();
        self.queues.retain_mut(|(_, queue)| {
            let expired = queue
                .iter()
                .take_while(|entry| entry.deadline <= now)
                .count();
            self.len -= expired;
            for entry in queue.drain(..expired) {
                context.discard(entry.packet, cause);
            }
            !queue.is_empty()
        });
    }

    /// Removes every packet.
    pub fn take_all(&mut self) -> Vec<Packet> {
        self.len = 0;
        let entry = self.queues.drain(..).flat_map(|(_, queue)| queue);
        entry.map(|entry| entry.packet).collect()
    }

    fn find_queue_index(&self, destination: NodeId) -> Option<usize> {
        self.queues.iter().position(|(id, _)| *id == destination)
    }
}

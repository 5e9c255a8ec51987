//! Tracks the copies of undelivered packets, to attribute a loss to the copy with the most hops.
//!
//! Engines report nodes, not copies, so a copy is identified by its node and by the order of events.

use skyhop_routing::{DropCause, NodeId};

/// How well a drop explains the loss of its packet, in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// The next hop had received the packet, and only the ACK was lost.
    Superseded,
    /// The node had handled another copy.
    Duplicate,
    /// The copy had no successor.
    Terminal,
}

/// The drop of one copy.
#[derive(Clone, Copy, Debug)]
pub(super) struct Loss {
    pub node: NodeId,
    pub cause: DropCause,
    relevance: Relevance,
    hop_count: u16,
}

impl Loss {
    /// The drop at `node` of `copy`, which is `None` if no copy was tracked there.
    pub fn new(node: NodeId, cause: DropCause, copy: Option<PacketCopy>) -> Self {
        let relevance = match copy.map(|copy| copy.state) {
            None | Some(State::AwaitingAck | State::AckLost) => Relevance::Superseded,
            Some(_) if cause == DropCause::Duplicate => Relevance::Duplicate,
            Some(_) => Relevance::Terminal,
        };
        Self {
            node,
            cause,
            relevance,
            hop_count: copy.map_or(0, |copy| copy.hop_count),
        }
    }

    /// Stores this drop in `best` unless that has a higher relevance or, at equal relevance, more hops.
    pub fn merge_into(self, best: &mut Option<Self>) {
        let get_rank = |loss: Self| (loss.relevance, loss.hop_count);
        if best.is_none_or(|best| get_rank(self) >= get_rank(best)) {
            *best = Some(self);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// No next hop has been reported. ns-3's own protocols never report one.
    Unrouted,
    /// Queued for this next hop, which has not received it.
    Queued(NodeId),
    /// The next hop has received it.
    AwaitingAck,
    /// The next hop has received it, and the MAC has reported a link failure.
    AckLost,
}

/// One node's copy of a packet.
#[derive(Clone, Copy, Debug)]
pub(super) struct PacketCopy {
    pub node: NodeId,
    hop_count: u16,
    state: State,
}

/// The live copies of one packet, ordered by their routers' last events. There are seldom over two.
#[derive(Clone, Debug, Default)]
pub(super) struct CopyList(Vec<PacketCopy>);

impl CopyList {
    #[inline]
    pub fn add_copy(&mut self, node: NodeId, hop_count: u16) {
        self.0.push(PacketCopy {
            node,
            hop_count,
            state: State::Unrouted,
        });
    }

    #[inline]
    pub fn record_forward(&mut self, node: NodeId, next_hop: NodeId) {
        if let Some(index) = self.find_copy(node) {
            let copy = self.move_to_end(index);
            (copy.node, copy.state) = (node, State::Queued(next_hop));
        }
    }

    #[inline]
    pub fn record_reception(&mut self, node: NodeId) {
        let copies = &mut self.0;
        let sender = copies
            .iter()
            .position(|copy| copy.state == State::Queued(node))
            .or_else(|| copies.iter().rposition(|copy| copy.node != node));
        let sender_hop_count = sender.map_or(0, |index| {
            copies[index].state = State::AwaitingAck;
            copies[index].hop_count
        });
        self.add_copy(node, sender_hop_count.saturating_add(1));
    }

    /// An ACK is reported without its node; it nearly always answers the latest reception.
    #[inline]
    pub fn record_ack(&mut self) {
        if !self.0.is_empty() {
            self.0.remove(self.find_awaiting_ack().unwrap_or(0));
        }
    }

    /// The MAC's queue is FIFO, so the failed frame held the oldest copy at `node`.
    pub fn record_link_failure(&mut self, node: NodeId) {
        if let Some(index) = self.0.iter().position(|copy| copy.node == node) {
            let copy = self.move_to_end(index);
            if copy.state == State::AwaitingAck {
                copy.state = State::AckLost;
            }
        }
    }

    pub fn remove_copy(&mut self, node: NodeId) -> Option<PacketCopy> {
        self.find_copy(node).map(|index| self.0.remove(index))
    }

    pub fn drain_copies(&mut self) -> impl Iterator<Item = PacketCopy> {
        self.0.drain(..)
    }

    /// If `node` has no copy, `record_ack` removed it in place of another that awaited an ACK.
    #[inline]
    fn find_copy(&self, node: NodeId) -> Option<usize> {
        let index = self.0.iter().rposition(|copy| copy.node == node);
        index.or_else(|| self.find_awaiting_ack())
    }

    #[inline]
    fn find_awaiting_ack(&self) -> Option<usize> {
        self.0
            .iter()
            .rposition(|copy| copy.state == State::AwaitingAck)
    }

    #[inline]
    fn move_to_end(&mut self, index: usize) -> &mut PacketCopy {
        let last_index = self.0.len() - 1;
        if index < last_index {
            self.0[index..].rotate_left(1);
        }
        &mut self.0[last_index]
    }
}

/// Reuses the lists of finished packets, so that a steady flow allocates nothing.
#[derive(Clone, Debug, Default)]
pub(super) struct CopyListPool {
    lists: Vec<CopyList>,
    free_indices: Vec<u32>,
}

impl CopyListPool {
    /// Returns the index of a list with one copy, at `source`.
    #[inline]
    pub fn allocate_list(&mut self, source: NodeId) -> u32 {
        let index = self.free_indices.pop().unwrap_or_else(|| {
            self.lists.push(CopyList::default());
            self.lists.len() as u32 - 1
        });
        self.lists[index as usize].add_copy(source, 0);
        index
    }

    #[inline]
    pub fn get_list(&mut self, index: Option<u32>) -> Option<&mut CopyList> {
        Some(&mut self.lists[index? as usize])
    }

    /// Frees the list at `index`, if any, and sets `index` to `None`.
    #[inline]
    pub fn free_list(&mut self, index: &mut Option<u32>) {
        if let Some(index) = index.take() {
            self.lists[index as usize].0.clear();
            self.free_indices.push(index);
        }
    }
}

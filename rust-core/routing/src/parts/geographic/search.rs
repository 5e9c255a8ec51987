//! Void recovery by depth-first search, which needs no planar graph and so works in three dimensions
//! and on lossy links; and the backoff that keeps recovery from congesting a partitioned network.

use crate::parts::Candidate;
use crate::parts::wire::{Wire, read, read_all};
use crate::{Context, NodeId, Seconds};

/// The state of a search, in the packet's header.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Search {
    /// The distance from the destination at which greedy forwarding failed.
    pub entry_distance: f64,
    /// The hop count at which the search is abandoned.
    pub hop_limit: u8,
    /// The nodes visited so far. Those that are not dead ends form the path from the entry node.
    visits: Vec<Visit>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Visit {
    node: NodeId,
    is_dead_end: bool,
}

/// The next hop of a search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum SearchStep {
    Advance(NodeId),
    Backtrack(NodeId),
    /// Every reachable node has been visited, or the budget is spent.
    Fail,
}

impl Search {
    /// The most visits that fit in a routing header.
    pub const MAX_VISITS: usize = 40;
    const DEAD_END: u32 = 1 << 31;

    pub fn new(entry_distance: f64, hop_limit: u8) -> Self {
        Self {
            entry_distance,
            hop_limit,
            visits: Vec::new(),
        }
    }

    /// Takes one step at `node`: to the unvisited candidate with the lowest `cost`, or else back along the path.
    pub fn take_step(
        &mut self,
        node: NodeId,
        candidates: &[Candidate],
        max_visits: usize,
        cost: impl Fn(&Candidate) -> f64,
    ) -> SearchStep {
        let index = match self.visits.iter().position(|visit| visit.node == node) {
            Some(index) => index,
            None if self.visits.len() >= max_visits => return SearchStep::Fail,
            None => {
                self.visits.push(Visit {
                    node,
                    is_dead_end: false,
                });
                self.visits.len() - 1
            }
        };
        let is_unvisited =
            |candidate: &&Candidate| self.visits.iter().all(|visit| visit.node != candidate.id);
        if let Some(next) = Candidate::best(candidates.iter().filter(is_unvisited), |candidate| {
            -cost(candidate)
        }) {
            // After a failed backtrack, this node is on the path again.
            self.visits[index].is_dead_end = false;
            return SearchStep::Advance(next.id);
        }
        self.visits[index].is_dead_end = true;
        let is_neighbour = |id: &NodeId| candidates.iter().any(|candidate| candidate.id == *id);
        self.iter_path()
            .rev()
            .find(is_neighbour)
            .map_or(SearchStep::Fail, SearchStep::Backtrack)
    }

    /// Iterates over the path from the entry node.
    pub fn iter_path(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.visits
            .iter()
            .filter(|visit| !visit.is_dead_end)
            .map(|visit| visit.node)
    }
}

impl Wire for Search {
    fn write(&self, bytes: &mut Vec<u8>) {
        (
            self.entry_distance,
            [self.hop_limit, self.visits.len() as u8],
        )
            .write(bytes);
        for visit in &self.visits {
            (visit.node | (u32::from(visit.is_dead_end) * Self::DEAD_END)).write(bytes);
        }
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let (entry_distance, [hop_limit, count]): (f64, [u8; 2]) = read(bytes)?;
        if usize::from(count) > Self::MAX_VISITS {
            return None;
        }
        let read_visit = |_| {
            let word = u32::read(bytes)?;
            Some(Visit {
                node: word & !Self::DEAD_END,
                is_dead_end: word & Self::DEAD_END != 0,
            })
        };
        Some(Self {
            entry_distance,
            hop_limit,
            visits: (0..count).map(read_visit).collect::<Option<_>>()?,
        })
    }
}

/// Tells the nodes on a failed search's path to back off. It travels towards the entry node.
pub(super) struct SearchFailure {
    pub destination: NodeId,
    /// From the entry node to the last node before the receiver.
    pub path: Vec<NodeId>,
}

impl SearchFailure {
    const PREFIX: [u8; 2] = [0xff, 0xad];

    pub fn parse(message: &[u8]) -> Option<Self> {
        let mut bytes = message.strip_prefix(&Self::PREFIX)?;
        Some(Self {
            destination: read(&mut bytes)?,
            path: read_all(bytes).collect(),
        })
    }

    /// Sends the message to the first node of the path that `is_neighbour`, if any.
    pub fn send(&self, context: &mut Context<'_>, is_neighbour: impl Fn(NodeId) -> bool) {
        if let Some(index) = self.path.iter().position(|&node| is_neighbour(node)) {
            context.unicast(self.path[index], |bytes| {
                (Self::PREFIX, self.destination).write(bytes);
                self.path[..index].iter().for_each(|node| node.write(bytes));
            });
        }
    }
}

/// The destinations for which recovery has recently failed at this node.
#[derive(Default)]
pub(super) struct RecoveryBackoff {
    /// The destination, the end of its backoff, and the length of that backoff.
    entries: Vec<(NodeId, Seconds, Seconds)>,
}

impl RecoveryBackoff {
    /// The longest backoff, as a multiple of the first.
    const MAX_FACTOR: f64 = 8.0;

    #[inline]
    pub fn is_active(&self, destination: NodeId, now: Seconds) -> bool {
        self.entries
            .iter()
            .any(|&(id, until, _)| id == destination && now < until)
    }

    /// Suspends recovery for `initial` seconds, or for twice the last backoff if that has just ended.
    pub fn record_failure(&mut self, destination: NodeId, now: Seconds, initial: Seconds) {
        self.entries
            .retain(|&(_, until, length)| now < until + length);
        match self.entries.iter_mut().find(|entry| entry.0 == destination) {
            Some((_, until, _)) if now < *until => {}
            Some((_, until, length)) => {
                *length = (2.0 * *length).min(Self::MAX_FACTOR * initial);
                *until = now + *length;
            }
            None => self.entries.push((destination, now + initial, initial)),
        }
    }
}

//! Loop avoidance: the nodes that recently forwarded a packet.
//!
//! The papers' rules alternate between the best cell and the shortest distance, and one can reverse
//! the other's hop. So a packet does not return to these nodes.

use crate::NodeId;
use crate::parts::{Candidate, Decision};

/// The header extension holds the low 16 bits of this many node IDs, oldest first.
const CAPACITY: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct PathHistory([[u8; 2]; CAPACITY]);

fn encode_short_id(node: NodeId) -> [u8; 2] {
    (node as u16).to_be_bytes()
}

impl PathHistory {
    /// Reads the path history of the packet that node `own_id` is forwarding.
    #[inline]
    pub fn from_decision<L>(own_id: NodeId, decision: &Decision<'_, L>) -> Self {
        let mut short_ids = [encode_short_id(own_id); CAPACITY];
        for (slot, &stored) in short_ids.iter_mut().zip(decision.note.as_chunks().0) {
            *slot = stored;
        }
        Self(short_ids)
    }

    /// Iterates over the candidates that are not in the history.
    #[inline]
    pub fn iter_unvisited<'a, L>(
        self,
        decision: &Decision<'a, L>,
    ) -> impl Iterator<Item = &'a Candidate> + Clone + use<'a, L> {
        let is_visited = move |node| {
            self.0.iter().fold(false, |found, &short_id| {
                found | (short_id == encode_short_id(node))
            })
        };
        decision
            .candidates
            .iter()
            .filter(move |candidate| !is_visited(candidate.id))
    }

    /// Returns the unvisited candidate closest to the destination, if it is closer than this node.
    #[inline]
    pub fn find_closest_unvisited<'a, L>(
        self,
        decision: &Decision<'a, L>,
    ) -> Option<&'a Candidate> {
        let is_closer = |other: &&Candidate| other.remaining < decision.remaining;
        Candidate::best(self.iter_unvisited(decision).filter(is_closer), |_| 0.0)
    }

    /// Appends `own_id` to the header extension of a forwarded packet. Clears the history of a
    /// buffered packet, since the nodes move in the meantime.
    #[inline]
    pub fn update(own_id: NodeId, extension: &mut Vec<u8>, is_forwarded: bool) {
        if !is_forwarded {
            extension.clear();
        } else if !extension.ends_with(&encode_short_id(own_id)) {
            extension.drain(..extension.len().saturating_sub(2 * (CAPACITY - 1)));
            extension.extend_from_slice(&encode_short_id(own_id));
        }
    }
}

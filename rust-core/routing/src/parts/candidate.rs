//! A possible next hop.

use crate::{NodeId, Vec3};

/// A neighbour that is eligible as the next hop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    /// Its node ID.
    pub id: NodeId,
    /// Its index in [`Decision::neighbours`](super::Decision::neighbours).
    pub slot: usize,
    /// Its position, as [`Policy::place`](super::Policy::place) predicted it.
    pub position: Vec3,
    /// Its distance from the destination.
    pub remaining: f64,
}

impl Candidate {
    /// Returns the candidate with the highest score. Ties go to the closest to the destination, then to
    /// the lowest node ID.
    #[inline]
    pub fn best<'a>(
        candidates: impl IntoIterator<Item = &'a Self>,
        mut score: impl FnMut(&Self) -> f64,
    ) -> Option<&'a Self> {
        let mut best = None;
        let mut best_rank = (f64::INFINITY, f64::INFINITY, 0);
        for candidate in candidates {
            let rank = (-score(candidate), candidate.remaining, candidate.id);
            if rank < best_rank {
                (best, best_rank) = (Some(candidate), rank);
            }
        }
        best
    }
}

//! AODV's routing table (sections 6.1 and 6.2 of RFC 3561).

use rustc_hash::FxHashMap;

use crate::parts::LinkQuality;
use crate::{NodeId, Seconds};

/// Returns whether sequence number `a` is newer than `b`, allowing for rollover.
#[inline]
pub(super) fn is_newer(a: u32, b: u32) -> bool {
    (a.wrapping_sub(b) as i32) > 0
}

/// A routing table entry.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    pub destination: NodeId,
    pub next_hop: NodeId,
    /// 0 if there has never been a route.
    pub hops: u8,
    pub sequence: Option<u32>,
    /// The route is valid before this time.
    pub expires: Seconds,
    /// The neighbours that use this node for the destination.
    pub precursors: Vec<NodeId>,
    /// The requests that it has originated.
    pub requests: RequestIdCache,
    /// The destination for which a reply to its last request has been passed on.
    pub replied_destination: Option<NodeId>,
    /// The number of consecutive MAC transmission failures to this node.
    pub failures: u32,
    /// The measurements of the link to it, if it is a neighbour.
    pub quality: LinkQuality,
    /// Requests that it passes on are ignored before this time (section 6.8).
    pub blacklisted_until: Seconds,
    /// If it sends hellos: when the link counts as lost (section 6.9).
    pub hello_deadline: Option<Seconds>,
}

impl Route {
    #[inline]
    pub fn is_valid(&self, now: Seconds) -> bool {
        now < self.expires
    }

    /// Returns whether a route with `sequence` and `hops` replaces this one (section 6.7).
    #[inline]
    pub fn is_superseded_by(&self, sequence: u32, hops: u8, now: Seconds) -> bool {
        self.sequence.is_none_or(|known| {
            is_newer(sequence, known)
                || (sequence == known && (!self.is_valid(now) || hops < self.hops))
        })
    }

    /// Increments the destination sequence number, if it is known (section 6.11).
    pub fn increment_sequence(&mut self) {
        self.sequence = self.sequence.map(|sequence| sequence.wrapping_add(1));
    }

    /// Stores `sequence` unless a newer one is known.
    #[inline]
    pub fn update_sequence(&mut self, sequence: u32) {
        if self.sequence.is_none_or(|known| is_newer(sequence, known)) {
            self.sequence = Some(sequence);
        }
    }

    #[inline]
    pub fn extend(&mut self, until: Seconds) {
        self.expires = self.expires.max(until);
    }

    #[inline]
    pub fn add_precursor(&mut self, neighbour: NodeId) {
        if !self.precursors.contains(&neighbour) {
            self.precursors.push(neighbour);
        }
    }
}

/// An expanding ring search that has had no reply yet.
pub(super) struct RouteDiscovery {
    pub destination: NodeId,
    /// The TTL of the next RREQ.
    pub ttl: u32,
    /// The requests that have gone to the whole network.
    pub network_wide_attempts: u32,
    /// The time at which the last RREQ times out.
    pub deadline: Seconds,
}

/// The ids of one originator's recent requests: the latest, and a bit for each of the 64 up to it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RequestIdCache {
    latest: u32,
    bits: u64,
    until: Seconds,
}

impl RequestIdCache {
    /// Stores RREQ `id` for `lifetime` seconds. Returns whether it is new.
    #[inline]
    pub fn insert(&mut self, id: u32, now: Seconds, lifetime: Seconds) -> bool {
        if now >= self.until {
            (self.latest, self.bits) = (id, 0);
        } else if is_newer(id, self.latest) {
            self.bits = self.bits.unbounded_shl(id.wrapping_sub(self.latest));
            self.latest = id;
        }
        let unseen = 1u64.unbounded_shl(self.latest.wrapping_sub(id)) & !self.bits;
        if unseen != 0 {
            self.bits |= unseen;
            self.until = now + lifetime;
        }
        unseen != 0
    }
}

/// The routes, in an order that does not depend on the hash. Validity is a matter of time, so they
/// need no timers.
pub(super) struct RoutingTable {
    routes: Vec<Route>,
    slots: FxHashMap<NodeId, u32>,
    /// How long an invalid route is remembered.
    delete_period: Seconds,
    next_sweep: Seconds,
}

impl RoutingTable {
    pub fn new(delete_period: Seconds) -> Self {
        Self {
            routes: Vec::new(),
            slots: FxHashMap::default(),
            delete_period,
            next_sweep: 0.0,
        }
    }

    #[inline]
    pub fn get(&mut self, destination: NodeId) -> Option<&mut Route> {
        let slot = *self.slots.get(&destination)?;
        Some(&mut self.routes[slot as usize])
    }

    #[inline]
    pub fn get_valid(&mut self, destination: NodeId, now: Seconds) -> Option<&mut Route> {
        self.get(destination).filter(|route| route.is_valid(now))
    }

    /// The entry for `destination`, which starts as an invalid route.
    #[inline]
    pub fn entry(&mut self, destination: NodeId, now: Seconds) -> &mut Route {
        let slot = match self.slots.get(&destination) {
            Some(&slot) => slot as usize,
            None => self.insert(destination, now),
        };
        &mut self.routes[slot]
    }

    /// Periodically deletes the routes that have been invalid for DELETE_PERIOD.
    #[inline]
    pub fn purge_expired(&mut self, now: Seconds) {
        if now >= self.next_sweep {
            self.next_sweep = now + self.delete_period / 4.0;
            self.delete_before(now - self.delete_period);
        }
    }

    pub fn routes(&self) -> &[Route] {
        &self.routes
    }

    pub fn routes_mut(&mut self) -> &mut [Route] {
        &mut self.routes
    }

    #[cold]
    fn insert(&mut self, destination: NodeId, now: Seconds) -> usize {
        self.slots.insert(destination, self.routes.len() as u32);
        self.routes.push(Route {
            destination,
            expires: now,
            ..Route::default()
        });
        self.routes.len() - 1
    }

    #[cold]
    fn delete_before(&mut self, time: Seconds) {
        for slot in (0..self.routes.len()).rev() {
            if self.routes[slot].expires < time {
                self.slots
                    .remove(&self.routes.swap_remove(slot).destination);
                if let Some(moved) = self.routes.get(slot) {
                    self.slots.insert(moved.destination, slot as u32);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn route_is_superseded_by_newer_sequence_or_fewer_hops() {
        let route = Route {
            hops: 3,
            sequence: Some(u32::MAX),
            expires: 10.0,
            ..Route::default()
        };
        assert!(route.is_superseded_by(0, 9, 5.0), "the numbers wrap");
        assert!(route.is_superseded_by(u32::MAX, 2, 5.0));
        assert!(!route.is_superseded_by(u32::MAX, 3, 5.0));
        assert!(
            route.is_superseded_by(u32::MAX, 9, 10.0),
            "the route has expired"
        );
        assert!(!route.is_superseded_by(u32::MAX - 1, 1, 10.0));
    }

    #[test]
    fn request_id_is_accepted_once_until_expiry() {
        let mut seen = RequestIdCache::default();
        let results = [5, 5, 7, 6, 6, 5, 4].map(|id| seen.insert(id, 1.0, 5.6));
        assert_eq!(results, [true, false, true, true, false, false, true]);
        assert!(seen.insert(5, 7.0, 5.6));
    }
}

//! The neighbour table.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use super::{Beacon, LinkQuality};
use crate::{Fix, LinkReport, NodeId, PacketInfo, Seconds};

/// The protocol's bytes of a stored beacon, as a slice.
///
/// A beacon's receivers share one copy. With a list of neighbours in each beacon, copies of their
/// own would grow with the square of the density.
#[derive(Clone, Debug, Default)]
pub struct Extension(Option<Arc<[u8]>>);

impl Extension {
    /// Keeps `bytes` in the copy that `copy` returns, unless there are none.
    #[inline]
    pub(crate) fn new(bytes: &[u8], copy: impl FnOnce(&[u8]) -> Arc<[u8]>) -> Self {
        Self((!bytes.is_empty()).then(|| copy(bytes)))
    }
}

impl Deref for Extension {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.0.as_deref().unwrap_or_default()
    }
}

/// What a node knows of one neighbour, with the protocol's own state `L`.
#[derive(Clone, Debug, Default)]
#[repr(C)] // What each beacon rewrites stays together, in two cache lines.
pub struct Neighbour<L> {
    /// Its node ID.
    pub id: NodeId,
    /// Whether it forwards other nodes' packets.
    pub relays: bool,
    /// The number of consecutive MAC transmission failures to it.
    pub failures: u32,
    /// Whether too many have, and it has not been heard since.
    pub broken: bool,
    /// Its last beacon's time of arrival, position and velocity (zero if it gave none).
    pub fix: Fix,
    /// The expiry time of the entry.
    pub expires: Seconds,
    /// The protocol's bytes of its last beacon, kept unparsed until a decision needs them.
    pub extension: Extension,
    /// The measurements of the link to it.
    pub quality: LinkQuality,
    /// The protocol's state, which starts from its default and ends with the entry.
    pub link: L,
}

/// A node's neighbours, as a slice in no particular order.
///
/// Receiving beacons is most of a router's work, and in a large network the table is not in the
/// processor's cache. So finding an entry reads at most one other.
#[derive(Clone, Debug)]
pub struct Neighbours<L> {
    entries: Vec<Neighbour<L>>,
    /// By the low byte of an id: 0 if no entry's id has it, else 1 + the likely slot.
    slot_cache: [u8; 256],
    /// The entries' ids, to search when a cached slot is wrong.
    ids: Vec<NodeId>,
}

impl<L> Default for Neighbours<L> {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            slot_cache: [0; 256],
            ids: Vec::new(),
        }
    }
}

impl<L> Neighbours<L> {
    /// Returns the index of neighbour `id` in the slice.
    #[inline]
    pub fn slot(&self, id: NodeId) -> Option<usize> {
        let cached_slot = usize::from(self.slot_cache[id as usize % 256]).checked_sub(1)?;
        if self.entries[cached_slot].id == id {
            return Some(cached_slot);
        }
        self.ids.iter().position(|&other| other == id)
    }

    /// Neighbour `id`.
    #[inline]
    pub fn find(&self, id: NodeId) -> Option<&Neighbour<L>> {
        self.slot(id).map(|slot| &self.entries[slot])
    }

    /// Neighbour `id`.
    #[inline]
    pub fn find_mut(&mut self, id: NodeId) -> Option<&mut Neighbour<L>> {
        self.slot(id).map(|slot| &mut self.entries[slot])
    }

    /// Brings the likely entry of `id` into the processor's cache, and returns it. Nothing depends on
    /// what is read, so the processor does not wait for it.
    #[inline]
    pub fn prefetch(&self, id: NodeId) -> Option<&Neighbour<L>> {
        let cached_slot = usize::from(self.slot_cache[id as usize % 256]);
        let entry = self.entries.get(cached_slot.wrapping_sub(1))?;
        std::hint::black_box((entry.id, entry.extension.0.is_some()));
        Some(entry)
    }

    /// The packet that `report` is about and the neighbour that it was for, if there are both.
    #[inline]
    pub fn of_packet(&mut self, report: &LinkReport) -> Option<(PacketInfo, &mut Neighbour<L>)> {
        Some((report.packet?, self.find_mut(report.to)?))
    }

    /// Records a beacon that is valid for `lifetime`. Returns the entry, and whether it is new.
    #[inline]
    pub fn hear(
        &mut self,
        id: NodeId,
        beacon: &Beacon<'_>,
        now: Seconds,
        lifetime: Seconds,
    ) -> (&mut Neighbour<L>, bool)
    where
        L: Default,
    {
        let slot = self.slot(id).unwrap_or_else(|| self.insert(id));
        let entry = &mut self.entries[slot];
        let is_new = entry.expires <= now;
        if is_new {
            (entry.link, entry.failures) = (L::default(), 0);
            entry.quality = LinkQuality::default();
        }
        entry.relays = beacon.relays;
        entry.broken = false;
        entry.fix = Fix {
            time: now,
            position: beacon.position,
            velocity: beacon.velocity.unwrap_or_default(),
        };
        entry.expires = now + lifetime;
        entry.extension = Extension::new(beacon.extension, |bytes| bytes.into());
        (entry, is_new)
    }

    /// Removes the expired entries. Slots change.
    #[inline]
    pub fn expire(&mut self, now: Seconds) {
        if self.entries.iter().any(|entry| entry.expires <= now) {
            self.remove_expired(now);
        }
    }

    fn remove_expired(&mut self, now: Seconds) {
        for slot in (0..self.entries.len()).rev() {
            if self.entries[slot].expires <= now {
                self.entries.swap_remove(slot);
                self.slot_cache[self.ids.swap_remove(slot) as usize % 256] = 0;
            }
        }
        (0..self.entries.len()).for_each(|slot| self.cache_slot(slot));
    }

    #[cold]
    fn insert(&mut self, id: NodeId) -> usize
    where
        L: Default,
    {
        let slot = self.entries.len();
        self.ids.push(id);
        self.entries.push(Neighbour {
            id,
            ..Neighbour::default()
        });
        self.cache_slot(slot);
        slot
    }

    fn cache_slot(&mut self, slot: usize) {
        self.slot_cache[self.ids[slot] as usize % 256] = (slot + 1).min(255) as u8;
    }
}

impl<L> Deref for Neighbours<L> {
    type Target = [Neighbour<L>];

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.entries
    }
}

impl<L> DerefMut for Neighbours<L> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.entries
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::Vec3;
    use crate::parts::wire::create_seeded_config;

    proptest! {
            #![proptest_config(ProptestConfig { cases: 32, ..create_seeded_config() })]

            /// Up to 400 entries, many of whose ids share a cached slot.
            #[test]
            fn table_matches_reference_map(
                beacons in prop::collection::vec((0..700u32, 1.0..2000.0), 0..900),
            ) {
                let beacon = Beacon {
                    relays: true,
                    is_response: false,
    sequence: 0,
                    position: Vec3::ZERO,
                    velocity: None,
                    extension: &[],
                };
                let (mut table, mut map) = (Neighbours::<()>::default(), BTreeMap::new());
                for (step, (id, lifetime)) in beacons.into_iter().enumerate() {
                    let now = step as f64;
                    map.retain(|_, expires| *expires > now);
                    let (_, is_new) = table.hear(id, &beacon, now, lifetime);
                    prop_assert_eq!(is_new, map.insert(id, now + lifetime).is_none());
                    if step % 50 == 0 {
                        table.expire(now);
                        for id in 0..700 {
                            prop_assert_eq!(table.find(id).map(|entry| &entry.expires), map.get(&id));
                        }
                    }
                }
            }
        }
}

//! Duplicate detection for relayed packets.
//!
//! When only ACKs are lost, the sender tries again although the packet has arrived. Under fading
//! that happens on most long hops, and the copies multiply until they fill the channel.

use crate::PacketInfo;
use crate::random::mix_bits;

/// Whether a packet has been at a node before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrivalKind {
    /// The packet is not in the cache.
    First,
    /// A duplicate: its hop count is too low for it to have left and returned.
    Duplicate,
    /// The packet has returned, possibly through a routing loop.
    Revisit,
}

/// A direct-mapped cache of 128 packets. A new packet may evict any other.
#[derive(Clone, Debug, Default)]
pub struct DuplicateCache {
    /// Keys, ranks and hop counts; empty until the first packet.
    slots: Vec<(u64, u64, u8)>,
}

impl DuplicateCache {
    const INDEX_BITS: u32 = 7;

    /// Records an arrival. It counts as the first unless an earlier one had the same `state` and a
    /// `rank` at most as high.
    #[inline]
    pub fn record_arrival(&mut self, packet: &PacketInfo, state: u64, rank: u64) -> ArrivalKind {
        if self.slots.is_empty() {
            self.slots = vec![(0, 0, 0); 1 << Self::INDEX_BITS];
        }
        let name = u64::from(packet.source) << 32 | u64::from(packet.serial);
        let key = mix_bits(mix_bits(name) ^ state);
        let slot = &mut self.slots[(key >> (64 - Self::INDEX_BITS)) as usize];
        let visit = match *slot {
            (known, best, _) if known != key || rank < best => ArrivalKind::First,
            (.., hops) if packet.hops <= hops.saturating_add(1) => return ArrivalKind::Duplicate,
            _ => ArrivalKind::Revisit,
        };
        *slot = (key, rank, packet.hops);
        visit
    }
}

//! Hop identifiers, for receipt queries and duplicate detection.

use crate::PacketInfo;
use crate::random::mix_bits;

/// A hash that identifies one hop of one packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct HopId(pub u32);

impl HopId {
    /// Returns the ID of the hop over which `packet` was just received.
    #[inline]
    pub fn from_received_packet(packet: &PacketInfo) -> Self {
        Self::new(packet, packet.hops)
    }

    pub fn from_sent_packet(packet: &PacketInfo) -> Self {
        Self::new(packet, packet.hops.saturating_add(1))
    }

    #[inline]
    fn new(packet: &PacketInfo, hops: u8) -> Self {
        let packet_id = u64::from(packet.source) << 32 | u64::from(packet.serial);
        Self(mix_bits(mix_bits(packet_id) ^ u64::from(hops)) as u32)
    }
}

/// A FIFO cache of the latest received hops. No entry is evicted early, since a false NACK would
/// create a duplicate.
#[derive(Default)]
pub(super) struct ReceivedHopCache {
    ids: Vec<u32>,
    oldest_index: usize,
}

impl ReceivedHopCache {
    const CAPACITY: usize = 128;

    #[inline]
    pub fn contains(&self, HopId(hop_id): HopId) -> bool {
        self.ids.contains(&hop_id)
    }

    #[inline]
    pub fn insert(&mut self, HopId(hop_id): HopId) {
        if self.ids.len() < Self::CAPACITY {
            self.ids.push(hop_id);
        } else {
            self.ids[self.oldest_index] = hop_id;
            self.oldest_index = (self.oldest_index + 1) % Self::CAPACITY;
        }
    }
}

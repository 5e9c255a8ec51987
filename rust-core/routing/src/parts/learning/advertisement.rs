//! The maximum Q-values that a node advertises to its neighbours.

use crate::parts::wire::{Wire, read, read_all};
use crate::{NodeId, Seconds};

/// A node's estimate of max Q′ for one destination.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AdvertisedQValue {
    /// No neighbour is closer to the destination.
    Void,
    /// The node's highest Q-value for the destination.
    Value(f64),
}

impl Wire for AdvertisedQValue {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        match *self {
            Self::Void => (1u8, 0.0).write(bytes),
            Self::Value(value) => (0u8, value).write(bytes),
        }
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let (void_flag, value): (u8, f64) = read(bytes)?;
        Some(if void_flag == 0 {
            Self::Value(value)
        } else {
            Self::Void
        })
    }
}

/// A node's advertised values for the destinations that it has recently routed packets to.
#[derive(Clone, Debug, Default)]
pub struct AdvertisementTable(Vec<(NodeId, AdvertisedQValue, Seconds)>);

impl AdvertisementTable {
    /// The maximum length that [`AdvertisementTable::write`] appends.
    pub const MAX_BYTES: usize = 1 + Self::CAPACITY * Self::ENTRY_BYTES;

    const CAPACITY: usize = 16;
    const ENTRY_BYTES: usize = 9;
    const LIFETIME: Seconds = 5.0;

    /// Stores the value for `destination`. A full table evicts its oldest entry.
    #[inline]
    pub fn record(&mut self, destination: NodeId, advertised: AdvertisedQValue, now: Seconds) {
        let entry = (destination, advertised, now);
        if let Some(existing) = self.0.iter_mut().find(|existing| existing.0 == destination) {
            *existing = entry;
        } else if self.0.len() < Self::CAPACITY {
            self.0.push(entry);
        } else if let Some(oldest) = self.0.iter_mut().min_by(|a, b| a.2.total_cmp(&b.2)) {
            *oldest = entry;
        }
    }

    /// Removes the expired entries and appends the others to a beacon.
    #[inline]
    pub fn write(&mut self, now: Seconds, bytes: &mut Vec<u8>) {
        self.0.retain(|entry| now - entry.2 <= Self::LIFETIME);
        bytes.push(self.0.len() as u8);
        for &(destination, advertised, _) in &self.0 {
            (destination, advertised).write(bytes);
        }
    }

    /// Splits `bytes` into the entries of a serialised table and the remainder.
    #[inline]
    pub fn split(mut bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let count = u8::read(&mut bytes)?;
        bytes.split_at_checked(usize::from(count) * Self::ENTRY_BYTES)
    }

    /// Returns the value for `destination` from the serialised table at the start of `bytes`.
    #[inline]
    pub fn find(bytes: &[u8], destination: NodeId) -> Option<AdvertisedQValue> {
        let mut entries = read_all::<(NodeId, AdvertisedQValue)>(Self::split(bytes)?.0);
        entries.find_map(|(id, advertised)| (id == destination).then_some(advertised))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn beacon_lists_16_latest_destinations_of_last_5_seconds() {
        let mut table = AdvertisementTable::default();
        for destination in 0..20 {
            table.record(
                destination,
                AdvertisedQValue::Value(0.5),
                f64::from(destination) / 10.0,
            );
        }
        table.record(19, AdvertisedQValue::Void, 2.0);
        let mut bytes = Vec::new();
        table.write(2.0, &mut bytes);
        assert_eq!(bytes.len(), AdvertisementTable::MAX_BYTES);
        let values = [3, 4, 19].map(|destination| AdvertisementTable::find(&bytes, destination));
        assert_eq!(
            values,
            [
                None,
                Some(AdvertisedQValue::Value(0.5)),
                Some(AdvertisedQValue::Void)
            ]
        );

        bytes.clear();
        table.write(6.9, &mut bytes);
        assert_eq!(bytes, [1, 0, 0, 0, 19, 1, 0, 0, 0, 0]);
    }
}

//! The routing header of data packets.

use super::search::Search;
use crate::parts::perimeter::PerimeterState;
use crate::parts::wire::{Wire, read};
use crate::{NodeId, Vec3};

/// 26 bytes, 51 in perimeter mode, or 32 and 4 per visited node in a search. The policy's header extension follows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Header {
    /// The number of re-routes after a failure.
    pub reroutes: u8,
    /// The number of times that the packet was buffered; at most [`Header::MAX_BUFFER_COUNT`].
    pub buffer_count: u8,
    /// The destination's position at the last location lookup.
    pub destination: Vec3,
    /// The sender's position.
    pub sender: Vec3,
    /// In perimeter mode: its state, and the hop count at which it is abandoned.
    pub perimeter: Option<(PerimeterState, u8)>,
    /// The state of a search around a void.
    pub search: Option<Box<Search>>,
}

impl Header {
    pub const MAX_BUFFER_COUNT: u8 = 7;
    const PERIMETER: u8 = 0x80;
    const SEARCH: u8 = 0x40;

    /// Returns the distance from the destination below which a packet in void recovery leaves it.
    #[inline]
    pub fn get_recovery_distance(&self) -> Option<f64> {
        let perimeter = self
            .perimeter
            .map(|(state, _)| (state.entry - self.destination).length());
        perimeter.or(self.search.as_ref().map(|search| search.entry_distance))
    }

    /// Returns the state and rank of an arrival from `previous`, for the duplicate cache. A
    /// packet takes a link in perimeter mode again only in a traversal, or on a face, that began closer.
    #[inline]
    pub fn get_duplicate_key(&self, previous: NodeId) -> (u64, u64) {
        let buffer_count = u64::from(self.buffer_count);
        self.perimeter.map_or((buffer_count, 0), |(traversal, _)| {
            // Positive floats are ordered as their bits are.
            let bits = |value: f64| u64::from((value as f32).to_bits());
            let entry = (traversal.entry - self.destination).length();
            let state = (u64::from(previous) + 1) << 8 | buffer_count;
            (state, bits(entry) << 32 | bits(1.0 - traversal.face_entry))
        })
    }
}

impl Wire for Header {
    #[inline]
    fn write(&self, bytes: &mut Vec<u8>) {
        let mode = u8::from(self.perimeter.is_some()) * Self::PERIMETER
            + u8::from(self.search.is_some()) * Self::SEARCH;
        [mode | self.buffer_count, self.reroutes].write(bytes);
        (self.destination, self.sender).write(bytes);
        if let Some(traversal) = &self.perimeter {
            traversal.write(bytes);
        }
        if let Some(search) = &self.search {
            search.write(bytes);
        }
    }

    #[inline]
    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let [flags, reroutes] = read(bytes)?;
        Some(Self {
            reroutes,
            buffer_count: flags & Self::MAX_BUFFER_COUNT,
            destination: read(bytes)?,
            sender: read(bytes)?,
            perimeter: match flags & Self::PERIMETER {
                0 => None,
                _ => Some(read(bytes)?),
            },
            search: match flags & Self::SEARCH {
                0 => None,
                _ => Some(Box::new(read(bytes)?)),
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::parts::wire::{assert_round_trip, assert_round_trip_if_valid, create_seeded_config};

    #[test]
    fn perimeter_mode_extends_the_header_to_51_bytes() {
        let mut header = Header {
            reroutes: 15,
            buffer_count: 5,
            ..Header::default()
        };
        let bytes = assert_round_trip(&header);
        assert_eq!((bytes[0], bytes[1], bytes.len()), (5, 15, 26));
        let traversal = PerimeterState {
            entry: Vec3::new(1.0, 2.0, 3.0),
            face_entry: 0.25,
            first_edge: (7, 70_000),
        };
        header.perimeter = Some((traversal, 200));
        let bytes = assert_round_trip(&header);
        assert_eq!((bytes[0], bytes.len()), (0x85, 51));
    }

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn every_parsed_header_survives_a_round_trip(bytes: Vec<u8>) {
            assert_round_trip_if_valid::<Header>(&bytes);
        }
    }
}

//! Traj-Q-GPSR's beacon extension: node status, trajectory, advertised Q-values and neighbour list.

use crate::parts::learning::AdvertisementTable;
use crate::parts::wire::{Fraction, read, read_all};
use crate::parts::{Beacon, MAX_MESSAGE_BYTES};
use crate::{Fix, NodeId, Seconds, Vec3, wire_struct};

pub(super) const MAX_TRAJECTORY_POINTS: usize = 20;
const POINT_BYTES: usize = 12;

/// The number of neighbour records that fit with the longest trajectory and a full advertisement
/// table.
pub(super) const MAX_ADVERTISED_NEIGHBOURS: usize = (MAX_MESSAGE_BYTES
    - Beacon::FIXED_BYTES
    - (NodeStatus::BYTES
        + 1
        + MAX_TRAJECTORY_POINTS * POINT_BYTES
        + AdvertisementTable::MAX_BYTES))
    / NeighbourRecord::BYTES;

wire_struct! {
    /// The fields of the paper's Table 3 that a plain beacon lacks.
    pub(super) struct NodeStatus {
        pub degree: u8,
        pub queue_length: u8,
        pub energy: Fraction,
    }
}

impl NodeStatus {
    const BYTES: usize = 4;
}

wire_struct! {
    /// The state of one of the sender's neighbours at the time of the beacon.
    pub(super) struct NeighbourRecord {
        pub id: NodeId,
        pub position: Vec3,
        pub velocity: Vec3,
        pub status: NodeStatus,
    }
}

impl NeighbourRecord {
    const BYTES: usize = 28 + NodeStatus::BYTES;
}

/// A parsed view of a stored extension: [`NodeStatus`], the point count, the trajectory points, the
/// advertised Q-values and the neighbour records.
pub(super) struct Hello<'a> {
    pub status: NodeStatus,
    /// Planned positions at equal intervals. They are relative to the beacon's position, so they
    /// have the same GPS error.
    trajectory: &'a [[u8; POINT_BYTES]],
    pub advertisements: &'a [u8],
}

impl<'a> Hello<'a> {
    #[inline]
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let (status, point_count): (NodeStatus, u8) = read(&mut bytes)?;
        let (trajectory, advertisements) =
            bytes.split_at_checked(usize::from(point_count) * POINT_BYTES)?;
        Some(Self {
            status,
            trajectory: trajectory.as_chunks().0,
            advertisements,
        })
    }

    #[inline]
    pub fn iter_neighbours(&self) -> impl Iterator<Item = NeighbourRecord> + use<'a> {
        read_all(AdvertisementTable::split(self.advertisements).map_or(&[][..], |(_, rest)| rest))
    }

    /// Returns the sender's motion at `time`, interpolated between trajectory points (equation 17)
    /// and extrapolated linearly after the last.
    #[inline(always)]
    pub fn predict_motion(&self, beacon: &Fix, step: Seconds, time: Seconds) -> Option<Fix> {
        let rate = 1.0 / step;
        let steps = (time - beacon.time) * rate;
        let Some(last_index) = self.trajectory.len().checked_sub(1) else {
            return Some(Fix {
                time,
                position: beacon.extrapolate(time),
                velocity: beacon.velocity,
            });
        };
        let segment = usize::from(steps as u8).min(last_index);
        let point = |index: usize| read::<Vec3>(&mut &self.trajectory[index][..]);
        let start = segment.checked_sub(1).map_or(Some(Vec3::ZERO), point)?;
        let displacement = point(segment)? - start;
        Some(Fix {
            time,
            position: beacon.position + start + displacement * (steps - segment as f64),
            velocity: displacement * rate,
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::parts::wire::{
        Wire, assert_round_trip, assert_round_trip_if_valid, create_seeded_config,
    };

    #[test]
    fn prediction_interpolates_trajectory_and_extrapolates_last_segment() {
        let status = NodeStatus {
            degree: 1,
            queue_length: 2,
            energy: Fraction(1.0),
        };
        let record = NeighbourRecord {
            id: 7,
            position: Vec3::X,
            velocity: Vec3::Y,
            status,
        };
        assert_eq!(assert_round_trip(&record).len(), NeighbourRecord::BYTES);
        // 10 m east, then 10 m north; no advertised values; one neighbour.
        let mut bytes = assert_round_trip(&(status, 2u8));
        (Vec3::new(10.0, 0.0, 0.0), Vec3::new(10.0, 10.0, 0.0)).write(&mut bytes);
        (0u8, record).write(&mut bytes);

        let hello = Hello::parse(&bytes).unwrap();
        assert_eq!(hello.iter_neighbours().collect::<Vec<_>>(), [record]);
        let beacon = Fix {
            time: 4.0,
            position: Vec3::new(100.0, 0.0, 0.0),
            velocity: Vec3::new(20.0, 0.0, 0.0),
        };
        let predict_at = |time| hello.predict_motion(&beacon, 0.5, time).unwrap();
        assert_eq!(predict_at(4.25).position, Vec3::new(105.0, 0.0, 0.0));
        assert_eq!(predict_at(4.75).position, Vec3::new(110.0, 5.0, 0.0));
        assert_eq!(predict_at(6.0).position, Vec3::new(110.0, 30.0, 0.0));
        assert_eq!(predict_at(6.0).velocity, Vec3::new(0.0, 20.0, 0.0));
    }

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn arbitrary_bytes_yield_finite_positions_or_none(
            point_count in 0..4u8, rest: Vec<u8>, time in 0.0..10.0,
        ) {
            assert_round_trip_if_valid::<NeighbourRecord>(&rest);
            let bytes = [&[0, 0, 0, 0, point_count], &rest[..]].concat();
            if let Some(hello) = Hello::parse(&bytes) {
                let motion = hello.predict_motion(&Fix::default(), 0.2, time);
                let positions = hello.iter_neighbours().map(|record| record.position);
                let mut positions = positions.chain(motion.map(|motion| motion.position));
                prop_assert!(positions.all(|position| position.is_finite()));
            }
        }
    }
}

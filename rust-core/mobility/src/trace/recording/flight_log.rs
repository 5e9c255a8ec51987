//! What the autopilots' logs share: binary fields, and the choice among position messages.

use super::Recording;
use crate::clock::Clock;
use crate::statistics::compute_quantile;
use crate::trace::datum::Datum;
use crate::trajectory::Waypoint;

/// The type of a little-endian field.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Unsigned,
    Signed,
    Float,
}

/// A numeric field of a binary message.
#[derive(Clone, Copy)]
pub(super) struct BinaryField {
    pub offset: usize,
    pub size: usize,
    pub encoding: Encoding,
}

impl BinaryField {
    /// Returns `None` if `payload` is too short, or the field is longer than a number.
    pub fn read_value(self, payload: &[u8]) -> Option<f64> {
        let mut bytes = [0; 8];
        bytes
            .get_mut(..self.size)?
            .copy_from_slice(payload.get(self.offset..)?.get(..self.size)?);
        let (bits, unused_bits) = (u64::from_le_bytes(bytes), 64 - 8 * self.size as u32);
        Some(match (self.encoding, self.size) {
            (Encoding::Unsigned, _) => bits as f64,
            (Encoding::Signed, _) => ((bits << unused_bits).cast_signed() >> unused_bits) as f64,
            (Encoding::Float, 4) => f32::from_bits(bits as u32).into(),
            (Encoding::Float, _) => f64::from_bits(bits),
        })
    }
}

/// The positions of a log, on the clock that counts from the autopilot's boot.
#[derive(Default)]
pub(super) struct FlightLog {
    /// The estimator's positions in degrees.
    pub estimated: Vec<Waypoint>,
    pub gps: Vec<Waypoint>,
    /// The estimator's positions in metres.
    pub local: Vec<Waypoint>,
    /// Per GPS fix, its Unix time minus its time since boot.
    pub utc_offsets: Vec<f64>,
    /// The bytes that belong to no complete message.
    pub skipped_bytes: usize,
}

impl FlightLog {
    /// Takes the first of the estimated, GPS and local positions that the log has.
    pub fn into_recording(self) -> Recording {
        let (mut points, source, is_local) = if !self.estimated.is_empty() {
            (self.estimated, "the estimated global position", false)
        } else if !self.gps.is_empty() {
            (self.gps, "the GPS fixes", false)
        } else if !self.local.is_empty() {
            (self.local, "the estimated local position", true)
        } else {
            (Vec::new(), "its GPS and position messages", false)
        };
        let clock = if self.utc_offsets.is_empty() {
            Clock::Elapsed
        } else {
            Clock::Dated { zone: Some(0.0) }
        };
        let utc_offset = compute_quantile(self.utc_offsets.into_iter(), 0.5);
        points.iter_mut().for_each(|point| point.time += utc_offset);
        let note = format!(
            "{} bytes are truncated or corrupted and were skipped",
            self.skipped_bytes
        );
        Recording {
            tracks: vec![(String::new(), points)],
            is_local,
            clock,
            datum: if is_local {
                Datum::Ground
            } else {
                Datum::SeaLevel
            },
            source,
            notes: (self.skipped_bytes > 0)
                .then_some(note)
                .into_iter()
                .collect(),
        }
    }
}

//! The thresholds and timing of 802.11p on a 10 MHz channel.

/// The minimum power in dBm at which a receiver detects a preamble.
pub const DETECTION_DBM: f64 = -82.0;
/// The fraction of [`DETECTION_DBM`] that rounding may take from a frame at exactly the range.
pub const DETECTION_TOLERANCE: f64 = 2e-6;
/// The minimum SINR in dB at which a receiver detects a preamble.
pub const DETECTION_SINR_DB: f64 = 4.0;
/// The total power in dBm above which the medium is busy: -82 dBm scaled to 10 MHz.
pub const CARRIER_SENSE_DBM: f64 = -85.0103;
/// The power in dBm below which a signal is ignored: -101 dBm scaled to 10 MHz.
pub const SENSITIVITY_DBM: f64 = -104.0103;
/// Thermal noise in dBm, in 10 MHz at 290 K with a noise figure of 7 dB.
pub const NOISE_DBM: f64 = -96.976;
/// The channel width in hertz.
pub const CHANNEL_WIDTH: f64 = 10e6;

/// The slot time of coverage class 0, in microseconds.
const BASE_SLOT_MICROSECONDS: u32 = 13;
/// The increase of the slot time per coverage class, in microseconds.
const COVERAGE_CLASS_MICROSECONDS: u32 = 3;
const LIGHT_METRES_PER_MICROSECOND: f64 = 299.792_458;

/// Returns the slot time in microseconds of the lowest coverage class whose ACK timeout admits a
/// link of `link_length` metres. The timeout has one slot for the round trip.
pub fn compute_slot_microseconds(link_length: f64) -> u32 {
    let round_trip = 2.0 * link_length / LIGHT_METRES_PER_MICROSECOND;
    let excess = (round_trip.ceil() as u32).saturating_sub(BASE_SLOT_MICROSECONDS);
    BASE_SLOT_MICROSECONDS + excess.next_multiple_of(COVERAGE_CLASS_MICROSECONDS)
}

/// Returns the length in metres of the longest link whose ACKs arrive before their timeout.
pub fn compute_max_link_length(slot_microseconds: u32) -> f64 {
    f64::from(slot_microseconds) * LIGHT_METRES_PER_MICROSECOND / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slot_time_covers_the_round_trip_in_steps_of_three_microseconds() {
        // The round trips take 1.7, 12.995, 13.002 and 20.01 µs.
        let slots = [250.0, 1948.0, 1949.0, 3000.0].map(compute_slot_microseconds);
        assert_eq!(slots, [13, 13, 16, 22]);
    }
}

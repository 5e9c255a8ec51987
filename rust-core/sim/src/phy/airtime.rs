//! The airtime of a frame.

use skyhop_radio::Rate;

use crate::time::{MICROSECOND, Tick};

/// The time that a receiver needs to detect a preamble.
pub const PREAMBLE_DETECTION: Tick = 4 * MICROSECOND;
pub const PREAMBLE: Tick = 32 * MICROSECOND;
pub const PREAMBLE_AND_HEADER: Tick = 40 * MICROSECOND;

/// ns-3 rounds a payload up to 4 µs, not to the standard's symbol of 8 µs.
const SYMBOL_DURATION: Tick = 4 * MICROSECOND;
const SERVICE_AND_TAIL_BITS: u32 = 22;

#[inline]
fn get_bits_per_symbol(rate: Rate) -> u32 {
    rate.get_bit_rate() as u32 / 250_000
}

#[inline]
pub fn compute_airtime(rate: Rate, bytes: u32) -> Tick {
    let symbol_count = (SERVICE_AND_TAIL_BITS + 8 * bytes).div_ceil(get_bits_per_symbol(rate));
    PREAMBLE_AND_HEADER + SYMBOL_DURATION * Tick::from(symbol_count)
}

pub(super) fn get_bits_per_tick(rate: Rate) -> f64 {
    f64::from(get_bits_per_symbol(rate)) / SYMBOL_DURATION as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ack_airtime_matches_ns3() {
        let microseconds =
            |rate| compute_airtime(Rate::new(rate).unwrap().get_ack_rate(), 14) / MICROSECOND;
        // 134 bits in symbols of 12, 24 and 48 bits.
        assert_eq!([4.5e6, 6e6, 9e6, 27e6].map(microseconds), [88, 64, 64, 52]);
    }
}

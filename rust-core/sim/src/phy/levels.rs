//! The PHY thresholds in the engine's unit of power.
//!
//! Powers are integers, with the detection threshold at [`DETECTION`], so that adding and removing
//! a signal leaves no rounding error.

use skyhop_radio::phy;

pub const DETECTION: f32 = 1024.0;

/// Converts decibels to a ratio.
fn from_decibels(decibels: f64) -> f32 {
    libm::exp10(decibels / 10.0) as f32
}

/// Converts a positive power to dBm, within 0.03 dB. It approximates the logarithm of the mantissa
/// by a parabola, since every received frame needs it.
#[inline]
pub fn to_dbm(power: i32) -> f32 {
    let bits = (power as f32 / DETECTION).to_bits();
    let fraction = (bits & 0x007f_ffff) as f32 / (1 << 23) as f32;
    let log2 = ((bits >> 23) as i32 - 127) as f32 + fraction * (1.3466 - 0.3466 * fraction);
    phy::DETECTION_DBM as f32 + 10.0 * std::f32::consts::LOG10_2 * log2
}

/// The radio's thresholds, in the engine's units.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub sensitivity: f32,
    pub carrier_sense: i32,
    pub noise: f32,
    pub detection_sinr: f32,
}

impl Thresholds {
    pub fn new() -> Self {
        let power = |dbm| DETECTION * from_decibels(dbm - phy::DETECTION_DBM);
        Self {
            sensitivity: power(phy::SENSITIVITY_DBM),
            carrier_sense: power(phy::CARRIER_SENSE_DBM).round() as i32,
            noise: power(phy::NOISE_DBM),
            detection_sinr: from_decibels(phy::DETECTION_SINR_DB),
        }
    }
}

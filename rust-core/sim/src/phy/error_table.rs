//! A lookup table of decoder error rates by signal to interference and noise ratio (SINR).

use skyhop_radio::Rate;

use super::airtime::get_bits_per_tick;

/// The table has 2^6 steps per doubling of the SINR, each under 0.07 dB.
const STEP_SHIFT: u32 = 23 - 6;
const LOWEST_SINR: f32 = 1.0 / 8.0;
const HIGHEST_SINR: f32 = 1024.0;
/// An error rate per bit at which one in 10,000 of the longest frames is lost.
const NEGLIGIBLE: f64 = 5e-9;

/// One rate's error rates by SINR. Entries are computed on first use, which keeps start-up short.
pub struct ErrorCurve {
    rate: Rate,
    table: Vec<Option<f32>>,
    /// Above this SINR errors are negligible.
    pub safe_sinr: f32,
}

impl ErrorCurve {
    pub fn new(rate: Rate) -> Self {
        let steps: Vec<_> = (0..=get_step_index(HIGHEST_SINR)).collect();
        let has_errors =
            |&step: &usize| rate.compute_errors_per_bit(get_step_centre(step).into()) > NEGLIGIBLE;
        let safe_sinr = get_step_centre(steps.partition_point(has_errors));
        Self {
            rate,
            table: vec![None; steps.len()],
            safe_sinr,
        }
    }

    /// Returns the expected error events per tick. An interval is error-free with probability
    /// exp(-their sum).
    #[inline]
    pub fn get_error_rate(&mut self, sinr: f32) -> f32 {
        let (rate, step) = (self.rate, get_step_index(sinr));
        *self.table[step].get_or_insert_with(|| {
            (rate.compute_errors_per_bit(get_step_centre(step).into()) * get_bits_per_tick(rate))
                as f32
        })
    }
}

/// Uses that a float's bit pattern is nearly linear in its logarithm.
fn get_step_index(sinr: f32) -> usize {
    let bits = sinr.clamp(LOWEST_SINR, HIGHEST_SINR).to_bits();
    ((bits - LOWEST_SINR.to_bits()) >> STEP_SHIFT) as usize
}

fn get_step_centre(step: usize) -> f32 {
    f32::from_bits(LOWEST_SINR.to_bits() + ((2 * step as u32 + 1) << (STEP_SHIFT - 1)))
}

//! Fading and shadowing as tables of gains.
//!
//! A table holds a distribution's quantiles in random order. A frame reads consecutive entries from
//! a random offset, so each receiver gets an independent draw with one load.

use std::f64::consts::LN_10;
use std::ops::RangeInclusive;

use rand::Rng;
use rand::seq::SliceRandom;
use skyhop_routing::random::Stream;
use skyhop_scenario::Radio;

use crate::phy::kernel::Gains;
use crate::spatial_index::LANES;

const QUANTILES: usize = 4096;
/// The number of steps in which a density is integrated.
const INTEGRATION_STEPS: usize = 1024;

pub struct Fading {
    /// Near and far. Each ends with its start again, so that every offset has enough entries.
    tables: [Vec<f32>; 2],
    offset_count: usize,
}

impl Fading {
    pub fn new(radio: &Radio, random: &mut Stream) -> Self {
        let is_random = radio.get_nakagami_m().is_some() || radio.shadowing > 0.0;
        let offset_count = if is_random { QUANTILES } else { 1 };
        let tables = [0, 1].map(|zone| {
            let nakagami = radio.get_nakagami_m().map(|m| compute_gamma_gains(m[zone]));
            let shadowing =
                (radio.shadowing > 0.0).then(|| compute_log_normal_gains(radio.shadowing));
            let mut table = vec![1.0; offset_count];
            for mut gains in nakagami.into_iter().chain(shadowing) {
                gains.shuffle(random);
                table
                    .iter_mut()
                    .zip(gains)
                    .for_each(|(all, gain)| *all *= gain);
            }
            table
                .iter()
                .cycle()
                .take(offset_count + LANES)
                .copied()
                .collect()
        });
        Self {
            tables,
            offset_count,
        }
    }

    #[inline]
    pub fn draw_gains(&self, random: &mut Stream) -> Gains<'_> {
        let offset = random.next_u64() as usize & (self.offset_count - 1);
        let from = |zone: usize| {
            let gains = self.tables[zone][offset..].first_chunk();
            gains.expect("a table extends past its last offset")
        };
        Gains {
            near: from(0),
            far: from(1),
        }
    }
}

/// Returns Nakagami's gains: Gamma(m, 1/m).
fn compute_gamma_gains(m: f64) -> Vec<f32> {
    let tail = 12.0 / m + 5.0 / m.sqrt();
    compute_quantiles(-tail..=libm::log1p(tail), |x| m * (1.0 + x - libm::exp(x)))
}

/// Returns gains whose decibels are normal about 0.
fn compute_log_normal_gains(decibels: f64) -> Vec<f32> {
    let deviation = decibels * LN_10 / 10.0;
    compute_quantiles(-5.0 * deviation..=5.0 * deviation, |x| {
        -0.5 * (x / deviation) * (x / deviation)
    })
}

/// Returns the quantiles of e^x, where x lies in `span` with a density proportional to e^`log_density`.
fn compute_quantiles(span: RangeInclusive<f64>, log_density: impl Fn(f64) -> f64) -> Vec<f32> {
    let width = (span.end() - span.start()) / INTEGRATION_STEPS as f64;
    let get_x = |steps: f64| span.start() + steps * width;
    let masses =
        (0..INTEGRATION_STEPS).map(|step| libm::exp(log_density(get_x(step as f64 + 0.5))));
    let masses: Vec<_> = masses.collect();
    let mass_per_quantile = masses.iter().sum::<f64>() / QUANTILES as f64;
    let (mut step, mut below) = (0, 0.0);
    let quantile = |index| {
        let target_mass = (index as f64 + 0.5) * mass_per_quantile;
        while below + masses[step] < target_mass {
            below += masses[step];
            step += 1;
        }
        libm::expf(get_x(step as f64 + (target_mass - below) / masses[step]) as f32)
    };
    (0..QUANTILES).map(quantile).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_fraction_above(gains: &[f32], level: f32) -> f64 {
        gains.iter().filter(|&&gain| gain > level).count() as f64 / gains.len() as f64
    }

    #[test]
    fn gains_follow_their_distributions() {
        for level in [0.01, 0.5, 1.0, 4.0] {
            let x = f64::from(level);
            // m = 1 is exponential, and m = 1/2 the square of a normal variable.
            assert!(
                (compute_fraction_above(&compute_gamma_gains(1.0), level) - libm::exp(-x)).abs()
                    < 5e-4
            );
            assert!(
                (compute_fraction_above(&compute_gamma_gains(0.5), level)
                    - libm::erfc((x / 2.0).sqrt()))
                .abs()
                    < 5e-4
            );
        }
        assert!(
            (compute_fraction_above(&compute_log_normal_gains(10.0), 10.0) - 0.1587).abs() < 5e-4
        );
        for m in [0.75, 1.5, 100.0] {
            let mean = compute_gamma_gains(m).iter().sum::<f32>() / QUANTILES as f32;
            assert!((mean - 1.0).abs() < 1e-3, "m = {m}: {mean}");
        }
    }
}

//! Propagation models, evaluated for a block of receivers at a time.

use std::f32::consts::LN_2;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};

/// The maximum number of receivers in a [`LinkBlock`].
pub const BLOCK_SIZE: usize = 64;
const VECTOR_WIDTH: usize = 16;

/// The links from one transmitter to a block of receivers. Lengths are in metres.
pub struct LinkBlock<'a> {
    /// The point that the positions are relative to.
    pub origin: [f64; 3],
    /// The transmitter's position.
    pub tx_position: [f32; 3],
    /// The square of the transmitter's detection range in the scenario's link budget.
    pub squared_range: f32,
    /// The receivers' positions, by axis.
    pub rx_positions: [&'a [f32; BLOCK_SIZE]; 3],
    /// The squared distance to each receiver.
    pub squared_distances: &'a [f32; BLOCK_SIZE],
    /// The number of receivers. Later entries are unused.
    pub count: usize,
}

/// The mean received power of a link, before fading and shadowing.
pub trait Propagation: Send + Sync {
    /// Writes each receiver's mean power to `powers`, as a multiple of
    /// [`DETECTION_DBM`](crate::phy::DETECTION_DBM). The engine skips the blocks that the
    /// scenario's link budget does not reach, so a model should not exceed that budget.
    fn compute_mean_powers(&self, links: &LinkBlock<'_>, powers: &mut [f32; BLOCK_SIZE]);
}

/// Log-distance path loss. It uses only exactly rounded, unfused operations, so every instruction
/// set gives the same bits.
#[derive(Clone, Copy)]
pub struct LogDistance {
    instructions: Level,
    half_exponent: f32,
}

impl LogDistance {
    /// Creates the model for the best instruction set of this processor.
    pub fn new(path_loss_exponent: f64) -> Self {
        Self::with_instructions(path_loss_exponent, Level::new())
    }

    /// Creates the model for the instruction set `instructions`.
    pub fn with_instructions(path_loss_exponent: f64, instructions: Level) -> Self {
        let half_exponent = path_loss_exponent as f32 / 2.0;
        Self {
            instructions,
            half_exponent,
        }
    }

    /// Computes the mean powers inside a caller's own SIMD dispatch.
    ///
    /// Each step is a long dependency chain, so a loop per step lets the processor overlap the
    /// chains of all vectors.
    #[inline(always)]
    pub fn compute_with<S: Simd>(
        &self,
        simd: S,
        links: &LinkBlock<'_>,
        powers: &mut [f32; BLOCK_SIZE],
    ) {
        let mut all = [f32x16::splat(simd, links.squared_range); BLOCK_SIZE / VECTOR_WIDTH];
        let vector_count = links.count.div_ceil(VECTOR_WIDTH).min(all.len());
        let means = &mut all[..vector_count];
        for (mean, squared) in means
            .iter_mut()
            .zip(links.squared_distances.as_chunks::<VECTOR_WIDTH>().0)
        {
            *mean /= f32x16::from_slice(simd, squared).max(1.0);
        }
        if self.half_exponent != 1.0 {
            for mean in means.iter_mut() {
                *mean = log2(*mean) * self.half_exponent;
            }
            for mean in means.iter_mut() {
                *mean = exp2(*mean);
            }
        }
        for (mean, powers) in means.iter().zip(powers.as_chunks_mut::<VECTOR_WIDTH>().0) {
            mean.store_slice(powers);
        }
    }
}

impl Propagation for LogDistance {
    fn compute_mean_powers(&self, links: &LinkBlock<'_>, powers: &mut [f32; BLOCK_SIZE]) {
        dispatch!(self.instructions, simd => self.compute_with(simd, links, powers));
    }
}

/// Uses the exponent bits, and the series of 2 atanh((m - 1) / (m + 1)) for the mantissa m.
#[inline(always)]
fn log2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let bits = x.bitcast::<i32x16<S>>();
    let exponent = ((bits >> 23) - 127).to_float::<f32x16<S>>();
    let mantissa = (bits & 0x007f_ffff | 0x3f80_0000).bitcast::<f32x16<S>>();
    let t = (mantissa - 1.0) / (mantissa + 1.0);
    let square = t * t;
    let mut series = square * (1.0 / 11.0) + 1.0 / 9.0;
    for coefficient in [1.0 / 7.0, 1.0 / 5.0, 1.0 / 3.0, 1.0] {
        series = series * square + coefficient;
    }
    exponent + series * t * (2.0 / LN_2)
}

/// Uses the exponent bits for the nearest integer, and a Taylor series for the remainder.
#[inline(always)]
fn exp2<S: Simd>(x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-64.0).min(64.0);
    let biased = (x + 127.5).to_int::<i32x16<S>>();
    let remainder = (x - (biased - 127).to_float::<f32x16<S>>()) * LN_2;
    let mut series = remainder * (1.0 / 720.0) + 1.0 / 120.0;
    for coefficient in [1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series * remainder + coefficient;
    }
    series * (biased << 23).bitcast::<f32x16<S>>()
}

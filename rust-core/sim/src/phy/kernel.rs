//! The arithmetic on a block of receivers, with SIMD instructions chosen at run time.
//!
//! Only exactly rounded operations are used, and none is fused, so every instruction set gives the
//! same bits.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, mask32x16};
use skyhop_radio::defaults::NAKAGAMI_DISTANCE;
use skyhop_radio::{LinkBlock, LogDistance, Propagation, phy};

use super::levels::{DETECTION, Thresholds};
use crate::spatial_index::LANES;

const WIDTH: usize = 16;
const CHUNKS: usize = LANES / WIDTH;
/// Powers saturate 45 dB above the threshold, so that their sum cannot overflow.
const MAX_POWER: f32 = DETECTION * 32768.0;
/// Tolerates rounding at a receiver that is exactly at the range.
const DETECTABLE: f32 = DETECTION * (1.0 - phy::DETECTION_TOLERANCE as f32);
const NEAR_SQUARED: f32 = (NAKAGAMI_DISTANCE * NAKAGAMI_DISTANCE) as f32;

/// A value per lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Row<T>(pub [T; LANES]);

impl<T: Copy + Default> Default for Row<T> {
    fn default() -> Self {
        Self([T::default(); LANES])
    }
}

/// A block's receivers.
#[derive(Clone, Default)]
pub struct Lanes {
    /// At the start of the period and on the current leg, from the block's centre.
    pub position: [Row<f32>; 3],
    pub velocity: [Row<f32>; 3],
    /// The summed power of all signals.
    pub total: Row<i32>,
    /// While locked: the bounds of the total within which the error rate is constant.
    pub lower_bound: Row<i32>,
    pub upper_bound: Row<i32>,
    /// While locked: the signal.
    pub source: Row<i32>,
    /// The lanes in use.
    pub count: usize,
}

/// Fixed points, from a block's centre.
#[derive(Clone, Default)]
pub struct Points {
    pub position: [Row<f32>; 3],
    pub count: usize,
}

/// One gain per lane, for receivers within and beyond the distance at which Nakagami's m changes.
pub struct Gains<'a> {
    pub near: &'a [f32; LANES],
    pub far: &'a [f32; LANES],
}

/// Intermediate results, kept between calls to avoid initialising them.
#[derive(Default)]
pub struct Scratch {
    positions: [Row<f32>; 3],
    /// The squared distances and the mean powers.
    links: [Row<f32>; 2],
}

/// A transmitter in the coordinates of one block.
pub struct Emitter<'a> {
    /// The block's centre.
    pub origin: [f64; 3],
    /// Relative to `origin`.
    pub position: [f32; 3],
    /// The seconds since the start of the period.
    pub time: f32,
    pub range_squared: f32,
    pub gains: Gains<'a>,
}

/// The effect of a change of power on a block, as masks.
#[derive(Debug, Default, PartialEq)]
pub struct PowerChange {
    /// A new signal passes preamble detection.
    pub detectable: u64,
    /// The total has left the lane's floor and limit.
    pub threshold_crossed: u64,
    /// The total makes the medium busy.
    pub sensed: u64,
}

/// The constants of a run's arithmetic.
pub struct Kernel {
    pub instructions: Level,
    pub levels: Thresholds,
    pub log_distance: LogDistance,
    /// Replaces `log_distance`, which is inlined.
    pub custom_propagation: Option<Box<dyn Propagation>>,
}

impl Kernel {
    /// Adds a signal, and stores its power at each lane in `powers`.
    #[inline]
    pub fn add_signal(
        &self,
        lanes: &mut Lanes,
        from: &Emitter<'_>,
        powers: &mut Row<i32>,
        scratch: &mut Scratch,
    ) -> PowerChange {
        dispatch!(self.instructions, simd => self.add_with(simd, lanes, from, powers, scratch))
    }

    /// Subtracts `powers`, which may be negative.
    #[inline]
    pub fn remove_signal(&self, lanes: &mut Lanes, powers: &Row<i32>) -> PowerChange {
        dispatch!(self.instructions, simd => self.remove_with(simd, lanes, powers))
    }

    /// Locks the lanes in `mask` on to `signal`, and returns those that are below `safe_sinr`.
    #[inline]
    pub fn lock_receivers(
        &self,
        lanes: &mut Lanes,
        mask: u64,
        signal: usize,
        powers: &Row<i32>,
        safe_sinr: f32,
    ) -> u64 {
        let margin = 1.0 + 1.0 / safe_sinr;
        dispatch!(self.instructions, simd => self.lock_with(simd, lanes, mask, signal, powers, margin))
    }

    /// Stores a signal's power at each point in `powers`, and returns the points that it reaches.
    #[inline]
    pub fn sample_points(
        &self,
        points: &Points,
        from: &Emitter<'_>,
        powers: &mut Row<i32>,
        scratch: &mut Scratch,
    ) -> u64 {
        dispatch!(self.instructions, simd => self.sample_with(simd, points, from, powers, scratch))
    }

    #[inline(always)]
    fn add_with<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes,
        from: &Emitter<'_>,
        powers: &mut Row<i32>,
        scratch: &mut Scratch,
    ) -> PowerChange {
        let Thresholds {
            carrier_sense,
            noise,
            detection_sinr,
            ..
        } = self.levels;
        for first in iter_chunks(lanes.count) {
            let part = first..first + WIDTH;
            for (axis, position) in scratch.positions.iter_mut().enumerate() {
                let start = f32x16::from_slice(simd, &lanes.position[axis].0[part.clone()]);
                let velocity = f32x16::from_slice(simd, &lanes.velocity[axis].0[part.clone()]);
                (start + velocity * from.time).store_slice(&mut position.0[part.clone()]);
            }
        }
        self.compute_means(
            simd,
            (&scratch.positions, lanes.count),
            from,
            &mut scratch.links,
        );
        let mut effect = PowerChange::default();
        for first in iter_chunks(lanes.count) {
            let part = first..first + WIDTH;
            let (power, rounded) = self.compute_power(simd, &scratch.links, from, first);
            rounded.store_slice(&mut powers.0[part.clone()]);
            let before = i32x16::from_slice(simd, &lanes.total.0[part.clone()]);
            let total = before + rounded;
            total.store_slice(&mut lanes.total.0[part.clone()]);
            let needed =
                ((before.to_float::<f32x16<S>>() + noise) * detection_sinr).max(DETECTABLE);
            let limit = i32x16::from_slice(simd, &lanes.upper_bound.0[part]);
            effect.detectable |= power.simd_ge(needed).to_bitmask() << first;
            effect.threshold_crossed |= total.simd_gt(limit).to_bitmask() << first;
            effect.sensed |= total.simd_ge(carrier_sense).to_bitmask() << first;
        }
        effect
    }

    #[inline(always)]
    fn remove_with<S: Simd>(&self, simd: S, lanes: &mut Lanes, powers: &Row<i32>) -> PowerChange {
        let mut effect = PowerChange::default();
        for first in iter_chunks(lanes.count) {
            let part = first..first + WIDTH;
            let power = i32x16::from_slice(simd, &powers.0[part.clone()]);
            let total = i32x16::from_slice(simd, &lanes.total.0[part.clone()]) - power;
            total.store_slice(&mut lanes.total.0[part.clone()]);
            let floor = i32x16::from_slice(simd, &lanes.lower_bound.0[part.clone()]);
            let limit = i32x16::from_slice(simd, &lanes.upper_bound.0[part]);
            effect.threshold_crossed |=
                (total.simd_lt(floor) | total.simd_gt(limit)).to_bitmask() << first;
            effect.sensed |= total.simd_ge(self.levels.carrier_sense).to_bitmask() << first;
        }
        effect
    }

    #[inline(always)]
    fn lock_with<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes,
        mask: u64,
        signal: usize,
        powers: &Row<i32>,
        margin: f32,
    ) -> u64 {
        let mut at_risk = 0;
        for first in iter_chunks(lanes.count) {
            let part = first..first + WIDTH;
            let locking = mask32x16::from_bitmask(simd, mask >> first);
            let power = i32x16::from_slice(simd, &powers.0[part.clone()]).to_float::<f32x16<S>>();
            let limit = (power * margin - self.levels.noise).to_int::<i32x16<S>>();
            let total = i32x16::from_slice(simd, &lanes.total.0[part.clone()]);
            at_risk |= total.simd_gt(limit).to_bitmask() << first;
            let (floor, source) = (i32x16::splat(simd, 0), i32x16::splat(simd, signal as i32));
            store_masked(simd, &mut lanes.lower_bound.0[part.clone()], locking, floor);
            store_masked(simd, &mut lanes.upper_bound.0[part.clone()], locking, limit);
            store_masked(simd, &mut lanes.source.0[part], locking, source);
        }
        at_risk & mask
    }

    #[inline(always)]
    fn sample_with<S: Simd>(
        &self,
        simd: S,
        points: &Points,
        from: &Emitter<'_>,
        powers: &mut Row<i32>,
        scratch: &mut Scratch,
    ) -> u64 {
        self.compute_means(
            simd,
            (&points.position, points.count),
            from,
            &mut scratch.links,
        );
        let mut reached = 0;
        for first in iter_chunks(points.count) {
            let (_, rounded) = self.compute_power(simd, &scratch.links, from, first);
            rounded.store_slice(&mut powers.0[first..first + WIDTH]);
            reached |= rounded.simd_gt(0).to_bitmask() << first;
        }
        reached & u64::MAX >> (LANES - points.count)
    }

    /// Stores the squared distances from `from` to the receivers at `positions` in `squared`, and
    /// their mean powers in `means`.
    #[inline(always)]
    fn compute_means<S: Simd>(
        &self,
        simd: S,
        (positions, count): (&[Row<f32>; 3], usize),
        from: &Emitter<'_>,
        [squared, means]: &mut [Row<f32>; 2],
    ) {
        for first in iter_chunks(count) {
            let load = |axis: usize| {
                f32x16::from_slice(simd, &positions[axis].0[first..first + WIDTH])
                    - from.position[axis]
            };
            let (x, y, z) = (load(0), load(1), load(2));
            (x * x + y * y + z * z).store_slice(&mut squared.0[first..first + WIDTH]);
        }
        let links = LinkBlock {
            origin: from.origin,
            tx_position: from.position,
            squared_range: from.range_squared,
            rx_positions: positions.each_ref().map(|row| &row.0),
            squared_distances: &squared.0,
            count,
        };
        match &self.custom_propagation {
            Some(propagation) => propagation.compute_mean_powers(&links, &mut means.0),
            None => self.log_distance.compute_with(simd, &links, &mut means.0),
        }
    }

    /// Returns the power at the lanes from `first` on: exact, and rounded for the total.
    #[inline(always)]
    fn compute_power<S: Simd>(
        &self,
        simd: S,
        [squared, means]: &[Row<f32>; 2],
        from: &Emitter<'_>,
        first: usize,
    ) -> (f32x16<S>, i32x16<S>) {
        let squared = f32x16::from_slice(simd, &squared.0[first..first + WIDTH]);
        let mean = f32x16::from_slice(simd, &means.0[first..first + WIDTH]);
        let near = f32x16::from_slice(simd, &from.gains.near[first..first + WIDTH]);
        let far = f32x16::from_slice(simd, &from.gains.far[first..first + WIDTH]);
        let gain = squared.simd_lt(NEAR_SQUARED).select(near, far);
        let power = (mean * (gain * DETECTION)).min(MAX_POWER);
        let (rounded, zero) = ((power + 0.5).to_int::<i32x16<S>>(), i32x16::splat(simd, 0));
        (
            power,
            power.simd_ge(self.levels.sensitivity).select(rounded, zero),
        )
    }
}

#[inline(always)]
fn store_masked<S: Simd>(simd: S, lanes: &mut [i32], mask: mask32x16<S>, new: i32x16<S>) {
    mask.select(new, i32x16::from_slice(simd, lanes))
        .store_slice(lanes);
}

/// Iterates over the first lane of each vector that `count` lanes need.
#[inline(always)]
fn iter_chunks(count: usize) -> impl Iterator<Item = usize> {
    (0..count.div_ceil(WIDTH).min(CHUNKS)).map(|chunk| chunk * WIDTH)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Returns the powers at receivers `distances` along the x axis, from a sender with a range of 250 m.
    fn compute_rx_powers(
        instructions: Level,
        exponent: f32,
        distances: [f32; LANES],
    ) -> ([i32; LANES], PowerChange) {
        let kernel = Kernel {
            instructions,
            levels: Thresholds::new(),
            log_distance: LogDistance::with_instructions(exponent.into(), instructions),
            custom_propagation: None,
        };
        let mut lanes = Lanes {
            count: LANES,
            ..Lanes::default()
        };
        lanes.position[0].0 = distances;
        let gains = Gains {
            near: &[1.0; LANES],
            far: &[1.0; LANES],
        };
        let from = Emitter {
            origin: [0.0; 3],
            position: [0.0; 3],
            time: 0.0,
            range_squared: 62_500.0,
            gains,
        };
        let mut powers = Row::default();
        let effect = kernel.add_signal(&mut lanes, &from, &mut powers, &mut Scratch::default());
        (powers.0, effect)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_instruction_set_gives_the_power_law(
            exponent in prop_oneof![Just(2.0_f32), 1.5..6.0_f32],
            distances in prop::array::uniform::<_, LANES>(50.0..500.0_f32),
        ) {
            let best = compute_rx_powers(Level::new(), exponent, distances);
            prop_assert_eq!(&best, &compute_rx_powers(Level::baseline(), exponent, distances));
            for (power, distance) in best.0.into_iter().zip(distances) {
                let expected = 1024.0 * libm::pow(250.0 / f64::from(distance), exponent.into());
                prop_assert!((f64::from(power) - expected).abs() < 0.51 + 1e-5 * expected);
            }
        }
    }

    #[test]
    fn the_range_is_a_sharp_edge() {
        let mut distances = [250.01; LANES];
        distances[..2].copy_from_slice(&[249.99, 250.0]);
        for exponent in [2.0, 2.7] {
            assert_eq!(
                compute_rx_powers(Level::new(), exponent, distances)
                    .1
                    .detectable,
                0b11
            );
        }
    }
}

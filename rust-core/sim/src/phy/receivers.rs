//! The receivers' states, and the decoding of the frames that they are locked on to.
//!
//! An idle receiver locks on to a frame whose power and SINR pass preamble detection, and there is
//! no capture. Most frames stay above the safe SINR and cost no work per receiver; for the others
//! the expected errors are summed over each interval of constant interference.

use rand::RngExt;
use skyhop_radio::Rate;
use skyhop_routing::Vec3;
use skyhop_routing::random::Stream;

use super::airtime::{PREAMBLE, PREAMBLE_AND_HEADER, PREAMBLE_DETECTION};
use super::error_table::ErrorCurve;
use super::kernel::{Lanes, Row};
use super::levels::Thresholds;
use super::signal::{Payload, Signal};
use crate::spatial_index::{LANES, Slot, iter_lanes};
use crate::time::Tick;

/// The expected number of errors beyond which a frame is certainly lost.
const MAX_EXPECTED_ERRORS: f32 = 16.0;
/// Interference counts as constant while it stays within this fraction, which is 0.13 dB.
const INTERFERENCE_TOLERANCE: f32 = 1.0 / 32.0;

/// One receiver's expected number of errors.
#[derive(Clone, Copy, Default)]
struct ErrorAccumulator {
    power: i32,
    /// The total power up to which errors are negligible.
    safe: i32,
    sinr: f32,
    /// The time of the last update, from the frame's start.
    since: u32,
    header: f32,
    payload: f32,
}

/// A block's radios. Each mask has a bit per lane.
#[derive(Clone, Default)]
pub struct Receivers {
    pub lanes: Lanes,
    pub centre: Vec3,
    pub on: u64,
    pub sending: u64,
    pub sensed: u64,
    pub locked: u64,
    /// Locked, and below the safe SINR now or earlier: its [`ErrorAccumulator`] is in use.
    tracking_errors: u64,
    /// Locked, and accumulating errors now.
    accumulating_errors: u64,
    accumulators: Row<ErrorAccumulator>,
}

impl Receivers {
    #[inline]
    pub fn get_busy_mask(&self) -> u64 {
        self.sending | self.sensed | self.locked
    }

    #[inline]
    pub fn unlock(&mut self, mask: u64) {
        self.locked &= !mask;
        self.tracking_errors &= !mask;
        self.accumulating_errors &= !mask;
    }

    /// Aborts reception of the frame, if any, that a radio of `block` is locked on to.
    #[inline]
    pub fn abort_reception(&mut self, block: usize, lane: usize, signals: &mut [Signal]) {
        if self.locked >> lane & 1 != 0 {
            self.unlock(1 << lane);
            signals[self.lanes.source.0[lane] as usize]
                .get_block(block)
                .locked &= !(1 << lane);
        }
    }

    /// Copies the state of the radio at `from` in `other`, except its motion.
    pub fn copy_radio(&mut self, to: Slot, other: &mut Self, from: Slot) {
        let (to, from) = (to.lane(), from.lane());
        self.accumulators.0[to] = other.accumulators.0[from];
        for (own, others) in self.get_rows().into_iter().zip(other.get_rows()) {
            own[to] = others[from];
        }
        for (own, others) in self.get_masks().into_iter().zip(other.get_masks()) {
            *own |= (*others >> from & 1) << to;
        }
    }

    fn get_rows(&mut self) -> [&mut [i32; LANES]; 4] {
        let Lanes {
            total,
            lower_bound: floor,
            upper_bound: limit,
            source,
            ..
        } = &mut self.lanes;
        [&mut total.0, &mut floor.0, &mut limit.0, &mut source.0]
    }

    fn get_masks(&mut self) -> [&mut u64; 6] {
        let Self {
            on,
            sending,
            sensed,
            locked,
            tracking_errors: exposed,
            accumulating_errors: at_risk,
            ..
        } = self;
        [on, sending, sensed, locked, exposed, at_risk]
    }
}

/// Converts interference into decoding errors.
pub struct Decoder {
    levels: Thresholds,
    header: ErrorCurve,
    /// By [`Payload`].
    payloads: [ErrorCurve; 2],
    random: Stream,
}

impl Decoder {
    pub fn new(rate: Rate, random: Stream) -> Self {
        let payloads = [rate, rate.get_ack_rate()].map(ErrorCurve::new);
        Self {
            levels: Thresholds::new(),
            header: ErrorCurve::new(Rate::HEADER),
            payloads,
            random,
        }
    }

    /// Returns the SINR above which errors are negligible.
    #[inline]
    pub fn get_safe_sinr(&self, payload: Payload) -> f32 {
        self.payloads[payload as usize]
            .safe_sinr
            .max(self.levels.detection_sinr)
    }

    /// Accounts for a change of interference at the locked radios in `mask`.
    pub fn update_interference(
        &mut self,
        radios: &mut Receivers,
        block: usize,
        mask: u64,
        signals: &mut [Signal],
        now: Tick,
    ) {
        for lane in iter_lanes(mask) {
            let signal = &mut signals[radios.lanes.source.0[lane] as usize];
            let (errors, bit) = (&mut radios.accumulators.0[lane], 1 << lane);
            let elapsed = (now - signal.start) as u32;
            if radios.tracking_errors & bit == 0 {
                radios.tracking_errors |= bit;
                let (power, safe) = (
                    signal.get_block(block).powers.0[lane],
                    radios.lanes.upper_bound.0[lane],
                );
                *errors = ErrorAccumulator {
                    power,
                    safe,
                    ..ErrorAccumulator::default()
                };
            } else if radios.accumulating_errors & bit != 0 {
                self.integrate_errors(errors, signal.payload, elapsed);
            }
            let total = radios.lanes.total.0[lane];
            let interference = total.wrapping_sub(errors.power) as f32 + self.levels.noise;
            (errors.sinr, errors.since) = (errors.power as f32 / interference, elapsed);

            let (is_lost, tolerance) = (
                errors.payload > MAX_EXPECTED_ERRORS,
                (interference * INTERFERENCE_TOLERANCE) as i32,
            );
            let at_risk = total > errors.safe && !is_lost;
            let safe_bounds = (0, if is_lost { i32::MAX } else { errors.safe });
            let constant_bounds = (
                total.wrapping_sub(tolerance),
                total.saturating_add(tolerance),
            );
            (
                radios.lanes.lower_bound.0[lane],
                radios.lanes.upper_bound.0[lane],
            ) = if at_risk {
                constant_bounds
            } else {
                safe_bounds
            };
            radios.accumulating_errors =
                radios.accumulating_errors & !bit | u64::from(at_risk) << lane;
            // Of frames that start together, a radio detects only one with enough SINR.
            if elapsed < PREAMBLE_DETECTION as u32 && errors.sinr < self.levels.detection_sinr {
                radios.abort_reception(block, lane, signals);
            }
        }
    }

    /// Ends `signal`. Of the radios `locked` on to it, returns those that have decoded its PHY
    /// header, and those that have decoded its payload too.
    #[inline]
    pub fn end_reception(
        &mut self,
        radios: &mut Receivers,
        locked: u64,
        signal: &Signal,
        now: Tick,
    ) -> (u64, u64) {
        let (mut header, mut payload) = (locked, locked);
        for lane in iter_lanes(radios.tracking_errors & locked) {
            let errors = &mut radios.accumulators.0[lane];
            if radios.accumulating_errors >> lane & 1 != 0 {
                self.integrate_errors(errors, signal.payload, (now - signal.start) as u32);
            }
            header &= !(u64::from(self.draw_error(errors.header)) << lane);
            payload &= header & !(u64::from(self.draw_error(errors.payload)) << lane);
        }
        radios.unlock(locked);
        (header, payload)
    }

    #[inline]
    fn integrate_errors(&mut self, errors: &mut ErrorAccumulator, payload: Payload, elapsed: u32) {
        let (header_start, header_end) = (PREAMBLE as u32, PREAMBLE_AND_HEADER as u32);
        let overlap =
            |from: u32, to: u32| to.min(elapsed).saturating_sub(from.max(errors.since)) as f32;
        errors.header +=
            overlap(header_start, header_end) * self.header.get_error_rate(errors.sinr);
        errors.payload += overlap(header_end, elapsed)
            * self.payloads[payload as usize].get_error_rate(errors.sinr);
    }

    /// Draws whether any of the `expected` errors occurs.
    #[inline]
    fn draw_error(&mut self, expected: f32) -> bool {
        // 1 - x ≤ exp(-x) ≤ 1 / (1 + x) decides most draws.
        let draw = self.random.random::<f32>();
        let (must_fail, may_fail) = (draw * (1.0 + expected) >= 1.0, draw >= 1.0 - expected);
        if must_fail == may_fail {
            must_fail
        } else {
            draw >= libm::expf(-expected)
        }
    }
}

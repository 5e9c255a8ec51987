//! Simulated time.

use skyhop_routing::Seconds;

/// A time or a duration, in tenths of a microsecond.
pub type Tick = u64;

/// Later than the longest run, and the largest time that an event can hold.
pub const NEVER: Tick = (1 << 43) - 1;
pub const MICROSECOND: Tick = 10;
pub const SECOND: Tick = 1_000_000 * MICROSECOND;

#[inline]
pub fn to_seconds(ticks: Tick) -> Seconds {
    ticks as i64 as f64 / SECOND as f64
}

/// Returns the last tick that is not after `time`.
#[inline]
pub fn round_down_to_tick(time: Seconds) -> Tick {
    (time * SECOND as f64) as Tick
}

/// Returns the first tick that is not before `time`.
#[inline]
pub fn round_up_to_tick(time: Seconds) -> Tick {
    let tick = round_down_to_tick(time).min(NEVER);
    tick + Tick::from(to_seconds(tick) < time)
}

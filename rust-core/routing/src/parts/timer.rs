//! A one-shot timer whose deadline can be moved earlier.

use crate::{Context, Seconds};

/// Timer tokens from here up belong to [`Timer`]s; a protocol's own must be lower.
pub const FIRST_RESERVED_TOKEN: u32 = 1 << 31;

/// One deadline on top of the host's timers. Superseded timers still fire, and are recognised by
/// their stale token.
#[derive(Clone, Debug)]
pub struct Timer {
    token: u32,
    deadline: Seconds,
}

impl Timer {
    const GENERATION_MASK: u32 = (1 << 23) - 1;

    /// Creates an unscheduled timer. Each timer of a router needs its own `channel`; the shared
    /// components use 254 and 255.
    pub fn new(channel: u8) -> Self {
        Self {
            token: FIRST_RESERVED_TOKEN | u32::from(channel) << 23,
            deadline: f64::INFINITY,
        }
    }

    /// Schedules the timer to expire in at most `after` seconds.
    #[inline]
    pub fn schedule_no_later_than(&mut self, context: &mut Context<'_>, after: Seconds) {
        let deadline = context.now() + after;
        if deadline < self.deadline {
            self.deadline = deadline;
            self.token = self.token & !Self::GENERATION_MASK
                | self.token.wrapping_add(1) & Self::GENERATION_MASK;
            context.set_timer(after, self.token);
        }
    }

    /// Returns whether `token` is this timer's expiry, and if so clears the deadline.
    #[inline]
    pub fn take_expiry(&mut self, token: u32) -> bool {
        let rings = token == self.token;
        if rings {
            self.deadline = f64::INFINITY;
        }
        rings
    }
}

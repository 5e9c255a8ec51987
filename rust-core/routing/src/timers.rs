//! A node's pending timers and query responses. Hosts cannot cancel a scheduled event, so the node
//! ignores the expiry of one that no longer applies.

use std::collections::BTreeMap;

/// Identifies a scheduled expiry, which the host passes back unchanged. From the highest bits: the
/// node's generation, the kind of expiry, and a token or key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimerId(pub u64);

/// Identifies a timer for [`Context::cancel_timer`](crate::Context::cancel_timer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimerHandle(u32);

const TIMER: u64 = 0;
const RESPONSE: u64 = 1;
const CANCELLABLE_TIMER: u64 = 2;
const RECEIPT_TIMER: u64 = 3;

/// What a router must be told at an expiry.
pub(crate) enum Expiry {
    Timer { token: u32 },
    Response(Vec<u8>),
    ReceiptTimeout,
}

#[derive(Default)]
pub(crate) struct Timers {
    /// The number of times that the node has switched off.
    generation: u32,
    responses: BTreeMap<u32, Vec<u8>>,
    /// The tokens of the pending cancellable timers, by handle.
    cancellable: BTreeMap<u32, u32>,
    next_handle: u32,
}

impl Timers {
    #[inline]
    pub fn make_timer_id(&self, token: u32) -> TimerId {
        self.encode_id(TIMER, token)
    }

    pub fn make_receipt_timer_id(&self) -> TimerId {
        self.encode_id(RECEIPT_TIMER, 0)
    }

    /// Stores a query response until its latency has passed.
    pub fn add_response(&mut self, response: Vec<u8>) -> TimerId {
        let key = self
            .responses
            .last_key_value()
            .map_or(0, |(last, _)| last + 1);
        self.responses.insert(key, response);
        self.encode_id(RESPONSE, key)
    }

    pub fn add_cancellable(&mut self, token: u32) -> (TimerHandle, TimerId) {
        let handle = self.next_handle;
        self.next_handle = handle.wrapping_add(1);
        self.cancellable.insert(handle, token);
        (
            TimerHandle(handle),
            self.encode_id(CANCELLABLE_TIMER, handle),
        )
    }

    pub fn cancel(&mut self, handle: TimerHandle) -> bool {
        self.cancellable.remove(&handle.0).is_some()
    }

    pub fn cancel_all(&mut self) {
        self.generation += 1;
        self.responses.clear();
        self.cancellable.clear();
    }

    /// Returns `None` if the expiry was cancelled.
    #[inline]
    pub fn take_expiry(&mut self, TimerId(id): TimerId) -> Option<Expiry> {
        if id >> 34 != u64::from(self.generation) {
            return None;
        }
        let key = id as u32;
        match id >> 32 & 3 {
            TIMER => Some(Expiry::Timer { token: key }),
            RECEIPT_TIMER => Some(Expiry::ReceiptTimeout),
            RESPONSE => self.responses.remove(&key).map(Expiry::Response),
            _ => self
                .cancellable
                .remove(&key)
                .map(|token| Expiry::Timer { token }),
        }
    }

    #[inline]
    fn encode_id(&self, kind: u64, key: u32) -> TimerId {
        TimerId(u64::from(self.generation) << 34 | kind << 32 | u64::from(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn take_token(timers: &mut Timers, id: TimerId) -> Option<u32> {
        match timers.take_expiry(id)? {
            Expiry::Timer { token } => Some(token),
            _ => panic!("only timers were set"),
        }
    }

    #[test]
    fn cancelling_a_timer_leaves_another_with_the_same_token() {
        let mut timers = Timers::default();
        let (cancelled, cancelled_id) = timers.add_cancellable(7);
        let (kept, kept_id) = timers.add_cancellable(7);
        assert!(timers.cancel(cancelled));
        assert_eq!(take_token(&mut timers, cancelled_id), None);
        assert_eq!(take_token(&mut timers, kept_id), Some(7));
        assert!(!timers.cancel(kept), "it has expired");
    }

    #[test]
    fn switching_off_cancels_every_timer() {
        let mut timers = Timers::default();
        let ids = [timers.make_timer_id(1), timers.add_cancellable(2).1];
        timers.cancel_all();
        assert_eq!(ids.map(|id| take_token(&mut timers, id)), [None; 2]);
        let id = timers.make_timer_id(1);
        assert_eq!(take_token(&mut timers, id), Some(1));
    }
}

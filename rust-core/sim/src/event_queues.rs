//! Events, and their priority queues.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::time::{NEVER, SECOND, Tick};

/// A time, a kind and a target ID in one word, which orders events in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event(u64);

impl Event {
    const TARGET_BITS: u32 = 17;
    const KIND_BITS: u32 = 4;

    #[inline]
    pub fn new(time: Tick, kind: u8, target_id: u32) -> Self {
        let when = time.min(NEVER) << Self::KIND_BITS | u64::from(kind);
        Self(when << Self::TARGET_BITS | u64::from(target_id))
    }

    #[inline]
    pub fn get_time(self) -> Tick {
        self.0 >> (Self::TARGET_BITS + Self::KIND_BITS)
    }

    #[inline]
    pub fn get_kind(self) -> u8 {
        (self.0 >> Self::TARGET_BITS) as u8 % (1 << Self::KIND_BITS)
    }

    #[inline]
    pub fn get_target_id(self) -> u32 {
        self.0 as u32 % (1 << Self::TARGET_BITS)
    }
}

const _: () = {
    use skyhop_scenario::limits;
    assert!(NEVER == u64::MAX >> (Event::TARGET_BITS + Event::KIND_BITS));
    assert!(limits::MAX_NODES <= 1 << Event::TARGET_BITS);
    assert!((limits::MAX_DURATION as Tick + 1) * SECOND < NEVER);
};

/// A few events that are mostly due soon, for which a sorted list beats a heap.
#[derive(Default)]
pub struct MacEventQueue {
    /// The earliest is last.
    events: Vec<Event>,
}

impl MacEventQueue {
    #[inline]
    pub fn push(&mut self, event: Event) {
        let index = self.events.partition_point(|&other| other > event);
        self.events.insert(index, event);
    }

    #[inline]
    pub fn get_next_time(&self) -> Tick {
        self.events.last().map_or(NEVER, |next| next.get_time())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Event> {
        self.events.pop()
    }
}

/// One frequently rescheduled event per target, in a tournament tree.
pub struct TournamentTree {
    /// The targets' events are the second half. Any other entry i is the earlier of 2i and 2i + 1.
    tree: Vec<Event>,
}

impl TournamentTree {
    pub fn new(target_count: usize) -> Self {
        Self {
            tree: vec![Event::new(NEVER, 0, 0); 2 * target_count.max(1)],
        }
    }

    #[inline]
    pub fn get_time(&self, target_id: usize) -> Tick {
        self.tree[self.tree.len() / 2 + target_id].get_time()
    }

    #[inline]
    pub fn set_time(&mut self, target_id: usize, time: Tick) {
        let mut index = self.tree.len() / 2 + target_id;
        let mut earliest = Event::new(time, 0, target_id as u32);
        while index > 1 {
            self.tree[index] = earliest;
            earliest = earliest.min(self.tree[index ^ 1]);
            index /= 2;
        }
        self.tree[1] = earliest;
    }

    #[inline]
    pub fn get_earliest(&self) -> Event {
        self.tree[1]
    }
}

/// A binary heap of events, each with a payload.
#[derive(Default)]
pub struct NodeEventQueue(BinaryHeap<Reverse<u128>>);

impl NodeEventQueue {
    #[inline]
    pub fn push(&mut self, event: Event, payload: u64) {
        self.0
            .push(Reverse(u128::from(event.0) << 64 | u128::from(payload)));
    }

    #[inline]
    pub fn get_next_time(&self) -> Tick {
        self.0
            .peek()
            .map_or(NEVER, |next| Event((next.0 >> 64) as u64).get_time())
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Event, u64)> {
        self.0
            .pop()
            .map(|next| (Event((next.0 >> 64) as u64), next.0 as u64))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn tournament_tree_finds_the_earliest_event(
            count in 1..20usize,
            changes in prop::collection::vec((0..20usize, 0..50u64), 1..100),
        ) {
            let (mut tree, mut times) = (TournamentTree::new(count), vec![NEVER; count]);
            for (target_id, time) in changes {
                tree.set_time(target_id % count, time);
                times[target_id % count] = time;
                let actual = tree.get_earliest();
                let expected = times.iter().copied().zip(0..).min();
                prop_assert_eq!(Some((actual.get_time(), actual.get_target_id())), expected);
            }
        }
    }
}

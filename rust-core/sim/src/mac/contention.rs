//! Backoff: when each node may next transmit.
//!
//! A backoff is counted only when the medium changes, and a block has one event for the earliest
//! of its nodes, so a frame costs nothing for the nodes that have no backoff left.

use rand::Rng;
use skyhop_routing::random::{Stream, create_stream};

use super::timing::SIFS;
use crate::event_queues::TournamentTree;
use crate::spatial_index::{LANES, Slot, SpatialIndex, iter_lanes};
use crate::time::{MICROSECOND, NEVER, Tick};

/// What EIFS adds to DIFS: time for an ACK at the lowest rate.
const EIFS_EXTRA: Tick = 120 * MICROSECOND;
const CW_MIN: u32 = 15;
const CW_MAX: u32 = 1023;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Backoff {
    /// The expiry time, if the medium stays idle.
    due: Tick,
    /// The end of the NAV that overheard frames have set.
    nav: Tick,
    /// The end of the EIFS extension after a frame that could not be decoded.
    eifs: Tick,
    slots: u32,
    backoff_stage: u32,
}

impl Backoff {
    #[inline]
    fn resume(&mut self, now: Tick, slot_time: Tick) {
        // DIFS is SIFS and two slots.
        self.due = now.max(self.nav).max(self.eifs) + SIFS + slot_time * Tick::from(2 + self.slots);
    }

    /// Keeps the slots that have not fully elapsed.
    #[inline]
    fn freeze(&mut self, now: Tick, slot_time: Tick) {
        let remaining = self.due.saturating_sub(now).div_ceil(slot_time);
        self.slots = remaining.min(self.slots.into()) as u32;
    }

    #[inline]
    fn draw_slots(&mut self, random: &mut Stream) {
        let window = (((CW_MIN + 1) << self.backoff_stage) - 1).min(CW_MAX);
        self.slots = random.next_u32() & window;
    }
}

/// A block's nodes. Each mask has a bit per lane.
#[derive(Clone, Copy, Default)]
struct BlockState {
    busy: u64,
    /// The nodes with a backoff, including the one after every transmission.
    backing_off: u64,
    /// The nodes with a backoff and a frame to send.
    waiting: u64,
    /// The waiting nodes whose backoff is counting down.
    counting: u64,
    /// The nodes that have channel access and an unfinished exchange.
    has_channel_access: u64,
}

impl BlockState {
    fn get_masks(&mut self) -> [&mut u64; 4] {
        let Self {
            backing_off,
            waiting,
            counting,
            has_channel_access: holding,
            ..
        } = self;
        [backing_off, waiting, counting, holding]
    }
}

pub struct Contention {
    // By block.
    /// The earliest time at which a backoff may expire.
    pub accesses: TournamentTree,
    backoffs: Vec<[Backoff; LANES]>,
    blocks: Vec<BlockState>,
    random: Stream,
    slot_time: Tick,
}

impl Contention {
    pub fn new(seed: u64, slot_time: Tick) -> Self {
        Self {
            accesses: TournamentTree::new(0),
            backoffs: Vec::new(),
            blocks: Vec::new(),
            random: create_stream(seed, "backoff", 0),
            slot_time,
        }
    }

    /// Requests channel access. With no backoff left and an idle medium, the node only waits DIFS.
    #[inline]
    pub fn request_access(&mut self, slot: Slot, now: Tick) {
        let (group, bit) = (&mut self.blocks[slot.block()], slot.get_bit());
        if (group.waiting | group.has_channel_access) & bit != 0 {
            return;
        }
        let (backoff, busy) = (
            &mut self.backoffs[slot.block()][slot.lane()],
            group.busy & bit != 0,
        );
        if group.backing_off & bit == 0 || backoff.slots == 0 || !busy && backoff.due <= now {
            backoff.slots = 0;
            if busy || backoff.nav > now {
                backoff.draw_slots(&mut self.random);
            }
            backoff.resume(now, self.slot_time);
        }
        self.start_waiting(slot);
    }

    /// Releases channel access and draws a backoff, whether or not the node has another frame.
    #[inline]
    pub fn release_access(&mut self, slot: Slot, now: Tick, has_frame: bool) {
        let (group, backoff) = (
            &mut self.blocks[slot.block()],
            &mut self.backoffs[slot.block()][slot.lane()],
        );
        group.has_channel_access &= !slot.get_bit();
        group.backing_off |= slot.get_bit();
        backoff.draw_slots(&mut self.random);
        backoff.resume(now, self.slot_time);
        if has_frame {
            self.start_waiting(slot);
        }
    }

    /// Sets the contention window for `failures` consecutive failed attempts.
    #[inline]
    pub fn set_failures(&mut self, slot: Slot, failures: u8) {
        self.backoffs[slot.block()][slot.lane()].backoff_stage = failures.min(8).into();
    }

    /// Extends the NAV to `nav_end` and cancels EIFS, after a node has decoded or sent a frame.
    #[inline]
    pub fn update_nav(&mut self, slot: Slot, nav_end: Tick) {
        let backoff = &mut self.backoffs[slot.block()][slot.lane()];
        (backoff.nav, backoff.eifs) = (backoff.nav.max(nav_end), 0);
    }

    /// Starts EIFS, after a node has failed to decode a payload.
    #[inline]
    pub fn start_eifs(&mut self, slot: Slot, now: Tick) {
        self.backoffs[slot.block()][slot.lane()].eifs = now + EIFS_EXTRA;
    }

    /// Updates carrier sense in `block` at `now`; `busy` has the nodes that sense the medium busy.
    #[inline]
    pub fn update_carrier_sense(&mut self, block: usize, busy: u64, now: Tick) {
        let group = &mut self.blocks[block];
        let changed = (std::mem::replace(&mut group.busy, busy) ^ busy) & group.backing_off;
        if changed == 0 {
            return;
        }
        let backoffs = &mut self.backoffs[block];
        for lane in iter_lanes(changed & busy) {
            let (backoff, bit) = (&mut backoffs[lane], 1 << lane);
            // A node whose backoff expires before it detects the signal transmits, and collides.
            group.counting &= !(u64::from(backoff.due > now) << lane);
            backoff.freeze(now, self.slot_time);
            group.backing_off &= !(u64::from(backoff.slots == 0) << lane) | group.waiting & bit;
        }
        let (resumed, mut earliest) = (changed & !busy & !group.counting, NEVER);
        for lane in iter_lanes(resumed) {
            let backoff = &mut backoffs[lane];
            backoff.resume(now, self.slot_time);
            if group.waiting >> lane & 1 != 0 {
                earliest = earliest.min(backoff.due);
            }
        }
        group.counting |= resumed & group.waiting;
        self.schedule_access(block, earliest);
    }

    /// Returns the nodes of `block` whose backoff has expired, and grants them access. After they
    /// have started, [`schedule_next_access`](Self::schedule_next_access) must follow.
    #[inline]
    pub fn take_expired_backoffs(&mut self, block: usize, now: Tick) -> u64 {
        let group = &mut self.blocks[block];
        let backoffs = &self.backoffs[block];
        let due = |lane: usize| u64::from(backoffs[lane].due <= now) << lane;
        let expired = iter_lanes(group.counting).map(due).sum::<u64>();
        group
            .get_masks()
            .into_iter()
            .for_each(|mask| *mask &= !expired);
        group.has_channel_access |= expired;
        self.accesses.set_time(block, NEVER);
        expired
    }

    /// Schedules the next access in `block`.
    #[inline]
    pub fn schedule_next_access(&mut self, block: usize) {
        let backoffs = &self.backoffs[block];
        let due = iter_lanes(self.blocks[block].counting).map(|lane| backoffs[lane].due);
        self.schedule_access(block, due.fold(NEVER, Tick::min));
    }

    pub fn switch_off(&mut self, slot: Slot) {
        self.backoffs[slot.block()][slot.lane()] = Backoff::default();
        self.blocks[slot.block()]
            .get_masks()
            .into_iter()
            .for_each(|mask| *mask &= !slot.get_bit());
    }

    /// Moves every node to a new spatial index, in whose blocks `busy` nodes sense the medium busy.
    pub fn apply_index(
        &mut self,
        old: &SpatialIndex,
        new: &SpatialIndex,
        busy: impl Fn(usize) -> u64,
    ) {
        let group = |block| BlockState {
            busy: busy(block),
            ..BlockState::default()
        };
        let mut groups: Vec<_> = (0..new.blocks.len()).map(group).collect();
        let mut backoffs = vec![[Backoff::default(); LANES]; groups.len()];
        for (node, from) in old.iter_members() {
            let Some(to) = new.find_slot(node) else {
                continue;
            };
            backoffs[to.block()][to.lane()] = self.backoffs[from.block()][from.lane()];
            let before = self.blocks[from.block()].get_masks();
            for (before, after) in before.into_iter().zip(groups[to.block()].get_masks()) {
                *after |= (*before >> from.lane() & 1) << to.lane();
            }
        }
        self.accesses = TournamentTree::new(groups.len());
        (self.blocks, self.backoffs) = (groups, backoffs);
        (0..new.blocks.len()).for_each(|block| self.schedule_next_access(block));
    }

    #[inline]
    fn start_waiting(&mut self, slot: Slot) {
        let (group, bit) = (&mut self.blocks[slot.block()], slot.get_bit());
        group.backing_off |= bit;
        group.waiting |= bit;
        if group.busy & bit == 0 {
            group.counting |= bit;
            self.schedule_access(slot.block(), self.backoffs[slot.block()][slot.lane()].due);
        }
    }

    #[inline]
    fn schedule_access(&mut self, block: usize, time: Tick) {
        if time < self.accesses.get_time(block) {
            self.accesses.set_time(block, time);
        }
    }
}

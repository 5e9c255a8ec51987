//! The periodic message by which neighbours find each other.

use rand::RngExt;

use super::Timer;
use super::wire::{Wire, read};
use crate::{Context, Seconds, Vec3, parameters};

/// No control message may be longer than this, so that it fits one 802.11 frame.
pub const MAX_MESSAGE_BYTES: usize = 2200;

/// A protocol's own control messages start with a byte from here up; lower ones start a beacon.
pub const FIRST_MESSAGE_KIND: u8 = 0x80;

parameters! {
    /// When beacons are sent and how long they hold.
    pub struct BeaconParameters {
        /// The mean time between beacons, in seconds.
        beacon_interval: f64 = 1.0, allowed Between(0.01..=3600.0), tune 0.1..=2.0;
        /// The maximum deviation of a beacon interval from the mean, as a fraction of the mean.
        beacon_jitter: f64 = 0.5, allowed Between(0.0..=0.9);
        /// The neighbour timeout, in beacon intervals.
        expiry_intervals: f64 = 4.5, allowed Between(1.0..=1000.0), tune 1.5..=6.0;
    }
}

/// A beacon: one byte of flags, the position, perhaps the velocity, and the protocol's own bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Beacon<'a> {
    /// Whether the sender forwards other nodes' packets.
    pub relays: bool,
    /// Whether it was triggered by another beacon instead of the periodic timer.
    pub is_response: bool,
    /// The number of earlier beacons of the sender, modulo 16; 0 without link quality.
    pub sequence: u8,
    /// The position of the sender.
    pub position: Vec3,
    /// Its velocity, if its protocol sends it.
    pub velocity: Option<Vec3>,
    /// The protocol's own bytes.
    pub extension: &'a [u8],
}

impl<'a> Beacon<'a> {
    /// The most bytes that come before the extension.
    pub const FIXED_BYTES: usize = 25;

    const RELAY_FLAG: u8 = 1;
    const RESPONSE_FLAG: u8 = 2;
    const VELOCITY_FLAG: u8 = 4;
    const SEQUENCE_SHIFT: u8 = 3;

    /// Appends the beacon.
    #[inline]
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.push(
            (u8::from(self.relays) * Self::RELAY_FLAG)
                | (u8::from(self.is_response) * Self::RESPONSE_FLAG)
                | (u8::from(self.velocity.is_some()) * Self::VELOCITY_FLAG)
                | ((self.sequence % 16) << Self::SEQUENCE_SHIFT),
        );
        self.position.write(bytes);
        if let Some(velocity) = self.velocity {
            velocity.write(bytes);
        }
        bytes.extend_from_slice(self.extension);
    }

    /// Reads a whole message; `None` if it is not a beacon.
    #[inline]
    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let flags = u8::read(&mut bytes).filter(|&flags| flags < FIRST_MESSAGE_KIND)?;
        Some(Self {
            relays: flags & Self::RELAY_FLAG != 0,
            is_response: flags & Self::RESPONSE_FLAG != 0,
            sequence: flags >> Self::SEQUENCE_SHIFT,
            position: read(&mut bytes)?,
            velocity: match flags & Self::VELOCITY_FLAG {
                0 => None,
                _ => Some(read(&mut bytes)?),
            },
            extension: bytes,
        })
    }
}

/// The schedule of one node's beacons.
#[derive(Clone, Debug)]
pub struct BeaconScheduler {
    jitter: f64,
    timer: Timer,
    /// When the next beacon is due if nobody needs a response.
    periodic_deadline: Seconds,
    response_pending: bool,
}

impl BeaconScheduler {
    /// The maximum delay of a response. All receivers of a beacon may respond, so they need jitter.
    const MAX_RESPONSE_JITTER: Seconds = 0.1;

    /// A schedule that has not started.
    pub fn new(parameters: &BeaconParameters) -> Self {
        Self {
            jitter: parameters.beacon_jitter,
            timer: Timer::new(255),
            periodic_deadline: 0.0,
            response_pending: false,
        }
    }

    /// Schedules the first beacon, at any time within `interval`.
    pub fn start(&mut self, context: &mut Context<'_>, interval: Seconds) {
        let fraction: f64 = context.random().random();
        self.schedule_periodic(context, interval * fraction);
    }

    /// Whether the timer with `token` says to send a beacon, and then to call [`Self::schedule_next`].
    #[inline]
    pub fn take_expiry(&mut self, token: u32) -> bool {
        self.timer.take_expiry(token)
    }

    /// Schedules the next beacon, about `interval` after the one just sent.
    pub fn schedule_next(&mut self, context: &mut Context<'_>, interval: Seconds) {
        let fraction: f64 = context.random().random();
        self.schedule_periodic(
            context,
            interval * (1.0 + self.jitter * (2.0 * fraction - 1.0)),
        );
    }

    /// Brings the next beacon forward, as a response to a neighbour's.
    pub fn schedule_response(&mut self, context: &mut Context<'_>) {
        if !self.response_pending {
            let after = Self::MAX_RESPONSE_JITTER * context.random().random::<f64>();
            self.response_pending = context.now() + after < self.periodic_deadline;
            self.timer.schedule_no_later_than(context, after);
        }
    }

    /// Whether the beacon that is due is a response.
    pub fn is_response_pending(&self) -> bool {
        self.response_pending
    }

    fn schedule_periodic(&mut self, context: &mut Context<'_>, after: Seconds) {
        self.response_pending = false;
        self.periodic_deadline = context.now() + after;
        self.timer.schedule_no_later_than(context, after);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::parts::wire::{create_seeded_config, round_to_wire_precision};

    proptest! {
        #![proptest_config(create_seeded_config())]

        #[test]
        fn a_beacon_reads_back_unless_it_is_cut_short(
            (relays, answers, moves) in any::<(bool, bool, bool)>(),
            axes in prop::array::uniform3(-1e6..1e6),
            extension: Vec<u8>,
        ) {
            let position = round_to_wire_precision(axes.into());
            let velocity = moves.then_some(-position);
            let beacon = Beacon { relays, is_response: answers, sequence: 13, position, velocity, extension: &extension };
            let mut bytes = Vec::new();
            beacon.write(&mut bytes);
            prop_assert_eq!(Beacon::parse(&bytes), Some(beacon));
            let fixed = if moves { Beacon::FIXED_BYTES } else { 13 };
            prop_assert_eq!(bytes.len(), fixed + extension.len());
            prop_assert!((0..fixed).all(|length| Beacon::parse(&bytes[..length]).is_none()));
        }
    }
}

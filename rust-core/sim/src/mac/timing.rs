//! The interframe spaces and timeouts of the MAC.

use skyhop_radio::{Rate, phy};

use crate::phy::airtime::{PREAMBLE_AND_HEADER, compute_airtime};
use crate::time::{MICROSECOND, Tick};

pub const SIFS: Tick = 32 * MICROSECOND;
pub const ACK_BYTES: u32 = 14;

/// The MAC times that depend on the coverage class and the rate.
#[derive(Clone, Copy)]
pub struct Timing {
    pub slot: Tick,
    /// From the end of a frame until the PHY header of its ACK must have been decoded.
    pub ack_timeout: Tick,
    pub ack_airtime: Tick,
    /// The length in metres of the longest link whose round trip fits in `ack_timeout`.
    pub max_link_length: f64,
}

impl Timing {
    pub fn new(slot_microseconds: u32, rate: Rate) -> Self {
        let slot = Tick::from(slot_microseconds) * MICROSECOND;
        Self {
            slot,
            ack_timeout: SIFS + slot + PREAMBLE_AND_HEADER,
            ack_airtime: compute_airtime(rate.get_ack_rate(), ACK_BYTES),
            max_link_length: phy::compute_max_link_length(slot_microseconds),
        }
    }
}

//! The radio defaults and the link budget.

use skyhop_radio::{LinkBudget, Rate, defaults, phy};

/// The defaults of a scenario's `[radio]` table.
#[repr(C)]
pub struct RadioDefaults {
    /// The detection range.
    pub range: f64,
    /// The path loss exponent.
    pub path_loss_exponent: f64,
    /// Nakagami's m below 80 m.
    pub near_nakagami_m: f64,
    /// Nakagami's m beyond 80 m.
    pub far_nakagami_m: f64,
    /// The rate of data frames and broadcasts, in bits per second.
    pub bit_rate: f64,
    /// The transmit power in dBm.
    pub tx_power: f64,
    /// The capacity of the MAC queue, in frames.
    pub queue_capacity: u32,
    /// The maximum time that a frame waits in the MAC queue.
    pub queue_lifetime: f64,
    /// The maximum number of transmissions of a unicast frame.
    pub max_tx_attempts: u8,
}

/// Returns the defaults of a scenario's `[radio]` table.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_radio_get_defaults() -> RadioDefaults {
    RadioDefaults {
        range: defaults::RANGE,
        path_loss_exponent: defaults::PATH_LOSS_EXPONENT,
        near_nakagami_m: defaults::NAKAGAMI_M[0],
        far_nakagami_m: defaults::NAKAGAMI_M[1],
        bit_rate: defaults::BIT_RATE,
        tx_power: defaults::TX_POWER,
        queue_capacity: defaults::QUEUE_CAPACITY,
        queue_lifetime: defaults::QUEUE_LIFETIME,
        max_tx_attempts: defaults::MAX_TX_ATTEMPTS,
    }
}

/// Returns the path loss in dB at 1 m with which a frame sent at `tx_power` dBm is detected up to
/// and including `range`.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_radio_compute_reference_loss(
    range: f64,
    tx_power: f64,
    path_loss_exponent: f64,
) -> f64 {
    let budget = LinkBudget {
        range,
        tx_power,
        path_loss_exponent,
    };
    budget.compute_reference_loss()
}

/// Returns the 802.11p slot time in microseconds with which ACKs cross a link of `link_length`
/// before their timeout.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_radio_compute_slot_microseconds(link_length: f64) -> u32 {
    phy::compute_slot_microseconds(link_length)
}

/// Returns the power in dBm at which frames at `bit_rate` decode on a channel of `channel_width`
/// hertz, with a noise figure of 7 dB; minus infinity unless it is a rate of 802.11a, g or p.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_radio_compute_decoding_threshold(
    bit_rate: f64,
    channel_width: f64,
) -> f64 {
    Rate::compute_decoding_threshold(bit_rate, channel_width).unwrap_or(f64::NEG_INFINITY)
}

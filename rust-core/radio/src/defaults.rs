//! The default radio of scenarios and of the ns-3 module's `SkyhopRadioHelper`.

/// The detection range in metres.
pub const RANGE: f64 = 250.0;
/// The path loss exponent of free space.
pub const PATH_LOSS_EXPONENT: f64 = 2.0;
/// Nakagami's m below and beyond [`NAKAGAMI_DISTANCE`].
pub const NAKAGAMI_M: [f64; 2] = [1.5, 0.75];
/// The distance in metres at which Nakagami's m changes.
pub const NAKAGAMI_DISTANCE: f64 = 80.0;
/// The rate of data frames and broadcasts, in bits per second.
pub const BIT_RATE: f64 = 6e6;
/// The transmit power in dBm.
pub const TX_POWER: f64 = 16.02;
/// The capacity of the MAC queue, in frames.
pub const QUEUE_CAPACITY: u32 = 64;
/// The maximum time in seconds that a frame waits in the MAC queue.
pub const QUEUE_LIFETIME: f64 = 0.5;
/// The maximum number of transmissions of a unicast frame.
pub const MAX_TX_ATTEMPTS: u8 = 7;

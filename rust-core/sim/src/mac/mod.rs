//! The state of 802.11's distributed coordination function, without QoS or RTS, as in ns-3.37.

mod contention;
mod station;
mod timing;

pub use contention::Contention;
pub use station::{HeadState, QueuedFrame, Station, get_packet_key};
pub use timing::{ACK_BYTES, SIFS, Timing};

//! The components that protocols share.
//!
//! Most protocols are a [`Policy`], which chooses the next hop, inside [`Geographic`], which combines
//! the other components: [`BeaconScheduler`], [`Neighbours`], [`perimeter`] recovery and the [`PacketBuffer`].
//! A protocol of another kind implements [`Router`](crate::Router) and uses the components that it needs.

mod beacon;
mod candidate;
mod duplicate_cache;
mod geographic;
pub mod history;
pub mod kalman;
pub mod learning;
mod link_quality;
pub mod motion;
mod neighbours;
mod packet_buffer;
pub mod perimeter;
mod timer;
pub mod wire;

pub use beacon::{
    Beacon, BeaconParameters, BeaconScheduler, FIRST_MESSAGE_KIND, MAX_MESSAGE_BYTES,
};
pub use candidate::Candidate;
pub use duplicate_cache::{ArrivalKind, DuplicateCache};
pub use geographic::{Choice, Decision, Geographic, GeographicParameters, Occasion, Policy};
pub use link_quality::{ChannelEstimator, LinkParameters, LinkQuality};
pub use neighbours::{Extension, Neighbour, Neighbours};
pub use packet_buffer::PacketBuffer;
pub use timer::{FIRST_RESERVED_TOKEN, Timer};

//! The radio model that both engines use: 802.11p rates, error rates, timing, the link budget and
//! propagation.

#![forbid(unsafe_code)]

pub mod defaults;
mod link_budget;
pub mod phy;
#[cfg(feature = "propagation")]
mod propagation;
mod rate;

pub use link_budget::LinkBudget;
#[cfg(feature = "propagation")]
pub use propagation::{BLOCK_SIZE, LinkBlock, LogDistance, Propagation};
pub use rate::Rate;

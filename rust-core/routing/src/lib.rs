//! Routing protocols for drone swarms and vehicle fleets, as sans-IO state machines.
//!
//! A protocol implements [`Protocol`] and [`Router`] and joins a [`Registry`]. An engine wraps each
//! node's router in a [`host::Node`], delivers events to it and executes its [`host::Action`]s.

#![forbid(unsafe_code)]

mod action_queue;
mod build_context;
mod context;
mod decision_request;
mod environment;
pub mod host;
mod kinematics;
mod link;
mod node_state;
mod packet;
pub mod parameters;
pub mod parts;
mod platform;
mod protocols;
pub mod random;
mod registry;
mod router;
mod timers;

pub use build_context::{BuildContext, SharedModel};
pub use context::Context;
pub use decision_request::DecisionRequest;
pub use environment::{Environment, Plan, Profile};
pub use kinematics::{Fix, NodeId, Seconds, Vec3};
pub use link::{Hop, LinkReport, Return};
pub use packet::{DropCause, Packet, PacketInfo};
pub use platform::{Answer, Platform};
pub use protocols::{cnn_msbo, grid};
pub use registry::{ConfigError, ProtocolEntry, Registry, find_nearest_name};
pub use router::{DEFAULT_ATTEMPT_LIMIT, Protocol, Router};
pub use timers::TimerHandle;

/// Compares with a value that was calculated by hand to six decimal places.
#[cfg(test)]
#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-6,
        "{actual} is not {expected}"
    );
}

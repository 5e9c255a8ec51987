//! The native engine, a discrete-event simulation of 802.11p that follows ns-3.37's mechanisms; and
//! runs of a scenario on either engine.

#![forbid(unsafe_code)]

mod channel;
mod engine;
mod event_queues;
mod mac;
mod node_states;
mod phy;
mod run;
mod simulation;
mod spatial_index;
mod time;

pub use engine::{Engine, Job, NS3_PROTOCOLS, RunError};
pub use run::Run;
pub use simulation::Simulation;

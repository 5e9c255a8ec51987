//! The recorder of both engines' events, and the metrics computed from them.

#![forbid(unsafe_code)]

mod breakdown;
mod copies;
mod details;
#[cfg(feature = "worlds")]
mod energy_meter;
mod outcome;
mod packet_trace;
#[cfg(feature = "worlds")]
mod reachability;
mod recorder;
mod summary;
mod tally;

pub use details::{Details, FlowResult, NodeResult, TimeStep};
#[cfg(feature = "worlds")]
pub use energy_meter::EnergyMeter;
pub use outcome::{Outcome, Services};
pub use packet_trace::{PacketEventKind, PacketKey, PacketTraceEvent};
#[cfg(feature = "worlds")]
pub use reachability::compute_connectivity;
pub use recorder::{EnergyUse, Extras, FrameKind, Recorder, Transmission};
pub use tally::{Connectivity, RunInfo};

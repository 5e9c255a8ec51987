//! Results per flow, per node and over time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skyhop_routing::{NodeId, Seconds};

/// Results per flow, per node and over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// Per flow.
    pub flows: Vec<FlowResult>,
    /// Per node.
    pub nodes: Vec<NodeResult>,
    /// By the time at which packets were sent.
    pub timeline: Vec<TimeStep>,
    /// The 0th to the 100th percentile of the delay; empty if nothing arrived.
    pub delay_percentiles_s: Vec<Seconds>,
}

/// One flow's packets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowResult {
    /// The sender.
    pub source: NodeId,
    /// The receiver.
    pub destination: NodeId,
    /// The sender's name in its trace.
    pub source_name: Option<String>,
    /// The receiver's name in its trace.
    pub destination_name: Option<String>,
    /// The packets sent.
    pub sent: u64,
    /// Those that arrived.
    pub delivered: u64,
    /// Those for which a chain of links existed.
    pub reachable: Option<u64>,
    /// Those still queued or carried at the end.
    pub in_flight: u64,
    /// Those lost, by cause.
    pub drops: BTreeMap<String, u64>,
    /// Of delivered packets.
    pub mean_delay_s: Option<Seconds>,
    /// Of delivered packets.
    pub mean_hops: Option<f64>,
}

/// One node's transmissions and energy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeResult {
    /// Its node ID.
    pub node: NodeId,
    /// Its name in its trace.
    pub name: Option<String>,
    /// Its transmissions, retries and ACKs included.
    pub frames: u64,
    /// Its data transmissions, excluding retries.
    pub forwards: u64,
    /// Its radio's energy.
    pub energy_j: f64,
    /// Its flight energy.
    pub flight_energy_j: f64,
    /// When its battery reached the reserve.
    pub died_s: Option<Seconds>,
}

/// The packets sent in one interval of the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeStep {
    /// The start of the interval.
    pub start_s: Seconds,
    /// The packets sent.
    pub sent: u64,
    /// Those that arrived, at any time.
    pub delivered: u64,
    /// Those for which a chain of links existed.
    pub reachable: Option<u64>,
    /// Of delivered packets.
    pub mean_delay_s: Option<Seconds>,
}

//! The random inputs of a run, which depend on the seed but not on the protocol or the engine.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use skyhop_mobility::Trajectory;
use skyhop_routing::{Environment, NodeId, Vec3};

use crate::Battery;

/// Every trajectory and every packet's send time for one seed.
#[derive(Clone, Debug)]
pub struct World {
    /// The network configuration that routers receive, including the seed.
    pub environment: Environment,
    /// The nodes, indexed by node ID.
    pub nodes: Vec<NodeSetup>,
    /// The flows.
    pub flows: Vec<Flow>,
    /// The packets, in time order.
    pub packets: Vec<ScheduledPacket>,
}

/// One node of a [`World`].
#[derive(Clone, Debug)]
pub struct NodeSetup {
    /// Its name in its trace file, if it has one.
    pub name: Option<String>,
    /// Its actual trajectory and presence intervals.
    pub trajectory: Arc<Trajectory>,
    /// Its planned trajectory: equal to `trajectory` without schedule delay and plan errors.
    pub plan: Arc<Trajectory>,
    /// The intervals of the run in which it is present and has not failed, ignoring its battery.
    pub on_intervals: Vec<Range<f64>>,
    /// Whether it forwards other nodes' packets.
    pub relay: bool,
    /// Its transmit power, in dBm.
    pub tx_power: f64,
    /// Its battery, if it has one.
    pub battery: Option<Battery>,
}

impl NodeSetup {
    /// Returns its planned position at `time`; `None` if the plan has it absent.
    #[inline]
    pub fn get_planned_position(&self, time: f64) -> Option<Vec3> {
        self.plan
            .is_present(time)
            .then(|| self.plan.get_position(time))
    }
}

/// A stream of packets between two nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Flow {
    /// The sender.
    pub source: NodeId,
    /// The receiver.
    pub destination: NodeId,
}

/// One packet that an application will send.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScheduledPacket {
    /// The send time, in seconds.
    pub time: f64,
    /// Its flow's index.
    pub flow: u32,
    /// Its payload size, in bytes.
    pub size: u32,
}

impl World {
    /// Returns the seed that it was generated from.
    pub fn seed(&self) -> u64 {
        self.environment.seed
    }

    /// Returns the node `id`.
    pub fn node(&self, id: NodeId) -> &NodeSetup {
        &self.nodes[id as usize]
    }
}

//! The true state of the nodes: motion, energy and MAC queues.

use std::sync::Arc;

use skyhop_metrics::{EnergyMeter, EnergyUse};
use skyhop_mobility::Leg;
use skyhop_routing::host::Host;
use skyhop_routing::{Fix, NodeId, Seconds, Vec3};
use skyhop_scenario::{Energy, World};

use crate::mac::Station;
use crate::time::{Tick, to_seconds};

/// One node's motion and energy.
pub struct NodeState {
    /// Kept current while the node is on.
    pub leg: Leg,
    pub is_on: bool,
    pub last_airtime: Tick,
    tx_time: Tick,
    pub meter: EnergyMeter,
}

impl NodeState {
    #[inline]
    pub fn add_transmission(&mut self, airtime: Tick) {
        self.tx_time += airtime;
        self.last_airtime = airtime;
    }
}

pub struct NodeStates {
    world: Arc<World>,
    energy: Energy,
    pub nodes: Vec<NodeState>,
    /// Each node's time spent receiving. Every receiver of a frame adds to it, so it is contiguous.
    pub rx_times: Vec<Tick>,
    pub stations: Vec<Station>,
}

impl NodeStates {
    pub fn new(world: Arc<World>, energy: Energy) -> Self {
        let nodes = world.nodes.iter().map(|node| NodeState {
            leg: node.trajectory.get_leg(0.0),
            is_on: false,
            last_airtime: 0,
            tx_time: 0,
            meter: EnergyMeter::default(),
        });
        Self {
            nodes: nodes.collect(),
            rx_times: vec![0; world.nodes.len()],
            stations: world.nodes.iter().map(|_| Station::default()).collect(),
            world,
            energy,
        }
    }

    /// Returns the current position of a node that is on.
    #[inline]
    pub fn get_position(&self, node: NodeId, now: Seconds) -> Vec3 {
        self.nodes[node as usize].leg.get_position(now)
    }

    /// Advances the node's leg and energy meter to `now`, and sets its state from then on.
    #[inline]
    pub fn advance_node(&mut self, node: NodeId, now: Seconds, is_on: bool) {
        let (setup, state) = (self.world.node(node), &mut self.nodes[node as usize]);
        state.meter.advance(setup, &self.energy, now);
        state.is_on = is_on;
        if now >= state.leg.end_time {
            state.leg = setup.trajectory.get_leg(now);
        }
    }

    pub fn compute_energy_use(&self, node: NodeId, now: Seconds) -> EnergyUse {
        let state = &self.nodes[node as usize];
        let mut meter = state.meter;
        meter.advance(self.world.node(node), &self.energy, now);
        let rx_time = self.rx_times[node as usize];
        meter.compute_use(&self.energy, to_seconds(state.tx_time), to_seconds(rx_time))
    }

    /// Returns the minimum time until the node's battery reaches its reserve on the current leg;
    /// `None` without a battery.
    pub fn compute_min_endurance(&self, node: NodeId, now: Seconds) -> Option<Seconds> {
        let setup = self.world.node(node);
        setup.battery?;
        let speed = self.nodes[node as usize].leg.velocity.length();
        self.compute_energy_use(node, now)
            .compute_min_endurance(setup, &self.energy, speed)
    }

    #[inline]
    fn find_leg(&self, node: NodeId, time: Seconds) -> Option<Leg> {
        let trajectory = &self.world.nodes.get(node as usize)?.trajectory;
        let leg = self.nodes[node as usize].leg;
        let is_current = (leg.from.time..leg.end_time).contains(&time);
        trajectory.is_present(time).then(|| {
            if is_current {
                leg
            } else {
                trajectory.get_leg(time)
            }
        })
    }
}

#[inline]
fn sample_leg(leg: &Leg, time: Seconds) -> Fix {
    Fix {
        time,
        position: leg.get_position(time),
        velocity: leg.velocity,
    }
}

impl Host for NodeStates {
    fn get_own_state(&self, node: NodeId, now: Seconds) -> Fix {
        sample_leg(&self.nodes[node as usize].leg, now)
    }

    fn get_state(&self, node: NodeId, time: Seconds) -> Option<Fix> {
        Some(sample_leg(&self.find_leg(node, time)?, time))
    }

    fn get_planned_position(&self, node: NodeId, time: Seconds) -> Option<Vec3> {
        let setup = self.world.nodes.get(node as usize)?;
        if Arc::ptr_eq(&setup.plan, &setup.trajectory) {
            // The node's current leg avoids a search.
            return Some(self.find_leg(node, time)?.get_position(time));
        }
        setup.get_planned_position(time)
    }

    fn is_relay(&self, node: NodeId) -> Option<bool> {
        Some(self.world.nodes.get(node as usize)?.relay)
    }

    fn get_energy_fraction(&self, node: NodeId, now: Seconds) -> f64 {
        let setup = self.world.node(node);
        let fraction = setup.battery.and_then(|battery| {
            Some(
                self.compute_energy_use(node, now)
                    .compute_residual_energy(setup)?
                    / battery.capacity,
            )
        });
        fraction.unwrap_or(1.0).max(0.0)
    }

    fn get_queue_length(&self, node: NodeId) -> u32 {
        self.stations[node as usize].queue.len() as u32
    }
}

//! Integrates a node's power draw, for both engines.

use skyhop_routing::Seconds;
use skyhop_scenario::{Energy, NodeSetup};

use crate::EnergyUse;

/// The time that a node has been on, and its flight energy, up to the last update.
#[derive(Clone, Copy, Debug, Default)]
pub struct EnergyMeter {
    updated_at: Seconds,
    on_time: Seconds,
    flight_energy: f64,
    /// The time at which the battery reached its reserve, after which the node draws nothing.
    pub depleted_at: Option<Seconds>,
}

impl EnergyMeter {
    /// Integrates up to `now`.
    pub fn advance(&mut self, node: &NodeSetup, energy: &Energy, now: Seconds) {
        let until = self.depleted_at.unwrap_or(now);
        let first = node
            .on_intervals
            .partition_point(|span| span.end <= self.updated_at);
        for span in node.on_intervals[first..]
            .iter()
            .take_while(|span| span.start < until)
        {
            let (from, to) = (span.start.max(self.updated_at), span.end.min(until));
            self.on_time += to - from;
            self.flight_energy += energy.compute_flight_energy(&node.trajectory, from, to);
        }
        self.updated_at = until;
    }

    /// Returns the time for which the node has been on.
    pub fn get_on_time(&self) -> Seconds {
        self.on_time
    }

    /// Returns the energy used by a node whose radio has transmitted for `tx_time` and received for
    /// `rx_time`.
    pub fn compute_use(&self, energy: &Energy, tx_time: Seconds, rx_time: Seconds) -> EnergyUse {
        EnergyUse {
            sending: energy.sending * tx_time,
            receiving: energy.receiving * rx_time,
            idle: energy.idle * (self.on_time - tx_time - rx_time).max(0.0),
            flight: self.flight_energy,
        }
    }
}

impl EnergyUse {
    /// Returns the joules left in the battery of `node`; `None` without a battery.
    pub fn compute_residual_energy(&self, node: &NodeSetup) -> Option<f64> {
        Some(node.battery?.initial - self.get_radio_energy() - self.flight)
    }

    /// Returns the minimum time until the battery of `node` reaches its reserve while it flies at
    /// `speed`. That is not positive if it has, and `None` without a battery.
    pub fn compute_min_endurance(
        &self,
        node: &NodeSetup,
        energy: &Energy,
        speed: f64,
    ) -> Option<Seconds> {
        Some(
            (self.compute_residual_energy(node)? - energy.reserve)
                / energy.compute_max_power(speed),
        )
    }
}

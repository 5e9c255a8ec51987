//! The `[energy]` table, and a node's battery.

use serde::{Deserialize, Serialize};
use skyhop_mobility::Trajectory;

use crate::ValidationError;
use crate::validation::check_bounds;

/// How the ns-3 engine computes the radio's energy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EnergyModel {
    /// From the time in each of the PHY's states, as the native engine does.
    Meter,
    /// With ns-3's `WifiRadioEnergyModel`, which is slower and cannot deplete a battery.
    Ns3,
}

/// The power consumption model. Powers are in watts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Energy {
    /// The radio's power draw while it transmits.
    pub sending: f64,
    /// The radio's power draw while it receives a frame's payload, whatever its destination.
    pub receiving: f64,
    /// The radio's power draw at all other times while the node is on.
    pub idle: f64,
    /// The propulsion power when hovering.
    pub hover: f64,
    /// The additional propulsion power, per cubed speed: ½ · C_d · ρ · A.
    pub drag: f64,
    /// A node switches off when its remaining energy falls to this many joules.
    pub reserve: f64,
    /// How the ns-3 engine computes the radio's energy.
    pub model: EnergyModel,
}

impl Default for Energy {
    fn default() -> Self {
        // ns-3's currents, 0.380 A and 0.313 A, at 3 V.
        let (sending, receiving, model) = (1.14, 0.939, EnergyModel::Meter);
        Self {
            sending,
            receiving,
            idle: 0.0,
            hover: 0.0,
            drag: 0.0,
            reserve: 0.0,
            model,
        }
    }
}

impl Energy {
    /// Returns the propulsion energy in joules along `trajectory`, from time `from` to time `to`.
    /// The node must be on throughout.
    pub fn compute_flight_energy(&self, trajectory: &Trajectory, from: f64, to: f64) -> f64 {
        let mut joules = self.hover * (to - from);
        let mut time = from;
        while self.drag > 0.0 && time < to {
            let leg = trajectory.get_leg(time);
            let (speed, until) = (leg.velocity.length(), leg.end_time.min(to));
            joules += self.drag * speed * speed * speed * (until - time);
            time = until;
        }
        joules
    }

    /// Returns the maximum power draw in watts of a node that flies at `speed`.
    pub fn compute_max_power(&self, speed: f64) -> f64 {
        let radio = self.sending.max(self.receiving).max(self.idle);
        radio + self.hover + self.drag * speed * speed * speed
    }

    pub(crate) fn validate(&self) -> Result<(), ValidationError> {
        check_bounds("sending", self.sending, 0.0..=1e4)?;
        check_bounds("receiving", self.receiving, 0.0..=1e4)?;
        check_bounds("idle", self.idle, 0.0..=1e4)?;
        check_bounds("hover", self.hover, 0.0..=1e7)?;
        check_bounds("drag", self.drag, 0.0..=1e3)?;
        check_bounds("reserve", self.reserve, 0.0..=Battery::MAX_CAPACITY)
    }
}

/// A node's battery, in joules.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Battery {
    /// The initial energy.
    pub initial: f64,
    /// The capacity: the maximum initial energy in its group.
    pub capacity: f64,
}

impl Battery {
    pub(crate) const MAX_CAPACITY: f64 = 1e12;
}

#[cfg(test)]
mod tests {
    use skyhop_mobility::{Vec3, Waypoint};

    use super::*;

    #[test]
    fn flight_costs_hover_power_plus_cubed_speed() {
        let point = |time, x| Waypoint {
            time,
            position: Vec3::new(x, 0.0, 0.0),
        };
        let trajectory = Trajectory::new(vec![point(0.0, 0.0), point(10.0, 100.0)]);
        let energy = Energy {
            hover: 100.0,
            drag: 0.02,
            ..Energy::default()
        };
        // 15 s of hovering, and 5 s at 10 m/s.
        assert!(
            (energy.compute_flight_energy(&trajectory, 5.0, 20.0) - (1500.0 + 100.0)).abs() < 1e-9
        );
    }
}

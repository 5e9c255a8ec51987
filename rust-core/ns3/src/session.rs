//! The state of one run, which the C++ runner queries through the bridge.

use std::cell::Cell;

use skyhop_metrics::{EnergyMeter, EnergyUse};
use skyhop_mobility::Leg;
use skyhop_sim::Run;

/// The cumulative activity of a node's radio, as ns-3 reports it.
pub struct RadioActivity {
    pub now: f64,
    pub tx_time: f64,
    pub rx_time: f64,
    /// The joules that ns-3's energy model has counted; 0 without that model.
    pub modelled_energy: f64,
}

pub struct Session<'a> {
    pub run: &'a Run<'a>,
    /// By node: its meter, and its energy use at the last update.
    pub meters: Vec<Cell<(EnergyMeter, EnergyUse)>>,
}

impl<'a> Session<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        let meters = vec![Cell::default(); run.world.nodes.len()];
        Self { run, meters }
    }

    pub fn find_leg(&self, node: u32, time: f64) -> Leg {
        self.run.world.node(node).trajectory.get_leg(time)
    }

    /// Advances the node's meter, and returns its energy use.
    pub fn update_meter(&self, node: u32, activity: &RadioActivity) -> EnergyUse {
        let energy = &self.run.scenario.energy;
        let (mut meter, _) = self.meters[node as usize].get();
        meter.advance(self.run.world.node(node), energy, activity.now);
        let mut used = meter.compute_use(energy, activity.tx_time, activity.rx_time);
        if activity.modelled_energy > 0.0 && used.get_radio_energy() > 0.0 {
            // ns-3's model reports only a total, which includes idle power while the node is off.
            let off_time = activity.now - meter.get_on_time();
            let scale =
                (activity.modelled_energy - energy.idle * off_time) / used.get_radio_energy();
            used.sending *= scale;
            used.receiving *= scale;
            used.idle *= scale;
        }
        self.meters[node as usize].set((meter, used));
        used
    }

    /// Returns the time until the next battery check; 0 if the battery has reached its reserve,
    /// which is then recorded.
    pub fn compute_check_delay(&self, node: u32, activity: &RadioActivity) -> f64 {
        let (setup, energy) = (self.run.world.node(node), &self.run.scenario.energy);
        let used = self.update_meter(node, activity);
        let leg = self.find_leg(node, activity.now);
        let endurance = used.compute_min_endurance(setup, energy, leg.velocity.length());
        let endurance = endurance.unwrap_or(f64::INFINITY);
        if endurance <= 0.0 {
            self.meters[node as usize].update(|(mut meter, used)| {
                meter.depleted_at.get_or_insert(activity.now);
                (meter, used)
            });
            return 0.0;
        }
        endurance.min(leg.end_time - activity.now)
    }
}

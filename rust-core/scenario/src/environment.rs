//! The network configuration that routers receive.

use skyhop_radio::phy;
use skyhop_routing::Environment;

use crate::Scenario;

impl Scenario {
    /// Returns the configuration for the run of `seed`. Its range is the usable range of the median
    /// node; each router sees that of its own node.
    pub fn build_environment(&self, seed: u64) -> Environment {
        let Self {
            radio,
            routing,
            traffic,
            ..
        } = self;
        // One node could be carrying every unexpired packet. The remainder is headroom for
        // duplicates and for bursts of Poisson arrivals.
        let unexpired_count = traffic.flows as f64 * traffic.rate * routing.hold;
        let hold_capacity = (2.0 * unexpired_count + 64.0) as u32;
        Environment {
            range: radio.compute_usable_range(self.compute_median_tx_power()),
            bit_rate: radio.bit_rate,
            queue_capacity: radio.queue,
            hold: routing.hold,
            hold_capacity: routing.buffer.unwrap_or(hold_capacity),
            hop_limit: routing.hop_limit,
            plan: routing.plan(),
            gps_noise: routing.gps_noise,
            gps_velocity_noise: routing.gps_velocity_noise,
            location_delay: routing.location_delay,
            location_interval: routing.location_interval,
            profile: routing.get_profile(),
            seed,
        }
    }

    /// Returns the median of the nodes' transmit powers, in dBm; the lower one of two.
    pub fn compute_median_tx_power(&self) -> f64 {
        let powers = self.list_sorted_tx_powers();
        powers[(powers.len() - 1) / 2]
    }

    /// Returns the slot time in microseconds. It covers the longest bidirectional link, which joins
    /// the two nodes with the highest transmit power.
    pub fn compute_slot_microseconds(&self) -> u32 {
        let powers = self.list_sorted_tx_powers();
        let second_highest = powers[powers.len().saturating_sub(2)];
        let budget = self.radio.get_link_budget();
        phy::compute_slot_microseconds(budget.compute_detection_range(second_highest))
    }

    fn list_sorted_tx_powers(&self) -> Vec<f64> {
        let default = self.radio.tx_power;
        let by_group = self.groups.iter().flat_map(|group| {
            std::iter::repeat_n(
                group.tx_power.unwrap_or(default),
                group.movement.get_node_count(),
            )
        });
        let mut powers: Vec<_> = by_group.collect();
        // The remaining nodes are the roadside endpoints.
        powers.resize(self.node_count(), default);
        powers.sort_by(f64::total_cmp);
        powers
    }
}

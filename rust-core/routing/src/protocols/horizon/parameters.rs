//! Horizon's parameters.

use crate::parts::BeaconParameters;
use crate::{Context, parameters};

parameters! {
    /// Distances are in multiples of the radio range, so one set of values serves swarms and
    /// fleets. Costs are in expected transmissions (ETX).
    pub(super) struct Parameters {
        /// Beacon parameters. `beacon_interval` applies to slow nodes.
        beacons: BeaconParameters = BeaconParameters { expiry_intervals: 6.0, ..BeaconParameters::default() };
        /// Distance-triggered beacons: a node also sends a beacon after moving this fraction of the
        /// radio range.
        beacon_stride: f64 = 0.04, allowed Between(0.001..=1e3), tune 0.02..=0.2;
        /// A node also sends a beacon when the position extrapolated from its last one is wrong by
        /// this fraction of the radio range.
        beacon_drift: f64 = 0.03, allowed Between(0.001..=1e3);
        /// Whether a node Kalman-filters its GPS position with its measured velocity.
        smoothing: bool = true;
        /// Whether a hop costs its expected transmission count (ETX); if false, every hop within
        /// range costs 1.
        link_costs: bool = true;
        /// The maximum ETX of a usable link.
        weakest_link: f64 = 60.0, allowed Between(1.0..=1e3), tune 10.0..=150.0;
        /// Progress weight: the estimated cost, in transmissions, of each radio range of remaining
        /// distance.
        progress_worth: f64 = 16.0, allowed Between(0.1..=1e3), tune 6.0..=30.0;
        /// Whether a neighbour's cost includes the lowest-cost multi-hop path through the nodes in
        /// the neighbour table.
        look_ahead: bool = true;
        /// Whether a node sends a receipt query after an ACK timeout on a fading link; if false, it
        /// reroutes the packet.
        inquire: bool = true;
        /// Receipt queries stop once the probability that neither the packet nor a query was
        /// received is below this value.
        accepted_loss: f64 = 0.01, allowed Between(0.0..=1.0), tune 0.002..=0.1;
        /// The maximum number of times that a packet is rerouted after a link failure.
        reroutes: u32 = 10, allowed Between(0.0..=15.0);
        /// The maximum total ETX that a depth-first search around a void may spend without
        /// progress.
        search_budget: f64 = 60.0, allowed Between(0.0..=255.0), tune 10.0..=100.0;
        /// Hold-down time: the seconds after an exhausted search during which the node starts no
        /// search for the same destination.
        search_pause: f64 = 0.5, allowed Between(0.0..=3600.0);
        /// Queue penalty: each frame in the MAC queue adds this to a factor that divides
        /// `search_budget` and multiplies `accepted_loss`.
        restraint: f64 = 2.0, allowed Between(0.0..=100.0), tune 0.0..=4.0;
        /// Progress weight for store-carry-forward: the maximum ETX spent per radio range of
        /// progress on a packet that could stay buffered.
        carried_worth: f64 = 200.0, allowed Between(0.1..=1e4), tune 50.0..=400.0;
        /// The minimum seconds between a node's route requests for one destination.
        call_interval: f64 = 1.0, allowed Between(0.0..=3600.0), tune 0.5..=4.0;
        /// Route request rate limit: a node that sends or receives this many requests per second
        /// originates none.
        call_rate: f64 = 15.0, allowed Between(0.0..=1e3), tune 5.0..=40.0;
        /// The minimum progress, in radio ranges, that a node other than the destination must offer
        /// to send a route reply.
        call_gain: f64 = 0.1, allowed Between(0.0..=1e6), tune 0.0..=0.5;
        /// Whether to use contact graph routing when `routing.plan` is shared.
        use_plan: bool = true;
        /// The seconds of delay that a planned route accepts to save one transmission.
        transmission_delay: f64 = 0.5, allowed Between(0.001..=1e3), tune 0.1..=1.0;
        /// The minimum deadline slack, in seconds, for a packet to wait for a planned route of
        /// reliable links (reason `thrifty`).
        spare_time: f64 = 6.0, allowed Between(0.0..=1e6), tune 0.0..=15.0;
        /// The factor on the cost of an immediate planned hop when the packet could also wait;
        /// lower values forward earlier.
        hesitation: f64 = 0.5, allowed Between(0.0..=1.0);
        /// The maximum distance, in radio ranges, from its planned position at which a node counts
        /// as following its plan.
        plan_tolerance: f64 = 0.8, allowed Between(0.01..=1e3);
        /// Plan error threshold: the plan is ignored while the nodes' mean deviation exceeds this
        /// fraction of `plan_tolerance`.
        plan_doubt: f64 = 0.35, allowed Between(0.0..=1.0);
    }
}

impl Parameters {
    /// Returns the seconds after which a neighbour entry expires.
    #[inline]
    pub fn get_neighbour_timeout(&self) -> f64 {
        self.beacons.beacon_interval * self.beacons.expiry_intervals
    }

    /// Returns the factor by which the MAC queue reduces searches and receipt queries; 1 if it is
    /// empty.
    #[inline]
    pub fn get_congestion_factor(&self, context: &Context<'_>) -> f64 {
        1.0 + self.restraint * f64::from(context.queue_length())
    }
}

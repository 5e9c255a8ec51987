//! The parameters that all geographic protocols share.

use crate::parameters;
use crate::parts::{BeaconParameters, LinkParameters};

parameters! {
    /// The parameters of every geographic protocol.
    pub struct GeographicParameters {
        /// Beacons.
        beacons: BeaconParameters = BeaconParameters::default();
        /// The shared link layer.
        link: LinkParameters = LinkParameters::default();
        /// Whether a packet at a void is routed around it, in perimeter mode or by a search.
        perimeter: bool = true;
        /// The most nodes that a depth-first search around a void visits. The search replaces perimeter mode under fading and among neighbours at different heights; 0 disables it.
        search_limit: u32 = 24, allowed Between(0.0..=40.0), tune 0.0..=40.0;
        /// The time in seconds for which a node suspends void recovery for a destination after it has failed. It doubles up to three times; 0 disables it.
        recovery_backoff: f64 = 0.5, allowed Between(0.0..=3600.0), tune 0.0..=4.0;
        /// The planar graph whose faces perimeter mode traverses.
        planarisation: String = "gabriel".into(), allowed Words(&["gabriel", "rng", "none"]);
        /// Whether MAC failures exclude a neighbour until it is heard again, and re-route its packets.
        mac_feedback: bool = true;
        /// The number of consecutive failed frames after which a neighbour is excluded.
        link_failures: u32 = 3, allowed Between(1.0..=1000.0), tune 1.0..=8.0;
        /// The maximum number of times that a packet is re-routed after a failed frame.
        reroutes: u32 = 32, allowed Between(0.0..=255.0), tune 0.0..=32.0;
        /// The re-route limit in perimeter mode, where duplicates from lost ACKs travel furthest.
        tour_reroutes: u32 = 1, allowed Between(0.0..=255.0), tune 0.0..=10.0;
        /// Duplicate detection: whether a node drops duplicates from lost ACKs, and ends a perimeter traversal that repeats a link.
        remember_packets: bool = true;
        /// The maximum interval between attempts to forward buffered packets, in seconds.
        retry_interval: f64 = 0.5, allowed Between(0.01..=3600.0);
        /// The hop limit of perimeter mode when a moving node could buffer the packet for the first time instead.
        tour_hops: u32 = 0, allowed Between(0.0..=255.0);
        /// The packet age in seconds between attempts at perimeter mode by a stationary node that buffers the packet.
        tour_interval: f64 = 2.0, allowed Between(0.0..=1e6);
        /// The time in seconds that a source without neighbours buffers a packet, even if `routing.hold` is shorter.
        source_wait: f64 = 0.0, allowed Between(0.0..=3600.0);
    }
}

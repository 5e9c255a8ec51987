//! AODV's parameters, with the defaults and derived times of section 10 of RFC 3561.

use crate::parts::LinkParameters;
use crate::{Seconds, parameters};

parameters! {
    /// The parameters of AODV.
    pub(super) struct Parameters {
        /// The shared link layer.
        link: LinkParameters = LinkParameters::default();
        /// Duplicate detection: whether a relay drops duplicates from lost ACKs.
        remember_packets: bool = true;
        /// How long an unused route stays valid, in seconds.
        active_route_timeout: f64 = 3.0, allowed Between(0.01..=3600.0), tune 1.0..=10.0;
        /// The estimate of one hop's delay, in seconds, from which the timeouts follow.
        node_traversal_time: f64 = 0.04, allowed Between(0.001..=10.0), tune 0.005..=0.08;
        /// The maximum hop count of a request; 0 takes `routing.hop_limit`.
        net_diameter: u32 = 0, allowed Between(0.0..=255.0);
        /// The initial TTL of an expanding ring search (TTL_START).
        ttl_start: u32 = 1, allowed Between(1.0..=255.0), tune 1.0..=7.0;
        /// The TTL increment of an expanding ring search (TTL_INCREMENT).
        ttl_increment: u32 = 2, allowed Between(1.0..=255.0), tune 1.0..=4.0;
        /// The maximum TTL of a ring (TTL_THRESHOLD); later RREQs are network-wide.
        ttl_threshold: u32 = 7, allowed Between(0.0..=255.0);
        /// The number of retries of a network-wide RREQ (RREQ_RETRIES).
        request_retries: u32 = 2, allowed Between(0.0..=16.0);
        /// The maximum number of RREQs that a node originates per second (RREQ_RATELIMIT).
        request_rate_limit: u32 = 10, allowed Between(1.0..=100.0);
        /// The maximum number of RERRs that a node sends per second (RERR_RATELIMIT).
        error_rate_limit: u32 = 10, allowed Between(1.0..=1000.0);
        /// Whether only the destination may answer a request.
        destination_only: bool = false;
        /// Whether an intermediate node that replies also sends a gratuitous RREP to the
        /// destination.
        gratuitous_replies: bool = false;
        /// Whether a neighbour that a reply could not reach has its requests ignored for a time.
        blacklist: bool = true;
        /// The number of consecutive MAC failures that break a link; until then packets are retransmitted.
        link_failures: u32 = 3, allowed Between(1.0..=1000.0), tune 1.0..=8.0;
        /// The maximum jitter before a broadcast, in seconds.
        broadcast_jitter: f64 = 0.01, allowed Between(0.0..=1.0), tune 0.002..=0.03;
        /// Whether nodes on an active route send hellos, beside using the MAC's feedback.
        hellos: bool = false;
        /// The time between hellos, in seconds.
        hello_interval: f64 = 1.0, allowed Between(0.01..=3600.0);
        /// The number of Hello intervals without a frame after which a link is broken.
        allowed_hello_loss: u32 = 2, allowed Between(1.0..=100.0);
    }
}

impl Parameters {
    const TIMEOUT_BUFFER: u32 = 2;

    const RFC_NET_DIAMETER: u32 = 35;

    /// Returns the TTL of a request to the whole network.
    pub fn get_max_ttl(&self, hop_limit: u8) -> u32 {
        match self.net_diameter {
            0 => hop_limit.into(),
            diameter => diameter,
        }
    }

    /// A hop limit is a bound and not an estimate of the diameter, so it does not lengthen timeouts.
    pub fn get_net_traversal_time(&self) -> Seconds {
        let diameter = match self.net_diameter {
            0 => Self::RFC_NET_DIAMETER,
            diameter => diameter,
        };
        2.0 * self.node_traversal_time * f64::from(diameter)
    }

    pub fn get_path_discovery_time(&self) -> Seconds {
        2.0 * self.get_net_traversal_time()
    }

    pub fn get_ring_traversal_time(&self, ttl: u32) -> Seconds {
        2.0 * self.node_traversal_time * f64::from(ttl + Self::TIMEOUT_BUFFER)
    }

    /// Returns the duration of a failed discovery: every ring, then every network-wide RREQ.
    pub fn get_max_discovery_time(&self) -> Seconds {
        let network_wide_attempts = f64::from((2u32 << self.request_retries) - 1);
        self.iter_ring_ttls()
            .map(|ttl| self.get_ring_traversal_time(ttl))
            .sum::<Seconds>()
            + network_wide_attempts * self.get_net_traversal_time()
    }

    pub fn get_my_route_timeout(&self) -> Seconds {
        2.0 * self.active_route_timeout
    }

    fn iter_ring_ttls(&self) -> impl Iterator<Item = u32> {
        (self.ttl_start..=self.ttl_threshold).step_by(self.ttl_increment as usize)
    }

    /// Section 10 adds one traversal time for each ring of an expanding ring search.
    pub fn get_blacklist_timeout(&self) -> Seconds {
        let request_count = self.iter_ring_ttls().count() as u32 + self.request_retries;
        f64::from(request_count) * self.get_net_traversal_time()
    }

    pub fn get_hello_lifetime(&self) -> Seconds {
        f64::from(self.allowed_hello_loss) * self.hello_interval
    }

    /// At least as long as a request is remembered, since its originator's entry holds that memory.
    pub fn get_delete_period(&self) -> Seconds {
        (5.0 * self.active_route_timeout.max(self.hello_interval))
            .max(self.get_path_discovery_time())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;

    #[test]
    fn blacklist_timeout_covers_the_expanding_rings() {
        // ((7 - 1) / 2 + 1 + 2) · 2.8 s with rings, and 2 · 2.8 s without.
        assert_close(Parameters::default().get_blacklist_timeout(), 16.8);
        let without_rings = Parameters {
            ttl_threshold: 0,
            ..Parameters::default()
        };
        assert_close(without_rings.get_blacklist_timeout(), 5.6);
    }
}

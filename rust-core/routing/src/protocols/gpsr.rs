//! GPSR: greedy forwarding, and perimeter mode around voids.

use crate::parts::{
    BeaconParameters, Choice, Decision, Geographic, GeographicParameters, LinkParameters, Policy,
};
use crate::{Context, ProtocolEntry, parameters};

const PAPER: &str = "GPSR: Greedy Perimeter Stateless Routing for Wireless Networks";

parameters! {
    /// The settings under which GPSR acts like the widely copied ns-3 port.
    struct PortParameters {
        /// As for GPSR, with other defaults.
        geographic: GeographicParameters = GeographicParameters {
            beacons: BeaconParameters {
                expiry_intervals: 2.0,
                ..BeaconParameters::default()
            },
            link: LinkParameters { link_quality: false, receipt_queries: false, ..LinkParameters::default() },
 search_limit: 0,
 recovery_backoff: 0.0,
            planarisation: "none".into(),
            mac_feedback: false,
            remember_packets: false,
            source_wait: 30.0,
            ..GeographicParameters::default()
        };
    }
}

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "gpsr",
        "Greedy geographic forwarding, with perimeter mode around voids",
        PAPER,
        |parameters: GeographicParameters, _| Ok(Geographic::new(parameters, Greedy)),
    )
    .with_paper_settings(&[("reroutes", "255"), ("tour_reroutes", "255")])
}

pub(super) fn port_entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "gpsr-port",
        "GPSR set up like the widely copied ns-3 port: no planarisation, no MAC feedback",
        PAPER,
        |parameters: PortParameters, _| Ok(Geographic::new(parameters.geographic, Greedy)),
    )
}

#[derive(Clone)]
struct Greedy;

impl Policy for Greedy {
    type Link = ();

    const SENDS_VELOCITY: bool = false;

    #[inline]
    fn choose(&mut self, _: &mut Context<'_>, decision: &mut Decision<'_, ()>) -> Choice {
        Choice::forward(decision.closest(), "greedy", "closest")
    }
}

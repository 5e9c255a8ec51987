//! Horizon: geographic routing that selects the next hop with the lowest expected total cost.
//!
//! A hop costs its expected transmission count ([`etx`]). The cost from the next hop onward comes
//! from the [`contact_graph`] of the shared mobility plan if the nodes follow one
//! ([`plan_forwarding`]), and otherwise from the distance ([`distance_forwarding`]). An ACK timeout
//! triggers a [`receipt_query`], and a buffered packet at a local minimum triggers
//! [`route_discovery`].

mod contact_graph;
mod decision;
mod distance_forwarding;
mod etx;
mod fading;
mod header;
mod hop_id;
mod link_failure;
mod message;
mod neighbour_discovery;
mod parameters;
mod plan_forwarding;
mod position_filter;
mod receipt_query;
mod route_discovery;
mod router;
mod shared_state;

use std::sync::{Arc, Mutex};

use self::contact_graph::ContactGraphPlanner;
use self::etx::EtxTable;
use self::parameters::Parameters;
use self::shared_state::SharedState;
use crate::{Environment, Plan, Protocol, ProtocolEntry, Router};

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "horizon",
        "Geographic routing by ETX, contact graph routing on a shared plan, and bounded search around voids",
        "Skyhop's own design",
        |parameters: Parameters, environment| Ok(Horizon::new(parameters, environment)),
    )
}

struct Horizon(Arc<SharedState>);

impl Horizon {
    fn new(parameters: Parameters, environment: &Environment) -> Self {
        let uses_plan = parameters.use_plan && environment.plan == Plan::Shared;
        let etx_table = EtxTable::new(&parameters, environment.range);
        let planner = uses_plan.then(|| {
            ContactGraphPlanner::new(
                environment,
                etx_table.clone(),
                parameters.transmission_delay,
            )
        });
        Self(Arc::new(SharedState {
            range: environment.range,
            etx_table,
            planner: planner.map(|planner| Arc::new(Mutex::new(planner))),
            parameters,
        }))
    }
}

impl Protocol for Horizon {
    fn router(&self) -> Box<dyn Router> {
        Box::new(router::HorizonRouter::new(Arc::clone(&self.0)))
    }

    /// Horizon's own queries also diagnose the link.
    fn uses_receipt_queries(&self, _: crate::Profile) -> bool {
        false
    }
}

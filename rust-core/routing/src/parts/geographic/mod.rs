//! A geographic router whose next-hop choice is a [`Policy`].

mod forwarding;
mod header;
mod link_selection;
mod parameters;
mod policy;
mod router;
mod search;

pub use parameters::GeographicParameters;
pub use policy::{Choice, Decision, Occasion, Policy};

use crate::{Platform, Profile, Protocol, Router};

/// The protocol whose routers beacon, keep a neighbour table, recover from voids and failed links,
/// buffer packets without a next hop, and leave the choice of next hop to a [`Policy`].
#[derive(Clone, Debug)]
pub struct Geographic<P> {
    parameters: GeographicParameters,
    policy: P,
}

impl<P: Policy> Geographic<P> {
    /// Each router starts with a clone of `policy`, so share large models through an `Arc`.
    pub fn new(parameters: GeographicParameters, policy: P) -> Self {
        Self { parameters, policy }
    }
}

impl<P: Policy> Protocol for Geographic<P> {
    fn router(&self) -> Box<dyn Router> {
        let policy = self.policy.clone();
        Box::new(router::GeographicRouter::new(&self.parameters, policy))
    }

    fn uses_receipt_queries(&self, _: Profile) -> bool {
        self.parameters.link.receipt_queries
    }

    fn platform(&self) -> Option<Box<dyn Platform>> {
        self.policy.platform()
    }
}

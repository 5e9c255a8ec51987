//! Infrastructure outside the ad hoc network.

use crate::{Fix, NodeId, Seconds};

/// An infrastructure service, such as roadside units. It knows only what nodes send to it, and its
/// bytes count as control bytes.
pub trait Platform: Send {
    /// Serves a request of node `from`, which is at `fix`. Returns `None` if no unit is in range.
    fn handle_query(&mut self, from: NodeId, fix: &Fix, request: &[u8]) -> Option<Answer>;
}

/// The response of a [`Platform`] to a query.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// The time until the node receives it.
    pub latency: Seconds,
    /// The response; if it is empty, nothing is sent.
    pub bytes: Vec<u8>,
}

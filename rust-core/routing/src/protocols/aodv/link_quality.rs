//! Link quality for AODV: an RREQ that arrives on a weak link is handled later, so that the copy
//! from a better link builds the reverse route, if there is one.

use super::Aodv;
use super::messages::RouteRequest;
use super::table::Route;
use crate::{Context, NodeId, Seconds};

/// The delay of an RREQ per unit of ETX above [`MAX_UNDELAYED_ETX`], as a fraction of `node_traversal_time`.
const DELAY_PER_ETX: f64 = 0.5;
const MAX_UNDELAYED_ETX: f64 = 1.5;
/// The maximum delay, as a fraction of `node_traversal_time`.
const MAX_DELAY: f64 = 4.0;

impl Aodv {
    /// Records a frame from `neighbour`, and returns the link's ETX; 1 without link quality.
    #[inline]
    pub(super) fn record_frame(&mut self, context: &Context<'_>, neighbour: NodeId) -> f64 {
        let Some(channel) = &mut self.channel else {
            return 1.0;
        };
        let quality = &mut self.table.entry(neighbour, context.now()).quality;
        channel.record_frame(quality, context.now(), context.get_rx_power());
        let etx = channel.estimate_etx(quality, context.now(), None);
        quality.update_admission(etx, self.parameters.link.max_etx as f32);
        etx.into()
    }

    /// Returns whether the link to `neighbour` is good enough to replace a route through others.
    #[inline]
    pub(super) fn is_link_admitted(&mut self, neighbour: NodeId) -> bool {
        self.channel.is_none()
            || self
                .table
                .get(neighbour)
                .is_some_and(|route| route.quality.is_admitted())
    }

    /// Returns the delay of `request` on a link with this `etx`; `None` to handle it now.
    #[inline]
    pub(super) fn compute_request_delay(
        &mut self,
        now: Seconds,
        request: &RouteRequest,
        etx: f64,
    ) -> Option<Seconds> {
        self.channel
            .as_ref()
            .filter(|channel| channel.has_fading())?;
        let fraction = (DELAY_PER_ETX * (etx - MAX_UNDELAYED_ETX)).min(MAX_DELAY);
        let is_new = |route: &mut Route| {
            let mut seen = route.requests;
            seen.insert(request.id, now, 0.0)
        };
        (fraction > 0.0 && self.table.get(request.originator).is_none_or(is_new))
            .then_some(fraction * self.parameters.node_traversal_time)
    }
}

//! Next-hop selection from the shared mobility plan.

use super::contact_graph::{LinkClass, RouteCostTable, RouteEstimate};
use super::decision::{Decision, ForwardingResult, NoForwardReason};
use crate::{NodeId, Vec3};

impl Decision<'_> {
    /// Returns the first hop of the planned route with the most reliable link class that meets the
    /// deadline. Returns `None` if there is no usable plan, or it does not cover this packet.
    pub fn forward_by_plan(&self) -> Option<ForwardingResult> {
        let planner = self.shared.planner.as_ref()?;
        let (now, destination) = (self.own_state.time, self.packet.destination);
        if self.neighbour_discovery.plan_error > self.shared.parameters.plan_doubt
            || self.header.on_discovered_route
            || !self.is_on_plan(destination, self.header.destination_position)
        {
            return None;
        }
        let may_wait = self.get_remaining_lifetime() > 0.0
            && self.is_on_plan(self.context.id(), self.own_state.position);
        let channel = self.neighbour_discovery.get_channel(now);
        let mut planner = planner.lock().expect("the planner mutex is not poisoned");
        let mut earliest_arrival = f64::INFINITY;
        for (link_class, slack) in [
            (LinkClass::Reliable, self.shared.parameters.spare_time),
            (LinkClass::InRange, 0.0),
            (LinkClass::Marginal, 0.0),
        ] {
            if slack > self.get_remaining_lifetime() {
                continue;
            }
            let costs = planner.get_route_costs(self.context, channel, destination, link_class);
            let (to, RouteEstimate { arrival, .. }) = self.select_first_hop(&costs, may_wait);
            if arrival + slack <= now + self.get_remaining_lifetime() {
                let hop = to.map(|to| self.build_hop(to, "plan", link_class.as_reason()));
                return Some(hop.ok_or(NoForwardReason::NoRoute));
            }
            earliest_arrival = earliest_arrival.min(arrival);
        }
        may_wait.then_some(Err(NoForwardReason::TooLate(earliest_arrival)))
    }

    /// Returns the first hop of the best route, or `None` if that route starts by waiting, and the
    /// route's estimate. The first hop uses its actual ETX, so a link that the plan did not predict
    /// is used too.
    fn select_first_hop(
        &self,
        costs: &RouteCostTable<'_>,
        may_wait: bool,
    ) -> (Option<NodeId>, RouteEstimate) {
        let id = self.context.id();
        // Waiting for the minimum ETX would leave too little of a contact to drain a buffer.
        let (mut best, weight) = match may_wait {
            true => (
                (None, costs.estimate_route_after_wait(id)),
                self.shared.parameters.hesitation,
            ),
            false => ((None, RouteEstimate::UNREACHABLE), 1.0),
        };
        for candidate in self.candidates.iter() {
            let estimate = costs.estimate_route(candidate.id);
            let cost = weight * candidate.etx * costs.transmission_delay + estimate.cost;
            if cost < best.1.cost
                && !self.has_visited(candidate.id)
                && costs
                    .iter_immediate_relays(candidate.id)
                    .all(|relay| relay != id)
                && self.is_on_plan(candidate.id, candidate.position)
            {
                best = (Some(candidate.id), RouteEstimate { cost, ..estimate });
            }
        }
        best
    }

    fn is_on_plan(&self, node: NodeId, position: Vec3) -> bool {
        let tolerance = self.shared.parameters.plan_tolerance * self.context.environment().range;
        let planned = self.context.planned(node, self.own_state.time);
        planned.is_some_and(|planned| (planned - position).length() <= tolerance)
    }
}

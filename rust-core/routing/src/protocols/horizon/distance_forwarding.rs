//! Next-hop selection from the neighbour table and the destination's position alone.

use super::decision::{Candidate, Decision, ForwardingResult, NoForwardReason};
use super::etx::Channel;
use crate::Hop;

/// The progress of a hop that minimises airtime, in radio ranges.
const TYPICAL_HOP_PROGRESS: f64 = 0.4;
/// The relative increase of the progress weight per hop without progress.
const DETOUR_PENALTY: f64 = 0.5;
/// The progress, in radio ranges, that a new carrier must offer to a packet at its hop limit;
/// proportionally less before. This reserves hops for a route that appears later.
const HANDOVER_MARGIN: f64 = 0.5;

impl Decision<'_> {
    /// Follows a discovered route if there is one. Otherwise forwards to a better carrier if the
    /// packet can be buffered, and searches if it cannot.
    pub fn forward_by_distance(&mut self) -> ForwardingResult {
        let own_distance = self.update_distances();
        let hop_limit = self.context.environment().hop_limit;
        let handover_distance =
            own_distance - HANDOVER_MARGIN * f64::from(self.packet.hops) / f64::from(hop_limit);
        let reply_threshold = handover_distance - self.shared.parameters.call_gain;
        if let Some(hop) = self.follow_discovered_route(reply_threshold) {
            return Ok(hop);
        }
        let is_first_visit = !self.header.path_history.contains(self.context.id());
        if self.header.on_discovered_route
            || (is_first_visit && own_distance < self.header.min_distance)
        {
            self.header.reset_search();
            self.header.min_distance = own_distance;
        }
        if self.get_remaining_lifetime() <= 0.0 || self.neighbour_discovery.is_leaving {
            return self.advance_search(own_distance);
        }
        let (progress_weight, destination) = (
            self.shared.parameters.carried_worth,
            self.packet.destination,
        );
        let carrier = self.select_min_cost_candidate(own_distance, |candidate| {
            candidate.id == destination
                || progress_weight * (handover_distance - candidate.distance_to_destination)
                    > candidate.etx
        });
        Ok(self.build_hop(
            carrier
                .ok_or(NoForwardReason::LocalMinimum { reply_threshold })?
                .id,
            "greedy",
            "carrier",
        ))
    }

    /// Returns the next hop of the discovered route, if the route ends at the destination or within
    /// `reply_threshold` radio ranges of it, or the packet already follows it.
    fn follow_discovered_route(&mut self, reply_threshold: f64) -> Option<Hop> {
        let is_on_route = self.header.on_discovered_route;
        let route = self
            .route
            .filter(|route| is_on_route || route.residual_distance <= reply_threshold.max(0.0))?;
        self.candidates
            .iter()
            .find(|candidate| candidate.id == route.next_hop && candidate.is_usable())?;
        if !is_on_route {
            self.header.reset_search();
            self.header.on_discovered_route = true;
        }
        (!self.has_visited(route.next_hop)).then(|| self.build_hop(route.next_hop, "call", "reply"))
    }

    /// Sets each candidate's distance to the destination, and returns this node's. The
    /// destination's own beacon takes precedence over the location service.
    fn update_distances(&mut self) -> f64 {
        let mut candidates = self.candidates.iter();
        let destination_entry = candidates
            .find(|candidate| candidate.id == self.packet.destination && candidate.is_usable());
        let target = destination_entry.map_or(self.header.destination_position, |candidate| {
            candidate.position
        });
        let ranges_per_metre = 1.0 / self.context.environment().range;
        for candidate in self.candidates.iter_mut() {
            candidate.distance_to_destination =
                (target - candidate.position).length() * ranges_per_metre;
        }
        (target - self.own_state.position).length() * ranges_per_metre
    }

    /// Takes one step of a depth-first search that tries the lowest-cost neighbour first. While
    /// every hop makes progress, this is greedy forwarding.
    fn advance_search(&mut self, own_distance: f64) -> ForwardingResult {
        let (header, id) = (*self.header, self.context.id());
        let parameters = &self.shared.parameters;
        let budget = parameters.search_budget / parameters.get_congestion_factor(self.context);
        let may_detour = f64::from(header.search_cost) < budget && !self.is_unreachable;
        let is_allowed = |candidate: &Candidate| {
            may_detour || candidate.distance_to_destination < header.min_distance
        };
        let (candidate, reason) = match self.select_min_cost_candidate(own_distance, is_allowed) {
            Some(candidate) => (candidate, "cheapest"),
            None => {
                let mut candidates = self.candidates.iter();
                let parent = candidates.find(|candidate| {
                    may_detour
                        && candidate.is_usable()
                        && header.path_history.is_parent_of(candidate.id, id)
                });
                let is_exhausted = may_detour && header.search_cost > 0;
                let failure = if is_exhausted {
                    NoForwardReason::Unreachable
                } else {
                    NoForwardReason::NoRoute
                };
                (*parent.ok_or(failure)?, "back")
            }
        };
        let is_greedy = candidate.distance_to_destination < own_distance
            && self.count_hops_without_progress() == 0;
        let hop = self.build_hop(
            candidate.id,
            if is_greedy { "greedy" } else { "search" },
            reason,
        );
        self.header.search_cost = header
            .search_cost
            .saturating_add(candidate.etx.round() as u8);
        Ok(hop)
    }

    /// Returns the number of hops since the packet was at its minimum distance.
    fn count_hops_without_progress(&self) -> usize {
        let history = &self.header.path_history;
        history.len() - usize::from(history.ends_at(self.context.id()))
    }

    /// Returns the cost, in transmissions, of one radio range of remaining distance. It grows on a
    /// detour, and when short hops would exhaust the hop limit.
    fn get_progress_weight(&self) -> f64 {
        let parameters = &self.shared.parameters;
        let hop_limit = self.context.environment().hop_limit;
        let hops_left = hop_limit.saturating_sub(self.packet.hops).max(1);
        let hop_budget_pressure =
            self.header.min_distance / (TYPICAL_HOP_PROGRESS * f64::from(hops_left));
        let detour_factor = 1.0 + DETOUR_PENALTY * self.count_hops_without_progress() as f64;
        parameters.progress_worth
            * detour_factor
            * (hop_budget_pressure * hop_budget_pressure).max(1.0)
    }

    /// Returns the lowest-cost unvisited candidate that satisfies `predicate`, at a node
    /// `own_distance` radio ranges from the destination.
    fn select_min_cost_candidate(
        &mut self,
        own_distance: f64,
        predicate: impl Fn(&Candidate) -> bool,
    ) -> Option<Candidate> {
        let is_eligible = |this: &Self, candidate: &Candidate| {
            candidate.is_usable() && predicate(candidate) && !this.has_visited(candidate.id)
        };
        self.candidates
            .iter()
            .find(|candidate| is_eligible(self, candidate))?;
        self.estimate_costs_to_go(own_distance);
        let cost = |candidate: &Candidate| candidate.etx + candidate.cost_to_go;
        let eligible = self
            .candidates
            .iter()
            .filter(|candidate| is_eligible(self, candidate));
        eligible.min_by(|a, b| cost(a).total_cmp(&cost(b))).copied()
    }

    /// Sets each candidate's `cost_to_go`: the ETX of the best path through successively closer
    /// neighbours, plus the progress weight times the distance from the path's end.
    fn estimate_costs_to_go(&mut self, own_distance: f64) {
        let progress_weight = self.get_progress_weight();
        for candidate in self.candidates.iter_mut() {
            candidate.cost_to_go = progress_weight * candidate.distance_to_destination;
        }
        // Only under fading does a node receive beacons from two-hop neighbours.
        let channel = self.neighbour_discovery.get_channel(self.own_state.time);
        if channel == Channel::Sharp || !self.shared.parameters.look_ahead {
            return;
        }
        self.candidates.sort_unstable_by(|a, b| {
            a.distance_to_destination
                .total_cmp(&b.distance_to_destination)
                .then(a.id.cmp(&b.id))
        });
        let closer_count = self
            .candidates
            .partition_point(|candidate| candidate.distance_to_destination < own_distance);
        for index in 0..closer_count {
            let to = self.candidates[index];
            if self.has_visited(to.id) {
                continue;
            }
            for from in &mut self.candidates[index + 1..closer_count] {
                let squared_length = (to.position - from.position).length_squared();
                let cost = self.shared.etx_table.get_etx(channel, squared_length) + to.cost_to_go;
                from.cost_to_go = from.cost_to_go.min(cost);
            }
        }
    }
}

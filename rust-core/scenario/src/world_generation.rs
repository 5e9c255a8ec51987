//! Generates the [`World`] of a seed.

use skyhop_routing::random::create_stream;

use crate::{Battery, NodeSetup, Scenario, World};

impl Scenario {
    /// Generates the world of `seed`.
    pub fn world(&self, seed: u64) -> World {
        let mut nodes = self.draw_group_nodes(seed);
        let flows = match self.traffic.roadside {
            Some(distance) => self.add_roadside_pairs(&mut nodes, distance, seed),
            None => self.traffic.draw_flows(&nodes, seed),
        };
        let packets = self.traffic.draw_packets(&flows, &nodes, seed);
        World {
            environment: self.build_environment(seed),
            nodes,
            flows,
            packets,
        }
    }

    pub(crate) fn draw_group_nodes(&self, seed: u64) -> Vec<NodeSetup> {
        let mut nodes = Vec::with_capacity(self.node_count());
        for (index, group) in (0u64..).zip(&self.groups) {
            let create_group_stream =
                |purpose, member: u64| create_stream(seed, &format!("{purpose} {index}"), member);
            let movement_label = format!("movement {index}");
            let create_movement_stream = |member| create_stream(seed, &movement_label, member);
            let mut plans = group.movement.generate_schedule(&create_movement_stream);
            let trajectories = group
                .movement
                .apply_schedule_delay(&plans, &create_movement_stream);
            group.add_plan_errors(&mut plans, self.duration, |index| {
                create_group_stream("plan", index)
            });
            let (mut battery_stream, mut failure_stream) = (
                create_group_stream("battery", 0),
                create_group_stream("failure", 0),
            );
            for (member, (trajectory, plan)) in trajectories.into_iter().zip(plans).enumerate() {
                let failure_time = group
                    .fail_at
                    .map_or(self.duration, |range| range.draw(&mut failure_stream));
                let end_time = failure_time.min(self.duration);
                let uptime = trajectory
                    .presence()
                    .iter()
                    .map(|span| span.start.max(0.0)..span.end.min(end_time));
                nodes.push(NodeSetup {
                    name: group.movement.get_node_name(member).map(String::from),
                    on_intervals: uptime.filter(|span| !span.is_empty()).collect(),
                    trajectory,
                    plan,
                    relay: group.relay,
                    tx_power: group.tx_power.unwrap_or(self.radio.tx_power),
                    battery: group.energy.map(|range| Battery {
                        initial: range.draw(&mut battery_stream),
                        capacity: range.high,
                    }),
                });
            }
        }
        nodes
    }
}

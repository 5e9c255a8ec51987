//! Limits on combinations of values: total node-seconds and link count.

use skyhop_routing::Vec3;
use skyhop_routing::parts::motion::is_within_range;
use skyhop_routing::random::create_stream;

use crate::{Scenario, ValidationError, limits};

/// The approximate number of nodes whose neighbours are counted.
const SAMPLE_COUNT: usize = 200;

impl Scenario {
    pub(crate) fn check_size_limits(&self) -> Result<(), ValidationError> {
        let movements = self.groups.iter().map(|group| &group.movement);
        let seconds: f64 = movements
            .map(|it| it.compute_node_seconds(self.duration))
            .sum();
        if seconds > limits::MAX_NODE_SECONDS {
            let message = format!(
                "results in {seconds:.1e} seconds of all nodes together, and the limit is {:e}",
                limits::MAX_NODE_SECONDS
            );
            return Err(ValidationError::new("duration", message));
        }
        let node_count = self.node_count() as f64;
        if node_count * node_count / 2.0 <= limits::MAX_LINKS {
            return Ok(());
        }
        match self.estimate_initial_link_count() {
            link_count if link_count <= limits::MAX_LINKS => Ok(()),
            link_count => Err(ValidationError::new(
                "nodes",
                format!(
                    "about {link_count:.1e} pairs start within range of each other, and the limit is \
                     {:e}; use fewer nodes, a larger area or a shorter range",
                    limits::MAX_LINKS
                ),
            )),
        }
    }

    /// Estimates the number of node pairs that are within range at t = 0.
    fn estimate_initial_link_count(&self) -> f64 {
        let mut nodes: Vec<(Vec3, f64)> = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            let power = group.tx_power.unwrap_or(self.radio.tx_power);
            let range = self.radio.get_link_budget().compute_detection_range(power);
            let stream_label = format!("crowd {index}");
            let positions = group
                .movement
                .generate_initial_positions(&|node| create_stream(0, &stream_label, node));
            nodes.extend(positions.into_iter().map(|position| (position, range)));
        }
        let stride = nodes.len().div_ceil(SAMPLE_COUNT).max(1);
        let count_neighbours = |&(position, range): &(Vec3, f64)| {
            let others = nodes.iter();
            others
                .filter(|other| is_within_range(position, other.0, range))
                .count()
                - 1
        };
        let neighbour_count: usize = nodes.iter().step_by(stride).map(count_neighbours).sum();
        (neighbour_count * stride) as f64 / 2.0
    }
}

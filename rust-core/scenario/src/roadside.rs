//! Creates the fixed endpoints of `traffic.roadside` at positions that relays pass.

use std::collections::BTreeMap;
use std::iter::repeat_with;
use std::sync::Arc;

use rand::seq::IndexedRandom;
use skyhop_mobility::Trajectory;
use skyhop_routing::random::create_stream;
use skyhop_routing::{NodeId, Vec3};

use crate::validation::check_bounds;
use crate::{Flow, NodeSetup, Scenario, ValidationError, limits};

/// The approximate number of position samples over all relays.
const SAMPLE_COUNT: f64 = 20_000.0;

/// The side of a square within which positions count as one candidate, in metres.
const BIN_SIZE: f64 = 50.0;

/// The maximum number of draws to find a pair with the minimum distance.
const MAX_PAIR_DRAWS: usize = 100_000;

/// Samples the relays' positions at regular intervals while each is on.
pub(crate) fn sample_relay_positions(nodes: &[NodeSetup]) -> impl Iterator<Item = Vec3> {
    let relays = || nodes.iter().filter(|node| node.relay);
    let spans = relays().flat_map(|node| &node.on_intervals);
    let step = spans.map(|span| span.end - span.start).sum::<f64>() / SAMPLE_COUNT;
    relays().flat_map(move |node| {
        node.on_intervals.iter().flat_map(move |span| {
            let times = (0..).map(move |count| span.start + f64::from(count) * step);
            let times = times.take_while(|&time| time < span.end);
            times.map(|time| node.trajectory.get_position(time))
        })
    })
}

/// Returns one position per visited square, so that the draw is independent of traffic density.
fn list_candidate_positions(nodes: &[NodeSetup]) -> Vec<Vec3> {
    let get_bin =
        |position: Vec3| [position.x, position.y].map(|value| (value / BIN_SIZE).floor() as i64);
    let candidates: BTreeMap<_, _> = sample_relay_positions(nodes)
        .map(|position| (get_bin(position), position))
        .collect();
    candidates.into_values().collect()
}

fn draw_position_pairs(candidates: &[Vec3], seed: u64) -> impl Iterator<Item = [Vec3; 2]> {
    let mut stream = create_stream(seed, "roadside", 0);
    repeat_with(move || {
        [(); 2].map(|()| candidates.choose(&mut stream).copied().unwrap_or_default())
    })
}

/// Returns the next of `pairs` that is at least `distance` apart, or else the farthest one drawn.
fn find_distant_pair(pairs: impl Iterator<Item = [Vec3; 2]>, distance: f64) -> [Vec3; 2] {
    let mut farthest = [Vec3::ZERO; 2];
    for pair in pairs.take(MAX_PAIR_DRAWS) {
        if compute_distance(pair) >= distance {
            return pair;
        } else if compute_distance(pair) >= compute_distance(farthest) {
            farthest = pair;
        }
    }
    farthest
}

fn compute_distance([a, b]: [Vec3; 2]) -> f64 {
    (a - b).length()
}

impl Scenario {
    pub(crate) fn check_roadside(&self) -> Result<(), ValidationError> {
        let Some(distance) = self.traffic.roadside else {
            return Ok(());
        };
        check_bounds("roadside", distance, 0.0..=1e8)?;
        if self.node_count() > limits::MAX_NODES {
            let message = format!(
                "add two nodes each, which exceeds the limit of {} nodes",
                limits::MAX_NODES
            );
            return Err(ValidationError::new("flows", message));
        }
        // Pairs rarer than one in a thousand would be slow to find, and nearly identical.
        let candidates = list_candidate_positions(&self.draw_group_nodes(self.seed));
        let pairs = draw_position_pairs(&candidates, self.seed).take(MAX_PAIR_DRAWS / 10);
        let mut distances: Vec<_> = pairs.map(compute_distance).collect();
        let max_distance = *distances.select_nth_unstable_by(9, |a, b| b.total_cmp(a)).1;
        if max_distance < distance {
            let message = format!(
                "hardly any two places that the relays pass are {distance} m apart; use {} or less",
                max_distance.floor()
            );
            return Err(ValidationError::new("roadside", message));
        }
        Ok(())
    }

    /// Adds each flow's source and destination to `nodes`. Adding flows does not move earlier ones.
    pub(crate) fn add_roadside_pairs(
        &self,
        nodes: &mut Vec<NodeSetup>,
        distance: f64,
        seed: u64,
    ) -> Vec<Flow> {
        let candidates = list_candidate_positions(nodes);
        let mut pairs = draw_position_pairs(&candidates, seed);
        let add_pair = |_| {
            let source = nodes.len() as NodeId;
            nodes.extend(
                find_distant_pair(&mut pairs, distance).map(|position| NodeSetup {
                    name: None,
                    trajectory: Arc::new(Trajectory::fixed(position)),
                    plan: Arc::new(Trajectory::fixed(position)),
                    on_intervals: std::iter::once(0.0..self.duration).collect(),
                    relay: false,
                    tx_power: self.radio.tx_power,
                    battery: None,
                }),
            );
            Flow {
                source,
                destination: source + 1,
            }
        };
        (0..self.traffic.flows).map(add_pair).collect()
    }
}

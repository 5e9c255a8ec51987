//! The swarms that the network learns from, and their labelled decisions.

use rand::RngExt;
use skyhop_metrics::Outcome;
use skyhop_routing::cnn_msbo::{self, CnnParameters, Input, NAME, Network};
use skyhop_routing::parameters::Parameters;
use skyhop_routing::parts::motion::{is_within_range, link_lifetime};
use skyhop_routing::random::create_stream;
use skyhop_routing::{DecisionRequest, NodeId, Protocol, Seconds};
use skyhop_scenario::{Source, World};
use skyhop_sim::Run;

/// Returns the paper's box with 10, 30 and 50 drones, and a larger one, once with full queues. Batteries
/// and queues differ so that the network sees those channels vary.
pub fn list_standard_swarms() -> Vec<Source> {
    let small = Source::new("built-in swarm", include_str!("swarms.toml"));
    let charged = |source: Source| source.with("nodes.0.energy", "[100, 1000]");
    let large = (small.clone().with("nodes.0.model", "gauss-markov"))
        .with("nodes.0.count", 50)
        .with("nodes.0.area", "[1000, 1000, 150]")
        .with("nodes.0.speed", "[15, 25]");
    vec![
        small.clone(),
        charged(small.clone().with("nodes.0.count", 30)),
        small.with("nodes.0.count", 50),
        charged(large.clone()),
        large.with("traffic.rate", 4),
    ]
}

/// A decision, and the slot that should be chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Example {
    pub input: Input,
    pub label: usize,
}

fn create_protocol(run: &Run<'_>, network: Option<Network>) -> Box<dyn Protocol> {
    let parameters = CnnParameters::from_settings(&run.scenario.routing.get_settings(NAME));
    Box::new(cnn_msbo::create_protocol(parameters.geographic, network))
}

/// Runs `cnn-msbo` with the weights of `network`.
pub(super) fn simulate(run: &Run<'_>, network: Network) -> Outcome {
    run.simulate_native(
        create_protocol(run, Some(network)),
        NAME,
        Default::default(),
    )
}

/// Forwards greedily in `run`. Returns a uniform sample of up to `size` labelled decisions, and the
/// outcome.
pub(super) fn sample_decisions(run: &Run<'_>, size: usize) -> (Vec<Example>, Outcome) {
    let mut simulation = run.start_simulation(create_protocol(run, None), Default::default());
    let mut random = create_stream(run.world.seed(), "decisions", 0);
    let (mut reservoir, mut request_count) = (Vec::new(), 0);
    while let Some(request) = simulation.run_until_decision() {
        request_count += 1;
        if reservoir.len() < size {
            reservoir.push(request.clone());
        } else if let Some(replaced) = reservoir.get_mut(random.random_range(0..request_count)) {
            replaced.clone_from(request);
        }
        let closest = request.candidates[0];
        simulation.resolve_decision(Some(closest));
    }
    let outcome = run.compute_outcome(simulation.finish(), NAME, "native");
    let make_example = |request: &DecisionRequest| {
        // The world does not record which batteries are depleted.
        let is_known = outcome.first_death_s.is_none_or(|time| request.time < time);
        let label =
            compute_label(&run.world, request, run.scenario.duration).filter(|_| is_known)?;
        let input = Input::new(request.features.as_chunks().0.iter().copied());
        Some(Example { input, label })
    };
    (reservoir.iter().filter_map(make_example).collect(), outcome)
}

/// Returns the slot whose neighbour is fewest hops from the destination in the true graph; of equals, the
/// one whose link lasts longest before `end`. `None` if no neighbour has a path.
fn compute_label(world: &World, request: &DecisionRequest, end: Seconds) -> Option<usize> {
    let (time, holder, destination) = (request.time, request.node, request.packet.destination);
    let positions: Vec<_> = (world.nodes.iter())
        .map(|node| node.trajectory.get_position(time))
        .collect();
    let range = world.environment.range;
    let linked =
        |a: NodeId, b: NodeId| is_within_range(positions[a as usize], positions[b as usize], range);
    let relays = |&id: &NodeId| {
        let node = world.node(id);
        node.relay && node.on_intervals.iter().any(|span| span.contains(&time))
    };
    let mut unreached: Vec<_> = (0..positions.len() as NodeId).filter(relays).collect();
    unreached.retain(|&id| id != holder && id != destination);

    let mut frontier = vec![destination];
    while !frontier.is_empty() {
        let nearest = (request.candidates.iter().enumerate())
            .filter(|&(_, id)| frontier.contains(id) && linked(holder, *id))
            .map(|(slot, &id)| (slot, find_link_end(world, [holder, id], time, end)));
        if let Some((slot, _)) = nearest.min_by(|a, b| b.1.total_cmp(&a.1)) {
            return Some(slot);
        }
        let adjoins = |id: &mut NodeId| frontier.iter().any(|&inner| linked(inner, *id));
        frontier = unreached.extract_if(.., adjoins).collect();
    }
    None
}

/// Returns when the link that `pair` has at `time` breaks, or else `end`.
fn find_link_end(world: &World, pair: [NodeId; 2], mut time: Seconds, end: Seconds) -> Seconds {
    while time < end {
        let [a, b] = pair.map(|id| world.node(id).trajectory.get_leg(time));
        let (offset, velocity) = (
            b.get_position(time) - a.get_position(time),
            b.velocity - a.velocity,
        );
        let breaks = time + link_lifetime(offset, velocity, world.environment.range);
        time = a.end_time.min(b.end_time);
        if breaks <= time {
            return breaks.min(end);
        }
    }
    end
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use skyhop_mobility::{Trajectory, Vec3, Waypoint};
    use skyhop_routing::{PacketInfo, Registry};
    use skyhop_scenario::Scenario;

    use super::*;

    /// From 0 to 1. Node 2 is closest but a dead end; 3 and 4 both reach 1 through 5 and 6.
    fn make_world() -> World {
        let text = "duration = 60\n[[nodes]]\npositions = \
            [[0, 0], [600, 0], [200, -100], [120, 190], [100, 200], [320, 250], [520, 200]]";
        let scenario = Scenario::load(Source::new("", text), &Registry::standard());
        scenario.unwrap().world(1)
    }

    fn make_request(candidates: [NodeId; 3]) -> DecisionRequest {
        let packet = PacketInfo {
            source: 0,
            destination: 1,
            serial: 0,
            size: 100,
            created: 0.0,
            hops: 0,
            previous: None,
        };
        DecisionRequest {
            time: 0.0,
            node: 0,
            packet,
            candidates: candidates.into(),
            features: Vec::new(),
        }
    }

    #[test]
    fn the_label_has_the_fewest_hops_and_then_the_longest_link() {
        let mut world = make_world();
        assert_eq!(
            compute_label(&world, &make_request([2, 3, 4]), 60.0),
            Some(1)
        );

        // Node 3 rests for 10 s, then flies north at 1 m/s and leaves at y = √(250² − 120²).
        let path = [(10.0, 190.0), (110.0, 290.0)].map(|(time, y)| Waypoint {
            time,
            position: Vec3::new(120.0, y, 0.0),
        });
        world.nodes[3].trajectory = Arc::new(Trajectory::new(path.into()));
        assert!((find_link_end(&world, [0, 3], 0.0, 60.0) - 39.317_122).abs() < 1e-6);
        assert_eq!(
            compute_label(&world, &make_request([2, 3, 4]), 60.0),
            Some(2)
        );

        world.nodes[5].relay = false;
        assert_eq!(compute_label(&world, &make_request([2, 3, 4]), 60.0), None);
    }
}

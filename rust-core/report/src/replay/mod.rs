//! A page that replays one run in the browser.

use std::collections::BTreeMap;

use serde::Serialize;
use skyhop_metrics::{Outcome, PacketEventKind, PacketTraceEvent};
use skyhop_scenario::NodeSetup;
use skyhop_sim::Run;

/// Occurs near the start of every replay page, and distinguishes it from a user's file.
pub const GENERATOR_TAG: &str = r#"content="skyhop replay""#;

/// The maximum number of waypoints in a page; above it, trajectories are sampled uniformly.
const MAX_WAYPOINTS: usize = 600_000;

/// The approximate maximum number of packet events in a page; above it, each flow's packets are
/// sampled uniformly.
const MAX_STEPS: usize = 200_000;

#[derive(Serialize)]
struct Replay<'a> {
    title: &'a str,
    protocol: &'a str,
    engine: &'a str,
    seed: String,
    duration: f64,
    range: f64,
    nodes: Vec<Node<'a>>,
    flows: Vec<[u32; 2]>,
    /// The number of packets before sampling.
    sent_count: usize,
    packets: Vec<Packet<'a>>,
}

#[derive(Serialize)]
struct Node<'a> {
    name: Option<&'a str>,
    active_intervals: Vec<[f64; 2]>,
    /// Time, x, y, z.
    path: Vec<[f64; 4]>,
}

#[derive(Serialize)]
struct Packet<'a> {
    id: usize,
    flow: u32,
    steps: Vec<Step<'a>>,
}

/// Time, node, event, next hop, mode and reason. A JSON array is half the size of an object.
type Step<'a> = (f64, u32, PacketEventKind, Option<u32>, &'a str, &'a str);

/// Renders the page for `outcome`, which `run` returned with details and the packet trace (`trail`)
/// enabled. If `flow` is set, the page contains only that flow's packets.
pub fn render_page(title: &str, run: &Run<'_>, outcome: &Outcome, flow: Option<u32>) -> String {
    let (world, duration) = (&run.world, run.scenario.duration);
    let results = outcome.details.as_ref().map(|details| &details.nodes);
    let node = |(index, setup)| {
        let depletion_time = results.and_then(|nodes| nodes.get::<usize>(index)?.died_s);
        Node::new(
            setup,
            depletion_time.unwrap_or(duration),
            (MAX_WAYPOINTS / world.nodes.len()).max(2),
        )
    };
    let (sent_count, packets) = sample_packets(&outcome.trail, flow);
    let replay = Replay {
        title,
        protocol: &outcome.protocol,
        engine: &outcome.engine,
        seed: outcome.seed.to_string(),
        duration,
        range: run.world.environment.range,
        nodes: world.nodes.iter().enumerate().map(node).collect(),
        flows: world
            .flows
            .iter()
            .map(|f| [f.source, f.destination])
            .collect(),
        sent_count,
        packets,
    };
    let data =
        serde_json::to_string(&replay).expect("it contains only numbers, strings and arrays");
    format!(
        "{}<script id=\"data\" type=\"application/json\">{}</script>\n\
         <script>\n{}</script>\n</html>\n",
        include_str!("replay.html"),
        // Prevents a name from closing the script element.
        data.replace('<', "\\u003c"),
        include_str!("replay.js"),
    )
}

impl<'a> Node<'a> {
    fn new(setup: &'a NodeSetup, end: f64, max_point_count: usize) -> Self {
        let active_intervals = setup
            .on_intervals
            .iter()
            .map(|interval| [interval.start, interval.end.min(end)]);
        let waypoint_times = setup.trajectory.waypoints().iter().map(|point| point.time);
        let waypoint_times = waypoint_times.filter(|&time| time > 0.0 && time < end);
        let mut times: Vec<_> = [0.0]
            .into_iter()
            .chain(waypoint_times)
            .chain([end])
            .collect();
        if times.len() > max_point_count {
            let compute_sample_time = |step| end * step as f64 / (max_point_count - 1) as f64;
            times = (0..max_point_count).map(compute_sample_time).collect();
        }
        let point = |time| {
            let position = setup.trajectory.get_position(time);
            let [x, y, z] =
                [position.x, position.y, position.z].map(|metres| round_to_resolution(metres, 1e1));
            [round_to_resolution(time, 1e3), x, y, z]
        };
        Self {
            name: setup.name.as_deref(),
            active_intervals: active_intervals
                .filter(|[start, end]| start < end)
                .collect(),
            path: times.into_iter().map(point).collect(),
        }
    }
}

/// Returns the number of packets that `flow`, or all flows, sent, and the sample for the page.
fn sample_packets(trail: &[PacketTraceEvent], flow: Option<u32>) -> (usize, Vec<Packet<'_>>) {
    let steps = || {
        trail
            .iter()
            .filter(|step| flow.is_none_or(|flow| flow == step.flow))
    };
    let stride = steps().count().div_ceil(MAX_STEPS).max(1);
    let (mut packets, mut counts) = (BTreeMap::new(), BTreeMap::<u32, usize>::new());
    for step in steps() {
        let id = step.packet as usize;
        if step.event == PacketEventKind::Sent {
            let flow_packet_count = counts.entry(step.flow).or_default();
            if (*flow_packet_count + step.flow as usize).is_multiple_of(stride) {
                let (flow, steps) = (step.flow, Vec::new());
                packets.insert(id, Packet { id, flow, steps });
            }
            *flow_packet_count += 1;
        }
        if let Some(packet) = packets.get_mut(&id) {
            let time = round_to_resolution(step.time_s, 1e6);
            packet.steps.push((
                time,
                step.node,
                step.event,
                step.next_hop,
                &step.mode,
                &step.reason,
            ));
        }
    }
    (counts.values().sum(), packets.into_values().collect())
}

fn round_to_resolution(value: f64, steps_per_unit: f64) -> f64 {
    (value * steps_per_unit).round() / steps_per_unit
}

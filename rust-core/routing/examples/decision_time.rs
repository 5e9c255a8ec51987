//! Times a router's whole handling of a packet, among 20 neighbours, and counts its allocations.

use std::time::{Duration, Instant};

use rand::RngExt;
use skyhop_routing::host::{Action, ActionQueue, EventContext, Host, Node};
use skyhop_routing::parts::Beacon;
use skyhop_routing::random::create_stream;
use skyhop_routing::{Environment, Fix, NodeId, Packet, PacketInfo, Registry, Seconds, Vec3};

const NEIGHBOUR_COUNT: NodeId = 20;
const DESTINATION_COUNT: NodeId = 1000;

/// Node 0 is at the origin, its neighbours are in range and the destinations far away.
struct MockHost(Vec<Fix>);

impl Host for MockHost {
    fn get_own_state(&self, node: NodeId, _: Seconds) -> Fix {
        self.0[node as usize]
    }

    fn get_state(&self, node: NodeId, _: Seconds) -> Option<Fix> {
        Some(self.0[node as usize])
    }

    fn get_planned_position(&self, _: NodeId, _: Seconds) -> Option<Vec3> {
        None
    }

    fn is_relay(&self, _: NodeId) -> Option<bool> {
        Some(true)
    }

    fn get_energy_fraction(&self, _: NodeId, _: Seconds) -> f64 {
        1.0
    }

    fn get_queue_length(&self, _: NodeId) -> u32 {
        0
    }
}

impl MockHost {
    fn new() -> Self {
        let mut random = create_stream(1, "sky", 0);
        let mut draw = || Vec3::from([(); 3].map(|()| random.random_range(-1.0..1.0)));
        let fix = |id| Fix {
            time: 0.0,
            position: match id {
                0 => Vec3::ZERO,
                1..=NEIGHBOUR_COUNT => draw() * 140.0,
                _ => draw().normalize() * 900.0,
            },
            velocity: draw() * 15.0,
        };
        Self((0..=NEIGHBOUR_COUNT + DESTINATION_COUNT).map(fix).collect())
    }

    fn make_event_context<'a>(&'a self, outbox: &'a mut ActionQueue) -> EventContext<'a> {
        EventContext {
            now: 0.0,
            host: self,
            actions: outbox,
        }
    }
}

/// Returns a closure that sends a packet to every destination and counts the hops with `reason`.
fn make_sender(protocol: &str) -> impl FnMut(&str) -> u32 {
    let (registry, environment) = (Registry::standard(), Environment::default());
    let entry = registry.find(protocol).expect("the protocol is registered");
    let protocol = entry.build(&Default::default(), &environment);
    let protocol = protocol.expect("the default parameters are valid");
    let (host, mut outbox) = (MockHost::new(), ActionQueue::new(&*protocol, environment));
    let mut node = Node::new(0, true, Environment::default().range, 1);
    node.switch_on(host.make_event_context(&mut outbox), &*protocol);
    for id in 1..=NEIGHBOUR_COUNT {
        let (fix, mut bytes) = (host.0[id as usize], Vec::new());
        let beacon = Beacon {
            sequence: 0,
            relays: true,
            is_response: false,
            position: fix.position,
            velocity: Some(fix.velocity),
            extension: &[255, 255, 0, 0],
        };
        beacon.write(&mut bytes);
        node.receive_control(host.make_event_context(&mut outbox), id, &bytes);
    }
    let mut serial = 0;
    move |reason| {
        let mut hops = 0;
        for destination in NEIGHBOUR_COUNT + 1..=NEIGHBOUR_COUNT + DESTINATION_COUNT {
            serial += 1;
            let info = PacketInfo {
                source: 0,
                destination,
                serial,
                size: 512,
                created: 0.0,
                hops: 0,
                previous: None,
            };
            node.originate_packet(host.make_event_context(&mut outbox), Packet::new(0, info));
            while let Some(action) = outbox.pop() {
                if let Action::Send(frame) = action {
                    hops += u32::from(frame.data.is_some_and(|(_, hop)| hop.reason == reason));
                }
            }
        }
        hops
    }
}

fn main() {
    println!("| Protocol | Per decision | Allocations |\n|---|--:|--:|");
    for protocol in ["gpsr", "cnn-msbo"] {
        let mut send = make_sender(protocol);
        let time = |_| {
            let start = Instant::now();
            send("");
            start.elapsed()
        };
        // A round is short enough that the median one is not preempted.
        let mut rounds: Vec<Duration> = (0..501).map(time).collect();
        rounds.sort();
        let allocations = allocation_counter::measure(|| _ = send("")).count_total;
        let time_per_decision = rounds[250] / DESTINATION_COUNT;
        println!("| {protocol} | {time_per_decision:?} | {allocations} |");
    }
}

#[test]
fn cnn_inference_does_not_allocate() {
    let mut send = make_sender("cnn-msbo");
    assert_eq!(send("network"), DESTINATION_COUNT);
    let allocations = allocation_counter::measure(|| _ = send("network"));
    assert_eq!(allocations.count_total, 0);
}

//! A mock host without a radio: a frame takes a millisecond and arrives wherever there is a link.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rand::RngExt;
use skyhop_routing::grid::{Grid, Periods, Trainer};
use skyhop_routing::host::{Action, ActionQueue, EventContext, Frame, Host, Node, TimerId};
use skyhop_routing::random::{Stream, create_stream};
use skyhop_routing::{
    BuildContext, DropCause, Environment, Fix, LinkReport, NodeId, Packet, PacketInfo, Protocol,
    Registry, Return, Seconds, SharedModel, Vec3,
};

const AIRTIME: Seconds = 1e-3;

struct StaticHost(Vec<Vec3>);

impl Host for StaticHost {
    fn get_own_state(&self, node: NodeId, time: Seconds) -> Fix {
        Fix {
            time,
            position: self.0[node as usize],
            velocity: Vec3::ZERO,
        }
    }

    fn get_state(&self, node: NodeId, time: Seconds) -> Option<Fix> {
        ((node as usize) < self.0.len()).then(|| self.get_own_state(node, time))
    }

    fn get_planned_position(&self, node: NodeId, _: Seconds) -> Option<Vec3> {
        self.0.get(node as usize).copied()
    }

    fn is_relay(&self, node: NodeId) -> Option<bool> {
        ((node as usize) < self.0.len()).then_some(true)
    }

    fn get_energy_fraction(&self, _: NodeId, _: Seconds) -> f64 {
        1.0
    }

    fn get_queue_length(&self, _: NodeId) -> u32 {
        0
    }
}

/// The grid protocols train on the node positions, with cells narrower than the radio range.
impl BuildContext for StaticHost {
    fn get_model(&self, _: TypeId, _: Option<&Path>) -> Option<Result<SharedModel, String>> {
        let grid = Grid::covering([-300.0, -300.0, 900.0, 300.0], 150.0).unwrap();
        let mut trainer = Trainer::new(grid, Periods::whole_day(), None);
        self.0
            .iter()
            .for_each(|&position| trainer.add_track(0.0, [(position, 1)]));
        Some(Ok(Arc::new(trainer.finish().unwrap())))
    }

    fn get_time_of_day(&self) -> Option<Seconds> {
        None
    }
}

enum Event {
    Wake(TimerId),
    Transmission(Option<NodeId>, Vec<u8>, Option<Packet>),
}

/// A control message that was sent.
pub struct SentMessage {
    pub time: Seconds,
    pub from: NodeId,
    pub bytes: Vec<u8>,
}

/// The path and outcome of a packet.
#[derive(Debug, Default, PartialEq)]
pub struct PacketRecord {
    /// The nodes that it has visited.
    pub path: Vec<NodeId>,
    pub outcome: Option<Result<(), DropCause>>,
}

pub struct MockNetwork {
    /// Whether a frame from the first node reaches the second.
    pub links: Vec<Vec<bool>>,
    /// The probability that a receiver misses a broadcast.
    pub broadcast_loss: f64,
    pub messages: Vec<SentMessage>,
    /// The routing headers that were sent.
    pub headers: Vec<Vec<u8>>,
    pub packets: Vec<PacketRecord>,
    now: Seconds,
    host: StaticHost,
    nodes: Vec<Node>,
    outbox: ActionQueue,
    /// Keyed by time and scheduling order.
    events: BTreeMap<(u64, u64), (NodeId, Event)>,
    event_count: u64,
    random: Stream,
}

impl MockNetwork {
    /// Creates nodes at `positions` that are linked within 250 m and run `protocol` with
    /// `parameters`.
    pub fn new(
        protocol: &str,
        parameters: &[(&str, &str)],
        hold: Seconds,
        positions: &[[f64; 3]],
    ) -> Self {
        let environment = Environment {
            hold,
            ..Environment::default()
        };
        let registry = Registry::standard();
        let entry = registry.find(protocol).unwrap();
        let settings = entry.parse_settings(parameters.iter().copied()).unwrap();
        let positions: Vec<Vec3> = positions.iter().map(|&position| position.into()).collect();
        let host = StaticHost(positions.clone());
        let protocol: Box<dyn Protocol> = entry.build_in(&host, &settings, &environment).unwrap();
        let links_of = |a: &Vec3| {
            positions
                .iter()
                .map(|b| (a - b).length() <= 250.0)
                .collect()
        };
        let ids = 0..positions.len() as NodeId;
        let mut network = Self {
            links: positions.iter().map(links_of).collect(),
            broadcast_loss: 0.0,
            messages: Vec::new(),
            headers: Vec::new(),
            packets: Vec::new(),
            now: 0.0,
            host,
            nodes: ids
                .clone()
                .map(|id| Node::new(id, true, Environment::default().range, 1))
                .collect(),
            outbox: ActionQueue::new(&*protocol, environment),
            events: BTreeMap::new(),
            event_count: 0,
            random: create_stream(1, "loss", 0),
        };
        for id in ids {
            network.dispatch_event(id, |node, context| node.switch_on(context, &*protocol));
        }
        network
    }

    pub fn send_packet(&mut self, source: NodeId, destination: NodeId) {
        let packet = self.create_packet(source, destination);
        self.dispatch_event(source, |node, context| {
            node.originate_packet(context, packet)
        });
    }

    /// Passes `to` a packet for `destination` with an arbitrary `header`.
    pub fn inject_packet(&mut self, from: NodeId, to: NodeId, destination: NodeId, header: &[u8]) {
        let packet = self.create_packet(from, destination);
        self.dispatch_event(to, |node, context| {
            node.receive_packet(context, from, packet, header)
        });
    }

    pub fn inject_message(&mut self, from: NodeId, to: NodeId, message: &[u8]) {
        self.dispatch_event(to, |node, context| {
            node.receive_control(context, from, message)
        });
    }

    /// Removes the links to and from `node`.
    pub fn isolate_node(&mut self, node: usize) {
        self.links[node].fill(false);
        self.links.iter_mut().for_each(|links| links[node] = false);
    }

    pub fn describe_router(&self, node: usize) -> String {
        self.nodes[node].get_router().unwrap().describe(self.now)
    }

    pub fn run_until(&mut self, end: Seconds) {
        while let Some(first) = self.events.first_entry()
            && f64::from_bits(first.key().0) <= end
        {
            assert!(
                self.event_count < 1_000_000,
                "the routers scheduled 1,000,000 events"
            );
            self.now = f64::from_bits(first.key().0);
            match first.remove() {
                (id, Event::Wake(wake)) => {
                    self.dispatch_event(id, |node, context| node.handle_timer(context, wake))
                }
                (id, Event::Transmission(Some(to), bytes, packet)) => {
                    self.deliver_unicast(id, to, &bytes, packet)
                }
                (id, Event::Transmission(None, bytes, _)) => self.deliver_broadcast(id, &bytes),
            }
        }
        self.now = end;
    }

    fn create_packet(&mut self, source: NodeId, destination: NodeId) -> Packet {
        let serial = self.packets.len() as u32;
        self.packets.push(PacketRecord {
            path: vec![source],
            outcome: None,
        });
        let info = PacketInfo {
            source,
            destination,
            serial,
            size: 512,
            created: self.now,
            hops: 0,
            previous: None,
        };
        Packet::new(serial.into(), info)
    }

    fn has_link(&self, from: NodeId, to: NodeId) -> bool {
        from != to && self.links[from as usize].get(to as usize) == Some(&true)
    }

    fn deliver_broadcast(&mut self, from: NodeId, message: &[u8]) {
        for to in 0..self.nodes.len() as NodeId {
            if self.has_link(from, to) && !self.random.random_bool(self.broadcast_loss) {
                self.inject_message(from, to, message);
            }
        }
    }

    /// Over a unidirectional link the frame arrives and its ACK does not, which creates a
    /// duplicate.
    fn deliver_unicast(&mut self, from: NodeId, to: NodeId, bytes: &[u8], packet: Option<Packet>) {
        let arrives = self.has_link(from, to);
        let report = LinkReport {
            to,
            acked: arrives && self.has_link(to, from),
            attempts: 1,
            delay: AIRTIME,
            packet: packet.as_deref().copied(),
        };
        self.dispatch_event(from, |node, context| {
            node.handle_tx_status(context, &report)
        });
        let Some(packet) = packet else {
            if arrives {
                self.inject_message(from, to, bytes);
            }
            return;
        };
        let (mut handle, info) = (packet.handle(), *packet);
        if !report.acked {
            self.dispatch_event(from, |node, context| {
                node.handle_unsent_packet(context, packet, bytes, Return::Failed(to))
            });
        }
        if arrives {
            if !report.acked {
                handle = self.packets.len() as u64;
                self.packets.push(PacketRecord::default());
            }
            self.packets[handle as usize].path.push(to);
            let packet = Packet::new(handle, info);
            self.dispatch_event(to, |node, context| {
                node.receive_packet(context, from, packet, bytes)
            });
        }
    }

    fn dispatch_event(&mut self, id: NodeId, event: impl FnOnce(&mut Node, EventContext<'_>)) {
        let context = EventContext {
            now: self.now,
            host: &self.host,
            actions: &mut self.outbox,
        };
        event(&mut self.nodes[id as usize], context);
        while let Some(action) = self.outbox.pop() {
            match action {
                Action::Send(frame) => self.transmit_frame(id, frame),
                Action::Deliver(packet) => self.record_outcome(&packet, Ok(())),
                Action::Drop(packet, cause) => self.record_outcome(&packet, Err(cause)),
                Action::SetTimer { after, wake } => {
                    self.schedule_event(after, id, Event::Wake(wake))
                }
                Action::DequeueFrames(_) | Action::Query { .. } => {}
            }
        }
    }

    fn transmit_frame(&mut self, from: NodeId, frame: Frame) {
        let bytes = self.outbox.get_bytes(frame.bytes).to_vec();
        let packet = frame.data.map(|(packet, _)| packet);
        match packet {
            Some(_) => self.headers.push(bytes.clone()),
            None => self.messages.push(SentMessage {
                time: self.now,
                from,
                bytes: bytes.clone(),
            }),
        }
        self.schedule_event(AIRTIME, from, Event::Transmission(frame.to, bytes, packet));
    }

    fn record_outcome(&mut self, packet: &Packet, end: Result<(), DropCause>) {
        let previous_outcome = self.packets[packet.handle() as usize].outcome.replace(end);
        assert_eq!(
            previous_outcome, None,
            "a packet was delivered or dropped twice"
        );
    }

    fn schedule_event(&mut self, after: Seconds, id: NodeId, event: Event) {
        self.event_count += 1;
        let key = ((self.now + after).to_bits(), self.event_count);
        self.events.insert(key, (id, event));
    }
}

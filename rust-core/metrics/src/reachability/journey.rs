//! The earliest arrival in a time-varying graph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use skyhop_routing::NodeId;
use skyhop_scenario::{Flow, World};

use super::contacts::Contacts;

/// A time-respecting path from a source to some node, waiting at nodes where needed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Journey {
    /// Infinite if there is no path within the window.
    pub arrival: f64,
    /// The same links serve any packet that leaves before this time.
    pub last_departure: f64,
}

const UNREACHABLE: Journey = Journey {
    arrival: f64::INFINITY,
    last_departure: f64::INFINITY,
};

/// Dijkstra's search by arrival time, with buffers that are reused.
pub(super) struct Search<'a> {
    world: &'a World,
    best: Vec<Journey>,
    touched: Vec<NodeId>,
    /// Arrival, distance to the destination, node. Non-negative floats are ordered like their
    /// bit patterns. The distance only breaks ties, which avoids searching a whole connected network.
    frontier: BinaryHeap<Reverse<(u64, u32, NodeId)>>,
}

impl<'a> Search<'a> {
    pub fn new(world: &'a World) -> Self {
        let best = vec![UNREACHABLE; world.nodes.len()];
        Self {
            world,
            best,
            touched: Vec::new(),
            frontier: BinaryHeap::new(),
        }
    }

    pub fn find_earliest(&mut self, contacts: &Contacts, flow: Flow, departure: f64) -> Journey {
        for node in self.touched.drain(..) {
            self.best[node as usize] = UNREACHABLE;
        }
        self.frontier.clear();
        self.relax_node(
            contacts,
            flow,
            flow.source,
            Journey {
                arrival: departure,
                ..UNREACHABLE
            },
        );
        while let Some(Reverse((arrival, _, node))) = self.frontier.pop() {
            let current = self.best[node as usize];
            if node == flow.destination {
                return current;
            }
            if arrival != current.arrival.to_bits() {
                continue;
            }
            for contact in contacts.get_contacts(node) {
                let arrival = contact.start.max(current.arrival);
                let known = self.best[contact.peer as usize];
                if arrival < known.arrival && arrival < contact.end {
                    let last_departure = current.last_departure.min(contact.end);
                    self.relax_node(
                        contacts,
                        flow,
                        contact.peer,
                        Journey {
                            arrival,
                            last_departure,
                        },
                    );
                }
            }
        }
        UNREACHABLE
    }

    fn relax_node(&mut self, contacts: &Contacts, flow: Flow, node: NodeId, journey: Journey) {
        if self.world.node(node).relay || node == flow.source || node == flow.destination {
            self.best[node as usize] = journey;
            self.touched.push(node);
            let positions = &contacts.positions;
            let distance =
                (positions[node as usize] - positions[flow.destination as usize]).length_squared();
            self.frontier.push(Reverse((
                journey.arrival.to_bits(),
                (distance as f32).to_bits(),
                node,
            )));
        }
    }
}

//! A protocol that does no routing, so that a scenario shows the radio alone.

use rand::RngExt;
use skyhop::routing::{
    Context, DropCause, Hop, NodeId, Packet, Protocol, ProtocolEntry, Registry, Return, Router,
    parameters,
};

parameters! {
    /// The broadcasts that nodes send beside the scenario's packets.
    struct Broadcasts {
        /// How many nodes broadcast, from node 0 on.
        senders: u32 = 0, allowed Between(0.0..=1e5);
        /// The seconds between the starts of rounds. A sender broadcasts once in each.
        round: f64 = 0.1, allowed Between(1e-4..=1e3);
        /// A broadcast is made at a random time within this many seconds of its round's start.
        spread: f64 = 0.0, allowed Between(0.0..=1e3);
        /// The size of a broadcast in bytes.
        size: u32 = 100, allowed Between(1.0..=2200.0);
    }
}

/// Returns the standard protocols and `probe`.
pub fn build_registry() -> Registry {
    Registry::standard().with(ProtocolEntry::new(
        "probe",
        "Sends each packet straight to its destination, and counts broadcasts",
        "none",
        |broadcasts: Broadcasts, _| {
            Ok(Probe {
                broadcasts,
                sent: 0,
                received: 0,
            })
        },
    ))
}

const ROUND: u32 = 0;
const BROADCAST: u32 = 1;

#[derive(Clone)]
struct Probe {
    broadcasts: Broadcasts,
    sent: u32,
    received: u32,
}

impl Protocol for Probe {
    fn router(&self) -> Box<dyn Router> {
        Box::new(self.clone())
    }

    /// The probe measures the MAC alone.
    fn uses_receipt_queries(&self, _: skyhop::routing::Profile) -> bool {
        false
    }
}

impl Router for Probe {
    fn start(&mut self, context: &mut Context<'_>) {
        if context.id() < self.broadcasts.senders {
            context.set_timer(self.broadcasts.round / 2.0, ROUND);
        }
    }

    fn stop(&mut self) -> Vec<Packet> {
        Vec::new()
    }

    fn handle_timer(&mut self, context: &mut Context<'_>, token: u32) {
        if token == ROUND {
            let delay = context.random().random::<f64>() * self.broadcasts.spread;
            context.set_timer(delay, BROADCAST);
            context.set_timer(self.broadcasts.round, ROUND);
        } else {
            self.sent += 1;
            context.broadcast(|bytes| bytes.resize(bytes.len() + self.broadcasts.size as usize, 0));
        }
    }

    fn handle_control(&mut self, _: &mut Context<'_>, _: NodeId, _: &[u8]) {
        self.received += 1;
    }

    fn handle_packet(&mut self, context: &mut Context<'_>, packet: Packet, _: &[u8]) {
        let hop = Hop {
            to: packet.destination,
            mode: "direct",
            reason: "destination",
        };
        context.forward(packet, hop, |_| {});
    }

    fn handle_return(&mut self, context: &mut Context<'_>, packet: Packet, _: &[u8], _: Return) {
        context.discard(packet, DropCause::LinkFailure);
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("broadcasts", self.sent.into());
        report("heard", self.received.into());
    }
}

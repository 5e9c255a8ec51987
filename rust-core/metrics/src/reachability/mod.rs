//! Reachability: which packets any protocol could have delivered, from the trajectories alone.
//!
//! The run is divided into windows, so that memory does not grow with its length. In each, the exact
//! times at which links exist are solved from the trajectories' legs, and each flow's packets are
//! classified by the earliest arrival over those links.

mod contacts;
mod journey;

use skyhop_scenario::{Scenario, World};

use self::contacts::Contacts;
use self::journey::{Journey, Search};
use crate::Connectivity;

/// The minimum length of a window, in seconds.
const WINDOW: f64 = 8.0;

/// Computes which packets of `world` are reachable, and its mean degree.
pub fn compute_connectivity(scenario: &Scenario, world: &World) -> Connectivity {
    let (duration, hold) = (scenario.duration, scenario.routing.hold);
    let get_range = |power| scenario.radio.compute_usable_range(power);
    let mut contacts = Contacts::new(world.nodes.iter().map(|n| get_range(n.tx_power)).collect());
    let mut search = Search::new(world);
    let mut reachable = Vec::with_capacity(world.packets.len());
    let (mut start, mut link_time) = (0.0, 0.0);
    while start < duration {
        let end = start + WINDOW.max(2.0 * hold);
        contacts.solve_window(&world.nodes, start..(end + hold).min(duration));
        link_time += contacts.sum_link_time_before(end);
        // The earliest arrival never falls as the departure gets later, so a flow's last journey
        // also serves most of its next packets.
        let mut journeys: Vec<Option<Journey>> = vec![None; world.flows.len()];
        for packet in world.packets[reachable.len()..]
            .iter()
            .take_while(|p| p.time < end)
        {
            let in_time = |journey: &Journey| journey.arrival <= packet.time + hold;
            let known = &mut journeys[packet.flow as usize];
            known.take_if(|journey| in_time(journey) && journey.last_departure <= packet.time);
            let flow = world.flows[packet.flow as usize];
            let journey =
                known.get_or_insert_with(|| search.find_earliest(&contacts, flow, packet.time));
            reachable.push(in_time(journey));
        }
        start = end;
    }
    let spans = world.nodes.iter().flat_map(|node| &node.on_intervals);
    let node_time: f64 = spans.map(|span| span.end - span.start).sum();
    Connectivity {
        reachable,
        mean_degree: (node_time > 0.0).then(|| 2.0 * link_time / node_time),
    }
}

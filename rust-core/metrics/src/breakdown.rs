//! Computes the results per flow, per node and over time.

use skyhop_routing::{NodeId, Seconds};

use crate::details::{Details, FlowResult, NodeResult, TimeStep};
use crate::recorder::{NodeRecord, Recorder};
use crate::tally::{PacketStatistics, RunInfo, compute_quantile};

/// The number of intervals of a timeline by default.
const DEFAULT_STEPS: f64 = 30.0;

impl Details {
    pub(super) fn new(recorder: &Recorder, run: &RunInfo<'_>, mut delays: Vec<Seconds>) -> Self {
        let interval = run.interval.unwrap_or(run.duration / DEFAULT_STEPS);
        let step_count = (run.duration / interval - 1e-9).ceil().max(1.0) as usize;
        let mut flows = vec![PacketStatistics::default(); recorder.flows.len()];
        let mut steps = vec![PacketStatistics::default(); step_count];
        for (packet, reachable) in recorder.iter_counted_packets(run) {
            flows[packet.flow as usize].add(packet, reachable);
            steps[((packet.sent / interval) as usize).min(step_count - 1)].add(packet, reachable);
        }
        let name = |node: NodeId| {
            run.names
                .get(node as usize)
                .copied()
                .flatten()
                .map(String::from)
        };
        let flow =
            |(&(source, destination), tally): (&(NodeId, NodeId), PacketStatistics)| FlowResult {
                source,
                destination,
                source_name: name(source),
                destination_name: name(destination),
                sent: tally.sent,
                delivered: tally.delivered,
                reachable: run.connectivity.map(|_| tally.reachable),
                in_flight: tally.in_flight,
                drops: tally.count_drops(),
                mean_delay_s: tally.compute_mean_delay(),
                mean_hops: tally.compute_mean_hops(),
            };
        let node = |(node, record): (NodeId, &NodeRecord)| NodeResult {
            node,
            name: name(node),
            frames: record.frames,
            forwards: record.forwards,
            energy_j: record.energy.get_radio_energy(),
            flight_energy_j: record.energy.flight,
            died_s: record.depleted_at,
        };
        let step = |(index, tally): (u32, PacketStatistics)| TimeStep {
            start_s: f64::from(index) * interval,
            sent: tally.sent,
            delivered: tally.delivered,
            reachable: run.connectivity.map(|_| tally.reachable),
            mean_delay_s: tally.compute_mean_delay(),
        };
        let percentile = |percent| compute_quantile(&mut delays, f64::from(percent) / 100.0);
        Self {
            flows: recorder.flows.iter().zip(flows).map(flow).collect(),
            nodes: (0..).zip(&recorder.nodes).map(node).collect(),
            timeline: (0..).zip(steps).map(step).collect(),
            delay_percentiles_s: (0..=100).filter_map(percentile).collect(),
        }
    }
}

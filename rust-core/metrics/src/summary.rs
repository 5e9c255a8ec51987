//! Computes the outcome from a recorder's counts.

use crate::tally::{PacketStatistics, RunInfo, compute_quantile, compute_ratio};
use crate::{Details, EnergyUse, Outcome, PacketEventKind, PacketTraceEvent, Recorder};

impl Recorder {
    /// Computes the metrics. Report every live router and every node's energy first.
    pub fn finish(mut self, run: &RunInfo<'_>) -> Outcome {
        self.nodes
            .resize(self.nodes.len().max(run.names.len()), Default::default());
        let mut all = PacketStatistics::default();
        self.iter_counted_packets(run)
            .for_each(|(packet, reachable)| all.add(packet, reachable));
        let mut delays: Vec<_> = self
            .iter_counted_packets(run)
            .filter_map(|(packet, _)| packet.delay)
            .collect();
        let energy = |part: fn(&EnergyUse) -> f64| {
            self.nodes
                .iter()
                .fold(0.0, |sum, node| sum + part(&node.energy))
        };
        let depletion_times = || self.nodes.iter().filter_map(|node| node.depleted_at);
        let delivery_ratio = all.compute_fraction(all.delivered);
        Outcome {
            protocol: run.protocol.into(),
            engine: run.engine.into(),
            profile: Some(run.environment.profile.get_name().into()),
            seed: run.environment.seed,
            version: env!("CARGO_PKG_VERSION").into(),
            nodes: self.nodes.len(),
            range_m: run.environment.range,
            usable_range_m: Some(run.environment.range),
            sensing_range_m: None,
            map_origin: None,
            mean_degree: run.connectivity.and_then(|known| known.mean_degree),
            sent: all.sent,
            delivered: all.delivered,
            in_flight: all.in_flight,
            drops: all.count_drops(),
            duplicates: self.totals.duplicates,
            delivery_ratio,
            reachable_ratio: run.connectivity.and(all.compute_fraction(all.reachable)),
            avoidable_loss: run.connectivity.and(all.compute_fraction(all.avoidable)),
            mean_delay_s: all.compute_mean_delay(),
            median_delay_s: compute_quantile(&mut delays, 0.5),
            p95_delay_s: compute_quantile(&mut delays, 0.95),
            mean_hops: all.compute_mean_hops(),
            frames: self.nodes.iter().map(|node| node.frames).sum(),
            control_frames: self.totals.control_frames,
            unicast_frames: self.totals.unicast_frames,
            airtime_s: self.totals.airtime,
            // Traj-Q-GPSR's equations 39 and 38.
            throughput_bps: compute_ratio(8.0 * all.bytes as f64, run.duration - self.warm_up),
            routing_efficiency: delivery_ratio.map(|fraction| {
                all.compute_mean_hops()
                    .and_then(|hops| compute_ratio(fraction, hops))
                    .unwrap_or(0.0)
            }),
            control_bytes: self.totals.control_bytes,
            total_bytes: self.totals.total_bytes,
            forwards_per_packet: all
                .compute_fraction(self.nodes.iter().map(|node| node.forwards).sum()),
            link_breaks: self.totals.link_breaks,
            energy_j: energy(EnergyUse::get_radio_energy),
            sending_energy_j: energy(|used| used.sending),
            receiving_energy_j: energy(|used| used.receiving),
            idle_energy_j: energy(|used| used.idle),
            flight_energy_j: energy(|used| used.flight),
            deaths: depletion_times().count() as u64,
            first_death_s: depletion_times().reduce(f64::min),
            counters: self
                .counters
                .iter()
                .map(|(&name, &value)| (name.into(), value))
                .collect(),
            services: run.environment.into(),
            details: self
                .options
                .details
                .then(|| Details::new(&self, run, delays)),
            trail: self.take_packet_trace(),
        }
    }
}

impl Recorder {
    /// Takes the packet trace, with a [`PacketEventKind::Lost`] after the last event of each lost packet.
    fn take_packet_trace(&mut self) -> Vec<PacketTraceEvent> {
        let mut trail = std::mem::take(&mut self.trail);
        if trail.is_empty() {
            return trail;
        }
        let mut last_indices = vec![0; self.packets.len()];
        for (index, step) in trail.iter().enumerate() {
            last_indices[step.packet as usize] = index;
        }
        for (packet, last_index) in self.packets.iter().zip(last_indices) {
            if let Some(cause) = packet.get_loss_cause() {
                let last_step = &trail[last_index];
                trail.push(PacketTraceEvent {
                    node: packet.loss.map_or(last_step.node, |loss| loss.node),
                    event: PacketEventKind::Lost,
                    next_hop: None,
                    mode: "".into(),
                    reason: cause.name().into(),
                    ..*last_step
                });
            }
        }
        trail.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        trail
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use skyhop_routing::{DropCause, Environment};

    use super::*;
    use crate::Connectivity;
    use crate::{Extras, FrameKind, Transmission};

    fn finish(recorder: Recorder, reachable: &[bool]) -> Outcome {
        let connectivity = Connectivity {
            reachable: reachable.into(),
            mean_degree: None,
        };
        recorder.finish(&RunInfo {
            protocol: "any",
            engine: "native",
            duration: 10.0,
            interval: Some(5.0),
            environment: &Environment::default(),
            names: vec![None; 3],
            connectivity: Some(&connectivity),
        })
    }

    #[test]
    fn every_packet_has_one_result_regardless_of_its_copies() {
        let mut recorder = Recorder::new(
            0.0,
            Extras {
                details: true,
                trail: false,
            },
        );
        let flow = recorder.add_flow(0, 2);
        let [twice, lost, waiting, half_lost] =
            [1.0, 2.0, 6.0, 7.0].map(|time| recorder.record_send(time, flow, 100));
        for (time, hops) in [(1.5, 2), (1.9, 3)] {
            recorder.record_reception(time, twice, 2);
            recorder.record_delivery(time, twice, hops);
        }
        recorder.record_ack(twice);
        recorder.record_reception(2.1, lost, 1);
        recorder.record_drop(2.2, lost, 0, DropCause::LinkFailure);
        recorder.record_drop(2.3, lost, 1, DropCause::NoRoute);
        recorder.record_reception(7.1, half_lost, 1);
        recorder.record_drop(7.2, half_lost, 0, DropCause::LinkFailure);
        assert_eq!(waiting, 2);

        let outcome = finish(recorder, &[true, true, false, true]);
        assert_eq!(
            (outcome.sent, outcome.delivered, outcome.in_flight),
            (4, 1, 2)
        );
        assert_eq!(outcome.drops, BTreeMap::from([("no_route".into(), 1)]));
        assert_eq!((outcome.duplicates, outcome.mean_delay_s), (1, Some(0.5)));
        assert_eq!(
            (outcome.reachable_ratio, outcome.avoidable_loss),
            (Some(0.75), Some(0.5))
        );
        assert_eq!(
            (outcome.throughput_bps, outcome.routing_efficiency),
            (Some(80.0), Some(0.125))
        );
        let timeline = outcome.details.unwrap().timeline;
        let steps: Vec<_> = timeline
            .iter()
            .map(|step| (step.sent, step.delivered))
            .collect();
        assert_eq!(steps, [(2, 1), (2, 0)]);
    }

    #[test]
    fn warm_up_is_excluded_and_retries_are_not_forwards() {
        let mut recorder = Recorder::new(2.0, Extras::default());
        let flow = recorder.add_flow(0, 1);
        recorder.record_send(1.0, flow, 100);
        recorder.record_send(3.0, flow, 100);
        for (time, retry) in [(1.0, false), (3.0, false), (3.1, true)] {
            let (kind, bytes, routing_bytes) = (FrameKind::Data, 200, 30);
            let frame = Transmission {
                node: 0,
                kind,
                unicast: true,
                retry,
                bytes,
                routing_bytes,
                airtime: 0.25,
            };
            recorder.record_transmission(time, &frame);
        }
        let outcome = finish(recorder, &[true; 2]);
        assert_eq!(
            (outcome.sent, outcome.frames, outcome.airtime_s),
            (1, 2, 0.5)
        );
        assert_eq!((outcome.control_bytes, outcome.total_bytes), (60, 400));
        assert_eq!(
            (outcome.forwards_per_packet, outcome.mean_delay_s),
            (Some(1.0), None)
        );
    }

    #[test]
    fn quantiles_match_numpy() {
        let mut values = [4.0, 1.0, 10.0, 2.0];
        assert_eq!(compute_quantile(&mut values, 0.5), Some(3.0));
        assert!((compute_quantile(&mut values, 0.95).unwrap() - 9.1).abs() < 1e-12);
    }
}

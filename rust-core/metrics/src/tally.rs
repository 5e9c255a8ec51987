//! Packet statistics, and the facts about a run that they need.

use std::collections::BTreeMap;

use skyhop_routing::{DropCause, Environment, Seconds};

use crate::recorder::{PacketRecord, Recorder};

/// The facts about a run that its outcome needs.
#[derive(Clone, Debug)]
pub struct RunInfo<'a> {
    /// The protocol's name.
    pub protocol: &'a str,
    /// `native` or `ns3`.
    pub engine: &'a str,
    /// The run's length.
    pub duration: Seconds,
    /// The length of a step of the timeline; by default a 30th of the run.
    pub interval: Option<Seconds>,
    /// The network configuration.
    pub environment: &'a Environment,
    /// Each node's name, if it has one.
    pub names: Vec<Option<&'a str>>,
    /// The connectivity of the trajectories, if the engine knows them.
    pub connectivity: Option<&'a Connectivity>,
}

/// The connectivity of a world's trajectories, which is independent of the protocol.
#[derive(Clone, Debug, PartialEq)]
pub struct Connectivity {
    /// For each packet, whether a chain of links existed for it.
    pub reachable: Vec<bool>,
    /// The number of nodes within usable range of a node, averaged over the time that it is on.
    pub mean_degree: Option<f64>,
}

/// The statistics of a set of packets.
#[derive(Clone, Debug, Default)]
pub(super) struct PacketStatistics {
    pub sent: u64,
    pub delivered: u64,
    pub in_flight: u64,
    pub reachable: u64,
    pub avoidable: u64,
    delay: Seconds,
    hops: u64,
    pub bytes: u64,
    drops: BTreeMap<DropCause, u64>,
}

impl PacketStatistics {
    pub fn add(&mut self, packet: &PacketRecord, reachable: bool) {
        self.sent += 1;
        self.reachable += u64::from(reachable);
        if let Some(delay) = packet.delay {
            self.delivered += 1;
            self.delay += delay;
            self.hops += u64::from(packet.hops);
            self.bytes += u64::from(packet.size);
            return;
        }
        self.avoidable += u64::from(reachable);
        match packet.get_loss_cause() {
            Some(cause) => *self.drops.entry(cause).or_default() += 1,
            None => self.in_flight += 1,
        }
    }

    pub fn compute_fraction(&self, packets: u64) -> Option<f64> {
        compute_ratio(packets as f64, self.sent as f64)
    }

    pub fn compute_mean_delay(&self) -> Option<Seconds> {
        compute_ratio(self.delay, self.delivered as f64)
    }

    pub fn compute_mean_hops(&self) -> Option<f64> {
        compute_ratio(self.hops as f64, self.delivered as f64)
    }

    pub fn count_drops(&self) -> BTreeMap<String, u64> {
        self.drops
            .iter()
            .map(|(cause, &count)| (cause.name().into(), count))
            .collect()
    }
}

pub(super) fn compute_ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator > 0.0).then(|| numerator / denominator)
}

/// Returns the value below which `fraction` of `values` lie, interpolated linearly as R and NumPy do.
pub(super) fn compute_quantile(values: &mut [f64], fraction: f64) -> Option<f64> {
    let rank = fraction * values.len().checked_sub(1)? as f64;
    let (_, &mut below, above) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let next = above.iter().copied().reduce(f64::min).unwrap_or(below);
    Some(below + (next - below) * rank.fract())
}

impl Recorder {
    /// Iterates over the packets sent after the warm-up, each with whether it was reachable.
    pub(super) fn iter_counted_packets<'a>(
        &'a self,
        run: &'a RunInfo<'_>,
    ) -> impl Iterator<Item = (&'a PacketRecord, bool)> {
        let reachable = |key: usize| run.connectivity.is_some_and(|known| known.reachable[key]);
        let packets = self
            .packets
            .iter()
            .enumerate()
            .filter(|(_, p)| p.sent >= self.warm_up);
        packets.map(move |(key, packet)| (packet, reachable(key)))
    }
}

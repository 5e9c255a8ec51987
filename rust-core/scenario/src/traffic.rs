//! The `[traffic]` table, and the flows and packets drawn from it.

use std::collections::BTreeSet;
use std::ops::Range;

use rand::RngExt;
use serde::{Deserialize, Serialize};
use skyhop_mobility::{Trajectory, UniformRange};
use skyhop_routing::NodeId;
use skyhop_routing::random::{Stream, create_stream};

use crate::node_reference::{NodeRef, NodeResolver, NumericReference};
use crate::validation::{check_bounds, check_uniform_range};
use crate::{Flow, NodeSetup, ScheduledPacket, ValidationError, limits};

/// The number of draws for a random flow before an inactive or duplicate pair is accepted.
const MAX_PAIR_DRAWS: usize = 200;

/// The packet arrival process of a flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Arrivals {
    /// A constant interval, with a random phase.
    #[default]
    Constant,
    /// Exponentially distributed inter-arrival times.
    Poisson,
}

/// The `[traffic]` table before defaults are applied and node references are resolved.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TrafficTable {
    flows: Option<usize>,
    pairs: Option<Vec<[NodeRef; 2]>>,
    sink: Option<NodeRef>,
    roadside: Option<f64>,
    rate: Option<f64>,
    interval: Option<f64>,
    size: Option<UniformRange>,
    arrivals: Arrivals,
    start: Option<f64>,
    stop: Option<f64>,
}

/// The traffic configuration. A flow sends only while both its endpoints are present.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Traffic {
    /// The number of flows.
    pub flows: usize,
    /// Their endpoints, if the scenario sets them; otherwise they are drawn per seed.
    pub pairs: Option<Vec<Flow>>,
    /// The destination of all drawn flows, if they share one.
    pub sink: Option<NodeId>,
    /// If given, each flow has two fixed nodes of its own by the roadside, at least this many
    /// metres apart.
    pub roadside: Option<f64>,
    /// Packets per second and flow.
    pub rate: f64,
    /// The payload size, in bytes.
    pub size: UniformRange,
    /// The arrival process.
    pub arrivals: Arrivals,
    /// The start time of the flows, in seconds.
    pub start: f64,
    /// Their stop time, in seconds.
    pub stop: f64,
}

impl TrafficTable {
    /// Returns the entries of `sink` and `pairs` that are node numbers.
    pub(crate) fn list_numeric_references(
        &self,
        nodes: &NodeResolver<'_>,
    ) -> Vec<NumericReference> {
        let sink = self.sink.iter().map(|node| ("traffic.sink".into(), node));
        let pairs = self.pairs.iter().flatten().enumerate();
        let endpoints = pairs.flat_map(|(index, pair)| {
            [0, 1].map(|end| (format!("traffic.pairs.{index}.{end}"), &pair[end]))
        });
        sink.chain(endpoints)
            .filter_map(|(key, node)| nodes.describe_number(key, node))
            .collect()
    }

    /// Resolves node references, applies defaults and validates the result.
    pub(crate) fn resolve(
        self,
        duration: f64,
        nodes: &NodeResolver<'_>,
    ) -> Result<Traffic, ValidationError> {
        if self.pairs.is_some() && (self.flows.is_some() || self.sink.is_some()) {
            return Err(ValidationError::new(
                "pairs",
                "set either `pairs`, or `flows` and `sink`",
            ));
        }
        if self.roadside.is_some() && (self.pairs.is_some() || self.sink.is_some()) {
            let message =
                "creates each flow's endpoints, so it cannot be combined with `pairs` or `sink`";
            return Err(ValidationError::new("roadside", message));
        }
        if let Some(interval) = self.interval {
            check_bounds("interval", interval, 1e-6..=1e6)?;
            if self.rate.is_some() {
                return Err(ValidationError::new(
                    "interval",
                    "set either `rate` or `interval`",
                ));
            }
        }
        let sink = self.sink.map(|sink| {
            nodes
                .resolve_reference(&sink)
                .map_err(|message| ValidationError::new("sink", message))
        });
        let resolve_pair = |(index, [source, destination]): (usize, &[NodeRef; 2])| {
            let to_error = |message| ValidationError::new(format!("pairs.{index}"), message);
            let source = nodes.resolve_reference(source).map_err(to_error)?;
            let destination = nodes.resolve_reference(destination).map_err(to_error)?;
            if source == destination {
                return Err(to_error(format!("node {source} cannot send to itself")));
            }
            Ok(Flow {
                source,
                destination,
            })
        };
        let pairs: Option<Vec<Flow>> = self
            .pairs
            .map(|pairs| pairs.iter().enumerate().map(resolve_pair).collect())
            .transpose()?;
        let flows = pairs
            .as_ref()
            .map(Vec::len)
            .or(self.flows)
            .unwrap_or((nodes.get_node_count() / 2).min(10));
        // Leaves time for neighbour discovery at the start, and for the last packets to arrive.
        let margin = (duration / 4.0).min(5.0);
        let traffic = Traffic {
            flows,
            pairs,
            sink: sink.transpose()?,
            roadside: self.roadside,
            rate: self.rate.or(self.interval.map(f64::recip)).unwrap_or(4.0),
            size: self.size.unwrap_or(UniformRange::from_constant(512.0)),
            arrivals: self.arrivals,
            start: self.start.unwrap_or(margin),
            stop: self.stop.unwrap_or(duration - margin),
        };
        traffic.validate(duration, nodes.get_node_count())
    }
}

impl Traffic {
    fn validate(mut self, duration: f64, node_count: usize) -> Result<Self, ValidationError> {
        check_bounds("flows", self.flows as f64, 0.0..=limits::MAX_FLOWS as f64)?;
        check_bounds("rate", self.rate, 1e-6..=1e6)?;
        check_uniform_range("size", self.size, 1.0..=limits::MAX_PACKET_BYTES)?;
        check_bounds("start", self.start, 0.0..=duration)?;
        check_bounds("stop", self.stop, self.start..=limits::MAX_DURATION)?;
        self.stop = self.stop.min(duration);
        if self.flows > 0 && node_count < 2 && self.roadside.is_none() {
            return Err(ValidationError::new("flows", "a flow needs two nodes"));
        }
        let packets = self.flows as f64 * self.rate * (self.stop - self.start);
        if packets > limits::MAX_PACKETS {
            let message = format!(
                "results in {packets:.0} packets; the limit is {}",
                limits::MAX_PACKETS
            );
            return Err(ValidationError::new("rate", message));
        }
        Ok(self)
    }

    /// Draws the flows of `seed`, preferring distinct pairs whose presence intervals overlap.
    pub(crate) fn draw_flows(&self, nodes: &[NodeSetup], seed: u64) -> Vec<Flow> {
        if let Some(pairs) = &self.pairs {
            return pairs.clone();
        }
        let node_count = nodes.len() as NodeId;
        let distinct_pair_count =
            (nodes.len() - 1) * if self.sink.is_some() { 1 } else { nodes.len() };
        let mut stream = create_stream(seed, "flows", 0);
        let mut used_pairs = BTreeSet::new();
        let mut draw_pair = || {
            let destination = self
                .sink
                .unwrap_or_else(|| stream.random_range(0..node_count));
            let source = (destination + stream.random_range(1..node_count)) % node_count;
            Flow {
                source,
                destination,
            }
        };
        let mut flows = Vec::with_capacity(self.flows);
        while flows.len() < self.flows {
            if used_pairs.len() == distinct_pair_count {
                used_pairs.clear();
            }
            let is_active = |flow: &Flow| self.iter_active_intervals(*flow, nodes).next().is_some();
            let unused_pair = (0..MAX_PAIR_DRAWS)
                .map(|_| draw_pair())
                .find(|flow| !used_pairs.contains(flow) && is_active(flow));
            let flow = unused_pair.unwrap_or_else(&mut draw_pair);
            used_pairs.insert(flow);
            flows.push(flow);
        }
        flows
    }

    /// Draws every packet of `seed`, in time order.
    pub(crate) fn draw_packets(
        &self,
        flows: &[Flow],
        nodes: &[NodeSetup],
        seed: u64,
    ) -> Vec<ScheduledPacket> {
        let mut packets = Vec::new();
        for (index, &flow) in flows.iter().enumerate() {
            let mut stream = create_stream(seed, "packets", index as u64);
            for span in self.iter_active_intervals(flow, nodes) {
                // In units of the mean interval, so that constant intervals accumulate no rounding error.
                let mut offset = match self.arrivals {
                    Arrivals::Constant => stream.random(),
                    Arrivals::Poisson => self.draw_interval(&mut stream),
                };
                while span.start + offset / self.rate < span.end {
                    let size = self.size.draw(&mut stream).round() as u32;
                    let time = span.start + offset / self.rate;
                    packets.push(ScheduledPacket {
                        time,
                        flow: index as u32,
                        size,
                    });
                    offset += self.draw_interval(&mut stream);
                }
            }
        }
        packets.sort_unstable_by_key(|packet| (packet.time.to_bits(), packet.flow));
        packets
    }

    fn draw_interval(&self, stream: &mut Stream) -> f64 {
        match self.arrivals {
            Arrivals::Constant => 1.0,
            Arrivals::Poisson => -libm::log(1.0 - stream.random::<f64>()),
        }
    }

    /// Returns the intervals between `start` and `stop` in which both endpoints are present.
    fn iter_active_intervals(
        &self,
        flow: Flow,
        nodes: &[NodeSetup],
    ) -> impl Iterator<Item = Range<f64>> {
        let [source, destination]: [&Trajectory; 2] =
            [flow.source, flow.destination].map(|node| &*nodes[node as usize].trajectory);
        let overlaps = source.presence().iter().flat_map(|a| {
            destination
                .presence()
                .iter()
                .map(|b| a.start.max(b.start).max(self.start)..a.end.min(b.end).min(self.stop))
        });
        overlaps.filter(|span| !span.is_empty())
    }
}

//! Contact graph routing: the lowest-cost routes over the time-varying links of the shared plan.
//!
//! Time is divided into steps. Iterating backwards from the last step of a packet's lifetime, a
//! node's cost is the minimum of buffering the packet for a step and forwarding it to a neighbour.
//! One pass computes the costs of all nodes for a whole window of steps and one destination.

use std::collections::{BTreeMap, VecDeque};

use super::etx::{Channel, EtxTable};
use crate::{Context, Environment, NodeId, Seconds, Vec3};

/// The minimum and maximum duration of a step.
const STEP_DURATION_BOUNDS: (Seconds, Seconds) = (0.5, 2.0);
/// The maximum number of steps of look-ahead.
const MAX_LOOKAHEAD_STEPS: usize = 512;
/// The maximum number of steps that one pass serves.
const MAX_WINDOW_STEPS: usize = 64;
/// The cost, in seconds, of each radio range that remains after the last step.
const TERMINAL_COST_PER_RANGE: Seconds = 20.0;

/// The links that a route may use, by their maximum ETX.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LinkClass {
    /// Waits for low-ETX links, since a whole buffer may have to cross each.
    Reliable,
    /// Uses any link within range, at the cost of airtime.
    InRange,
    /// Also uses links beyond the range, which exist only under fading and may fail.
    Marginal,
}

impl LinkClass {
    pub fn as_reason(self) -> &'static str {
        match self {
            Self::Reliable => "thrifty",
            Self::InRange => "urgent",
            Self::Marginal => "desperate",
        }
    }

    /// Returns the maximum ETX of a link in this class.
    fn get_max_etx(self) -> f64 {
        match self {
            Self::Reliable => 5.0,
            Self::InRange => 8.0,
            Self::Marginal => 25.0,
        }
    }
}

/// The planned topology at the midpoint of one step.
struct TopologySnapshot {
    positions: Vec<Option<Vec3>>,
    /// Node `n`'s links are `links[link_offsets[n]..link_offsets[n + 1]]`.
    link_offsets: Vec<u32>,
    /// The neighbour and the squared link length.
    links: Vec<(NodeId, f32)>,
}

impl TopologySnapshot {
    fn new(context: &Context<'_>, node_count: usize, time: Seconds, max_link_length: f64) -> Self {
        let positions: Vec<_> = (0..node_count as NodeId)
            .map(|node| context.planned(node, time))
            .collect();
        let indexed_positions = (0..).zip(&positions);
        let mut sorted_by_x: Vec<(NodeId, Vec3)> = indexed_positions
            .filter_map(|(node, position)| Some((node, (*position)?)))
            .collect();
        sorted_by_x.sort_unstable_by(|a, b| a.1.x.total_cmp(&b.1.x).then(a.0.cmp(&b.0)));
        let (mut pairs, mut link_offsets) = (Vec::new(), vec![0; node_count + 1]);
        for (index, &(a, position_a)) in sorted_by_x.iter().enumerate() {
            let later_items = sorted_by_x[index + 1..].iter();
            for &(b, position_b) in later_items
                .take_while(|(_, position_b)| position_b.x - position_a.x < max_link_length)
            {
                let squared_length = (position_b - position_a).length_squared();
                if squared_length < max_link_length * max_link_length {
                    pairs.push((a, b, squared_length as f32));
                    link_offsets[a as usize] += 1;
                    link_offsets[b as usize] += 1;
                }
            }
        }
        // Each node's slice is filled backwards, which leaves `link_offsets` at its start.
        (1..=node_count).for_each(|node| link_offsets[node] += link_offsets[node - 1]);
        let mut links = vec![(0, 0.0); 2 * pairs.len()];
        for (a, b, squared_length) in pairs {
            for (from, to) in [(a, b), (b, a)] {
                link_offsets[from as usize] -= 1;
                links[link_offsets[from as usize] as usize] = (to, squared_length);
            }
        }
        Self {
            positions,
            link_offsets,
            links,
        }
    }

    fn get_links(&self, node: usize) -> &[(NodeId, f32)] {
        &self.links[self.link_offsets[node] as usize..self.link_offsets[node + 1] as usize]
    }
}

/// The best route from one node in one step.
#[derive(Clone, Copy, Debug)]
struct RouteEntry {
    /// As in [`RouteEstimate`]; infinite if there is no route.
    cost: f32,
    /// The arrival step, relative to the window's first step.
    arrival: u16,
    /// The next hop in this step; the node itself if it buffers the packet.
    next_hop: NodeId,
}

/// The cost and arrival time of a planned route.
#[derive(Clone, Copy, Debug)]
pub(super) struct RouteEstimate {
    /// The delay plus the delay equivalent of the transmissions.
    pub cost: Seconds,
    /// The arrival time, or the end of the look-ahead if the route is incomplete by then.
    pub arrival: Seconds,
}

impl RouteEstimate {
    pub const UNREACHABLE: Self = Self {
        cost: f64::INFINITY,
        arrival: f64::INFINITY,
    };
}

/// The routes to one destination that start in the current step.
pub(super) struct RouteCostTable<'a> {
    current_row: &'a [RouteEntry],
    next_row: &'a [RouteEntry],
    step_duration: Seconds,
    /// The start time of the window.
    window_start: Seconds,
    /// The delay equivalent of one transmission.
    pub transmission_delay: Seconds,
}

impl RouteCostTable<'_> {
    /// Returns the estimate of the best route from `node`.
    #[inline]
    pub fn estimate_route(&self, node: NodeId) -> RouteEstimate {
        self.read_estimate(self.current_row, node, 0.0)
    }

    /// Returns the estimate if `node` first buffers the packet for one step.
    #[inline]
    pub fn estimate_route_after_wait(&self, node: NodeId) -> RouteEstimate {
        self.read_estimate(self.next_row, node, self.step_duration)
    }

    #[inline]
    fn read_estimate(&self, row: &[RouteEntry], node: NodeId, wait: Seconds) -> RouteEstimate {
        let entry = row
            .get(node as usize)
            .filter(|entry| entry.cost.is_finite());
        entry.map_or(RouteEstimate::UNREACHABLE, |entry| RouteEstimate {
            cost: wait + f64::from(entry.cost),
            arrival: self.window_start + self.step_duration * f64::from(entry.arrival),
        })
    }

    /// Returns the nodes that the route from `node` traverses without waiting.
    pub fn iter_immediate_relays(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let next = |&node: &NodeId| {
            Some(self.current_row[node as usize].next_hop).filter(|&next| next != node)
        };
        std::iter::successors(next(&node), next)
    }
}

/// Computes the routes of the current window on demand, and caches them.
pub(super) struct ContactGraphPlanner {
    /// Computed for the usable range of the median node.
    etx_table: EtxTable,
    step_duration: Seconds,
    /// The number of steps in a packet's lifetime.
    lookahead_steps: usize,
    /// The number of steps in a window.
    window_steps: usize,
    /// The delay equivalent of one transmission for [`LinkClass::Reliable`].
    transmission_delay: Seconds,
    /// Whether each node relays.
    relay_flags: Vec<bool>,
    /// The window's first step.
    first_step: usize,
    /// From the window's first step to the end of its last packet's lifetime.
    snapshots: VecDeque<TopologySnapshot>,
    /// Each is indexed by step and node, with one step beyond the window.
    tables: BTreeMap<(NodeId, Channel, LinkClass), Vec<RouteEntry>>,
}

impl ContactGraphPlanner {
    pub fn new(
        environment: &Environment,
        etx_table: EtxTable,
        transmission_delay: Seconds,
    ) -> Self {
        let step = (environment.hold / 128.0).clamp(STEP_DURATION_BOUNDS.0, STEP_DURATION_BOUNDS.1);
        let lookahead_steps = ((environment.hold / step).ceil() as usize).min(MAX_LOOKAHEAD_STEPS);
        Self {
            etx_table,
            step_duration: step,
            lookahead_steps,
            window_steps: lookahead_steps.clamp(1, MAX_WINDOW_STEPS),
            transmission_delay,
            relay_flags: Vec::new(),
            first_step: 0,
            snapshots: VecDeque::new(),
            tables: BTreeMap::new(),
        }
    }

    #[inline]
    pub fn get_route_costs(
        &mut self,
        context: &Context<'_>,
        channel: Channel,
        destination: NodeId,
        link_class: LinkClass,
    ) -> RouteCostTable<'_> {
        let step = (context.now() / self.step_duration) as usize;
        if self.snapshots.is_empty() || step >= self.first_step + self.window_steps {
            self.advance_window(context, step - step % self.window_steps);
        }
        let key = (destination, channel, link_class);
        if !self.tables.contains_key(&key) {
            let table = self.compute_routes(context, channel, destination as usize, link_class);
            self.tables.insert(key, table);
        }
        let node_count = self.relay_flags.len();
        let (now, later_items) =
            self.tables[&key][(step - self.first_step) * node_count..].split_at(node_count);
        RouteCostTable {
            current_row: now,
            next_row: &later_items[..node_count],
            step_duration: self.step_duration,
            window_start: self.step_duration * self.first_step as f64,
            transmission_delay: self.get_transmission_delay(link_class),
        }
    }

    fn get_transmission_delay(&self, link_class: LinkClass) -> Seconds {
        match link_class {
            LinkClass::Reliable => self.transmission_delay,
            LinkClass::InRange | LinkClass::Marginal => self.transmission_delay / 5.0,
        }
    }

    /// Starts the window at `first_step`.
    fn advance_window(&mut self, context: &Context<'_>, first_step: usize) {
        self.relay_flags = context.roster().collect();
        self.tables.clear();
        let elapsed_steps = (first_step - self.first_step).min(self.snapshots.len());
        self.snapshots.drain(..elapsed_steps);
        self.first_step = first_step;
        let node_count = self.relay_flags.len();
        self.snapshots
            .retain(|snapshot| snapshot.positions.len() == node_count);
        let max_link_length = self
            .etx_table
            .get_max_link_length(LinkClass::Marginal.get_max_etx());
        for step in
            first_step + self.snapshots.len()..first_step + self.window_steps + self.lookahead_steps
        {
            let time = (step as f64 + 0.5) * self.step_duration;
            let snapshot = TopologySnapshot::new(context, node_count, time, max_link_length);
            self.snapshots.push_back(snapshot);
        }
    }

    fn compute_routes(
        &self,
        context: &Context<'_>,
        channel: Channel,
        destination: usize,
        link_class: LinkClass,
    ) -> Vec<RouteEntry> {
        let node_count = self.relay_flags.len();
        let (delay, max_etx) = (
            self.get_transmission_delay(link_class),
            link_class.get_max_etx(),
        );
        let mut row = self.compute_terminal_costs(context, destination);
        let mut table = row.repeat(self.window_steps + 1);
        let (mut pending, mut is_pending) = (VecDeque::new(), vec![false; node_count]);
        for (step, snapshot) in self.snapshots.iter().enumerate().rev() {
            for (node, entry) in row.iter_mut().enumerate() {
                entry.next_hop = node as NodeId;
                (entry.cost, entry.arrival) = match snapshot.positions[node] {
                    None => (f32::INFINITY, 0),
                    Some(_) if node == destination => (0.0, step as u16),
                    Some(_) => (entry.cost + self.step_duration as f32, entry.arrival),
                };
                if entry.cost.is_finite() && (self.relay_flags[node] || node == destination) {
                    is_pending[node] = true;
                    pending.push_back(node);
                }
            }
            while let Some(node) = pending.pop_front() {
                is_pending[node] = false;
                let RouteEntry {
                    cost: cost_to_go,
                    arrival,
                    ..
                } = row[node];
                for &(sender, squared_length) in snapshot.get_links(node) {
                    let etx = self.etx_table.get_etx(channel, squared_length.into());
                    let (sender, cost) = (sender as usize, cost_to_go + (etx * delay) as f32);
                    if cost < row[sender].cost && etx <= max_etx {
                        let next = node as NodeId;
                        row[sender] = RouteEntry {
                            cost,
                            arrival,
                            next_hop: next,
                        };
                        if self.relay_flags[sender]
                            && !std::mem::replace(&mut is_pending[sender], true)
                        {
                            pending.push_back(sender);
                        }
                    }
                }
            }
            if step <= self.window_steps {
                table[step * node_count..][..node_count].copy_from_slice(&row);
            }
        }
        table
    }

    /// Returns the costs after the last step, which grow with the distance to the destination.
    fn compute_terminal_costs(&self, context: &Context<'_>, destination: usize) -> Vec<RouteEntry> {
        let positions = &self.snapshots[self.snapshots.len() - 1].positions;
        let target = positions.get(destination).copied().flatten();
        let range = context.environment().range;
        let entry = |(next, position): (NodeId, &Option<Vec3>)| {
            let endpoints = position.zip(target).filter(|_| self.lookahead_steps > 0);
            let cost = endpoints.map_or(f64::INFINITY, |(position, target)| {
                TERMINAL_COST_PER_RANGE * (1.0 + (position - target).length() / range)
            });
            let cost = cost as f32;
            RouteEntry {
                cost,
                arrival: self.snapshots.len() as u16,
                next_hop: next,
            }
        };
        (0..).zip(positions).map(entry).collect()
    }
}

//! Traj-Q-GPSR: Q-learning over a two-hop neighbourhood predicted from planned trajectories.

mod equations;
mod hello;

use std::sync::Arc;

use equations::{NodeFeatures, Parameters};
use hello::{Hello, MAX_ADVERTISED_NEIGHBOURS, NeighbourRecord, NodeStatus};

use crate::parameters::check_order;
use crate::parts::history::NeighbourChurn;
use crate::parts::learning::{
    AdvertisedQValue, Learner, QDecision, QEntry, QNeighbour, QNeighbours, QPolicy, QRouting,
    UpdateRates, ValueFunction,
};
use crate::parts::motion::is_within_range;
use crate::parts::wire::{Fraction, Wire};
use crate::parts::{Candidate, Geographic, Occasion};
use crate::{Context, Fix, Hop, PacketInfo, Plan, ProtocolEntry, Seconds, Vec3};

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "traj-q-gpsr",
        "Q-learning over planned trajectories and a two-hop table, with GPSR's perimeter mode",
        "Traj-Q-GPSR: A Trajectory-Informed and Q-Learning Enhanced GPSR Protocol for Mission-Oriented FANETs",
        |parameters: Parameters, _| {
            check_order("rate", parameters.rate_min, parameters.rate_max)?;
            check_order("discount", parameters.discount_min, parameters.discount_max)?;
            let geographic = parameters.geographic.clone();
            let policy = QRouting::new(parameters.learning.clone(), TrajQ::new(parameters));
            Ok(Geographic::new(geographic, policy))
        },
    ).with_paper_settings(super::NO_REROUTING).mark_energy_aware()
}

#[derive(Default)]
struct LinkState {
    /// Whether it was in range at this node's last beacon.
    was_member: bool,
}

/// Estimates the packet arrival rate from the count of the last complete second.
#[derive(Clone, Default)]
struct ArrivalRateEstimator {
    second: u64,
    current_count: u32,
    previous_count: u32,
}

impl ArrivalRateEstimator {
    #[inline]
    fn update_rate(&mut self, now: Seconds) -> f64 {
        let second = now as u64;
        if second != self.second {
            self.previous_count = self.current_count * u32::from(second == self.second + 1);
            (self.second, self.current_count) = (second, 0);
        }
        self.previous_count.into()
    }
}

#[derive(Clone)]
struct TrajQ {
    parameters: Arc<Parameters>,
    /// γ, as computed at this node's last beacon.
    discount: f64,
    arrivals: ArrivalRateEstimator,
    churn: NeighbourChurn,
    neighbour_list: Vec<u8>,
    beacon_count: u32,
    /// The sizes of the Q-table and of the two-hop table, summed over the beacons sent.
    q_entry_sum: usize,
    two_hop_entry_sum: usize,
    early_drop_count: u32,
}

impl TrajQ {
    fn new(parameters: Parameters) -> Self {
        Self {
            discount: parameters.compute_discount(0),
            parameters: Arc::new(parameters),
            arrivals: ArrivalRateEstimator::default(),
            churn: NeighbourChurn::default(),
            neighbour_list: Vec::new(),
            beacon_count: 0,
            q_entry_sum: 0,
            two_hop_entry_sum: 0,
            early_drop_count: 0,
        }
    }

    /// Serialises the neighbours that are in range (equation 19) for the beacon, and updates the
    /// discount factor from their churn (equation 34).
    fn update_neighbour_list(
        &mut self,
        context: &Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
    ) {
        let (own, range) = (context.fix(), context.environment().range);
        let two_hop = self.parameters.two_hop;
        self.neighbour_list.clear();
        self.churn = self.churn.start_next_interval();
        let mut free_slots = if two_hop {
            MAX_ADVERTISED_NEIGHBOURS
        } else {
            0
        };
        for neighbour in neighbours.iter_mut() {
            let prediction = self.predict_neighbour(context, neighbour, own.time);
            let prediction = prediction
                .filter(|(_, motion)| is_within_range(motion.position, own.position, range));
            if let Some((hello, motion)) = &prediction
                && free_slots > 0
            {
                free_slots -= 1;
                self.two_hop_entry_sum += usize::from(hello.status.degree);
                let record = NeighbourRecord {
                    id: neighbour.id,
                    position: motion.position,
                    velocity: motion.velocity,
                    status: hello.status,
                };
                record.write(&mut self.neighbour_list);
            }
            let is_member = prediction.is_some();
            self.churn
                .record_membership(&mut neighbour.link.state.was_member, is_member);
            self.q_entry_sum += neighbour.link.q_values.count_entries();
        }
        self.discount = self.parameters.compute_discount(self.churn.count_changes());
        self.beacon_count += 1;
    }

    /// Appends the number of trajectory points, then this node's planned positions.
    fn write_trajectory(&self, context: &Context<'_>, bytes: &mut Vec<u8>) {
        let parameters = &self.parameters;
        let count_index = bytes.len();
        bytes.push(0);
        if !parameters.trajectories || context.environment().plan == Plan::Shared {
            return;
        }
        let mut points = (0..=parameters.trajectory_points).map_while(|index| {
            let time = context.now() + f64::from(index) * parameters.trajectory_step;
            context.planned(context.id(), time)
        });
        let Some(origin) = points.next() else { return };
        for point in points {
            (point - origin).write(bytes);
            bytes[count_index] += 1;
        }
    }

    /// Returns the last beacon of `neighbour`, and its predicted motion at `time`.
    #[inline(always)]
    fn predict_neighbour<'a>(
        &self,
        context: &Context<'_>,
        neighbour: &'a QNeighbour<LinkState>,
        time: Seconds,
    ) -> Option<(Hello<'a>, Fix)> {
        let hello = Hello::parse(&neighbour.extension)?;
        let motion = if !self.parameters.trajectories {
            neighbour.fix
        } else if context.environment().plan == Plan::Shared {
            Fix {
                time,
                position: context.planned(neighbour.id, time)?,
                velocity: neighbour.fix.velocity,
            }
        } else {
            hello.predict_motion(&neighbour.fix, self.parameters.trajectory_step, time)?
        };
        Some((hello, motion))
    }

    /// Returns the position at `time` of a two-hop neighbour whose `record` is then `age` seconds
    /// old.
    #[inline]
    fn predict_two_hop_position(
        &self,
        context: &Context<'_>,
        record: &NeighbourRecord,
        age: Seconds,
        time: Seconds,
    ) -> Option<Vec3> {
        if !self.parameters.trajectories {
            Some(record.position)
        } else if context.environment().plan == Plan::Shared {
            context.planned(record.id, time)
        } else {
            Some(record.position + record.velocity * age)
        }
    }
}

impl ValueFunction for TrajQ {
    type LinkState = LinkState;

    /// Equation 24.
    fn compute_reward(
        &self,
        context: &Context<'_>,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        let (parameters, environment) = (&*self.parameters, context.environment());
        let (neighbour, time) = (decision.neighbour(candidate), decision.own.time);
        let Some((hello, motion)) = self.predict_neighbour(context, neighbour, time) else {
            return 0.0;
        };
        let capacity = f64::from(environment.queue_capacity.min(u8::MAX.into()));
        let features = NodeFeatures {
            remaining: candidate.remaining,
            status: hello.status,
        };
        let reward = parameters.compute_hop_reward(decision.remaining, features, capacity)
            + parameters
                .compute_heading_reward(motion.velocity, decision.destination - candidate.position);
        if !parameters.two_hop {
            return reward;
        }
        // Equation 20: the candidate's neighbours at the predicted transmission time.
        let second_hops = hello.iter_neighbours().filter_map(|record| {
            let position =
                self.predict_two_hop_position(context, &record, time - neighbour.fix.time, time)?;
            is_within_range(position, candidate.position, environment.range).then(|| {
                let features = NodeFeatures {
                    remaining: (position - decision.destination).length(),
                    status: record.status,
                };
                (features, record.id != context.id())
            })
        });
        reward + parameters.compute_second_hop_reward(candidate.remaining, second_hops, capacity)
    }

    fn compute_initial_value(
        &self,
        context: &Context<'_>,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        match Self::get_advertised_value(decision.neighbour(candidate), decision.packet.destination)
        {
            AdvertisedQValue::Void => self.parameters.learning.failure_reward,
            AdvertisedQValue::Value(next_value) => {
                self.compute_reward(context, decision, candidate) + self.discount * next_value
            }
        }
    }

    /// The coefficients of equation 21.
    #[inline]
    fn compute_rates(
        &self,
        _: &Context<'_>,
        _: &QNeighbour<LinkState>,
        entry: &QEntry,
    ) -> UpdateRates {
        UpdateRates {
            learning_rate: self.parameters.compute_learning_rate(entry.last_change),
            discount: self.discount,
        }
    }
}

impl QPolicy for TrajQ {
    /// Equation 13.
    #[inline]
    fn predict_own_state(&mut self, context: &Context<'_>, packet: &PacketInfo) -> Fix {
        let (fix, parameters) = (context.fix(), &self.parameters);
        let arrival_rate = self.arrivals.update_rate(context.now());
        if !parameters.look_ahead {
            return fix;
        }
        let service_time = f64::from(packet.size) * 8.0 / context.environment().bit_rate;
        let time = fix.time + parameters.estimate_delay(arrival_rate, service_time);
        Fix {
            time,
            position: fix.extrapolate(time),
            ..fix
        }
    }

    /// Equation 14. If it excludes every neighbour, the packet is not queued (equation 15).
    #[inline]
    fn predict_position(
        &self,
        context: &Context<'_>,
        neighbour: &QNeighbour<LinkState>,
        own: &Fix,
    ) -> Option<Vec3> {
        let position = self
            .predict_neighbour(context, neighbour, own.time)?
            .1
            .position;
        let in_range = is_within_range(position, own.position, context.environment().range);
        (in_range || !self.parameters.early_drop).then_some(position)
    }

    #[inline]
    fn handle_decision(
        &mut self,
        _: &mut Context<'_>,
        decision: &QDecision<'_, LinkState>,
        hop: Option<Hop>,
        _: Option<AdvertisedQValue>,
    ) {
        self.arrivals.current_count += u32::from(hop.is_some());
        let is_isolated = hop.is_none() && decision.candidates.is_empty();
        self.early_drop_count += u32::from(is_isolated && decision.occasion != Occasion::Carried);
    }

    fn write_beacon_prefix(
        &mut self,
        _: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        self.update_neighbour_list(context, neighbours);
        let saturate_to_u8 = |count: u32| u8::try_from(count).unwrap_or(u8::MAX);
        let status = NodeStatus {
            degree: saturate_to_u8(self.churn.current_count),
            queue_length: saturate_to_u8(context.queue_length()),
            energy: Fraction(context.energy()),
        };
        status.write(bytes);
        self.write_trajectory(context, bytes);
        None
    }

    fn write_beacon_suffix(&self, bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(&self.neighbour_list);
    }

    #[inline]
    fn strip_beacon_prefix(extension: &[u8]) -> Option<&[u8]> {
        Hello::parse(extension).map(|hello| hello.advertisements)
    }

    fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        let mean = |sum: usize| sum as f64 / f64::from(self.beacon_count.max(1));
        report("q_entries", mean(self.q_entry_sum));
        report("two_hop_entries", mean(self.two_hop_entry_sum));
        report("early_drops", self.early_drop_count.into());
    }

    fn describe_link(&self, neighbour: &QNeighbour<LinkState>) -> String {
        let hello = Hello::parse(&neighbour.extension);
        let record = hello.iter().flat_map(Hello::iter_neighbours);
        let ids: Vec<_> = record.map(|record| record.id).collect();
        format!("neighbours {ids:?}")
    }
}

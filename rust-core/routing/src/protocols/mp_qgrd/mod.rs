//! MP-QGRD: Q-learning over neighbours tracked by Kalman filters, with adaptive beacons.

mod equations;
mod link;
mod messages;

use std::collections::VecDeque;
use std::sync::Arc;

use equations::{HopGeometry, Parameters, compute_learning_rate};
use link::{LinkState, Predictor};
use messages::{BeaconPrefix, MAX_ADVERTISED_NEIGHBOURS, REPLY_KIND, Reply};

use crate::parameters::check_order;
use crate::parts::learning::{
    AdvertisedQValue, Learner, QDecision, QEntry, QNeighbour, QNeighbours, QPolicy, QRouting,
    UpdateRates, ValueFunction,
};
use crate::parts::motion::{is_within_range, link_lifetime};
use crate::parts::wire::{Fraction, Wire, read, read_all};
use crate::parts::{Candidate, Choice, Geographic, Occasion};
use crate::{Context, Environment, Fix, Hop, LinkReport, NodeId, ProtocolEntry, Seconds, Vec3};

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "mp-qgrd",
        "Q-learning over neighbours tracked by Kalman filters, with an adaptive beacon interval",
        "Geographic Routing Decision Method for Flying Ad Hoc Networks Based on Mobile Prediction",
        |parameters: Parameters, environment| {
            check_order("interval", parameters.interval_min, parameters.interval_max)?;
            let geographic = parameters.geographic.clone();
            let learning = parameters.learning.clone();
            let policy = QRouting::new(learning, MpQgrd::new(parameters, environment));
            Ok(Geographic::new(geographic, policy))
        },
    )
    .with_paper_settings(super::NO_REROUTING)
    .mark_energy_aware()
}

/// An acknowledged hop whose [`Reply`] is outstanding.
#[derive(Clone)]
struct PendingReply {
    next_hop: NodeId,
    /// The packet's source and sequence number.
    packet_id: (NodeId, u32),
    destination: NodeId,
    deadline: Seconds,
}

#[derive(Clone)]
struct MpQgrd {
    parameters: Arc<Parameters>,
    predictor: Predictor,
    range: f64,
    pending_replies: VecDeque<PendingReply>,
    /// γ, cached until `discount_expiry`.
    discount: f64,
    discount_expiry: Seconds,
    reply_count: u32,
    missed_reply_count: u32,
}

impl MpQgrd {
    fn new(parameters: Parameters, environment: &Environment) -> Self {
        Self {
            predictor: Predictor::new(&parameters, environment),
            parameters: Arc::new(parameters),
            range: environment.range,
            pending_replies: VecDeque::new(),
            discount: 0.0,
            discount_expiry: 0.0,
            reply_count: 0,
            missed_reply_count: 0,
        }
    }

    /// Applies equation 22 to the Q-value of `next_hop` for `destination`.
    fn update_q_value(
        &mut self,
        learner: &mut Learner,
        context: &Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
        (next_hop, destination): (NodeId, NodeId),
        feedback: AdvertisedQValue,
    ) {
        if context.now() >= self.discount_expiry {
            let interval = self.parameters.discount_interval;
            let churn =
                self.predictor
                    .compute_churn(&context.fix(), neighbours, self.range, interval);
            self.discount = self.parameters.compute_discount(churn);
            self.discount_expiry = context.now() + interval;
        }
        if let Some(neighbour) = neighbours.find_mut(next_hop) {
            learner.apply_feedback(context, neighbour, destination, feedback, self);
        }
    }

    /// Counts timed-out replies as failed hops. Other events call this often enough that it needs
    /// no timer.
    #[inline]
    fn expire_pending_replies(
        &mut self,
        learner: &mut Learner,
        context: &Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
    ) {
        while let Some(expired) = self
            .pending_replies
            .pop_front_if(|pending| pending.deadline < context.now())
        {
            self.missed_reply_count += 1;
            let key = (expired.next_hop, expired.destination);
            self.update_q_value(learner, context, neighbours, key, AdvertisedQValue::Void);
        }
    }
}

impl ValueFunction for MpQgrd {
    type LinkState = LinkState;

    #[inline]
    fn compute_reward(
        &self,
        _: &Context<'_>,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        let neighbour = decision.neighbour(candidate);
        let geometry = HopGeometry {
            from: decision.own.position,
            to: candidate.position,
            destination: decision.destination,
            range: self.range,
        };
        let prefix = BeaconPrefix::read(&mut &neighbour.extension[..]);
        let energy = prefix.map_or(0.0, |prefix| prefix.energy.0);
        let quality = neighbour.link.state.deliveries.get_delivery_ratio();
        self.parameters.compute_reward(&geometry, quality, energy)
    }

    #[inline]
    fn compute_rates(
        &self,
        _: &Context<'_>,
        neighbour: &QNeighbour<LinkState>,
        _: &QEntry,
    ) -> UpdateRates {
        let state = &neighbour.link.state;
        let (_, std_dev) = state
            .stability_samples
            .compute_mean_and_std_dev()
            .unwrap_or_default();
        UpdateRates {
            learning_rate: compute_learning_rate(state.stability, std_dev),
            discount: self.discount,
        }
    }
}

impl QPolicy for MpQgrd {
    /// Feedback arrives in a [`Reply`] per packet instead.
    const ADVERTISES_IN_BEACONS: bool = false;

    fn start(&mut self, context: &mut Context<'_>) {
        self.range = context.environment().range;
    }

    /// Equation 9: excludes a neighbour that is predicted to be out of range.
    #[inline]
    fn predict_position(
        &self,
        _: &Context<'_>,
        neighbour: &QNeighbour<LinkState>,
        own: &Fix,
    ) -> Option<Vec3> {
        let position = self
            .predictor
            .estimate_motion(neighbour)
            .extrapolate(own.time);
        is_within_range(position, own.position, self.range).then_some(position)
    }

    #[inline]
    fn select_next_hop(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, LinkState>,
    ) -> Choice {
        let mut candidates = decision.onward();
        let choice = learner.select_next_hop(context, decision, candidates.clone(), self);
        if let Choice::Forward(hop) = choice
            && let Some(selected) = candidates.find(|candidate| candidate.id == hop.to)
        {
            let normalised_length = decision.distance(selected) / self.range;
            let state = &mut decision.neighbours[selected.slot].link.state;
            let quality = state.deliveries.get_delivery_ratio();
            state.stability = self
                .parameters
                .compute_stability(quality, normalised_length);
            state.stability_samples.push(state.stability);
        }
        choice
    }

    #[inline]
    fn handle_decision(
        &mut self,
        context: &mut Context<'_>,
        decision: &QDecision<'_, LinkState>,
        _: Option<Hop>,
        advertised: Option<AdvertisedQValue>,
    ) {
        let packet = &decision.packet;
        if let (Occasion::Received, Some(previous_hop)) = (decision.occasion, packet.previous) {
            let reply = Reply {
                source: packet.source,
                sequence_number: packet.serial,
                destination: packet.destination,
                advertised: advertised.unwrap_or(AdvertisedQValue::Value(0.0)),
            };
            context.unicast(previous_hop, |bytes| (REPLY_KIND, reply).write(bytes));
            self.reply_count += 1;
        }
    }

    /// Algorithm 1, lines 7 to 13.
    fn write_beacon_prefix(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        self.expire_pending_replies(learner, context, neighbours);
        let (own, range) = (context.fix(), self.range);
        let in_range = neighbours.iter().filter_map(|neighbour| {
            let motion = self.predictor.estimate_motion(neighbour);
            let offset = motion.extrapolate(own.time) - own.position;
            let relative_motion = (neighbour.id, offset, motion.velocity - own.velocity);
            (offset.length_squared() <= range * range).then_some(relative_motion)
        });
        let lifetimes = in_range
            .clone()
            .map(|(_, offset, velocity)| link_lifetime(offset, velocity, range));
        let prefix = BeaconPrefix {
            interval: self
                .parameters
                .compute_beacon_interval(lifetimes.reduce(f64::min)),
            energy: Fraction(context.energy()),
        };
        prefix.write(bytes);
        in_range
            .take(MAX_ADVERTISED_NEIGHBOURS)
            .for_each(|(id, ..)| id.write(bytes));
        Some(prefix.interval)
    }

    #[inline]
    fn handle_beacon(
        &mut self,
        context: &mut Context<'_>,
        neighbour: &mut QNeighbour<LinkState>,
        is_new: bool,
    ) -> bool {
        self.predictor.update_filter(neighbour, is_new);
        let (parameters, fix) = (&*self.parameters, &neighbour.fix);
        let mut adjacency = &neighbour.extension[..];
        if let Some(prefix) = BeaconPrefix::read(&mut adjacency) {
            neighbour.expires =
                fix.time + prefix.interval * parameters.geographic.beacons.expiry_intervals;
        }
        if !is_new {
            return false;
        }
        neighbour.link.state.discovery_time = fix.time;
        parameters.answer_beacons
            && is_within_range(fix.position, context.fix().position, self.range)
            && !read_all::<NodeId>(adjacency).any(|id| id == context.id())
    }

    #[inline]
    fn prefetch(state: &LinkState) {
        std::hint::black_box((state.filter.estimate.time, state.filter.covariance.y_axis.y));
    }

    fn handle_message(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
        from: NodeId,
        mut message: &[u8],
    ) {
        let Some((REPLY_KIND, reply)) = read::<(u8, Reply)>(&mut message) else {
            return;
        };
        self.expire_pending_replies(learner, context, neighbours);
        let packet_id = (reply.source, reply.sequence_number);
        let is_match =
            |pending: &PendingReply| (pending.next_hop, pending.packet_id) == (from, packet_id);
        if let Some(index) = self.pending_replies.iter().position(is_match) {
            self.pending_replies.remove(index);
        }
        // A reply can arrive before the ACK of a retransmission, so it may not be pending yet.
        let key = (from, reply.destination);
        self.update_q_value(learner, context, neighbours, key, reply.advertised);
    }

    fn handle_tx_status(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
        report: &LinkReport,
    ) {
        self.expire_pending_replies(learner, context, neighbours);
        let Some((packet, neighbour)) = neighbours.of_packet(report) else {
            return;
        };
        neighbour.link.state.deliveries.push(report.acked);
        let entry = neighbour.link.q_values.get(packet.destination);
        if !report.acked {
            let key = (report.to, packet.destination);
            self.update_q_value(learner, context, neighbours, key, AdvertisedQValue::Void);
        } else if entry.is_some_and(|entry| entry.pending_count > 0) {
            self.pending_replies.push_back(PendingReply {
                next_hop: report.to,
                packet_id: (packet.source, packet.serial),
                destination: packet.destination,
                deadline: context.now() + self.parameters.reply_timeout,
            });
        }
    }

    fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("replies", self.reply_count.into());
        report("missed_replies", self.missed_reply_count.into());
    }

    fn describe_link(&self, neighbour: &QNeighbour<LinkState>) -> String {
        let mut adjacency = &neighbour.extension[..];
        let ids: Vec<NodeId> = BeaconPrefix::read(&mut adjacency)
            .map_or_else(Vec::new, |_| read_all(adjacency).collect());
        let delivery_ratio = neighbour.link.state.deliveries.get_delivery_ratio();
        format!("delivery {delivery_ratio:.2}  neighbours {ids:?}")
    }
}

//! QMR: Q-learning for low delay and balanced energy use, among the neighbours that can meet a
//! packet's deadline.

mod equations;
mod link;

use equations::{Parameters, RewardModel};
use link::LinkState;
use rand::RngExt;

use crate::parameters::check_order;
use crate::parts::history::NeighbourChurn;
use crate::parts::learning::{
    Learner, QDecision, QEntry, QNeighbour, QNeighbours, QPolicy, QRouting, UpdateRates,
    ValueFunction,
};
use crate::parts::motion::is_within_range;
use crate::parts::wire::{Fraction, Wire};
use crate::parts::{Candidate, Choice, Geographic};
use crate::{Context, Fix, LinkReport, ProtocolEntry, Seconds, Vec3, wire_struct};

/// The Q-value of a next hop that has not been tried.
const INITIAL_Q_VALUE: f64 = 0.5;

wire_struct! {
    /// The start of a beacon's extension. The sender's advertised Q-values follow.
    struct BeaconPrefix {
        sequence: u8,
        energy: Fraction,
        discount: Fraction,
    }
}

pub(super) fn entry() -> ProtocolEntry {
    ProtocolEntry::new(
        "qmr",
        "Q-learning for delay and energy, among neighbours fast enough for a deadline",
        "QMR: Q-learning based Multi-objective optimization Routing protocol for Flying Ad Hoc Networks",
        |parameters: Parameters, environment| {
            check_order("deadline", parameters.deadline_min, parameters.deadline_max)?;
            let qmr = Qmr {
                model: RewardModel {
                    delay_weight: parameters.delay_weight,
                    range: environment.range,
                    bit_rate: environment.bit_rate,
                    max_delay: 0.0,
                },
                deadline_range: (parameters.deadline_min, parameters.deadline_max),
                exploration_time: parameters.exploration_time,
                churn: NeighbourChurn::default(),
                beacon_sequence: 0,
                fallback_count: 0,
                feasible_candidates: Vec::new(),
            };
            let policy = QRouting::new(parameters.learning, qmr);
            Ok(Geographic::new(parameters.geographic, policy))
        },
    ).with_paper_settings(super::NO_REROUTING)
    .mark_energy_aware()
}

#[derive(Clone)]
struct Qmr {
    model: RewardModel,
    deadline_range: (Seconds, Seconds),
    exploration_time: Seconds,
    churn: NeighbourChurn,
    beacon_sequence: u8,
    /// The counter `hurried`: decisions in which no candidate could meet the deadline.
    fallback_count: u32,
    /// Reused by each decision, to avoid an allocation.
    feasible_candidates: Vec<Candidate>,
}

impl Qmr {
    /// Returns the packet's end-to-end deadline from its `header_extension`. The packet's first
    /// decision draws the deadline and writes it there.
    fn get_or_draw_deadline(
        &self,
        context: &mut Context<'_>,
        header_extension: &mut Vec<u8>,
    ) -> Seconds {
        Seconds::read(&mut &header_extension[..]).unwrap_or_else(|| {
            let (min, max) = self.deadline_range;
            let deadline = min + (max - min) * context.random().random::<f64>();
            header_extension.clear();
            deadline.write(header_extension);
            deadline
        })
    }
}

impl ValueFunction for Qmr {
    type LinkState = LinkState;

    #[inline]
    fn compute_reward(
        &self,
        _: &Context<'_>,
        decision: &QDecision<'_, LinkState>,
        candidate: &Candidate,
    ) -> f64 {
        let prefix = BeaconPrefix::read(&mut &decision.neighbour(candidate).extension[..]);
        self.model.compute_hop_reward(
            self.model.estimate_delay(decision, candidate),
            prefix.map_or(0.0, |prefix| prefix.energy.0),
        )
    }

    #[inline]
    fn compute_initial_value(
        &self,
        _: &Context<'_>,
        _: &QDecision<'_, LinkState>,
        _: &Candidate,
    ) -> f64 {
        INITIAL_Q_VALUE
    }

    #[inline]
    fn compute_weight(&self, decision: &QDecision<'_, LinkState>, candidate: &Candidate) -> f64 {
        self.model.compute_weight(decision, candidate)
    }

    #[inline]
    fn compute_rates(
        &self,
        _: &Context<'_>,
        neighbour: &QNeighbour<LinkState>,
        _: &QEntry,
    ) -> UpdateRates {
        let prefix = BeaconPrefix::read(&mut &neighbour.extension[..]);
        UpdateRates {
            learning_rate: neighbour.link.state.learning_rate,
            discount: prefix.map_or(0.0, |prefix| prefix.discount.0),
        }
    }
}

impl QPolicy for Qmr {
    const DEFAULT_ADVERTISED_VALUE: f64 = INITIAL_Q_VALUE;

    fn start(&mut self, context: &mut Context<'_>) {
        self.model.range = context.environment().range;
        context.set_timer(self.exploration_time, 0);
    }

    fn handle_timer(&mut self, learner: &mut Learner, _: &mut Context<'_>, _: u32) {
        learner.parameters.exploration = 0.0;
    }

    #[inline]
    fn predict_position(
        &self,
        _: &Context<'_>,
        neighbour: &QNeighbour<LinkState>,
        own: &Fix,
    ) -> Option<Vec3> {
        let position = neighbour.fix.extrapolate(own.time);
        is_within_range(position, own.position, self.model.range).then_some(position)
    }

    #[inline]
    fn select_next_hop(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, LinkState>,
    ) -> Choice {
        let deadline = self.get_or_draw_deadline(context, decision.note);
        let remaining_time = decision.packet.created + deadline - context.now();
        self.feasible_candidates.clear();
        self.feasible_candidates.extend(
            self.model
                .iter_feasible_candidates(decision, remaining_time),
        );
        if self.feasible_candidates.is_empty() {
            let fastest = Candidate::best(decision.onward(), |candidate| {
                self.model.compute_progress_rate(decision, candidate)
            });
            self.fallback_count += u32::from(fastest.is_some());
            return Learner::commit_selection(context, decision, fastest, "fastest", self);
        }
        learner.select_next_hop(context, decision, self.feasible_candidates.iter(), self)
    }

    fn write_beacon_prefix(
        &mut self,
        _: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<LinkState>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        self.churn = self.churn.start_next_interval();
        for neighbour in neighbours.iter_mut() {
            self.churn
                .record_membership(&mut neighbour.link.state.was_member, true);
        }
        self.beacon_sequence = self.beacon_sequence.wrapping_add(1);
        let prefix = BeaconPrefix {
            sequence: self.beacon_sequence,
            energy: Fraction(context.energy()),
            discount: Fraction(self.churn.compute_jaccard_index()),
        };
        prefix.write(bytes);
        None
    }

    #[inline]
    fn strip_beacon_prefix(mut extension: &[u8]) -> Option<&[u8]> {
        BeaconPrefix::read(&mut extension)?;
        Some(extension)
    }

    #[inline]
    fn handle_beacon(
        &mut self,
        _: &mut Context<'_>,
        neighbour: &mut QNeighbour<LinkState>,
        _: bool,
    ) -> bool {
        if let Some(&sequence) = neighbour.extension.first() {
            neighbour.link.state.record_beacon(sequence);
        }
        false
    }

    #[inline]
    fn record_tx_status(&mut self, state: &mut LinkState, report: &LinkReport) {
        self.model.max_delay = self.model.max_delay.max(state.record_delay(report.delay));
    }

    fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        report("hurried", self.fallback_count.into());
    }

    fn describe_link(&self, neighbour: &QNeighbour<LinkState>) -> String {
        let state = &neighbour.link.state;
        let delay = state.delay.map_or_else(String::new, |delay| {
            format!("  delay {:.2} ms", delay * 1e3)
        });
        format!("quality {:.2}{delay}", state.get_quality())
    }
}

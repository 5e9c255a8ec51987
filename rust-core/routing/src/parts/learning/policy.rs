//! The [`Policy`] hooks that all Q-learning protocols share.

use super::advertisement::{AdvertisedQValue, AdvertisementTable};
use super::learner::{Learner, LearningParameters, ValueFunction};
use super::refresh::refresh_values;
use super::table::{QDecision, QLink, QNeighbour, QNeighbours};
use crate::parts::{Choice, Policy};
use crate::{Context, Fix, Hop, LinkReport, NodeId, PacketInfo, Seconds, Vec3};

/// The protocol-specific part of a Q-learning protocol.
///
/// By default a node selects among the neighbours that make progress, advertises its maximum
/// Q-values in its beacons, and updates a Q-value when the MAC reports the transmit status.
#[allow(unused_variables, reason = "the defaults ignore their arguments")]
pub trait QPolicy: ValueFunction + Clone + Send + Sync + 'static {
    /// Whether beacons carry the [`AdvertisementTable`].
    const ADVERTISES_IN_BEACONS: bool = true;

    /// The value assumed for a neighbour that advertises none for a destination.
    const DEFAULT_ADVERTISED_VALUE: f64 = 0.0;

    /// See [`Policy::start`].
    fn start(&mut self, context: &mut Context<'_>) {}

    /// See [`Policy::departure`].
    #[inline]
    fn predict_own_state(&mut self, context: &Context<'_>, packet: &PacketInfo) -> Fix {
        context.fix()
    }

    /// See [`Policy::place`].
    fn predict_position(
        &self,
        context: &Context<'_>,
        neighbour: &QNeighbour<Self::LinkState>,
        own: &Fix,
    ) -> Option<Vec3>;

    /// See [`Policy::choose`].
    #[inline]
    fn select_next_hop(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, Self::LinkState>,
    ) -> Choice {
        let candidates = decision.onward();
        learner.select_next_hop(context, decision, candidates, self)
    }

    /// See [`Policy::decided`]. `advertised` is the result of [`Learner::update_advertisement`].
    #[inline]
    fn handle_decision(
        &mut self,
        context: &mut Context<'_>,
        decision: &QDecision<'_, Self::LinkState>,
        hop: Option<Hop>,
        advertised: Option<AdvertisedQValue>,
    ) {
    }

    /// Appends the bytes that precede the advertised values; see [`Policy::write_beacon`].
    #[inline]
    fn write_beacon_prefix(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<Self::LinkState>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        None
    }

    /// Appends the bytes that follow the advertised values.
    #[inline]
    fn write_beacon_suffix(&self, bytes: &mut Vec<u8>) {}

    /// Returns `extension` without the bytes of [`QPolicy::write_beacon_prefix`], or `None` if
    /// they are malformed.
    #[inline]
    fn strip_beacon_prefix(extension: &[u8]) -> Option<&[u8]> {
        Some(extension)
    }

    /// Returns the value for `destination` in the last beacon of `neighbour`, or its estimate, or
    /// [`QPolicy::DEFAULT_ADVERTISED_VALUE`].
    #[inline]
    fn get_advertised_value(
        neighbour: &QNeighbour<Self::LinkState>,
        destination: NodeId,
    ) -> AdvertisedQValue {
        Self::find_advertised_value(neighbour, destination).unwrap_or_else(|| {
            let estimate = neighbour
                .link
                .q_values
                .get(destination)
                .and_then(|entry| entry.estimate);
            AdvertisedQValue::Value(estimate.unwrap_or(Self::DEFAULT_ADVERTISED_VALUE))
        })
    }

    /// Returns the value for `destination` in the last beacon of `neighbour`, if it has one.
    #[inline]
    fn find_advertised_value(
        neighbour: &QNeighbour<Self::LinkState>,
        destination: NodeId,
    ) -> Option<AdvertisedQValue> {
        let bytes = Self::strip_beacon_prefix(&neighbour.extension)
            .filter(|_| Self::ADVERTISES_IN_BEACONS)?;
        AdvertisementTable::find(bytes, destination)
    }

    /// See [`Policy::handle_beacon`].
    #[inline]
    fn handle_beacon(
        &mut self,
        context: &mut Context<'_>,
        neighbour: &mut QNeighbour<Self::LinkState>,
        is_new: bool,
    ) -> bool {
        false
    }

    /// See [`Policy::prefetch`].
    #[inline]
    fn prefetch(state: &Self::LinkState) {}

    /// See [`Policy::handle_message`].
    fn handle_message(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<Self::LinkState>,
        from: NodeId,
        message: &[u8],
    ) {
    }

    /// See [`Policy::handle_timer`].
    fn handle_timer(&mut self, learner: &mut Learner, context: &mut Context<'_>, token: u32) {}

    /// Updates the link statistics with the transmit status of a data frame. The default
    /// [`QPolicy::handle_tx_status`] calls it before the Q-value update.
    #[inline]
    fn record_tx_status(&mut self, state: &mut Self::LinkState, report: &LinkReport) {}

    /// See [`Policy::handle_link`].
    #[inline]
    fn handle_tx_status(
        &mut self,
        learner: &mut Learner,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<Self::LinkState>,
        report: &LinkReport,
    ) {
        let Some((packet, neighbour)) = neighbours.of_packet(report) else {
            return;
        };
        self.record_tx_status(&mut neighbour.link.state, report);
        let feedback = match report.acked {
            true => Self::get_advertised_value(neighbour, packet.destination),
            false => AdvertisedQValue::Void,
        };
        learner.apply_feedback(context, neighbour, packet.destination, feedback, self);
    }

    /// Reports the protocol's own counters; see [`Policy::counters`].
    fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {}

    /// Returns the text that follows a neighbour's Q-values in the printed table.
    fn describe_link(&self, neighbour: &QNeighbour<Self::LinkState>) -> String;
}

/// The [`Policy`] that runs a [`Learner`] with the [`QPolicy`] `P`.
#[derive(Clone, Debug)]
pub struct QRouting<P> {
    learner: Learner,
    policy: P,
}

impl<P> QRouting<P> {
    /// Combines `policy` with a new learner.
    pub fn new(parameters: LearningParameters, policy: P) -> Self {
        Self {
            learner: Learner::new(parameters),
            policy,
        }
    }
}

impl<P: QPolicy> Policy for QRouting<P> {
    type Link = QLink<P::LinkState>;

    const EXCLUDES_BY_RANGE: bool = true;

    fn start(&mut self, context: &mut Context<'_>) {
        self.policy.start(context);
    }

    #[inline]
    fn departure(&mut self, context: &Context<'_>, packet: &PacketInfo) -> Fix {
        self.policy.predict_own_state(context, packet)
    }

    #[inline]
    fn place(
        &self,
        context: &Context<'_>,
        neighbour: &QNeighbour<P::LinkState>,
        own: &Fix,
    ) -> Option<Vec3> {
        self.policy.predict_position(context, neighbour, own)
    }

    fn choose(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, P::LinkState>,
    ) -> Choice {
        let parameters = &self.learner.parameters;
        if parameters.learn && parameters.value_lifetime > 0.0 {
            let destination = decision.packet.destination;
            let find_advertised = |neighbour: &_| P::find_advertised_value(neighbour, destination);
            refresh_values(context, decision, parameters, &self.policy, find_advertised);
        }
        self.policy
            .select_next_hop(&mut self.learner, context, decision)
    }

    #[inline]
    fn decided(
        &mut self,
        context: &mut Context<'_>,
        decision: &mut QDecision<'_, P::LinkState>,
        hop: Option<Hop>,
    ) {
        let advertised = self.learner.update_advertisement(context, decision, hop);
        self.policy
            .handle_decision(context, decision, hop, advertised);
    }

    fn write_beacon(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<P::LinkState>,
        bytes: &mut Vec<u8>,
    ) -> Option<Seconds> {
        let interval =
            self.policy
                .write_beacon_prefix(&mut self.learner, context, neighbours, bytes);
        if P::ADVERTISES_IN_BEACONS {
            self.learner.advertisements.write(context.now(), bytes);
        }
        self.policy.write_beacon_suffix(bytes);
        interval
    }

    #[inline]
    fn handle_beacon(
        &mut self,
        context: &mut Context<'_>,
        neighbour: &mut QNeighbour<P::LinkState>,
        is_new: bool,
    ) -> bool {
        self.policy.handle_beacon(context, neighbour, is_new)
    }

    #[inline]
    fn prefetch(link: &Self::Link) {
        P::prefetch(&link.state);
    }

    fn handle_message(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<P::LinkState>,
        from: NodeId,
        message: &[u8],
    ) {
        self.policy
            .handle_message(&mut self.learner, context, neighbours, from, message);
    }

    fn handle_timer(
        &mut self,
        context: &mut Context<'_>,
        _: &mut QNeighbours<P::LinkState>,
        token: u32,
    ) {
        self.policy.handle_timer(&mut self.learner, context, token);
    }

    fn handle_link(
        &mut self,
        context: &mut Context<'_>,
        neighbours: &mut QNeighbours<P::LinkState>,
        report: &LinkReport,
    ) {
        self.policy
            .handle_tx_status(&mut self.learner, context, neighbours, report);
    }

    fn counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        self.policy.report_counters(report);
        self.learner.report_counters(report);
    }

    fn describe(&self, neighbour: &QNeighbour<P::LinkState>) -> String {
        format!(
            "{}{}",
            neighbour.link.q_values,
            self.policy.describe_link(neighbour)
        )
    }
}

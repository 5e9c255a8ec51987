//! Link quality for beaconing routers: which neighbours are offered to the policy.

use crate::parts::{Candidate, ChannelEstimator, LinkParameters, Neighbour};
use crate::{Context, Fix, LinkReport, NodeId, Seconds};

/// The most beacon intervals of silence that a lossy link is kept for. Sequence numbers wrap at 16.
const MAX_EXPIRY_INTERVALS: f32 = 15.0;
/// The expected number of beacons in a silence after which a link is removed: e^-5.3 is 0.5%.
const EXPIRY_BEACON_COUNT: f32 = 5.3;
/// A link with a lower delivery ratio expires as the protocol has it.
const MIN_KEPT_DELIVERY: f32 = 0.2;
/// A weak link to the destination may exceed `max_weak_etx` by this factor.
const DESTINATION_ETX_FACTOR: f32 = 4.0;

pub(super) struct LinkSelector {
    pub channel: ChannelEstimator,
    max_etx: f32,
    max_weak_etx: f32,
    /// This node's state at its last beacon, which avoids a GPS reading per received frame.
    pub own: Fix,
}

impl LinkSelector {
    pub fn new(context: &Context<'_>, parameters: &LinkParameters) -> Self {
        Self {
            channel: ChannelEstimator::new(context.environment().range),
            max_etx: parameters.max_etx as f32,
            max_weak_etx: parameters.max_weak_etx.max(parameters.max_etx) as f32,
            own: context.fix(),
        }
    }

    /// Records the beacon that has just been stored in `neighbour`, and extends the entry of a lossy link.
    #[inline]
    pub fn record_beacon<L>(
        &mut self,
        context: &Context<'_>,
        neighbour: &mut Neighbour<L>,
        sequence: u8,
        expiry_intervals: f64,
    ) {
        let now = context.now();
        let distance = self.compute_distance(neighbour, now);
        let interval = (neighbour.expires - now) / expiry_intervals;
        let quality = &mut neighbour.quality;
        self.channel
            .record_frame(quality, now, context.get_rx_power());
        let delivery = self
            .channel
            .record_beacon(quality, distance, sequence, interval);
        if delivery >= MIN_KEPT_DELIVERY && self.channel.may_have_fading() {
            let intervals = match self.channel.has_fading() {
                true => (EXPIRY_BEACON_COUNT / delivery).min(MAX_EXPIRY_INTERVALS),
                false => MAX_EXPIRY_INTERVALS,
            };
            neighbour.expires = neighbour.expires.max(now + interval * f64::from(intervals));
        }
    }

    /// Records a transmit status.
    #[inline]
    pub fn record_tx_status<L>(
        &self,
        now: Seconds,
        neighbour: &mut Neighbour<L>,
        report: &LinkReport,
    ) {
        let distance = self.compute_distance(neighbour, now);
        self.channel
            .record_tx_status(&mut neighbour.quality, now, Some(distance), report)
    }

    #[inline]
    pub fn estimate_etx<L>(&self, now: Seconds, neighbour: &Neighbour<L>) -> f32 {
        let distance = self.compute_distance(neighbour, now);
        self.channel
            .estimate_etx(&neighbour.quality, now, Some(distance))
    }

    #[inline]
    pub fn is_usable(&self, etx: f32, is_destination: bool) -> bool {
        etx <= self.max_weak_etx
            * if is_destination {
                DESTINATION_ETX_FACTOR
            } else {
                1.0
            }
    }

    /// Keeps the `candidates` on admitted links. If none of them is closer to `destination` than
    /// `max_distance`, it also keeps the weak link with the most progress per transmission or, if
    /// no link makes progress, all weak links.
    pub fn select_candidates<L>(
        &self,
        now: Seconds,
        neighbours: &mut [Neighbour<L>],
        candidates: &mut Vec<Candidate>,
        destination: NodeId,
        max_distance: f64,
    ) {
        let (mut has_admitted_progress, mut best_weak) = (false, (0.0, None));
        candidates.retain(|candidate| {
            let neighbour = &mut neighbours[candidate.slot];
            let etx = self.estimate_etx(now, neighbour);
            let is_admitted = neighbour.quality.update_admission(etx, self.max_etx);
            if !is_admitted && !self.is_usable(etx, candidate.id == destination) {
                return false;
            }
            let progress = max_distance - candidate.remaining;
            has_admitted_progress |= is_admitted && progress > 0.0;
            if progress / f64::from(etx) > best_weak.0 {
                best_weak = (progress / f64::from(etx), Some(candidate.id));
            }
            true
        });
        let kept_weak = match best_weak.1 {
            _ if has_admitted_progress => None,
            Some(id) => Some(id),
            None => return,
        };
        let is_kept = |candidate: &Candidate| {
            neighbours[candidate.slot].quality.is_admitted() || Some(candidate.id) == kept_weak
        };
        candidates.retain(is_kept);
    }

    #[inline]
    fn compute_distance<L>(&self, neighbour: &Neighbour<L>, now: Seconds) -> f32 {
        ((neighbour.fix.extrapolate(now) - self.own.extrapolate(now)).length_squared() as f32)
            .sqrt()
    }
}

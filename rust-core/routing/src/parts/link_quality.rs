//! Link quality estimation from received power, beacon reception and MAC feedback.
//!
//! One link yields too few samples, so a node pools all its links in a [`ChannelEstimator`], which
//! predicts the delivery ratio of a frame. A [`LinkQuality`] corrects that prediction with the link's
//! own record, and discounts a link that has been silent for longer than the prediction explains.

use crate::{LinkReport, Seconds, parameters};

parameters! {
    /// The parameters of the shared link layer.
    pub struct LinkParameters {
        /// Whether links are chosen by their measured quality.
        link_quality: bool = true;
        /// The expected transmission count (ETX) up to which a link is admitted.
        max_etx: f64 = 3.0, allowed Between(1.0..=1000.0), tune 1.5..=12.0;
        /// The ETX up to which a link is still used where no admitted link makes progress.
        max_weak_etx: f64 = 40.0, allowed Between(1.0..=1000.0), tune 5.0..=80.0;
        /// Whether a node asks its next hop about a packet without an ACK, instead of routing it again.
        receipt_queries: bool = true;
    }
}

/// The number of distance bins per usable range.
const BINS_PER_RANGE: f32 = 8.0;
const BIN_COUNT: usize = 20;
/// The weight of a prediction against observations, in frames.
const PRIOR_WEIGHT: f32 = 4.0;
/// The number of frames after which a bin's or a link's older observations are halved.
const BIN_MEMORY: f32 = 200.0;
const LINK_MEMORY: f32 = 16.0;
/// The mean change of power between consecutive frames, in dB, above which the channel fades.
const FADING_THRESHOLD: f32 = 0.7;
/// The prior probability that a link has broken since it last worked.
const BREAK_PROBABILITY: f32 = 0.02;
/// Collisions limit even the best link to this delivery ratio.
const MAX_CONFIDENCE: f32 = 0.85;

/// Frames further apart than this do not show the fading depth, since the link changes too.
const MAX_SAMPLE_INTERVAL: Seconds = 5.0;
/// Under fading, a link on which 6% of attempts get an ACK stays silent for this many with a
/// probability of 0.4%.
const FADING_ATTEMPT_LIMIT: u8 = 90;

/// A count of successes, and the count that was expected or attempted.
#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    successes: f32,
    reference: f32,
}

impl Evidence {
    #[inline]
    fn add(&mut self, successes: f32, reference: f32, memory: f32) {
        let decay = if self.reference > memory { 0.5 } else { 1.0 };
        self.successes = self.successes * decay + successes;
        self.reference = self.reference * decay + reference;
    }
}

/// What a node has measured about one link.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkQuality {
    /// The time of the last frame or ACK from the neighbour.
    heard_at: Seconds,
    /// The neighbour's beacon rate in hertz; 0 if it sends none.
    beacon_rate: f32,
    beacon_sequence: u8,
    /// The last and the smoothed received power, in dBm; 0 before the first report.
    last_power: f32,
    mean_power: f32,
    last_change: Option<f32>,
    /// Beacons and ACKs received, against the number that the channel estimate predicted.
    evidence: Evidence,
    /// The transmissions without an ACK since the last frame from the neighbour.
    failed_attempts: u8,
    is_admitted: bool,
}

/// What a node has measured about the channel, over all its links.
#[derive(Clone, Debug)]
pub struct ChannelEstimator {
    bins_per_metre: f32,
    /// Beacons received, against beacons sent, by the sender's distance.
    bins: [Evidence; BIN_COUNT],
    /// The weakest frame so far, in dBm, which approximates the receiver's sensitivity.
    min_power: f32,
    /// The changes of power between consecutive frames that motion does not explain, against their number.
    power_changes: Evidence,
}

impl ChannelEstimator {
    /// Creates an estimator for a node whose usable range is `range` metres.
    pub fn new(range: f64) -> Self {
        Self {
            bins_per_metre: BINS_PER_RANGE / range as f32,
            bins: Default::default(),
            min_power: f32::INFINITY,
            power_changes: Evidence::default(),
        }
    }

    /// Records a frame from the neighbour of `link`, with its power in dBm if the host reports it.
    #[inline]
    pub fn record_frame(&mut self, link: &mut LinkQuality, now: Seconds, power: Option<f32>) {
        let is_consecutive = now - link.heard_at < MAX_SAMPLE_INTERVAL;
        (link.heard_at, link.failed_attempts) = (now, 0);
        let Some(power) = power else { return };
        self.min_power = self.min_power.min(power);
        if is_consecutive && link.last_power != 0.0 {
            let change = power - link.last_power;
            if let Some(last_change) = link.last_change.replace(change) {
                // Motion changes the power monotonically, while fading reverses it two times in three.
                // For independent samples, this has about the mean of the absolute change.
                let is_reversal = change * last_change < 0.0;
                let depth = 2.0 * f32::from(is_reversal) * change.abs().min(last_change.abs());
                self.power_changes.add(depth, 1.0, BIN_MEMORY);
            }
            link.mean_power += 0.3 * (power - link.mean_power);
        } else if link.last_power != 0.0 {
            (link.mean_power, link.last_change) = (link.mean_power.midpoint(power), None);
        } else {
            link.mean_power = power;
        }
        link.last_power = power;
    }

    /// Records a beacon from `distance` metres, with its sequence number modulo 16 and the time to
    /// the next one. Returns the predicted delivery ratio of the link.
    #[inline]
    pub fn record_beacon(
        &mut self,
        link: &mut LinkQuality,
        distance: f32,
        sequence: u8,
        interval: Seconds,
    ) -> f32 {
        let delivery = self.predict_delivery(link, Some(distance));
        if link.beacon_rate > 0.0 {
            let sent_count =
                f32::from(sequence.wrapping_sub(link.beacon_sequence).wrapping_sub(1) % 16 + 1);
            link.evidence.add(1.0, sent_count * delivery, LINK_MEMORY);
            self.bins[self.get_bin(distance)].add(1.0, sent_count, BIN_MEMORY);
        }
        link.beacon_sequence = sequence;
        link.beacon_rate = 1.0 / interval as f32;
        delivery
    }

    /// Records the transmit status of a unicast frame, which measures both directions of the link.
    #[inline]
    pub fn record_tx_status(
        &self,
        link: &mut LinkQuality,
        now: Seconds,
        distance: Option<f32>,
        report: &LinkReport,
    ) {
        let delivery = self.predict_delivery(link, distance);
        let expected = f32::from(report.attempts) * delivery * delivery;
        link.evidence
            .add(f32::from(report.acked), expected, LINK_MEMORY);
        if report.acked {
            (link.heard_at, link.failed_attempts) = (now, 0);
        } else {
            link.failed_attempts = link.failed_attempts.saturating_add(report.attempts);
        }
    }

    /// Returns the attempt limit for [`Router::update_link_quality`](crate::Router::update_link_quality).
    /// Without fading, a frame that reaches the MAC's retry limit has not arrived.
    #[inline]
    pub fn get_attempt_limit(&self) -> u8 {
        if self.may_have_fading() {
            FADING_ATTEMPT_LIMIT
        } else {
            0
        }
    }

    /// Returns whether the channel fades, or too few frames have arrived to rule that out.
    #[inline]
    pub fn may_have_fading(&self) -> bool {
        let beacon_count = || self.bins.iter().map(|bin| bin.successes).sum::<f32>();
        self.has_fading()
            || self.power_changes.reference < PRIOR_WEIGHT && beacon_count() < LINK_MEMORY
    }

    /// Returns whether received powers vary as they do under fading. Without reports of power, it
    /// returns whether beacons arrive from beyond the usable range.
    #[inline]
    pub fn has_fading(&self) -> bool {
        let Evidence {
            successes,
            reference,
        } = self.power_changes;
        if reference >= PRIOR_WEIGHT {
            return successes > FADING_THRESHOLD * reference;
        }
        let beyond_range = &self.bins[BINS_PER_RANGE as usize + 2..];
        beyond_range.iter().any(|bin| bin.successes > 0.0)
    }

    /// Returns the link's expected transmission count (ETX). It is infinite for a link that cannot
    /// deliver.
    #[inline]
    pub fn estimate_etx(&self, link: &LinkQuality, now: Seconds, distance: Option<f32>) -> f32 {
        // Jitter can delay a beacon by half an interval.
        let missed_count = ((now - link.heard_at) as f32 * link.beacon_rate - 0.5) as u32;
        let delivery = self.predict_delivery(link, distance);
        let ack_probability = link.correct_prediction(delivery);
        // The probability of the silence on an intact link, against that of a broken link.
        let loss = 1.0 - delivery.min(MAX_CONFIDENCE);
        let ack_loss = 1.0 - ack_probability.min(MAX_CONFIDENCE * MAX_CONFIDENCE);
        let likelihood =
            raise_to(loss, missed_count) * raise_to(ack_loss, link.failed_attempts.into());
        let break_odds = BREAK_PROBABILITY * (1.0 / likelihood - 1.0);
        (1.0 + break_odds) / ack_probability
    }

    /// Returns the probability that a frame crosses the link in one direction: the ratio measured
    /// at this distance, with the estimate from the link's received power as its prior.
    #[inline]
    pub fn predict_delivery(&self, link: &LinkQuality, distance: Option<f32>) -> f32 {
        let bin = distance.map(|distance| self.get_bin(distance));
        let is_in_range = bin.is_none_or(|bin| bin < BINS_PER_RANGE as usize);
        let has_fading = self.has_fading();
        if !has_fading && !is_in_range {
            // Errors of position leave a link just beyond the range a chance.
            return if bin == Some(BINS_PER_RANGE as usize) {
                0.25
            } else {
                0.0
            };
        }
        let prior =
            if has_fading && self.power_changes.reference >= PRIOR_WEIGHT && link.last_power != 0.0
            {
                // The margin over the sensitivity, in units of the fading depth. The curve is within
                // 0.15 of the delivery ratio under Nakagami fading with m from 0.75 to 3.
                let depth = self.power_changes.successes / self.power_changes.reference;
                let margin = (link.mean_power - self.min_power + 0.3) / depth;
                margin * margin / (margin * margin + 1.3)
            } else {
                f32::from(is_in_range)
            };
        let measured = bin.map_or_default(|bin| self.bins[bin]);
        (measured.successes + PRIOR_WEIGHT * prior) / (measured.reference + PRIOR_WEIGHT)
    }

    /// A distance of exactly the range is in the last bin within it.
    #[inline]
    fn get_bin(&self, distance: f32) -> usize {
        ((distance * self.bins_per_metre - 1e-4) as usize).min(BIN_COUNT - 1)
    }
}

impl LinkQuality {
    /// The factor by which an admitted link's ETX may exceed the admission threshold.
    const HYSTERESIS: f32 = 1.3;

    /// Returns whether a link with this `etx` is admitted: below `max_etx` at first, and until it
    /// exceeds that by 30%.
    #[inline]
    pub fn update_admission(&mut self, etx: f32, max_etx: f32) -> bool {
        let factor = if self.is_admitted {
            Self::HYSTERESIS
        } else {
            1.0
        };
        self.is_admitted = etx <= max_etx * factor;
        self.is_admitted
    }

    /// Returns the result of the last [`LinkQuality::update_admission`].
    #[inline]
    pub fn is_admitted(&self) -> bool {
        self.is_admitted
    }

    #[inline]
    fn correct_prediction(&self, delivery: f32) -> f32 {
        let Evidence {
            successes,
            reference,
        } = self.evidence;
        (delivery * delivery * (successes + PRIOR_WEIGHT) / (reference + PRIOR_WEIGHT)).min(1.0)
    }
}

/// Unlike `powi`, this gives the same bits on every processor.
#[inline]
fn raise_to(mut base: f32, mut exponent: u32) -> f32 {
    let mut result = 1.0;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result *= base;
        }
        (base, exponent) = (base * base, exponent >> 1);
    }
    result
}

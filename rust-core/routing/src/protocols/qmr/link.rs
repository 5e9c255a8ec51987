//! QMR's per-neighbour estimates of link quality and delay.

use crate::Seconds;
use crate::parts::history::SlidingWindow;

#[derive(Default)]
pub(super) struct LinkState {
    /// The sequence number of the neighbour's last beacon.
    pub beacon_sequence: u8,
    /// One bit per recent sequence number, set if that beacon was received; bit 0 is the latest.
    pub received_bits: u8,
    /// Whether it was a neighbour at this node's last beacon.
    pub was_member: bool,
    /// The estimate of queueing and MAC delay.
    pub delay: Option<Seconds>,
    pub delay_samples: SlidingWindow<5>,
    /// α, as computed from the last delay sample.
    pub learning_rate: f64,
}

impl LinkState {
    #[inline]
    pub fn record_beacon(&mut self, sequence: u8) {
        let gap = sequence.wrapping_sub(self.beacon_sequence).min(7);
        self.received_bits = self.received_bits << gap | 1;
        self.beacon_sequence = sequence;
    }

    /// Returns the fraction of the neighbour's last three beacons that were received.
    #[inline]
    pub fn get_quality(&self) -> f64 {
        f64::from((self.received_bits & 0b111).count_ones()) / 3.0
    }

    /// Updates `delay` and `learning_rate` with a frame's delay, and returns the new `delay`.
    pub fn record_delay(&mut self, sample: Seconds) -> Seconds {
        let (mean, std_dev) = self
            .delay_samples
            .compute_mean_and_std_dev()
            .unwrap_or((sample, 0.0));
        let delay = (mean + sample) / 2.0;
        self.delay_samples.push(sample);
        self.delay = Some(delay);
        self.learning_rate = compute_learning_rate(delay, mean, std_dev);
        delay
    }
}

/// Returns α, which increases with the normalised deviation of `delay` from `mean`.
#[inline]
pub(super) fn compute_learning_rate(delay: Seconds, mean: Seconds, std_dev: Seconds) -> f64 {
    if std_dev == 0.0 {
        0.3
    } else {
        1.0 - libm::exp(-(delay - mean).abs() / std_dev)
    }
}

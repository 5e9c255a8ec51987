//! Detects a fading channel from beacons and from MAC retries.

use super::etx::Channel;
use crate::{Environment, LinkReport, Seconds};

/// Infers the [`Channel`] from beacons: one from well beyond the range implies fading.
pub(super) struct FadingDetector {
    /// When this node last received such a beacon.
    last_observed: Seconds,
    /// When this node or a neighbour last received one.
    last_reported: Seconds,
}

impl FadingDetector {
    const TIMEOUT: Seconds = 120.0;

    pub fn new() -> Self {
        Self {
            last_observed: f64::NEG_INFINITY,
            last_reported: f64::NEG_INFINITY,
        }
    }

    /// Records a beacon from `squared_distance` away, and whether its sender observed fading.
    #[inline]
    pub fn update_from_beacon(
        &mut self,
        now: Seconds,
        environment: &Environment,
        squared_distance: f64,
        sender_observed_fading: bool,
    ) {
        let threshold = 1.15 * environment.range + 4.0 * environment.gps_noise;
        let is_beyond_range = squared_distance > threshold * threshold;
        if is_beyond_range {
            self.last_observed = now;
        }
        if is_beyond_range || sender_observed_fading {
            self.last_reported = now;
        }
    }

    pub fn has_observed_fading(&self, now: Seconds) -> bool {
        now < self.last_observed + Self::TIMEOUT
    }

    #[inline]
    pub fn get_channel(&self, now: Seconds) -> Channel {
        if now < self.last_reported + Self::TIMEOUT {
            Channel::Fading
        } else {
            Channel::Sharp
        }
    }
}

/// Detects frequent MAC retries. Links then fail as under fading, even if no neighbour is far
/// enough away for its beacon to reveal that.
#[derive(Default)]
pub(super) struct RetryMonitor {
    /// An exponentially weighted moving average of the retries per acknowledged frame.
    mean_retries: f64,
    lossy_until: Seconds,
}

impl RetryMonitor {
    const LOSSY_THRESHOLD: f64 = 1.2;
    const TIMEOUT: Seconds = 10.0;

    #[inline]
    pub fn update_from_tx_status(&mut self, now: Seconds, report: &LinkReport) {
        if report.acked {
            self.mean_retries += 0.15 * (f64::from(report.attempts) - 1.0 - self.mean_retries);
            if self.mean_retries > Self::LOSSY_THRESHOLD {
                self.lossy_until = now + Self::TIMEOUT;
            }
        }
    }

    #[inline]
    pub fn is_lossy(&self, now: Seconds) -> bool {
        now < self.lossy_until
    }
}

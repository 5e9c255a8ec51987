//! Distinguishes link failures from lost ACKs, and penalises links that fail.

use crate::LinkReport;

/// The assumed probability that a transmission meets no interference.
const INTERFERENCE_FREE_PROBABILITY: f64 = 0.8;

/// The most likely explanation for a packet that the MAC abandoned without an ACK.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AckTimeoutDiagnosis {
    /// The packet may not have been received.
    Inconclusive,
    /// The packet or a receipt query was almost certainly received, and only the ACKs were lost.
    Delivered,
    /// A working link of this length would have returned an ACK by now.
    LinkBroken,
}

impl AckTimeoutDiagnosis {
    /// The link is broken if the timeouts are less probable than this on a working link.
    const LINK_FAILURE_THRESHOLD: f64 = 2e-4;
    /// The maximum number of transmissions for one packet on one link.
    const MAX_ATTEMPTS: u8 = 64;

    /// Diagnoses `attempts` unacknowledged transmissions on a fading link with the given `etx`.
    pub fn from_attempts(etx: f64, attempts: u8, accepted_loss: f64) -> Self {
        let failure_probability = |expected_attempts: f64| {
            libm::pow(
                1.0 - INTERFERENCE_FREE_PROBABILITY / expected_attempts,
                attempts.into(),
            )
        };
        let (all_frames_lost, all_acks_lost) =
            (failure_probability(etx.sqrt()), failure_probability(etx));
        if all_acks_lost < Self::LINK_FAILURE_THRESHOLD || etx.is_infinite() {
            Self::LinkBroken
        } else if all_frames_lost < accepted_loss * all_acks_lost || attempts >= Self::MAX_ATTEMPTS
        {
            Self::Delivered
        } else {
            Self::Inconclusive
        }
    }
}

/// A link's failure history.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LinkState {
    /// The negative log-likelihood, on a working link, of the failures since the last ACK. Each
    /// received beacon halves it.
    failure_score: f64,
}

impl LinkState {
    #[inline]
    pub fn update_from_beacon(&mut self) {
        self.failure_score *= 0.5;
    }

    /// Records the transmit status of a frame on a link with the given `etx`.
    #[inline]
    pub fn update_from_tx_status(&mut self, report: &LinkReport, etx: f64) {
        self.failure_score = match report.acked {
            true => 0.0,
            false => {
                self.failure_score
                    - f64::from(report.attempts)
                        * libm::log(1.0 - INTERFERENCE_FREE_PROBABILITY / etx)
            }
        };
    }

    /// Returns the factor by which failures multiply the link's ETX: about 8 after a lost frame on
    /// a reliable link, and about 1 after one at the edge of a fading channel's range.
    #[inline]
    pub fn get_failure_penalty(&self) -> f64 {
        1.0 + 0.055 * self.failure_score * self.failure_score
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ack_timeout_is_stronger_failure_evidence_on_reliable_link() {
        // At an ETX of 1, seven failures have probability 0.2^7. At 4 it is 0.8^7 = 0.21, and the
        // frame is missing in (0.6/0.8)^7 = 13% of those cases; after 21 failures, in 0.24%.
        assert_eq!(
            AckTimeoutDiagnosis::from_attempts(1.0, 7, 0.01),
            AckTimeoutDiagnosis::LinkBroken
        );
        assert_eq!(
            AckTimeoutDiagnosis::from_attempts(4.0, 7, 0.12),
            AckTimeoutDiagnosis::Inconclusive
        );
        assert_eq!(
            AckTimeoutDiagnosis::from_attempts(4.0, 7, 0.14),
            AckTimeoutDiagnosis::Delivered
        );
        assert_eq!(
            AckTimeoutDiagnosis::from_attempts(4.0, 21, 0.01),
            AckTimeoutDiagnosis::Delivered
        );
    }
}

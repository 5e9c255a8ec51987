//! The mean received power as a function of distance, and the ranges that follow from it.

use crate::{Rate, phy};

/// Log-distance path loss, calibrated by a range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkBudget {
    /// The distance in metres at which the mean power of a frame sent at `tx_power` equals
    /// [`phy::DETECTION_DBM`].
    pub range: f64,
    /// The transmit power in dBm that `range` refers to.
    pub tx_power: f64,
    /// 2 is free space.
    pub path_loss_exponent: f64,
}

impl LinkBudget {
    /// Returns the path loss at 1 m in dB, less [`phy::DETECTION_TOLERANCE`].
    pub fn compute_reference_loss(&self) -> f64 {
        let max_loss = self.tx_power - phy::DETECTION_DBM;
        max_loss - 10.0 * self.path_loss_exponent * libm::log10(self.range)
            + 10.0 * libm::log10(1.0 - phy::DETECTION_TOLERANCE)
    }

    /// Returns the distance in metres at which a frame sent at `tx_power` dBm has a mean power of
    /// `rx_power` dBm.
    pub fn compute_range_at_power(&self, tx_power: f64, rx_power: f64) -> f64 {
        let margin = (tx_power - self.tx_power) + (phy::DETECTION_DBM - rx_power);
        self.range * libm::exp10(margin / (10.0 * self.path_loss_exponent))
    }

    /// Returns the distance in metres up to which a frame sent at `tx_power` dBm is detected.
    pub fn compute_detection_range(&self, tx_power: f64) -> f64 {
        self.compute_range_at_power(tx_power, phy::DETECTION_DBM)
    }

    /// Returns the distance in metres up to which a frame sent at `tx_power` dBm and `rate` is
    /// detected and decoded at its mean power.
    pub fn compute_usable_range(&self, tx_power: f64, rate: Rate) -> f64 {
        let required_power = phy::NOISE_DBM + rate.get_required_snr();
        self.compute_range_at_power(tx_power, required_power.max(phy::DETECTION_DBM))
    }

    /// Returns the distance in metres up to which one frame sent at `tx_power` dBm makes the
    /// medium busy.
    pub fn compute_sensing_range(&self, tx_power: f64) -> f64 {
        self.compute_range_at_power(tx_power, phy::CARRIER_SENSE_DBM)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUDGET: LinkBudget = LinkBudget {
        range: 100.0,
        tx_power: 20.0,
        path_loss_exponent: 2.0,
    };

    #[test]
    fn ranges_match_hand_calculations() {
        // 20 dBm - 62 dB - 40 dB = -82 dBm. 20 dB more power gives ten times the range, and a
        // threshold 3.01 dB lower gives √2 times.
        assert!((BUDGET.compute_reference_loss() - 62.0).abs() < 1e-5);
        assert!((BUDGET.compute_detection_range(40.0) - 1000.0).abs() < 1e-9);
        assert!((BUDGET.compute_sensing_range(20.0) - 141.421).abs() < 1e-3);
    }

    #[test]
    fn only_64_qam_needs_more_than_the_detection_threshold() {
        let is_shortened = Rate::BIT_RATES.map(|bit_rate| {
            BUDGET.compute_usable_range(20.0, Rate::new(bit_rate).unwrap()) < 100.0
        });
        assert_eq!(is_shortened[..6], [false; 6]);
        assert_eq!(is_shortened[6..], [true; 2]);
    }
}

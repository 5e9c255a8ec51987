//! The modulation and coding schemes of 802.11p, and their error rates.
//!
//! The error rate is the union bound on the soft-decision Viterbi decoder of 802.11's convolutional
//! code: error events start at Σ a_d · Q(√(2 d s)) per puncturing period, where a_d paths lie at
//! distance d and s is the effective SNR of a coded bit. No constant is fitted.

use std::sync::OnceLock;

use crate::phy;

/// The frame length at which 802.11 defines receiver sensitivity.
const REFERENCE_FRAME_BITS: f64 = 8000.0;
/// The fraction of those frames that must be decoded.
const REFERENCE_SUCCESS_RATE: f64 = 0.9;

/// The rate of the convolutional code.
#[derive(Clone, Copy)]
enum CodeRate {
    Half,
    TwoThirds,
    ThreeQuarters,
}

/// The coded bits per subcarrier and the code rate of each of [`Rate::BIT_RATES`].
const SCHEMES: [(u32, CodeRate); 8] = [
    (1, CodeRate::Half),
    (1, CodeRate::ThreeQuarters),
    (2, CodeRate::Half),
    (2, CodeRate::ThreeQuarters),
    (4, CodeRate::Half),
    (4, CodeRate::ThreeQuarters),
    (6, CodeRate::TwoThirds),
    (6, CodeRate::ThreeQuarters),
];

/// A modulation and coding scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rate(usize);

impl Rate {
    /// The rates of 802.11p, in bits per second.
    pub const BIT_RATES: [f64; 8] = [3e6, 4.5e6, 6e6, 9e6, 12e6, 18e6, 24e6, 27e6];
    /// The rate of every PHY header.
    pub const HEADER: Self = Self(0);

    /// Returns `None` unless `bit_rate` is one of [`Rate::BIT_RATES`].
    pub fn new(bit_rate: f64) -> Option<Self> {
        let index = Self::BIT_RATES.iter().position(|&rate| rate == bit_rate);
        index.map(Self)
    }

    /// Returns the rate in bits per second.
    #[inline]
    pub fn get_bit_rate(self) -> f64 {
        Self::BIT_RATES[self.0]
    }

    /// Returns the rate of the ACK to a frame at this rate: the highest mandatory rate (3, 6 or
    /// 12 Mb/s) that is not above it.
    pub fn get_ack_rate(self) -> Self {
        Self(self.0.min(4) / 2 * 2)
    }

    /// Returns the SNR in dB at which 90% of 1000-byte frames are decoded, which is 802.11's
    /// definition of receiver sensitivity.
    pub fn get_required_snr(self) -> f64 {
        static CACHE: [OnceLock<f64>; 8] = [const { OnceLock::new() }; 8];
        *CACHE[self.0].get_or_init(|| {
            let max_error_rate = -libm::log(REFERENCE_SUCCESS_RATE) / REFERENCE_FRAME_BITS;
            let (mut low, mut high) = (-10.0_f64, 30.0);
            while high - low > 1e-3 {
                let middle = low.midpoint(high);
                if self.compute_errors_per_bit(libm::exp10(middle / 10.0)) > max_error_rate {
                    low = middle;
                } else {
                    high = middle;
                }
            }
            high
        })
    }

    /// Returns the power in dBm that gives the [required SNR](Self::get_required_snr) of `bit_rate`
    /// on a channel of `channel_width` hertz; `None` if the channel has no such OFDM rate.
    pub fn compute_decoding_threshold(bit_rate: f64, channel_width: f64) -> Option<f64> {
        let scale = channel_width / phy::CHANNEL_WIDTH;
        let noise = phy::NOISE_DBM + 10.0 * libm::log10(scale);
        Some(noise + Self::new(bit_rate / scale)?.get_required_snr())
    }

    /// Returns the expected number of decoder error events per data bit at the linear `sinr`.
    pub fn compute_errors_per_bit(self, sinr: f64) -> f64 {
        let (bits_per_subcarrier, code_rate) = SCHEMES[self.0];
        // The distance spectra of the code with generators 133 and 171 and of its punctured forms.
        let (period, free_distance, paths): (f64, u32, &[u32]) = match code_rate {
            CodeRate::Half => (1.0, 10, &[11, 0, 38, 0, 193, 0, 1331, 0, 7275]),
            CodeRate::TwoThirds => (2.0, 6, &[1, 16, 48, 158, 642, 2435, 9174]),
            CodeRate::ThreeQuarters => (3.0, 5, &[8, 31, 160, 892, 4512, 23307]),
        };
        let snr = compute_coded_bit_snr(bits_per_subcarrier, sinr);
        let spectrum = (free_distance..)
            .zip(paths)
            .filter(|(_, paths)| **paths > 0);
        let events = spectrum.map(|(distance, &paths)| {
            f64::from(paths) * 0.5 * libm::erfc((f64::from(distance) * snr).sqrt())
        });
        events.sum::<f64>() / period
    }
}

/// Returns the SNR at which BPSK has the same Bhattacharyya parameter as a bit of this Gray-coded
/// modulation, counting only each point's nearest neighbour with the opposite bit.
fn compute_coded_bit_snr(bits_per_subcarrier: u32, sinr: f64) -> f64 {
    if bits_per_subcarrier <= 2 {
        return sinr / f64::from(bits_per_subcarrier);
    }
    let bits = bits_per_subcarrier / 2;
    let levels = 1_u32 << bits;
    // Levels lie 2 apart on each axis, which gives a symbol this mean energy.
    let energy = 2.0 * f64::from(levels * levels - 1) / 3.0;
    let label = |level: u32, bit: u32| (level ^ level >> 1) >> bit & 1;
    let mut parameter = 0.0;
    for (level, bit) in (0..levels).flat_map(|level| (0..bits).map(move |bit| (level, bit))) {
        let opposite = (0..levels).filter(|&other| label(other, bit) != label(level, bit));
        let steps = opposite.fold(levels, |least, other| least.min(other.abs_diff(level)));
        parameter += libm::exp(-f64::from(steps * steps) * sinr / energy);
    }
    -libm::log(parameter / f64::from(levels * bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn union_bound_matches_a_hand_calculation() {
        // QPSK at an SINR of 4: 11 Q(√40) + 38 Q(√48) + 193 Q(√56) + 1331 Q(8)
        // = 1.3968e-9 + 8.10e-11 + 7.0e-12 + 8e-13.
        let errors = Rate::new(6e6).unwrap().compute_errors_per_bit(4.0);
        assert!((errors / 1.4856e-9 - 1.0).abs() < 1e-3);
        // Three of 16-QAM's four cases have an opposite bit one step away, and the fourth two steps.
        let parameter = 0.75 * libm::exp(-1.0) + 0.25 * libm::exp(-4.0);
        assert!((compute_coded_bit_snr(4, 10.0) + libm::log(parameter)).abs() < 1e-12);
    }

    #[test]
    fn required_snr_rises_with_the_rate() {
        let snrs = Rate::BIT_RATES.map(|rate| Rate::new(rate).unwrap().get_required_snr());
        assert!(snrs.is_sorted(), "{snrs:?}");
    }
}

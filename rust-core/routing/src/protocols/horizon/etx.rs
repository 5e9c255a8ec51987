//! The link metric: expected transmission count (ETX) as a function of distance.

use super::parameters::Parameters;

/// How the reception probability falls with distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Channel {
    /// No fading: a sharp cutoff at the radio range.
    Sharp,
    /// A gradual decline: frames are lost well within the range, and some arrive from beyond it.
    Fading,
}

impl Channel {
    /// Returns k, where a frame crosses x radio ranges with probability exp(-x^k). A k of 2 is
    /// Rayleigh fading in free space, and 40 leaves a margin of a few percent of the range.
    fn get_exponent(self) -> f64 {
        match self {
            Self::Sharp => 40.0,
            Self::Fading => 2.0,
        }
    }
}

/// The expected transmissions until a frame and its ACK both arrive, by squared link length.
#[derive(Clone)]
pub(super) struct EtxTable {
    by_channel: [[f32; Self::BIN_COUNT]; 2],
    bins_per_square_metre: f64,
}

impl EtxTable {
    const BIN_COUNT: usize = 256;
    /// The maximum length of a usable link, in radio ranges.
    const MAX_LINK_LENGTH: f64 = 2.0;

    pub fn new(parameters: &Parameters, range: f64) -> Self {
        let bins_per_square_range =
            Self::BIN_COUNT as f64 / (Self::MAX_LINK_LENGTH * Self::MAX_LINK_LENGTH);
        let table = |channel: Channel| {
            std::array::from_fn(|bin| {
                let squared_length = (bin as f64 + 0.5) / bins_per_square_range;
                let etx = match parameters.link_costs {
                    true => {
                        libm::exp(2.0 * libm::pow(squared_length, channel.get_exponent() / 2.0))
                    }
                    false if squared_length <= 1.0 => 1.0,
                    false => f64::INFINITY,
                };
                if bin + 1 < Self::BIN_COUNT {
                    etx as f32
                } else {
                    f32::INFINITY
                }
            })
        };
        Self {
            by_channel: [Channel::Sharp, Channel::Fading].map(table),
            bins_per_square_metre: bins_per_square_range / (range * range),
        }
    }

    /// Returns the ETX of a link; infinite from about [`Self::MAX_LINK_LENGTH`].
    #[inline]
    pub fn get_etx(&self, channel: Channel, squared_length: f64) -> f64 {
        let bin = (squared_length * self.bins_per_square_metre) as u8;
        self.by_channel[channel as usize][usize::from(bin)].into()
    }

    /// Returns the length in metres beyond which every link's ETX exceeds `etx`.
    pub fn get_max_link_length(&self, etx: f64) -> f64 {
        let count_bins_within = |table: &[f32; Self::BIN_COUNT]| {
            table.partition_point(|&value| f64::from(value) <= etx)
        };
        let bin_count = self
            .by_channel
            .iter()
            .map(count_bins_within)
            .fold(0, usize::max);
        (bin_count as f64 / self.bins_per_square_metre).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn etx_is_the_inverse_square_of_the_reception_probability() {
        let table = EtxTable::new(&Parameters::default(), 100.0);
        let etx = |channel, metres: f64| table.get_etx(channel, metres * metres);
        // Under Rayleigh fading, 1/e of the frames cross the range, and e^-0.25 cross half of it.
        assert!((etx(Channel::Fading, 100.0) / 7.389 - 1.0).abs() < 0.02);
        assert!((etx(Channel::Fading, 50.0) / 1.649 - 1.0).abs() < 0.02);
        assert!(etx(Channel::Sharp, 90.0) < 1.05 && etx(Channel::Sharp, 103.0) > 100.0);
        assert!(etx(Channel::Fading, 1e6).is_infinite());
    }
}

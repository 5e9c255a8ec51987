//! The `[radio]` table: 802.11p on a 10 MHz channel.

use serde::{Deserialize, Serialize};
use skyhop_radio::{LinkBudget, Rate, defaults, phy};

use crate::ValidationError;
use crate::validation::check_bounds;

/// Fast variation of the received power, drawn independently per frame and receiver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fading {
    /// No fading: the received power equals its mean.
    None,
    /// Power is Gamma-distributed about its mean.
    Nakagami,
}

/// The radio and the channel, whose mean path loss is that of a [`LinkBudget`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Radio {
    /// The distance at which the mean received power meets the detection threshold, in metres.
    pub range: f64,
    /// Fast fading.
    pub fading: Fading,
    /// One Nakagami m for all distances; by default it is 1.5 below 80 m and 0.75 beyond.
    pub nakagami_m: Option<f64>,
    /// The path loss exponent; 2 is free space.
    pub path_loss_exponent: f64,
    /// The standard deviation of log-normal shadowing in dB, drawn per frame and receiver.
    pub shadowing: f64,
    /// The rate of data frames and broadcasts, in bits per second.
    pub bit_rate: f64,
    /// The transmit power at which the range is `range`, in dBm.
    pub tx_power: f64,
    /// The capacity of the MAC queue, in frames.
    pub queue: u32,
    /// How long a frame may wait in the queue, in seconds.
    pub queue_lifetime: f64,
    /// The maximum number of transmission attempts for a unicast frame.
    pub attempts: u8,
    /// The far-field threshold in dBm. Where the mean power of a signal is below it, the native
    /// engine aggregates the signal as interference instead of tracking it per receiver.
    pub cutoff: f64,
}

impl Default for Radio {
    fn default() -> Self {
        Self {
            range: defaults::RANGE,
            fading: Fading::Nakagami,
            nakagami_m: None,
            path_loss_exponent: defaults::PATH_LOSS_EXPONENT,
            shadowing: 0.0,
            bit_rate: defaults::BIT_RATE,
            tx_power: defaults::TX_POWER,
            queue: defaults::QUEUE_CAPACITY,
            queue_lifetime: defaults::QUEUE_LIFETIME,
            attempts: defaults::MAX_TX_ATTEMPTS,
            cutoff: -94.0,
        }
    }
}

impl Radio {
    /// Returns the mean path loss.
    pub fn get_link_budget(&self) -> LinkBudget {
        LinkBudget {
            range: self.range,
            tx_power: self.tx_power,
            path_loss_exponent: self.path_loss_exponent,
        }
    }

    /// Returns the modulation and coding scheme of `bit_rate`.
    pub fn get_rate(&self) -> Rate {
        Rate::new(self.bit_rate).expect("`bit_rate` was validated")
    }

    /// Returns the distance in metres up to which the frames of a node with `tx_power` dBm decode.
    pub fn compute_usable_range(&self, tx_power: f64) -> f64 {
        self.get_link_budget()
            .compute_usable_range(tx_power, self.get_rate())
    }

    /// Returns Nakagami's m below and beyond [`defaults::NAKAGAMI_DISTANCE`]; `None` without fading.
    pub fn get_nakagami_m(&self) -> Option<[f64; 2]> {
        (self.fading == Fading::Nakagami)
            .then(|| self.nakagami_m.map_or(defaults::NAKAGAMI_M, |m| [m; 2]))
    }

    pub(crate) fn validate(&mut self) -> Result<(), ValidationError> {
        check_bounds("range", self.range, 1.0..=1e5)?;
        check_bounds("nakagami_m", self.nakagami_m.unwrap_or(1.0), 0.5..=100.0)?;
        check_bounds("path_loss_exponent", self.path_loss_exponent, 1.5..=6.0)?;
        check_bounds("shadowing", self.shadowing, 0.0..=20.0)?;
        check_bounds("tx_power", self.tx_power, -30.0..=60.0)?;
        check_bounds("queue", self.queue, 1.0..=100_000.0)?;
        check_bounds("queue_lifetime", self.queue_lifetime, 0.001..=3600.0)?;
        check_bounds("attempts", self.attempts, 1.0..=100.0)?;
        check_bounds("cutoff", self.cutoff, -200.0..=phy::CARRIER_SENSE_DBM)?;
        // Also accepts Mb/s: no value is a valid rate in both units.
        let configured_rate = self.bit_rate;
        let rate = Rate::BIT_RATES
            .into_iter()
            .find(|&rate| rate == configured_rate || rate == configured_rate * 1e6);
        self.bit_rate = rate.ok_or_else(|| {
            let rates = "3e6, 4.5e6, 6e6, 9e6, 12e6, 18e6, 24e6 or 27e6";
            ValidationError::new(
                "bit_rate",
                format!("802.11p has {rates} b/s, not {configured_rate}"),
            )
        })?;
        Ok(())
    }
}

//! The network configuration that all routers of a run receive.

use crate::Seconds;

/// Which nodes know a planned trajectory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Plan {
    /// Only the node itself; others learn what it beacons.
    #[default]
    Beaconed,
    /// Every node.
    Shared,
}

/// Which mechanisms the protocols use by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// Every protocol has the shared link layer, so that a comparison shows the routing rule.
    #[default]
    Robust,
    /// Every protocol runs as its paper or RFC has it.
    Paper,
}

impl Profile {
    /// Returns the profile's name in scenarios and results.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Robust => "robust",
            Self::Paper => "paper",
        }
    }
}

impl std::str::FromStr for Profile {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut profiles = [Self::Robust, Self::Paper].into_iter();
        profiles
            .find(|profile| profile.get_name().eq_ignore_ascii_case(text.trim()))
            .ok_or_else(|| format!("must be `robust` or `paper`, not `{text}`"))
    }
}

/// The network configuration: radio parameters, packet limits and the accuracy of the host's services.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// The usable range in metres: the distance up to which frames decode, given the transmit power
    /// and the bit rate. In a [`Context`](crate::Context) it is that of the router's own node.
    pub range: f64,
    /// The rate of data frames, in bits per second.
    pub bit_rate: f64,
    /// The capacity of the MAC queue, in frames.
    pub queue_capacity: u32,
    /// The packet lifetime for store-carry-forward: a packet may be buffered up to this age.
    pub hold: Seconds,
    /// The capacity of the store-carry-forward buffer, in packets.
    pub hold_capacity: u32,
    /// The maximum hop count of a packet.
    pub hop_limit: u8,
    /// Which nodes know planned trajectories.
    pub plan: Plan,
    /// The standard deviation of a position fix on each axis, in metres.
    pub gps_noise: f64,
    /// The standard deviation of a measured velocity on each axis, in metres per second.
    pub gps_velocity_noise: f64,
    /// The latency of a report to the location service.
    pub location_delay: Seconds,
    /// The interval between reports to the location service; 0 is continuous.
    pub location_interval: Seconds,
    /// Which mechanisms the protocols use by default.
    pub profile: Profile,
    /// The run's seed.
    pub seed: u64,
}

impl Environment {
    /// Validates a configuration that does not come from a scenario.
    ///
    /// # Errors
    /// Names a field that is negative or not finite, or 0 where routers divide by it.
    pub fn check(&self) -> Result<(), String> {
        let fields = [
            ("range", self.range, f64::MIN_POSITIVE),
            ("bit_rate", self.bit_rate, f64::MIN_POSITIVE),
            ("hold", self.hold, 0.0),
            ("gps_noise", self.gps_noise, 0.0),
            ("gps_velocity_noise", self.gps_velocity_noise, 0.0),
            ("location_delay", self.location_delay, 0.0),
            ("location_interval", self.location_interval, 0.0),
        ];
        let mut fields = fields.into_iter();
        match fields.find(|&(_, value, minimum)| !(minimum..=f64::MAX).contains(&value)) {
            Some((name, value, _)) => Err(format!("`{name}` cannot be {value}")),
            None => Ok(()),
        }
    }
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            range: 250.0,
            bit_rate: 6e6,
            queue_capacity: 64,
            hold: 0.0,
            hold_capacity: 4096,
            hop_limit: 64,
            plan: Plan::default(),
            gps_noise: 0.0,
            gps_velocity_noise: 0.0,
            location_delay: 0.0,
            location_interval: 0.0,
            profile: Profile::default(),
            seed: 1,
        }
    }
}

//! The results of one run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skyhop_routing::{Environment, Plan};

use super::{Details, PacketTraceEvent};

/// The results of one run. A metric that is undefined, such as the delay when nothing arrived, is
/// `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The protocol's name.
    pub protocol: String,
    /// `native` or `ns3`.
    pub engine: String,
    /// `robust` or `paper`; `None` in the results of release 0.1.0, which had neither.
    pub profile: Option<String>,
    /// The seed.
    pub seed: u64,
    /// Skyhop's version.
    pub version: String,
    /// The number of nodes.
    pub nodes: usize,
    /// The nominal radio range.
    pub range_m: f64,
    /// The distance up to which the median node's frames decode, given its power and the bit rate.
    pub usable_range_m: Option<f64>,
    /// The distance up to which the median node's frames make the medium busy.
    pub sensing_range_m: Option<f64>,
    /// The longitude and latitude of x = y = 0, if a group is in degrees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub map_origin: Option<[f64; 2]>,
    /// The number of nodes within usable range of a node, averaged over the time that it is on.
    pub mean_degree: Option<f64>,
    /// The packets that applications sent.
    pub sent: u64,
    /// Those of which a copy arrived.
    pub delivered: u64,
    /// Those still queued or carried at the end.
    pub in_flight: u64,
    /// The remaining packets, by drop cause.
    pub drops: BTreeMap<String, u64>,
    /// Further copies that arrived.
    pub duplicates: u64,
    /// Delivered over sent.
    pub delivery_ratio: Option<f64>,
    /// The fraction of packets for which a chain of links existed, waiting up to `hold`.
    pub reachable_ratio: Option<f64>,
    /// The fraction of packets that were reachable and not delivered.
    pub avoidable_loss: Option<f64>,
    /// Of delivered packets.
    pub mean_delay_s: Option<f64>,
    /// Of delivered packets.
    pub median_delay_s: Option<f64>,
    /// Of delivered packets.
    pub p95_delay_s: Option<f64>,
    /// Of delivered packets.
    pub mean_hops: Option<f64>,
    /// Every transmission, retries and ACKs included.
    pub frames: u64,
    /// The transmissions of control messages.
    pub control_frames: u64,
    /// The unicast frames that went on the air, retries and ACKs excluded.
    pub unicast_frames: u64,
    /// The summed length of all transmissions.
    pub airtime_s: f64,
    /// Delivered payload bits per second of the run.
    pub throughput_bps: Option<f64>,
    /// The delivery ratio over the mean hops.
    pub routing_efficiency: Option<f64>,
    /// Routing bytes sent, data packets' routing headers included.
    pub control_bytes: u64,
    /// All bytes sent.
    pub total_bytes: u64,
    /// Data transmissions per packet sent, retries excluded.
    pub forwards_per_packet: Option<f64>,
    /// The frames that reached the retry limit.
    pub link_breaks: u64,
    /// The radio energy of all nodes.
    pub energy_j: f64,
    /// Its part spent on sending.
    pub sending_energy_j: f64,
    /// Its part spent on receiving.
    pub receiving_energy_j: f64,
    /// Its part spent idle.
    pub idle_energy_j: f64,
    /// The flight energy of all nodes, which is not part of `energy_j`.
    pub flight_energy_j: f64,
    /// The nodes whose battery reached its reserve.
    pub deaths: u64,
    /// The time of the first battery depletion.
    pub first_death_s: Option<f64>,
    /// The routers' named counters, summed over nodes.
    pub counters: BTreeMap<String, f64>,
    /// The services from which routers could learn without using airtime.
    pub services: Services,
    /// Results per flow, per node and over time, if requested.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Details>,
    /// The packet trace in time order, if requested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trail: Vec<PacketTraceEvent>,
}

/// The accuracy of the host's named services.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Services {
    /// The age of a destination's position when it reaches the location service.
    pub location_delay_s: f64,
    /// The time between a destination's reports; 0 is continuously.
    pub location_interval_s: f64,
    /// `beaconed` or `shared`.
    pub plan: String,
    /// The deviation of position fixes.
    pub gps_noise_m: f64,
}

impl From<&Environment> for Services {
    fn from(environment: &Environment) -> Self {
        let plan = match environment.plan {
            Plan::Beaconed => "beaconed",
            Plan::Shared => "shared",
        };
        Self {
            location_delay_s: environment.location_delay,
            location_interval_s: environment.location_interval,
            plan: plan.into(),
            gps_noise_m: environment.gps_noise,
        }
    }
}

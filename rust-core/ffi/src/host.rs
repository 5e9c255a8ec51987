//! The state and configuration that the host provides to the routers.

use std::ffi::c_void;

use skyhop_routing::{NodeId, Plan, Seconds, Vec3};

/// A position or a velocity.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Vector {
    /// East.
    pub x: f64,
    /// North.
    pub y: f64,
    /// Up.
    pub z: f64,
}

impl From<Vector> for Vec3 {
    fn from(Vector { x, y, z }: Vector) -> Self {
        Self::new(x, y, z)
    }
}

/// A node's kinematic state.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Fix {
    /// Metres.
    pub position: Vector,
    /// Metres per second.
    pub velocity: Vector,
}

impl Fix {
    fn with_time(self, time: Seconds) -> skyhop_routing::Fix {
        skyhop_routing::Fix {
            time,
            position: self.position.into(),
            velocity: self.velocity.into(),
        }
    }
}

/// Callbacks that return the ground truth about the nodes. Each receives the event's `context`, and
/// must not call a function of the network.
#[repr(C)]
pub struct Host {
    /// Returns the position and velocity of the node that is handling the event.
    pub own_motion: extern "C" fn(context: *mut c_void) -> Fix,
    /// Writes any node's position and velocity at `time`, which is not in the future. Returns false
    /// if they are unknown.
    pub motion: extern "C" fn(context: *mut c_void, node: u32, time: f64, fix: &mut Fix) -> bool,
    /// Writes the planned position of `node` at `time`. Returns false if it will be absent.
    pub planned:
        extern "C" fn(context: *mut c_void, node: u32, time: f64, position: &mut Vector) -> bool,
    /// Writes whether `node` is a relay. Returns false if the node ID is out of range.
    pub relays: extern "C" fn(context: *mut c_void, node: u32, relays: &mut bool) -> bool,
    /// Returns the remaining energy of the node that is handling the event, as a fraction of its
    /// battery capacity.
    pub energy: extern "C" fn(context: *mut c_void) -> f64,
    /// Returns the number of frames in the MAC queue of the node that is handling the event.
    pub queue_length: extern "C" fn(context: *mut c_void) -> u32,
}

/// The context of an event: its node, its time and the host's callbacks.
#[repr(C)]
pub struct Call<'a> {
    /// The node ID. Memory use grows with the largest ID.
    pub node: u32,
    /// The current time.
    pub now: f64,
    /// The callbacks through which the router reads state.
    pub host: &'a Host,
    /// The first argument of each callback.
    pub context: *mut c_void,
}

impl skyhop_routing::host::Host for Call<'_> {
    fn get_own_state(&self, _: NodeId, now: Seconds) -> skyhop_routing::Fix {
        (self.host.own_motion)(self.context).with_time(now)
    }

    fn get_state(&self, node: NodeId, time: Seconds) -> Option<skyhop_routing::Fix> {
        let mut fix = Fix::default();
        (self.host.motion)(self.context, node, time, &mut fix).then(|| fix.with_time(time))
    }

    fn get_planned_position(&self, node: NodeId, time: Seconds) -> Option<Vec3> {
        let mut position = Vector::default();
        (self.host.planned)(self.context, node, time, &mut position).then(|| position.into())
    }

    fn is_relay(&self, node: NodeId) -> Option<bool> {
        let mut relays = false;
        (self.host.relays)(self.context, node, &mut relays).then_some(relays)
    }

    fn get_energy_fraction(&self, _: NodeId, _: Seconds) -> f64 {
        (self.host.energy)(self.context)
    }

    fn get_queue_length(&self, _: NodeId) -> u32 {
        (self.host.queue_length)(self.context)
    }
}

/// The configuration that all routers of a network share.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Environment {
    /// The usable range: the distance up to which frames decode.
    pub range: f64,
    /// The rate of data frames, in bits per second.
    pub bit_rate: f64,
    /// The capacity of the MAC queue, in frames.
    pub queue_capacity: u32,
    /// The packet lifetime for store-carry-forward: the maximum age of a buffered packet.
    pub hold: f64,
    /// The capacity of a node's store-carry-forward buffer, in packets.
    pub hold_capacity: u32,
    /// The maximum hop count of a packet.
    pub hop_limit: u8,
    /// Whether every node knows every planned trajectory.
    pub shared_plan: bool,
    /// The standard deviation of the position error on each axis.
    pub gps_noise: f64,
    /// The standard deviation of the velocity error on each axis.
    pub gps_velocity_noise: f64,
    /// The delay with which a position reaches the location service.
    pub location_delay: f64,
    /// The update interval of the location service; 0 means continuous updates.
    pub location_interval: f64,
    /// The seed of the GPS errors.
    pub seed: u64,
}

impl From<&Environment> for skyhop_routing::Environment {
    fn from(environment: &Environment) -> Self {
        Self {
            range: environment.range,
            bit_rate: environment.bit_rate,
            queue_capacity: environment.queue_capacity,
            hold: environment.hold,
            hold_capacity: environment.hold_capacity,
            hop_limit: environment.hop_limit,
            plan: if environment.shared_plan {
                Plan::Shared
            } else {
                Plan::Beaconed
            },
            gps_noise: environment.gps_noise,
            gps_velocity_noise: environment.gps_velocity_noise,
            location_delay: environment.location_delay,
            location_interval: environment.location_interval,
            profile: Default::default(),
            seed: environment.seed,
        }
    }
}

/// Returns the default configuration.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_environment_default() -> Environment {
    let default = skyhop_routing::Environment::default();
    Environment {
        range: default.range,
        bit_rate: default.bit_rate,
        queue_capacity: default.queue_capacity,
        hold: default.hold,
        hold_capacity: default.hold_capacity,
        hop_limit: default.hop_limit,
        shared_plan: default.plan == Plan::Shared,
        gps_noise: default.gps_noise,
        gps_velocity_noise: default.gps_velocity_noise,
        location_delay: default.location_delay,
        location_interval: default.location_interval,
        seed: default.seed,
    }
}

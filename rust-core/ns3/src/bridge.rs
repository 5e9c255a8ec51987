//! The cxx bridge through which the C++ scenario runner reads a world.

#![allow(unsafe_code, clippy::missing_safety_doc)]

use crate::session::{RadioActivity, Session};

#[cxx::bridge(namespace = "ns3::skyhop")]
pub mod ffi {
    /// The settings of the whole run. The names are those of the scenario's keys.
    struct Setup {
        protocol: String,
        seed: u64,
        duration: f64,
        hop_limit: u8,
        range: f64,
        path_loss_exponent: f64,
        fading: bool,
        nakagami_m: [f64; 2],
        shadowing: f64,
        bit_rate: f64,
        tx_power: f64,
        queue: u32,
        queue_lifetime: f64,
        attempts: u8,
        slot_microseconds: u32,
        ns3_energy_model: bool,
        sending_watts: f64,
        receiving_watts: f64,
        idle_watts: f64,
        nodes: Vec<NodeSetup>,
    }

    struct NodeSetup {
        relay: bool,
        tx_power: f64,
        /// The battery capacity in joules; 0 without one.
        capacity: f64,
        /// The times at which it switches on and off, alternately.
        switches: Vec<f64>,
    }

    /// A segment of movement at constant velocity, through `position` at `time`.
    struct Leg {
        time: f64,
        position: [f64; 3],
        velocity: [f64; 3],
        until: f64,
    }

    struct Departure {
        time: f64,
        flow: u32,
        source: u32,
        destination: u32,
        size: u32,
    }

    /// The cumulative activity of a node's radio.
    struct Reading {
        now: f64,
        sending: f64,
        receiving: f64,
        /// The joules that ns-3's energy model has counted; 0 without it.
        modelled: f64,
    }

    extern "Rust" {
        type Session<'a>;

        fn leg(self: &Session, node: u32, time: f64) -> Leg;
        fn is_present(self: &Session, node: u32, time: f64) -> bool;
        fn planned(self: &Session, node: u32, time: f64, position: &mut [f64; 3]) -> bool;
        fn packet_count(self: &Session) -> usize;
        fn departure(self: &Session, index: usize) -> Departure;
        fn charge(self: &Session, node: u32, reading: &Reading) -> f64;
        fn check_battery(self: &Session, node: u32, reading: &Reading) -> f64;
        fn read_meter(self: &Session, node: u32, reading: &Reading);
    }

    unsafe extern "C++" {
        include!("runner.h");

        #[namespace = ""]
        type SkyhopNetwork;
        #[namespace = ""]
        type SkyhopRecorder;

        /// `network` is null for ns-3's own protocols. Both are `skyhop_ffi`'s types.
        #[cxx_name = "Simulate"]
        unsafe fn simulate(
            setup: &Setup,
            session: &Session,
            network: *mut SkyhopNetwork,
            recorder: *mut SkyhopRecorder,
        );
    }
}

impl From<&ffi::Reading> for RadioActivity {
    fn from(reading: &ffi::Reading) -> Self {
        Self {
            now: reading.now,
            tx_time: reading.sending,
            rx_time: reading.receiving,
            modelled_energy: reading.modelled,
        }
    }
}

/// The methods that the C++ runner calls.
impl Session<'_> {
    fn leg(&self, node: u32, time: f64) -> ffi::Leg {
        let leg = self.find_leg(node, time);
        ffi::Leg {
            time: leg.from.time,
            position: leg.from.position.into(),
            velocity: leg.velocity.into(),
            until: leg.end_time,
        }
    }

    fn is_present(&self, node: u32, time: f64) -> bool {
        self.run.world.node(node).trajectory.is_present(time)
    }

    fn planned(&self, node: u32, time: f64, position: &mut [f64; 3]) -> bool {
        let planned = self.run.world.node(node).get_planned_position(time);
        *position = planned.unwrap_or_default().into();
        planned.is_some()
    }

    fn packet_count(&self) -> usize {
        self.run.world.packets.len()
    }

    fn departure(&self, index: usize) -> ffi::Departure {
        let packet = self.run.world.packets[index];
        let flow = self.run.world.flows[packet.flow as usize];
        ffi::Departure {
            time: packet.time,
            flow: packet.flow,
            source: flow.source,
            destination: flow.destination,
            size: packet.size,
        }
    }

    /// Returns the joules left in the node's battery.
    fn charge(&self, node: u32, reading: &ffi::Reading) -> f64 {
        let used = self.update_meter(node, &reading.into());
        let residual = used.compute_residual_energy(self.run.world.node(node));
        residual.unwrap_or(f64::INFINITY)
    }

    fn check_battery(&self, node: u32, reading: &ffi::Reading) -> f64 {
        self.compute_check_delay(node, &reading.into())
    }

    fn read_meter(&self, node: u32, reading: &ffi::Reading) {
        self.update_meter(node, &reading.into());
    }
}

//! The recorder, through which a host obtains Skyhop's metrics.

use std::ffi::c_char;

use skyhop_metrics::{self as record, EnergyUse, Extras, RunInfo};
use skyhop_routing::{DropCause, Hop};

use crate::host::Environment;
use crate::network::Network;
use crate::strings;

/// Computes every metric from the events that a host reports.
///
/// A packet starts with one copy, at its source. A reception adds a copy; a release, delivery or
/// drop removes one.
pub struct Recorder(pub record::Recorder);

/// The type of a frame's content.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum FrameKind {
    /// A recorded packet.
    Data,
    /// A routing protocol's message.
    Control,
    /// Anything else, such as an ACK.
    Other,
}

/// One transmission of a frame.
#[repr(C)]
pub struct Transmission {
    /// The sender's node ID.
    pub node: u32,
    /// The type of the content.
    pub kind: FrameKind,
    /// Whether the frame is unicast.
    pub unicast: bool,
    /// Whether this is a retransmission.
    pub retry: bool,
    /// The frame's size, from the MAC header to the frame check sequence.
    pub bytes: u32,
    /// The routing overhead in the frame, in bytes.
    pub routing_bytes: u32,
    /// The duration of the transmission.
    pub airtime: f64,
}

/// Creates a recorder that excludes the packets sent and the frames transmitted before `warm_up`.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_new(warm_up: f64) -> Box<Recorder> {
    // A study of a user's script computes its delay distribution and timeline from the details.
    let extras = Extras {
        details: true,
        ..Extras::default()
    };
    Box::new(Recorder(record::Recorder::new(warm_up, extras)))
}

/// Frees a recorder. Accepts null.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_free(recorder: Option<Box<Recorder>>) {
    drop(recorder);
}

/// Adds a flow and returns its index.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_add_flow(
    recorder: &mut Recorder,
    source: u32,
    destination: u32,
) -> u32 {
    recorder.0.add_flow(source, destination)
}

/// Records that an application sent `size` bytes on `flow`. Returns the packet's key.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_sent(
    recorder: &mut Recorder,
    now: f64,
    flow: u32,
    size: u32,
) -> u32 {
    recorder.0.record_send(now, flow, size)
}

/// Records that the router of `node` selected the next hop `to`.
///
/// # Safety
/// `mode` and `reason` are NUL-terminated. Each distinct value is stored until the process exits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_recorder_forwarded(
    recorder: &mut Recorder,
    now: f64,
    key: u32,
    node: u32,
    to: u32,
    mode: *const c_char,
    reason: *const c_char,
) {
    let [mode, reason] = [mode, reason]
        .map(|text| strings::intern_string(&unsafe { strings::borrow_c_string(text) }));
    recorder
        .0
        .record_forward(now, key, node, Hop { to, mode, reason });
}

/// Records that `node` received a copy of the packet.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_received(recorder: &mut Recorder, now: f64, key: u32, node: u32) {
    recorder.0.record_reception(now, key, node);
}

/// Records that a sender received the ACK and freed its copy.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_released(recorder: &mut Recorder, key: u32) {
    recorder.0.record_ack(key);
}

/// Records that a copy reached the destination after `hops` hops.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_delivered(recorder: &mut Recorder, now: f64, key: u32, hops: u8) {
    recorder.0.record_delivery(now, key, hops);
}

/// Records that `node` dropped a copy.
///
/// # Safety
/// `cause` is NUL-terminated, and is a key of an outcome's `drops`, such as `queue_full`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_recorder_dropped(
    recorder: &mut Recorder,
    now: f64,
    key: u32,
    node: u32,
    cause: *const c_char,
) {
    let name = unsafe { strings::borrow_c_string(cause) };
    let cause = DropCause::ALL.iter().find(|cause| cause.name() == name);
    let cause = cause.unwrap_or_else(|| panic!("`{name}` is not a drop cause"));
    recorder.0.record_drop(now, key, node, *cause);
}

/// Expires packets, for protocols that do not report every drop: those sent before `time` and still
/// in flight count as `no_route`.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_write_off(recorder: &mut Recorder, time: f64) {
    recorder.0.expire_packets(time, DropCause::NoRoute);
}

/// Records the transmission of a frame.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_transmitted(
    recorder: &mut Recorder,
    now: f64,
    frame: &Transmission,
) {
    let frame = record::Transmission {
        node: frame.node,
        kind: match frame.kind {
            FrameKind::Data => record::FrameKind::Data,
            FrameKind::Control => record::FrameKind::Control,
            FrameKind::Other => record::FrameKind::Ack,
        },
        unicast: frame.unicast,
        retry: frame.retry,
        bytes: frame.bytes,
        routing_bytes: frame.routing_bytes,
        airtime: frame.airtime,
    };
    recorder.0.record_transmission(now, &frame);
}

/// Records a link failure: the MAC of `node` used all attempts for a unicast frame. `key` is null
/// unless the frame contained a data packet.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_link_broke(
    recorder: &mut Recorder,
    now: f64,
    node: u32,
    key: Option<&u32>,
) {
    recorder.0.record_link_failure(now, node, key.copied());
}

/// Records that a node exchanged `bytes` with roadside units.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_queried(recorder: &mut Recorder, now: f64, bytes: u32) {
    recorder.0.record_query(now, bytes);
}

/// Records the energy that the radio of `node` consumed in the whole run, by state.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_spent(
    recorder: &mut Recorder,
    node: u32,
    sending: f64,
    receiving: f64,
    idle: f64,
) {
    recorder.0.record_energy(
        node,
        EnergyUse {
            sending,
            receiving,
            idle,
            flight: 0.0,
        },
    );
}

/// Adds the counters of a network's routers. Call it once, at the end.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_recorder_add_counters(recorder: &mut Recorder, network: &Network) {
    network.report_counters(&mut |name, value| recorder.0.add_counter(name, value));
}

/// Returns the outcome so far, as `skyhop run --json` prints it. The run's seed is that of
/// `environment`.
///
/// # Safety
/// `protocol` and `engine` are NUL-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_recorder_outcome(
    recorder: &Recorder,
    protocol: *const c_char,
    engine: *const c_char,
    nodes: u32,
    duration: f64,
    environment: &Environment,
) -> *mut c_char {
    let outcome = recorder.0.clone().finish(&RunInfo {
        protocol: &unsafe { strings::borrow_c_string(protocol) },
        engine: &unsafe { strings::borrow_c_string(engine) },
        duration,
        interval: None,
        environment: &environment.into(),
        names: vec![None; nodes as usize],
        connectivity: None,
    });
    strings::allocate_c_string(&serde_json::to_string(&outcome).expect("an outcome is plain data"))
}

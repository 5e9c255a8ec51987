//! Two nodes 100 m apart, driven only through what bindgen reads from the header.
//! `tests/header.rs` compiles and runs it.

#![allow(
    non_upper_case_globals,
    non_camel_case_types,
    dead_code,
    unsafe_op_in_unsafe_fn
)]

use std::ffi::{CStr, c_void};
use std::{mem, ptr, slice};

include!(env!("BINDINGS"));

unsafe extern "C" fn get_own_state(context: *mut c_void) -> SkyhopFix {
    let mut fix: SkyhopFix = mem::zeroed();
    fix.position.x = 100.0 * context.addr() as f64;
    fix
}

unsafe extern "C" fn get_state(_: *mut c_void, node: u32, _: f64, fix: *mut SkyhopFix) -> bool {
    *fix = get_own_state(ptr::without_provenance_mut(node as usize));
    true
}

unsafe extern "C" fn get_planned_position(
    _: *mut c_void,
    _: u32,
    _: f64,
    _: *mut SkyhopVector,
) -> bool {
    false
}

unsafe extern "C" fn get_relay_flag(_: *mut c_void, node: u32, relays: *mut bool) -> bool {
    *relays = true;
    node < 2
}

unsafe extern "C" fn get_energy_fraction(_: *mut c_void) -> f64 {
    1.0
}

unsafe extern "C" fn get_queue_length(_: *mut c_void) -> u32 {
    0
}

static HOST: SkyhopHost = SkyhopHost {
    own_motion: Some(get_own_state),
    motion: Some(get_state),
    planned: Some(get_planned_position),
    relays: Some(get_relay_flag),
    energy: Some(get_energy_fraction),
    queue_length: Some(get_queue_length),
};

fn create_event_context(node: u32, now: f64) -> SkyhopCall {
    let context = ptr::without_provenance_mut(node as usize);
    SkyhopCall {
        node,
        now,
        host: &HOST,
        context,
    }
}

fn borrow_bytes(bytes: &[u8]) -> SkyhopBytes {
    SkyhopBytes {
        data: bytes.as_ptr(),
        size: bytes.len(),
    }
}

/// Pops all pending actions. Returns the first of `kind`, with a copy of its bytes.
unsafe fn drain_actions(
    network: *mut SkyhopNetwork,
    kind: SkyhopActionKind,
) -> (SkyhopAction, Vec<u8>) {
    let (mut action, mut found) = (mem::zeroed::<SkyhopAction>(), None);
    while skyhop_network_poll(network, &mut action) {
        if action.kind == kind && found.is_none() {
            found = Some((
                action,
                slice::from_raw_parts(action.bytes.data, action.bytes.size).to_vec(),
            ));
        }
    }
    found.unwrap()
}

fn main() {
    unsafe {
        let (registry, environment) = (skyhop_registry_standard(), skyhop_environment_default());
        let (gpsr, mut error) = (c"gpsr".as_ptr(), ptr::null_mut());
        let misspelt = SkyhopSetting {
            name: c"beacon_intervall".as_ptr(),
            value: c"1".as_ptr(),
        };
        assert!(
            skyhop_network_new(registry, gpsr, &misspelt, 1, &environment, &mut error).is_null()
        );
        println!("{}", CStr::from_ptr(error).to_str().unwrap());
        skyhop_string_free(error);

        let network = skyhop_network_new(registry, gpsr, ptr::null(), 0, &environment, &mut error);
        if std::env::args().len() > 1 {
            skyhop_node_wake(network, &create_event_context(9, 0.0), 0);
        }
        let [_, timer] = [0, 1].map(|node| {
            skyhop_node_add(network, node, true, 1);
            skyhop_node_switch_on(network, &create_event_context(node, 0.0));
            drain_actions(network, SKYHOP_ACTION_KIND_WAKE).0
        });
        let now = timer.after;
        skyhop_node_wake(network, &create_event_context(1, now), timer.token);
        let (_, beacon) = drain_actions(network, SKYHOP_ACTION_KIND_CONTROL);
        skyhop_node_receive_control(
            network,
            &create_event_context(0, now),
            1,
            borrow_bytes(&beacon),
        );

        let packet = SkyhopPacket {
            handle: 7,
            destination: 1,
            created: now,
            previous: SkyhopNoNode,
            ..mem::zeroed()
        };
        skyhop_node_originate(network, &create_event_context(0, now), &packet);
        let (hop, header) = drain_actions(network, SKYHOP_ACTION_KIND_FORWARD);
        let mode = CStr::from_ptr(hop.mode).to_str().unwrap();
        println!(
            "packet {} to node {}, {mode}",
            hop.packet.handle, hop.neighbour
        );
        skyhop_node_receive_packet(
            network,
            &create_event_context(1, now),
            0,
            &hop.packet,
            borrow_bytes(&header),
        );
        let arrived = drain_actions(network, SKYHOP_ACTION_KIND_DELIVER).0.packet;
        println!(
            "packet {} delivered after {} hop",
            arrived.handle, arrived.hops
        );
        skyhop_network_free(network);
    }
}

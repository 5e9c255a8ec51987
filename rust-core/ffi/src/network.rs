//! The routers of one protocol, and their event handlers.

use std::collections::BTreeMap;
use std::ffi::c_char;

use skyhop_routing::host::{self, ActionQueue, Node, TimerId};
use skyhop_routing::{ConfigError, LinkReport, Protocol, Return, Router};

use crate::action::{Action, Bytes, Packet};
use crate::host::{Call, Environment};
use crate::registry::Registry;
use crate::strings::{self, CStringCache};

/// A protocol with its parameters, and a router for each node that is on.
pub struct Network {
    protocol: Box<dyn Protocol>,
    outbox: ActionQueue,
    nodes: Vec<Option<Node>>,
    /// The usable range of a node that has no entry in `node_ranges`.
    default_range: f64,
    node_ranges: Vec<f64>,
    /// The summed counters of the routers that were switched off.
    past_counters: BTreeMap<&'static str, f64>,
    c_strings: CStringCache,
}

/// A value for one of a protocol's parameters.
#[repr(C)]
pub struct Setting {
    /// The parameter's name.
    pub name: *const c_char,
    /// The value as text.
    pub value: *const c_char,
}

impl Network {
    /// Creates a network for a protocol that was built in Rust.
    pub fn new(protocol: Box<dyn Protocol>, environment: skyhop_routing::Environment) -> Self {
        Self {
            default_range: environment.range,
            node_ranges: Vec::new(),
            outbox: ActionQueue::new(&*protocol, environment),
            protocol,
            nodes: Vec::new(),
            past_counters: BTreeMap::new(),
            c_strings: CStringCache::default(),
        }
    }

    /// Sets the usable range of each node, by node ID, before the nodes are added.
    #[must_use]
    pub fn with_node_ranges(self, node_ranges: Vec<f64>) -> Self {
        Self {
            node_ranges,
            ..self
        }
    }

    fn from_settings(
        registry: &Registry,
        name: &str,
        values: &[(String, String)],
        mut environment: skyhop_routing::Environment,
    ) -> Result<Self, ConfigError> {
        let entry = registry.protocols.find(name)?;
        environment.check().map_err(ConfigError::Other)?;
        let (profiles, values): (Vec<_>, Vec<_>) =
            values.iter().partition(|(name, _)| name == "profile");
        if let Some((name, value)) = profiles.last() {
            let to_error = |problem| ConfigError::Parameter {
                name: name.clone(),
                problem,
            };
            environment.profile = value.parse().map_err(to_error)?;
        }
        let settings =
            entry.parse_settings(values.iter().map(|(name, value)| (&**name, &**value)))?;
        Ok(Self::new(
            entry.build(&settings, &environment)?,
            environment,
        ))
    }

    /// Passes the counters of every past and present router to `report`.
    pub(crate) fn report_counters(&self, report: &mut dyn FnMut(&'static str, f64)) {
        self.past_counters
            .iter()
            .for_each(|(name, &value)| report(name, value));
        let routers = self.nodes.iter().flatten().filter_map(Node::get_router);
        routers.for_each(|router| router.counters(report));
    }

    fn get_router(&self, node: u32) -> Option<&dyn Router> {
        self.nodes.get(node as usize)?.as_ref()?.get_router()
    }

    fn begin_event<'a>(
        &'a mut self,
        call: &'a Call<'_>,
    ) -> (&'a mut Node, host::EventContext<'a>, &'a dyn Protocol) {
        let node = self
            .nodes
            .get_mut(call.node as usize)
            .and_then(Option::as_mut);
        let node = node.unwrap_or_else(|| panic!("node {} was never added", call.node));
        let call = host::EventContext {
            now: call.now,
            host: call,
            actions: &mut self.outbox,
        };
        (node, call, &*self.protocol)
    }
}

/// Creates a network for the protocol named `protocol`. On failure, returns null and writes a
/// message to `error`.
///
/// # Safety
/// `settings` has `count` entries, and may be null if `count` is 0. `error` is valid for writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_network_new(
    registry: &Registry,
    protocol: *const c_char,
    settings: *const Setting,
    count: usize,
    environment: &Environment,
    error: *mut *mut c_char,
) -> Option<Box<Network>> {
    let read_setting = |index| unsafe {
        let Setting { name, value } = *settings.add(index);
        (
            strings::borrow_c_string(name).into(),
            strings::borrow_c_string(value).into(),
        )
    };
    let values: Vec<_> = (0..count).map(read_setting).collect();
    let name = unsafe { strings::borrow_c_string(protocol) };
    Network::from_settings(registry, &name, &values, environment.into())
        .map_err(|cause| unsafe { error.write(strings::allocate_c_string(&cause.to_string())) })
        .map(Box::new)
        .ok()
}

/// Frees a network and its routers. Accepts null.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_network_free(network: Option<Box<Network>>) {
    drop(network);
}

/// Pops the oldest pending action; returns false if there is none. After each event, pop all
/// actions before you pass an event to another node.
///
/// # Safety
/// `action` is valid for writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_network_poll(network: &mut Network, action: *mut Action) -> bool {
    assert!(
        network.outbox.get_decision_request().is_none(),
        "deferred decisions need the native engine"
    );
    let Network {
        outbox, c_strings, ..
    } = network;
    let next = outbox
        .pop()
        .map(|next| Action::new(next, outbox, c_strings));
    next.map(|next| unsafe { action.write(next) }).is_some()
}

/// Adds a node, switched off. It forwards other nodes' packets if `relays` is true. Its random
/// streams derive from `seed` and its node ID.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_add(network: &mut Network, node: u32, relays: bool, seed: u64) {
    let index = node as usize;
    if network.nodes.len() <= index {
        network.nodes.resize_with(index + 1, || None);
    }
    let range = *network
        .node_ranges
        .get(index)
        .unwrap_or(&network.default_range);
    let previous = network.nodes[index].replace(Node::new(node, relays, range, seed));
    assert!(previous.is_none(), "node {node} was added twice");
}

/// Creates a new router for the node, unless the node is on.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_switch_on(network: &mut Network, call: &Call<'_>) {
    let (node, call, protocol) = network.begin_event(call);
    node.switch_on(call, protocol);
}

/// Destroys the node's router and drops its buffered packets.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_switch_off(network: &mut Network, call: &Call<'_>) {
    let (node, call, _) = network.begin_event(call);
    if let Some(router) = node.switch_off(call.actions) {
        router
            .counters(&mut |name, value| *network.past_counters.entry(name).or_default() += value);
    }
}

/// Handles the expiry of the timer `token`.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_wake(network: &mut Network, call: &Call<'_>, token: u64) {
    let (node, call, _) = network.begin_event(call);
    node.handle_timer(call, TimerId(token));
}

/// Handles a packet from the node's application.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_originate(network: &mut Network, call: &Call<'_>, packet: &Packet) {
    let (node, call, _) = network.begin_event(call);
    node.originate_packet(call, packet.into());
}

/// Handles a control message received from the neighbour `from`.
///
/// # Safety
/// `message` is valid for reads, and is a copy: it must not alias an action's `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_node_receive_control(
    network: &mut Network,
    call: &Call<'_>,
    from: u32,
    message: Bytes,
) {
    let (node, call, _) = network.begin_event(call);
    node.receive_control(call, from, unsafe { message.as_slice() });
}

/// Handles a data packet received from the neighbour `from`. `packet` has the sender's values.
///
/// # Safety
/// `header` is valid for reads, and is a copy: it must not alias an action's `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_node_receive_packet(
    network: &mut Network,
    call: &Call<'_>,
    from: u32,
    packet: &Packet,
    header: Bytes,
) {
    let (node, call, _) = network.begin_event(call);
    node.receive_packet(call, from, packet.into(), unsafe { header.as_slice() });
}

/// Handles the TX status of a unicast frame, `delay` after it was enqueued. `packet` is null for a
/// control message. After a failure, pass the packet to `skyhop_node_returned` before you poll.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_link(
    network: &mut Network,
    call: &Call<'_>,
    to: u32,
    acked: bool,
    attempts: u8,
    delay: f64,
    packet: Option<&Packet>,
) {
    let packet = packet.map(|packet| *skyhop_routing::Packet::from(packet));
    let (node, call, _) = network.begin_event(call);
    node.handle_tx_status(
        call,
        &LinkReport {
            to,
            acked,
            attempts,
            delay,
            packet,
        },
    );
}

/// Handles a packet for the next hop `to` that left the MAC queue unsent: dequeued on the router's
/// request if `recalled` is true, and otherwise after the last failed attempt.
///
/// # Safety
/// `header` is valid for reads, and is a copy: it must not alias an action's `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_node_returned(
    network: &mut Network,
    call: &Call<'_>,
    to: u32,
    recalled: bool,
    packet: &Packet,
    header: Bytes,
) {
    let reason = if recalled {
        Return::Recalled(to)
    } else {
        Return::Failed(to)
    };
    let (node, call, _) = network.begin_event(call);
    node.handle_unsent_packet(call, packet.into(), unsafe { header.as_slice() }, reason);
}

/// Returns the node's routing tables as lines of text, or an empty string while it is off.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_node_describe(network: &Network, node: u32, now: f64) -> *mut c_char {
    let lines = network.get_router(node).map(|router| router.describe(now));
    strings::allocate_c_string(&lines.unwrap_or_default())
}

/// Reports the received power in dBm of the frame that the next call of
/// `skyhop_node_receive_control` or `skyhop_node_receive_packet` delivers. It is optional: without
/// it, link quality comes from beacon reception and MAC feedback alone.
#[unsafe(no_mangle)]
pub extern "C" fn skyhop_network_set_rx_power(network: &mut Network, rx_power: f64) {
    network.outbox.rx_power = rx_power.is_finite().then_some(rx_power as f32);
}

#[cfg(test)]
mod tests {
    use std::ffi::{CStr, CString};

    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::host::skyhop_environment_default;
    use crate::registry::skyhop_registry_standard;

    /// Creates a network through the C interface. Returns the error message, if there is one.
    fn get_creation_error(
        [protocol, name, value]: &[CString; 3],
        environment: &Environment,
    ) -> Option<String> {
        let (registry, mut error) = (skyhop_registry_standard(), std::ptr::null_mut());
        let setting = Setting {
            name: name.as_ptr(),
            value: value.as_ptr(),
        };
        let network = unsafe {
            skyhop_network_new(
                registry,
                protocol.as_ptr(),
                &setting,
                1,
                environment,
                &mut error,
            )
        };
        assert_eq!(network.is_some(), error.is_null());
        let message = network
            .is_none()
            .then(|| unsafe { CStr::from_ptr(error) }.to_str().unwrap().into());
        unsafe { strings::skyhop_string_free(error) };
        message
    }

    /// Generates one of `prefixes`, in some cases followed by arbitrary bytes.
    fn generate_c_string(prefixes: &'static [&str]) -> impl Strategy<Value = CString> {
        let tail = prop::option::weighted(0.2, prop::collection::vec(1..=255u8, 0..6));
        let join = |(prefix, tail): (&str, Option<Vec<u8>>)| {
            [prefix.into(), tail.unwrap_or_default()].concat()
        };
        (select(prefixes), tail).prop_map(move |parts| CString::new(join(parts)).unwrap())
    }

    #[test]
    fn invalid_environment_is_rejected() {
        let arguments = [c"gpsr", c"perimeter", c"true"].map(CString::from);
        let default_environment = skyhop_environment_default();
        assert_eq!(get_creation_error(&arguments, &default_environment), None);
        for (environment, field) in [
            (
                Environment {
                    range: 0.0,
                    ..default_environment
                },
                "`range`",
            ),
            (
                Environment {
                    hold: f64::NAN,
                    ..default_environment
                },
                "`hold`",
            ),
        ] {
            assert!(
                get_creation_error(&arguments, &environment)
                    .unwrap()
                    .contains(field)
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn arbitrary_strings_return_network_only_if_valid(arguments in [
            generate_c_string(&["", "gpsr", "QMR", "cnn-msbo", "sd-qgrid"]),
            generate_c_string(&["", "beacon_interval", "reroutes", "perimeter", "planarisation", "model", "units"]),
            generate_c_string(&["", "1", "-0", "1e999", "nan", "TRUE", "rng", "[[0, 0]]"]),
        ]) {
            let message = get_creation_error(&arguments, &skyhop_environment_default());
            let [protocol, name, value] = arguments.each_ref().map(|text| text.to_string_lossy());
            let is_valid = skyhop_routing::Registry::standard().find(&protocol).is_ok_and(|entry| {
                let settings = entry.parse_settings([(&*name, &*value)]);
                settings.is_ok_and(|settings| entry.build(&settings, &Default::default()).is_ok())
            });
            prop_assert_eq!(message.is_none(), is_valid, "{:?}", message);
            prop_assert_ne!(message.as_deref(), Some(""));
        }
    }
}

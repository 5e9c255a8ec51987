//! Passes a world to the C++ runner, and collects the results.

use std::ptr;

use skyhop_ffi::Network;
use skyhop_metrics::Recorder;
use skyhop_routing::Protocol;
use skyhop_scenario::{EnergyModel, ScenarioError, ValidationError};
use skyhop_sim::Run;

use crate::bridge::ffi::{self, NodeSetup, Setup};
use crate::session::Session;

/// Runs `protocol`, or, if it is `None`, ns-3's own protocol `name`.
pub fn simulate(
    run: &Run<'_>,
    name: &str,
    protocol: Option<Box<dyn Protocol>>,
    recorder: Recorder,
) -> Result<Recorder, ScenarioError> {
    let session = Session::new(run);
    let mut network = protocol.map(|protocol| {
        let ranges = run
            .world
            .nodes
            .iter()
            .map(|node| run.scenario.radio.compute_usable_range(node.tx_power));
        Network::new(protocol, run.world.environment.clone()).with_node_ranges(ranges.collect())
    });
    let network = network.as_mut().map_or(ptr::null_mut(), ptr::from_mut);
    let mut recorder = skyhop_ffi::Recorder(recorder);
    // SAFETY: both outlive the call, and the runner keeps neither.
    #[allow(unsafe_code)]
    unsafe {
        ffi::simulate(
            &make_setup(run, name),
            &session,
            network.cast(),
            (&raw mut recorder).cast(),
        );
    }
    let mut recorder = recorder.0;
    for (node, meter) in (0..).zip(session.meters) {
        let (meter, used) = meter.into_inner();
        recorder.record_energy(node, used);
        if let Some(time) = meter.depleted_at {
            if run.scenario.energy.model == EnergyModel::Ns3 {
                let message = format!(
                    "the battery of node {node} reaches its reserve at {time:.1} s, and ns-3's \
                     energy model cannot empty one; use \"meter\" or larger batteries"
                );
                return Err(run
                    .scenario
                    .document
                    .locate_error(ValidationError::new("energy.model", message)));
            }
            recorder.record_battery_depletion(time, node);
        }
    }
    Ok(recorder)
}

fn make_setup(
    Run {
        scenario, world, ..
    }: &Run<'_>,
    protocol: &str,
) -> Setup {
    let (radio, energy) = (&scenario.radio, &scenario.energy);
    let nodes = world.nodes.iter().map(|node| NodeSetup {
        relay: node.relay,
        tx_power: node.tx_power,
        capacity: node.battery.map_or(0.0, |battery| battery.capacity),
        switches: node
            .on_intervals
            .iter()
            .flat_map(|span| [span.start, span.end])
            .collect(),
    });
    Setup {
        protocol: protocol.into(),
        seed: world.seed(),
        duration: scenario.duration,
        hop_limit: scenario.routing.hop_limit,
        range: radio.range,
        path_loss_exponent: radio.path_loss_exponent,
        fading: radio.get_nakagami_m().is_some(),
        nakagami_m: radio.get_nakagami_m().unwrap_or_default(),
        shadowing: radio.shadowing,
        bit_rate: radio.bit_rate,
        tx_power: radio.tx_power,
        queue: radio.queue,
        queue_lifetime: radio.queue_lifetime,
        attempts: radio.attempts,
        slot_microseconds: scenario.compute_slot_microseconds(),
        ns3_energy_model: energy.model == EnergyModel::Ns3,
        sending_watts: energy.sending,
        receiving_watts: energy.receiving,
        idle_watts: energy.idle,
        nodes: nodes.collect(),
    }
}

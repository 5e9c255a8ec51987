//! One seed of one scenario, on either engine.

use std::sync::{Arc, OnceLock};

use skyhop_routing::{Protocol, Registry};
use skyhop_scenario::{Scenario, World};

use crate::{Engine, Job, RunError, Simulation, engine};
use skyhop_metrics::{Connectivity, Extras, Outcome, Recorder, RunInfo};

/// One seed of a scenario. Every protocol and engine given the same `Run` gets the same world.
pub struct Run<'a> {
    /// The scenario.
    pub scenario: &'a Scenario,
    /// Its world.
    pub world: Arc<World>,
    connectivity: OnceLock<Connectivity>,
}

impl<'a> Run<'a> {
    /// Draws the world of `seed`.
    pub fn new(scenario: &'a Scenario, seed: u64) -> Self {
        Self {
            scenario,
            world: Arc::new(scenario.world(seed)),
            connectivity: OnceLock::new(),
        }
    }

    /// Runs the protocol of that name.
    ///
    /// # Errors
    /// If the engine cannot run it, or it rejects the scenario.
    pub fn simulate(
        &self,
        engine: Engine,
        registry: &Registry,
        protocol: &str,
        extras: Extras,
    ) -> Result<Outcome, RunError> {
        let name = engine.check_protocol(registry, protocol)?;
        match engine {
            Engine::Native => {
                let entry = registry.find(name)?;
                let protocol = self
                    .scenario
                    .build_protocol(entry, &self.world.environment)?;
                Ok(self.simulate_native(protocol, name, extras))
            }
            Engine::Ns3 => engine::run_on_ns3(&Job {
                source: self.scenario.document.source().clone(),
                protocol: name.into(),
                seed: self.world.seed(),
                extras,
            }),
        }
    }

    /// Runs a built protocol on the native engine. The outcome calls it `name`.
    pub fn simulate_native(
        &self,
        protocol: Box<dyn Protocol>,
        name: &str,
        extras: Extras,
    ) -> Outcome {
        self.compute_outcome(
            self.start_simulation(protocol, extras).finish(),
            name,
            "native",
        )
    }

    /// Creates a native simulation of a built protocol at time 0, for the caller to advance.
    pub fn start_simulation(&self, protocol: Box<dyn Protocol>, extras: Extras) -> Simulation {
        Simulation::new(
            self.scenario,
            Arc::clone(&self.world),
            protocol,
            self.create_recorder(extras),
        )
    }

    /// For engines: creates a recorder with the world's flows. Report the world's packets to it in
    /// their order, so that a packet's key is its index.
    pub fn create_recorder(&self, extras: Extras) -> Recorder {
        let mut recorder = Recorder::new(self.scenario.results.warm_up, extras);
        for flow in &self.world.flows {
            recorder.add_flow(flow.source, flow.destination);
        }
        recorder
    }

    /// Returns the connectivity of the trajectories, which is independent of the protocol.
    pub fn get_connectivity(&self) -> &Connectivity {
        self.connectivity
            .get_or_init(|| skyhop_metrics::compute_connectivity(self.scenario, &self.world))
    }

    /// Computes the outcome from the events in `recorder`.
    pub fn compute_outcome(&self, recorder: Recorder, protocol: &str, engine: &str) -> Outcome {
        let outcome = recorder.finish(&RunInfo {
            protocol,
            engine,
            duration: self.scenario.duration,
            interval: self.scenario.results.interval,
            environment: &self.world.environment,
            names: self
                .world
                .nodes
                .iter()
                .map(|node| node.name.as_deref())
                .collect(),
            connectivity: Some(self.get_connectivity()),
        });
        let budget = self.scenario.radio.get_link_budget();
        let tx_power = self.scenario.compute_median_tx_power();
        Outcome {
            range_m: budget.range,
            sensing_range_m: Some(budget.compute_sensing_range(tx_power)),
            map_origin: self.scenario.get_map_origin(),
            ..outcome
        }
    }
}

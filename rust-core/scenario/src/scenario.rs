//! Loads and validates a whole scenario.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use skyhop_routing::grid::Model;
use skyhop_routing::{Environment, Protocol, ProtocolEntry, Registry};
use toml::Table;

use crate::history::History;
use crate::node_reference::{NodeResolver, NumericReference};
use crate::traffic::TrafficTable;
use crate::validation::check_bounds;
use crate::{
    Document, Energy, Group, Radio, Routing, ScenarioError, Source, Traffic, ValidationError,
    limits,
};

/// The `[results]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Results {
    /// Packets sent and frames transmitted before this time are excluded from the results.
    pub warm_up: f64,
    /// The seconds per step of the timeline; by default a 30th of the run.
    pub interval: Option<f64>,
}

/// A scenario whose values are valid and whose groups' traces have been read. The traces of
/// `routing.history` are read and validated when a protocol requests the grid model.
pub struct Scenario {
    /// The parsed source.
    pub document: Document,
    /// The length of a run, in seconds.
    pub duration: f64,
    /// The default protocol.
    pub protocol: String,
    /// The default seed.
    pub seed: u64,
    /// The groups of nodes; node IDs are consecutive across them.
    pub groups: Vec<Group>,
    /// The radio and channel.
    pub radio: Radio,
    /// The routing configuration.
    pub routing: Routing,
    /// The flows.
    pub traffic: Traffic,
    /// The power consumption model.
    pub energy: Energy,
    /// The measurement settings.
    pub results: Results,
    pub(crate) history: History,
    /// The grid model, trained at the first request.
    pub(crate) trained_model: OnceLock<Result<Arc<Model>, ValidationError>>,
}

impl Scenario {
    /// Validates `source` and reads its groups' traces. `registry` has the protocols whose
    /// parameters it may set.
    ///
    /// # Errors
    /// Returns the source location and the cause of the first error.
    pub fn load(source: Source, registry: &Registry) -> Result<Self, ScenarioError> {
        let document = Document::parse(source)?;
        Self::from_document(document.clone(), registry)
            .map_err(|error| document.locate_error(error))
    }

    fn from_document(document: Document, registry: &Registry) -> Result<Self, ValidationError> {
        let add_prefix =
            |table: &'static str| move |error: ValidationError| error.with_key_prefix(table);
        let missing_error =
            || ValidationError::new("duration", "is missing: set the run's length in seconds");
        let duration: f64 = document.decode_key("duration")?.ok_or_else(missing_error)?;
        check_bounds("duration", duration, 0.001..=limits::MAX_DURATION)?;

        let mut radio: Radio = document.decode_key("radio")?.unwrap_or_default();
        radio.validate().map_err(add_prefix("radio"))?;
        let energy: Energy = document.decode_key("energy")?.unwrap_or_default();
        energy.validate().map_err(add_prefix("energy"))?;
        let results: Results = document.decode_key("results")?.unwrap_or_default();
        check_bounds("results.warm_up", results.warm_up, 0.0..=duration)?;
        let allowed_intervals = duration / limits::MAX_TIMELINE_STEPS..=limits::MAX_DURATION;
        check_bounds(
            "results.interval",
            results.interval.unwrap_or(duration),
            allowed_intervals,
        )?;
        let routing = document.decode_key("routing")?.unwrap_or_default();
        let routing = Routing::load(routing, registry, document.source().get_base_directory())
            .map_err(add_prefix("routing"))?;
        let traffic: TrafficTable = document.decode_key("traffic")?.unwrap_or_default();
        let protocol: Option<String> = document.decode_key("protocol")?;
        let seed = document.decode_key("seed")?.unwrap_or(1);

        let groups = load_groups(&document, duration, energy.reserve)?;
        let traffic = traffic
            .resolve(duration, &NodeResolver::new(&groups))
            .map_err(add_prefix("traffic"))?;
        let protocol = protocol.map_or("gpsr".into(), |name| name.trim().to_lowercase());
        let history = History::new(&routing, document.source().get_base_directory())
            .map_err(add_prefix("routing"))?;
        let scenario = Self {
            document,
            duration,
            protocol,
            seed,
            groups,
            radio,
            routing,
            traffic,
            energy,
            results,
            history,
            trained_model: OnceLock::new(),
        };
        scenario.check_size_limits()?;
        scenario.check_roadside().map_err(add_prefix("traffic"))?;
        Ok(scenario)
    }

    /// Returns the number of nodes, including the roadside endpoints.
    pub fn node_count(&self) -> usize {
        let counts = self
            .groups
            .iter()
            .map(|group| group.movement.get_node_count());
        counts.sum::<usize>() + self.traffic.roadside.map_or(0, |_| 2 * self.traffic.flows)
    }

    /// Returns the local seconds since midnight at t = 0, from the first group that has a clock.
    pub fn time_of_day(&self) -> Option<f64> {
        self.groups
            .iter()
            .find_map(|group| group.movement.time_of_day())
    }

    /// Returns the entries of `traffic.sink` and `traffic.pairs` that are node IDs, with their nodes.
    pub fn list_numeric_references(&self) -> Vec<NumericReference> {
        // `load` has already decoded this table without an error.
        let traffic: Option<TrafficTable> = self.document.decode_key("traffic").unwrap_or_default();
        let nodes = NodeResolver::new(&self.groups);
        traffic.unwrap_or_default().list_numeric_references(&nodes)
    }

    /// Returns the longitude and latitude of x = y = 0; `None` if no group is in degrees.
    pub fn get_map_origin(&self) -> Option<[f64; 2]> {
        let frame = self.groups.iter().find_map(|group| group.movement.frame());
        frame.map(|frame| frame.origin())
    }

    /// Returns the files that the scenario or its protocols read, excluding the scenario file.
    /// This reads the traces of `routing.history` to find their files, but does not train on them.
    pub fn list_input_files(&self) -> Vec<PathBuf> {
        self.groups
            .iter()
            .flat_map(|group| group.movement.get_input_files())
            .chain(self.routing.files.iter().cloned())
            .chain(self.history.list_input_files(&self.groups).iter().cloned())
            .collect()
    }

    /// Builds the protocol of `entry` with this scenario's parameters for it.
    ///
    /// # Errors
    /// If the protocol rejects them, or requests a model that cannot be loaded or trained.
    pub fn build_protocol(
        &self,
        entry: &ProtocolEntry,
        environment: &Environment,
    ) -> Result<Box<dyn Protocol>, ScenarioError> {
        let built = entry.build_in(self, &self.routing.get_settings(entry.name), environment);
        built.map_err(|error| {
            self.document
                .locate_error(ValidationError::new(entry.name, error).with_key_prefix("routing"))
        })
    }
}

fn load_groups(
    document: &Document,
    duration: f64,
    reserve: f64,
) -> Result<Vec<Group>, ValidationError> {
    if document
        .table()
        .get("nodes")
        .is_some_and(toml::Value::is_table)
    {
        return Err(ValidationError::new(
            "nodes",
            "a group starts with [[nodes]], in double brackets",
        ));
    }
    let tables: Vec<Table> = document.decode_key("nodes")?.unwrap_or_default();
    let groups = Group::load_all(tables, document.source().get_base_directory(), duration)?;
    for (index, group) in groups.iter().enumerate() {
        if group.energy.is_some_and(|range| range.low <= reserve) {
            let message = format!("must be above `energy.reserve`, which is {reserve} J");
            return Err(
                ValidationError::new("energy", message).with_key_prefix(&format!("nodes.{index}"))
            );
        }
    }
    if groups
        .iter()
        .all(|group| group.movement.get_node_count() == 0)
    {
        return Err(ValidationError::new(
            "nodes",
            "there is no node: add a [[nodes]] group",
        ));
    }
    Ok(groups)
}

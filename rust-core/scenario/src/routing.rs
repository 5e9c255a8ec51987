//! The `[routing]` table, with a table of parameters per protocol inside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};
use skyhop_routing::parameters::{Allowed, Settings, Value as Setting};
use skyhop_routing::{ConfigError, Plan, Profile, ProtocolEntry, Registry};
use toml::{Table, Value};

use crate::decode::decode_value;
use crate::validation::check_bounds;
use crate::{ValidationError, limits};

/// The settings common to all protocols, and each protocol's own parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    /// The packet lifetime for store-carry-forward, in seconds; 0 disables it.
    pub hold: f64,
    /// The hop count after which a packet is dropped.
    pub hop_limit: u8,
    plan: PlanVisibility,
    profile: ProfileName,
    /// The standard deviation of a GPS position on each axis, in metres.
    pub gps_noise: f64,
    /// The standard deviation of a measured velocity on each axis, in metres per second.
    pub gps_velocity_noise: f64,
    /// The seconds that a destination's position takes to reach the location service.
    pub location_delay: f64,
    /// The seconds between a destination's reports to the location service.
    pub location_interval: f64,
    /// The capacity of a node's store-carry-forward buffer; by default enough for all unexpired packets.
    pub buffer: Option<u32>,
    /// The traces of other days that the grid protocols train on.
    #[serde(
        deserialize_with = "deserialize_paths",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub history: Vec<PathBuf>,
    /// The side of the grid protocols' cells, in metres; by default 1000.
    pub cell_size: Option<f64>,
    /// The hours at which their periods of the day start; by default those of SD-QGrid's paper.
    pub periods: Option<Vec<f64>>,
    #[serde(skip)]
    settings: BTreeMap<&'static str, Settings>,
    /// The files that protocols' parameters name.
    #[serde(skip)]
    pub(crate) files: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PlanVisibility {
    Beaconed,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ProfileName {
    Robust,
    Paper,
}

impl Default for Routing {
    fn default() -> Self {
        Self {
            hold: 0.0,
            hop_limit: 64,
            plan: PlanVisibility::Beaconed,
            profile: ProfileName::Robust,
            gps_noise: 0.0,
            gps_velocity_noise: 0.0,
            location_delay: 0.0,
            location_interval: 0.0,
            buffer: None,
            history: Vec::new(),
            cell_size: None,
            periods: None,
            settings: BTreeMap::new(),
            files: Vec::new(),
        }
    }
}

impl Routing {
    /// Returns which mechanisms the protocols use by default.
    pub fn get_profile(&self) -> Profile {
        match self.profile {
            ProfileName::Robust => Profile::Robust,
            ProfileName::Paper => Profile::Paper,
        }
    }

    /// Returns how planned trajectories are distributed to nodes.
    pub fn plan(&self) -> Plan {
        match self.plan {
            PlanVisibility::Beaconed => Plan::Beaconed,
            PlanVisibility::Shared => Plan::Shared,
        }
    }

    /// Returns the parameters that the scenario sets for `protocol`.
    pub fn get_settings(&self, protocol: &str) -> Settings {
        self.settings.get(protocol).cloned().unwrap_or_default()
    }

    /// Checks that the dotted `key`, if it is a protocol's parameter, belongs to one of `protocols`.
    ///
    /// # Errors
    /// If setting it would change none of their runs.
    pub fn check_effect(
        key: &str,
        protocols: &[&str],
        registry: &Registry,
    ) -> Result<(), ValidationError> {
        let key = key.trim().to_lowercase();
        let table = key
            .strip_prefix("routing.")
            .and_then(|rest| rest.split('.').next());
        match table.and_then(|name| registry.find(name).ok()) {
            Some(entry) if !protocols.contains(&entry.name) => {
                let (owner, selected) = (entry.name, protocols.join(", "));
                let message = format!("belongs to `{owner}`, and has no effect on {selected}");
                Err(ValidationError::new(key, message))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn load(
        table: Table,
        registry: &Registry,
        base_directory: &Path,
    ) -> Result<Self, ValidationError> {
        let (mut common_keys, mut settings) = (Table::new(), BTreeMap::new());
        let mut files = Vec::new();
        for (key, value) in table {
            let Value::Table(parameters) = value else {
                common_keys.insert(key, value);
                continue;
            };
            let entry = registry
                .find(&key)
                .map_err(|error| ValidationError::new(&key, error))?;
            let checked = validate_parameters(entry, &parameters, base_directory, &mut files)
                .map_err(|error| error.with_key_prefix(&key))?;
            settings.insert(entry.name, checked);
        }
        let routing = Self {
            settings,
            files,
            ..decode_value(&common_keys.into(), &[])?
        };
        check_bounds("hold", routing.hold, 0.0..=limits::MAX_DURATION)?;
        check_bounds("hop_limit", routing.hop_limit, 1.0..=255.0)?;
        check_bounds("gps_noise", routing.gps_noise, 0.0..=1e4)?;
        check_bounds("gps_velocity_noise", routing.gps_velocity_noise, 0.0..=1e3)?;
        check_bounds(
            "location_delay",
            routing.location_delay,
            0.0..=limits::MAX_DURATION,
        )?;
        check_bounds(
            "location_interval",
            routing.location_interval,
            0.0..=limits::MAX_DURATION,
        )?;
        Ok(routing)
    }
}

/// Validates the parameters in `table`. Resolves path parameters and appends them to `files`.
fn validate_parameters(
    entry: &ProtocolEntry,
    table: &Table,
    base_directory: &Path,
    files: &mut Vec<PathBuf>,
) -> Result<Settings, ValidationError> {
    let to_text = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let texts: Vec<_> = table
        .iter()
        .map(|(key, value)| (key.as_str(), to_text(value)))
        .collect();
    let checked = entry.parse_settings(texts.iter().map(|(key, text)| (*key, text.as_str())));
    let mut settings = checked.map_err(|error| match error {
        ConfigError::Parameter { name, problem } => ValidationError::new(name, problem),
        other => ValidationError::new("", other),
    })?;
    for parameter in entry
        .parameters()
        .iter()
        .filter(|parameter| parameter.allowed == Allowed::Path)
    {
        if let Some(Setting::Text(path)) = settings.get_mut(parameter.name)
            && !path.is_empty()
        {
            *path = base_directory.join(&*path).to_string_lossy().into_owned();
            files.push(path.as_str().into());
        }
    }
    Ok(settings)
}

/// Deserialises a path or an array of paths.
fn deserialize_paths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "must be a file's path in quotes, or a list of them"
    )]
    enum Paths {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }
    Ok(match Paths::deserialize(deserializer)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}

//! A `[[nodes]]` table: nodes with the same mobility and equipment.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;
use skyhop_mobility::{Movement, MovementSpec, UniformRange, load_together};
use toml::Table;

use crate::decode::decode_value;
use crate::validation::{check_bounds, check_uniform_range};
use crate::{Battery, ValidationError, limits};

/// A group of nodes.
pub struct Group {
    /// The name by which `traffic.sink` and `traffic.pairs` refer to it.
    pub name: Option<String>,
    /// Their mobility and node count.
    pub movement: Movement,
    /// Whether they forward other nodes' packets.
    pub relay: bool,
    /// The initial energy of each, in joules; `None` for no battery.
    pub energy: Option<UniformRange>,
    /// Their transmit power in dBm, if it is not the radio's.
    pub tx_power: Option<f64>,
    /// The time at which each fails permanently, in seconds.
    pub fail_at: Option<UniformRange>,
    /// The standard deviation of their offsets from their plans on each axis, in metres.
    pub plan_error: f64,
    /// The fraction of them that do not follow their plans at all.
    pub off_plan: f64,
}

#[derive(Deserialize)]
struct Equipment {
    name: Option<String>,
    relay: Option<bool>,
    energy: Option<UniformRange>,
    tx_power: Option<f64>,
    fail_at: Option<UniformRange>,
    #[serde(default)]
    plan_error: f64,
    #[serde(default)]
    off_plan: f64,
}

const EQUIPMENT_KEYS: &[&str] = &[
    "name",
    "relay",
    "energy",
    "tx_power",
    "fail_at",
    "plan_error",
    "off_plan",
];

impl Group {
    /// Loads the `[[nodes]]` tables together, so that their traces share a map and a clock.
    pub(crate) fn load_all(
        tables: Vec<Table>,
        base_directory: &Path,
        duration: f64,
    ) -> Result<Vec<Self>, ValidationError> {
        let add_group_prefix =
            |index: usize, error: ValidationError| error.with_key_prefix(&format!("nodes.{index}"));
        let (equipment, specs): (Vec<_>, Vec<_>) = tables
            .into_iter()
            .enumerate()
            .map(|(index, table)| {
                decode_group(table).map_err(|error| add_group_prefix(index, error))
            })
            .collect::<Result<_, _>>()?;
        let mut indices_by_name = HashMap::new();
        for (index, Equipment { name, .. }) in equipment.iter().enumerate() {
            if let Some(name) = name
                && let Some(first_index) = indices_by_name.insert(name.to_lowercase(), index)
            {
                let message = format!("`{name}` is already the name of `nodes.{first_index}`");
                return Err(add_group_prefix(
                    index,
                    ValidationError::new("name", message),
                ));
            }
        }
        let movements =
            load_together(&specs, base_directory, duration).map_err(|(index, error)| {
                add_group_prefix(index, ValidationError::new(error.key, error.message))
            })?;
        let groups = movements
            .into_iter()
            .zip(equipment)
            .map(|(movement, equipment)| Self {
                name: equipment.name,
                movement,
                relay: equipment.relay.unwrap_or(true),
                energy: equipment.energy,
                tx_power: equipment.tx_power,
                fail_at: equipment.fail_at,
                plan_error: equipment.plan_error,
                off_plan: equipment.off_plan,
            });
        Ok(groups.collect())
    }
}

/// Returns the movement of each group that forwards packets.
pub(crate) fn iter_relay_movements(groups: &[Group]) -> impl Iterator<Item = &Movement> {
    let relay_groups = groups.iter().filter(|group| group.relay);
    relay_groups.map(|group| &group.movement)
}

/// Trims `name`, and rejects one that a node reference would read as a number or as a member.
fn parse_name(name: &str) -> Result<String, ValidationError> {
    let name = name.trim();
    if name.chars().all(|character| character.is_ascii_digit()) || name.contains(['[', ']', '/']) {
        let message =
            format!("must not be empty, be a number or contain `[`, `]` or `/`: {name:?}");
        return Err(ValidationError::new("name", message));
    }
    Ok(name.into())
}

fn decode_group(table: Table) -> Result<(Equipment, MovementSpec), ValidationError> {
    let (equipment, movement): (Table, Table) = table
        .into_iter()
        .partition(|(key, _)| EQUIPMENT_KEYS.contains(&key.as_str()));
    let mut equipment: Equipment = decode_value(&equipment.into(), &[])?;
    equipment.name = equipment.name.as_deref().map(parse_name).transpose()?;
    let movement = decode_value(&movement.into(), EQUIPMENT_KEYS)?;
    let Equipment {
        energy,
        tx_power,
        fail_at,
        ..
    } = equipment;
    energy.map_or(Ok(()), |range| {
        check_uniform_range("energy", range, 1e-6..=Battery::MAX_CAPACITY)
    })?;
    fail_at.map_or(Ok(()), |range| {
        check_uniform_range("fail_at", range, 0.0..=limits::MAX_DURATION)
    })?;
    check_bounds("tx_power", tx_power.unwrap_or(0.0), -30.0..=60.0)?;
    check_bounds("plan_error", equipment.plan_error, 0.0..=1e4)?;
    check_bounds("off_plan", equipment.off_plan, 0.0..=1.0)?;
    Ok((equipment, movement))
}

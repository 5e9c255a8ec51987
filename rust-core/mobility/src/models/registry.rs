//! Lookup of a mobility model by name.

use std::sync::Arc;

use super::model::{Model, ModelEntry};
use super::{
    bonnmotion_gauss_markov, bus_lines, gauss_markov, mission_swarm, random_walk, random_waypoint,
    reference_point_group,
};
use crate::error::{MovementError, Result};
use crate::size_budget::SizeBudget;
use crate::spec::MovementSpec;
use crate::text::normalise_name;

const COMMON_KEYS: &[&str] = &["model", "count", "area", "speed", "lateness"];

const MODELS: &[ModelEntry] = &[
    gauss_markov::ENTRY,
    bonnmotion_gauss_markov::ENTRY,
    random_waypoint::ENTRY,
    random_walk::ENTRY,
    reference_point_group::ENTRY,
    mission_swarm::ENTRY,
    bus_lines::ENTRY,
];

/// Builds the model `name`, and returns it with its number of nodes.
pub(crate) fn build_model(
    name: &str,
    spec: &MovementSpec,
    until: f64,
    budget: &mut SizeBudget,
) -> Result<(Arc<dyn Model>, usize)> {
    let normalised_name = normalise_name(name);
    let Some(entry) = MODELS
        .iter()
        .find(|entry| normalise_name(entry.name) == normalised_name)
    else {
        let names: Vec<_> = MODELS.iter().map(|entry| entry.name).collect();
        let message = format!("unknown model {name:?}; use {}", names.join(", "));
        return Err(MovementError::new("model", message));
    };
    let subject = format!("the {} model", entry.name);
    spec.check_allowed_keys(&[COMMON_KEYS, entry.keys], &subject)?;
    let count = spec.validate_count()?;
    let model = (entry.build)(spec)?;
    // The last step is generated in full, whatever its length.
    let seconds = until + spec.step.unwrap_or(0.0);
    let advice = "use fewer nodes, a shorter run, another step or a larger area";
    budget.reserve_waypoints(
        "count",
        count as f64 * seconds * model.estimate_waypoint_rate(),
        advice,
    )?;
    Ok((model, count))
}

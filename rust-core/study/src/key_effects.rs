//! Rejects keys of a study that would affect none of its runs.

use skyhop_routing::Registry;
use skyhop_scenario::{Document, Routing, Source, ValidationError};

use crate::error::Result;
use crate::plan::Plan;

/// Checks that each key that the study `source` varies, sets in a variant or overrides has an
/// effect.
///
/// # Errors
/// Names the first key that has no effect, and the reason.
pub fn check_effect(source: &Source, registry: &Registry) -> Result<()> {
    let document = Document::parse(source.clone())?;
    let result = Plan::read(&document).and_then(|plan| check_plan_keys(&document, &plan, registry));
    Ok(result.map_err(|error| document.locate_error(error))?)
}

fn check_plan_keys(
    document: &Document,
    plan: &Plan,
    registry: &Registry,
) -> std::result::Result<(), ValidationError> {
    let protocols = Vec::from_iter(plan.list_protocols());
    for variant in plan.cases.iter().flat_map(|case| &case.variants) {
        for (key, _) in &variant.overrides {
            Routing::check_effect(key, &[&variant.protocol], registry).map_err(|error| {
                let message = format!("`{key}` of `{}` {}", variant.label, error.message);
                ValidationError::new("study.variants", message)
            })?;
        }
    }
    for axis in &plan.axes {
        let result = Routing::check_effect(&axis.key, &protocols, registry);
        result.map_err(|error| error.with_key_prefix("study.vary"))?;
    }
    for (key, _) in &document.source().overrides {
        let key = key.trim().to_lowercase();
        Routing::check_effect(&key, &protocols, registry)?;
        if plan.axes.iter().any(|axis| axis.key == key) {
            let message = "has no effect, since `study.vary` sets its values";
            return Err(ValidationError::new(key, message));
        }
        let get_requested_protocol = || document.decode_key::<String>("protocol").ok().flatten();
        let is_only_protocol = |name: String| protocols == [name.trim().to_lowercase()];
        let has_protocol_list = |study: &toml::Value| study.get("protocols").is_some();
        if key == "protocol"
            && document.table().get("study").is_some_and(has_protocol_list)
            && !get_requested_protocol().is_some_and(is_only_protocol)
        {
            return Err(ValidationError::new(
                key,
                "has no effect; set `study.protocols`",
            ));
        }
    }
    Ok(())
}

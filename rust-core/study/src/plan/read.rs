//! Parsing of the `[study]` table.

use std::collections::BTreeSet;

use serde::Deserialize;
use skyhop_routing::find_nearest_name;
use skyhop_scenario::{Document, ValidationError};
use toml::{Table, Value};

use super::{Axis, Case, Overrides, Plan, SCRIPT_PROTOCOL_NAME, Variant};
use crate::toml_values::{Names, flatten_table, format_unquoted};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StudyTable {
    name: Option<String>,
    protocols: Option<Names>,
    variants: Vec<Table>,
    baseline: Option<String>,
    seeds: Option<u64>,
    vary: Table,
    cases: Vec<Table>,
    script: Option<String>,
    timeout: Option<f64>,
}

impl Plan {
    /// Reads the `[study]` table of `document`.
    ///
    /// # Errors
    /// Names the invalid key.
    pub fn read(document: &Document) -> Result<Self, ValidationError> {
        let table: StudyTable = document.decode_key("study")?.unwrap_or_default();
        let default_protocol = table
            .script
            .as_ref()
            .map_or("gpsr", |_| SCRIPT_PROTOCOL_NAME);
        let protocol = document
            .decode_key("protocol")?
            .unwrap_or_else(|| default_protocol.into());
        let first_seed = document.decode_key("seed")?.unwrap_or(1);
        let file = document.source().path.file_stem().unwrap_or_default();
        Self::new(table, &file.to_string_lossy(), protocol, first_seed)
            .map_err(|error| error.with_key_prefix("study"))
    }

    fn new(
        table: StudyTable,
        file: &str,
        protocol: String,
        first_seed: u64,
    ) -> Result<Self, ValidationError> {
        let names = table.protocols.iter().flat_map(Names::as_slice);
        let mut variants: Vec<_> = names.map(|name| Variant::from_protocol(name)).collect();
        variants.extend(read_tables("variants", table.variants, |keys| {
            Variant::read(keys, &protocol)
        })?);
        if variants.is_empty() {
            variants.push(Variant::from_protocol(&protocol));
        }
        check_unique("protocols", variants.iter().map(|variant| &variant.label))?;
        let mut cases = read_tables("cases", table.cases, |keys| Case::read(keys, &variants))?;
        check_unique("cases", cases.iter().map(|case| &case.label))?;
        if cases.is_empty() {
            cases.push(Case {
                label: String::new(),
                overrides: Vec::new(),
                variants,
            });
        }
        let varied = flatten_table(table.vary);
        check_unique("vary", varied.iter().map(|(key, _)| key))?;
        if table.script.is_none() && varied.iter().any(|(key, _)| key == "nodes") {
            let message = "vary a group's key, such as `nodes.0.count`, or use [[study.cases]]";
            return Err(ValidationError::new("vary.nodes", message));
        }
        let axes = varied.into_iter().map(|(key, values)| {
            Axis::read(&key, values)
                .map_err(|error| error.with_key_prefix(&key).with_key_prefix("vary"))
        });
        let seeds = table.seeds.unwrap_or(10);
        let mut plan = Self {
            name: table.name.unwrap_or_else(|| file.into()),
            cases,
            axes: axes.collect::<Result<_, _>>()?,
            baseline: None,
            seeds: first_seed..first_seed.saturating_add(seeds),
            script: table.script,
            timeout: table.timeout,
        };
        plan.baseline = table
            .baseline
            .map(|name| plan.resolve_label(&name))
            .transpose()?;
        plan.validate()?;
        Ok(plan)
    }

    /// Returns the label that matches `name`, ignoring case if there is no exact match.
    fn resolve_label(&self, name: &str) -> Result<String, ValidationError> {
        let labels = self.list_labels();
        let matches_ignoring_case = |label: &&&str| label.eq_ignore_ascii_case(name.trim());
        let exact = labels.iter().find(|label| **label == name);
        let found = exact.or_else(|| labels.iter().find(matches_ignoring_case));
        found.map(ToString::to_string).ok_or_else(|| {
            let nearest = find_nearest_name(name, labels.iter().copied()).unwrap_or_default();
            let message = format!("the study has no `{name}`; did you mean `{nearest}`?");
            ValidationError::new("baseline", message)
        })
    }
}

impl Variant {
    fn from_protocol(protocol: &str) -> Self {
        let protocol = protocol.trim().to_lowercase();
        Self {
            label: protocol.clone(),
            protocol,
            overrides: Vec::new(),
        }
    }

    fn read(mut keys: Table, default_protocol: &str) -> Result<Self, ValidationError> {
        let label = take_label(&mut keys)?;
        let protocol = keys.remove("protocol").unwrap_or(default_protocol.into());
        let create_type_error = || ValidationError::new("protocol", "expected a name in quotes");
        Ok(Self {
            label,
            overrides: read_overrides(keys)?,
            ..Self::from_protocol(protocol.as_str().ok_or_else(create_type_error)?)
        })
    }
}

impl Case {
    fn read(mut keys: Table, shared: &[Variant]) -> Result<Self, ValidationError> {
        let label = take_label(&mut keys)?;
        let protocol_names = keys.remove("protocol").or_else(|| keys.remove("protocols"));
        let protocol_names = protocol_names.map(Value::try_into::<Names>).transpose();
        let protocol_names =
            protocol_names.map_err(|error| ValidationError::new("protocol", error.message()))?;
        let variant = |name: &String| {
            let labelled = shared.iter().find(|variant| variant.label == *name);
            labelled
                .cloned()
                .unwrap_or_else(|| Variant::from_protocol(name))
        };
        let variants: Vec<_> = match protocol_names.as_ref().map(Names::as_slice) {
            Some(names) if !names.is_empty() => names.iter().map(variant).collect(),
            _ => shared.to_vec(),
        };
        check_unique("protocol", variants.iter().map(|variant| &variant.label))?;
        Ok(Self {
            label,
            overrides: read_overrides(keys)?,
            variants,
        })
    }
}

impl Axis {
    fn read(key: &str, values: Value) -> Result<Self, ValidationError> {
        check_key(key)?;
        let values = match values {
            Value::Array(values) if !values.is_empty() => values,
            _ => {
                return Err(ValidationError::new(
                    "",
                    "expected a list such as [10, 20, 30]",
                ));
            }
        };
        let labels: Vec<_> = values.iter().map(format_unquoted).collect();
        check_unique("", &labels)?;
        Ok(Self {
            key: key.into(),
            values: values.iter().map(Value::to_string).collect(),
            labels,
        })
    }
}

/// Reads each table of the array `key`.
fn read_tables<T>(
    key: &str,
    tables: Vec<Table>,
    read: impl Fn(Table) -> Result<T, ValidationError>,
) -> Result<Vec<T>, ValidationError> {
    let read = |(index, table)| {
        read(table).map_err(|error| error.with_key_prefix(&format!("{key}.{index}")))
    };
    tables.into_iter().enumerate().map(read).collect()
}

fn take_label(keys: &mut Table) -> Result<String, ValidationError> {
    let label = keys.remove("label").as_ref().map(format_unquoted);
    let label = label.filter(|label| !label.trim().is_empty());
    label.ok_or_else(|| ValidationError::new("", "needs a `label`, which names it in the results"))
}

fn check_unique<'a>(
    key: &str,
    labels: impl IntoIterator<Item = &'a String>,
) -> Result<(), ValidationError> {
    let mut seen = BTreeSet::new();
    match labels.into_iter().find(|&label| !seen.insert(label)) {
        Some(label) => Err(ValidationError::new(
            key,
            format!("`{label}` is given twice"),
        )),
        None => Ok(()),
    }
}

/// Rejects the keys that the study itself sets, which would otherwise have no effect.
fn check_key(key: &str) -> Result<(), ValidationError> {
    let hint = match key.split('.').next() {
        Some("protocol") => "list protocols in `study.protocols`",
        Some("seed") => "`study.seeds` gives the number of seeds, counted from `seed`",
        Some("study") => "it applies to the whole study",
        _ => return Ok(()),
    };
    Err(ValidationError::new(
        "",
        format!("cannot be set here: {hint}"),
    ))
}

fn read_overrides(keys: Table) -> Result<Overrides, ValidationError> {
    let to_override = |(key, value): (String, Value)| {
        check_key(&key).map_err(|error| error.with_key_prefix(&key))?;
        Ok((key, value.to_string()))
    };
    flatten_table(keys).into_iter().map(to_override).collect()
}

//! Conversions of the TOML values in study files and paper files.

use serde::Deserialize;
use toml::{Table, Value};

/// A TOML value that is one name or a list of names.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name or a list of names, in quotes")]
pub enum Names {
    /// A string.
    One(String),
    /// An array of strings.
    Many(Vec<String>),
}

impl Names {
    /// Returns the names.
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

/// Formats `value` as TOML, but a string without its quotes.
pub fn format_unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// Serialises `table` as TOML.
pub fn format_toml(table: &impl serde::Serialize) -> String {
    toml::to_string(table).expect("the value is representable as TOML")
}

/// Joins nested tables' keys with dots, so that `a.b = 1` and `"a.b" = 1` are equivalent.
pub fn flatten_table(table: Table) -> Vec<(String, Value)> {
    let leaves = |(key, value): (String, Value)| match value {
        Value::Table(inner) => flatten_table(inner)
            .into_iter()
            .map(|(rest, value)| (format!("{key}.{rest}"), value))
            .collect(),
        value => vec![(key, value)],
    };
    table.into_iter().flat_map(leaves).collect()
}

//! Parses a source into a table of values, and finds the line of a key.

use serde::de::DeserializeOwned;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::decode::{decode_value, describe_unknown_key};
use crate::title::strip_title;
use crate::{ScenarioError, Source, ValidationError, limits};

/// The keys of a scenario's top level.
const SCENARIO_KEYS: &[&str] = &[
    "duration", "protocol", "seed", "nodes", "radio", "routing", "traffic", "energy", "results",
    "study",
];

/// A parsed scenario file with its overrides applied and its keys in lower case.
#[derive(Clone, Debug)]
pub struct Document {
    source: Source,
    top_keys: &'static [&'static str],
    table: Table,
}

impl Document {
    /// Parses `source`, checking only its syntax and top-level keys.
    ///
    /// # Errors
    /// If the text is not TOML or an override has an invalid key.
    pub fn parse(source: Source) -> Result<Self, ScenarioError> {
        Self::parse_with_keys(source, SCENARIO_KEYS)
    }

    /// Parses a file of another kind, whose valid top-level keys are `top_keys`.
    ///
    /// # Errors
    /// If the text is not TOML or an override has an invalid key.
    pub fn parse_with_keys(
        source: Source,
        top_keys: &'static [&'static str],
    ) -> Result<Self, ScenarioError> {
        let (title_line_count, body) = strip_title(&source.text, top_keys);
        let table = body.parse::<Table>().map_err(|error| {
            let line = error
                .span()
                .map(|span| title_line_count + get_line_number(body, span.start));
            let text = line.and_then(|line| source.text.lines().nth(line - 1));
            let message = match text.filter(|text| text.contains('\u{a0}')) {
                Some(_) => "the line contains a no-break space; replace it with an ordinary space",
                None if line == Some(title_line_count + 1)
                    && text.is_some_and(|it| !it.contains(['=', '['])) =>
                {
                    "expected `key = value`; if the line is a title, start it with `#`"
                }
                None => error.message().trim(),
            };
            source.build_error(line, "", message.into())
        })?;
        let mut document = Self {
            source,
            top_keys,
            table: Table::new(),
        };
        document.table = document
            .apply_overrides(table)
            .map_err(|error| document.locate_error(error))?;
        Ok(document)
    }

    /// Also normalises the values and rejects unknown top-level keys.
    fn apply_overrides(&self, table: Table) -> Result<Table, ValidationError> {
        let mut table = normalise_table(table, 0)?;
        for (key, text) in &self.source.overrides {
            let value = text
                .parse()
                .unwrap_or_else(|_| Value::String(text.trim().into()));
            let value = normalise_value(value, 0).map_err(|error| error.with_key_prefix(key))?;
            let key = key.trim().to_lowercase();
            table = set_value(table, &key, value)
                .map_err(|message| ValidationError::new(&key, message))?;
        }
        let known_keys = self.top_keys;
        match table.keys().find(|key| !known_keys.contains(&key.as_str())) {
            Some(key) => Err(ValidationError::new(
                key,
                describe_unknown_key(key, known_keys.iter().copied()),
            )),
            None => Ok(table),
        }
    }

    /// Returns the source that was parsed.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Returns the values.
    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Decodes the value of the top-level key `key`, if it is set.
    ///
    /// # Errors
    /// If the value is not a valid `T`.
    pub fn decode_key<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, ValidationError> {
        let value = self.table.get(key);
        value
            .map(|value| decode_value(value, &[]).map_err(|error| error.with_key_prefix(key)))
            .transpose()
    }

    /// Decodes the whole document.
    ///
    /// # Errors
    /// If the document is not a valid `T`.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, ValidationError> {
        decode_value(&self.table.clone().into(), &[])
    }

    /// Adds the source location of an error: the override or the line that set its key.
    pub fn locate_error(&self, ValidationError { key, message }: ValidationError) -> ScenarioError {
        let is_prefix =
            |outer: &str, inner: &str| format!("{inner}.").starts_with(&format!("{outer}."));
        let last_override = self.source.overrides.iter().rev().find(|(path, _)| {
            let path = path.trim().to_lowercase();
            is_prefix(&path, &key) || (is_prefix(&key, &path) && self.find_key_line(&key).is_none())
        });
        match last_override {
            Some((path, value)) => {
                self.source
                    .build_error(None, &format!("{path}={value}"), message)
            }
            None => self
                .source
                .build_error(self.find_key_line(&key), &key, message),
        }
    }

    /// Returns the line number of `key`, or of the innermost enclosing table that the text has.
    fn find_key_line(&self, key: &str) -> Option<usize> {
        let (title_line_count, body) = strip_title(&self.source.text, self.top_keys);
        let root = DeValue::Table(DeTable::parse(body).ok()?.into_inner());
        let (mut value, mut start) = (&root, None);
        for segment in key.split('.') {
            let inner = match value {
                DeValue::Table(table) => table
                    .iter()
                    .find(|(name, _)| name.get_ref().eq_ignore_ascii_case(segment))
                    .map(|(_, inner)| inner),
                DeValue::Array(items) => segment.parse().ok().and_then(|i: usize| items.get(i)),
                _ => None,
            };
            let Some(inner) = inner else { break };
            (value, start) = (inner.get_ref(), Some(inner.span().start));
        }
        start.map(|start| title_line_count + get_line_number(body, start))
    }
}

fn get_line_number(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
}

fn normalise_table(table: Table, depth: usize) -> Result<Table, ValidationError> {
    let mut normalised = Table::new();
    for (key, value) in table {
        let key = key.to_lowercase();
        let value =
            normalise_value(value, depth + 1).map_err(|error| error.with_key_prefix(&key))?;
        if normalised.insert(key.clone(), value).is_some() {
            return Err(ValidationError::new(
                key,
                "is given twice, in different letter case",
            ));
        }
    }
    Ok(normalised)
}

/// Converts keys to lower case and dates to strings, and rejects non-finite numbers. `depth` is the
/// number of tables and arrays that enclose `value`.
fn normalise_value(value: Value, depth: usize) -> Result<Value, ValidationError> {
    if depth > limits::MAX_NESTING_DEPTH {
        let message = format!(
            "nests deeper than the limit of {}",
            limits::MAX_NESTING_DEPTH
        );
        return Err(ValidationError::new("", message));
    }
    Ok(match value {
        Value::Table(table) => Value::Table(normalise_table(table, depth)?),
        Value::Array(items) => {
            let normalise_item = |(index, item): (usize, Value)| {
                normalise_value(item, depth + 1)
                    .map_err(|error| error.with_key_prefix(&index.to_string()))
            };
            Value::Array(
                items
                    .into_iter()
                    .enumerate()
                    .map(normalise_item)
                    .collect::<Result<_, _>>()?,
            )
        }
        Value::Datetime(date) => Value::String(date.to_string()),
        Value::Float(number) if !number.is_finite() => {
            return Err(ValidationError::new(
                "",
                format!("must be a finite number, not {number}"),
            ));
        }
        other => other,
    })
}

fn set_value(table: Table, key: &str, value: Value) -> Result<Table, String> {
    if key.split('.').count() > limits::MAX_KEY_DEPTH {
        return Err(format!(
            "a key has at most {} segments",
            limits::MAX_KEY_DEPTH
        ));
    }
    let mut root = Value::Table(table);
    let mut target = &mut root;
    for segment in key.split('.') {
        target = match target {
            Value::Table(table) => table.entry(segment).or_insert_with(|| Table::new().into()),
            Value::Array(items) => {
                let length = items.len();
                let item = segment
                    .parse()
                    .ok()
                    .and_then(|index: usize| items.get_mut(index));
                item.ok_or(format!(
                    "index `{segment}` is out of range for an array of length {length}; indices start at 0"
                ))?
            }
            _ => return Err(format!("a scalar value has no key `{segment}`")),
        };
    }
    *target = value;
    root.try_into()
        .map_err(|error: toml::de::Error| error.message().into())
}

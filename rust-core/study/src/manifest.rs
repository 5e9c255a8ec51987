//! `study.json`: the definition of the runs in an output directory.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skyhop_sim::Engine;
use toml::{Table, Value};

use crate::error::{PathContext, Result, StudyError};
use crate::layout::{INPUTS_DIRECTORY, MANIFEST_FILE};
use crate::plan::Plan;

/// The version of the output directory's format.
pub(crate) const FORMAT_VERSION: u32 = 1;

pub(crate) const SKYHOP_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The program that executes a study's runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// One of Skyhop's engines.
    Engine(Engine),
    /// A user's own program.
    Script {
        /// The absolute path.
        path: PathBuf,
        /// The first 8 bytes of its SHA-256, in hexadecimal.
        digest: String,
    },
}

impl std::fmt::Display for Backend {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Engine(engine) => engine.fmt(formatter),
            Self::Script { .. } => formatter.write_str("script"),
        }
    }
}

/// The definition of the runs in an output directory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the output directory's format.
    pub format: u32,
    /// The version of Skyhop that executed the runs.
    pub version: String,
    /// The program that executed the runs.
    pub backend: Backend,
    /// The number of runs that are repeated on ns-3.
    pub cross_check: u64,
    /// The text of the study file, with its paths redirected to the copies of the inputs.
    pub study_file: String,
    /// Every setting at the first point as TOML, defaults included.
    pub settings: String,
    /// Notes on corrections and assumptions in the traces, and on settings that a protocol ignores.
    #[serde(default)]
    pub notes: BTreeSet<String>,
    /// The scenario without its `[study]` table.
    pub scenario: String,
    /// The planned runs.
    pub plan: Plan,
}

impl Manifest {
    pub(crate) fn exists(directory: &Path) -> bool {
        directory.join(MANIFEST_FILE).exists()
    }

    pub(crate) fn read(directory: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
            version: String,
        }
        if !Self::exists(directory) {
            let reason = format!("is not a study's output directory: it has no {MANIFEST_FILE}");
            return Err(StudyError::from_rejected_path(directory, reason));
        }
        let path = directory.join(MANIFEST_FILE);
        let bytes = fs::read(&path).with_path(&path)?;
        let reject_corrupted =
            |reason: String| StudyError::from_rejected_path(&path, format!("is damaged: {reason}"));
        let reject_json = |error: serde_json::Error| reject_corrupted(error.to_string());
        let Header { format, version } = serde_json::from_slice(&bytes).map_err(reject_json)?;
        if format > FORMAT_VERSION {
            let reason = format!("has format {format}, which needs Skyhop {version} or later");
            return Err(StudyError::from_rejected_path(&path, reason));
        }
        let manifest: Self = serde_json::from_slice(&bytes).map_err(reject_json)?;
        let result = manifest.plan.validate();
        result.map_err(|error| reject_corrupted(format!("{}: {}", error.key, error.message)))?;
        Ok(manifest)
    }

    /// Adopts the axes and cross-check size of the `stored` manifest, or returns the reason why
    /// this study's runs cannot be added to the stored ones.
    pub(crate) fn resume_from(&mut self, stored: Self) -> std::result::Result<(), String> {
        if stored.version != self.version {
            return Err(format!(
                "was made by Skyhop {} and cannot be resumed by {SKYHOP_VERSION}; `skyhop \
                 report` opens it",
                stored.version
            ));
        }
        match (&stored.backend, &self.backend) {
            (Backend::Script { digest: a, .. }, Backend::Script { digest: b, .. }) if a == b => {}
            (Backend::Script { .. }, Backend::Script { path, .. }) => {
                return Err(format!("{} has changed since its runs", path.display()));
            }
            (stored, current) if stored != current => {
                return Err(format!("holds {stored} runs, not {current} runs"));
            }
            _ => {}
        }
        if let Some(change) = describe_difference(
            "",
            Some(&stored.get_comparable_fields()),
            Some(&self.get_comparable_fields()),
        ) {
            return Err(format!("holds runs of another study: {change}"));
        }
        // The stored study file names varied files only by the paths of their copies.
        self.plan.axes = stored.plan.axes;
        self.cross_check = self.cross_check.max(stored.cross_check);
        Ok(())
    }

    /// Returns every field that determines a run's result or its cell index.
    fn get_comparable_fields(&self) -> Value {
        let mut table: Table = self.scenario.parse().unwrap_or_default();
        let keys = |overrides: &[(String, String)]| -> Table {
            let parse_value = |text: &String| text.parse().unwrap_or(text.as_str().into());
            let pairs = overrides.iter();
            pairs.map(|(k, v)| (k.clone(), parse_value(v))).collect()
        };
        let mut study = Table::new();
        let labels = self.plan.cases.iter().map(|case| case.label.as_str());
        study.insert("cases".into(), labels.collect::<Vec<_>>().into());
        for case in &self.plan.cases {
            let mut case_table = keys(&case.overrides);
            let labels = case.variants.iter().map(|variant| variant.label.as_str());
            case_table.insert("protocols".into(), labels.collect::<Vec<_>>().into());
            for variant in &case.variants {
                let mut keys = keys(&variant.overrides);
                keys.insert("protocol".into(), variant.protocol.as_str().into());
                case_table.insert(format!("variants.{}", variant.label), keys.into());
            }
            match case.label.as_str() {
                "" => study.extend(case_table),
                label => study.extend([(format!("cases.{label}"), case_table.into())]),
            }
        }
        for axis in &self.plan.axes {
            let values = format!("[{}]", axis.values.join(", "));
            study.extend(keys(&[(format!("vary.{}", axis.key), values)]));
        }
        table.insert("study".into(), study.into());
        table.into()
    }
}

/// Describes the first difference between the `stored` and the `current` value of `key`.
fn describe_difference(
    key: &str,
    stored: Option<&Value>,
    current: Option<&Value>,
) -> Option<String> {
    let format_child_key = |part: &dyn std::fmt::Display| format!("{key}.{part}");
    match (stored, current) {
        (Some(Value::Table(stored)), Some(Value::Table(current))) => {
            let mut parts = stored.keys().chain(current.keys());
            parts.find_map(|part| {
                describe_difference(&format_child_key(part), stored.get(part), current.get(part))
            })
        }
        (Some(Value::Array(stored)), Some(Value::Array(current)))
            if stored.len() == current.len() =>
        {
            (0..stored.len()).find_map(|i| {
                describe_difference(&format_child_key(&i), stored.get(i), current.get(i))
            })
        }
        _ if stored == current => None,
        (Some(Value::String(stored)), Some(Value::String(current)))
            if is_same_input_name(stored, current) =>
        {
            Some(format!("the input of `{}` has changed", &key[1..]))
        }
        _ => {
            let text = |value: Option<&Value>| value.map_or("not set".into(), Value::to_string);
            let (stored, current) = (text(stored), text(current));
            Some(format!(
                "`{}` was {stored:.80} and is {current:.80}",
                &key[1..]
            ))
        }
    }
}

/// Whether both are paths of copies that differ only in their digest.
fn is_same_input_name(first: &str, second: &str) -> bool {
    let name = |path: &str| {
        let mut parts = path.split('/');
        (parts.next() == Some(INPUTS_DIRECTORY)).then(|| parts.nth(1).map(String::from))
    };
    name(first).is_some_and(|first| Some(first) == name(second))
}

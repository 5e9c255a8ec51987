//! Validation of a study file, and its conversion to a self-contained manifest.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use skyhop_routing::Registry;
use skyhop_routing::parameters::Value as Setting;
use skyhop_scenario::{Document, Scenario, Source, ValidationError};
use skyhop_sim::Engine;
use toml::{Table, Value};

use crate::error::{Result, StudyError};
use crate::inputs::{Inputs, compute_digest};
use crate::manifest::{Backend, FORMAT_VERSION, Manifest, SKYHOP_VERSION};
use crate::plan::{Overrides, Plan, Point};
use crate::toml_values::format_toml;

/// A validated study that has not been written to an output directory.
pub(crate) struct PreparedStudy {
    pub manifest: Manifest,
    pub inputs: Inputs,
}

impl PreparedStudy {
    pub fn new(source: Source, registry: &Registry, engine: Engine) -> Result<Self> {
        let document = Document::parse(source)?;
        let plan = Plan::read(&document).map_err(|error| document.locate_error(error))?;
        let mut table = document.table().clone();
        table.remove("study");
        match plan.script.clone() {
            Some(script) => Self::for_script(&document, plan, &script),
            None => {
                check_protocols(&document, &plan, registry, engine)?;
                let check_result = check_scenarios(&document, &table, &plan, registry)?;
                let reject_input =
                    |error| StudyError::from_rejected_path(&document.source().path, error);
                let inputs = Inputs::new(check_result.files).map_err(reject_input)?;
                let mut prepared = Self::for_engine(&document, plan, inputs, engine)?;
                prepared.manifest.settings = check_result.settings;
                prepared.manifest.notes = check_result.notes;
                Ok(prepared)
            }
        }
    }

    fn for_engine(document: &Document, plan: Plan, inputs: Inputs, engine: Engine) -> Result<Self> {
        let mut root = clone_with_study_name(document, &plan);
        inputs.redirect_paths(&mut root, document.source().get_base_directory());
        let study_file = format_toml(&root);
        let copy = Document::parse(Source::new(&document.source().path, &study_file))?;
        let mut redirected = Plan::read(&copy).map_err(|error| copy.locate_error(error))?;
        for (axis, original) in redirected.axes.iter_mut().zip(plan.axes) {
            axis.labels = original.labels;
        }
        let mut scenario = copy.table().clone();
        scenario.remove("study");
        Ok(Self {
            manifest: create_manifest(
                Backend::Engine(engine),
                study_file,
                format_toml(&scenario),
                redirected,
            ),
            inputs,
        })
    }

    fn for_script(document: &Document, mut plan: Plan, script: &str) -> Result<Self> {
        let locate_error =
            |key: &str, reason: String| document.locate_error(ValidationError::new(key, reason));
        let is_study_key = |key: &&String| ["seed", "protocol", "study"].contains(&key.as_str());
        if let Some(key) = document.table().keys().find(|key| !is_study_key(key)) {
            let reason = "has no effect on `study.script`, which defines its own scenario";
            return Err(locate_error(key, reason.into()).into());
        }
        let path = std::path::absolute(document.source().get_base_directory().join(script));
        let path = path.unwrap_or_else(|_| script.into());
        let digest = compute_digest(&path)
            .map_err(|error| locate_error("study.script", error.to_string()))?;

        // Scenario keys are case-insensitive, but a script's arguments are case-sensitive.
        let mut original_keys = BTreeMap::new();
        let original_table: Table = document.source().text.parse().unwrap_or_default();
        collect_original_keys(&original_table.into(), &mut original_keys);
        let restore_case = |key: &str| {
            original_keys
                .get(key)
                .cloned()
                .unwrap_or_else(|| key.into())
        };
        plan.iter_keys_mut()
            .for_each(|key| *key = restore_case(key));
        let mut root = clone_with_study_name(document, &plan);
        root["study"]["script"] = path.to_string_lossy().as_ref().into();
        let seed = format!("seed = {}", plan.seeds.start);
        let study_file = format_toml(&restore_key_case(root, &restore_case));
        Ok(Self {
            manifest: create_manifest(Backend::Script { path, digest }, study_file, seed, plan),
            inputs: Inputs::default(),
        })
    }
}

/// Returns the document's values with an explicit `study.name`, which defaults to the file stem.
fn clone_with_study_name(document: &Document, plan: &Plan) -> Value {
    let mut root = document.table().clone();
    if let Value::Table(study) = root.entry("study").or_insert(Table::new().into()) {
        study.insert("name".into(), plan.name.as_str().into());
    }
    root.into()
}

fn create_manifest(backend: Backend, study_file: String, scenario: String, plan: Plan) -> Manifest {
    Manifest {
        format: FORMAT_VERSION,
        version: SKYHOP_VERSION.into(),
        backend,
        cross_check: 0,
        study_file,
        settings: String::new(),
        notes: BTreeSet::new(),
        scenario,
        plan,
    }
}

fn check_protocols(
    document: &Document,
    plan: &Plan,
    registry: &Registry,
    engine: Engine,
) -> Result<()> {
    plan.list_protocols().into_iter().try_for_each(|protocol| {
        let result = engine.check_protocol(registry, protocol).map(drop);
        result.map_err(|error| {
            document
                .locate_error(ValidationError::new("study.protocols", error))
                .into()
        })
    })
}

/// The information collected while loading a study's scenarios.
#[derive(Default)]
struct ScenarioCheckResult {
    files: BTreeSet<PathBuf>,
    notes: BTreeSet<String>,
    /// The settings at the first point, as TOML.
    settings: String,
}

/// Loads the scenario once with each case, variant and varied value. An error that occurs only in a
/// combination of them appears later as failed runs.
fn check_scenarios(
    document: &Document,
    scenario: &Table,
    plan: &Plan,
    registry: &Registry,
) -> Result<ScenarioCheckResult> {
    let point = |case, value_indices| Point {
        plan,
        case,
        value_indices,
        first_cell: 0,
    };
    let first_indices = vec![0; plan.axes.len()];
    let mut override_sets: BTreeSet<Overrides> = BTreeSet::new();
    for case in &plan.cases {
        let point = point(case, first_indices.clone());
        override_sets.extend(
            case.variants
                .iter()
                .map(|variant| point.list_overrides(variant)),
        );
    }
    for (axis_index, axis) in plan.axes.iter().enumerate() {
        let mut point = point(&plan.cases[0], first_indices.clone());
        for value_index in 1..axis.values.len() {
            point.value_indices[axis_index] = value_index;
            override_sets.insert(point.list_overrides(&point.case.variants[0]));
        }
    }

    // Omits the `[study]` table, whose arrays would be parsed again for each of their values.
    let scenario_source = Source::new(&document.source().path, format_toml(scenario));
    let load = |source: &Source, overrides: &Overrides| {
        let mut source = source.clone();
        source.overrides.extend_from_slice(overrides);
        Scenario::load(source, registry)
    };
    let first_point = point(&plan.cases[0], first_indices);
    let first_overrides = first_point.list_overrides(&plan.cases[0].variants[0]);
    let (mut check_result, protocols) = (
        ScenarioCheckResult::default(),
        Vec::from_iter(plan.list_protocols()),
    );
    let mut numeric_references = BTreeMap::new();
    for overrides in &override_sets {
        // On an error, loads the original text, so that the error has the user's line number.
        let scenario =
            load(&scenario_source, overrides).or_else(|_| load(document.source(), overrides))?;
        // Building a protocol loads or trains its model, so only the first point's are built.
        for variant in &first_point.case.variants {
            if let Ok(entry) = registry.find(&variant.protocol)
                && first_point.list_overrides(variant) == *overrides
            {
                scenario.build_protocol(entry, &scenario.build_environment(scenario.seed))?;
            }
        }
        numeric_references.insert(overrides, scenario.list_numeric_references());
        check_result.files.extend(scenario.list_input_files());
        let reports = scenario
            .groups
            .iter()
            .flat_map(|group| group.movement.report());
        check_result
            .notes
            .extend(reports.flat_map(|report| report.format_diagnostics()));
        check_result
            .notes
            .extend(scenario.list_warnings(&protocols, registry));
        if *overrides == first_overrides {
            check_result.settings = format_settings(&scenario, plan, registry);
        }
    }
    if numeric_references.values().any(|list| !list.is_empty()) {
        let load_references = |overrides: &Overrides| {
            numeric_references.remove(overrides).unwrap_or_else(|| {
                let scenario = load(&scenario_source, overrides);
                scenario.map_or_default(|scenario| scenario.list_numeric_references())
            })
        };
        plan.check_node_numbers(load_references)
            .map_err(|error| document.locate_error(error))?;
    }
    Ok(check_result)
}

fn format_settings(scenario: &Scenario, plan: &Plan, registry: &Registry) -> String {
    fn format_section(name: &str, values: &impl serde::Serialize) -> String {
        format_toml(&BTreeMap::from([(name, values)])) + "\n"
    }
    let mut text = format_section("radio", &scenario.radio)
        + &format_section("traffic", &scenario.traffic)
        + &format_section("energy", &scenario.energy)
        + &format_section("results", &scenario.results)
        + &format_section("routing", &scenario.routing);
    for entry in plan
        .list_protocols()
        .into_iter()
        .filter_map(|name| registry.find(name).ok())
    {
        text += &format!("[routing.{}]\n", entry.name);
        let settings = scenario.routing.get_settings(entry.name);
        for parameter in entry.parameters() {
            text += &match settings.get(parameter.name).unwrap_or(&parameter.default) {
                Setting::Text(value) => format!("{} = {value:?}\n", parameter.name),
                value => format!("{} = {value}\n", parameter.name),
            };
        }
        text += "\n";
    }
    text
}

fn collect_original_keys(value: &Value, original_keys: &mut BTreeMap<String, String>) {
    for (key, inner) in value.as_table().into_iter().flatten() {
        original_keys.insert(key.to_lowercase(), key.clone());
        collect_original_keys(inner, original_keys);
    }
    for item in value.as_array().into_iter().flatten() {
        collect_original_keys(item, original_keys);
    }
}

fn restore_key_case(value: Value, restore_case: &dyn Fn(&str) -> String) -> Value {
    let entry =
        |(key, inner): (String, Value)| (restore_case(&key), restore_key_case(inner, restore_case));
    match value {
        Value::Table(table) => Value::Table(table.into_iter().map(entry).collect()),
        Value::Array(items) => Value::Array(
            items
                .into_iter()
                .map(|v| restore_key_case(v, restore_case))
                .collect(),
        ),
        other => other,
    }
}

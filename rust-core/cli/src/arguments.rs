//! Arguments that several commands share.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use skyhop_mobility::TraceReport;
use skyhop_routing::Registry;
use skyhop_scenario::{Routing, Scenario, Source, ValidationError};
use skyhop_sim::{Engine, RunError};

use crate::error::CliError;

/// A scenario file, and changes to it.
#[derive(Args)]
pub(crate) struct ScenarioArgs {
    /// The scenario, a TOML file
    pub file: PathBuf,
    /// Changes a key of the scenario, such as radio.range=300 or nodes.0.count=80
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    pub set: Vec<(String, String)>,
}

impl ScenarioArgs {
    pub fn read_source(&self) -> Result<Source, CliError> {
        let mut source = Source::read(&self.file)?;
        source.overrides.clone_from(&self.set);
        Ok(source)
    }

    pub fn load(&self, registry: &Registry) -> Result<Scenario, CliError> {
        let scenario = Scenario::load(self.read_source()?, registry)?;
        print_trace_notes(
            scenario
                .groups
                .iter()
                .filter_map(|group| group.movement.report()),
        );
        Ok(scenario)
    }
}

/// Prints the cleaning steps and assumptions of each trace to standard error.
pub(crate) fn print_trace_notes<'a>(reports: impl IntoIterator<Item = &'a TraceReport>) {
    reports
        .into_iter()
        .flat_map(TraceReport::format_diagnostics)
        .for_each(print_note);
}

/// Prints a note to standard error.
pub(crate) fn print_note(note: impl std::fmt::Display) {
    // A failed write to standard error is not fatal.
    let _ = writeln!(io::stderr(), "note: {note}");
}

pub(crate) fn parse_override(text: &str) -> Result<(String, String), String> {
    let (key, value) = text
        .split_once('=')
        .ok_or("write KEY=VALUE, such as radio.range=300")?;
    Ok((key.trim().into(), value.trim().into()))
}

/// Returns the path of `scenario` and of each file that it reads.
pub(crate) fn list_input_files(scenario: &Scenario) -> Vec<PathBuf> {
    let mut files = scenario.list_input_files();
    files.push(scenario.document.source().path.clone());
    files
}

/// Returns the canonical names of the `requested` protocols, or else of the scenario's.
/// Rejects an override that none of them would read.
pub(crate) fn resolve_protocols(
    requested: &[String],
    scenario: &Scenario,
    engine: Engine,
    registry: &Registry,
) -> Result<Vec<&'static str>, CliError> {
    let document = &scenario.document;
    let names = requested
        .iter()
        .map(|name| engine.check_protocol(registry, name));
    let mut names = names.collect::<Result<Vec<_>, _>>()?;
    if names.is_empty() {
        names.push(match engine.check_protocol(registry, &scenario.protocol) {
            Err(RunError::Protocol(error)) => {
                Err(document.locate_error(ValidationError::new("protocol", error)))?
            }
            checked => checked?,
        });
    }
    for (key, _) in &document.source().overrides {
        Routing::check_effect(key, &names, registry)
            .map_err(|error| document.locate_error(error))?;
    }
    scenario
        .list_warnings(&names, registry)
        .into_iter()
        .for_each(print_note);
    Ok(names)
}

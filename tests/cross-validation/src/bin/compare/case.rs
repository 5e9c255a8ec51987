//! One protocol in one case of a study file, as arguments of `skyhop`.

use std::path::Path;
use std::process::{Command, Stdio};

use skyhop::scenario::{Document, Source};
use skyhop::sim::Engine;
use skyhop_study::{Overrides, Plan};

use crate::Result;

pub struct Case {
    file: String,
    pub label: String,
    pub protocol: String,
    /// The study's number of seeds.
    pub seeds: usize,
    overrides: Overrides,
}

impl Case {
    pub fn read_all(files: &[String]) -> Result<Vec<Self>> {
        let mut cases = Vec::new();
        for file in files {
            let document = Document::parse(Source::read(file.as_ref())?)?;
            let plan = Plan::read(&document).map_err(|error| document.locate_error(error))?;
            for point in plan.iter_points() {
                cases.extend(point.iter_cells().map(|(_, variant)| Self {
                    file: file.clone(),
                    label: point.case.label.clone(),
                    protocol: variant.protocol.clone(),
                    seeds: plan.seed_count() as usize,
                    overrides: point.list_overrides(variant),
                }));
            }
        }
        Ok(cases)
    }

    /// Returns the stem of the study file's name.
    pub fn get_set_name(&self) -> String {
        let name = Path::new(&self.file).file_stem().unwrap_or_default();
        name.to_string_lossy().into()
    }

    /// Builds the command that runs `program` with `subcommand`, such as `run`, on the case's scenario.
    pub fn build_command(&self, program: &str, subcommand: &str, engine: Engine) -> Command {
        let mut command = Command::new(program);
        command.args([subcommand, &self.file, &format!("--engine={engine}")]);
        for (key, value) in &self.overrides {
            command.arg(format!("--set={key}={value}"));
        }
        command
    }
}

/// Runs `command` to completion and returns its standard output.
pub fn run_command(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", output.status).into());
    }
    Ok(output.stdout)
}

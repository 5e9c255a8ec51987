//! `skyhop train classifier`

use std::io::Write;

use clap::Args;
use skyhop_learn::classifier::{Dataset, Model};
use skyhop_routing::Registry;
use skyhop_study::OutputDirectory;

use crate::arguments::parse_override;
use crate::commands::study::RunnerArgs;
use crate::error::CliError;

/// Simulates a protocol over mobility models, speeds and ranges, and trains a model for `predict`
#[derive(Args)]
#[command(after_help = "Each seed takes 336 runs, and there are 5 by default.

Example:
  skyhop train classifier --protocol qgeo --out qgeo --seeds 3
  skyhop predict trace.csv --model qgeo/qgeo.json")]
pub(super) struct Classifier {
    /// The protocol whose delivery is predicted
    #[arg(long, short, value_name = "NAME", default_value = "aodv")]
    protocol: String,
    /// Changes a key of every run, such as nodes.0.count=100 or radio.fading=nakagami
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<(String, String)>,
    #[command(flatten)]
    runner: RunnerArgs,
}

impl Classifier {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let runner = self.runner.create_runner(registry)?;
        let protocol = runner.engine.check_protocol(registry, &self.protocol)?;
        let directory = OutputDirectory::acquire(&self.runner.out, "train classifier")?;
        let mut overrides = self.set.clone();
        overrides.extend(self.runner.get_seeds_override());
        overrides.push(("protocol".into(), protocol.into()));
        let data = Dataset::generate(&runner, &overrides, &directory)?;
        if let Some(failed) = data
            .iter_studies()
            .find(|results| results.count_failed_runs() > 0)
        {
            let (run, cause) = failed.list_failures(1)?.remove(0);
            return Err(CliError::Failed(format!(
                "no model, since runs failed: {run}: {cause}"
            )));
        }

        let seeds = data
            .iter_studies()
            .map(|results| results.plan().seed_count());
        let command = format!(
            "skyhop train classifier --protocol {protocol} --engine {} --seeds {}{}",
            runner.engine,
            seeds.max().unwrap_or(0),
            super::quoting::format_overrides(&self.set)
        );
        let model = Model::train(&data, command)?;
        let name = format!("{protocol}.json");
        directory.write(&name, model.to_text())?;
        let [training, validation, test] = model.rows;
        Ok(writeln!(
            output,
            "{training} runs for training, {validation} for validation and {test} for the test.\n\
             Right class: {}%; within one class: {}%; always the commonest class: {}%.\n\
             Model: {}",
            model.accuracy,
            model.within_one_class,
            model.majority_accuracy,
            directory.path().join(name).display()
        )?)
    }
}

//! `skyhop run`

mod packets;
mod tables;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use skyhop_metrics::{Extras, Outcome};
use skyhop_routing::Registry;
use skyhop_sim::{Engine, Run};

use crate::arguments::{ScenarioArgs, list_input_files, resolve_protocols};
use crate::error::CliError;
use crate::output::{OutputFile, OverwritePolicy};

/// Runs one seed of a scenario, for one protocol or several side by side
#[derive(Args)]
#[command(after_help = "Example:
  skyhop run swarm.toml --protocol gpsr --protocol traj-q-gpsr --set radio.fading=none")]
pub(crate) struct RunArgs {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// A protocol to run; repeat it to compare several [default: the scenario's]
    #[arg(long, short, value_name = "NAME", value_delimiter = ',')]
    protocol: Vec<String>,
    /// `native` or `ns3`
    #[arg(long, default_value_t)]
    engine: Engine,
    /// The seed of mobility, traffic and all other random draws [default: the scenario's, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Prints one JSON object per protocol, each on a line
    #[arg(long)]
    json: bool,
    /// Adds results per flow, per node and over time
    #[arg(long)]
    details: bool,
    /// Writes every packet's hops to a CSV file, with the mode and the reason for each
    #[arg(long, value_name = "FILE")]
    packets: Option<PathBuf>,
}

impl RunArgs {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let scenario = self.scenario.load(registry)?;
        let protocols = resolve_protocols(&self.protocol, &scenario, self.engine, registry)?;
        let extras = Extras {
            details: self.details,
            trail: self.packets.is_some(),
        };
        let run = Run::new(&scenario, self.seed.unwrap_or(scenario.seed));
        let simulate = |name| Ok(run.simulate(self.engine, registry, name, extras)?);
        let outcomes = protocols.into_iter().map(simulate);
        let Some(path) = &self.packets else {
            return self.print_outcomes(outcomes, output);
        };
        // Write the file first, so that a broken pipe on standard output does not lose it.
        let file = OutputFile::new(
            path,
            &list_input_files(&scenario),
            OverwritePolicy::IfHasSignature(packets::SIGNATURE),
        )?;
        let outcomes = file.write(|file| packets::write_packet_trace(outcomes, file))?;
        self.print_outcomes(outcomes.into_iter().map(Ok), output)
    }

    fn print_outcomes(
        &self,
        outcomes: impl Iterator<Item = Result<Outcome, CliError>>,
        output: &mut dyn Write,
    ) -> Result<(), CliError> {
        if !self.json {
            return Ok(tables::write_outcomes(
                &outcomes.collect::<Result<Vec<_>, _>>()?,
                output,
            )?);
        }
        for outcome in outcomes {
            serde_json::to_writer(&mut *output, &outcome?)?;
            writeln!(output)?;
            output.flush()?;
        }
        Ok(())
    }
}

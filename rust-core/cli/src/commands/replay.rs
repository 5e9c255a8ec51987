//! `skyhop replay`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use skyhop_metrics::Extras;
use skyhop_report::replay;
use skyhop_routing::Registry;
use skyhop_sim::{Engine, Run};

use crate::arguments::{ScenarioArgs, list_input_files, resolve_protocols};
use crate::error::CliError;
use crate::output::{OutputFile, OverwritePolicy};

/// Writes a page that replays one run and follows its packets hop by hop
#[derive(Args)]
#[command(after_help = "Example:
  skyhop replay examples/dense-swarm.toml --protocol gpsr --seed 3 --out replay.html")]
pub(crate) struct Replay {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// The page to write
    #[arg(long, value_name = "FILE", default_value = "replay.html")]
    out: PathBuf,
    /// The protocol [default: the scenario's]
    #[arg(long, short, value_name = "NAME")]
    protocol: Option<String>,
    /// `native` or `ns3`
    #[arg(long, default_value_t)]
    engine: Engine,
    /// The run's seed [default: the scenario's, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Keeps only the packets of this flow, counted from 0
    #[arg(long, value_name = "N")]
    flow: Option<u32>,
}

impl Replay {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let scenario = self.scenario.load(registry)?;
        let protocol =
            resolve_protocols(self.protocol.as_slice(), &scenario, self.engine, registry)?[0];
        let file = OutputFile::new(
            &self.out,
            &list_input_files(&scenario),
            OverwritePolicy::IfHasSignature(replay::GENERATOR_TAG),
        )?;
        let flows = scenario.traffic.flows;
        if self.flow.is_some_and(|flow| flow as usize >= flows) {
            let message = format!("--flow: there are {flows} flows, counted from 0");
            return Err(CliError::from_file(&self.scenario.file, message));
        }
        let run = Run::new(&scenario, self.seed.unwrap_or(scenario.seed));
        let extras = Extras {
            details: true,
            trail: true,
        };
        let title = self.scenario.file.file_stem().unwrap_or_default();
        file.write(|file| {
            let outcome = run.simulate(self.engine, registry, protocol, extras)?;
            let page = replay::render_page(&title.to_string_lossy(), &run, &outcome, self.flow);
            Ok(file.write_all(page.as_bytes())?)
        })?;
        Ok(writeln!(output, "Replay: {}", self.out.display())?)
    }
}

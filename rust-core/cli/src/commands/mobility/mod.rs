//! `skyhop mobility`

mod convert;
pub(super) mod fleet;
mod info;
mod plot;

use std::io::Write;

use clap::{Args, Subcommand};
use skyhop_routing::Registry;

pub(super) use self::fleet::{is_scenario, load_trace};
use crate::error::CliError;

/// Describes and converts the movement in a trace or a scenario
#[derive(Args)]
#[command(after_help = "Example:
  skyhop mobility info buses.csv.gz --range 250
  skyhop mobility convert swarm.toml swarm.csv")]
pub(crate) struct Mobility {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Info(info::Info),
    Convert(convert::Convert),
}

impl Mobility {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        match self.action {
            Action::Info(command) => command.execute(registry, output),
            Action::Convert(command) => command.execute(registry, output),
        }
    }
}

//! `skyhop train`

mod classifier;
mod cnn;
mod grid;
mod quoting;

use std::io::Write;

use clap::{Args, Subcommand};
use skyhop_routing::Registry;

use crate::error::CliError;

/// Trains a model for a learned protocol or for `predict`
#[derive(Args)]
#[command(after_help = "Example:
  skyhop train cnn --out weights
  skyhop train classifier --protocol qgeo --out qgeo")]
pub(crate) struct Train {
    #[command(subcommand)]
    model: Model,
}

#[derive(Subcommand)]
enum Model {
    Cnn(cnn::Cnn),
    Grid(grid::Grid),
    Classifier(classifier::Classifier),
}

impl Train {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        match self.model {
            Model::Grid(command) => command.execute(registry, output),
            Model::Cnn(command) => command.execute(registry, output),
            Model::Classifier(command) => command.execute(registry, output),
        }
    }
}

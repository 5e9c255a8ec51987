//! `skyhop init`

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Args;

use crate::error::CliError;

const TEMPLATE: &str = include_str!("init.toml");

/// Writes a commented scenario to start from
#[derive(Args)]
#[command(after_help = "Example:
  skyhop init swarm.toml")]
pub(crate) struct Init {
    /// The new file
    #[arg(default_value = "scenario.toml")]
    file: PathBuf,
}

impl Init {
    pub fn execute(self, output: &mut dyn Write) -> Result<(), CliError> {
        let written =
            File::create_new(&self.file).and_then(|mut file| file.write_all(TEMPLATE.as_bytes()));
        written.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => {
                CliError::from_file(&self.file, "exists already; name another file")
            }
            _ => CliError::from_file(&self.file, error),
        })?;
        let file = self.file.display();
        Ok(writeln!(output, "Wrote {file}. Try `skyhop run {file}`.")?)
    }
}

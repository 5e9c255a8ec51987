//! `skyhop examples`

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use clap::Args;

use crate::arguments::print_note;
use crate::error::CliError;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../examples/", $name)))),*]
    };
}

/// Each file's name and text.
const EXAMPLES: &[(&str, &str)] = embed![
    "ablation.toml",
    "bus-lines.toml",
    "city-buses.toml",
    "compare.toml",
    "dense-swarm.toml",
    "formations.toml",
    "groups.toml",
    "link-layer.toml",
    "protocols.toml",
    "sparse-swarm.toml",
];

/// Writes the example scenarios and studies that the manual uses
#[derive(Args)]
#[command(after_help = "Example:
  skyhop examples
  skyhop run examples/dense-swarm.toml")]
pub(crate) struct Examples {
    /// The directory; files that are there already are kept
    #[arg(default_value = "examples")]
    directory: PathBuf,
}

impl Examples {
    pub fn execute(self, output: &mut dyn Write) -> Result<(), CliError> {
        fs::create_dir_all(&self.directory)
            .map_err(|error| CliError::from_file(&self.directory, error))?;
        for (name, text) in EXAMPLES {
            let path = self.directory.join(name);
            match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                Ok(()) => writeln!(output, "{}", path.display())?,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    print_note(format_args!("kept {}, which exists", path.display()));
                }
                Err(error) => return Err(CliError::from_file(&path, error)),
            }
        }
        Ok(())
    }
}

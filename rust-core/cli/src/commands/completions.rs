//! `skyhop completions`

use std::io::Write;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::error::CliError;

/// Prints a script that makes a shell complete these commands
#[derive(Args)]
#[command(after_help = "Example:
  mkdir -p ~/.local/share/bash-completion/completions
  skyhop completions bash > ~/.local/share/bash-completion/completions/skyhop")]
pub(crate) struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn execute(self, root: &Command, output: &mut dyn Write) -> Result<(), CliError> {
        // The generator would offer hidden commands too.
        let shown = root
            .get_subcommands()
            .filter(|command| !command.is_hide_set());
        let mut program = Command::new("skyhop")
            .version(env!("CARGO_PKG_VERSION"))
            .subcommands(shown.cloned());
        // The generator panics if it cannot write, as on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "skyhop", &mut script);
        Ok(output.write_all(&script)?)
    }
}

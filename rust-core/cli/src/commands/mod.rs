//! One module per command.

mod completions;
mod examples;
mod init;
mod mobility;
mod predict;
mod protocols;
mod replay;
mod reproduce;
mod run;
mod study;
mod train;
mod tune;

use std::io::Write;

use clap::Subcommand;
use skyhop_routing::Registry;

use crate::error::CliError;

#[derive(Subcommand)]
pub(crate) enum Command {
    Init(init::Init),
    Examples(examples::Examples),
    Run(run::RunArgs),
    Study(study::StudyArgs),
    Report(study::Report),
    Replay(replay::Replay),
    Tune(tune::Tune),
    Reproduce(reproduce::Reproduce),
    #[command(name = study::WORKER_COMMAND, hide = true)]
    Worker(study::Worker),
    #[command(name = study::TASK_COMMAND, hide = true)]
    Task(study::Task),
    Train(train::Train),
    Predict(predict::Predict),
    Mobility(mobility::Mobility),
    Protocols(protocols::Protocols),
    Completions(completions::Completions),
}

impl Command {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        match self {
            Self::Init(command) => command.execute(output),
            Self::Examples(command) => command.execute(output),
            Self::Run(command) => command.execute(registry, output),
            Self::Study(command) => command.execute(registry, output),
            Self::Report(command) => command.execute(output),
            Self::Replay(command) => command.execute(registry, output),
            Self::Tune(command) => command.execute(registry, output),
            Self::Reproduce(command) => command.execute(registry, output),
            Self::Worker(command) => Ok(command.execute(registry)?),
            Self::Task(command) => command.execute(),
            Self::Train(command) => command.execute(registry, output),
            Self::Predict(command) => command.execute(registry, output),
            Self::Mobility(command) => command.execute(registry, output),
            Self::Protocols(command) => command.execute(registry, output),
            Self::Completions(command) => {
                let root = Self::augment_subcommands(clap::Command::new("skyhop"));
                command.execute(&root, output)
            }
        }
    }
}

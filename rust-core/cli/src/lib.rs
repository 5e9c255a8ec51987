//! Skyhop's command line as a library, so that a program with protocols of its own gets every
//! command; and the crates beneath it, for use from Rust.
//!
//! ```
//! use skyhop::routing::Registry;
//! use skyhop::scenario::{Scenario, Source};
//! use skyhop::sim::{Engine, Run};
//!
//! let text = "
//!     duration = 20
//!     nodes = [{ positions = [[0, 0], [200, 0], [400, 0]] }]
//!     radio.fading = 'none'
//!     traffic.pairs = [[0, 2]]
//! ";
//! let registry = Registry::standard();
//! let scenario = Scenario::load(Source::new("chain.toml", text), &registry)?;
//! let run = Run::new(&scenario, 1);
//! let outcome = run.simulate(Engine::Native, &registry, "gpsr", Default::default())?;
//! assert_eq!(outcome.mean_hops, Some(2.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod commands;
mod error;
mod output;
mod table;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::Parser;
use skyhop_routing::Registry;
pub use {
    skyhop_learn as learn, skyhop_metrics as metrics, skyhop_mobility as mobility,
    skyhop_papers as papers, skyhop_radio as radio, skyhop_report as report,
    skyhop_routing as routing, skyhop_scenario as scenario,
};

/// Studies, with their plots, reports and reproductions.
pub mod study {
    pub use skyhop_papers as reproduce;
    pub use skyhop_report::{Estimate, plot};
    pub use skyhop_study::*;

    /// A study's HTML report.
    pub mod report {
        pub use skyhop_report::format_estimate;
        pub use skyhop_study::report::*;
    }
}

/// The engines, and what a run returns.
pub mod sim {
    pub use skyhop_metrics::{self as record, Outcome, Recorder};
    pub use skyhop_sim::*;
}

use self::commands::Command;
use self::error::CliError;

/// Routing protocols for drone swarms and vehicle fleets, on ns-3 and a fast native engine.
#[derive(Parser)]
#[command(
    name = "skyhop",
    version,
    after_help = "Example:
  skyhop init swarm.toml
  skyhop run swarm.toml --protocol gpsr --protocol traj-q-gpsr"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Runs the command line with the protocols of `registry`.
///
/// The exit code is 2 for bad input and 1 for any other failure.
pub fn main(registry: &Registry) -> ExitCode {
    let mut output = BufWriter::new(io::stdout());
    let command = Cli::parse().command;
    let handler_result = skyhop_study::clean_up_on_interrupt();
    let result = handler_result
        .map_err(|error| CliError::Failed(format!("cannot install the SIGINT handler: {error}")))
        .and_then(|()| command.execute(registry, &mut output));
    let flushed = output.flush();
    match result.and_then(|()| Ok(flushed?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(),
    }
}

//! Skyhop's ns-3 engine. It needs the feature `engine` and an installed ns-3.
//!
//! ns-3 is a process-wide singleton and is slow to load, so the engine is a program of its own,
//! which the command line starts for each run. Name it after your command with `-ns3` at the end:
//!
//! ```ignore
//! fn main() -> std::process::ExitCode {
//!     skyhop_ns3::main(&skyhop_routing::Registry::standard())
//! }
//! ```

#![cfg(feature = "engine")]

mod bridge;
mod runner;
mod session;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use skyhop_metrics::Outcome;
use skyhop_routing::Registry;
use skyhop_scenario::Scenario;
use skyhop_sim::{Job, Run, RunError};

// The module's attributes for protocols' parameters come from here. The engine sets none of them.
skyhop_ffi::export_registry!(skyhop_module_registry, Registry::standard());

/// Runs the [`Job`] on standard input with the protocols of `registry`, and writes its [`Outcome`]
/// to standard output, both as JSON.
///
/// The exit code is 2 for bad input and 1 for any other failure.
pub fn main(registry: &Registry) -> ExitCode {
    // A run takes long, and its outcome has no reader once the parent has exited.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::TERM));
    let written = read_job()
        .and_then(|job| run_job(job, registry))
        .and_then(|outcome| {
            let output = io::BufWriter::new(io::stdout());
            Ok(serde_json::to_writer(output, &outcome).map_err(io::Error::from)?)
        });
    match written {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(if error.is_bad_input() { 2 } else { 1 })
        }
    }
}

fn read_job() -> Result<Job, RunError> {
    let usage = "this is the ns-3 engine, which `skyhop run FILE --engine ns3` starts";
    if io::stdin().is_terminal() || std::env::args_os().len() > 1 {
        return Err(RunError::Refused(usage.into()));
    }
    serde_json::from_reader(io::stdin().lock())
        .map_err(|error| RunError::Refused(format!("{usage}; its input is not a job: {error}")))
}

fn run_job(job: Job, registry: &Registry) -> Result<Outcome, RunError> {
    let scenario = Scenario::load(job.source, registry)?;
    let run = Run::new(&scenario, job.seed);
    let protocol = if skyhop_sim::NS3_PROTOCOLS.contains(&job.protocol.as_str()) {
        None
    } else {
        let entry = registry.find(&job.protocol)?;
        Some(scenario.build_protocol(entry, &run.world.environment)?)
    };
    let recorder = runner::simulate(
        &run,
        &job.protocol,
        protocol,
        run.create_recorder(job.extras),
    )?;
    Ok(run.compute_outcome(recorder, &job.protocol, "ns3"))
}

//! A worker process.
//!
//! Runs are executed in child processes, so that a crash fails only one run.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};

use rustix::process::{Signal, getpid, kill_process_group};
use serde::de::DeserializeOwned;
use skyhop_metrics::{Extras, Outcome};
use skyhop_routing::Registry;
use skyhop_scenario::Scenario;
use skyhop_sim::{Engine, Run};

use super::messages::{RESPONSE_MARKER, Task, WorkerSetup};
use super::script;
use crate::manifest::Backend;
use crate::record::Record;

/// Executes tasks from the parent process until it closes standard input.
///
/// # Errors
/// If a message is malformed or the parent has closed standard output.
pub fn run_worker(registry: &Registry) -> io::Result<()> {
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.to_string().replace('\n', " ");
        // If the parent has exited, the error cannot be reported.
        let _ = send_response(0, 0, Err(cause));
        std::process::exit(1);
    }));
    let reader = MessageReader::open();
    let Some(WorkerSetup { source, backend }) = reader.receive()? else {
        return Ok(());
    };
    let mut next_task: Option<Task> = reader.receive()?;
    while let Some(task) = next_task {
        next_task = match &backend {
            Backend::Script { path, .. } => {
                reader.respond_and_receive(&task, script::run_script(path, &task))?
            }
            Backend::Engine(engine) => {
                let mut source = source.clone();
                source.overrides.clone_from(&task.overrides);
                match Scenario::load(source, registry) {
                    Ok(scenario) => {
                        run_scenario_tasks(&scenario, *engine, registry, &reader, task)?
                    }
                    Err(error) => reader.respond_and_receive(
                        &task,
                        Err(format!("{}: {}", error.location, error.message)),
                    )?,
                }
            }
        };
    }
    Ok(())
}

/// Executes tasks while they use `scenario`, generating a world only for a new seed. Returns the
/// first task of another scenario.
fn run_scenario_tasks(
    scenario: &Scenario,
    engine: Engine,
    registry: &Registry,
    reader: &MessageReader,
    mut task: Task,
) -> io::Result<Option<Task>> {
    let extras = Extras {
        details: true,
        ..Extras::default()
    };
    let mut run = Run::new(scenario, task.seed);
    loop {
        let outcome = run.simulate(engine, registry, &task.protocol, extras);
        match reader.respond_and_receive(&task, outcome.map_err(|error| error.to_string()))? {
            Some(next_task) if next_task.overrides == task.overrides => task = next_task,
            other => return Ok(other),
        }
        if task.seed != run.world.seed() {
            run = Run::new(scenario, task.seed);
        }
    }
}

type RunResult = Result<Outcome, String>;

fn send_response(cell: usize, seed: u64, result: RunResult) -> io::Result<()> {
    let mut line = vec![RESPONSE_MARKER];
    serde_json::to_writer(&mut line, &Record::new(cell, seed, result))?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

/// The lines that the parent writes to standard input.
struct MessageReader(Receiver<String>);

impl MessageReader {
    /// Standard input closes when the parent exits for any reason, and when a run times out. A
    /// thread waits for that and terminates the process group, including a hung run and its child
    /// processes.
    fn open() -> Self {
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            for line in io::stdin().lines().map_while(io::Result::ok) {
                let _ = sender.send(line);
            }
            // A manually started worker leads no process group, and exits after its last message.
            let _ = kill_process_group(getpid(), Signal::TERM);
        });
        Self(lines)
    }

    fn receive<T: DeserializeOwned>(&self) -> io::Result<Option<T>> {
        let line = self.0.recv().ok();
        Ok(line.map(|line| serde_json::from_str(&line)).transpose()?)
    }

    /// Sends the result of `task` and waits for the next task.
    fn respond_and_receive(&self, task: &Task, result: RunResult) -> io::Result<Option<Task>> {
        send_response(task.cell, task.seed, result)?;
        self.receive()
    }
}

//! The parent's handle to a worker process.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;

use super::launcher::WorkerLauncher;
use super::messages::{RESPONSE_MARKER, Task, WorkerSetup};
use crate::error::{PathContext, Result};
use crate::record::Record;

/// A running worker. It leads a process group, which it terminates when its standard input closes.
pub(super) struct Worker {
    child: Child,
    responses: Receiver<Record>,
}

impl Worker {
    pub fn start(launcher: &WorkerLauncher, setup: &WorkerSetup) -> Result<Self> {
        let program = launcher.get_program();
        let mut command = launcher.build_worker_command()?;
        command.process_group(0);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_path(program)?;
        let output = child.stdout.take().expect("stdout is piped");
        let (sender, responses) = mpsc::channel();
        let mut worker = Self { child, responses };
        let read_output = move || forward_output(output, &sender);
        std::thread::Builder::new()
            .spawn(read_output)
            .with_path(program)?;
        worker.send_message(setup).with_path(program)?;
        Ok(worker)
    }

    fn send_message(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let input = self.child.stdin.as_mut();
        input.ok_or(io::ErrorKind::BrokenPipe)?.write_all(&line)
    }

    /// Executes `task` within `timeout`. After a failed run the worker must not be reused.
    pub fn run_task(&mut self, task: &Task, timeout: Duration) -> Record {
        // A failed write means that the worker has exited, which `recv_timeout` reports.
        let _ = self.send_message(task);
        let record = self
            .responses
            .recv_timeout(timeout)
            .unwrap_or_else(|error| {
                let cause = match error {
                    RecvTimeoutError::Timeout => format!(
                        "it was stopped after {} s; `study.timeout` allows more",
                        timeout.as_secs_f64()
                    ),
                    RecvTimeoutError::Disconnected => {
                        format!("its process ended with {}", self.reap_process())
                    }
                };
                Record::new(0, 0, Err(cause))
            });
        Record {
            cell: task.cell,
            seed: task.seed,
            ..record
        }
    }

    /// Terminates the process group of a crashed worker, which could not do so itself, and returns
    /// its exit status as text.
    fn reap_process(&mut self) -> String {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::TERM);
        let status = self.child.wait();
        status.map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // `wait` closes the worker's standard input first.
        let _ = self.child.wait();
    }
}

/// Sends a worker's responses to `responses` until it exits, and copies its other output to
/// standard error.
fn forward_output(output: ChildStdout, responses: &Sender<Record>) -> Option<()> {
    for line in BufReader::new(output).split(b'\n') {
        let mut line = line.ok()?;
        line.push(b'\n');
        let mut parts = line.splitn(2, |&byte| byte == RESPONSE_MARKER);
        // A closed standard error must not fail a run.
        let _ = io::stderr().write_all(parts.next()?);
        if let Some(response) = parts.next() {
            responses
                .send(serde_json::from_slice(response).ok()?)
                .ok()?;
        }
    }
    None
}

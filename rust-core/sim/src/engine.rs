//! The choice between the two engines.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::str::FromStr;
use std::{env, fmt, io};

use serde::{Deserialize, Serialize};
use skyhop_metrics::{Extras, Outcome};
use skyhop_routing::{ConfigError, Registry, find_nearest_name};
use skyhop_scenario::{ScenarioError, Source};

/// ns-3's own protocols, which only its engine can run.
pub const NS3_PROTOCOLS: [&str; 4] = ["ns3-aodv", "ns3-olsr", "ns3-dsdv", "ns3-dsr"];

/// The simulator that runs a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// Skyhop's own, in this process.
    #[default]
    Native,
    /// ns-3, in a child process: the program beside this one whose name ends in `-ns3`.
    Ns3,
}

/// The input of the ns-3 engine's program, as JSON on its standard input. The program writes an
/// [`Outcome`] to its standard output, or a message to its standard error, with exit code 2 for
/// bad input.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    /// The scenario.
    pub source: Source,
    /// The protocol's name, in lower case.
    pub protocol: String,
    /// The seed.
    pub seed: u64,
    /// The recording options.
    pub extras: Extras,
}

/// The reason that a run has no outcome.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The protocol is unknown.
    #[error(transparent)]
    Protocol(#[from] ConfigError),
    /// The protocol rejected the scenario.
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    /// One of ns-3's own protocols was requested on the native engine.
    #[error("`{0}` is ns-3's own C++ code, which the native engine cannot run; add `--engine ns3`")]
    NeedsNs3(String),
    /// The ns-3 engine's program does not exist.
    #[error(
        "the ns-3 engine is not built: there is no {}. Install ns-3 (Debian 12: `apt install \
         libns3-dev libgsl-dev libsqlite3-dev libxml2-dev cmake g++`), then build with \
         `cargo build --release --features ns3`, or add `--features ns3` to `cargo install`",
        .0.display()
    )]
    NoNs3(PathBuf),
    /// The ns-3 engine rejected the scenario.
    #[error("{0}")]
    Refused(String),
    /// The ns-3 engine failed.
    #[error("the ns-3 engine failed: {0}")]
    Failed(String),
}

impl RunError {
    /// Returns whether the cause is the user's input, rather than the program or the machine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Failed(_))
    }
}

impl From<io::Error> for RunError {
    fn from(error: io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Engine {
    /// Checks that this engine is installed.
    ///
    /// # Errors
    /// Explains how to install it.
    pub fn check_installed(self) -> Result<(), RunError> {
        match self {
            Self::Native => Ok(()),
            Self::Ns3 => find_ns3_program().map(drop),
        }
    }

    /// Checks that this engine is installed and can run `protocol`, and returns the
    /// protocol's canonical name.
    ///
    /// # Errors
    /// States the reason if it cannot.
    pub fn check_protocol(
        self,
        registry: &Registry,
        protocol: &str,
    ) -> Result<&'static str, RunError> {
        let names = || {
            registry
                .entries()
                .iter()
                .map(|entry| entry.name)
                .chain(NS3_PROTOCOLS)
        };
        let name = names().find(|name| name.eq_ignore_ascii_case(protocol.trim()));
        let name = name.ok_or_else(|| ConfigError::UnknownProtocol {
            name: protocol.into(),
            nearest: find_nearest_name(protocol, names())
                .unwrap_or_default()
                .into(),
        })?;
        match self {
            Self::Native if NS3_PROTOCOLS.contains(&name) => Err(RunError::NeedsNs3(name.into())),
            Self::Native => Ok(name),
            Self::Ns3 => find_ns3_program().map(|_| name),
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Native => "native",
            Self::Ns3 => "ns3",
        })
    }
}

impl FromStr for Engine {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().to_lowercase().as_str() {
            "native" => Ok(Self::Native),
            "ns3" | "ns-3" => Ok(Self::Ns3),
            _ => Err(format!("the engines are `native` and `ns3`, not `{text}`")),
        }
    }
}

fn find_ns3_program() -> Result<PathBuf, RunError> {
    let mut program = env::current_exe()?.into_os_string();
    program.push("-ns3");
    let program = PathBuf::from(program);
    if program.is_file() {
        Ok(program)
    } else {
        Err(RunError::NoNs3(program))
    }
}

/// ns-3 is a process-wide singleton, so each of its runs has a process of its own.
pub(crate) fn run_on_ns3(job: &Job) -> Result<Outcome, RunError> {
    let job = serde_json::to_vec(job).map_err(io::Error::from)?;
    let mut child = Command::new(find_ns3_program()?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // If the child exits early, its own message is more useful than the broken pipe.
    let written = child.stdin.take().map(|mut input| input.write_all(&job));
    let output = child.wait_with_output()?;
    let message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    match output.status.code() {
        Some(0) => written.transpose()?,
        Some(2) => return Err(RunError::Refused(message)),
        _ => return Err(RunError::Failed(format!("{}\n{message}", output.status))),
    };
    Ok(serde_json::from_slice(&output.stdout).map_err(io::Error::from)?)
}

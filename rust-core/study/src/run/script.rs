//! Execution of one run by a user's ns-3 script.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use skyhop_metrics::Outcome;

use super::messages::Task;
use crate::plan::SCRIPT_PROTOCOL_NAME;
use crate::temp_files::TempPath;
use crate::toml_values::format_unquoted;

/// The number of final standard error lines that are stored for a failed script.
const STDERR_TAIL_LINES: usize = 3;

pub(super) fn run_script(script: &Path, task: &Task) -> Result<Outcome, String> {
    let temp_directory = TempPath::create_directory().map_err(|error| error.to_string())?;
    let outcome_path = temp_directory.path().join("outcome.json");
    let mut command = Command::new(script);
    command.arg(format!("--RngRun={}", task.seed));
    command.arg(format!("--outcome={}", outcome_path.display()));
    if task.protocol != SCRIPT_PROTOCOL_NAME {
        command.arg(format!("--protocol={}", task.protocol));
    }
    for (key, text) in &task.overrides {
        let value = text
            .parse()
            .map_or(text.clone(), |value| format_unquoted(&value));
        command.arg(format!("--{key}={value}"));
    }
    let output = command.stdin(Stdio::null()).stdout(Stdio::null()).output();
    let output = output.map_err(|error| format!("the script cannot be started: {error}"))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        let lines: Vec<_> = stderr.trim().lines().collect();
        let tail = lines[lines.len().saturating_sub(STDERR_TAIL_LINES)..].join(" ");
        return Err(format!(
            "the script ended with {}: {tail:.500}",
            output.status
        ));
    }
    let json =
        fs::read(&outcome_path).map_err(|_| "the script wrote nothing to its --outcome file")?;
    let outcome: Outcome =
        serde_json::from_slice(&json).map_err(|error| format!("the script's outcome: {error}"))?;
    // If all runs used one seed, the confidence intervals would have zero width.
    if outcome.seed != task.seed {
        let seed = outcome.seed;
        return Err(format!(
            "the script ran with seed {seed}; it must not override RngRun"
        ));
    }
    Ok(outcome)
}

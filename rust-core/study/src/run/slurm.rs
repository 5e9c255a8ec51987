//! Distribution of runs over a cluster, as a Slurm job array.
//!
//! Each task of the array executes its partition of the missing runs and writes its own journal
//! file, so tasks share only the output directory.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use indicatif::ProgressBar;

use super::launcher::WorkerLauncher;
use super::{build_check, pool};
use crate::error::{PathContext, Result, StudyError};
use crate::journal::{Pass, Status};
use crate::results::Results;
use crate::study::Study;

/// The default array size.
const DEFAULT_TASK_COUNT: usize = 100;

/// The number of consecutive submissions without a new successful run after which the study stops.
const MAX_IDLE_SUBMISSIONS: u32 = 2;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Returns the array size for `jobs`, within the cluster's limit.
pub(super) fn get_task_count(jobs: Option<NonZeroUsize>) -> usize {
    let requested = jobs.map_or(DEFAULT_TASK_COUNT, usize::from);
    // Without `scontrol` the limit is unknown, and `sbatch` reports an array that exceeds it.
    let output = Command::new("scontrol").args(["show", "config"]).output();
    let config = output.map(|output| output.stdout).unwrap_or_default();
    match parse_array_limit(&String::from_utf8_lossy(&config)) {
        Some(limit) if (1..requested).contains(&limit) => {
            eprintln!("note: Slurm limits a job array to {limit} tasks, which share all the runs");
            limit
        }
        _ => requested,
    }
}

/// Returns the lower of `MaxArraySize` and `max_array_tasks` in the output of `scontrol show
/// config`.
fn parse_array_limit(config: &str) -> Option<usize> {
    let parse_limit = |key: &str| {
        let (_, rest) = config.split_once(key)?;
        let value = rest.trim_start_matches([' ', '=']);
        value.split([',', ' ', '\n']).next()?.parse().ok()
    };
    let limits = ["MaxArraySize", "max_array_tasks"].into_iter();
    limits.filter_map(parse_limit).min()
}

/// Returns the index of the task that executes a run.
fn get_task_index(results: &Results, cell: usize, seed: u64, task_count: usize) -> usize {
    let plan = results.plan();
    ((cell as u64 * plan.seed_count() + (seed - plan.seeds.start)) % task_count as u64) as usize
}

/// Executes the missing runs in the output directory `path` that belong to task `task_index` of
/// `task_count`, on `jobs` workers.
///
/// # Errors
/// If the directory cannot be read or written, or was submitted by another build.
pub fn run_slurm_task(
    launcher: &WorkerLauncher,
    path: &Path,
    pass: Pass,
    task_index: usize,
    task_count: usize,
    jobs: usize,
) -> Result<()> {
    let results = Results::open(path)?;
    if !build_check::is_recorded_build(path, launcher) {
        return Err(StudyError::from_rejected_path(
            path,
            "was submitted by another build of skyhop",
        ));
    }
    let is_pending = pass.select_runs_below(Status::Succeeded, &results);
    let is_selected = |cell, seed| {
        get_task_index(&results, cell, seed, task_count) == task_index && is_pending(cell, seed)
    };
    let mut writer = results.get_journal(pass).create_writer()?;
    let store_record = |record| writer.append(&record);
    pool::execute_runs(
        launcher,
        &pass.create_worker_setup(&results),
        results.plan(),
        &is_selected,
        jobs,
        store_record,
    )
}

/// Submits the missing runs, and resubmits those of tasks that were cancelled or timed out.
pub(super) fn run_job_array(
    launcher: &WorkerLauncher,
    study: &mut Study,
    pass: Pass,
    task_count: usize,
    options: &[String],
    progress: &ProgressBar,
) -> Result<()> {
    let script = write_script(launcher, study, pass, task_count)?;
    let count_successes = |study: &Study| {
        study
            .results
            .get_journal(pass)
            .count_runs(Status::Succeeded)
    };
    let (initial_count, mut idle_submissions) = (count_successes(study), 0);
    let mut array = list_unfinished_tasks(&study.results, pass, Status::Succeeded, task_count);
    while !array.is_empty() && idle_submissions < MAX_IDLE_SUBMISSIONS {
        let previous_count = count_successes(study);
        let mut sbatch = submit_array(&script, &array, options)?;
        let stderr = BufReader::new(sbatch.stderr.take().expect("stderr is piped"));
        let stderr_relay = std::thread::spawn(move || {
            let lines = stderr.split(b'\n').map_while(std::io::Result::ok);
            let lines = lines.inspect(|line| eprintln!("{}", String::from_utf8_lossy(line)));
            lines.count()
        });
        while sbatch.try_wait().with_path(&script)?.is_none() {
            std::thread::sleep(POLL_INTERVAL);
            study.results.get_journal_mut(pass).refresh()?;
            progress.set_position(count_successes(study) - initial_count);
        }
        let output = sbatch.wait_with_output().with_path(&script)?;
        let error_line_count = stderr_relay.join().expect("the relay does not panic");
        study.results.get_journal_mut(pass).refresh()?;
        // `--quiet` suppresses the job ID, and a failed task also causes a non-zero exit code.
        let has_started = !output.stdout.is_empty() || count_successes(study) > previous_count;
        if !has_started && !output.status.success() && error_line_count > 0 {
            let reason = "sbatch refused the job; give its options with --sbatch";
            return Err(StudyError::from_rejected_path(&script, reason));
        }
        idle_submissions = if count_successes(study) > previous_count {
            0
        } else {
            idle_submissions + 1
        };
        // A task's last run may have failed only because the task was terminated.
        let min_status = if output.status.success() {
            Status::Failed
        } else {
            Status::Succeeded
        };
        array = list_unfinished_tasks(&study.results, pass, min_status, task_count);
    }
    if list_unfinished_tasks(&study.results, pass, Status::Failed, task_count).is_empty() {
        return Ok(());
    }
    let reason = "Slurm's tasks keep ending without results; their logs are here";
    Err(std::io::Error::other(reason)).with_path(script.parent().unwrap_or(&script))
}

/// Returns the indices of the tasks that have a run with a status below `min_status`.
fn list_unfinished_tasks(
    results: &Results,
    pass: Pass,
    min_status: Status,
    task_count: usize,
) -> BTreeSet<usize> {
    let (plan, is_pending) = (results.plan(), pass.select_runs_below(min_status, results));
    let runs =
        (0..plan.cell_count()).flat_map(|cell| plan.seeds.clone().map(move |seed| (cell, seed)));
    let runs = runs.filter(|&(cell, seed)| is_pending(cell, seed));
    runs.map(|(cell, seed)| get_task_index(results, cell, seed, task_count))
        .collect()
}

fn write_script(
    launcher: &WorkerLauncher,
    study: &Study,
    pass: Pass,
    task_count: usize,
) -> Result<std::path::PathBuf> {
    const SCRIPT: &str = "slurm/task.sh";
    let directory = study.results.path();
    let command = launcher.format_task_command(directory)?;
    let flag = if pass == Pass::CrossCheck {
        " --cross-check"
    } else {
        ""
    };
    // These variables determine results, so they must reach a task under any `--export`.
    let mut exports = String::new();
    for name in build_check::NS3_VARIABLES {
        exports += &match std::env::var(name) {
            Ok(value) => {
                let value = shlex::try_quote(&value).expect("a variable holds no NUL");
                format!("export {name}={value}\n")
            }
            Err(_) => format!("unset {name}\n"),
        };
    }
    let text = format!(
        "#!/bin/sh\n#SBATCH --job-name=skyhop\n{exports}\
         exec {command} \"$SLURM_ARRAY_TASK_ID\" {task_count} \"${{SLURM_CPUS_ON_NODE:-1}}\"{flag}\n"
    );
    study.output_directory.write(SCRIPT, text)?;
    Ok(directory.join(SCRIPT))
}

/// Starts an `sbatch` that prints the job ID and exits when all tasks have ended.
fn submit_array(
    script: &Path,
    array: &BTreeSet<usize>,
    options: &[String],
) -> Result<std::process::Child> {
    let indices = Vec::from_iter(array.iter().copied());
    let ranges = indices.chunk_by(|a, b| a + 1 == *b);
    let array =
        Vec::from_iter(ranges.map(|range| format!("{}-{}", range[0], range[range.len() - 1])));
    let log_directory = script
        .with_file_name("")
        .to_string_lossy()
        .replace('%', "%%");
    let mut command = Command::new("sbatch");
    command
        .arg(format!("--output={log_directory}%A_%a.log"))
        .args(options);
    command.args([
        "--wait",
        "--parsable",
        &format!("--array={}", array.join(",")),
    ]);
    let child = command
        .arg(script)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    child.map_err(|error| StudyError::Rejected(format!("--slurm needs sbatch: {error}")))
}

#[cfg(test)]
mod tests {
    use super::parse_array_limit;

    #[test]
    fn array_limit_is_the_lower_of_both_settings() {
        let size = "MaxArraySize            = 1001\n";
        let parameters = "SchedulerParameters     = max_array_tasks=50,sched_interval=1\n";
        assert_eq!(parse_array_limit(size), Some(1001));
        assert_eq!(parse_array_limit(&[size, parameters].concat()), Some(50));
        assert_eq!(parse_array_limit(""), None);
    }
}

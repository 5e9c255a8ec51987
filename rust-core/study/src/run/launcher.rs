//! How worker processes and Slurm tasks are started.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::error::{PathContext, Result, StudyError};

/// The command lines of worker processes and Slurm tasks.
///
/// The program must offer the same protocols as the caller, and call
/// [`clean_up_on_interrupt`](crate::clean_up_on_interrupt).
#[derive(Clone, Debug)]
pub struct WorkerLauncher {
    program: PathBuf,
    worker_arguments: Vec<String>,
    task_arguments: Vec<String>,
    /// The size and modification time of `program` when this launcher was created.
    file_version: (u64, SystemTime),
}

impl WorkerLauncher {
    /// Creates a launcher for the executable at the absolute path `program`.
    ///
    /// With `worker_arguments`, the program must call `run_worker`. With `task_arguments` followed
    /// by `DIR TASK TASKS JOBS [--cross-check]`, it must call `run_slurm_task`.
    ///
    /// # Errors
    /// If the metadata of `program` cannot be read.
    pub fn new(
        program: PathBuf,
        worker_arguments: &[&str],
        task_arguments: &[&str],
    ) -> Result<Self> {
        let to_owned = |arguments: &[&str]| arguments.iter().map(|&text| text.into()).collect();
        Ok(Self {
            file_version: read_file_version(&program)?,
            program,
            worker_arguments: to_owned(worker_arguments),
            task_arguments: to_owned(task_arguments),
        })
    }

    pub(super) fn get_program(&self) -> &Path {
        &self.program
    }

    /// Returns the command of a worker. Fails if the program has been replaced, so that one study
    /// never mixes the results of two builds.
    pub(super) fn build_worker_command(&self) -> Result<Command> {
        if read_file_version(&self.program)? != self.file_version {
            let reason = "the program changed during the study; run the command again to resume";
            return Err(std::io::Error::other(reason)).with_path(&self.program);
        }
        let mut command = Command::new(&self.program);
        command.args(&self.worker_arguments);
        Ok(command)
    }

    /// Returns the shell command of a Slurm task, up to and including its `DIR` argument.
    pub(super) fn format_task_command(&self, directory: &Path) -> Result<String> {
        let paths = [&*self.program, directory].map(Path::to_string_lossy);
        let arguments = self.task_arguments.iter().map(String::as_str);
        let words = [&*paths[0]]
            .into_iter()
            .chain(arguments)
            .chain([&*paths[1]]);
        shlex::try_join(words).map_err(|error| StudyError::from_rejected_path(directory, error))
    }

    /// Returns the program's size and modification time, which identify its build.
    pub(super) fn format_build_id(&self) -> String {
        let (size, modified) = self.file_version;
        // Whole seconds, because the nodes of a cluster may report different precisions.
        let seconds = modified
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_secs();
        format!("{size} {seconds}")
    }
}

fn read_file_version(path: &Path) -> Result<(u64, SystemTime)> {
    let metadata = fs::metadata(path).with_path(path)?;
    Ok((metadata.len(), metadata.modified().with_path(path)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_have_the_given_arguments_and_reject_a_replaced_program() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let program = file.path();
        let launcher = WorkerLauncher::new(program.into(), &["-m", "worker"], &["a task"]).unwrap();
        let command = launcher.build_worker_command().unwrap();
        assert_eq!(command.get_program(), program);
        assert_eq!(Vec::from_iter(command.get_args()), ["-m", "worker"]);
        let task_command = launcher.format_task_command("my results".as_ref()).unwrap();
        assert!(
            task_command.ends_with(" 'a task' 'my results'"),
            "{task_command}"
        );

        fs::write(program, "another build").unwrap();
        let message = launcher.build_worker_command().unwrap_err().to_string();
        assert!(message.contains("changed during the study"), "{message}");
    }
}

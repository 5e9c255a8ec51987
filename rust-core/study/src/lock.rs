//! Exclusive access to an output directory, with or without `flock`.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::process::Command;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use crate::error::{PathContext, Result, StudyError};
use crate::temp_files::TempPath;

/// The name of a PID file is this prefix, then `PID.HOST`.
const PID_FILE_PREFIX: &str = "skyhop.pid.";

const IN_USE_MESSAGE: &str = "another skyhop is working here";

/// Excludes other processes from a directory until it is dropped.
#[derive(Debug, Default)]
pub(crate) struct DirectoryLock {
    locked_files: Vec<File>,
    pid_file: Option<TempPath>,
}

impl DirectoryLock {
    /// Locks `file` of `directory`. If `flock` fails, as on Lustre mounted without it or on NFS
    /// without a lock manager, a PID file is used instead.
    pub fn lock_file(&mut self, directory: &Path, file: File) -> Result<()> {
        match file.try_lock() {
            Ok(()) => self.locked_files.push(file),
            Err(TryLockError::WouldBlock) => {
                return Err(StudyError::from_rejected_path(directory, IN_USE_MESSAGE));
            }
            Err(TryLockError::Error(_)) if self.pid_file.is_some() => {}
            Err(TryLockError::Error(_)) => self.pid_file = Some(create_pid_file(directory)?),
        }
        Ok(())
    }
}

/// Creates this process's PID file before it looks for others, so that of two concurrent processes
/// at most one succeeds. Removes the PID files of this host's dead processes.
fn create_pid_file(directory: &Path) -> Result<TempPath> {
    let own_host = get_host_name()?;
    let own_name = format!("{PID_FILE_PREFIX}{}.{own_host}", std::process::id());
    let (pid_file, _) = TempPath::create_file(directory.join(&own_name)).with_path(directory)?;
    for entry in fs::read_dir(directory).with_path(directory)? {
        let name = entry.with_path(directory)?.file_name();
        let name = name.to_string_lossy();
        let owner = name.strip_prefix(PID_FILE_PREFIX);
        let Some((pid, host)) = owner.and_then(|owner| owner.split_once('.')) else {
            continue;
        };
        if name == own_name {
            continue;
        }
        if host != own_host || is_running(pid) {
            let reason = format!(
                "{IN_USE_MESSAGE}: process {pid} on {host}. If that process has ended, delete {name}"
            );
            return Err(StudyError::from_rejected_path(directory, reason));
        }
        // A concurrent process may have removed it first.
        let _ = fs::remove_file(directory.join(&*name));
    }
    Ok(pid_file)
}

fn is_running(pid: &str) -> bool {
    let pid = pid
        .parse()
        .ok()
        .filter(|&pid| pid > 0)
        .and_then(Pid::from_raw);
    pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

fn get_host_name() -> Result<String> {
    let output = Command::new("uname").arg("-n").output();
    let name = output.with_path("uname".as_ref())?.stdout;
    Ok(String::from_utf8_lossy(&name).trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pid_file_excludes_others_unless_its_local_process_has_ended() {
        let directory = tempfile::tempdir().unwrap();
        let directory = directory.path();
        let count_files = || fs::read_dir(directory).unwrap().count();
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let get_path = |host: &str| directory.join(format!("skyhop.pid.{}.{host}", child.id()));
        let (local, remote) = (get_path(&get_host_name().unwrap()), get_path("other.host"));
        fs::write(local, "").unwrap();
        let result = create_pid_file(directory);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(result.unwrap_err().to_string().contains(IN_USE_MESSAGE));
        assert_eq!(count_files(), 1);

        drop(create_pid_file(directory).unwrap());
        assert_eq!(count_files(), 0);

        fs::write(remote, "").unwrap();
        let message = create_pid_file(directory).unwrap_err().to_string();
        assert!(message.contains("on other.host"), "{message}");
    }
}

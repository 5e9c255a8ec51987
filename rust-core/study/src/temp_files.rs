//! Temporary files and directories, which are removed even if the process is interrupted.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

static TEMP_PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn lock_temp_paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    TEMP_PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove_path(path: &Path) {
    // The path may have been renamed; other errors are not recoverable here.
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Installs a handler that removes temporary files before SIGINT or SIGTERM ends the process.
///
/// # Errors
/// If an I/O operation fails.
pub fn clean_up_on_interrupt() -> io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    let handle_signals = move || {
        for signal in &mut signals {
            // The lock is held until exit, so that no new temporary file is created.
            let paths = lock_temp_paths();
            paths.iter().for_each(|path| remove_path(path));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().spawn(handle_signals).map(drop)
}

/// A file or directory that is removed when this value is dropped.
#[derive(Debug)]
pub(crate) struct TempPath(PathBuf);

impl TempPath {
    /// Creates a directory in the system's temporary directory.
    pub fn create_directory() -> io::Result<Self> {
        let mut paths = lock_temp_paths();
        let path = tempfile::tempdir()?.keep();
        paths.insert(path.clone());
        Ok(Self(path))
    }

    pub fn create_file(path: PathBuf) -> io::Result<(Self, File)> {
        let mut paths = lock_temp_paths();
        let file = File::create(&path)?;
        paths.insert(path.clone());
        Ok((Self(path), file))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TempPath {
    fn drop(&mut self) {
        let mut paths = lock_temp_paths();
        remove_path(&self.0);
        paths.remove(&self.0);
    }
}

/// A file that is written under a temporary name and renamed when it is complete.
pub struct AtomicFile {
    temp_path: TempPath,
    file: BufWriter<File>,
}

impl AtomicFile {
    /// Creates the temporary file `path`, which must be on the file system of the final path.
    ///
    /// # Errors
    /// If an I/O operation fails.
    pub fn new(path: PathBuf) -> io::Result<Self> {
        let (temp_path, file) = TempPath::create_file(path)?;
        let file = BufWriter::with_capacity(1 << 16, file);
        Ok(Self { temp_path, file })
    }

    /// Returns the buffered writer.
    pub fn writer(&mut self) -> &mut dyn Write {
        &mut self.file
    }

    /// Renames the file to `path`. An existing file is replaced and its permissions are kept.
    ///
    /// # Errors
    /// If an I/O operation fails.
    pub fn commit(mut self, path: &Path) -> io::Result<()> {
        self.file.flush()?;
        if let Ok(existing) = fs::metadata(path) {
            self.file
                .get_ref()
                .set_permissions(existing.permissions())?;
        }
        fs::rename(self.temp_path.path(), path)
    }
}

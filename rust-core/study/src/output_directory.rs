//! An output directory: exclusive access and atomic writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use skyhop_report::FileSink;

use crate::error::{PathContext, Result, StudyError};
use crate::layout::{MANIFEST_FILE, STUDY_PURPOSE};
use crate::lock::DirectoryLock;
use crate::manifest::Manifest;
use crate::temp_files::AtomicFile;

/// Each file marks a directory as Skyhop's, contains its purpose, and is locked while a process
/// uses the directory. The second still does so if a user deletes the first as a stale lock file.
const MARKER_FILES: [&str; 2] = ["skyhop.lock", ".skyhop"];

/// An output directory that is locked against other processes until this value is dropped.
#[derive(Debug)]
pub struct OutputDirectory {
    path: PathBuf,
    _lock: DirectoryLock,
}

impl OutputDirectory {
    /// Creates or reopens the directory `path` for `purpose`, such as `study` or `reproduce bpnn`.
    ///
    /// # Errors
    /// If it contains files of another purpose, or another process has locked it.
    pub fn acquire(path: &Path, purpose: &str) -> Result<Self> {
        let reject = |reason: &str| Err(StudyError::from_rejected_path(path, reason));
        if let Err(error) = fs::create_dir_all(path) {
            return reject(&format!("cannot create the directory: {error}"));
        }
        let markers = MARKER_FILES.map(|name| path.join(name));
        if !markers.iter().any(|marker| marker.exists()) {
            if Manifest::read(path).is_ok() {
                check_purpose(path, STUDY_PURPOSE, purpose)?;
            } else if fs::read_dir(path).with_path(path)?.next().is_some() {
                return reject("holds other files; choose a new or empty directory");
            }
        }
        let (mut lock, mut empty_markers) = (DirectoryLock::default(), Vec::new());
        let mut options = File::options();
        let options = options.read(true).append(true).create(true);
        for marker in &markers {
            let file = options.open(marker).with_path(marker)?;
            lock.lock_file(path, file.try_clone().with_path(marker)?)?;
            match io::read_to_string(&file).with_path(marker)?.as_str() {
                "" => empty_markers.push((file, marker)),
                stored_purpose => check_purpose(path, stored_purpose, purpose)?,
            }
        }
        for (mut file, marker) in empty_markers {
            file.write_all(purpose.as_bytes()).with_path(marker)?;
        }
        Ok(Self {
            path: path.into(),
            _lock: lock,
        })
    }

    /// Returns the directory's path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Atomically writes the file at the relative path `name`, creating its parent directories.
    ///
    /// # Errors
    /// If an I/O operation fails.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(name, |file, path| {
            file.write_all(content.as_ref()).with_path(path)
        })
    }

    /// Writes `study.json`.
    pub(crate) fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.write_with(MANIFEST_FILE, |file, path| {
            serde_json::to_writer_pretty(file, manifest).with_path(path)
        })
    }

    /// Like [`write`](Self::write), with content that `write_content` streams. It receives the path
    /// for its errors.
    pub(crate) fn write_with(
        &self,
        name: impl AsRef<Path>,
        write_content: impl FnOnce(&mut dyn Write, &Path) -> Result<()>,
    ) -> Result<()> {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.path)).with_path(&path)?;
        let mut file = AtomicFile::new(self.path.join(".draft")).with_path(&path)?;
        write_content(file.writer(), &path)?;
        file.commit(&path).with_path(&path)
    }
}

impl FileSink for OutputDirectory {
    type Error = StudyError;

    fn write_file(&self, path: &str, content: &str) -> Result<()> {
        self.write(path, content)
    }
}

fn check_purpose(path: &Path, stored_purpose: &str, purpose: &str) -> Result<()> {
    if stored_purpose == purpose {
        return Ok(());
    }
    let reason =
        format!("holds the results of `skyhop {stored_purpose}`; choose another directory");
    Err(StudyError::from_rejected_path(path, reason))
}

//! A file that the user has named for a command's result.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use skyhop_study::AtomicFile;

use crate::error::CliError;

/// The number of leading bytes that are searched for a signature.
const SIGNATURE_SEARCH_BYTES: u64 = 512;

/// Which existing file may be overwritten.
#[derive(Clone, Copy)]
pub(crate) enum OverwritePolicy {
    /// Any if `--force` is given, and else none.
    IfForced(bool),
    /// One that this command wrote, identified by this signature near its start.
    IfHasSignature(&'static str),
}

/// A path that has been checked for writing.
pub(crate) struct OutputFile<'a>(&'a Path);

impl<'a> OutputFile<'a> {
    /// Rejects a `path` that is one of `inputs`, or an existing file that `replace` protects.
    pub fn new(
        path: &'a Path,
        inputs: &[PathBuf],
        replace: OverwritePolicy,
    ) -> Result<Self, CliError> {
        let file = Self(path);
        let Some(canonical_path) = path.canonicalize().ok().filter(|_| !file.is_stream()) else {
            return Ok(file);
        };
        let is_same = |input: &PathBuf| {
            input
                .canonicalize()
                .is_ok_and(|input| input == canonical_path)
        };
        let message = match replace {
            _ if inputs.iter().any(is_same) => "is an input of this run; name another file",
            OverwritePolicy::IfForced(false) => "exists; --force replaces it",
            OverwritePolicy::IfHasSignature(signature)
                if !file
                    .is_empty_or_contains(signature)
                    .map_err(|it| CliError::from_file(path, it))? =>
            {
                "exists, and this command did not write it; name another file"
            }
            _ => return Ok(file),
        };
        Err(CliError::from_file(path, message))
    }

    /// Returns whether the path is a pipe or a device, which stores no data and cannot be replaced.
    fn is_stream(&self) -> bool {
        let is_special = |file: fs::Metadata| !file.is_file() && !file.is_dir();
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"]
            .iter()
            .any(|name| self.0.starts_with(name));
        is_descriptor || fs::metadata(self.0).is_ok_and(is_special)
    }

    /// Returns whether the file is empty or contains `signature` near its start.
    fn is_empty_or_contains(&self, signature: &str) -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(self.0)?
            .take(SIGNATURE_SEARCH_BYTES)
            .read_to_end(&mut start)?;
        Ok(start.is_empty() || String::from_utf8_lossy(&start).contains(signature))
    }

    /// Writes a regular file atomically, or appends to a stream.
    pub fn write<T>(
        &self,
        write_content: impl FnOnce(&mut dyn Write) -> Result<T, CliError>,
    ) -> Result<T, CliError> {
        let to_file_error = |error| CliError::from_file(self.0, error);
        let written = if self.is_stream() {
            let stream = File::options().append(true).open(self.0);
            let mut stream = BufWriter::new(stream.map_err(to_file_error)?);
            write_content(&mut stream).and_then(|value| Ok(stream.flush().map(|()| value)?))
        } else {
            // Replace the target of a symbolic link, not the link.
            let path = self.0.canonicalize().unwrap_or_else(|_| self.0.into());
            let name = format!(".skyhop-{}.draft", std::process::id());
            let mut atomic_file =
                AtomicFile::new(path.with_file_name(name)).map_err(to_file_error)?;
            write_content(atomic_file.writer())
                .and_then(|value| Ok(atomic_file.commit(&path).map(|()| value)?))
        };
        written.map_err(|error| match error {
            CliError::Output(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                CliError::Failed(format!("{}: {cause}", self.0.display()))
            }
            other => other,
        })
    }

    /// Writes `content` with [`Self::write`].
    pub fn save(&self, content: impl AsRef<[u8]>) -> Result<(), CliError> {
        self.write(|file| Ok(file.write_all(content.as_ref())?))
    }
}

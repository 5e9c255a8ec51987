//! Loads the text of a file, a directory or an archive, optionally gzip-compressed.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::container::{
    Container, EXTENSION_SETS, check_size_limit, measure_decompressed_size, read_decompressed,
};
use super::errors::file_error;
use crate::error::{MovementError, Result};
use crate::limits::MAX_NODES;

pub(super) const ULOG_MAGIC: &[u8] = b"ULog\x01\x12\x35";
pub(super) const DATAFLASH_MAGIC: &[u8] = b"\xa3\x95\x80";

/// The first bytes and the names of formats that are not read.
const UNSUPPORTED_FORMATS: &[(&[u8], &str)] = &[
    (b"PAR1\x15", "Parquet"),
    (b"ARROW1\0", "Arrow"),
    (b"\x89HDF", "HDF5"),
    (b"MATLAB 5.0 MAT", "MATLAB"),
    (b"SQLite format 3", "SQLite"),
    (b"#ROSBAG", "ROS bag"),
    (b"\x89MCAP", "MCAP"),
    (b"\xd0\xcf\x11\xe0", "Excel 97 or encrypted Excel"),
    (b"7z\xbc\xaf", "7z"),
    (b"Rar!\x1a", "RAR"),
    (b"\xfd7zXZ", "xz"),
    (b"\x28\xb5\x2f\xfd", "Zstandard"),
    (b"BZh91AY", "bzip2"),
];

/// One file.
pub(super) struct TextFile {
    /// For a member of an archive, the archive's path and then the member's.
    pub path: PathBuf,
    pub text: String,
    /// The content of a binary flight log, whose `text` is empty.
    pub binary: Vec<u8>,
}

/// The text files at a path, in natural order of their names.
pub(super) struct FileSet {
    pub path: PathBuf,
    pub members: Vec<TextFile>,
    /// Whether the path is a directory or an archive.
    pub is_container: bool,
}

impl TextFile {
    fn decode(path: PathBuf, content: Vec<u8>) -> Self {
        if [ULOG_MAGIC, DATAFLASH_MAGIC]
            .iter()
            .any(|magic| content.starts_with(magic))
        {
            return Self {
                path,
                text: String::new(),
                binary: content,
            };
        }
        let bytes = &content[..];
        let (mut text, encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
        if has_errors && encoding == encoding_rs::UTF_8 {
            // One replacement character for all invalid bytes would merge names that differ.
            let chunks = bytes
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(bytes)
                .utf8_chunks();
            text = chunks
                .flat_map(|chunk| {
                    chunk
                        .valid()
                        .chars()
                        .chain(chunk.invalid().iter().map(|&byte| char::from(byte)))
                })
                .collect();
        }
        let text = match text.contains('\n') {
            true => text.into_owned(),
            false => text.replace('\r', "\n"),
        };
        Self {
            path,
            text,
            binary: Vec::new(),
        }
    }

    /// Creates an error at the 1-based `line`.
    pub fn error_at_line(&self, line: usize, cause: impl Display) -> MovementError {
        MovementError::new("file", format!("{}:{line}: {cause}", self.path.display()))
    }

    /// Returns the 1-based line of the first character from byte `offset` on that is not a line
    /// break.
    pub fn get_line_number(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let line_breaks = bytes
            .iter()
            .skip(offset)
            .take_while(|byte| b"\r\n".contains(byte))
            .count();
        let before = bytes.iter().take(offset + line_breaks);
        1 + before.filter(|&&byte| byte == b'\n').count()
    }

    /// Iterates over the non-empty lines with their numbers, after removing `#` comments.
    pub fn iter_lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = self
            .text
            .lines()
            .map(|line| line.split('#').next().unwrap_or(line).trim());
        (1..).zip(lines).filter(|(_, line)| !line.is_empty())
    }

    /// The file's name without its extensions.
    pub fn get_stem(&self) -> &str {
        self.get_name()
            .rsplit_once('.')
            .map_or(self.get_name(), |(stem, _)| stem)
    }

    /// The file's name without `.gz`.
    pub fn get_name(&self) -> &str {
        let name = self
            .path
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default();
        name.strip_suffix(".gz").unwrap_or(name)
    }
}

impl FileSet {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file_set = Self {
            path: path.into(),
            members: Vec::new(),
            is_container: true,
        };
        file_set
            .read_members()
            .map_err(|error| to_read_error(path, &error))?;
        file_set
            .members
            .sort_by(|a, b| alphanumeric_sort::compare_path(&a.path, &b.path));
        Ok(file_set)
    }

    /// The files on disk.
    pub fn get_disk_paths(&self) -> Vec<PathBuf> {
        if self.path.is_dir() {
            return self
                .members
                .iter()
                .map(|member| member.path.clone())
                .collect();
        }
        vec![self.path.clone()]
    }

    /// Returns the only file, for a format that consists of one.
    pub fn get_single_file(&self) -> Result<&TextFile> {
        match &self.members[..] {
            [only] => Ok(only),
            all => Err(file_error(
                &self.path,
                format!(
                    "contains {} files, but this format consists of one",
                    all.len()
                ),
            )),
        }
    }

    fn read_members(&mut self) -> io::Result<()> {
        let path = &self.path;
        let container = if path.is_dir() {
            Container::Directory
        } else {
            check_size_limit(path.metadata()?.len())?;
            match read_decompressed(&mut File::open(path)?)? {
                bytes if bytes.starts_with(b"PK\x03\x04") => Container::Zip(bytes),
                bytes if bytes.get(257..262) == Some(b"ustar") => Container::Tar(bytes),
                bytes => {
                    if let Some(name) = detect_unsupported_format(&bytes) {
                        return Err(io::Error::other(format!(
                            "the {name} format is not supported; extract or convert it to CSV"
                        )));
                    }
                    self.is_container = false;
                    self.members.push(TextFile::decode(path.clone(), bytes));
                    return Ok(());
                }
            }
        };
        for extensions in EXTENSION_SETS {
            if self.members.is_empty() {
                self.read_container(&container, extensions)?;
            }
        }
        Ok(())
    }

    fn read_container(&mut self, container: &Container, extensions: &[&str]) -> io::Result<()> {
        let path = &self.path;
        // Check the total size first, so that no member is buffered if it exceeds the limit.
        let (mut file_count, mut bytes) = (0, 0u64);
        container.visit_members(path, extensions, |_, reader, size| {
            file_count += 1;
            if file_count > MAX_NODES {
                let cause = format!("it exceeds the limit of {MAX_NODES} files");
                return Err(io::Error::other(cause));
            }
            bytes = bytes.saturating_add(measure_decompressed_size(reader, size)?);
            check_size_limit(bytes)
        })?;
        container.visit_members(path, extensions, |path, reader, _| {
            self.members
                .push(TextFile::decode(path.into(), read_decompressed(reader)?));
            Ok(())
        })
    }
}

fn detect_unsupported_format(bytes: &[u8]) -> Option<&'static str> {
    // A telemetry log begins with big-endian Unix microseconds and a MAVLink start byte.
    if let [0, 4..=7, _, _, _, _, _, _, 0xfd | 0xfe, ..] = bytes {
        return Some("MAVLink telemetry log");
    }
    let format = UNSUPPORTED_FORMATS
        .iter()
        .find(|(magic, _)| bytes.starts_with(magic));
    format.map(|&(_, name)| name)
}

fn to_read_error(path: &Path, error: &io::Error) -> MovementError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => file_error(path, format!("is truncated ({error})")),
        _ => file_error(path, format!("cannot be read: {error}")),
    }
}

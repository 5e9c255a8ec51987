//! A study's input files, and their copies in the output directory.
//!
//! The files of one source directory are copied to `inputs/DIGEST/`, so the redirected paths in a
//! scenario identify the files' content and change with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use toml::Value;

use crate::error::{PathContext, Result};
use crate::layout::INPUTS_DIRECTORY;
use crate::output_directory::OutputDirectory;

/// Input files and their directories, each with the path of its copy in the output directory.
#[derive(Default)]
pub(crate) struct Inputs {
    copy_paths: BTreeMap<PathBuf, String>,
}

impl Inputs {
    pub fn new(files: BTreeSet<PathBuf>) -> Result<Self> {
        let mut directories = BTreeMap::<PathBuf, BTreeSet<String>>::new();
        for file in files.into_iter().filter(|file| !file.is_dir()) {
            let (directory, name) = split_path(&file).with_path(&file)?;
            directories.entry(directory).or_default().insert(name);
        }
        let mut copy_paths = BTreeMap::new();
        for (directory, names) in directories {
            let mut hasher = Sha256::new();
            for name in &names {
                hasher.update(format!(
                    "{} {name}\n",
                    compute_digest(&directory.join(name))?
                ));
            }
            let copy_path = format!("{INPUTS_DIRECTORY}/{}", format_digest(hasher));
            copy_paths.extend(
                names
                    .iter()
                    .map(|n| (directory.join(n), format!("{copy_path}/{n}"))),
            );
            copy_paths.insert(directory, copy_path);
        }
        Ok(Self { copy_paths })
    }

    /// Replaces each input path in `value`, which is relative to `base`, with that of its copy.
    pub fn redirect_paths(&self, value: &mut Value, base: &Path) {
        match value {
            _ if self.copy_paths.is_empty() => {}
            Value::Table(table) => table
                .iter_mut()
                .filter(|(key, _)| !is_name_key(key))
                .for_each(|(_, inner)| self.redirect_paths(inner, base)),
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.redirect_paths(item, base)),
            Value::String(text) if !text.is_empty() => {
                let path = base.join(&*text);
                let path = if path.is_dir() {
                    path.canonicalize()
                } else {
                    split_path(&path).map(|(directory, name)| directory.join(name))
                };
                if let Some(copy_path) = path.ok().and_then(|path| self.copy_paths.get(&path)) {
                    text.clone_from(copy_path);
                }
            }
            _ => {}
        }
    }

    /// Copies the files whose copy is missing or corrupted.
    pub fn copy_to(&self, directory: &OutputDirectory) -> Result<()> {
        for (file, copy_path) in self.copy_paths.iter().filter(|(file, _)| file.is_file()) {
            if compute_digest(&directory.path().join(copy_path)).ok() != Some(compute_digest(file)?)
            {
                let mut original = File::open(file).with_path(file)?;
                directory.write_with(copy_path, |copy, path| {
                    io::copy(&mut original, copy).with_path(path).map(drop)
                })?;
            }
        }
        Ok(())
    }
}

/// Whether `key` holds a name, which is not redirected even if a file has the same name.
fn is_name_key(key: &str) -> bool {
    let last = key.rsplit('.').next().unwrap_or(key);
    [
        "name",
        "label",
        "baseline",
        "protocol",
        "protocols",
        "format",
    ]
    .contains(&last)
}

/// Returns the canonical directory of `file` and its unresolved name, whose extension may determine
/// its format.
fn split_path(file: &Path) -> io::Result<(PathBuf, String)> {
    let file = std::path::absolute(file)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let directory = fs::canonicalize(file.parent().unwrap_or(&file))?;
    Ok((directory, name.into()))
}

/// Returns the first 8 bytes of the file's SHA-256, in hexadecimal.
pub(crate) fn compute_digest(path: &Path) -> Result<String> {
    let mut reader = BufReader::with_capacity(1 << 16, File::open(path).with_path(path)?);
    let mut hasher = Sha256::new();
    loop {
        let bytes = reader.fill_buf().with_path(path)?;
        let length = bytes.len();
        if length == 0 {
            return Ok(format_digest(hasher));
        }
        hasher.update(bytes);
        reader.consume(length);
    }
}

fn format_digest(hasher: Sha256) -> String {
    let bytes = hasher.finalize();
    bytes[..8].iter().map(|b| format!("{b:02x}")).collect()
}

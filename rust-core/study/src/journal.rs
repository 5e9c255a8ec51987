//! The journal of finished runs: append-only JSON Lines files.
//!
//! Each writer has its own file, so a line truncated by a kill or a full disk is the last of its
//! file and corrupts no other. Its run counts as absent.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::{PathContext, Result};
use crate::plan::Plan;
use crate::record::Record;

/// One of a study's two sets of runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// All runs of the plan.
    Main,
    /// The sample that is repeated on ns-3.
    CrossCheck,
}

/// The location of a run's line.
#[derive(Clone, Copy, Default)]
struct IndexEntry {
    offset: u64,
    length: u32,
    file: u32,
    status: Status,
}

/// The status of a run. A later line replaces an earlier one unless its status is lower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    #[default]
    Absent,
    Failed,
    Succeeded,
}

/// An index of a directory of journal files.
pub(crate) struct Journal {
    directory: PathBuf,
    seeds: Range<u64>,
    files: Vec<PathBuf>,
    /// Each file's index in `files`, and the number of its bytes that have been indexed.
    indexed_files: BTreeMap<PathBuf, (u32, u64)>,
    entries: Vec<IndexEntry>,
    /// The name of every metric that at least one run has.
    pub metric_names: BTreeSet<String>,
}

impl Journal {
    pub fn open(directory: PathBuf, plan: &Plan) -> Result<Self> {
        let mut journal = Self {
            directory,
            seeds: plan.seeds.clone(),
            files: Vec::new(),
            indexed_files: BTreeMap::new(),
            entries: vec![IndexEntry::default(); plan.run_count() as usize],
            metric_names: BTreeSet::new(),
        };
        journal.refresh()?;
        Ok(journal)
    }

    /// Indexes the lines written since the last call.
    pub fn refresh(&mut self) -> Result<()> {
        let directory_entries = match fs::read_dir(&self.directory) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            directory_entries => directory_entries.with_path(&self.directory)?,
        };
        let paths: std::io::Result<BTreeSet<_>> =
            directory_entries.map(|file| Ok(file?.path())).collect();
        for path in paths.with_path(&self.directory)? {
            if path
                .extension()
                .is_some_and(|extension| extension == "jsonl")
            {
                self.index_file(&path).with_path(&path)?;
            }
        }
        Ok(())
    }

    fn index_file(&mut self, path: &Path) -> std::io::Result<()> {
        let (file, mut offset) = self.indexed_files.get(path).copied().unwrap_or_else(|| {
            self.files.push(path.into());
            (self.files.len() as u32 - 1, 0)
        });
        let mut reader = BufReader::with_capacity(1 << 16, File::open(path)?);
        reader.seek(SeekFrom::Start(offset))?;
        let mut line = Vec::new();
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            if let Ok(record) = serde_json::from_slice(&line) {
                self.index_record(record, file, offset, line.len() as u32);
            }
            offset += line.len() as u64;
            line.clear();
        }
        self.indexed_files.insert(path.into(), (file, offset));
        Ok(())
    }

    fn index_record(&mut self, record: Record, file: u32, offset: u64, length: u32) {
        let status = match record.error {
            Some(_) => Status::Failed,
            None => Status::Succeeded,
        };
        let index = self.get_entry_index(record.cell, record.seed);
        if let Some(index) = index.filter(|&index| status >= self.entries[index].status) {
            self.entries[index] = IndexEntry {
                offset,
                length,
                file,
                status,
            };
            self.metric_names.extend(record.metrics.into_keys());
        }
    }

    fn get_entry_index(&self, cell: usize, seed: u64) -> Option<usize> {
        let seeds = (self.seeds.end - self.seeds.start) as usize;
        let is_in_plan = self.seeds.contains(&seed) && cell < self.entries.len() / seeds;
        is_in_plan.then(|| cell * seeds + (seed - self.seeds.start) as usize)
    }

    pub fn get_status(&self, cell: usize, seed: u64) -> Status {
        let index = self.get_entry_index(cell, seed);
        index.map_or(Status::Absent, |index| self.entries[index].status)
    }

    pub fn count_runs(&self, status: Status) -> u64 {
        let entries = self.entries.iter();
        entries.filter(|entry| entry.status == status).count() as u64
    }

    pub fn read_record(&self, cell: usize, seed: u64) -> Result<Option<Record>> {
        let entry = self
            .get_entry_index(cell, seed)
            .map(|index| self.entries[index]);
        let Some(entry) = entry.filter(|entry| entry.status != Status::Absent) else {
            return Ok(None);
        };
        let path = &self.files[entry.file as usize];
        let mut line = vec![0; entry.length as usize];
        let mut file = File::open(path).with_path(path)?;
        file.seek(SeekFrom::Start(entry.offset)).with_path(path)?;
        file.read_exact(&mut line).with_path(path)?;
        serde_json::from_slice(&line).with_path(path)
    }

    /// Creates a new file, numbered after the existing ones.
    pub fn create_writer(&self) -> Result<JournalWriter> {
        fs::create_dir_all(&self.directory).with_path(&self.directory)?;
        let mut number = self.files.len();
        loop {
            number += 1;
            let path = self.directory.join(format!("{number:06}.jsonl"));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => {
                    return file
                        .with_path(&path)
                        .map(|file| JournalWriter { file, path });
                }
            }
        }
    }
}

/// Appends to one process's journal file.
pub(crate) struct JournalWriter {
    file: File,
    path: PathBuf,
}

impl JournalWriter {
    pub fn append(&mut self, record: &Record) -> Result<()> {
        let mut line = serde_json::to_vec(record).with_path(&self.path)?;
        line.push(b'\n');
        self.file.write_all(&line).with_path(&self.path)
    }
}

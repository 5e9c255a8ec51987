//! The model file format.
//!
//! Format 1, in network byte order: the magic string `skyhop grid model` and a line feed; the
//! format version as 16 bits; the body; and the CRC-32 of all preceding bytes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::cell_tracker::MarkovState;
use super::counts::Counts;
use super::forecast::{Route, RouteForecasts};
use super::statistics::Model;
use crate::grid::cells::Grid;
use crate::grid::periods::Periods;
use crate::parts::wire::{Wire, read};

const MAGIC: &[u8] = b"skyhop grid model\n";

impl Model {
    /// The version of the files that [`Model::to_bytes`] writes.
    pub const FORMAT: u16 = 1;

    /// The maximum file size, in bytes.
    pub const MAX_FILE_BYTES: u64 = 1 << 30;

    /// Serialises the model.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        Self::FORMAT.write(&mut bytes);
        self.write_body(&mut bytes);
        crc32fast::hash(&bytes).write(&mut bytes);
        bytes
    }

    /// Deserialises a model.
    ///
    /// # Errors
    /// If `bytes` are not a grid model, are corrupted, or have a later format version.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let corruption_error =
            || "is corrupted or truncated; regenerate it with `skyhop train grid`";
        let Some(mut rest) = bytes.strip_prefix(MAGIC) else {
            return Err("is not a grid model; `skyhop train grid` creates one".into());
        };
        let format: u16 = read(&mut rest).ok_or_else(corruption_error)?;
        if format > Self::FORMAT {
            return Err(format!(
                "has format {format}, and this release reads up to {}; use a later release",
                Self::FORMAT
            ));
        }
        let (mut body, checksum) = rest.split_last_chunk::<4>().ok_or_else(corruption_error)?;
        let is_intact = crc32fast::hash(&bytes[..bytes.len() - 4]).to_be_bytes() == *checksum;
        let model = is_intact.then(|| Self::read_body(&mut body)).flatten();
        Ok(model
            .filter(|_| body.is_empty())
            .ok_or_else(corruption_error)?)
    }

    /// Loads a model file.
    ///
    /// # Errors
    /// If the file is unreadable or invalid. The message names the file and the cause.
    pub fn load(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let mut read_file = |mut file: File| {
            // A large file of another type is rejected by its first bytes.
            file.by_ref()
                .take(MAGIC.len() as u64)
                .read_to_end(&mut bytes)?;
            let limit = u64::from(bytes == MAGIC) * Self::MAX_FILE_BYTES;
            file.take(limit).read_to_end(&mut bytes)
        };
        let model = match File::open(path).and_then(&mut read_file) {
            Ok(_) => Self::from_bytes(&bytes),
            Err(error) => Err(format!("cannot be read: {error}")),
        };
        model.map_err(|cause| format!("{}: {cause}", path.display()))
    }

    fn write_body(&self, bytes: &mut Vec<u8>) {
        write_f64s(&self.grid.origin(), bytes);
        write_f64s(&[self.grid.cell_size()], bytes);
        self.grid.shape().write(bytes);
        write_optional(self.map_origin, bytes, |origin, bytes| {
            write_f64s(&origin, bytes)
        });
        write_list(self.periods.starts().iter().copied(), bytes);
        for counts in &self.counts {
            write_optional(counts.as_ref(), bytes, |counts, bytes| {
                write_sparse(&counts.values, bytes)
            });
        }
        write_sparse(&self.turn_counts, bytes);
        let routes = self.forecasts.0.iter();
        write_list(routes.map(|&(state, route)| (state.0, route)), bytes);
    }

    fn read_body(bytes: &mut &[u8]) -> Option<Self> {
        let [x, y, cell_size] = read_f64s(bytes)?;
        let [columns, rows] = read(bytes)?;
        let grid = Grid::new([x, y], cell_size, columns, rows)?;
        let map_origin = read_optional(bytes, read_f64s)?;
        let periods = Periods::from_starts(read_list(bytes)?)?;
        let read_counts = |bytes: &mut &[u8]| {
            let mut counts = Counts::new(grid);
            read_sparse(bytes, &mut counts.values).map(|()| counts)
        };
        let counts = periods
            .starts()
            .iter()
            .map(|_| read_optional(bytes, read_counts));
        let counts: Vec<_> = counts.collect::<Option<_>>()?;
        let mut turn_counts = vec![0; grid.cell_count() * 64];
        read_sparse(bytes, &mut turn_counts)?;
        let routes: Vec<(u32, Route)> = read_list(bytes)?;
        let is_valid = counts.iter().any(Option::is_some) && routes.is_sorted_by(|a, b| a.0 < b.0);
        let routes = routes
            .into_iter()
            .map(|(key, route)| (MarkovState(key), route));
        is_valid.then(|| Self {
            grid,
            periods,
            map_origin,
            counts,
            turn_counts,
            forecasts: RouteForecasts(routes.collect()),
        })
    }
}

fn write_f64s(values: &[f64], bytes: &mut Vec<u8>) {
    bytes.extend(values.iter().flat_map(|element| element.to_be_bytes()));
}

fn read_f64s<const N: usize>(bytes: &mut &[u8]) -> Option<[f64; N]> {
    let mut values = [0.0; N];
    for element in &mut values {
        *element = Some(f64::from_be_bytes(read(bytes)?)).filter(|element| element.is_finite())?;
    }
    Some(values)
}

fn write_optional<T>(value: Option<T>, bytes: &mut Vec<u8>, write: impl Fn(T, &mut Vec<u8>)) {
    bytes.push(value.is_some().into());
    if let Some(value) = value {
        write(value, bytes);
    }
}

fn read_optional<T>(
    bytes: &mut &[u8],
    value: impl Fn(&mut &[u8]) -> Option<T>,
) -> Option<Option<T>> {
    match u8::read(bytes)? {
        0 => Some(None),
        _ => value(bytes).map(Some),
    }
}

fn write_list<T: Wire>(items: impl Iterator<Item = T> + Clone, bytes: &mut Vec<u8>) {
    (items.clone().count() as u32).write(bytes);
    items.for_each(|item| item.write(bytes));
}

fn read_list<T: Wire>(bytes: &mut &[u8]) -> Option<Vec<T>> {
    (0..u32::read(bytes)?).map(|_| read(bytes)).collect()
}

/// Writes the non-zero values, each preceded by its index.
fn write_sparse(values: &[u32], bytes: &mut Vec<u8>) {
    let indexed = (0u32..).zip(values.iter().copied());
    write_list(indexed.filter(|&(_, element)| element > 0), bytes);
}

fn read_sparse(bytes: &mut &[u8], values: &mut [u32]) -> Option<()> {
    for (index, element) in read_list::<(u32, u32)>(bytes)? {
        *values.get_mut(index as usize)? = element;
    }
    Some(())
}

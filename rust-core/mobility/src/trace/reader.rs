//! Selects the reader for a trace and runs it. The format is detected from the content, because
//! file extensions are unreliable.

use std::path::Path;

use super::data::Trace;
use super::errors::file_error;
use super::files::FileSet;
use super::format::Format;
use super::{bonnmotion, gtfs, mission, ns2, one, recording, skybrush, sumo, table};
use crate::error::Result;
use crate::spec::MovementSpec;
use crate::validation::parse_choice;

/// The formats, in detection order.
const FORMATS: &[Format] = &[
    gtfs::FORMAT,
    table::workbook::FORMAT,
    skybrush::FORMAT,
    recording::ULOG,
    recording::DATAFLASH,
    recording::GPX,
    recording::KML,
    recording::GEOJSON,
    mission::FORMAT,
    sumo::FORMAT,
    ns2::FORMAT,
    one::FORMAT,
    bonnmotion::FORMAT,
    bonnmotion::FORMAT_2D,
    bonnmotion::FORMAT_3D,
    table::FORMAT,
];

impl Trace {
    /// Reads the file or directory at `path`, for a run of `until` seconds.
    pub fn read(path: &Path, spec: &MovementSpec, until: f64) -> Result<Self> {
        let file_set = FileSet::open(path)?;
        let format = detect_format(&file_set, spec)?;
        let common_keys = [
            "file",
            "format",
            "window",
            "start",
            "lateness",
            "datum",
            "ground_elevation",
        ];
        spec.check_allowed_keys(
            &[&common_keys, format.keys],
            &format!("a trace in the {} format", format.name),
        )?;
        let mut trace = (format.read)(&file_set, spec, &spec.get_required_interval(until)?)?;
        trace.report.format = format.name;
        trace.report.files.splice(..0, file_set.get_disk_paths());
        (trace.path, trace.spec) = (path.into(), spec.clone());
        trace.check_limits()?;
        trace.check_plausibility(format.keys)?;
        trace.apply_datum_keys()?;
        trace.check_window()?;
        if let (None, Some(start), Some(range)) = (trace.start, &spec.start, trace.get_time_range())
        {
            trace.start = Some(
                trace
                    .clock
                    .resolve_start(start, *range.start(), *range.end())?,
            );
        }
        Ok(trace)
    }
}

fn detect_format(file_set: &FileSet, spec: &MovementSpec) -> Result<Format> {
    if file_set
        .members
        .iter()
        .all(|member| member.text.trim().is_empty() && member.binary.is_empty())
    {
        let cause = if file_set.is_container {
            "contains no file with the extension of a trace"
        } else {
            "is empty"
        };
        return Err(file_error(&file_set.path, cause));
    }
    if let Some(name) = &spec.format {
        let choices: Vec<_> = FORMATS
            .iter()
            .map(|&format| (format.name, format))
            .collect();
        return parse_choice("format", name, &choices);
    }
    if spec.columns.is_some() && !(table::workbook::FORMAT.detect)(file_set) {
        return Ok(table::FORMAT);
    }
    let found = FORMATS.iter().find(|format| (format.detect)(file_set));
    found.copied().ok_or_else(|| {
        file_error(
            &file_set.path,
            "contains NUL bytes, so it is corrupted or is not a text file",
        )
    })
}

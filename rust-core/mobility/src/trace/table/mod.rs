//! Timed CSV: a row per fix, in one file or in a file per node.

mod ambiguity;
mod columns;
mod exports;
mod layout;
mod rows;
mod units;
pub(super) mod workbook;

use std::ops::RangeInclusive;

use super::cleaning::{
    CONFLICTING, JUMPS, NodeFixes, check_discarded_fraction, clean_fixes, fill_missing_heights,
};
use super::data::{Trace, Track, reject_likely_degrees};
use super::datum::Datum;
use super::errors::file_error;
use super::files::FileSet;
use super::format::Format;
use super::report::TraceReport;
use crate::error::Result;
use crate::spec::MovementSpec;
use crate::timestamp::DateOrder;
use crate::validation::parse_choice;
use layout::Layout;
use rows::Rows;

pub(super) const FORMAT: Format = Format {
    name: "csv",
    keys: &[
        "columns",
        "time_unit",
        "date_order",
        "time_format",
        "units",
        "height_unit",
        "axes",
        "max_gap",
        "max_speed",
    ],
    detect: |file_set| {
        file_set
            .members
            .iter()
            .all(|file| !file.text.trim_end_matches('\0').contains('\0'))
    },
    read: read_trace,
};

fn read_trace(file_set: &FileSet, spec: &MovementSpec, _: &RangeInclusive<f64>) -> Result<Trace> {
    let is_csv = |name: &str| name.to_lowercase().ends_with(".csv");
    let any_csv = file_set.members.iter().any(|file| is_csv(file.get_name()));
    let (files, skipped_files): (Vec<_>, Vec<_>) = file_set
        .members
        .iter()
        .partition(|file| !any_csv || is_csv(file.get_name()));
    let layouts: Vec<_> = files
        .iter()
        .map(|file| Layout::detect(file, spec))
        .collect::<Result<_>>()?;
    let first = &layouts[0];
    if let Some(mismatched) = layouts
        .iter()
        .find(|layout| layout.columns.is_degrees != first.columns.is_degrees)
    {
        return Err(mismatched.file.error_at_line(
            mismatched.header_line,
            "one of the directory's files is in degrees and another in metres",
        ));
    }
    let mut trace = Trace {
        is_degrees: first.columns.is_degrees,
        ..Trace::default()
    };
    let (nodes, time_unit) =
        read_rows(&layouts, spec, trace.is_degrees)?.into_nodes(spec, &mut trace)?;
    trace.report.reading = units::describe_columns(first, time_unit);
    let is_time_unit_assumed =
        time_unit == Some(1.0) && spec.time_unit.is_none() && first.columns.time.unit.is_none();
    if let Some(cause) = ambiguity::diagnose_ambiguity(&nodes, first, spec, is_time_unit_assumed) {
        return Err(file_error(&file_set.path, cause));
    }
    trace.datum = first.columns.datum;
    if let Some(other) = layouts
        .iter()
        .find(|layout| layout.columns.datum != trace.datum)
        && layouts
            .iter()
            .any(|layout| layout.columns.datum == Datum::SeaLevel)
        && spec.datum.is_none()
    {
        let cause = "only some of the directory's files have heights above sea level; put the others in a group of their own, or set `datum`";
        return Err(other.file.error_at_line(other.header_line, cause));
    }
    let fix_count: usize = nodes.iter().map(|node| node.points.len()).sum();
    let node_count = nodes.len();
    if first.columns.present.is_some() && !trace.is_degrees {
        let tracks = nodes
            .into_iter()
            .map(|node| build_track_from_presence_flags(node, &mut trace.report));
        trace.tracks = tracks.collect();
    } else {
        clean_fixes(nodes, spec, &mut trace)?;
        check_discarded_fraction(&trace, &file_set.path, true)?;
    }
    if !trace.is_degrees && spec.units.is_none() {
        reject_likely_degrees(&trace, &file_set.path)?;
    }
    if spec
        .columns
        .as_ref()
        .is_none_or(|columns| columns.node.is_none())
    {
        let get_count = |rule| trace.report.cleaned.get(rule).copied().unwrap_or(0);
        let diagnosis = if 4 * get_count(CONFLICTING) > fix_count
            || (fix_count > 20 && 3 * get_count(JUMPS) > fix_count)
        {
            Some(
                "many fixes put one node at two positions; choose a finer clock with `columns.time`, check `time_unit`, or name the vehicle's column with `columns.node`",
            )
        } else {
            (first.columns.is_node_ambiguous && node_count == fix_count && fix_count > 1)
                .then_some("every row has a different id; name the vehicle's column with `columns.node`, or set that to \"none\" for one node")
        };
        if let Some(cause) = diagnosis {
            return Err(file_error(&file_set.path, cause));
        }
    }
    if first.columns.export.is_some() {
        trace.start_at_first_fix(spec);
    }
    let skipped = skipped_files
        .iter()
        .map(|file| format!("{} is no CSV file and was left out", file.get_name()));
    trace.report.notes.extend(skipped);
    Ok(trace)
}

/// Reads every row, with the day/month order that is consistent with the dates.
fn read_rows<'a>(
    layouts: &'a [Layout],
    spec: &'a MovementSpec,
    is_degrees: bool,
) -> Result<Rows<'a>> {
    let read = |order| Rows::read(layouts, spec.time_format.as_deref(), order, is_degrees);
    if let Some(name) = &spec.date_order {
        return read(parse_choice(
            "date_order",
            name,
            &[("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)],
        )?);
    }
    let day_first = read(DateOrder::DayFirst)?;
    if day_first.ambiguous_date_row.is_none() && day_first.invalid_time_rows.is_empty() {
        return Ok(day_first);
    }
    let month_first = read(DateOrder::MonthFirst)?;
    match (
        day_first
            .invalid_time_rows
            .len()
            .cmp(&month_first.invalid_time_rows.len()),
        day_first.ambiguous_date_row,
    ) {
        (std::cmp::Ordering::Greater, _) => Ok(month_first),
        (std::cmp::Ordering::Equal, Some(row)) => Err(day_first.error_quoting_row(
            row,
            "the order of day and month is ambiguous; set `date_order` to dmy or mdy",
        )),
        _ => Ok(day_first),
    }
}

/// A file with a `present` column marks its own gaps, so none of its rows is discarded.
fn build_track_from_presence_flags(mut node: NodeFixes, report: &mut TraceReport) -> Track {
    fill_missing_heights(&mut node.points, report);
    let mut rows: Vec<_> = node.points.into_iter().zip(node.presence_flags).collect();
    rows.sort_by(|a, b| a.0.time.total_cmp(&b.0.time));
    let paths = rows.split_inclusive(|&(_, is_present_after)| !is_present_after);
    Track {
        name: Some(node.name),
        paths: paths
            .map(|path| path.iter().map(|&(point, _)| point).collect())
            .collect(),
        is_persistent: rows.iter().all(|&(_, is_present_after)| is_present_after)
            && rows[0].0.time <= 0.0,
        ..Track::default()
    }
}

//! Detects a table's separator, its header and the start of its rows below any title.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::columns::{ColumnMapping, Field, count_known_names, map_columns};
use super::units::apply_unit_keys;
use crate::error::Result;
use crate::spec::{Column, Columns, MovementSpec};
use crate::text::parse_number;
use crate::trace::errors::file_error;
use crate::trace::files::TextFile;

/// The comma is tried late, because files with another separator may have decimal commas.
const SEPARATORS: [u8; 5] = *b";\t|, ";

/// The maximum number of lines searched for the header, and the header's maximum length.
const MAX_TITLE_LINES: usize = 100;
const MAX_HEADER_BYTES: usize = 1 << 16;

pub(super) struct Layout<'a> {
    pub file: &'a TextFile,
    pub separator: u8,
    pub columns: ColumnMapping,
    /// The header's cells, or the first row's if there is no header.
    pub header: Vec<String>,
    pub header_line: usize,
    pub has_header: bool,
    /// The byte offset of the first row.
    pub body_offset: usize,
}

pub(super) fn create_reader(text: &str, separator: u8) -> Reader<&[u8]> {
    ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// Iterates over a record's trimmed cells. Consecutive spaces count as one separator.
pub(super) fn iter_cells(record: &StringRecord, separator: u8) -> impl Iterator<Item = &str> {
    record
        .iter()
        .map(str::trim)
        .filter(move |cell| separator != b' ' || !cell.is_empty())
}

fn split_line(line: &str, separator: u8) -> StringRecord {
    let line = line.trim_start_matches(['#', '%']);
    create_reader(line, separator)
        .records()
        .find_map(Result::ok)
        .unwrap_or_default()
}

/// The byte offset and text of a non-empty line.
type Line<'a> = (usize, &'a str);

impl<'a> Layout<'a> {
    pub fn detect(file: &'a TextFile, spec: &MovementSpec) -> Result<Self> {
        let column_spec = spec.columns.clone().unwrap_or_default();
        let lines = file
            .text
            .split_inclusive(['\n', '\r'])
            .scan(0, |start, line| {
                Some((std::mem::replace(start, *start + line.len()), line))
            });
        let lines: Vec<_> = lines
            .filter(|(_, line)| !line.trim().is_empty())
            .take(MAX_TITLE_LINES)
            .collect();
        // If no line matches, report the error of the one with the most known column names.
        let mut best_candidate = None;
        for (index, &(start, line)) in lines.iter().enumerate() {
            for separator in SEPARATORS {
                if line.len() > MAX_HEADER_BYTES || !line.contains(char::from(separator)) {
                    continue;
                }
                let record = split_line(line, separator);
                let header: Vec<_> = iter_cells(&record, separator).collect();
                let next_line = lines
                    .get(index + 1)
                    .filter(|(_, line)| line.len() <= MAX_HEADER_BYTES);
                let next_record = split_line(next_line.map_or("", |&(_, line)| line), separator);
                let first_row: Vec<_> = iter_cells(&next_record, separator).collect();
                match map_columns(&header, &first_row, &column_spec) {
                    Ok(mut columns) => {
                        let Some(body_offset) = find_body_offset(
                            &lines[index..],
                            separator,
                            &mut columns,
                            &column_spec,
                        ) else {
                            continue;
                        };
                        apply_unit_keys(&mut columns, spec)?;
                        let header = header.into_iter().map(String::from).collect();
                        return Ok(Self {
                            file,
                            separator,
                            columns,
                            header,
                            header_line: file.get_line_number(start),
                            has_header: body_offset > start,
                            body_offset,
                        });
                    }
                    Err(cause) => {
                        let rank = (count_known_names(&header), separator != b' ', header.len());
                        if best_candidate
                            .as_ref()
                            .is_none_or(|&(best, _, _)| rank > best)
                        {
                            best_candidate = Some((rank, start, cause));
                        }
                    }
                }
            }
        }
        Err(match best_candidate {
            Some((_, start, cause)) => file.error_at_line(file.get_line_number(start), cause),
            None => file_error(
                &file.path,
                "has an unknown format: it has no rows of a time and a position",
            ),
        })
    }
}

/// Returns the byte offset of the first row, or `None` if the first of `lines` is a title that
/// matches `columns` only by coincidence.
fn find_body_offset(
    lines: &[Line],
    separator: u8,
    columns: &mut ColumnMapping,
    column_spec: &Columns,
) -> Option<usize> {
    let is_row = |&(_, line): &Line| {
        let record = split_line(line, separator);
        let has_number = |field: Field| {
            iter_cells(&record, separator)
                .nth(field.index)
                .and_then(|cell| parse_number(field.select_text(cell)))
                .is_some()
        };
        has_number(columns.east) && has_number(columns.north)
    };
    let (first, below) = lines.split_first()?;
    if is_row(first) {
        return Some(first.0);
    }
    let is_selected_by_number = [
        &column_spec.x,
        &column_spec.lon,
        &column_spec.lat_lon,
        &column_spec.lon_lat,
    ]
    .iter()
    .any(|column| matches!(column, Some(Column::Number(_))));
    let is_header = match (is_selected_by_number, separator) {
        (true, _) => below.first().is_some_and(is_row),
        (false, b' ') => below.iter().any(is_row),
        (false, _) => true,
    };
    let units = below.first().filter(|(_, line)| {
        is_header
            && columns.apply_unit_row(
                &iter_cells(&split_line(line, separator), separator).collect::<Vec<_>>(),
            )
    });
    let (start, line) = units.unwrap_or(first);
    is_header.then_some(start + line.len())
}

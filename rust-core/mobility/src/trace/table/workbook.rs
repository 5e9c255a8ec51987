//! Excel workbooks: converts the worksheet that holds a table of fixes to text for the table reader.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use chrono::DateTime;

use super::layout::Layout;
use super::rows::SPREADSHEET_EPOCH;
use crate::error::Result;
use crate::limits::MAX_TRACE_BYTES;
use crate::spec::MovementSpec;
use crate::timestamp::SECONDS_PER_DAY;
use crate::trace::data::Trace;
use crate::trace::errors::file_error;
use crate::trace::files::{FileSet, TextFile};
use crate::trace::format::Format;
use crate::trace::xml::{Tag, read_attributes, visit_elements};

pub(in crate::trace) const FORMAT: Format = Format {
    name: "xlsx",
    detect: |file_set| find_part(file_set, "xl/workbook.xml").is_some(),
    read: read_trace,
    ..super::FORMAT
};

/// Excel's maximum number of columns.
const MAX_COLUMNS: usize = 16_384;

/// The days from the epoch of the 1900 date system to that of the 1904 date system.
const DAYS_TO_1904: f64 = 1462.0;

/// The parts of a workbook that all worksheets refer to.
#[derive(Default)]
struct Workbook {
    shared_strings: Vec<String>,
    /// Per cell style, whether it displays a date or a time.
    time_styles: Vec<bool>,
    is_1904: bool,
}

fn find_part<'a>(file_set: &'a FileSet, name: &str) -> Option<&'a TextFile> {
    let path = file_set.path.join(name);
    file_set.members.iter().find(|file| file.path == path)
}

fn read_trace(
    file_set: &FileSet,
    spec: &MovementSpec,
    interval: &RangeInclusive<f64>,
) -> Result<Trace> {
    let workbook = Workbook::parse(file_set)?;
    let directory = file_set.path.join("xl/worksheets");
    let (mut tables, mut first_error, mut total_bytes) = (Vec::new(), None, 0);
    for sheet in file_set
        .members
        .iter()
        .filter(|file| file.path.parent() == Some(&directory))
    {
        let text = workbook.convert_sheet(
            sheet,
            (MAX_TRACE_BYTES as usize).saturating_sub(total_bytes),
        )?;
        total_bytes += text.len();
        let table = TextFile {
            path: file_set.path.clone(),
            text,
            binary: Vec::new(),
        };
        match Layout::detect(&table, spec).map(drop) {
            Ok(()) => tables.push(table),
            Err(error) => drop(first_error.get_or_insert(error)),
        }
    }
    match (tables.len(), first_error) {
        (0, Some(error)) => Err(error),
        (1, _) => super::read_trace(
            &FileSet {
                path: file_set.path.clone(),
                members: tables,
                is_container: false,
            },
            spec,
            interval,
        ),
        (count, _) => Err(file_error(
            &file_set.path,
            format!("has {count} worksheets of fixes, not one; save the one to read as CSV"),
        )),
    }
}

/// Whether a number format has date or time codes outside quotes and brackets.
fn is_time_format(code: &str) -> bool {
    let mut unquoted_parts = code.split(['"', '[', ']']).step_by(2);
    unquoted_parts.any(|part| {
        ["yy", "dd", "h:", ":m", ":s"]
            .iter()
            .any(|code| part.to_lowercase().contains(code))
    })
}

/// Returns the 0-based column of a cell reference such as `AB12`.
fn parse_column_index(reference: &str) -> usize {
    let letters = reference.bytes().take_while(u8::is_ascii_uppercase).take(4);
    letters
        .fold(0, |index, letter| {
            index * 26 + usize::from(letter - b'A') + 1
        })
        .saturating_sub(1)
}

impl Workbook {
    fn parse(file_set: &FileSet) -> Result<Self> {
        let (mut workbook, mut string, mut custom_formats) =
            (Self::default(), String::new(), HashMap::new());
        let parts = ["xl/workbook.xml", "xl/sharedStrings.xml", "xl/styles.xml"];
        for part in parts
            .into_iter()
            .filter_map(|name| find_part(file_set, name))
        {
            visit_elements(part, |parent, name, tag| {
                match (parent, name, tag) {
                    (_, "workbookPr", Tag::Start(element)) => {
                        let [value] = read_attributes(element, ["date1904"])?;
                        workbook.is_1904 = matches!(value.as_deref(), Some("1" | "true"));
                    }
                    ("si" | "r", "t", Tag::End(text)) => string.push_str(text),
                    (_, "si", Tag::End(_)) => {
                        workbook.shared_strings.push(std::mem::take(&mut string))
                    }
                    ("numFmts" | "cellXfs", _, Tag::Start(element)) => {
                        let [id, code] = read_attributes(element, ["numFmtId", "formatCode"])?;
                        let id: u32 = id.and_then(|id| id.parse().ok()).unwrap_or(0);
                        let is_built_in_time = matches!(id, 14..=22 | 45..=47);
                        match code {
                            Some(code) => drop(custom_formats.insert(id, is_time_format(&code))),
                            None => workbook
                                .time_styles
                                .push(*custom_formats.get(&id).unwrap_or(&is_built_in_time)),
                        }
                    }
                    _ => {}
                }
                Ok(())
            })?;
        }
        Ok(workbook)
    }

    /// Returns `sheet` as tab-separated text of about `max_bytes` at most.
    fn convert_sheet(&self, sheet: &TextFile, max_bytes: usize) -> Result<String> {
        let (mut output, mut value, mut cell_type) = (String::new(), String::new(), String::new());
        let (mut column_count, mut is_time) = (0, false);
        visit_elements(sheet, |parent, name, tag| {
            match (parent, name, tag) {
                ("row", "c", Tag::Start(element)) => {
                    let [reference, type_name, style] = read_attributes(element, ["r", "t", "s"])?;
                    let index =
                        reference.map_or(column_count, |reference| parse_column_index(&reference));
                    if !(column_count..MAX_COLUMNS).contains(&index) {
                        return Err(
                            "the cells of a row are out of order or beyond the last column".into(),
                        );
                    }
                    output.extend(std::iter::repeat_n('\t', index - column_count));
                    column_count = index + 1;
                    cell_type = type_name.as_deref().unwrap_or("n").into();
                    is_time = style
                        .and_then(|style| self.time_styles.get(style.parse::<usize>().ok()?))
                        == Some(&true);
                }
                ("c", "v", Tag::End(text)) | ("is" | "r", "t", Tag::End(text)) => {
                    value.push_str(text)
                }
                ("row", "c", Tag::End(_)) => {
                    let text = self.format_cell(std::mem::take(&mut value), &cell_type, is_time)?;
                    output.extend([
                        "\"",
                        &text.replace('"', "\"\"").replace(['\n', '\r'], " "),
                        "\"\t",
                    ]);
                    if output.len() > max_bytes {
                        return Err(format!(
                            "the cells exceed the limit of {} GiB",
                            MAX_TRACE_BYTES >> 30
                        ));
                    }
                }
                (_, "row", Tag::End(_)) => {
                    output.push('\n');
                    column_count = 0;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok(output)
    }

    fn format_cell(&self, value: String, cell_type: &str, is_time: bool) -> Result<String, String> {
        match (cell_type, value.parse::<f64>()) {
            ("s", Ok(index)) => self
                .shared_strings
                .get(index as usize)
                .cloned()
                .ok_or_else(|| format!("the shared string {index} does not exist")),
            // A time of day or a duration has no date.
            ("n", Ok(days @ 0.0..366.0)) if is_time => {
                let milliseconds = (days * SECONDS_PER_DAY * 1e3).round() as u64;
                let (minutes, seconds) =
                    (milliseconds / 60_000, (milliseconds % 60_000) as f64 / 1e3);
                Ok(format!(
                    "{}:{:02}:{seconds:06.3}",
                    minutes / 60,
                    minutes % 60
                ))
            }
            ("n", Ok(days)) if is_time => {
                let epoch_days =
                    days - SPREADSHEET_EPOCH + if self.is_1904 { DAYS_TO_1904 } else { 0.0 };
                let date_time = DateTime::from_timestamp_millis(
                    (epoch_days * SECONDS_PER_DAY * 1e3).round() as i64,
                );
                Ok(date_time.map_or(value, |date_time| date_time.naive_utc().to_string()))
            }
            _ => Ok(value),
        }
    }
}

//! Parses the rows of a table into fixes on one clock.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;

use csv::StringRecord;

use super::columns::{Field, TIME_UNITS};
use super::layout::{Layout, create_reader, iter_cells};
use crate::clock::Clock;
use crate::error::{MovementError, Result};
use crate::frame::is_valid_lon_lat;
use crate::limits::{MAX_NODES, MAX_WAYPOINTS};
use crate::spec::MovementSpec;
use crate::statistics::compute_quantile;
use crate::text::{parse_number, quote_excerpt};
use crate::timestamp::{DateOrder, SECONDS_PER_DAY, Timestamp, ZoneName};
use crate::trace::cleaning::NodeFixes;
use crate::trace::data::Trace;
use crate::trace::errors::describe_node_limit;
use crate::trace::report::TraceReport;
use crate::trajectory::Waypoint;
use crate::validation::parse_choice;
use crate::vector::Vec3;

/// Representations of a missing value.
const NULL_VALUES: &[&str] = &["", "null", "nan", "na", "n/a", "#n/a", "none", "-"];

/// The labels of a summary row at the end of a spreadsheet.
const SUMMARY_ROW_LABELS: &[&str] = &["total", "totals", "sum", "average", "mean"];

/// The spreadsheet serial number of 1 January 1970, and those of the years 2000 to 2050.
pub(super) const SPREADSHEET_EPOCH: f64 = 25_569.0;
const SPREADSHEET_DAYS: Range<f64> = 36_526.0..54_789.0;

/// A row's file and its byte offset in that file.
#[derive(Clone, Copy)]
pub(super) struct RowLocation {
    file_index: u32,
    byte_offset: u32,
}

/// How a time is written.
#[derive(Clone, Copy, PartialEq)]
enum TimeFormat {
    Number,
    TimeOfDay,
    Dated,
}

struct Row {
    location: RowLocation,
    node: u32,
    time_format: TimeFormat,
    is_present_after: bool,
    /// Its height is NaN if the cell is empty.
    point: Waypoint,
}

#[derive(Default)]
pub(super) struct Rows<'a> {
    layouts: &'a [Layout<'a>],
    rows: Vec<Row>,
    node_indices: HashMap<String, u32>,
    zone: Option<f64>,
    /// The `strftime` pattern of the key `time_format`.
    time_pattern: Option<&'a str>,
    /// The zone abbreviation without a known offset of the first time, if it has one.
    first_unknown_zone: Option<Option<ZoneName>>,
    /// The first row whose offset from the first time is unknown.
    ambiguous_zone_row: Option<RowLocation>,
    without_position: usize,
    without_node: usize,
    /// The first numbers with a decimal point and with a comma.
    decimal_mark_locations: [Option<RowLocation>; 2],
    /// Whether some number has a comma that cannot be a thousands separator.
    comma_is_decimal: bool,
    /// The rows whose time cannot be parsed.
    pub invalid_time_rows: Vec<RowLocation>,
    /// The first row whose date depends on the order of day and month.
    pub ambiguous_date_row: Option<RowLocation>,
}

impl<'a> Rows<'a> {
    pub fn read(
        layouts: &'a [Layout],
        time_pattern: Option<&'a str>,
        order: DateOrder,
        is_degrees: bool,
    ) -> Result<Self> {
        let mut rows = Self {
            layouts,
            time_pattern,
            ..Self::default()
        };
        for (file, layout) in (0..).zip(layouts) {
            let body = &layout.file.text[layout.body_offset..];
            let (mut records, mut record) =
                (create_reader(body, layout.separator), StringRecord::new());
            loop {
                let start = records.position().byte() as usize;
                let location = RowLocation {
                    file_index: file,
                    byte_offset: (layout.body_offset + start) as u32,
                };
                if !records
                    .read_record(&mut record)
                    .map_err(|error| rows.error_at_row(location, error))?
                {
                    break;
                }
                let cells: Vec<_> = iter_cells(&record, layout.separator).collect();
                let is_last = records.position().byte() as usize == body.len();
                if is_last && body[start..].matches('"').count() % 2 == 1 {
                    return Err(rows.error_at_row(location, "a quote is never closed"));
                }
                let is_total = |word: &&str| {
                    cells
                        .first()
                        .is_some_and(|cell| cell.eq_ignore_ascii_case(word))
                };
                if SUMMARY_ROW_LABELS.iter().any(is_total)
                    && !rows.node_indices.contains_key(cells[0])
                    && body[records.position().byte() as usize..]
                        .trim_start()
                        .is_empty()
                {
                    break;
                }
                let is_unterminated = is_last && !body.ends_with(['\n', '\r']);
                rows.add_row(&cells, is_unterminated, location, order, is_degrees)
                    .map_err(|cause| rows.error_at_row(location, cause))?;
            }
            if let (Some(location), true) = (
                rows.decimal_mark_locations[1],
                rows.decimal_mark_locations[0].is_some()
                    || (layout.separator == b',' && !rows.comma_is_decimal),
            ) {
                return Err(rows.error_quoting_row(
                    location,
                    "a number's comma may be a thousands separator; save numbers without grouping",
                ));
            }
        }
        if let Some(location) = rows.ambiguous_zone_row {
            return Err(rows.error_quoting_row(
                location,
                "the time zone differs from the first row's, and an abbreviation has no unique offset; write offsets such as +01:00",
            ));
        }
        Ok(rows)
    }

    fn error_at_row(&self, location: RowLocation, cause: impl Display) -> MovementError {
        let file = self.layouts[location.file_index as usize].file;
        file.error_at_line(file.get_line_number(location.byte_offset as usize), cause)
    }

    /// Creates an error that quotes the row.
    pub fn error_quoting_row(&self, location: RowLocation, cause: &str) -> MovementError {
        let rest =
            &self.layouts[location.file_index as usize].file.text[location.byte_offset as usize..];
        let row = rest.trim_start().lines().next().unwrap_or_default();
        self.error_at_row(location, format!("in {}, {cause}", quote_excerpt(row)))
    }

    fn add_row(
        &mut self,
        cells: &[&str],
        is_unterminated: bool,
        location: RowLocation,
        order: DateOrder,
        is_degrees: bool,
    ) -> Result<(), String> {
        let Layout {
            file,
            columns,
            header,
            ..
        } = &self.layouts[location.file_index as usize];
        let filled_count = cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1);
        let east = cells.get(columns.east.index);
        if east.and_then(|cell| parse_number(cell)).is_none() {
            let repeats_header = east.is_some_and(|&cell| cell == header[columns.east.index]);
            if filled_count == 0 || repeats_header || cells[0].starts_with(['#', '`']) {
                return Ok(());
            }
        }
        let describe_column_mismatch = || {
            let hint = if is_unterminated {
                "; is the file truncated?"
            } else {
                ""
            };
            format!(
                "the row has {} columns, not {}{hint}",
                cells.len(),
                header.len()
            )
        };
        if filled_count > header.len()
            || (is_unterminated && header.get(cells.len()).is_some_and(|name| !name.is_empty()))
        {
            return Err(describe_column_mismatch());
        }
        let cell = |field: Field| {
            cells
                .get(field.index)
                .copied()
                .ok_or_else(describe_column_mismatch)
        };
        let mut coordinate = |field: Field| -> Result<f64, String> {
            let text = field.select_text(cell(field)?);
            match self.parse_number_cell(text, location) {
                Some(value) => Ok(value * field.unit.unwrap_or(1.0)),
                None if NULL_VALUES
                    .iter()
                    .any(|word| word.eq_ignore_ascii_case(text)) =>
                {
                    Ok(f64::NAN)
                }
                None => {
                    let digits = text.replace([',', '.', '\'', ' ', '\u{a0}', '\u{202f}'], "");
                    let hint =
                        parse_number(&digits).map_or("", |_| "; save numbers without grouping");
                    let (text, column) = (quote_excerpt(text), field.index + 1);
                    Err(format!("{text} in column {column} is not a number{hint}"))
                }
            }
        };
        let (mut fields, mut person_name) = ((columns.east, columns.north, columns.height), None);
        if let [Some(id), Some(x), Some(y), z] = columns.person
            && east.is_some_and(|cell| cell.is_empty())
            && let Some(id) = cells.get(id).filter(|id| !id.is_empty())
        {
            let to_field = |index| Field {
                index,
                ..columns.east
            };
            fields = (to_field(x), to_field(y), z.map(to_field));
            person_name = Some(format!("person:{id}"));
        }
        let (x, y) = (coordinate(fields.0)?, coordinate(fields.1)?);
        // Adding 0 turns the -0 of a downward axis into 0.
        let z = fields.2.map_or(Ok(0.0), coordinate)? + 0.0;
        let name = match &person_name {
            Some(name) => name,
            None => columns.node.map_or(Ok(file.get_stem()), cell)?,
        };
        let fix_type = columns
            .fix_type
            .and_then(|index| parse_number(cells.get(index)?));
        let has_no_fix = fix_type.is_some_and(|fix_type| fix_type < 2.0);
        let time = self.parse_time_cell(
            cell(columns.time)?,
            columns.date.map(cell).transpose()?,
            location,
            order,
        );
        let Some((time_format, time)) = time else {
            self.invalid_time_rows.push(location);
            return Ok(());
        };
        if self.rows.len() == MAX_WAYPOINTS {
            return Err(format!(
                "the trace has more than the limit of {MAX_WAYPOINTS} fixes"
            ));
        }
        if name.is_empty() {
            self.without_node += 1;
        } else if has_no_fix || x.is_nan() || y.is_nan() || (is_degrees && !is_valid_lon_lat(x, y))
        {
            self.without_position += 1;
        } else {
            let presence_cell = columns.present.and_then(|index| cells.get(index));
            let is_present_after = presence_cell.is_none_or(|presence_cell| {
                *presence_cell != "0" && !presence_cell.eq_ignore_ascii_case("false")
            });
            let point = Waypoint {
                time,
                position: Vec3::new(x, y, z),
            };
            let node = self.intern_node(name)?;
            self.rows.push(Row {
                location,
                node,
                time_format,
                is_present_after,
                point,
            });
        }
        Ok(())
    }

    fn parse_number_cell(&mut self, text: &str, location: RowLocation) -> Option<f64> {
        let value = parse_number(text)?;
        if let Some((_, decimals)) = text.split_once(',') {
            self.decimal_mark_locations[1].get_or_insert(location);
            self.comma_is_decimal |= decimals.len() != 3;
        } else if self.decimal_mark_locations[0].is_none() && text.contains('.') {
            self.decimal_mark_locations[0] = Some(location);
        }
        Some(value)
    }

    fn intern_node(&mut self, name: &str) -> Result<u32, String> {
        // A leading apostrophe marks a spreadsheet cell as text.
        let name = name.strip_prefix('\'').unwrap_or(name);
        if let Some(&node) = self.node_indices.get(name) {
            return Ok(node);
        }
        // A no-break space looks like a space, and must not split one node into two.
        if name.contains('\u{a0}') {
            return self.intern_node(&name.replace('\u{a0}', " "));
        }
        if self.node_indices.len() == MAX_NODES {
            return Err(format!(
                "the trace {}; is `columns.node` the vehicle's column?",
                describe_node_limit()
            ));
        }
        let node = self.node_indices.len() as u32;
        self.node_indices.insert(name.into(), node);
        Ok(node)
    }

    fn parse_time_cell(
        &mut self,
        text: &str,
        date: Option<&str>,
        location: RowLocation,
        order: DateOrder,
    ) -> Option<(TimeFormat, f64)> {
        let is_compact_date = text.len() == 14
            && (text.starts_with("19") || text.starts_with("20"))
            && !text.contains(['.', ',']);
        if !is_compact_date
            && self.time_pattern.is_none()
            && !text.contains(':')
            && let Some(seconds) = self.parse_number_cell(text, location)
        {
            return Some((TimeFormat::Number, seconds));
        }
        let mut timestamp = match self.time_pattern {
            Some(pattern) => Timestamp::parse_with_pattern(text, pattern)?,
            None => Timestamp::parse(text, order)?,
        };
        let unknown_zone = timestamp.unknown_zone.filter(|_| timestamp.zone.is_none());
        if *self.first_unknown_zone.get_or_insert(unknown_zone) != unknown_zone {
            self.ambiguous_zone_row.get_or_insert(location);
        }
        if let (None, Some(date)) = (timestamp.date, date) {
            let day = Timestamp::parse(date, order)?;
            (timestamp.date, timestamp.is_order_dependent) = (day.date, day.is_order_dependent);
        }
        self.zone = self.zone.or(timestamp.zone);
        if timestamp.is_order_dependent {
            self.ambiguous_date_row.get_or_insert(location);
        }
        let time_format = if timestamp.date.is_some() {
            TimeFormat::Dated
        } else {
            TimeFormat::TimeOfDay
        };
        Some((time_format, timestamp.to_seconds_in_zone(self.zone)))
    }

    /// Returns each node's fixes in file order, with the nodes in natural order of their names,
    /// and the seconds per unit of the times if they are numbers.
    pub fn into_nodes(
        mut self,
        spec: &MovementSpec,
        trace: &mut Trace,
    ) -> Result<(Vec<NodeFixes>, Option<f64>)> {
        let time_format = self.retain_majority_time_format()?;
        let time_unit;
        (trace.clock, time_unit) = match time_format {
            TimeFormat::Number => {
                let (clock, unit) = self.convert_numeric_times(spec, &mut trace.report)?;
                (clock, Some(unit))
            }
            TimeFormat::TimeOfDay => (Clock::TimeOfDay, None),
            TimeFormat::Dated => (Clock::Dated { zone: self.zone }, None),
        };
        let first_invalid_time = self.invalid_time_rows.first().map(|&location| {
            self.error_quoting_row(location, "the time is the first that cannot be read")
                .message
        });
        trace.report.notes.extend(first_invalid_time);
        trace
            .report
            .add_count("garbled_times", self.invalid_time_rows.len());
        trace
            .report
            .add_count("without_position", self.without_position);
        trace.report.add_count("without_node", self.without_node);
        let mut nodes: Vec<_> = self
            .node_indices
            .keys()
            .map(|_| NodeFixes::default())
            .collect();
        // A program that parsed the names as numbers has written 1024 as 1024.0.
        let are_names_floats = self
            .node_indices
            .keys()
            .all(|name| name.ends_with(".0") && parse_number(name).is_some());
        for (mut name, node) in self.node_indices {
            name.truncate(name.len() - if are_names_floats { 2 } else { 0 });
            nodes[node as usize].name = name;
        }
        for Row {
            node,
            point,
            is_present_after,
            ..
        } in self.rows
        {
            let node = &mut nodes[node as usize];
            node.points.push(point);
            node.presence_flags.push(is_present_after);
        }
        if time_format == TimeFormat::TimeOfDay {
            assign_days(&mut nodes);
        }
        nodes.retain(|node| !node.points.is_empty());
        nodes.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        Ok((nodes, time_unit))
    }

    /// Treats times that are not in the majority format as invalid. Discards their rows, or returns
    /// an error if more than one row in ten is invalid.
    fn retain_majority_time_format(&mut self) -> Result<TimeFormat> {
        let count_rows = |&time_format: &TimeFormat| {
            self.rows
                .iter()
                .filter(|row| row.time_format == time_format)
                .count()
        };
        let time_formats = [TimeFormat::Number, TimeFormat::TimeOfDay, TimeFormat::Dated];
        let majority_format = time_formats
            .into_iter()
            .max_by_key(count_rows)
            .unwrap_or(TimeFormat::Number);
        let other_rows = self
            .rows
            .extract_if(.., |row| row.time_format != majority_format);
        self.invalid_time_rows
            .extend(other_rows.map(|row| row.location));
        if 9 * self.invalid_time_rows.len() > self.rows.len() {
            return Err(self.error_quoting_row(
                self.invalid_time_rows[0],
                "the time cannot be read; write seconds or like 2024-02-16 15:20:00, or set `time_format`",
            ));
        }
        if self.rows.is_empty() {
            let Layout {
                file,
                header_line: line,
                ..
            } = self.layouts[0];
            let cause = match self.without_position + self.without_node {
                0 => "no rows follow the header",
                _ => {
                    "no row has a node and a valid position; 0, 0 means no GPS fix; for degrees times 10^7 set `units` to degrees-e7, or else check `columns.lon` and `columns.lat`"
                }
            };
            return Err(file.error_at_line(line, cause));
        }
        Ok(majority_format)
    }

    /// Converts numeric times to seconds. Values from 1e8 up are Unix times, whose unit is inferred
    /// from their magnitude. Returns the clock and the seconds per unit.
    fn convert_numeric_times(
        &mut self,
        spec: &MovementSpec,
        report: &mut TraceReport,
    ) -> Result<(Clock, f64)> {
        let explicit_unit = spec
            .time_unit
            .as_ref()
            .map(|name| parse_choice("time_unit", name, TIME_UNITS))
            .transpose()?;
        let explicit_unit =
            |file: u32| explicit_unit.or(self.layouts[file as usize].columns.time.unit);
        let [first_decile, median, last_decile] = [0.1, 0.5, 0.9]
            .map(|fraction| compute_quantile(self.rows.iter().map(|row| row.point.time), fraction));
        let in_days = explicit_unit(0).map_or(
            last_decile - first_decile < 2.0 && median.fract() != 0.0,
            |unit| unit == SECONDS_PER_DAY,
        );
        if in_days && SPREADSHEET_DAYS.contains(&median) {
            for row in &mut self.rows {
                row.point.time =
                    ((row.point.time - SPREADSHEET_EPOCH) * SECONDS_PER_DAY * 1e3).round() / 1e3;
            }
            let note = "the times are read as a spreadsheet's days; `time_unit` says otherwise";
            report
                .notes
                .extend(explicit_unit(0).is_none().then(|| note.into()));
            return Ok((Clock::Dated { zone: None }, SECONDS_PER_DAY));
        }
        let inferred_unit = [1e-9, 1e-6, 1e-3]
            .into_iter()
            .find(|unit| median * unit >= 1e8);
        let unit = |file: u32| explicit_unit(file).or(inferred_unit).unwrap_or(1.0);
        for row in &mut self.rows {
            // Division keeps whole seconds exact; multiplication by 0.001 would not.
            row.point.time = match unit(row.location.file_index) {
                large @ 1.0.. => row.point.time * large,
                small => row.point.time / small.recip().round(),
            };
        }
        let is_unix_time = median * unit(0) >= 1e8;
        let clock = if is_unix_time {
            Clock::Dated { zone: Some(0.0) }
        } else {
            Clock::Elapsed
        };
        Ok((clock, unit(0)))
    }
}

/// Adds days to times of day. In rows that are in time order, a step back of over 12 hours passes
/// midnight. Unordered rows are one day, or one night if none lies between 06:00 and 18:00.
fn assign_days(nodes: &mut [NodeFixes]) {
    const HALF_DAY: f64 = SECONDS_PER_DAY / 2.0;
    let iter_steps = || {
        nodes
            .iter()
            .flat_map(|node| node.points.windows(2))
            .map(|leg| leg[1].time - leg[0].time)
    };
    let unordered_count = iter_steps()
        .filter(|step| (-HALF_DAY..0.0).contains(step))
        .count();
    let is_ordered = 10 * unordered_count <= iter_steps().count();
    let iter_times = || {
        nodes
            .iter()
            .flat_map(|node| &node.points)
            .map(|point| point.time)
    };
    let is_one_night = iter_times().all(|time| (time - HALF_DAY).abs() > HALF_DAY / 2.0)
        && iter_times().any(|time| time > HALF_DAY);
    for node in nodes {
        let mut previous_time = 0.0;
        for point in &mut node.points {
            if is_ordered {
                point.time += SECONDS_PER_DAY
                    * ((previous_time - point.time) / SECONDS_PER_DAY)
                        .round()
                        .max(0.0);
                previous_time = point.time;
            } else if is_one_night && point.time < HALF_DAY {
                point.time += SECONDS_PER_DAY;
            }
        }
    }
}

//! ArduPilot's DataFlash logs, binary and text. `FMT` messages define the other messages.

use std::collections::HashMap;

use super::Recording;
use super::flight_log::{BinaryField, Encoding, FlightLog};
use crate::error::Result;
use crate::timestamp::SECONDS_PER_DAY;
use crate::trace::files::{DATAFLASH_MAGIC, TextFile};
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

/// A message begins with two constant bytes and its type.
const HEADER_BYTES: usize = 3;
const FMT_TYPE: u8 = 128;
const FMT_BYTES: usize = 89;

/// The maximum number of columns that is read from a line of a text log.
const MAX_COLUMNS: usize = 64;

/// The Unix time of GPS week 0, less the 18 leap seconds that apply since 2017.
const GPS_EPOCH: f64 = 315_964_800.0 - 18.0;

/// A binary message's name, and per column its field and the divisor of its values.
type Definition<'a> = (&'a str, HashMap<&'a str, (BinaryField, f64)>);

pub(super) fn matches_file(file: &TextFile) -> bool {
    file.binary.starts_with(DATAFLASH_MAGIC)
        || file
            .text
            .lines()
            .take(20)
            .any(|line| line.starts_with("FMT,") && line.contains("Type,"))
}

pub(super) fn parse_file(file: &TextFile) -> Result<Recording> {
    let mut log = FlightLog::default();
    parse_binary(&file.binary, &mut log);
    parse_text(&file.text, &mut log);
    Ok(log.into_recording())
}

fn parse_text(text: &str, log: &mut FlightLog) {
    let mut columns_by_message = HashMap::new();
    for line in text.split_inclusive('\n').filter(|line| {
        ["FMT,", "GPS,", "POS,"]
            .iter()
            .any(|name| line.starts_with(name))
    }) {
        if !line.ends_with('\n') {
            log.skipped_bytes += line.len();
            continue;
        }
        let cells: Vec<_> = line.split(',').take(MAX_COLUMNS).map(str::trim).collect();
        match &cells[..] {
            ["FMT", _, _, name @ ("GPS" | "POS"), _, columns @ ..] => {
                drop(columns_by_message.insert(*name, columns.to_vec()))
            }
            [name, values @ ..] => {
                let Some(columns) = columns_by_message.get(name) else {
                    continue;
                };
                add_position(log, name, |column| {
                    values
                        .get(columns.iter().position(|&name| name == column)?)?
                        .parse()
                        .ok()
                });
            }
            [] => {}
        }
    }
}

fn parse_binary(mut bytes: &[u8], log: &mut FlightLog) {
    let (mut sizes, mut definitions) = ([0; 256], HashMap::new());
    sizes[usize::from(FMT_TYPE)] = FMT_BYTES;
    while let [first, second, message_type, rest @ ..] = bytes {
        let size = sizes[usize::from(*message_type)];
        if [*first, *second] != DATAFLASH_MAGIC[..2] || size < HEADER_BYTES {
            log.skipped_bytes += 1;
            bytes = &bytes[1..];
            continue;
        }
        let Some((payload, rest)) = rest.split_at_checked(size - HEADER_BYTES) else {
            break;
        };
        if *message_type == FMT_TYPE && payload[0] != FMT_TYPE {
            sizes[usize::from(payload[0])] = payload[1].into();
            definitions.insert(payload[0], parse_definition(payload));
        } else if let Some((name, fields)) = definitions.get(message_type) {
            add_position(log, name, |column| {
                let (field, divisor) = fields.get(column)?;
                Some(field.read_value(payload)? / divisor)
            });
        }
        bytes = rest;
    }
    log.skipped_bytes += bytes.len();
}

/// Parses the payload of a `FMT` message: type, size, name, a letter per column, column names.
fn parse_definition(payload: &[u8]) -> Definition<'_> {
    let [name, letters, columns] = [2..6, 6..22, 22..86].map(|range| {
        let text = payload[range]
            .split(|&byte| byte == 0)
            .next()
            .unwrap_or_default();
        str::from_utf8(text).unwrap_or_default()
    });
    let mut next_offset = 0;
    let fields = letters
        .chars()
        .zip(columns.split(','))
        .map_while(|(letter, column)| {
            let size = match letter {
                'b' | 'B' | 'M' => 1,
                'h' | 'H' | 'c' | 'C' | 'g' => 2,
                'i' | 'I' | 'e' | 'E' | 'L' | 'f' | 'n' => 4,
                'q' | 'Q' | 'd' => 8,
                'N' => 16,
                'Z' | 'a' => 64,
                _ => return None,
            };
            let encoding = match letter {
                'f' | 'd' => Encoding::Float,
                'b' | 'h' | 'c' | 'i' | 'e' | 'L' | 'q' => Encoding::Signed,
                _ => Encoding::Unsigned,
            };
            let divisor = match letter {
                'c' | 'C' | 'e' | 'E' => 100.0,
                'L' => 1e7,
                _ => 1.0,
            };
            let offset = next_offset;
            next_offset += size;
            Some((
                column,
                (
                    BinaryField {
                        offset,
                        size,
                        encoding,
                    },
                    divisor,
                ),
            ))
        });
    (name, fields.collect())
}

/// Adds the position of one `POS` message, or of a `GPS` message of the first receiver with a fix.
fn add_position(
    log: &mut FlightLog,
    message: &str,
    get_field: impl Fn(&str) -> Option<f64>,
) -> Option<()> {
    let is_gps =
        message == "GPS" && get_field("Status")? >= 3.0 && get_field("I").unwrap_or(0.0) == 0.0;
    if !is_gps && message != "POS" {
        return None;
    }
    // In old `GPS` messages, `T` counts from boot and `TimeMS` from the start of the GPS week.
    let time = get_field("TimeUS")
        .map(|time| time / 1e6)
        .or_else(|| Some(get_field("T").or(get_field("TimeMS"))? / 1e3))?;
    let position = Vec3::new(get_field("Lng")?, get_field("Lat")?, get_field("Alt")?);
    let points = if is_gps {
        &mut log.gps
    } else {
        &mut log.estimated
    };
    points.push(Waypoint { time, position });
    let week = get_field("GWk")
        .or(get_field("Week"))
        .filter(|&week| week > 0.0)?;
    let week_seconds = get_field("GMS").or(get_field("TimeMS"))? / 1e3;
    log.utc_offsets
        .push(GPS_EPOCH + week * 7.0 * SECONDS_PER_DAY + week_seconds - time);
    Some(())
}

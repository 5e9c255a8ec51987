//! PX4's ULog: a header, then messages of a 16-bit size, a type letter and a payload.

use std::collections::HashMap;

use super::Recording;
use super::flight_log::{BinaryField, Encoding, FlightLog};
use crate::error::Result;
use crate::trace::errors::file_error;
use crate::trace::files::{TextFile, ULOG_MAGIC};
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

const HEADER_BYTES: usize = 16;
const MESSAGE_TYPES: &[u8] = b"BFIMPQARDLCSO";

const GLOBAL_TOPIC: &str = "vehicle_global_position";
const LOCAL_TOPIC: &str = "vehicle_local_position";
/// In order of preference.
const GPS_TOPICS: [&str; 2] = ["vehicle_gps_position", "sensor_gps"];

type Fields<'a> = HashMap<&'a str, BinaryField>;

pub(super) fn matches_file(file: &TextFile) -> bool {
    file.binary.starts_with(ULOG_MAGIC)
}

pub(super) fn parse_file(file: &TextFile) -> Result<Recording> {
    let (mut log, mut formats, mut topics) = (FlightLog::default(), HashMap::new(), HashMap::new());
    let (mut bytes, mut offset, mut gps_topic) = (&file.binary[..], HEADER_BYTES, GPS_TOPICS[1]);
    while let Some([low, high, message_type, rest @ ..]) = bytes.get(offset..) {
        let size = usize::from(u16::from_le_bytes([*low, *high]));
        if !MESSAGE_TYPES.contains(message_type) {
            log.skipped_bytes += 1;
            offset += 1;
            continue;
        }
        let Some(payload) = rest.get(..size) else {
            break;
        };
        match (message_type, payload) {
            (b'B', _) if offset == HEADER_BYTES && size >= 24 => {
                // The only known incompatible flag marks appended data, which is a crash report.
                if payload[8] > 1 || payload[9..16] != [0; 7] {
                    return Err(file_error(
                        &file.path,
                        "has an incompatible ULog flag that is unknown",
                    ));
                }
                let field = BinaryField {
                    offset: 16,
                    size: 8,
                    encoding: Encoding::Unsigned,
                };
                if let Some(end @ 1.0..) = field.read_value(payload).filter(|_| payload[8] == 1) {
                    bytes = bytes.get(..end as usize).unwrap_or(bytes);
                }
            }
            (b'F', _) => {
                if let Some((topic, fields)) = str::from_utf8(payload)
                    .ok()
                    .and_then(|text| text.split_once(':'))
                    && ([GLOBAL_TOPIC, LOCAL_TOPIC].contains(&topic) || GPS_TOPICS.contains(&topic))
                {
                    formats.insert(topic, parse_fields(fields));
                }
            }
            // The first byte is the topic's instance.
            (b'A', [0, low, high, topic @ ..]) => {
                let topic = str::from_utf8(topic).unwrap_or_default();
                topics.insert([*low, *high], topic);
                if topic == GPS_TOPICS[0] && gps_topic != topic {
                    gps_topic = topic;
                    log.gps.clear();
                }
            }
            (b'D', [low, high, data @ ..]) => {
                if let Some((&topic, fields)) = topics
                    .get(&[*low, *high])
                    .and_then(|topic| formats.get_key_value(topic))
                    && (!GPS_TOPICS.contains(&topic) || topic == gps_topic)
                {
                    add_position(&mut log, topic, |name| fields.get(name)?.read_value(data));
                }
            }
            _ => {}
        }
        offset += 3 + size;
    }
    log.skipped_bytes += bytes.len().saturating_sub(offset);
    Ok(log.into_recording())
}

/// Parses `type name;` entries up to the first nested type, which no position field follows.
fn parse_fields(definition: &str) -> Fields<'_> {
    let mut next_offset = 0;
    let fields = definition.split(';').map_while(|entry| {
        let (type_name, name) = entry.split_once(' ')?;
        let (type_name, length) = match type_name.split_once('[') {
            Some((type_name, length)) => {
                (type_name, length.strip_suffix(']')?.parse::<u16>().ok()?)
            }
            None => (type_name, 1),
        };
        let (encoding, size) = match type_name {
            "bool" | "char" | "uint8_t" => (Encoding::Unsigned, 1),
            "uint16_t" => (Encoding::Unsigned, 2),
            "uint32_t" => (Encoding::Unsigned, 4),
            "uint64_t" => (Encoding::Unsigned, 8),
            "int8_t" => (Encoding::Signed, 1),
            "int16_t" => (Encoding::Signed, 2),
            "int32_t" => (Encoding::Signed, 4),
            "int64_t" => (Encoding::Signed, 8),
            "float" => (Encoding::Float, 4),
            "double" => (Encoding::Float, 8),
            _ => return None,
        };
        let offset = next_offset;
        next_offset += size * usize::from(length);
        Some((
            name,
            BinaryField {
                offset,
                size,
                encoding,
            },
        ))
    });
    fields.collect()
}

/// Adds the position of one message of `topic`, if it has a valid one.
fn add_position(
    log: &mut FlightLog,
    topic: &str,
    get_field: impl Fn(&str) -> Option<f64>,
) -> Option<()> {
    let time = get_field("timestamp")? / 1e6;
    let get_vector =
        |[x, y, z]: [&str; 3]| Some(Vec3::new(get_field(x)?, get_field(y)?, get_field(z)?));
    let (points, position) = match topic {
        GLOBAL_TOPIC if get_field("lat_lon_valid") != Some(0.0) => {
            (&mut log.estimated, get_vector(["lon", "lat", "alt"])?)
        }
        LOCAL_TOPIC if get_field("xy_valid") != Some(0.0) => (
            &mut log.local,
            get_vector(["y", "x", "z"])? * Vec3::new(1.0, 1.0, -1.0),
        ),
        _ if get_field("fix_type")? >= 3.0 => {
            let utc_time = get_field("time_utc_usec").filter(|&time| time > 0.0);
            log.utc_offsets
                .extend(utc_time.map(|utc_time| utc_time / 1e6 - time));
            // Before PX4 1.15, the fields were integers of 1e-7 degrees and millimetres.
            let position = get_vector(["longitude_deg", "latitude_deg", "altitude_msl_m"])
                .or_else(|| Some(get_vector(["lon", "lat", "alt"])? / Vec3::new(1e7, 1e7, 1e3)))?;
            (&mut log.gps, position)
        }
        _ => return None,
    };
    points.push(Waypoint { time, position });
    Some(())
}

//! SUMO's floating car data: XML with an element per time step, and in it one per vehicle.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::cleaning::JUMPS;
use super::data::{Trace, Track, reject_likely_degrees};
use super::errors::file_error;
use super::files::TextFile;
use super::format::Format;
use super::xml::read_attributes;
use crate::error::Result;
use crate::frame::{compute_metres_per_degree, is_valid_lon_lat};
use crate::spec::MovementSpec;
use crate::statistics::compute_quantile;
use crate::text::{parse_number, quote_excerpt};
use crate::timestamp::{SECONDS_PER_DAY, parse_time};
use crate::trajectory::Waypoint;
use crate::validation::{check_range, parse_is_degrees};
use crate::vector::Vec3;

pub(super) const FORMAT: Format = Format {
    name: "sumo",
    keys: &["units", "max_speed"],
    detect: |file_set| {
        file_set
            .get_single_file()
            .is_ok_and(|file| file.text.trim_start().starts_with('<'))
    },
    read: |file_set, spec, _| read_trace(file_set.get_single_file()?, spec),
};

/// The maximum nesting depth of elements; SUMO's output has 3.
const MAX_DEPTH: usize = 16;

/// Above this speed, in metres per second, SUMO has teleported a vehicle out of a jam.
const TELEPORT_SPEED: f64 = 150.0;

#[derive(Default)]
struct FcdExport {
    /// Names and fixes, in order of appearance.
    vehicles: Vec<(String, Vec<Waypoint>)>,
    vehicle_indices: HashMap<String, usize>,
    time: Option<f64>,
    /// Whether the configuration that SUMO embeds in a comment or in `<metadata>` selects degrees.
    is_degrees: Option<bool>,
}

fn read_trace(file: &TextFile, spec: &MovementSpec) -> Result<Trace> {
    let export = parse_export(file)?;
    let explicit_degrees = parse_is_degrees(spec)?.or(export.is_degrees);
    let mut trace = Trace {
        is_degrees: explicit_degrees.unwrap_or(false),
        ..Trace::default()
    };
    let max_speed = check_range(
        "max_speed",
        spec.max_speed.unwrap_or(TELEPORT_SPEED),
        1e-3..=f64::INFINITY,
    )?;
    let legs = export
        .vehicles
        .iter()
        .flat_map(|(_, fixes)| fixes.windows(2));
    let step = compute_quantile(legs.map(|leg| leg[1].time - leg[0].time), 0.5);
    let step = if step > 0.0 { step } else { 1.0 };
    for (name, fixes) in export.vehicles {
        let scale = if trace.is_degrees {
            compute_metres_per_degree(fixes[0].position.y)
        } else {
            Vec3::splat(1.0)
        };
        if trace.is_degrees
            && let Some(invalid_fix) = fixes
                .iter()
                .find(|fix| !is_valid_lon_lat(fix.position.x, fix.position.y))
        {
            let cause = format!(
                "{name} has an invalid longitude or latitude at {} s; set `units` to metres",
                invalid_fix.time
            );
            return Err(file_error(&file.path, cause));
        }
        let mut paths: Vec<Vec<Waypoint>> = Vec::new();
        for (index, &fix) in fixes.iter().enumerate() {
            let last = fixes[index.saturating_sub(1)];
            let seconds = fix.time - last.time;
            let is_gap = seconds > 1.5 * step;
            let is_jump =
                ((fix.position - last.position) * scale).length() > max_speed * seconds.max(1.0);
            trace.report.add_count(
                if is_gap { "gaps" } else { JUMPS },
                usize::from(is_gap || is_jump),
            );
            match paths.last_mut() {
                Some(path) if !is_gap && !is_jump => path.push(fix),
                Some(path) => {
                    path.push(Waypoint {
                        time: fix.time.min(last.time + step),
                        ..last
                    });
                    paths.push(vec![fix]);
                }
                None => paths.push(vec![fix]),
            }
        }
        // A vehicle is present for all of the last time step that lists it.
        let last = fixes[fixes.len() - 1];
        if let Some(path) = paths.last_mut() {
            path.push(Waypoint {
                time: last.time + step,
                ..last
            });
        }
        trace.end = Some(trace.end.map_or(last.time, |end| end.max(last.time)));
        trace.tracks.push(Track {
            name: Some(name),
            paths,
            ..Track::default()
        });
    }
    if explicit_degrees.is_none() {
        reject_likely_degrees(&trace, &file.path)?;
    }
    Ok(trace)
}

fn parse_export(file: &TextFile) -> Result<FcdExport> {
    let mut reader = Reader::from_str(&file.text);
    let (mut export, mut depth) = (FcdExport::default(), 0);
    loop {
        let offset = reader.buffer_position() as usize;
        let to_error = |cause: String| file.error_at_line(file.get_line_number(offset), cause);
        match reader
            .read_event()
            .map_err(|error| to_error(format!("{error}; is the file truncated?")))?
        {
            Event::Start(_) if depth == MAX_DEPTH => {
                return Err(to_error(format!(
                    "elements nest deeper than the limit of {MAX_DEPTH}"
                )));
            }
            Event::Start(element) => {
                export.add_element(&element, depth).map_err(to_error)?;
                depth += 1;
            }
            Event::Empty(element) => export.add_element(&element, depth).map_err(to_error)?,
            Event::End(_) => depth -= 1,
            Event::Comment(comment) if comment.contains("<fcd-output") => {
                export.is_degrees = Some(
                    comment
                        .split_once("<fcd-output.geo value=")
                        .is_some_and(|(_, rest)| {
                            rest.split(['"', '\'']).nth(1).is_some_and(is_true)
                        }),
                );
            }
            Event::Eof if depth > 0 => {
                return Err(to_error(
                    "</fcd-export> is missing; is the file truncated?".into(),
                ));
            }
            Event::Eof => return Ok(export),
            _ => {}
        }
    }
}

impl FcdExport {
    fn add_element(&mut self, element: &BytesStart, depth: usize) -> Result<(), String> {
        match (depth, element.name().0) {
            (0, "fcd-export") => Ok(()),
            (0, other) => Err(format!(
                "the root is {}, not fcd-export; SUMO writes traces with --fcd-output",
                quote_excerpt(other)
            )),
            (1, "timestep") => {
                let [time] = read_attributes(element, ["time"])?;
                let time = time
                    .as_deref()
                    .and_then(parse_seconds)
                    .ok_or("the time step has no valid time")?;
                match self.time.replace(time) {
                    Some(last) if time < last => {
                        Err(format!("time goes back from {last} to {time} s"))
                    }
                    _ => Ok(()),
                }
            }
            (2, "vehicle" | "person" | "container") => self.add_fix(element),
            (_, "fcd-output") => {
                self.is_degrees.get_or_insert(false);
                Ok(())
            }
            (_, "fcd-output.geo") => {
                let [value] = read_attributes(element, ["value"])?;
                self.is_degrees = Some(value.as_deref().is_some_and(is_true));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn add_fix(&mut self, element: &BytesStart) -> Result<(), String> {
        let [id, x, y, z] = read_attributes(element, ["id", "x", "y", "z"])?;
        let (Some(time), Some(id), Some(x), Some(y)) = (self.time, id, x, y) else {
            return Err("a vehicle needs id, x and y, inside a time step".into());
        };
        let parse_value = |text: &str| {
            parse_number(text).ok_or_else(|| format!("{} is not a number", quote_excerpt(text)))
        };
        let position = Vec3::new(
            parse_value(&x)?,
            parse_value(&y)?,
            z.map_or(Ok(0.0), |z| parse_value(&z))?,
        );
        // A person and a vehicle may have the same id.
        let name = match element.name().0 {
            "vehicle" => id,
            kind => format!("{kind}:{id}").into(),
        };
        let index = self
            .vehicle_indices
            .get(&*name)
            .copied()
            .unwrap_or_else(|| {
                self.vehicle_indices
                    .insert(name.to_string(), self.vehicles.len());
                self.vehicles.push((name.to_string(), Vec::new()));
                self.vehicles.len() - 1
            });
        self.vehicles[index].1.push(Waypoint { time, position });
        Ok(())
    }
}

/// Whether `text` is one of SUMO's spellings of true.
fn is_true(text: &str) -> bool {
    ["true", "1", "yes", "on", "x", "t"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
}

/// Parses seconds, or `[D:]HH:MM:SS` as `--human-readable-time` writes it.
fn parse_seconds(text: &str) -> Option<f64> {
    match text.split_once(':') {
        None => parse_number(text),
        Some((days, time)) if time.matches(':').count() == 2 => {
            Some(parse_number(days)? * SECONDS_PER_DAY + parse_time(time)?)
        }
        Some(_) => parse_time(text),
    }
}

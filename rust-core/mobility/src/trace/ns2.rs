//! ns-2 movement files, with BonnMotion's four-number `setdest` for three dimensions.

use std::collections::BTreeMap;

use super::data::{Trace, Track};
use super::errors::{describe_node_limit, file_error};
use super::files::TextFile;
use super::format::Format;
use crate::error::{MovementError, Result};
use crate::frame::is_likely_degrees;
use crate::limits::MAX_NODES;
use crate::spec::MovementSpec;
use crate::statistics::compute_quantile;
use crate::text::{parse_number, quote_excerpt};
use crate::trajectory::Waypoint;
use crate::validation::parse_is_degrees;
use crate::vector::Vec3;

pub(super) const FORMAT: Format = Format {
    name: "ns2",
    keys: &["parked", "allow_past_end", "units"],
    detect: |file_set| {
        let is_tcl = |(_, line): (usize, &str)| line.starts_with("$n") || line.starts_with("$god_");
        file_set
            .get_single_file()
            .is_ok_and(|file| file.iter_lines().take(100).any(is_tcl))
    },
    read: |file_set, spec, _| read_trace(file_set.get_single_file()?, spec),
};

#[derive(Clone, Copy)]
enum Command {
    Set {
        axis: usize,
        value: f64,
    },
    Move {
        x: f64,
        y: f64,
        z: Option<f64>,
        speed: f64,
    },
}

enum Line {
    Node {
        id: u64,
        time: Option<f64>,
        command: Command,
    },
    /// A Tcl command that does not affect movement.
    Other,
}

#[derive(Default)]
struct Node {
    first_line: usize,
    initial_position: [Option<f64>; 3],
    commands: Vec<(f64, Command)>,
}

fn read_trace(file: &TextFile, spec: &MovementSpec) -> Result<Trace> {
    let is_degrees = parse_is_degrees(spec)?;
    if is_degrees == Some(true) {
        let message = "must be metres for an ns-2 file, whose speeds are in the units of x and y";
        return Err(MovementError::new("units", message));
    }
    let mut nodes = BTreeMap::<u64, Node>::new();
    for (line, text) in file.iter_lines() {
        let Line::Node { id, time, command } =
            parse_line(text).map_err(|cause| file.error_at_line(line, cause))?
        else {
            continue;
        };
        let node = nodes.entry(id).or_insert_with(|| Node {
            first_line: line,
            ..Node::default()
        });
        match (time, command) {
            (None, Command::Set { axis, value }) => node.initial_position[axis] = Some(value),
            _ => node.commands.push((time.unwrap_or(0.0), command)),
        }
        if nodes.len() > MAX_NODES {
            return Err(file.error_at_line(line, describe_node_limit()));
        }
    }
    let numbered_from_zero = nodes.keys().copied().eq(0..nodes.len() as u64);
    let mut trace = Trace::default();
    for node in nodes.values_mut() {
        node.commands.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    let sumo_end = detect_sumo_export(file, &nodes);
    let parked = spec.parked.unwrap_or(sumo_end.is_none());
    if !parked && spec.parked.is_none() {
        let note = "a SUMO export: vehicles are absent before their first move and after their \
                    last; `parked = true` keeps them present";
        trace.report.notes.push(note.into());
    }
    for (id, node) in nodes {
        let Some(position) = node.get_initial_position() else {
            let cause =
                format!("node {id} has no initial `set X_` and `set Y_`; is the file truncated?");
            return Err(file.error_at_line(node.first_line, cause));
        };
        let path = node.execute_commands(position);
        let first_command = node.commands.first().filter(|_| !parked);
        trace.tracks.push(Track {
            active_interval: first_command.map(|&(time, _)| time..path[path.len() - 1].time),
            ..Track::always_present((!numbered_from_zero).then(|| id.to_string()), path)
        });
    }
    if is_degrees.is_none() && is_likely_degrees(trace.compute_extent()) {
        let cause = "x and y may be longitude and latitude, which an ns-2 file cannot represent; export \
                     it in metres, or set `units` to metres";
        return Err(file_error(&file.path, cause));
    }
    trace.simulation_time_limit = sumo_end.or_else(|| trace.get_movement_end());
    Ok(trace)
}

/// Returns the end of the last time step, if the file is a SUMO export. Such a file has `SUMO-ID`
/// comments, or it introduces each vehicle with a `setdest` to its initial position and then has
/// one command per vehicle and time step.
fn detect_sumo_export(file: &TextFile, nodes: &BTreeMap<u64, Node>) -> Option<f64> {
    let vehicles = || nodes.values().filter(|node| !node.commands.is_empty());
    let has_comments = file.text.contains("# SUMO-ID");
    if !has_comments && !vehicles().all(Node::starts_at_first_target) {
        return None;
    }
    let intervals = || {
        let pairs = vehicles().flat_map(|node| node.commands.windows(2));
        pairs.map(|pair| pair[1].0 - pair[0].0)
    };
    // A teleported vehicle skips steps, so up to a tenth of the intervals may be longer.
    let step = compute_quantile(intervals(), 0.0);
    let is_periodic = step > 0.0 && compute_quantile(intervals(), 0.9) < 1.01 * step;
    let last_times = vehicles().filter_map(|node| Some(node.commands.last()?.0));
    let last_time = last_times.reduce(f64::max)?;
    (has_comments || is_periodic).then_some(last_time + step)
}

fn parse_line(line: &str) -> Result<Line, String> {
    if line.matches('"').count() % 2 == 1 {
        return Err("the quote is never closed; is the file cut off?".into());
    }
    let words = line
        .split([' ', '\t', '"', ';', '{', '}'])
        .filter(|word| !word.is_empty());
    let words: Vec<_> = words.collect();
    let parse_value = |word: &str| {
        parse_number(word).ok_or_else(|| format!("{} is not a number", quote_excerpt(word)))
    };
    let parse_non_negative = |word: &str, quantity: &str| match parse_value(word)? {
        parse_non_negative if parse_non_negative < 0.0 => {
            Err(format!("the {quantity} {word} is negative"))
        }
        parse_non_negative => Ok(parse_non_negative),
    };
    let (time, words) = match &words[..] {
        [simulator, "at", time, rest @ ..] if simulator.starts_with('$') => {
            (Some(parse_non_negative(time, "time")?), rest)
        }
        all => (None, all),
    };
    let command = match *words {
        [_, "set", axis @ ("X_" | "Y_" | "Z_"), word] => Command::Set {
            axis: usize::from(axis.as_bytes()[0] - b'X'),
            value: parse_value(word)?,
        },
        [_, "setdest" | "setdest3d", x, y, ref z @ .., speed] if z.len() <= 1 => Command::Move {
            x: parse_value(x)?,
            y: parse_value(y)?,
            z: z.first().map(|z| parse_value(z)).transpose()?,
            speed: parse_non_negative(speed, "speed")?,
        },
        [_, "setdest" | "setdest3d", ..] => {
            return Err("setdest takes x y speed, or x y z speed".into());
        }
        ["set", _, _, ..]
        | [
            _,
            "set-dist" | "random-motion" | "color" | "label" | "start" | "stop" | "reset" | "halt"
            | "initial_node_pos",
            ..,
        ] => {
            return Ok(Line::Other);
        }
        [_, "set", variable, _] if variable.len() > 2 => return Ok(Line::Other),
        _ => {
            return Err(format!(
                "{} is not a complete ns-2 movement command",
                quote_excerpt(line)
            ));
        }
    };
    let id = words[0]
        .split(['(', ')'])
        .nth(1)
        .and_then(|id| id.parse().ok());
    let id =
        id.ok_or_else(|| format!("{} is not a node like $node_(0)", quote_excerpt(words[0])))?;
    Ok(Line::Node { id, time, command })
}

impl Node {
    /// Whether its first command is a `setdest` to its initial position, within SUMO's rounding.
    fn starts_at_first_target(&self) -> bool {
        match (self.get_initial_position(), self.commands.first()) {
            (Some(position), Some(&(_, Command::Move { x, y, .. }))) => {
                (position.x - x).abs().max((position.y - y).abs()) <= 0.01
            }
            _ => false,
        }
    }

    fn get_initial_position(&self) -> Option<Vec3> {
        let mut coordinates = self.initial_position;
        for &(_, command) in &self.commands {
            let Command::Set { axis, value } = command else {
                break;
            };
            coordinates[axis].get_or_insert(value);
        }
        Some(Vec3::new(
            coordinates[0]?,
            coordinates[1]?,
            coordinates[2].unwrap_or(0.0),
        ))
    }

    /// Applies ns-2's semantics: move towards the target, stop on arrival, and abandon a move when
    /// the next command starts.
    fn execute_commands(&self, position: Vec3) -> Vec<Waypoint> {
        let mut current = Waypoint {
            time: 0.0,
            position,
        };
        let mut path = vec![current];
        let mut arrival: Option<Waypoint> = None;
        for &(time, command) in &self.commands {
            if let Some(arrival) = arrival.take() {
                current = current.interpolate(
                    arrival,
                    (time - current.time) / (arrival.time - current.time),
                );
                if arrival.time < time {
                    path.push(current);
                }
            }
            current.time = time;
            path.push(current);
            match command {
                Command::Set { axis, value } => {
                    current.position[axis] = value;
                    path.push(current);
                }
                Command::Move { x, y, z, speed } => {
                    let position = Vec3::new(x, y, z.unwrap_or(current.position.z));
                    let end = time + (position - current.position).length() / speed;
                    arrival = (end.is_finite() && end > time).then_some(Waypoint {
                        time: end,
                        position,
                    });
                }
            }
        }
        path.extend(arrival);
        path.dedup();
        path
    }
}

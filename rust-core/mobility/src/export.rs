//! Writers of trace files.

use std::io::{self, Write};
use std::sync::Arc;

use crate::trajectory::{Trajectory, Waypoint};

/// A format that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// `node,time,x,y,z,present`, which is lossless.
    Csv,
    /// ns-2's own `setdest`, in which no node changes height.
    Ns2,
    /// ns-2 with the four-number `setdest` that BonnMotion writes.
    Ns2WithHeights,
    /// BonnMotion's format, marked `#3D` if any altitude is not 0.
    BonnMotion,
}

/// Information that a format cannot represent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportLoss {
    /// The node with this index changes altitude.
    Altitude(usize),
    /// The node with this index is absent at times.
    Presence(usize),
}

/// Nodes to write, from t = 0.
#[derive(Clone, Copy, Debug)]
pub struct Export<'a> {
    /// The nodes' names.
    pub names: &'a [String],
    /// The nodes' trajectories.
    pub nodes: &'a [Arc<Trajectory>],
    /// The end of the exported interval, in seconds.
    pub until: f64,
}

impl Export<'_> {
    /// Returns the information that `format` would lose, if any.
    pub fn find_loss(&self, format: ExportFormat) -> Option<ExportLoss> {
        let changes_altitude = |node: &Arc<Trajectory>| {
            let path = self.collect_waypoints(node);
            path.iter()
                .any(|point| point.position.z != path[0].position.z)
        };
        let has_absence = |node: &Arc<Trajectory>| {
            !node
                .presence()
                .iter()
                .any(|interval| interval.start <= 0.0 && interval.end >= self.until)
        };
        let altitude = || {
            self.nodes
                .iter()
                .position(changes_altitude)
                .map(ExportLoss::Altitude)
        };
        let presence = || {
            self.nodes
                .iter()
                .position(has_absence)
                .map(ExportLoss::Presence)
        };
        match format {
            ExportFormat::Csv => None,
            ExportFormat::Ns2 => altitude().or_else(presence),
            ExportFormat::Ns2WithHeights | ExportFormat::BonnMotion => presence(),
        }
    }

    /// Writes the nodes, to the micrometre and microsecond.
    ///
    /// # Errors
    /// If `output` fails, or the format has a [`Self::find_loss`].
    pub fn write(&self, format: ExportFormat, output: &mut dyn Write) -> io::Result<()> {
        if let Some(loss) = self.find_loss(format) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("{format:?} would lose {loss:?}"),
            ));
        }
        match format {
            ExportFormat::Csv => self.write_csv(output),
            ExportFormat::Ns2 => self.write_ns2(2, output),
            ExportFormat::Ns2WithHeights => self.write_ns2(3, output),
            ExportFormat::BonnMotion => self.write_bonnmotion(output),
        }
    }

    /// Returns the node's continuous paths. An absence or a jump starts a new path.
    fn build_paths(&self, node: &Trajectory) -> Vec<Vec<Waypoint>> {
        let round = |value: f64| (value * 1e6).round() / 1e6 + 0.0;
        let mut paths: Vec<Vec<Waypoint>> = Vec::new();
        for segment in node.iter_segments(0.0..self.until) {
            let [from, to] = [segment.start, segment.end].map(|time| Waypoint {
                time: round(time),
                position: segment.get_position(time).map(round),
            });
            let is_continuous = |last: &Waypoint| {
                last.time == from.time && (last.position - from.position).abs().max_element() < 1e-4
            };
            match paths.last_mut() {
                Some(path) if path.last().is_some_and(is_continuous) => path.push(to),
                _ => paths.push(vec![from, to]),
            }
        }
        paths
    }

    fn collect_waypoints(&self, node: &Trajectory) -> Vec<Waypoint> {
        self.build_paths(node).concat()
    }

    fn write_csv(&self, output: &mut dyn Write) -> io::Result<()> {
        writeln!(output, "node,time,x,y,z,present")?;
        for (name, node) in self.names.iter().zip(self.nodes) {
            // A spreadsheet would evaluate a name that begins like a formula.
            let formula_escape = if name.starts_with(['=', '+', '-', '@', '\'', '\t', '\r']) {
                "'"
            } else {
                ""
            };
            let name = format!("{formula_escape}{name}");
            let paths = self.build_paths(node);
            // Writing to a buffer first preserves the `io::ErrorKind`, such as a broken pipe.
            let mut table = csv::Writer::from_writer(Vec::new());
            for (index, path) in paths.iter().enumerate() {
                let is_present_at_end = index + 1 == paths.len() && node.is_present(self.until);
                for (step, Waypoint { time, position }) in path.iter().enumerate() {
                    let present = u8::from(is_present_at_end || step + 1 < path.len());
                    table.serialize((&name, time, position.x, position.y, position.z, present))?;
                }
            }
            output.write_all(
                &table
                    .into_inner()
                    .map_err(csv::IntoInnerError::into_error)?,
            )?;
        }
        Ok(())
    }

    fn write_ns2(&self, dimensions: usize, output: &mut dyn Write) -> io::Result<()> {
        const AXES: [&str; 3] = ["X_", "Y_", "Z_"];
        for (node_id, (name, node)) in self.names.iter().zip(self.nodes).enumerate() {
            if *name != node_id.to_string() {
                writeln!(output, "# node {node_id} is {name:?}")?;
            }
            let path = smooth_jumps(&self.collect_waypoints(node));
            for (axis, value) in AXES.iter().zip(
                path.iter()
                    .take(1)
                    .flat_map(|point| point.position.to_array()),
            ) {
                writeln!(output, "$node_({node_id}) set {axis} {value}")?;
            }
            for leg in path
                .windows(2)
                .filter(|leg| leg[0].position != leg[1].position)
            {
                let (time, target) = (leg[0].time, &leg[1].position.to_array()[..dimensions]);
                let speed = (leg[1].position - leg[0].position).length() / (leg[1].time - time);
                writeln!(
                    output,
                    "$ns_ at {time} \"$node_({node_id}) setdest {} {speed}\"",
                    join_numbers(target)
                )?;
            }
        }
        Ok(())
    }

    fn write_bonnmotion(&self, output: &mut dyn Write) -> io::Result<()> {
        let has_altitude = self
            .nodes
            .iter()
            .flat_map(|node| node.waypoints())
            .any(|point| point.position.z != 0.0);
        if has_altitude {
            writeln!(output, "#3D")?;
        }
        for node in self.nodes {
            let values =
                self.collect_waypoints(node)
                    .into_iter()
                    .flat_map(|Waypoint { time, position }| {
                        [time, position.x, position.y]
                            .into_iter()
                            .chain(has_altitude.then_some(position.z))
                    });
            writeln!(output, "{}", join_numbers(&values.collect::<Vec<_>>()))?;
        }
        Ok(())
    }
}

/// Replaces each jump with a short leg that ends at the time of the jump, because ns-3 misreads a
/// timed `set X_`.
fn smooth_jumps(path: &[Waypoint]) -> Vec<Waypoint> {
    const JUMP_DURATION: f64 = 1e-3;
    let mut smoothed: Vec<Waypoint> = Vec::with_capacity(path.len());
    for simultaneous in path.chunk_by(|a, b| a.time == b.time) {
        if let ([jump_start, .., _], Some(&before)) = (simultaneous, smoothed.last()) {
            let fraction = 1.0 - JUMP_DURATION / (jump_start.time - before.time);
            smoothed.extend((fraction > 0.0).then(|| before.interpolate(*jump_start, fraction)));
        }
        smoothed.extend(simultaneous.last());
    }
    smoothed
}

fn join_numbers(numbers: &[f64]) -> String {
    numbers
        .iter()
        .map(f64::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

//! `skyhop mobility info`

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde::{Serialize, Serializer};
use skyhop_mobility::{Indicators, Summary, TraceReport};
use skyhop_routing::Registry;

use super::fleet::{Fleet, FleetArgs, parse_positive};
use super::plot;
use crate::error::CliError;
use crate::table::{create_header, format_number, write_table};

/// Shows the nodes, time range, bounding box and speeds of a trace or scenario, and what was cleaned
#[derive(Args)]
#[command(after_help = "Example:
  skyhop mobility info swarm.toml --range 250 --plot tracks.svg
  skyhop mobility info buses.csv.gz --set start=15:20 --at 60 --json")]
pub(super) struct Info {
    #[command(flatten)]
    fleet: FleetArgs,
    /// Lists the positions of the nodes present at this second
    #[arg(long, value_name = "T")]
    at: Option<f64>,
    /// Adds the five indicators of mobility, for this radio range in metres
    #[arg(long, value_name = "R", value_parser = parse_positive)]
    range: Option<f64>,
    /// Draws a top view of the trajectories into an SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct MobilityInfo<'a> {
    nodes: usize,
    span_s: [f64; 2],
    #[serde(flatten)]
    summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin_lon_lat: Option<[f64; 2]>,
    traces: &'a [TraceReport],
    #[serde(flatten)]
    indicators: Option<Indicators>,
    #[serde(skip_serializing_if = "Option::is_none")]
    positions: Option<Positions<'a>>,
}

/// Names and positions, in the order of the nodes.
struct Positions<'a>(Vec<(&'a str, [f64; 3])>);

impl Serialize for Positions<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

impl Info {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let fleet = self.fleet.load(registry)?;
        let to_file_error = |cause: String| CliError::from_file(&self.fleet.file, cause);
        let summary = fleet.compute_summary().map_err(to_file_error)?;
        self.at
            .map_or(Ok(()), |time| fleet.check_time("--at", time))?;
        let indicators = self.range.map(|range| fleet.compute_indicators(range));
        let indicators = indicators.transpose().map_err(to_file_error)?;
        if let Some(path) = &self.plot {
            plot::write_plot(&fleet, &summary, path)?;
        }
        let info = MobilityInfo {
            nodes: fleet.nodes.len(),
            span_s: [fleet.time_range.start, fleet.time_range.end],
            summary,
            origin_lon_lat: fleet.frame.map(|frame| frame.origin()),
            traces: &fleet.reports,
            indicators,
            positions: self.at.map(|time| list_positions(&fleet, time)),
        };
        if self.json {
            serde_json::to_writer(&mut *output, &info)?;
            return Ok(writeln!(output)?);
        }
        Ok(info.write(output)?)
    }
}

/// A node is listed at the instant of its last fix too.
fn list_positions(fleet: &Fleet, time: f64) -> Positions<'_> {
    let nodes = fleet.names.iter().zip(&fleet.nodes);
    let present =
        nodes.filter(|(_, node)| node.is_present(time) || node.is_present(time.next_down()));
    Positions(
        present
            .map(|(name, node)| (name.as_str(), node.get_position(time).into()))
            .collect(),
    )
}

impl MobilityInfo<'_> {
    fn write(&self, output: &mut dyn Write) -> std::io::Result<()> {
        let mut line = |label: &str, text: String| writeln!(output, "{label:<21}{text}");
        let Summary {
            box_min,
            box_max,
            mean_speed_mps,
            max_speed_mps,
            mean_present,
        } = self.summary;
        line(
            "nodes",
            format!(
                "{}, of which {mean_present:.1} are present on average",
                self.nodes
            ),
        )?;
        line(
            "span",
            format!("{:.2} to {:.2} s", self.span_s[0], self.span_s[1]),
        )?;
        for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
            line(
                name,
                format!("{:.2} to {:.2} m", box_min[axis], box_max[axis]),
            )?;
        }
        if let Some([lon, lat]) = self.origin_lon_lat {
            line("origin", format!("lon {lon}, lat {lat}"))?;
        }
        line(
            "speed",
            format!("{mean_speed_mps:.2} m/s on average, {max_speed_mps:.2} at most"),
        )?;
        for report in self.traces {
            line(
                "trace",
                format!("{}, with t = 0 at {}", report.format, report.start),
            )?;
            report
                .format_diagnostics()
                .into_iter()
                .try_for_each(|note| line("", note))?;
        }
        if let Some(indicators) = self.indicators {
            line(
                "spatial dependency",
                format_number(indicators.spatial_dependency, 4),
            )?;
            line(
                "partitioning degree",
                format_number(indicators.partitioning_degree, 4),
            )?;
            line(
                "link duration",
                format!("{:.2} s", indicators.link_duration_s),
            )?;
            line(
                "relative speed",
                format!("{:.2} m/s", indicators.relative_speed_mps),
            )?;
            line(
                "path availability",
                format_number(indicators.path_availability, 4),
            )?;
        }
        let Some(Positions(positions)) = &self.positions else {
            return Ok(());
        };
        let rows = positions.iter().map(|(name, xyz)| {
            [name.to_string()]
                .into_iter()
                .chain(xyz.map(|value| format_number(value, 3)))
                .collect()
        });
        writeln!(output)?;
        write_table(
            output,
            [create_header(&["node", "x", "y", "z"])]
                .into_iter()
                .chain(rows),
            1..,
        )
    }
}

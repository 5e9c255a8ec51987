//! `skyhop mobility convert`

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use flate2::Compression;
use flate2::write::GzEncoder;
use skyhop_mobility::{Export, ExportFormat, ExportLoss, Trajectory};
use skyhop_routing::Registry;

use super::fleet::FleetArgs;
use crate::arguments::print_trace_notes;
use crate::error::CliError;
use crate::output::{OutputFile, OverwritePolicy};

/// Writes the movement of a trace or scenario as CSV, ns-2 or BonnMotion, in metres and seconds
#[derive(Args)]
#[command(after_help = "Example:
  skyhop mobility convert survey.plan survey.csv
  skyhop mobility convert swarm.toml swarm.ns_movements --seed 3 --flatten")]
pub(super) struct Convert {
    #[command(flatten)]
    fleet: FleetArgs,
    /// The file to write, gzipped if its name ends in .gz [default: standard output]
    output: Option<PathBuf>,
    /// The format [default: by the extension: .csv, .tcl, .ns_movements or .movements]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    to: Option<FormatName>,
    /// Puts every node at height 0
    #[arg(long)]
    flatten: bool,
    /// Lets absent nodes wait where they enter or left, for formats without presence intervals
    #[arg(long)]
    always_present: bool,
    /// Replaces the output if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Keeps names, heights and presence
    Csv,
    /// What ns-2 and ns-3's Ns2MobilityHelper read; no node may change height
    Ns2,
    /// ns-2 with BonnMotion's `setdest x y z speed`
    #[value(name = "ns2-3d")]
    Ns2WithHeights,
    /// Flat or with heights
    Bonnmotion,
}

impl Convert {
    pub fn execute(self, registry: &Registry, output: &mut dyn Write) -> Result<(), CliError> {
        let format = self.select_format()?;
        let mut fleet = self.fleet.load(registry)?;
        print_trace_notes(&fleet.reports);
        // A node whose fixes were all cleaned away has no position to export.
        let named = fleet.names.into_iter().zip(fleet.nodes);
        (fleet.names, fleet.nodes) = named
            .filter(|(_, node)| !node.presence().is_empty())
            .unzip();
        for node in &mut fleet.nodes {
            if self.flatten {
                *node = Arc::new(node.with_zero_altitude());
            }
            if self.always_present {
                *node = Arc::new(Trajectory::new(node.waypoints().to_vec()));
            }
        }
        let export = Export {
            names: &fleet.names,
            nodes: &fleet.nodes,
            until: fleet.time_range.end,
        };
        if let Some(loss) = export.find_loss(format) {
            let cause = match loss {
                ExportLoss::Altitude(node) => format!(
                    "node {} changes altitude, which ns-2's format cannot hold; use --to ns2-3d, bonnmotion or csv, or drop the altitude with --flatten",
                    fleet.names[node]
                ),
                ExportLoss::Presence(node) => format!(
                    "node {} is absent at times, which only CSV can hold; use --to csv, or let it wait in place with --always-present",
                    fleet.names[node]
                ),
            };
            return Err(CliError::from_file(&self.fleet.file, cause));
        }
        let Some(path) = &self.output else {
            return Ok(export.write(format, output)?);
        };
        let file = OutputFile::new(path, &fleet.inputs, OverwritePolicy::IfForced(self.force))?;
        let extension = path.extension().unwrap_or_default();
        file.write(|file| {
            if !extension.eq_ignore_ascii_case("gz") {
                return Ok(export.write(format, file)?);
            }
            let mut encoder = BufWriter::new(GzEncoder::new(file, Compression::fast()));
            export.write(format, &mut encoder)?;
            Ok(encoder
                .into_inner()
                .map_err(io::Error::from)?
                .try_finish()?)
        })
    }

    fn select_format(&self) -> Result<ExportFormat, CliError> {
        let name = self
            .output
            .as_ref()
            .map_or(".csv".into(), |path| path.to_string_lossy().to_lowercase());
        let by_name = match name.trim_end_matches(".gz").rsplit('.').next() {
            Some("csv") => Some(FormatName::Csv),
            Some("tcl" | "ns2" | "ns_movements") => Some(FormatName::Ns2),
            Some("movements") => Some(FormatName::Bonnmotion),
            _ => None,
        };
        match self.to.or(by_name) {
            Some(FormatName::Csv) => Ok(ExportFormat::Csv),
            Some(FormatName::Ns2) => Ok(ExportFormat::Ns2),
            Some(FormatName::Ns2WithHeights) => Ok(ExportFormat::Ns2WithHeights),
            Some(FormatName::Bonnmotion) => Ok(ExportFormat::BonnMotion),
            None => Err(CliError::from_input(format!(
                "{name}: the extension names no format; give one with --to"
            ))),
        }
    }
}

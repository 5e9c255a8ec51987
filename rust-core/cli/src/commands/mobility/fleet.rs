//! The nodes of a trace or of a scenario, as the command line names them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use skyhop_mobility::{
    Indicators, LocalFrame, Movement, MovementSpec, Summary, TraceReport, Trajectory,
};
use skyhop_routing::Registry;
use skyhop_routing::random::create_stream;
use skyhop_scenario::{Document, Scenario, Source};

use crate::arguments::parse_override;
use crate::error::CliError;

/// The maximum node count for the indicators, whose time and memory are quadratic in it.
const MAX_INDICATOR_NODES: usize = 20_000;

/// A trace or a scenario, and how to read it.
#[derive(Args)]
pub(crate) struct FleetArgs {
    /// A trace file or directory in any supported format, or a scenario (.toml)
    pub file: PathBuf,
    /// Sets a key of the trace, such as start=15:20 or columns.node=3, or of the scenario
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_override)]
    set: Vec<(String, String)>,
    /// The seed of mobility models and schedule delays [default: the scenario's, or 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stops at this second [default: the end]
    #[arg(long, value_name = "T", value_parser = parse_positive)]
    until: Option<f64>,
}

pub(crate) struct Fleet {
    /// Unique node names.
    pub names: Vec<String>,
    pub nodes: Vec<Arc<Trajectory>>,
    /// From the first node's arrival to the end that was asked for.
    pub time_range: Range<f64>,
    /// The last second for which positions are known.
    pub known_until: f64,
    pub reports: Vec<TraceReport>,
    pub frame: Option<LocalFrame>,
    /// `None` for a trace.
    pub scenario: Option<Scenario>,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
}

pub(crate) fn parse_positive(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number: &f64| *number > 0.0 && *number <= 1e12);
    number.ok_or("give a number above 0")
}

pub(crate) fn is_scenario(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Loads a trace, parsing and validating `set` as the keys of a scenario's node group.
pub(crate) fn load_trace(
    file: &Path,
    set: &[(String, String)],
    duration: f64,
) -> Result<Movement, CliError> {
    let keys = set
        .iter()
        .fold(Source::new(file, "[nodes]"), |source, (key, value)| {
            source.with(format!("nodes.{key}"), value)
        });
    let to_key_error =
        |key: &str, message: &str| CliError::from_file(file, format!("--set {key}: {message}"));
    let spec = Document::parse(keys)?.decode_key("nodes");
    let spec =
        spec.map_err(|error| to_key_error(error.key.trim_start_matches("nodes."), &error.message))?;
    let spec = MovementSpec {
        file: Some(file.into()),
        model: None,
        ..spec.unwrap_or_default()
    };
    spec.load(Path::new(""), duration)
        .map_err(|error| match error.key {
            "file" if error.message.contains('`') => {
                CliError::from_input(format!("{} (as --set KEY=VALUE)", error.message))
            }
            "file" => CliError::from_input(error.message),
            key => to_key_error(key, &error.message),
        })
}

impl FleetArgs {
    pub fn load(&self, registry: &Registry) -> Result<Fleet, CliError> {
        if !is_scenario(&self.file) {
            let duration = self.until.unwrap_or(f64::INFINITY);
            let movement = load_trace(&self.file, &self.set, duration)?;
            let nodes = movement.generate_trajectories(&|node| {
                create_stream(self.seed.unwrap_or(1), "movement 0", node)
            });
            let end = movement.report().map_or(0.0, |report| report.end);
            return Ok(self.build_fleet(&[&movement], nodes, end, duration));
        }
        let source = Source {
            overrides: self.set.clone(),
            ..Source::read(&self.file)?
        };
        let scenario = Scenario::load(source, registry)?;
        let world = scenario.world(self.seed.unwrap_or(scenario.seed));
        let movements: Vec<_> = scenario
            .groups
            .iter()
            .map(|group| &group.movement)
            .collect();
        let nodes = world
            .nodes
            .into_iter()
            .map(|node| node.trajectory)
            .collect();
        let fleet = self.build_fleet(&movements, nodes, scenario.duration, scenario.duration);
        fleet.check_time("--until", fleet.time_range.end)?;
        let scenario = Some(scenario);
        Ok(Fleet { scenario, ..fleet })
    }

    fn build_fleet(
        &self,
        groups: &[&Movement],
        nodes: Vec<Arc<Trajectory>>,
        end: f64,
        known_until: f64,
    ) -> Fleet {
        let given_names = groups
            .iter()
            .flat_map(|group| (0..group.get_node_count()).map(|index| group.get_node_name(index)));
        let mut names: Vec<_> = (0..)
            .zip(given_names)
            .map(|(number, name): (usize, _)| name.map_or(number.to_string(), String::from))
            .collect();
        let mut name_counts = BTreeMap::<String, usize>::new();
        names
            .iter()
            .for_each(|name| *name_counts.entry(name.clone()).or_default() += 1);
        for (number, name) in names
            .iter_mut()
            .enumerate()
            .filter(|(_, name)| name_counts[*name] > 1)
        {
            *name = format!("{name}#{number}");
        }
        let arrivals = nodes
            .iter()
            .filter_map(|node| Some(node.presence().first()?.start));
        let first = arrivals.reduce(f64::min).unwrap_or(0.0).max(0.0);
        // A trace in which nothing moves has zero duration, so one second is used.
        let end = if end > first {
            end
        } else {
            (first + 1.0).min(known_until)
        };
        let inputs = groups
            .iter()
            .flat_map(|group| group.get_input_files())
            .chain([self.file.clone()]);
        Fleet {
            names,
            nodes,
            time_range: first..self.until.unwrap_or(end),
            known_until,
            reports: groups
                .iter()
                .filter_map(|group| group.report().cloned())
                .collect(),
            frame: groups[0].frame(),
            scenario: None,
            inputs: inputs.collect(),
        }
    }
}

impl Fleet {
    pub fn compute_summary(&self) -> Result<Summary, String> {
        let summary = Summary::of(&self.nodes, self.time_range.clone());
        summary.ok_or_else(|| format!("no node is present before {} s", self.time_range.end))
    }

    pub fn compute_indicators(&self, range: f64) -> Result<Indicators, String> {
        if self.nodes.len() > MAX_INDICATOR_NODES {
            return Err(format!(
                "the indicators take at most {MAX_INDICATOR_NODES} nodes, not {}; narrow them with \
                 --until or a `window`",
                self.nodes.len()
            ));
        }
        Ok(Indicators::of(&self.nodes, range, self.time_range.clone()))
    }

    pub(super) fn check_time(&self, option: &str, time: f64) -> Result<(), CliError> {
        if (0.0..=self.known_until.min(f64::MAX)).contains(&time) {
            return Ok(());
        }
        Err(CliError::from_input(format!(
            "{option} {time} lies outside the run, which lasts from 0 to {} s",
            self.known_until
        )))
    }
}

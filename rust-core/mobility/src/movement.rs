//! Loads and validates groups of nodes, and generates their trajectories for any seed.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{MovementError, Result};
use crate::frame::LocalFrame;
use crate::limits::{LOOK_AHEAD, MAX_NODES};
use crate::models::{Model, build_model};
use crate::positions::{Positions, check_implicit_units};
use crate::random::Stream;
use crate::size_budget::SizeBudget;
use crate::spec::MovementSpec;
use crate::trace::{SharedReference, Trace, TraceReport, unify_datums};
use crate::trajectory::Trajectory;
use crate::uniform_range::UniformRange;
use crate::validation::check_range;
use crate::vector::Vec3;

/// How one group of nodes moves.
#[derive(Clone, Debug)]
pub struct Movement {
    spec: MovementSpec,
    source: TrajectorySource,
    schedule_delay: Option<UniformRange>,
    names: Vec<String>,
    frame: Option<LocalFrame>,
    report: Option<TraceReport>,
}

#[derive(Clone, Debug)]
enum TrajectorySource {
    /// The same for every seed.
    Precomputed(Vec<Arc<Trajectory>>),
    Generated {
        model: Arc<dyn Model>,
        count: usize,
        until: f64,
    },
}

/// Loads the groups of one scenario. Groups in degrees share the [`LocalFrame`] of the first of them,
/// and dated traces that overlap in time share their start time.
///
/// # Errors
/// The index of the first invalid group, and its error.
pub fn load_together(
    specs: &[MovementSpec],
    base_directory: &Path,
    duration: f64,
) -> Result<Vec<Movement>, (usize, MovementError)> {
    load_groups(None, specs, base_directory, duration)
}

fn load_groups(
    frame: Option<LocalFrame>,
    specs: &[MovementSpec],
    base_directory: &Path,
    duration: f64,
) -> Result<Vec<Movement>, (usize, MovementError)> {
    check_range("duration", duration, 0.0..=f64::INFINITY).map_err(|error| (0, error))?;
    let until = duration + LOOK_AHEAD;
    let (mut traces, mut budget) = (Vec::new(), SizeBudget::default());
    for (index, spec) in specs.iter().enumerate() {
        let file = spec.file.as_ref().filter(|_| spec.model.is_none());
        let trace = file.map(|file| {
            let trace = Trace::read(&base_directory.join(file), spec, until)?;
            let waypoints = trace.iter_waypoints().count() as f64;
            budget.reserve_waypoints("file", waypoints, "use shorter traces")?;
            Ok(trace)
        });
        traces.push(trace.transpose().map_err(|error| (index, error))?);
    }
    unify_datums(&mut traces)?;
    let mut fixed_groups = Vec::new();
    for (index, spec) in specs.iter().enumerate() {
        let is_fixed = spec.model.is_none() && spec.file.is_none();
        let positions = spec.positions.as_ref().filter(|_| is_fixed);
        let positions = positions.map(|positions| Positions::parse(positions, spec));
        fixed_groups.push(positions.transpose().map_err(|error| (index, error))?);
    }
    let frame = frame.or_else(|| {
        let mut groups = traces.iter().zip(&fixed_groups);
        let [longitude, latitude] = groups.find_map(|(trace, positions)| match trace {
            Some(trace) => trace.get_south_west_corner(),
            None => positions.as_ref()?.get_south_west_corner(),
        })?;
        Some(LocalFrame::new(longitude, latitude))
    });
    let indexed_groups = fixed_groups.iter().enumerate();
    check_implicit_units(
        indexed_groups.filter_map(|(index, positions)| Some((index, positions.as_ref()?))),
        frame,
    )?;
    let reference = SharedReference::from_traces(traces.iter().flatten(), frame);
    let groups = specs.iter().zip(traces).zip(fixed_groups).enumerate();
    groups
        .map(|(index, ((spec, trace), positions))| {
            Movement::new(spec, trace, positions, &reference, until, &mut budget)
                .map_err(|error| (index, error))
        })
        .collect()
}

impl MovementSpec {
    /// Validates the keys and reads the file, if any, for a run of `duration` seconds. An infinite
    /// duration loads the whole file.
    ///
    /// Paths are relative to `base_directory`.
    ///
    /// # Errors
    /// The invalid key and the cause; for an invalid trace, also its file and line.
    pub fn load(&self, base_directory: &Path, duration: f64) -> Result<Movement> {
        self.load_single_group(None, base_directory, duration)
    }

    fn load_single_group(
        &self,
        frame: Option<LocalFrame>,
        base_directory: &Path,
        duration: f64,
    ) -> Result<Movement> {
        let loaded = load_groups(frame, std::slice::from_ref(self), base_directory, duration);
        Ok(loaded.map_err(|(_, error)| error)?.remove(0))
    }
}

impl Movement {
    fn new(
        spec: &MovementSpec,
        trace: Option<Trace>,
        positions: Option<Positions>,
        reference: &SharedReference,
        until: f64,
        budget: &mut SizeBudget,
    ) -> Result<Self> {
        let (mut names, mut report) = (Vec::new(), None);
        let source = if let Some(trace) = trace {
            let extracted = trace.extract_nodes(reference, until)?;
            (names, report) = (extracted.names, Some(extracted.report));
            TrajectorySource::Precomputed(extracted.trajectories)
        } else if let Some(name) = &spec.model {
            let (model, count) = build_model(name, spec, until, budget)?;
            TrajectorySource::Generated {
                model,
                count,
                until,
            }
        } else if let Some(positions) = positions {
            TrajectorySource::Precomputed(positions.build_trajectories(reference.frame)?)
        } else {
            let message = "a group of nodes needs one of model, file and positions";
            return Err(MovementError::new("model", message));
        };
        let movement = Self {
            spec: spec.clone(),
            source,
            schedule_delay: spec.validate_lateness()?,
            names,
            frame: reference.frame,
            report,
        };
        budget.reserve_nodes(movement.get_node_count())?;
        Ok(movement)
    }

    /// Loads all of another `file`, such as an earlier day for training, in this group's frame. If
    /// this group is a trace, its `window`, `columns` and other keys apply too, except `start`.
    ///
    /// # Errors
    /// If the file is invalid, or none of its nodes enters the window.
    pub fn history(&self, file: &Path) -> Result<Self> {
        let keys = self.report.as_ref().map(|_| self.spec.clone());
        let spec = MovementSpec {
            file: Some(file.into()),
            start: None,
            allow_past_end: None,
            ..keys.unwrap_or_default()
        };
        spec.load_single_group(self.frame, Path::new(""), f64::INFINITY)
    }

    /// The keys that it was loaded from.
    pub fn spec(&self) -> &MovementSpec {
        &self.spec
    }

    /// The number of nodes, the same for every seed.
    pub fn get_node_count(&self) -> usize {
        match &self.source {
            TrajectorySource::Precomputed(trajectories) => trajectories.len(),
            TrajectorySource::Generated { count, .. } => *count,
        }
    }

    /// Returns the name that node `index` of the group has in the file.
    pub fn get_node_name(&self, index: usize) -> Option<&str> {
        self.names.get(index).map(String::as_str)
    }

    /// The files that were read.
    pub fn get_input_files(&self) -> Vec<PathBuf> {
        self.report
            .iter()
            .flat_map(|report| report.files.clone())
            .collect()
    }

    /// The report on reading and cleaning the trace; `None` for a model or fixed nodes.
    pub fn report(&self) -> Option<&TraceReport> {
        self.report.as_ref()
    }

    /// The frame shared by the groups that were loaded together, if any of them is in degrees.
    pub fn frame(&self) -> Option<LocalFrame> {
        self.frame
    }

    /// Local seconds since midnight at t = 0, if the trace or the model has a clock.
    pub fn time_of_day(&self) -> Option<f64> {
        match &self.source {
            TrajectorySource::Generated { model, .. } => model.get_time_of_day(),
            _ => self.report.as_ref()?.time_of_day,
        }
    }

    /// Returns the total time for which the nodes are present in a run of `duration` seconds. Nodes
    /// of a model count as always present.
    pub fn compute_node_seconds(&self, duration: f64) -> f64 {
        let TrajectorySource::Precomputed(trajectories) = &self.source else {
            return self.get_node_count() as f64 * duration;
        };
        let intervals = trajectories.iter().flat_map(|node| node.presence());
        let get_overlap =
            |interval: &Range<f64>| interval.end.min(duration) - interval.start.max(0.0);
        intervals
            .map(|interval| get_overlap(interval).max(0.0))
            .sum()
    }

    /// Returns the positions of the nodes present at t = 0, without generating the rest of the run.
    pub fn generate_initial_positions(&self, streams: &dyn Fn(u64) -> Stream) -> Vec<Vec3> {
        let get_start_position =
            |node: &Trajectory| node.is_present(0.0).then(|| node.get_position(0.0));
        let get_node_start = |node: usize| match &self.source {
            TrajectorySource::Precomputed(trajectories) => get_start_position(&trajectories[node]),
            TrajectorySource::Generated { model, .. } => {
                get_start_position(&model.generate_trajectory(node, 1e-3, streams))
            }
        };
        (0..self.get_node_count())
            .filter_map(get_node_start)
            .collect()
    }

    /// Generates every node's trajectory for one seed. `streams` returns that seed's random stream
    /// for an index.
    pub fn generate_trajectories(&self, streams: &dyn Fn(u64) -> Stream) -> Vec<Arc<Trajectory>> {
        self.apply_schedule_delay(&self.generate_schedule(streams), streams)
    }

    /// Delays each trajectory of the [`generate_schedule`](Self::generate_schedule) by a draw from the key
    /// `lateness`.
    pub fn apply_schedule_delay(
        &self,
        schedule: &[Arc<Trajectory>],
        streams: &dyn Fn(u64) -> Stream,
    ) -> Vec<Arc<Trajectory>> {
        let Some(schedule_delay) = self.schedule_delay else {
            return schedule.to_vec();
        };
        // The streams with lower indices belong to the models' nodes and groups.
        (2 * MAX_NODES as u64..)
            .zip(schedule)
            .map(|(index, scheduled)| {
                Arc::new(scheduled.with_delay(schedule_delay.draw(&mut streams(index))))
            })
            .collect()
    }

    /// Generates every node's trajectory for one seed, without the schedule delay.
    pub fn generate_schedule(&self, streams: &dyn Fn(u64) -> Stream) -> Vec<Arc<Trajectory>> {
        match &self.source {
            TrajectorySource::Precomputed(trajectories) => trajectories.clone(),
            TrajectorySource::Generated {
                model,
                count,
                until,
            } => (0..*count)
                .map(|node| Arc::new(model.generate_trajectory(node, *until, streams)))
                .collect(),
        }
    }
}

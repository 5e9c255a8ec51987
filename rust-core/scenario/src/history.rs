//! The traces of `routing.history`, on which the grid protocols train. They are read on demand,
//! and the time span of the run itself is excluded from them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use skyhop_mobility::{Movement, MovementError};

use crate::group::iter_relay_movements;
use crate::{Group, Routing, Training, ValidationError};

/// A scenario's training configuration and history traces.
pub(crate) struct History {
    /// The entries of `routing.history`, resolved against the scenario's directory.
    paths: Vec<PathBuf>,
    /// The cell size and periods, without trajectories.
    empty_training: Training,
    /// The files behind `paths`. A trace may be a directory or have a companion file, so they are
    /// known only after reading it.
    input_files: OnceLock<Vec<PathBuf>>,
}

impl History {
    /// Validates the training keys and that the traces exist, without reading them.
    pub fn new(routing: &Routing, base_directory: &Path) -> Result<Self, ValidationError> {
        let empty_training = Training::new(routing.cell_size, routing.periods.as_deref())?;
        let resolve_path = |file| {
            let path = base_directory.join(file);
            path.metadata().map_err(|error| {
                let message = format!("{}: cannot be read: {error}", path.display());
                ValidationError::new("history", message)
            })?;
            Ok(path)
        };
        let paths = routing.history.iter().map(resolve_path);
        Ok(Self {
            paths: paths.collect::<Result<_, ValidationError>>()?,
            empty_training,
            input_files: OnceLock::new(),
        })
    }

    /// Returns the files of the traces, reading them if training has not. For an invalid trace it
    /// returns the configured path; training reports the error.
    pub fn list_input_files(&self, groups: &[Group]) -> &[PathBuf] {
        self.input_files.get_or_init(|| {
            let list_files = |path: &PathBuf| match read_trace(path, groups) {
                Ok(trace) => trace.get_input_files(),
                Err(_) => vec![path.clone()],
            };
            self.paths.iter().flat_map(list_files).collect()
        })
    }

    /// Reads the traces and returns their training set, which is empty if there is no trace.
    pub fn read_training_set(
        &self,
        groups: &[Group],
        duration: f64,
    ) -> Result<Training, ValidationError> {
        let (mut training, mut input_files) = (self.empty_training.clone(), Vec::new());
        for path in &self.paths {
            let trace = read_trace(path, groups).map_err(to_history_error)?;
            let cutoff_time = groups
                .iter()
                .map(|group| compute_cutoff_time(&trace, &group.movement, duration))
                .fold(f64::INFINITY, f64::min);
            if cutoff_time <= 0.0 {
                let message = format!(
                    "{} has no data from before the run, which must not train on itself; use another day's trace, or a later `start`",
                    path.display()
                );
                return Err(ValidationError::new("history", message));
            }
            let end_time = trace.report().map_or(0.0, |report| report.end);
            training.add_movement(&trace, cutoff_time.min(end_time));
            input_files.extend(trace.get_input_files());
        }
        self.input_files.get_or_init(|| input_files);
        Ok(training)
    }
}

pub(crate) fn to_history_error(error: MovementError) -> ValidationError {
    ValidationError::new("history", error.message)
}

/// Reads `path` with the keys of the first group that follows a trace, preferring relays.
fn read_trace(path: &Path, groups: &[Group]) -> Result<Movement, MovementError> {
    let trace_movement = iter_relay_movements(groups)
        .chain(groups.iter().map(|group| &group.movement))
        .find(|movement| movement.report().is_some());
    trace_movement.unwrap_or(&groups[0].movement).history(path)
}

/// Returns the time in `history` at which the run of `current` starts; infinity if all of `history`
/// is usable.
fn compute_cutoff_time(history: &Movement, current: &Movement, duration: f64) -> f64 {
    let Some((history, current)) = history.report().zip(current.report()) else {
        return f64::INFINITY;
    };
    let canonicalize = |files: &[PathBuf]| files.first().and_then(|file| file.canonicalize().ok());
    match history.epoch.zip(current.epoch) {
        // A timetable is known in advance.
        _ if history.format == "gtfs" => f64::INFINITY,
        Some((history_start, run_start)) if history_start < run_start + duration => {
            run_start - history_start
        }
        None if canonicalize(&history.files) == canonicalize(&current.files) => 0.0,
        _ => f64::INFINITY,
    }
}

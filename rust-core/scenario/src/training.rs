//! Trains a grid model on the trajectories of node groups.

use std::ops::Range;
use std::sync::Arc;

use skyhop_mobility::{Movement, Trajectory};
use skyhop_routing::Vec3;
use skyhop_routing::grid::{Grid, Model, Periods, Trainer};
use skyhop_routing::random::create_stream;

use crate::ValidationError;
use crate::validation::check_bounds;

const DEFAULT_CELL_SIZE: f64 = 1000.0;

/// The limit on vehicle-seconds: 2,000 buses in continuous service for a month.
const MAX_VEHICLE_SECONDS: f64 = 5e9;

/// The training set and configuration of a grid model.
#[derive(Clone)]
pub struct Training {
    cell_size: f64,
    periods: Periods,
    map_origin: Option<[f64; 2]>,
    fleets: Vec<Fleet>,
}

#[derive(Clone)]
struct Fleet {
    trajectories: Vec<Arc<Trajectory>>,
    time_of_day: Option<f64>,
    end_time: f64,
}

impl Training {
    /// Creates an empty training set. `periods` are the start hours of the periods of the day. The
    /// defaults are the paper's.
    ///
    /// # Errors
    /// If `cell_size` or `periods` is invalid.
    pub fn new(cell_size: Option<f64>, periods: Option<&[f64]>) -> Result<Self, ValidationError> {
        let cell_size = cell_size.unwrap_or(DEFAULT_CELL_SIZE);
        check_bounds("cell_size", cell_size, 1.0..=1e6)?;
        let periods = Periods::from_hours(periods.unwrap_or(&Periods::PAPER_HOURS));
        let periods = periods.ok_or_else(|| {
            let message = format!(
                "must be 1 to {} different hours of the day, such as [7, 9.5, 16, 19]",
                Periods::MAX
            );
            ValidationError::new("periods", message)
        })?;
        Ok(Self {
            cell_size,
            periods,
            map_origin: None,
            fleets: Vec::new(),
        })
    }

    /// Adds the first `end_time` seconds of a group. Random trajectories are drawn from streams
    /// that no run uses.
    pub fn add_movement(&mut self, movement: &Movement, end_time: f64) {
        let stream_label = format!("history {}", self.fleets.len());
        self.map_origin = self
            .map_origin
            .or(movement.frame().map(|frame| frame.origin()));
        self.fleets.push(Fleet {
            trajectories: movement
                .generate_trajectories(&|member| create_stream(0, &stream_label, member)),
            time_of_day: movement.time_of_day(),
            end_time: end_time.max(1.0),
        });
    }

    /// Trains the model.
    ///
    /// # Errors
    /// If the training set is empty, has too many vehicle-seconds or spans too many cells.
    pub fn train(&self) -> Result<Model, ValidationError> {
        let empty_error = || {
            ValidationError::new(
                "history",
                "has no vehicle that is present for at least one second",
            )
        };
        let seconds: f64 = self
            .iter_tracks()
            .map(|(.., span)| span.end - span.start)
            .sum();
        if seconds > MAX_VEHICLE_SECONDS {
            let message =
                format!("has {seconds:.1e} vehicle-seconds; the limit is {MAX_VEHICLE_SECONDS:e}");
            return Err(ValidationError::new("history", message));
        }
        let [low, high] = self.compute_bounding_box().ok_or_else(empty_error)?;
        let grid = Grid::covering([low.x, low.y, high.x, high.y], self.cell_size).ok_or_else(|| {
            let message = format!(
                "is too small: the history spans {:.0} m, and a grid has at most {} cells a side; use larger cells or a `window`",
                (high - low).truncate().max_element(),
                Grid::MAX_SIDE
            );
            ValidationError::new("cell_size", message)
        })?;
        let time_of_day = self.fleets.iter().find_map(|fleet| fleet.time_of_day);
        let periods = time_of_day.map_or_else(Periods::whole_day, |_| self.periods.clone());
        let mut trainer = Trainer::new(grid, periods, self.map_origin);
        for (fleet, trajectory, span) in self.iter_tracks() {
            let start = fleet.time_of_day.or(time_of_day).unwrap_or(0.0) + span.start;
            trainer.add_track(start, sample_positions(trajectory, span));
        }
        trainer.finish().ok_or_else(empty_error)
    }

    /// Returns each presence interval of each vehicle.
    fn iter_tracks(&self) -> impl Iterator<Item = (&Fleet, &Trajectory, Range<f64>)> {
        let vehicles = self.fleets.iter().flat_map(|fleet| {
            fleet
                .trajectories
                .iter()
                .map(move |trajectory| (fleet, &**trajectory))
        });
        vehicles.flat_map(|(fleet, trajectory)| {
            let spans = trajectory.presence().iter();
            let spans = spans.map(|span| span.start.max(0.0)..span.end.min(fleet.end_time));
            spans
                .filter(|span| !span.is_empty())
                .map(move |span| (fleet, trajectory, span))
        })
    }

    fn compute_bounding_box(&self) -> Option<[Vec3; 2]> {
        let points = self.iter_tracks().flat_map(|(_, trajectory, span)| {
            let waypoints = trajectory.waypoints();
            let find_index = |time| waypoints.partition_point(|point| point.time < time);
            let inner_waypoints = waypoints[find_index(span.start)..find_index(span.end)].iter();
            let ends = [span.start, span.end.next_down()].map(|time| trajectory.get_position(time));
            inner_waypoints.map(|point| point.position).chain(ends)
        });
        let boxes = points.map(|point| [point, point]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }
}

/// Returns the positions at the first and last whole second of each leg, each with the number of
/// seconds to the next sample.
fn sample_positions(
    trajectory: &Trajectory,
    span: Range<f64>,
) -> impl Iterator<Item = (Vec3, u32)> {
    let (mut cursor, mut second) = (trajectory.create_cursor(span.start), 0_u64);
    let end = (span.end - span.start).ceil() as u64;
    std::iter::from_fn(move || {
        let time = (second < end).then_some(span.start + second as f64)?;
        let leg = cursor.advance_to(time);
        let seconds_on_leg = (leg.end_time - time).next_down() as u32;
        let seconds = u64::from(seconds_on_leg).min(end - 1 - second).max(1);
        second += seconds;
        Some((leg.get_position(time), seconds as u32))
    })
}

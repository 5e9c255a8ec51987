//! Extracts the trajectories of a run from a trace: clips it to the run's time interval and window,
//! and projects it into the shared frame.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::clipping::restrict_presence;
use super::data::Trace;
use super::errors::{describe_node_limit, file_error};
use super::report::TraceReport;
use crate::clock::Clock;
use crate::error::Result;
use crate::frame::LocalFrame;
use crate::limits::{LOOK_AHEAD, MAX_NODES};
use crate::timestamp::SECONDS_PER_DAY;
use crate::trajectory::Trajectory;

/// The seconds by which a run may exceed its trace: a sampled trace ends one step early.
const END_TOLERANCE: f64 = 1.0;

/// The coordinate frame and start time that the traces of one scenario share.
pub(crate) struct SharedReference {
    pub frame: Option<LocalFrame>,
    /// The date and time at t = 0, in `zone`.
    start: Option<f64>,
    /// The first offset from UTC that a trace states; traces without one are assumed to share it.
    zone: f64,
}

impl SharedReference {
    pub fn from_traces<'a>(
        traces: impl Iterator<Item = &'a Trace> + Clone,
        frame: Option<LocalFrame>,
    ) -> Self {
        let dated = traces.filter(|trace| matches!(trace.clock, Clock::Dated { .. }));
        let zone = dated
            .clone()
            .find_map(|trace| trace.clock.get_zone())
            .unwrap_or(0.0);
        let to_shared_zone =
            |trace: &Trace, time: f64| time + (zone - trace.clock.get_zone().unwrap_or(zone));
        let explicit_start = dated
            .clone()
            .find_map(|trace| Some(to_shared_zone(trace, trace.start?)));
        Self {
            frame,
            zone,
            start: explicit_start.or_else(|| {
                dated
                    .filter_map(|trace| {
                        Some(to_shared_zone(trace, *trace.get_time_range()?.start()))
                    })
                    .reduce(f64::min)
            }),
        }
    }
}

/// The nodes of a trace that are included in a run.
pub(crate) struct ExtractedNodes {
    pub trajectories: Vec<Arc<Trajectory>>,
    /// Empty if the file numbers its nodes from 0 and all of them are included.
    pub names: Vec<String>,
    pub report: TraceReport,
}

impl Trace {
    /// Rejects a run that begins at the trace's time `start` and lasts `required_seconds`, if it
    /// ends after `simulation_time_limit`.
    fn check_run_length(&self, start: f64, required_seconds: f64) -> Result<()> {
        let run_end = start + required_seconds;
        let is_checked = run_end.is_finite() && self.spec.allow_past_end != Some(true);
        match self.simulation_time_limit {
            Some(limit) if is_checked && run_end > limit + END_TOLERANCE => {
                let cause = format!(
                    "ends at {limit:.1} s, but the run needs it until {run_end:.1} s; shorten the \
                     run, or set `allow_past_end = true` to continue after the nodes have stopped"
                );
                Err(file_error(&self.path, cause))
            }
            _ => Ok(()),
        }
    }

    /// Extracts the trajectories of the first `until` seconds.
    pub fn extract_nodes(
        mut self,
        reference: &SharedReference,
        until: f64,
    ) -> Result<ExtractedNodes> {
        let (first, last) = self
            .get_time_range()
            .map_or((0.0, 0.0), RangeInclusive::into_inner);
        let zone_shift = self
            .clock
            .get_zone()
            .map_or(0.0, |zone| zone - reference.zone);
        let shared_start = reference.start.map(|start| start + zone_shift);
        let start = self.start.unwrap_or(match (self.clock, shared_start) {
            (Clock::Elapsed, _) => 0.0,
            (Clock::Dated { .. }, Some(shared_start))
                if shared_start < last && first < shared_start + until =>
            {
                shared_start
            }
            _ => first,
        });
        if self.spec.start.is_none() && self.clock == Clock::Elapsed && first < 0.0 {
            let note = format!("what comes before 0 s is left out; `start = {first}` takes it in");
            self.report.notes.push(note);
        }
        let required_interval = self.spec.get_required_interval(until)?;
        self.check_run_length(start, required_interval.end() - LOOK_AHEAD)?;
        let frame = reference.frame.filter(|_| self.is_degrees);
        let keeps_all =
            until.is_infinite() && self.spec.window.is_none() && self.spec.start.is_none();
        let (mut names, mut trajectories) = (Vec::new(), Vec::new());
        let is_unnamed = self.tracks.iter().all(|track| track.name.is_none());
        let track_count = self.tracks.len();
        let extent = self.compute_extent();
        let is_included = |trajectory: &Trajectory| {
            let arrival = trajectory.presence().first().map(|interval| interval.start);
            keeps_all || arrival.is_some_and(|time| time <= required_interval.end() - LOOK_AHEAD)
        };
        for (index, mut track) in std::mem::take(&mut self.tracks).into_iter().enumerate() {
            let name = track.name.take().unwrap_or_else(|| index.to_string());
            let active_interval = track.active_interval.take();
            let trajectory = track.into_trajectory(start, &required_interval, self.spec.window, frame).map_err(|position| {
                let cause = format!(
                    "{name} at lon {}, lat {} is more than {} km from the map's origin; set a `window` around one region",
                    position.x, position.y, LocalFrame::MAX_DISTANCE / 1e3
                );
                file_error(&self.path, cause)
            })?;
            if is_included(&trajectory) {
                names.push(name);
                trajectories.push(Arc::new(match active_interval {
                    Some(interval) => {
                        let from = (interval.start - start).max(*required_interval.start());
                        let to = (interval.end - start).min(*required_interval.end());
                        restrict_presence(trajectory, from..to)
                    }
                    None => trajectory,
                }));
            }
        }
        if !trajectories
            .iter()
            .any(|trajectory| is_included(trajectory))
        {
            let (first, last) = (self.clock.format_time(first), self.clock.format_time(last));
            let cause = format!(
                "no node is present during the run; the trace lasts from {first} to {last} and lies in {extent:?}, so check `start` and `window`"
            );
            return Err(file_error(&self.path, cause));
        }
        if trajectories.len() > MAX_NODES {
            return Err(file_error(&self.path, describe_node_limit()));
        }
        if is_unnamed && names.len() == track_count {
            names.clear();
        }
        let source = match &*self.report.reading {
            "" if self.is_degrees => "positions in degrees",
            "" => "positions in metres",
            reading => reading,
        };
        let report = TraceReport {
            reading: format!("{source}; {}", self.describe_datum()),
            start: self.clock.format_time(start),
            time_of_day: (self.clock != Clock::Elapsed).then(|| start.rem_euclid(SECONDS_PER_DAY)),
            epoch: matches!(self.clock, Clock::Dated { .. }).then_some(start),
            end: (self.end.unwrap_or(last) - start).max(0.0),
            ..self.report
        };
        Ok(ExtractedNodes {
            trajectories,
            names,
            report,
        })
    }
}

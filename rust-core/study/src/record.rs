//! The stored result of one run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skyhop_metrics::{Details, Outcome, TimeStep};

use crate::metrics::DROPS_PREFIX;

/// The delay percentiles that are stored.
pub(crate) const PERCENTILES: [usize; 23] = [
    0, 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95, 98, 99, 100,
];

/// A longer timeline is downsampled to at most this many steps.
const MAX_TIMELINE_STEPS: usize = 120;

/// One line of a study's journal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The cell index.
    pub cell: usize,
    /// The seed.
    pub seed: u64,
    /// The error message, if the run failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The routing profile; `None` for a failed run and in the results of release 0.1.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The outcome's metrics by column name. Undefined metrics are omitted.
    pub metrics: BTreeMap<String, f64>,
    /// Each step's start time, and its counts of sent, delivered and reachable packets.
    pub(crate) timeline: Vec<(f32, u64, u64, u64)>,
    /// The delay at each of [`PERCENTILES`].
    pub(crate) delays: Vec<f32>,
}

impl Record {
    pub(crate) fn new(cell: usize, seed: u64, result: Result<Outcome, String>) -> Self {
        let mut record = Self {
            cell,
            seed,
            ..Self::default()
        };
        match result {
            Ok(mut outcome) => {
                if let Some(details) = outcome.details.take() {
                    record.insert_details(&details);
                }
                record.insert_totals(&outcome);
                record.profile = outcome.profile;
            }
            Err(error) => record.error = Some(error),
        }
        record
    }

    /// Returns the value of `metric`, if the run has it. An absent drop count of a successful run
    /// is 0.
    pub fn get(&self, metric: &str) -> Option<f64> {
        let defaults_to_zero = self.error.is_none() && metric.starts_with(DROPS_PREFIX);
        let value = self.metrics.get(metric).copied();
        value.or(defaults_to_zero.then_some(0.0))
    }

    fn insert_metric(&mut self, name: impl Into<String>, value: Option<f64>) {
        let value = value.filter(|value| value.is_finite());
        self.metrics.extend(value.map(|value| (name.into(), value)));
    }

    fn insert_totals(&mut self, outcome: &Outcome) {
        let Ok(Value::Object(fields)) = serde_json::to_value(outcome) else {
            unreachable!("an outcome is a struct");
        };
        for (name, value) in fields {
            match (name.as_str(), value) {
                ("seed" | "services", _) => {}
                (_, Value::Object(entries)) => {
                    for (key, value) in entries {
                        self.insert_metric(format!("{name}.{key}"), value.as_f64());
                    }
                }
                (_, value) => self.insert_metric(name, value.as_f64()),
            }
        }
        self.insert_metric("drops", Some(outcome.drops.values().sum::<u64>() as f64));
    }

    fn insert_details(&mut self, details: &Details) {
        // Some published statistics exclude the flows that delivered no packet.
        let iter_delivering_flows = || details.flows.iter().filter(|flow| flow.delivered > 0);
        let delivered: u64 = iter_delivering_flows().map(|flow| flow.delivered).sum();
        let sent: u64 = iter_delivering_flows().map(|flow| flow.sent).sum();
        let ratio = delivered as f64 / sent as f64;
        self.insert_metric("live_flow_delivery_ratio", Some(ratio));

        let chunk_size = details.timeline.len().div_ceil(MAX_TIMELINE_STEPS).max(1);
        let merge = |steps: &[TimeStep]| {
            let sum = |count: fn(&TimeStep) -> u64| steps.iter().map(count).sum();
            (
                steps[0].start_s as f32,
                sum(|step| step.sent),
                sum(|step| step.delivered),
                sum(|step| step.reachable.unwrap_or(0)),
            )
        };
        self.timeline = details.timeline.chunks(chunk_size).map(merge).collect();
        let delay = |&percent: &usize| Some(*details.delay_percentiles_s.get(percent)? as f32);
        let delays: Option<_> = PERCENTILES.iter().map(delay).collect();
        self.delays = delays.unwrap_or_default();
    }
}

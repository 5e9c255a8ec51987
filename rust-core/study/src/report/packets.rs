//! The packet plots of one point: losses by cause, delay distribution, and delivery over time.

use skyhop_report::plot::{Chart, Mark};
use skyhop_report::{Estimate, Sample};

use super::common::{MAX_SERIES, Page, REACHABLE_LABEL, Styles};
use super::conditions::is_reachability_a_ceiling;
use crate::error::Result;
use crate::metrics::DROPS_PREFIX;
use crate::plan::Point;
use crate::record::{PERCENTILES, Record};
use crate::results::Results;

/// Iterates over the delays at which the CDF is evaluated, as log10 of milliseconds.
fn iter_delay_exponents() -> impl Iterator<Item = f64> {
    (-16..=72).map(|step| f64::from(step) / 8.0)
}

/// One variant's packets, pooled over seeds.
#[derive(Default)]
struct PacketStatistics {
    /// For each cause, the percentage of each run's packets.
    losses: Vec<Sample>,
    /// For each evaluated delay, the number of packets delivered with at most that delay.
    cumulative_counts: Vec<f64>,
    delivered: f64,
    timeline: Vec<(f32, u64, u64, u64)>,
}

impl PacketStatistics {
    fn add_record(&mut self, record: &Record, causes: &[&str]) {
        let Some(sent) = record.get("sent").filter(|&sent| sent > 0.0) else {
            return;
        };
        self.losses.resize(causes.len(), Sample::default());
        for (sample, cause) in self.losses.iter_mut().zip(causes) {
            sample.add(100.0 * record.get(cause).unwrap_or(0.0) / sent);
        }
        if record.delays.len() == PERCENTILES.len() {
            let delivered = record.get("delivered").unwrap_or(0.0);
            self.delivered += delivered;
            self.cumulative_counts
                .resize(iter_delay_exponents().count(), 0.0);
            for (count, exponent) in self
                .cumulative_counts
                .iter_mut()
                .zip(iter_delay_exponents())
            {
                *count += delivered * interpolate_cdf(&record.delays, libm::exp10(exponent - 3.0));
            }
        }
        self.timeline.resize(
            record.timeline.len().max(self.timeline.len()),
            Default::default(),
        );
        for (sum, step) in self.timeline.iter_mut().zip(&record.timeline) {
            let add = u64::saturating_add;
            *sum = (
                step.0,
                add(sum.1, step.1),
                add(sum.2, step.2),
                add(sum.3, step.3),
            );
        }
    }

    fn compute_timeline(&self, count: fn(&(f32, u64, u64, u64)) -> u64) -> Vec<(f64, Estimate)> {
        let steps = self.timeline.iter();
        let percentage = |step| (100.0 * count(step) as f64 / step.1 as f64).into();
        steps
            .map(|step| (step.0.into(), percentage(step)))
            .collect()
    }

    /// Returns the delay CDF in percent, without its flat tails.
    fn compute_delay_cdf(&self) -> Vec<(f64, Estimate)> {
        let percentages: Vec<_> = self
            .cumulative_counts
            .iter()
            .map(|n| 100.0 * n / self.delivered)
            .collect();
        let first = percentages
            .iter()
            .rposition(|&percentage| percentage == 0.0)
            .unwrap_or(0);
        let last = percentages.iter().position(|&percentage| percentage > 99.9);
        let points = iter_delay_exponents().zip(percentages.into_iter().map(Estimate::from));
        points
            .take(last.map_or(usize::MAX, |last| last + 1))
            .skip(first)
            .collect()
    }
}

/// Returns the fraction of a run's delays that are at most `delay`, interpolated between its
/// `percentiles`.
fn interpolate_cdf(percentiles: &[f32], delay: f64) -> f64 {
    let upper_index = percentiles.partition_point(|&percentile| f64::from(percentile) <= delay);
    if upper_index == 0 || upper_index == percentiles.len() {
        return f64::from(upper_index > 0);
    }
    let [low, high] = [upper_index - 1, upper_index].map(|i| f64::from(percentiles[i]));
    let [from, to] = [upper_index - 1, upper_index].map(|i| PERCENTILES[i] as f64 / 100.0);
    from + (to - from) * (delay - low) / (high - low)
}

/// Adds the three plots of `point`, with `suffix` appended to their file stems.
pub(super) fn add_plots(
    page: &mut Page<'_>,
    results: &Results,
    point: &Point<'_>,
    styles: &Styles<'_>,
    suffix: &str,
) -> Result<()> {
    let drops = results
        .iter_metric_names()
        .filter(|name| name.starts_with(DROPS_PREFIX));
    let causes: Vec<_> = drops.chain(["in_flight"]).collect();
    let mut variant_statistics = Vec::new();
    for (cell, variant) in point.iter_cells().take(MAX_SERIES) {
        let mut statistics = PacketStatistics::default();
        for record in results.read_records(cell) {
            statistics.add_record(&record?, &causes);
        }
        variant_statistics.push((variant.label.as_str(), statistics));
    }
    let loss =
        |statistics: &PacketStatistics, cause: usize| statistics.losses.get(cause)?.estimate_mean();
    let occurs = |&cause: &usize| {
        let mut percentages = variant_statistics
            .iter()
            .filter_map(|(_, statistics)| loss(statistics, cause));
        percentages.any(|percentage| percentage.value > 0.0)
    };
    let plotted_causes: Vec<_> = (0..)
        .map(f64::from)
        .zip((0..causes.len()).filter(occurs))
        .collect();

    let mut losses = Chart::new("Cause", "Lost (% of packets sent)");
    let name = |cause: usize| {
        causes[cause]
            .trim_start_matches(DROPS_PREFIX)
            .replace('_', " ")
    };
    losses.ticks = plotted_causes
        .iter()
        .map(|&(x, cause)| (x, name(cause)))
        .collect();
    let mut delays = Chart::new("Delay (ms)", "Arrived within it (% of delivered)");
    let mut timeline = Chart::new("Time of sending (s)", "Delivered (%)");
    for (label, statistics) in &variant_statistics {
        let style = styles.get_index(label);
        let bars = plotted_causes
            .iter()
            .filter_map(|&(x, cause)| Some((x, loss(statistics, cause)?)));
        losses.add(*label, style, Mark::Bars, bars);
        delays.add(*label, style, Mark::Curve, statistics.compute_delay_cdf());
        timeline.add(
            *label,
            style,
            Mark::Curve,
            statistics.compute_timeline(|step| step.2),
        );
    }
    if results
        .iter_metric_names()
        .any(|name| name == "reachable_ratio")
        && is_reachability_a_ceiling(results, point)
    {
        let baseline = variant_statistics
            .get(point.get_baseline_index())
            .unwrap_or(&variant_statistics[0]);
        timeline.add(
            REACHABLE_LABEL,
            0,
            Mark::Guide,
            baseline.1.compute_timeline(|step| step.3),
        );
    }
    let exponents = delays.series.iter().flat_map(|series| &series.points);
    let exponents = exponents.flat_map(|point| [point.0.floor() as i32, point.0.ceil() as i32]);
    let exponents: std::collections::BTreeSet<_> = exponents.collect();
    let tick = |exponent: i32| {
        (
            exponent.into(),
            skyhop_report::round_to_significant_digits(libm::exp10(exponent.into()), 1).to_string(),
        )
    };
    delays.ticks = exponents.into_iter().map(tick).collect();

    page.chart(&format!("losses{suffix}"), &losses)?;
    page.chart(&format!("delays{suffix}"), &delays)?;
    page.chart(&format!("timeline{suffix}"), &timeline)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uniform_delays_have_linear_cdf() {
        let percentiles = PERCENTILES.map(|percent| 1.0 + percent as f32 / 25.0);
        for (delay, expected) in [(0.5, 0.0), (1.5, 0.125), (4.9, 0.975), (6.0, 1.0)] {
            assert!((interpolate_cdf(&percentiles, delay) - expected).abs() < 1e-6);
        }
    }
}

//! How closely the engines agree in studies that have run on both.

use std::collections::BTreeMap;
use std::path::Path;

use skyhop::sim::Engine;
use skyhop_report::Estimate;
use skyhop_report::plot::{Chart, Mark};

use crate::Result;

type Row = BTreeMap<String, String>;

const RADIO_LIMIT: f64 = 3.0;
const MEAN_GAP_LIMIT: f64 = 2.0;
const WORST_GAP_LIMIT: f64 = 5.0;
const DELAY_AND_FRAMES_LIMIT: f64 = 10.0;

/// One protocol in one case: each seed's rows of `runs.csv`, native and ns-3.
pub struct Comparison {
    set: String,
    case: String,
    protocol: String,
    runs: Vec<[Row; 2]>,
}

impl Comparison {
    /// Returns the `[native, ns3]` values of `key`, for the seeds in which both are defined.
    fn collect_values(&self, key: &str) -> Vec<[f64; 2]> {
        let number = |row: &Row| row.get(key)?.parse().ok();
        self.runs
            .iter()
            .filter_map(|[native, ns3]| Some([number(native)?, number(ns3)?]))
            .collect()
    }

    fn compute_means(&self, key: &str) -> [f64; 2] {
        let values = self.collect_values(key);
        [0, 1].map(|engine| estimate_mean(values.iter().map(|pair| pair[engine])).value)
    }

    /// Returns the native mean minus the ns-3 mean, in percent of the ns-3 mean.
    fn compute_percent_difference(&self, key: &str) -> f64 {
        let [native, ns3] = self.compute_means(key);
        if native == ns3 {
            0.0
        } else {
            100.0 * (native / ns3 - 1.0)
        }
    }

    /// Like `compute_percent_difference` with geometric means, for a metric that varies by large
    /// factors between seeds.
    fn compute_geometric_percent_difference(&self, key: &str) -> Estimate {
        let logarithms = estimate_mean(
            self.collect_values(key)
                .into_iter()
                .map(|[native, ns3]| libm::log(native / ns3)),
        );
        let percent = |logarithm| 100.0 * libm::expm1(logarithm);
        Estimate {
            value: percent(logarithms.value),
            interval: logarithms.interval.map(|bounds| bounds.map(percent)),
        }
    }

    /// Returns native minus ns-3: delivery in percentage points, then delay and frames in percent.
    fn compute_gaps(&self) -> [Estimate; 3] {
        [
            estimate_difference(
                self.iter_delivery_percentages(0),
                self.iter_delivery_percentages(1),
            ),
            self.compute_geometric_percent_difference("median_delay_s"),
            self.compute_geometric_percent_difference("frames"),
        ]
    }

    /// Returns the largest ratio of a gap's confidence half-width to its limit.
    pub fn compute_relative_interval_width(&self) -> f64 {
        self.compute_max_limit_ratio(get_half_width)
    }

    pub fn exceeds_limit(&self) -> bool {
        self.compute_max_limit_ratio(|gap| gap.value.abs()) > 1.0
    }

    fn compute_max_limit_ratio(&self, size: impl Fn(&Estimate) -> f64) -> f64 {
        let limits = [
            WORST_GAP_LIMIT,
            DELAY_AND_FRAMES_LIMIT,
            DELAY_AND_FRAMES_LIMIT,
        ];
        let gaps_and_limits = self.compute_gaps().into_iter().zip(limits);
        gaps_and_limits
            .map(|(gap, limit)| size(&gap) / limit)
            .fold(0.0, f64::max)
    }

    fn iter_delivery_percentages(&self, engine: usize) -> impl Iterator<Item = f64> {
        self.collect_values("delivery_ratio")
            .into_iter()
            .map(move |pair| 100.0 * pair[engine])
    }
}

fn estimate_mean(values: impl Iterator<Item = f64>) -> Estimate {
    Estimate::mean(values).unwrap_or(Estimate {
        value: f64::NAN,
        interval: None,
    })
}

fn estimate_difference(
    first: impl Iterator<Item = f64>,
    second: impl Iterator<Item = f64>,
) -> Estimate {
    estimate_mean(first.zip(second).map(|(first, second)| first - second))
}

fn get_half_width(estimate: &Estimate) -> f64 {
    estimate
        .interval
        .map_or(f64::NAN, |[low, high]| (high - low) / 2.0)
}

pub fn read_runs(directory: &Path, engine: Engine) -> Result<Vec<Row>> {
    let mut reader = csv::Reader::from_path(directory.join(engine.to_string()).join("runs.csv"))?;
    Ok(reader.deserialize().collect::<csv::Result<_>>()?)
}

pub fn read_comparisons(directory: &Path) -> Result<Vec<Comparison>> {
    let name = |row: &Row| (row["case"].clone(), row["protocol"].clone());
    let (native, ns3) = (
        read_runs(directory, Engine::Native)?,
        read_runs(directory, Engine::Ns3)?,
    );
    let run = |row: &Row| (name(row), row["seed"].clone());
    if !native.iter().map(run).eq(ns3.iter().map(run)) {
        return Err(format!(
            "{}: the engines have different sets of runs",
            directory.display()
        )
        .into());
    }
    let pairs: Vec<[Row; 2]> = native.into_iter().zip(ns3).map(Into::into).collect();
    let set = directory.file_name().unwrap_or_default().to_string_lossy();
    let comparisons = pairs
        .chunk_by(|a, b| name(&a[0]) == name(&b[0]))
        .map(|runs| {
            let (case, protocol) = name(&runs[0][0]);
            Comparison {
                set: set.to_string(),
                case,
                protocol,
                runs: runs.to_vec(),
            }
        });
    Ok(comparisons.collect())
}

/// Prints the table of radio cases. Returns whether all differences are within the limit.
pub fn print_radio_table(cases: &[Comparison]) -> bool {
    println!("| Case | Received, ns-3 | Native | Frames | Sending | Receiving | Idle |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut worst = 0.0_f64;
    for case in cases {
        let received = if case.compute_means("sent")[1] > 0.0 {
            "delivered"
        } else {
            "counters.heard"
        };
        let keys = [
            received,
            "frames",
            "sending_energy_j",
            "receiving_energy_j",
            "idle_energy_j",
        ];
        let differences = keys.map(|key| case.compute_percent_difference(key));
        worst = differences
            .iter()
            .map(|difference| difference.abs())
            .chain([worst])
            .max_by(f64::total_cmp)
            .unwrap_or(worst);
        let cells = differences
            .map(|difference| format!("{difference:+.1}%"))
            .join(" | ");
        println!(
            "| {} | {:.0} | {cells} |",
            case.case,
            case.compute_means(received)[1]
        );
    }
    println!("\nThe largest difference is {worst:.1}%.");
    worst <= RADIO_LIMIT
}

/// Prints the table of whole networks. Returns whether all differences are within their limits.
pub fn print_network_table(all: &[Comparison]) -> bool {
    println!(
        "| Set | Case | Protocol | Seeds | Delivered, ns-3 | Native's gap | Median delay | Frames |"
    );
    println!("|---|---|---|--:|--:|--:|--:|--:|");
    let (mut gaps, mut relative_gaps) = (Vec::new(), Vec::new());
    for comparison in all {
        let [gap, delay, frames] = comparison.compute_gaps();
        let percent = |gap: &Estimate| format!("{:+.1} ± {:.1}%", gap.value, get_half_width(gap));
        println!(
            "| {} | {} | {} | {} | {:.1}% | {:+.1} ± {:.1} | {} | {} |",
            comparison.set,
            comparison.case,
            comparison.protocol,
            comparison.runs.len(),
            estimate_mean(comparison.iter_delivery_percentages(1)).value,
            gap.value,
            get_half_width(&gap),
            percent(&delay),
            percent(&frames),
        );
        gaps.push(gap.value.abs());
        relative_gaps.extend([delay.value.abs(), frames.value.abs()]);
    }
    let (mean_gap, worst_gap) = (
        estimate_mean(gaps.iter().copied()).value,
        gaps.iter().copied().fold(0.0, f64::max),
    );
    let mid_range_count = all
        .iter()
        .filter(|comparison| {
            (20.0..=90.0).contains(&estimate_mean(comparison.iter_delivery_percentages(1)).value)
        })
        .count();
    let outlier_count = relative_gaps
        .iter()
        .filter(|difference| difference.is_nan() || **difference > DELAY_AND_FRAMES_LIMIT)
        .count();
    let (significant_count, matching_count) = count_matching_rankings(all);
    println!(
        "\n{} comparisons, {mid_range_count} of them with 20% to 90% delivered. The mean gap is {mean_gap:.2} points and \
         the worst {worst_gap:.2}. Delays and frame counts more than 10% off: {outlier_count}. Of the {significant_count} pairs \
         of protocols that differ significantly on ns-3, the native engine ranks {matching_count} in the same order.",
        all.len(),
    );
    mean_gap <= MEAN_GAP_LIMIT
        && worst_gap <= WORST_GAP_LIMIT
        && outlier_count == 0
        && matching_count == significant_count
}

/// Counts the protocol pairs within a case whose difference on ns-3 is significant, and those of
/// them with the same sign on the native engine.
fn count_matching_rankings(all: &[Comparison]) -> (usize, usize) {
    let (mut significant_count, mut matching_count) = (0, 0);
    for (index, first) in all.iter().enumerate() {
        for second in all[index + 1..]
            .iter()
            .filter(|other| other.case == first.case)
        {
            let [native, ns3] = [0, 1].map(|engine| {
                estimate_difference(
                    first.iter_delivery_percentages(engine),
                    second.iter_delivery_percentages(engine),
                )
            });
            if ns3.value.abs() > get_half_width(&ns3) {
                significant_count += 1;
                matching_count += usize::from(native.value * ns3.value > 0.0);
            }
        }
    }
    (significant_count, matching_count)
}

pub fn render_plot(all: &[Comparison]) -> String {
    let without_interval = |value| Estimate {
        value,
        interval: None,
    };
    let mut chart = Chart::new(
        "Delivered on ns-3 (%)",
        "Delivered on the native engine (%)",
    );
    chart.add(
        "equal",
        0,
        Mark::Guide,
        [0.0, 100.0].map(|percent| (percent, without_interval(percent))),
    );
    for (style, set) in all.chunk_by(|a, b| a.set == b.set).enumerate() {
        let point = |comparison: &Comparison| {
            (
                estimate_mean(comparison.iter_delivery_percentages(1)).value,
                without_interval(estimate_mean(comparison.iter_delivery_percentages(0)).value),
            )
        };
        chart.add(&set[0].set, style, Mark::Dots, set.iter().map(point));
    }
    chart.svg()
}

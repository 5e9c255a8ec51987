//! The metrics that a study stores, and their display names and units.

/// The display name, unit and optimisation direction of a metric.
#[derive(Clone, Copy, Debug)]
pub struct MetricSpec {
    /// The column in `runs.csv`.
    pub key: &'static str,
    /// The display name and unit.
    pub title: &'static str,
    /// The factor from the column's unit to the title's.
    pub scale: f64,
    /// Whether higher values are better.
    pub maximise: bool,
}

const fn define_minimised(key: &'static str, title: &'static str, scale: f64) -> MetricSpec {
    MetricSpec {
        key,
        title,
        scale,
        maximise: false,
    }
}

const fn define_maximised(key: &'static str, title: &'static str, scale: f64) -> MetricSpec {
    MetricSpec {
        maximise: true,
        ..define_minimised(key, title, scale)
    }
}

/// The metrics that a report plots and that `tune` can optimise.
pub const METRIC_SPECS: &[MetricSpec] = &[
    define_maximised("delivery_ratio", "Delivered (%)", 100.0),
    define_minimised("avoidable_loss", "Reachable but lost (%)", 100.0),
    define_minimised("median_delay_s", "Median delay (ms)", 1e3),
    define_minimised("p95_delay_s", "95th-percentile delay (ms)", 1e3),
    define_minimised("mean_delay_s", "Mean delay (ms)", 1e3),
    define_minimised("mean_hops", "Hops", 1.0),
    define_maximised("throughput_bps", "Throughput (kb/s)", 1e-3),
    define_maximised("routing_efficiency", "Routing efficiency", 1.0),
    define_minimised("airtime_s", "Airtime, sum over nodes (s)", 1.0),
    define_minimised("frames", "Frames (thousands)", 1e-3),
    define_minimised("control_bytes", "Routing bytes (kB)", 1e-3),
    define_minimised("forwards_per_packet", "Forwards per packet", 1.0),
    define_minimised("link_breaks", "Link breaks", 1.0),
    define_minimised("energy_j", "Radio energy (J)", 1.0),
];

/// The columns that precede the plotted metrics.
pub(crate) const LEADING_COLUMNS: &[&str] =
    &["sent", "delivered", "in_flight", "drops", "reachable_ratio"];

/// The prefix of the columns that count drops by cause.
pub(crate) const DROPS_PREFIX: &str = "drops.";

/// The prefix of the columns of a router's own counters.
pub(crate) const COUNTERS_PREFIX: &str = "counters.";

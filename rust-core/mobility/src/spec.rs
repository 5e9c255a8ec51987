//! The movement keys of one group of nodes.

use std::path::PathBuf;

use serde::Deserialize;

use crate::uniform_range::UniformRange;

/// Declares the keys once, for both the struct and the iterator over the keys that are set.
macro_rules! movement_keys {
    ($($(#[$attribute:meta])* $key:ident: $value_type:ty,)*) => {
        /// The movement keys of one `[[nodes]]` group, as written. Units are SI.
        #[derive(Deserialize, Default, Clone, Debug)]
        #[serde(deny_unknown_fields)]
        pub struct MovementSpec {
            $($(#[$attribute])* pub $key: Option<$value_type>,)*
        }

        impl MovementSpec {
            pub(crate) fn iter_set_keys(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$key.is_some().then_some(stringify!($key))),*].into_iter().flatten()
            }
        }
    };
}

movement_keys! {
    /// Fixed nodes, each `[x, y]` or `[x, y, z]`; in degrees, x is the longitude.
    positions: Vec<Vec<f64>>,

    /// The name of a mobility model.
    model: String,
    /// The number of nodes of the model.
    count: usize,
    /// The size of the box that the nodes move in: `[x, y]` or `[x, y, z]`.
    area: Vec<f64>,
    /// The nodes' speed.
    speed: UniformRange,
    /// Seconds between changes of velocity.
    step: f64,
    /// Gauss-Markov's α: 0 is memoryless, 1 keeps the velocity constant.
    memory: f64,
    /// Gauss-Markov's standard deviation of speed.
    speed_sigma: f64,
    /// Gauss-Markov's standard deviation of heading, in radians.
    heading_sigma: f64,
    /// Gauss-Markov's standard deviation of pitch, in radians.
    pitch_sigma: f64,
    /// The pause time at each waypoint.
    pause: UniformRange,
    /// Whether the random waypoint model starts in its steady state instead of uniformly.
    steady: bool,
    /// The number of groups or formations, to which nodes are assigned round-robin.
    groups: usize,
    /// The maximum distance of a member from its group's reference point.
    radius: f64,
    /// The shape of a formation: `grid`, `line` or `wedge`.
    formation: String,
    /// The distance between neighbours in a formation.
    spacing: f64,
    /// The side of the squares that formations survey.
    survey: f64,
    /// The number of bus lines.
    lines: usize,
    /// The distance between streets.
    block: f64,
    /// The seed of the bus lines' routes, which do not depend on the run's seed.
    layout: u64,
    /// The fraction of a line's buses that are out of service 12 hours from its peak.
    off_peak: f64,

    /// A trace file or directory.
    file: PathBuf,
    /// The part of the trace to keep: `[west, south, east, north]`.
    window: [f64; 4],
    /// The trace's time at the start of the run.
    start: TraceTime,
    /// The file's format, if it cannot be detected from the content.
    format: String,
    /// The schedule delay: seconds by which each node lags its file or model, drawn for each seed.
    /// A single number `n` means `[0, n]`.
    #[serde(default, deserialize_with = "UniformRange::deserialize_from_zero")]
    lateness: UniformRange,
    /// Whether ns-2 nodes are present before their first move and after their last. By default they
    /// are, unless the file is a SUMO export.
    parked: bool,
    /// Whether a run may be longer than its ns-2 or BonnMotion trace.
    allow_past_end: bool,
    /// The columns of a CSV file, if they cannot be detected from its header.
    columns: Columns,
    /// The unit of times that are plain numbers: `s`, `ms`, `us` or `ns`.
    time_unit: String,
    /// How to read 01/02/2024: `dmy` or `mdy`.
    date_order: String,
    /// The `strftime` pattern of a table's times, if their spelling is not recognised.
    time_format: String,
    /// The unit of x and y: `metres` or `degrees`; in a table also `feet` or `degrees-e7`.
    units: String,
    /// The unit of a table's heights, such as `m`, `ft` or `mm`.
    height_unit: String,
    /// The directions of a table's x, y and z: `enu` (east, north, up) or `ned` (north, east, down).
    axes: String,
    /// The zero of a trace's heights: `sea-level` or `ground`.
    datum: String,
    /// The height of the ground above sea level, for a trace whose heights count from the ground.
    ground_elevation: f64,
    /// The maximum time between two fixes that is interpolated.
    max_gap: f64,
    /// The maximum speed between two fixes that is accepted.
    max_speed: f64,
}

/// The mapping from fields to the columns of a CSV file.
#[derive(Deserialize, Default, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Columns {
    /// The node's name; `"none"` if the file contains one node.
    #[serde(alias = "vehicle", alias = "id")]
    pub node: Option<Column>,
    /// The time.
    pub time: Option<Column>,
    /// The date, if it has a column of its own.
    pub date: Option<Column>,
    /// Metres east.
    pub x: Option<Column>,
    /// Metres north.
    pub y: Option<Column>,
    /// Degrees east.
    pub lon: Option<Column>,
    /// Degrees north.
    pub lat: Option<Column>,
    /// Latitude and then longitude, in one cell.
    pub lat_lon: Option<Column>,
    /// Longitude and then latitude, in one cell.
    pub lon_lat: Option<Column>,
    /// The altitude; `"none"` to ignore it.
    #[serde(alias = "alt")]
    pub z: Option<Column>,
}

/// A column of a CSV file.
#[derive(Deserialize, Clone, Debug, PartialEq)]
#[serde(untagged, expecting = "expected a column's name, or its number from 1")]
pub enum Column {
    /// Its number, from 1.
    Number(usize),
    /// Its name in the header.
    Name(String),
}

/// A point in time in a trace.
#[derive(Deserialize, Clone, Debug, PartialEq)]
#[serde(
    untagged,
    expecting = "expected seconds, a time of day or a date and time"
)]
pub enum TraceTime {
    /// Seconds on the trace's own clock.
    Seconds(f64),
    /// A time of day, or a date and time.
    Text(String),
}

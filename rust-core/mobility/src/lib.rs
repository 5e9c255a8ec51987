//! Where nodes are: mobility models, readers of trace files, and indicators of mobility.
//!
//! A [`MovementSpec`] holds the keys of one group of nodes. Loading it validates them and reads any
//! file, once; the resulting [`Movement`] then generates a [`Trajectory`] per node for each seed.
//!
//! The modules form layers. None imports from a later layer, and there is no import cycle:
//!
//! 1. Trajectories, errors, limits, coordinates, timestamps, and the keys with their validation.
//! 2. `models`, `positions`, `indicators`, `summary` and `export`.
//! 3. `trace`, the readers of trace files.
//! 4. `movement`, which loads a group from a model, a trace or fixed positions.

mod clock;
mod error;
mod export;
mod frame;
mod indicators;
mod limits;
mod models;
mod movement;
mod positions;
mod random;
mod segment;
mod size_budget;
mod spec;
mod statistics;
mod summary;
mod text;
mod timestamp;
mod trace;
mod trajectory;
mod uniform_range;
mod validation;
mod vector;

pub use error::MovementError;
pub use export::{Export, ExportFormat, ExportLoss};
pub use frame::LocalFrame;
pub use indicators::Indicators;
pub use limits::{MAX_COORDINATE, MAX_NODES, MAX_TRACE_BYTES, MAX_WAYPOINTS};
pub use movement::{Movement, load_together};
pub use random::Stream;
pub use segment::Segment;
pub use spec::{Column, Columns, MovementSpec, TraceTime};
pub use summary::Summary;
pub use trace::TraceReport;
pub use trajectory::{Leg, Trajectory, TrajectoryCursor, Waypoint};
pub use uniform_range::UniformRange;
pub use vector::Vec3;

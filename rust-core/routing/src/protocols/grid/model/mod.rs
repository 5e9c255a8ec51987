//! The traffic model that the control node learns from historical trajectories.

mod cell_tracker;
mod counts;
mod file;
mod forecast;
mod statistics;
mod trainer;

pub(super) use cell_tracker::{CellTracker, Movement};
pub use counts::Counts;
pub(super) use forecast::{Crossing, FORECAST_HORIZON, Route};
pub use statistics::Model;
pub use trainer::Trainer;

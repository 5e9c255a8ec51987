//! Mobility models, which generate trajectories from a seed.

mod bonnmotion_gauss_markov;
mod bus_lines;
mod gauss_markov;
mod geometry;
mod mission_swarm;
mod model;
mod random_walk;
mod random_waypoint;
mod reference_point_group;
mod reflection;
mod registry;

pub(crate) use model::Model;
pub(crate) use registry::build_model;

//! The five indicators of "A Deep Learning Approach for Wireless Network Performance
//! Classification Based on UAV Mobility Features".

mod pairs;
mod paths;

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::trajectory::Trajectory;
use pairs::PairTotals;
use paths::PathTotals;

/// Mobility and connectivity indicators of a set of nodes. A pair counts only while both its nodes
/// are present, and a mean of no values is 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Indicators {
    /// Equations 6 to 8: the similarity of the velocities of moving nodes within twice the range.
    pub spatial_dependency: f64,
    /// The probability that two nodes have no path at a random time.
    pub partitioning_degree: f64,
    /// Equation 9: a pair's linked time divided by its number of links, averaged over the pairs
    /// that have a link.
    pub link_duration_s: f64,
    /// Equation 11, averaged over all pairs.
    pub relative_speed_mps: f64,
    /// Equations 12 and 13: the fraction of time with a path, over the pairs that ever have one.
    pub path_availability: f64,
}

impl Indicators {
    /// Computes the indicators of `nodes` with a radio `range` in metres, during the finite
    /// `interval`.
    ///
    /// Time and memory grow with the number of pairs.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use skyhop_mobility::{Indicators, Trajectory, Vec3};
    ///
    /// let nodes = [0.0, 100.0, 900.0].map(|x| Arc::new(Trajectory::fixed(Vec3::new(x, 0.0, 0.0))));
    /// let indicators = Indicators::of(&nodes, 250.0, 0.0..60.0);
    /// assert_eq!(indicators.link_duration_s, 60.0);
    /// assert!((indicators.partitioning_degree - 2.0 / 3.0).abs() < 1e-9);
    /// ```
    pub fn of(nodes: &[Arc<Trajectory>], range: f64, interval: Range<f64>) -> Self {
        let mut pairs = PairTotals::compute(nodes, range, &interval);
        let paths = PathTotals::compute(nodes, &mut pairs.links, &interval);
        Self {
            spatial_dependency: pairs.similarity.value(),
            partitioning_degree: paths.partitioning.value(),
            link_duration_s: pairs.link_duration.value(),
            relative_speed_mps: pairs.relative_speed.value(),
            path_availability: paths.availability.value(),
        }
    }
}

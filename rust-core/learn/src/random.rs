//! Random sampling for weight initialisation and mutation.

use rand::RngExt;
use rand_distr::StandardNormal;
use skyhop_routing::random::Stream;

/// Samples a normal distribution with mean 0.
pub(crate) fn sample_gaussian(standard_deviation: f64, random: &mut Stream) -> f32 {
    (standard_deviation * random.sample::<f64, _>(StandardNormal)) as f32
}

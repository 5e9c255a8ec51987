//! The CNN's weights as a search vector.

use skyhop_routing::cnn_msbo::{CONVOLUTION, DENSE, Network, OUTPUT, WEIGHTS};
use skyhop_routing::random::Stream;

use crate::neural::Dense;

pub(super) fn create_network(weights: &[f32]) -> Network {
    Network(
        weights
            .try_into()
            .expect("a search preserves the weight count"),
    )
}

/// Returns He-initialised weights and zero biases.
pub(super) fn sample_initial_weights(random: &mut Stream) -> Vec<f32> {
    let mut weights = vec![0.0; WEIGHTS];
    Dense::from(CONVOLUTION).initialise_weights(&mut weights, random);
    Dense::from(DENSE).initialise_weights(&mut weights, random);
    Dense::from(OUTPUT).initialise_weights(&mut weights, random);
    weights
}

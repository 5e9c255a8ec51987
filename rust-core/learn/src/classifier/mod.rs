//! A classifier that predicts a protocol's delivery from five indicators of mobility.

mod architecture;
mod classes;
mod data;
mod model;
mod network;
mod scores;

pub use classes::{CLASS_COUNT, classify_delivery_ratio, format_class};
pub use data::{
    BAND_COUNT, BAND_WIDTH, Dataset, INDICATOR_NAMES, Row, compute_indicators,
    get_indicator_values, load_point_scenario,
};
pub use model::{Assumptions, Model, Prediction, PredictionInput};
pub use network::{Epoch, Hyperparameters, Network};
pub use scores::{ConfusionMatrix, FOLD_COUNT, Partition, Split};

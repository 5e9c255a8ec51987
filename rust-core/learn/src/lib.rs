//! Training for the learned protocols, and a classifier that predicts delivery from mobility.
//!
//! Routers only load trained models, so the static library does not depend on this crate.

#![forbid(unsafe_code)]

pub mod classifier;
pub mod cnn;
pub mod grid;
mod neural;
mod random;
pub mod search;
mod threads;

pub use threads::run_in_thread_pool;

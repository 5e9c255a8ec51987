//! Tests of models, readers and indicators through the public interface.

mod corrupted_input;
mod export;
mod extraction;
mod gtfs;
mod indicators;
mod missions;
mod models;
mod real_traces;
mod recordings;
mod sample_files;
mod simulators;
mod support;
mod tables;
mod uniform_range;

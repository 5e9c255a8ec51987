//! End-to-end tests across crates and engines. Those on ns-3 need the feature `ns3`. Those on
//! real traces need `../shared/data` and run with `--include-ignored`.

mod study_fixture;
mod study_report;
mod support;

mod command_line;
mod conformance;
mod defaults;
mod examples;
mod extremes;
mod grid;
mod grid_training;
mod horizon;
mod horizon_plans;
mod interruptions;
mod learning;
mod link_budget;
mod link_layer;
mod loss_causes;
mod mobility;
mod neural_classifier;
mod neural_router;
#[cfg(feature = "ns3")]
mod ns3_engine;
mod released_files;
mod scenario_inputs;
mod static_networks;
mod study;
mod study_directory;
mod study_papers;
mod swarms;

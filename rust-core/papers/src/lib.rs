//! Reproduction of papers: their experiments as studies, and a verdict on each claim.
//!
//! A paper whose experiments are studies is a [`Paper`], which is all data. Any other can judge
//! its own measurements as [`Finding`]s and write them with [`write_claims`] and [`add_claims`].
//! [`PAPERS`] lists the built-in reproductions.

#![forbid(unsafe_code)]

mod bpnn;
mod catalog;
mod cnn_msbo;
mod figures;
mod measure;
#[cfg(test)]
mod mutation_tests;
mod paper;
mod reproduction;
mod selection;
mod verdict;

pub use catalog::{Evaluation, MP_QGRD, PAPERS, Reproducer, Request, SD_QGRID, TRAJ_Q_GPSR};
pub use paper::Paper;
pub use reproduction::{Reproduction, check_names};
pub use verdict::{
    Direction, Expected, Finding, RULE, Verdict, add_claims, read_judged_experiments, tally,
    write_claims,
};

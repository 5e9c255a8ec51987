//! Execution of a study's missing runs, in local worker processes or as a Slurm job array.

mod build_check;
mod launcher;
mod messages;
mod pass;
mod pool;
mod process;
mod runner;
mod script;
mod slurm;
mod worker;

pub use launcher::WorkerLauncher;
pub use runner::Runner;
pub use slurm::run_slurm_task;
pub use worker::run_worker;

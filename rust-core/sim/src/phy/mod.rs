//! The PHY: airtime, preamble detection, carrier sense and decoding, for a block of receivers.

pub mod airtime;
mod error_table;
pub mod kernel;
pub mod levels;
pub mod receivers;
pub mod signal;

//! Skyhop's routers and recorder behind a C ABI. The header is `include/skyhop.h`.
//!
//! A host creates a [`Network`], passes each event to a node, and then polls for actions until none
//! is left. The library calls back only to read state, through a `SkyhopHost`.

#![allow(unsafe_code)]

mod action;
mod encapsulation;
mod host;
mod network;
mod radio;
mod recorder;
mod registry;
mod strings;

pub use network::Network;
pub use recorder::{FrameKind, Recorder};
pub use registry::Registry;

/// The C header.
pub const HEADER: &str = include_str!("../include/skyhop.h");

/// Returns whether `copy` equals this library's header. C code that is compiled with a different
/// header would corrupt memory.
pub const fn is_header(copy: &str) -> bool {
    let (expected, actual) = (HEADER.as_bytes(), copy.as_bytes());
    let mut prefix_length = 0;
    while prefix_length < expected.len()
        && prefix_length < actual.len()
        && expected[prefix_length] == actual[prefix_length]
    {
        prefix_length += 1;
    }
    prefix_length == expected.len() && prefix_length == actual.len()
}

//! Random number streams.

/// The portable random number generator that every model uses.
pub type Stream = rand_pcg::Pcg64Mcg;

/// Returns the stream with the given index. The streams of one seed are independent.
pub(crate) type StreamFactory<'a> = &'a dyn Fn(u64) -> Stream;

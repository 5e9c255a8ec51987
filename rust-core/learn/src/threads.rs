//! The thread pool for training.

use std::num::NonZeroUsize;

/// Runs `task` in a pool of `thread_count` threads; by default, one per core.
///
/// # Panics
/// If the threads cannot be spawned.
pub fn run_in_thread_pool<T: Send>(
    thread_count: Option<NonZeroUsize>,
    task: impl FnOnce() -> T + Send,
) -> T {
    let builder =
        rayon::ThreadPoolBuilder::new().num_threads(thread_count.map_or(0, NonZeroUsize::get));
    builder
        .build()
        .expect("threads can be spawned")
        .install(task)
}

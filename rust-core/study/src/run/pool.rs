//! Distribution of runs over local worker processes.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::launcher::WorkerLauncher;
use super::messages::{Task, WorkerSetup};
use super::process::Worker;
use crate::error::Result;
use crate::manifest::Backend;
use crate::plan::{Plan, Point};
use crate::record::Record;

/// With fewer runs per worker, load balancing matters more than reusing a generated world.
const MIN_RUNS_FOR_WORLD_SHARING: u64 = 32;

/// More workers would exceed the usual limits on open files and processes.
const MAX_WORKERS: usize = 400;

/// The default timeout of a run, in seconds: on the native engine, and on ns-3 or in a script.
const NATIVE_TIMEOUT: f64 = 3600.0;
const EXTERNAL_TIMEOUT: f64 = 86_400.0;

/// Selects runs by cell and seed.
pub(super) type RunFilter<'a> = &'a (dyn Fn(usize, u64) -> bool + Sync);

/// Returns the number of runs of `plan` that `is_selected` accepts.
pub(super) fn count_runs(plan: &Plan, is_selected: RunFilter<'_>) -> u64 {
    let count_in_cell = |cell| {
        plan.seeds
            .clone()
            .filter(|&seed| is_selected(cell, seed))
            .count() as u64
    };
    (0..plan.cell_count()).map(count_in_cell).sum()
}

/// Executes the selected runs on `worker_count` workers and passes each record to `store_record`,
/// whose first error stops all workers.
pub(super) fn execute_runs(
    launcher: &WorkerLauncher,
    setup: &WorkerSetup,
    plan: &Plan,
    is_selected: RunFilter<'_>,
    worker_count: usize,
    store_record: impl FnMut(Record) -> Result<()> + Send,
) -> Result<()> {
    let run_count = count_runs(plan, is_selected);
    let is_native = setup.backend == Backend::Engine(skyhop_sim::Engine::Native);
    let default_timeout = if is_native {
        NATIVE_TIMEOUT
    } else {
        EXTERNAL_TIMEOUT
    };
    let timeout = Duration::from_secs_f64(plan.timeout.unwrap_or(default_timeout));
    let worker_count = worker_count.min(MAX_WORKERS);
    let share_worlds = is_native && run_count / MIN_RUNS_FOR_WORLD_SHARING >= worker_count as u64;
    let batches = plan
        .iter_points()
        .flat_map(|point| create_batches(point, is_selected, share_worlds));
    let (batches, store_record) = (Mutex::new(batches), Mutex::new(store_record));
    let take_batch = || batches.lock().expect("no thread panics").next();
    let is_stopped = AtomicBool::new(false);
    let work = || -> Result<()> {
        let mut idle_worker = None;
        for task in std::iter::from_fn(take_batch).flatten() {
            let mut worker = idle_worker.map_or_else(|| Worker::start(launcher, setup), Ok)?;
            let record = worker.run_task(&task, timeout);
            idle_worker = record.error.is_none().then_some(worker);
            let mut store_record = store_record.lock().expect("no thread panics");
            if is_stopped.load(Ordering::Relaxed) {
                break;
            }
            store_record(record).inspect_err(|_| is_stopped.store(true, Ordering::Relaxed))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..run_count.min(worker_count as u64))
            .map(|_| scope.spawn(work))
            .collect();
        let mut results = threads.into_iter().map(|thread| thread.join());
        results.try_for_each(|result| result.expect("no thread panics"))
    })
}

/// Returns the selected runs at `point`, grouped by scenario because a worker caches the last one.
/// With `share_worlds`, runs in the same world form one batch.
fn create_batches<'a>(
    point: Point<'a>,
    is_selected: RunFilter<'a>,
    share_worlds: bool,
) -> impl Iterator<Item = Vec<Task>> + Send + 'a {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (cell, variant) in point.iter_cells() {
        let group = (
            point.list_overrides(variant),
            if share_worlds { 0 } else { cell },
        );
        groups.entry(group).or_default().push((cell, variant));
    }
    let batches = groups.into_iter().flat_map(move |((overrides, _), cells)| {
        point.plan.seeds.clone().map(move |seed| {
            let cells = cells.iter().filter(|(cell, _)| is_selected(*cell, seed));
            let tasks = cells.map(|&(cell, variant)| Task {
                cell,
                seed,
                protocol: variant.protocol.clone(),
                overrides: overrides.clone(),
            });
            tasks.collect::<Vec<_>>()
        })
    });
    batches.filter(|batch| !batch.is_empty())
}

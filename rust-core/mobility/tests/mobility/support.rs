//! Helpers shared by the tests.

use std::path::Path;
use std::sync::Arc;

use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use rand::SeedableRng;
use skyhop_mobility::{Movement, MovementError, MovementSpec, Stream, Trajectory, Vec3};
use tempfile::TempDir;

/// Loads a group whose keys are the lines of `keys`.
pub fn load_group(directory: &Path, keys: &str, duration: f64) -> Result<Movement, MovementError> {
    toml::from_str::<MovementSpec>(keys)
        .unwrap()
        .load(directory, duration)
}

/// Creates a temporary directory that contains `files`.
pub fn create_directory(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(directory.path().join(name), content).unwrap();
    }
    directory
}

/// Loads all of `content`, from a file named `trace.txt`.
pub fn try_load_trace(content: impl AsRef<[u8]>, keys: &str) -> Result<Movement, MovementError> {
    let keys = format!("file = 'trace.txt'\n{keys}");
    load_group(
        create_directory(&[("trace.txt", content)]).path(),
        &keys,
        f64::INFINITY,
    )
}

#[track_caller]
pub fn load_trace(content: impl AsRef<[u8]>, keys: &str) -> Movement {
    try_load_trace(content, keys).unwrap()
}

#[track_caller]
pub fn assert_rejected(content: impl AsRef<[u8]>, keys: &str, expected: &str) {
    let message = try_load_trace(content, keys)
        .map(|movement| movement.get_node_count())
        .unwrap_err()
        .to_string();
    assert!(message.contains(expected), "{message:?} lacks {expected:?}");
}

/// Returns a configuration that generates the same cases on every run.
pub fn create_seeded_config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Returns the presence intervals, rounded to milliseconds.
pub fn get_presence(node: &Trajectory) -> Vec<(f64, f64)> {
    let round = |time: f64| (time * 1e3).round() / 1e3;
    node.presence()
        .iter()
        .map(|interval| (round(interval.start), round(interval.end)))
        .collect()
}

pub fn generate_nodes(movement: &Movement, seed: u64) -> Vec<Arc<Trajectory>> {
    movement.generate_trajectories(&|index| Stream::seed_from_u64(seed << 32 | index))
}

/// Returns the node whose name in the file, or else whose index, is `name`.
pub fn find_node(movement: &Movement, name: &str) -> Arc<Trajectory> {
    let named =
        (0..movement.get_node_count()).find(|&index| movement.get_node_name(index) == Some(name));
    generate_nodes(movement, 0).swap_remove(named.unwrap_or_else(|| name.parse().unwrap()))
}

#[track_caller]
pub fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
pub fn assert_position(node: &Trajectory, time: f64, expected: [f64; 3], tolerance: f64) {
    let actual = node.get_position(time);
    assert!(
        (actual - Vec3::from(expected)).abs().max_element() <= tolerance,
        "at {time} s: {actual:?}, not {expected:?}"
    );
}

//! Convergence of the Q-learning protocols, and accuracy of MP-QGRD's Kalman filter.

use rand::RngExt;
use rand_distr::StandardNormal;
use skyhop::routing::parts::kalman::{KalmanFilter, NoiseModel};
use skyhop::routing::random::create_stream;
use skyhop::routing::{Fix, Registry, Vec3};
use skyhop::sim::record::{Extras, PacketEventKind};
use skyhop::sim::{Engine, Run};

use crate::support::load_scenario;

/// Returns the fraction of later packets sent first to node 1, which is nearer than node 3 and makes
/// more progress, but leads only to the dead end at node 2.
fn compute_dead_end_fraction(protocol: &str, settings: &str, seed: u64) -> f64 {
    let scenario = load_scenario(&format!(
        "duration = 60
         nodes = [{{ positions = [
             [0, 0], [170, 0], [400, 0],
             [140, 200], [350, 320], [570, 330], [770, 220], [900, 90], [1000, 0],
         ] }}]
         radio.fading = 'none'
         routing.{protocol} = {{ {settings} }}
         traffic.pairs = [[0, 8]]"
    ));
    let extras = Extras {
        details: false,
        trail: true,
    };
    let run = Run::new(&scenario, seed);
    let outcome = run
        .simulate(Engine::Native, &Registry::standard(), protocol, extras)
        .unwrap();
    let mut hops: Vec<_> = outcome.trail.iter().collect();
    hops.retain(|step| {
        step.event == PacketEventKind::Forwarded && step.node == 0 && step.time_s > 15.0
    });
    hops.dedup_by_key(|step| step.packet);
    hops.iter().filter(|step| step.next_hop == Some(1)).count() as f64 / hops.len() as f64
}

#[test]
fn learning_avoids_a_dead_end_two_hops_away_and_immediate_reward_does_not() {
    for protocol in ["traj-q-gpsr", "mp-qgrd", "qgeo", "qmr"] {
        let variants = ["", "value_lifetime = 0", "learn = false"];
        let [learned, without_refresh, greedy] = variants.map(|settings| {
            let fractions = (1..=5).map(|seed| compute_dead_end_fraction(protocol, settings, seed));
            fractions.sum::<f64>() / 5.0
        });
        println!("{protocol}: {learned:.3} into the dead end with learning, {greedy:.3} without");
        assert!(without_refresh < 0.1, "{protocol}: {without_refresh}");
        // Exploration enters the dead end, and so does the refresh of its expired Q-value.
        assert!(learned < 0.15 && greedy > 0.9, "{protocol}");
    }
}

/// Returns the mean errors of last position, dead reckoning and the filter, with beacons at 2 Hz.
fn compute_prediction_errors(gps_noise: f64, velocity_noise: f64) -> [f64; 3] {
    const INTERVAL: f64 = 0.5;
    let world = load_scenario(include_str!("../../examples/dense-swarm.toml")).world(1);
    let noise = NoiseModel {
        acceleration: 5.0,
        position: gps_noise,
    };
    let mut random = create_stream(1, "noise", 0);
    let (mut sums, mut count) = ([0.0; 3], 0.0);
    for path in world.nodes.iter().map(|node| &node.trajectory) {
        let mut track: Option<KalmanFilter> = None;
        for time in (0..118).map(|beacon| 0.3 + f64::from(beacon) * INTERVAL) {
            let mut error = || Vec3::from([(); 3].map(|()| random.sample(StandardNormal)));
            let fix = Fix {
                time,
                position: path.get_position(time) + error() * gps_noise,
                velocity: path.get_velocity(time) + error() * velocity_noise,
            };
            if let Some(track) = &mut track {
                track.update(time, fix.position, noise);
            }
            let filtered = track
                .get_or_insert_with(|| KalmanFilter::new(&fix, noise))
                .estimate;
            let query_time = time + INTERVAL * random.random::<f64>();
            let predictions = [
                fix.position,
                fix.extrapolate(query_time),
                filtered.extrapolate(query_time),
            ];
            for (sum, prediction) in sums.iter_mut().zip(predictions) {
                *sum += (prediction - path.get_position(query_time)).length();
            }
            count += 1.0;
        }
    }
    sums.map(|sum| sum / count)
}

#[test]
fn under_gps_noise_the_filter_beats_the_last_position() {
    println!("position noise, velocity noise: last position, dead reckoning, filter");
    for (gps_noise, velocity_noise) in
        [(1.0, 0.0), (1.0, 5.0), (3.0, 0.5), (10.0, 0.5), (20.0, 0.5)]
    {
        let [last, reckoned, filtered] = compute_prediction_errors(gps_noise, velocity_noise);
        println!(
            "{gps_noise} m, {velocity_noise} m/s: {last:.1} m, {reckoned:.1} m, {filtered:.1} m"
        );
        assert!(filtered < last);
    }
}

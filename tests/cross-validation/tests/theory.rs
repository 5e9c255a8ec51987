//! The native engine against hand calculations and theory.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skyhop::scenario::{Scenario, Source};
use skyhop::sim::record::Extras;
use skyhop::sim::{Engine, Outcome, Run};

/// Two nodes, and a packet of 512 bytes every second from 1 s to 11 s.
const LINK: &str = "
    duration = 12
    nodes = [{ positions = [[0, 0]] }, { positions = [[100, 0]] }]
    radio.fading = 'none'
    traffic = { pairs = [[0, 1]], rate = 1, start = 1, stop = 11 }
";
/// 512 bytes under 86 of headers are 4806 bits with service and tail: 201 symbols of 4 µs, and 40 µs.
const DATA: f64 = 844e-6;
const ACK: f64 = 64e-6;
const DIFS: f64 = 58e-6;
const SIFS: f64 = 32e-6;
const SLOT: f64 = 13e-6;

/// Runs `text` with `overrides`, a semicolon-separated list of `KEY=VALUE` overrides.
fn run_protocol(protocol: &str, text: &str, overrides: &str, seed: u64) -> Outcome {
    let registry = skyhop_cross_validation::build_registry();
    let overrides = overrides
        .split(';')
        .filter_map(|entry| entry.split_once('='));
    let source = overrides.fold(Source::new("test.toml", text), |source, (key, value)| {
        source.with(key.trim(), value)
    });
    let scenario = Scenario::load(source, &registry).unwrap();
    let extras = Extras {
        details: true,
        trail: false,
    };
    Run::new(&scenario, seed)
        .simulate(Engine::Native, &registry, protocol, extras)
        .unwrap()
}

fn run_link(overrides: &str) -> Outcome {
    run_protocol("probe", LINK, overrides, 1)
}

#[track_caller]
fn assert_near(measured: f64, expected: f64, tolerance: f64) {
    assert!(
        (measured / expected - 1.0).abs() <= tolerance,
        "measured {measured}, expected {expected} within a relative tolerance of {tolerance}"
    );
}

#[test]
fn frame_on_idle_medium_waits_difs_and_is_acknowledged() {
    let outcome = run_link("energy.idle=0.5");
    assert_eq!(
        (outcome.delivered, outcome.frames, outcome.total_bytes),
        (10, 20, 10 * (598 + 14))
    );
    assert_near(outcome.mean_delay_s.unwrap(), DIFS + DATA, 1e-6);
    assert_near(outcome.airtime_s, 10.0 * (DATA + ACK), 1e-9);
    let (sending, receiving) = (10.0 * (DATA + ACK), 10.0 * (DATA + ACK - 80e-6));
    assert_near(outcome.sending_energy_j, 1.14 * sending, 1e-9);
    assert_near(outcome.receiving_energy_j, 0.939 * receiving, 1e-9);
    assert_near(
        outcome.idle_energy_j,
        0.5 * (24.0 - sending - receiving),
        1e-9,
    );
}

#[test]
fn out_of_range_link_exhausts_retry_limit() {
    let outcome = run_link("nodes.1.positions=[[251, 0]]");
    assert_eq!(
        (
            outcome.frames,
            outcome.link_breaks,
            outcome.drops["link_failure"]
        ),
        (70, 10, 10)
    );
}

#[test]
fn ack_timeout_covers_a_long_link_within_the_range() {
    let outcome = run_link("radio.range=3000; nodes.1.positions=[[2000, 0]]");
    assert_eq!(
        (outcome.delivered, outcome.link_breaks, outcome.frames),
        (10, 0, 20)
    );
}

#[test]
fn late_ack_causes_retries_without_duplicate_delivery() {
    // This range keeps the 13 µs slot, whose ACK timeout covers 1949 m. Shadowing lets about half
    // of the frames cross 2000 m, and each of the 10 packets is still transmitted 7 times.
    let outcome = run_link("radio.range=1940; radio.shadowing=4; nodes.1.positions=[[2000, 0]]");
    assert_eq!((outcome.duplicates, outcome.link_breaks), (0, 10));
    let ack_count = outcome.frames - 70;
    assert!(
        (1..ack_count).contains(&outcome.delivered),
        "{} packets delivered, {ack_count} data frames acknowledged",
        outcome.delivered
    );
}

#[test]
fn fading_follows_its_distribution() {
    let measure_reception = |overrides: &str| {
        let common = "traffic.pairs=[]; routing.probe={senders=1, round=0.0005, size=1}; nodes.1.positions=[[200, 0]]";
        let outcome = run_link(&format!("{common}; {overrides}"));
        outcome.counters["heard"] / outcome.counters["broadcasts"]
    };
    // The gain must compensate for (200 / 250)² = 0.64, or for 0.512 with an exponent of 3.
    assert_near(
        measure_reception("radio.fading=nakagami; radio.nakagami_m=1"),
        libm::exp(-0.64),
        0.02,
    );
    assert_near(
        measure_reception("radio.fading=nakagami; radio.nakagami_m=2; radio.path_loss_exponent=3"),
        2.024 * libm::exp(-1.024),
        0.02,
    );
    // 0.64 is 1.938 dB below 1, which is one standard deviation.
    assert_near(measure_reception("radio.shadowing=1.938"), 0.8413, 0.02);
}

#[test]
fn one_saturated_sender_backs_off_seven_and_a_half_slots() {
    let outcome = run_link("traffic.rate=2000; traffic.stop=12");
    assert_near(
        outcome.delivered as f64,
        11.0 / (DIFS + 7.5 * SLOT + DATA + SIFS + ACK),
        0.003,
    );
    // A full queue drains in 70 ms, so nothing expires.
    assert_eq!(
        outcome.drops["queue_full"] + outcome.delivered + outcome.in_flight,
        outcome.sent
    );
    let expiring = run_link("traffic.rate=2000; radio.queue=10000; radio.queue_lifetime=0.2");
    assert!(expiring.p95_delay_s.unwrap() < 0.2 + DATA && expiring.drops["queue_expired"] > 9000);
}

/// "Performance Analysis of the IEEE 802.11 Distributed Coordination Function", with a retry limit.
fn compute_bianchi_frame_rate(senders: f64) -> f64 {
    let mut attempt = 0.05;
    for _ in 0..1000 {
        let collision = 1.0 - libm::pow(1.0 - attempt, senders - 1.0);
        let reached = |stage: i32| collision.powi(stage);
        let slots: f64 = (0..7)
            .map(|stage| reached(stage) * (16.0 * 2_f64.powi(stage) + 1.0) / 2.0)
            .sum();
        attempt = f64::midpoint(attempt, (0..7).map(reached).sum::<f64>() / slots);
    }
    let idle = libm::pow(1.0 - attempt, senders);
    let success = senders * attempt * libm::pow(1.0 - attempt, senders - 1.0);
    let collision = 1.0 - idle - success;
    success / (idle * SLOT + success * (DATA + SIFS + ACK + DIFS) + collision * (DATA + DIFS))
}

#[test]
fn saturation_throughput_follows_bianchis_model() {
    for senders in [5, 20, 100] {
        let pairs: Vec<_> = (0..senders).map(|sender| [sender, senders]).collect();
        let outcome = run_link(&format!(
            "nodes.0.positions={:?}; traffic.pairs={pairs:?}; traffic.rate={}; traffic.stop=12; radio.queue_lifetime=100",
            vec![[0, 0]; senders],
            2000 / senders,
        ));
        assert_near(
            outcome.delivered as f64 / 11.0,
            compute_bianchi_frame_rate(senders as f64),
            0.05,
        );
    }
}

#[test]
fn broadcasts_collide_when_simultaneous_or_hidden() {
    let measure_reception_ratio = |positions: &str, spread: f64| {
        let outcome = run_link(&format!(
            "traffic.pairs=[]; nodes.0.positions={positions}; nodes.1.positions=[[0, 0]]; \
             routing.probe={{senders=2, round=0.004, spread={spread}, size=541}}"
        ));
        outcome.counters["heard"] / outcome.counters["broadcasts"]
    };
    // 320 m apart, the senders sense each other but cannot decode each other's frames.
    let (sensing, hidden) = ("[[-160, 0], [160, 0]]", "[[-200, 0], [200, 0]]");
    assert_eq!(measure_reception_ratio(sensing, 0.0), 0.0);
    assert!(measure_reception_ratio(sensing, 0.002) > 0.98);
    // Two uniform times within 2 ms lie a frame apart with probability (1 - 0.844 / 2)².
    assert_near(measure_reception_ratio(hidden, 0.002), 0.334, 0.08);
}

#[test]
fn node_switches_off_at_battery_reserve() {
    let outcome = run_link(
        "nodes.0.energy=60; energy={hover=10, reserve=5, sending=0, receiving=0}; traffic.rate=10",
    );
    assert_near(outcome.first_death_s.unwrap(), 5.5, 1e-3);
    assert_eq!(
        (outcome.deaths, outcome.delivered, outcome.drops["node_off"]),
        (1, 45, 55)
    );
    assert_near(outcome.flight_energy_j, 55.0 + 120.0, 1e-3);
}

#[test]
fn far_field_aggregation_preserves_reception_count() {
    let text = "
        duration = 0.5
        nodes = [{ model = 'gauss-markov', count = 800, area = [4000, 4000, 150], speed = 20 }]
        traffic.flows = 0
        routing.probe = { senders = 800, round = 0.02, spread = 0.02, size = 500 }
    ";
    let measure_reception = |overrides| run_protocol("probe", text, overrides, 1).counters["heard"];
    assert_near(
        measure_reception(""),
        measure_reception("radio.cutoff=-200"),
        0.02,
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    /// Frames are on the air while the spatial index is rebuilt and nodes fail. A packet that the engine
    /// lost track of, or a radio left busy, would stay in flight.
    #[test]
    fn queues_drain_after_node_churn(
        seed in 0..1000_u64,
        count in 2..200_u32,
        side in 100.0..4000.0,
        exponent in 2.0..4.0,
        rate in prop::sample::select(&skyhop::radio::Rate::BIT_RATES[..]),
    ) {
        let text = format!("
            duration = 7
            nodes = [
                {{ model = 'gauss-markov', count = {count}, area = [{side}, {side}], speed = 90 }},
                {{ model = 'gauss-markov', count = 30, area = [{side}, {side}], speed = 5, fail_at = [3.8, 4.2] }},
                {{ model = 'gauss-markov', count = 10, area = [{side}, {side}], speed = 5, energy = 0.05 }},
            ]
            radio = {{ path_loss_exponent = {exponent}, bit_rate = {rate}, queue = 8 }}
            traffic = {{ flows = 40, rate = 100, start = 3.8, stop = 4.2 }}
        ");
        let outcome = run_protocol("probe", &text, "", seed);
        prop_assert_eq!(outcome.in_flight, 0);
        prop_assert_eq!(outcome.delivered + outcome.drops.values().sum::<u64>(), outcome.sent);
    }
}

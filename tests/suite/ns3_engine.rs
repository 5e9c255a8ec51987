//! The ns-3 engine honours every key of a scenario, for Skyhop's protocols and for ns-3's own.

use std::fs;

use skyhop::sim::{Engine, NS3_PROTOCOLS, Outcome};

use crate::support::{assert_rejected, run_skyhop, simulate};

/// Returns two nodes `distance` apart, and 200 packets from one to the other.
fn build_link(distance: f64, keys: &str) -> String {
    format!(
        "duration = 20
        nodes = [{{ positions = [[0, 0], [{distance}, 0]] }}]
        traffic = {{ pairs = [[0, 1]], rate = 20 }}
        {keys}"
    )
}

/// Returns four nodes in a line, each in range of the next, and 40 packets from end to end.
fn build_chain(relays: &str, keys: &str) -> String {
    format!(
        "duration = 32
        nodes = [
            {{ positions = [[0, 0, 0], [600, 0, 150]] }},
            {{ positions = [[200, 0, 50], [400, 0, 100]], {relays} }},
        ]
        radio.fading = 'none'
        traffic = {{ pairs = [[0, 1]], start = 20, stop = 30 }}
        {keys}"
    )
}

fn simulate_on_ns3(text: &str, protocol: &str) -> Outcome {
    simulate(Engine::Ns3, text, protocol, 1)
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, relative_tolerance: f64) {
    assert!(
        (actual - expected).abs() <= relative_tolerance * expected,
        "{actual} is not {expected}"
    );
}

#[test]
fn frames_have_the_sizes_and_airtimes_of_802_11p() {
    for (rate, data_us, ack_us, beacon_us) in [(6, 876.0, 64.0, 140.0), (12, 460.0, 52.0, 92.0)] {
        let outcome = simulate_on_ns3(
            &build_link(
                100.0,
                &format!("radio = {{ fading = 'none', bit_rate = {rate} }}"),
            ),
            "gpsr",
        );
        // A data frame: 36 of MAC, 20 of IP, 22 of encapsulation, 26 of GPSR, 8 of UDP and 512. A beacon:
        // 36 + 20 + 1 + 13. Each takes 40 + 4 * ceil((22 + 8 * bytes) / (4 * rate)) microseconds.
        let beacons = outcome.control_frames;
        assert_eq!(outcome.frames, 400 + beacons);
        assert_eq!(outcome.total_bytes, 200 * (624 + 14) + 70 * beacons);
        assert_eq!(outcome.control_bytes, 200 * 48 + 14 * beacons);
        let micros = 200.0 * (data_us + ack_us) + beacon_us * beacons as f64;
        assert_near(outcome.airtime_s * 1e6, micros, 1e-9);
    }
}

#[test]
fn the_range_is_a_threshold_that_depends_on_tx_power() {
    let delivered = |text: &str| simulate_on_ns3(text, "gpsr").delivered;
    let radio = "radio = { fading = 'none', range = 400, path_loss_exponent = 3 }";
    assert_eq!(delivered(&build_link(399.9, radio)), 200);
    assert_eq!(delivered(&build_link(400.1, radio)), 0);
    // Three more decibels carry 10^0.1 times as far: 503.6 m.
    let stronger =
        |distance| build_link(distance, radio).replace("]] }]", "]], tx_power = 19.02 }]");
    assert_eq!(delivered(&stronger(503.0)), 200);
    assert_eq!(delivered(&stronger(504.0)), 0);
}

#[test]
fn fading_and_shadowing_follow_their_distributions() {
    // With one attempt, a packet arrives if its own frame does. At half the range the mean is
    // 6.02 dB above the threshold: exp(-1/4) under Rayleigh fading, and Φ(1) under that shadowing.
    let no_link_feedback = "routing.gpsr = { mac_feedback = false, expiry_intervals = 100 }";
    for (radio, expected_ratio) in [
        ("nakagami_m = 1", 0.7788),
        ("fading = 'none', shadowing = 6.02", 0.8413),
    ] {
        let text = build_link(
            125.0,
            &format!("radio = {{ attempts = 1, {radio} }}\n{no_link_feedback}"),
        );
        let outcome = simulate_on_ns3(&text.replace("rate = 20", "rate = 200"), "gpsr");
        assert_near(outcome.delivery_ratio.unwrap(), expected_ratio, 0.04);
    }
}

#[test]
fn the_queue_has_its_size_and_lifetime() {
    let saturate = |radio: &str| {
        let text = build_link(100.0, &format!("radio = {{ fading = 'none', {radio} }}"));
        simulate_on_ns3(
            &text.replace("rate = 20", "rate = 2000, stop = 6"),
            "ns3-olsr",
        )
    };
    // A frame with its ACK and the waits around it takes 1.12 ms.
    let short = saturate("queue = 10");
    assert_eq!(short.drops.keys().collect::<Vec<_>>(), ["queue_full"]);
    assert_near(short.median_delay_s.unwrap(), 10.0 * 1.12e-3, 0.1);
    let short_lifetime = saturate("queue = 1000, queue_lifetime = 0.05");
    assert_eq!(
        short_lifetime.drops.keys().collect::<Vec<_>>(),
        ["queue_expired"]
    );
    assert_near(short_lifetime.median_delay_s.unwrap(), 0.05, 0.05);
}

#[test]
fn the_meter_agrees_with_the_energy_model_of_ns3() {
    // ns-3's model stops charging for sending when another signal arrives. That shows where frames
    // collide and idling is free, so the swarm has ns-3's own idle power.
    let swarm = "duration = 10
        nodes = [{ model = 'gauss-markov', count = 15, area = [600, 600, 100], speed = [15, 25] }]
        energy.idle = 0.819";
    for text in [swarm.into(), build_chain("relay = true", "")] {
        let [meter, model] = ["meter", "ns3"]
            .map(|model| simulate_on_ns3(&format!("{text}\nenergy.model = '{model}'"), "gpsr"));
        assert_eq!(meter.frames, model.frames);
        assert_ne!(
            meter.energy_j, model.energy_j,
            "the model was not consulted"
        );
        assert_near(meter.energy_j, model.energy_j, 0.005);
    }
}

#[test]
fn a_battery_is_depleted_at_its_reserve() {
    // 100 W of hovering and 1 W of radio use 2525 J in 25 s, half way through the traffic.
    let energy = "energy = { hover = 100, sending = 1, receiving = 1, idle = 1, reserve = 75 }";
    let text = build_chain("energy = 2600", energy);
    for protocol in ["mp-qgrd"].iter().chain(&NS3_PROTOCOLS) {
        let outcome = simulate_on_ns3(&text, protocol);
        assert_eq!((outcome.deaths, outcome.delivered), (2, 20), "{protocol}");
        assert_near(outcome.first_death_s.unwrap(), 25.0, 1e-4);
        assert_near(
            outcome.flight_energy_j,
            100.0 * (2.0 * 32.0 + 2.0 * 25.0),
            1e-4,
        );
    }

    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.toml"), text).unwrap();
    let line = [
        "run",
        "a.toml",
        "--engine",
        "ns3",
        "--set",
        "energy.model=ns3",
    ];
    let message = assert_rejected(run_skyhop(directory.path(), &line));
    assert!(
        message.contains("energy.model") && message.contains("reserve at 25.0 s"),
        "{message}"
    );
}

#[test]
fn the_protocols_of_ns3_are_recorded_like_ours() {
    for protocol in NS3_PROTOCOLS {
        let outcome = simulate_on_ns3(&build_chain("relay = true", ""), protocol);
        assert_eq!(
            (outcome.delivered, outcome.mean_hops),
            (40, Some(3.0)),
            "{protocol}"
        );
        assert!(
            outcome.control_frames > 0 && outcome.control_bytes > 0,
            "{protocol}"
        );
        assert_eq!(
            simulate_on_ns3(&build_chain("relay = true", ""), protocol),
            outcome,
            "{protocol}"
        );
        assert_eq!(
            simulate_on_ns3(&build_chain("relay = false", ""), protocol).delivered,
            0,
            "{protocol}"
        );
        assert_eq!(
            simulate_on_ns3(&build_chain("fail_at = 25", ""), protocol).delivered,
            20,
            "{protocol}"
        );
        for (limit, delivered) in [(2, 0), (3, 40)] {
            let limited = build_chain("relay = true", &format!("routing.hop_limit = {limit}"));
            assert_eq!(
                simulate_on_ns3(&limited, protocol).delivered,
                delivered,
                "{protocol}"
            );
        }
    }
}

#[test]
fn the_protocols_of_ns3_reach_a_non_relay_node_and_route_around_it() {
    let text = "duration = 32
        nodes = [
            { positions = [[0, 0], [400, 0], [100, 200], [300, 200]] },
            { positions = [[200, -100]], relay = false },
        ]
        radio.fading = 'none'
        traffic = { pairs = [[0, 1], [2, 4], [4, 3]], start = 20, stop = 30 }";
    for protocol in NS3_PROTOCOLS {
        let details = simulate_on_ns3(text, protocol).details.unwrap();
        assert!(
            details.flows.iter().all(|flow| flow.delivered >= 38),
            "{protocol}: {:?}",
            details.flows
        );
        assert_eq!(details.flows[0].mean_hops, Some(3.0), "{protocol}");
    }
}

#[test]
fn after_an_hour_of_a_trace_nodes_are_within_a_centimetre() {
    // Both nodes zigzag in 3D on legs of odd lengths, then rest just within or just beyond range.
    let delivered = |gap: f64| {
        let directory = tempfile::tempdir().unwrap();
        let node = |seed: f64, rest: f64| {
            let legs = (0..4900).map(|leg| {
                let phase = seed * f64::from(leg);
                let (x, y) = (9000.0 * seed + phase * 7.3 % 31.0, phase * 3.1 % 17.0);
                format!("{} {x} {y} {} ", f64::from(leg) * 0.7331, phase % 11.0)
            });
            legs.collect::<String>() + &format!("3600 {rest} 5 5\n")
        };
        let trace = directory.path().join("hour.movements");
        fs::write(
            &trace,
            format!("#3D\n{}{}", node(1.0, 12000.0), node(1.7, 12000.0 + gap)),
        )
        .unwrap();
        let text = format!(
            "duration = 3612
            nodes = [{{ file = {trace:?}, allow_past_end = true }}]
            radio.fading = 'none'
            traffic = {{ pairs = [[0, 1]], start = 3605, stop = 3610 }}"
        );
        simulate_on_ns3(&text, "gpsr").delivered
    };
    assert_eq!((delivered(249.995), delivered(250.005)), (20, 0));
}

#[test]
fn the_aodv_of_ns3_receives_link_failures_from_its_mac() {
    // Its ARP cache tells it whose frame has failed. Without that it would lose two seconds'
    // packets, waiting for hellos. The second relay comes in range once the first has the route.
    let directory = tempfile::tempdir().unwrap();
    let trace = directory.path().join("late.movements");
    fs::write(&trace, "0 200 2000 6 200 2000 8 200 50\n").unwrap();
    let text = format!(
        "duration = 20
        nodes = [
            {{ positions = [[0, 0], [400, 0]] }},
            {{ positions = [[200, 0]], fail_at = 10 }},
            {{ file = {trace:?}, allow_past_end = true }},
        ]
        radio.fading = 'none'
        traffic = {{ pairs = [[0, 1]], rate = 10 }}"
    );
    let outcome = simulate_on_ns3(&text, "ns3-aodv");
    assert!((98..100).contains(&outcome.delivered), "{outcome:?}");
}

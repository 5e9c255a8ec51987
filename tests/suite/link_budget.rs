//! Routers, reachability and both engines use the distance at which frames decode.

use skyhop::routing::Registry;
use skyhop::sim::Engine;

use crate::support::{list_engines, run_skyhop, simulate};

/// Returns a scenario with one flow between two fixed nodes, without fading.
fn make_pair(distance: f64, group_keys: &str, radio_keys: &str) -> String {
    format!(
        "duration = 12
         [[nodes]]
         positions = [[0, 0, 0], [{distance}, 0, 0]]
         {group_keys}
         [radio]
         fading = 'none'
         {radio_keys}
         [traffic]
         pairs = [[0, 1]]
         start = 5
         stop = 10"
    )
}

#[track_caller]
fn assert_all_delivered(text: &str, protocols: &[&str]) {
    for &engine in list_engines() {
        for protocol in protocols {
            let outcome = simulate(engine, text, protocol, 1);
            let ratios = (outcome.reachable_ratio, outcome.delivery_ratio);
            assert_eq!(ratios, (Some(1.0), Some(1.0)), "{protocol} on {engine}");
        }
    }
}

#[test]
fn every_protocol_uses_a_link_that_a_higher_tx_power_creates() {
    let registry = Registry::standard();
    let protocols: Vec<_> = registry.entries().iter().map(|entry| entry.name).collect();
    assert_all_delivered(&make_pair(600.0, "tx_power = 26", ""), &protocols);
    // The median node has the default power, and the pair its own.
    let distant_nodes = "tx_power = 26
        [[nodes]]
        positions = [[0, 5000, 0], [100, 5000, 0], [200, 5000, 0]]";
    assert_all_delivered(&make_pair(600.0, distant_nodes, ""), &protocols);
}

#[test]
fn six_decibels_more_power_equal_twice_the_range() {
    let run = |group_keys: &str, range: u32, protocol| {
        let text = format!(
            "duration = 15
             radio.range = {range}
             [[nodes]]
             model = 'gauss-markov'
             count = 20
             area = [1500, 1500, 100]
             speed = 20
             {group_keys}"
        );
        simulate(Engine::Native, &text, protocol, 1)
    };
    for protocol in ["traj-q-gpsr", "qmr", "horizon"] {
        // 16.02 + 20 log10(2) dBm.
        let boosted = run("tx_power = 22.040599913279624", 250, protocol);
        let doubled = run("", 500, protocol);
        assert_eq!(boosted.frames, doubled.frames, "{protocol}");
        assert_eq!(boosted.delivered, doubled.delivered, "{protocol}");
        assert_eq!(boosted.reachable_ratio, doubled.reachable_ratio);
    }
}

#[test]
fn the_usable_range_of_27_mbps_is_where_its_frames_decode() {
    let too_far = simulate(
        Engine::Native,
        &make_pair(220.0, "", "bit_rate = 27e6"),
        "gpsr",
        1,
    );
    assert_eq!(too_far.reachable_ratio, Some(0.0));
    assert_eq!(too_far.mean_degree, Some(0.0));
    assert_eq!(too_far.range_m, 250.0);
    // The carrier sense threshold is 3.01 dB below the detection threshold: 250 m · √2.
    assert!((too_far.sensing_range_m.unwrap() - 353.553).abs() < 1e-3);
    let usable_range = too_far.usable_range_m.unwrap();
    let text = make_pair(usable_range.floor(), "", "bit_rate = 27e6");
    assert_all_delivered(&text, &["gpsr", "qmr"]);
}

#[test]
fn links_beyond_two_kilometres_are_acknowledged() {
    for (distance, range) in [(2500.0, "range = 3000"), (40_000.0, "range = 40000")] {
        let text = make_pair(distance, "", range);
        assert_all_delivered(&text, &["gpsr", "aodv"]);
        for &engine in list_engines() {
            assert_eq!(simulate(engine, &text, "gpsr", 1).link_breaks, 0);
        }
    }
}

#[test]
fn a_link_of_exactly_the_range_works() {
    assert_all_delivered(&make_pair(250.0, "", ""), &["gpsr", "aodv", "qmr"]);
    let steep = "range = 333\npath_loss_exponent = 2.7";
    assert_all_delivered(&make_pair(333.0, "", steep), &["gpsr"]);
}

#[test]
fn aodv_finds_a_route_of_36_hops() {
    let positions: Vec<_> = (0..=36).map(|index| [200 * index, 0, 0]).collect();
    let text = format!(
        "duration = 30
         nodes = [{{ positions = {positions:?} }}]
         radio.fading = 'none'
         traffic = {{ pairs = [[0, 36]], rate = 1 }}"
    );
    assert_all_delivered(&text, &["aodv"]);
}

#[test]
fn an_energy_aware_protocol_warns_without_batteries() {
    let directory = tempfile::tempdir().unwrap();
    for (group_keys, protocol, is_expected) in [
        ("", "qmr", true),
        ("", "gpsr", false),
        ("energy = 100", "qmr", false),
    ] {
        std::fs::write(
            directory.path().join("pair.toml"),
            make_pair(100.0, group_keys, ""),
        )
        .unwrap();
        let output = run_skyhop(directory.path(), &["run", "pair.toml", "-p", protocol]);
        assert!(output.status.success());
        let warnings = String::from_utf8(output.stderr).unwrap();
        assert_eq!(warnings.contains("no node has a battery"), is_expected);
    }
}

//! Horizon without a shared plan: each mechanism in a network where it determines the result.

use skyhop::sim::{Engine, Outcome};

use crate::support::{list_engines, simulate};

/// From node 0 to node 1, node 2 is a dead end. The route leads away from the destination and
/// straight up, so seen from above nodes 3 and 4 coincide.
const VOID: &str = "[[0, 0, 0], [700, 0, 0], [230, 0, 0], [-60, 0, 200], [-60, 0, 400], \
                    [150, 0, 480], [370, 0, 440], [560, 0, 330], [680, 0, 180]]";

fn get_delivery_ratio(outcome: &Outcome) -> f64 {
    outcome.delivery_ratio.unwrap()
}

/// Returns the outcomes of `text` with Horizon's defaults, and with one `setting`.
fn simulate_default_and_override(engine: Engine, text: &str, setting: &str) -> [Outcome; 2] {
    let changed = format!("routing.horizon.{setting}\n{text}");
    [text, &changed].map(|text| simulate(engine, text, "horizon", 1))
}

#[test]
fn hops_are_short_where_the_channel_fades_and_long_where_it_does_not() {
    let line: Vec<_> = (0..13).map(|node| [node * 60, 0]).collect();
    for &engine in list_engines() {
        let [no_fading, fading] = ["none", "nakagami"].map(|fading| {
            let text = format!(
                "duration = 20
                 nodes = [{{ positions = {line:?} }}]
                 radio.fading = '{fading}'
                 traffic = {{ pairs = [[0, 12]], rate = 10 }}"
            );
            simulate(engine, &text, "horizon", 1)
        });
        // 720 m are three hops of 240 m. Under fading such a hop takes seven transmissions, and two
        // of half its length take five.
        assert_eq!(
            (no_fading.mean_hops, get_delivery_ratio(&no_fading)),
            (Some(3.0), 1.0)
        );
        assert!(fading.mean_hops.unwrap() > 3.9, "{fading:?}");
        assert!(get_delivery_ratio(&fading) >= 0.98, "{fading:?}");
    }
}

#[test]
fn ack_loss_rarely_creates_duplicates() {
    // At 200 m a frame and its ACK both arrive one time in four, so the MAC reports failure on 15% of the
    // hops, and over nine in ten of those have arrived. Routing them again makes 3.5 forwards.
    let text = "
        duration = 40
        nodes = [{ positions = [[0, 0], [200, 0], [400, 0], [600, 0]] }]
        traffic = { pairs = [[0, 3]], rate = 10, start = 15 }";
    for &engine in list_engines() {
        let [with_queries, without_queries] =
            simulate_default_and_override(engine, text, "inquire = false");
        assert!(
            with_queries.link_breaks > with_queries.sent / 3,
            "{with_queries:?}"
        );
        assert!(
            get_delivery_ratio(&with_queries) >= 0.97,
            "{with_queries:?}"
        );
        assert!(
            with_queries.duplicates <= with_queries.sent / 50,
            "{with_queries:?}"
        );
        assert!(
            with_queries.forwards_per_packet.unwrap() < 3.15,
            "{with_queries:?}"
        );
        assert!(
            without_queries.forwards_per_packet.unwrap() > 3.3,
            "{without_queries:?}"
        );
    }
}

#[test]
fn a_search_backtracks_from_a_dead_end_and_bypasses_a_void_in_3d() {
    let text = format!(
        "duration = 20
         nodes = [{{ positions = {VOID} }}]
         radio.fading = 'none'
         traffic.pairs = [[0, 1]]"
    );
    for &engine in list_engines() {
        let [searching, greedy] = simulate_default_and_override(engine, &text, "search_budget = 0");
        assert_eq!((get_delivery_ratio(&searching), greedy.delivered), (1.0, 0));
        // To the dead end and back, and then the seven hops of the route.
        assert_eq!(searching.mean_hops, Some(9.0));
    }
}

#[test]
fn an_exhausted_search_is_not_repeated_immediately() {
    let text = "
        duration = 20
        nodes = [{ positions = [[0, 0], [1000, 0], [-200, 0]] }]
        radio.fading = 'none'
        traffic = { pairs = [[0, 1]], rate = 9 }";
    for &engine in list_engines() {
        let [pausing, repeating] = simulate_default_and_override(engine, text, "search_pause = 0");
        // A search is a hop there and a hop back, and four packets are sent in each pause.
        assert_eq!(repeating.forwards_per_packet, Some(2.0));
        assert_eq!(pausing.forwards_per_packet, Some(2.0 / 5.0));
    }
}

#[test]
fn a_route_request_finds_a_route_for_buffered_packets_and_later_ones_skip_the_dead_end() {
    let text = format!(
        "duration = 20
         nodes = [{{ positions = {VOID} }}]
         radio.fading = 'none'
         routing.hold = 30
         traffic.pairs = [[0, 1]]"
    );
    for &engine in list_engines() {
        let [with_requests, without_requests] =
            simulate_default_and_override(engine, &text, "call_rate = 0");
        assert_eq!(
            (
                get_delivery_ratio(&with_requests),
                without_requests.delivered
            ),
            (1.0, 0)
        );
        // Among stationary nodes a route is valid for 5 s, and the traffic lasts for 10.
        assert!(with_requests.counters["calls"] <= 3.0, "{with_requests:?}");
        assert!(
            (7.0..7.5).contains(&with_requests.mean_hops.unwrap()),
            "{with_requests:?}"
        );
    }
}

#[test]
fn a_route_request_finds_a_carrier_that_is_not_a_neighbour() {
    // The destination is out of everyone's range. The chain leads away from it and ends closer.
    let text = "
        duration = 12
        nodes = [{ positions = [[0, 0], [-60, 200], [-60, 400], [150, 480], [370, 440], [560, 330], [1500, 0]] }]
        radio.fading = 'none'
        routing.hold = 30
        traffic = { pairs = [[0, 6]], start = 3, stop = 8 }";
    for &engine in list_engines() {
        let [with_requests, without_replies] =
            simulate_default_and_override(engine, text, "call_gain = 100");
        assert_eq!(with_requests.forwards_per_packet, Some(5.0));
        assert_eq!(without_replies.forwards_per_packet, Some(0.0));
    }
}

#[test]
fn two_nodes_deliver_without_detecting_fading() {
    let text = "
        duration = 30
        nodes = [{ positions = [[0, 0], [200, 0]] }]
        traffic = { pairs = [[0, 1]], rate = 10 }";
    let outcome = simulate(Engine::Native, text, "horizon", 1);
    assert!(get_delivery_ratio(&outcome) >= 0.95, "{outcome:?}");
}

#[test]
fn smoothing_reduces_beacons_and_link_failures_under_gps_noise() {
    let text = "
        duration = 30
        nodes = [{ model = 'gauss-markov', count = 50, area = [1000, 1000, 150], speed = 20 }]
        radio.fading = 'none'
        routing.gps_noise = 20";
    let [smooth, raw] = simulate_default_and_override(Engine::Native, text, "smoothing = false");
    assert!(smooth.counters["beacons"] < 0.7 * raw.counters["beacons"]);
    assert!(smooth.link_breaks < raw.link_breaks / 2);
}

#[test]
fn in_a_fading_swarm_it_has_under_half_the_loss_of_qmr_for_less_airtime() {
    let text = "
        duration = 30
        nodes = [{ model = 'random-waypoint', count = 50, area = [1100, 1100, 100], speed = 30 }]";
    let [horizon, qmr] = ["horizon", "qmr"].map(|protocol| {
        let outcomes = (1..=4).map(|seed| simulate(Engine::Native, text, protocol, seed));
        outcomes.fold((0.0, 0.0), |(loss, airtime), outcome| {
            (
                loss + outcome.avoidable_loss.unwrap(),
                airtime + outcome.airtime_s,
            )
        })
    });
    assert!(
        horizon.0 < qmr.0 / 2.0 && horizon.1 < qmr.1,
        "{horizon:?} {qmr:?}"
    );
}

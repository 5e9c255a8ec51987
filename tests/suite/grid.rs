//! Next-hop selection of the grid protocols, on small maps with a known correct route.

use std::fmt::Write;
use std::fs;

use skyhop::sim::{Engine, Outcome};
use tempfile::TempDir;

use crate::support::{assert_success, create_command, list_engines, simulate};

const PROTOCOLS: [&str; 4] = ["sd-qgrid", "qgrid-g", "qgrid-m", "adv-qgrid"];

/// Node 0 sends to node 1 along a road that first leads away from it. Cells are 200 m, and a
/// distant node makes the map so large that the road's are far denser than the mean.
const DETOUR: &str = "
    duration = 20
    nodes = [{ positions = [
        [100, 100], [900, 100], [100, 300], [100, 500], [300, 500], [500, 500], [700, 500],
        [900, 500], [900, 300], [1900, 1900],
    ] }]
    radio = { range = 300, fading = 'none' }
    traffic = { pairs = [[0, 1]], rate = 1, start = 5, stop = 15 }
    routing.cell_size = 200
";

/// Writes a file, and returns its path as a TOML string.
fn write_file(directory: &TempDir, name: &str, text: &str) -> String {
    let path = directory.path().join(name);
    fs::write(&path, text).unwrap();
    format!("'{}'", path.display())
}

fn get_forward_count(outcome: &Outcome, node: usize) -> u64 {
    outcome.details.as_ref().unwrap().nodes[node].forwards
}

#[test]
fn q_tables_route_around_a_void_at_which_greedy_forwarding_fails() {
    for &engine in list_engines() {
        for protocol in PROTOCOLS {
            assert_eq!(
                simulate(engine, DETOUR, protocol, 1).delivered,
                10,
                "{protocol}"
            );
        }
    }
    let greedy = format!("{DETOUR}routing.gpsr.perimeter = false");
    assert_eq!(simulate(Engine::Native, &greedy, "gpsr", 1).delivered, 0);
}

#[test]
fn retraining_on_hellos_finds_a_road_that_the_history_lacks() {
    let directory = tempfile::tempdir().unwrap();
    let parked = |cell| format!("0 {} {}\n", 100 + cell % 10 * 200, 100 + cell / 10 * 200);
    let uniform = write_file(
        &directory,
        "uniform.movements",
        &(0..100).map(parked).collect::<String>(),
    );
    for &engine in list_engines() {
        let run = |interval: u32| {
            let keys = format!(
                "routing.history = {uniform}\nrouting.sd-qgrid.retrain_interval = {interval}"
            );
            simulate(engine, &format!("{DETOUR}{keys}"), "sd-qgrid", 1)
        };
        let (never, once) = (run(0), run(11));
        assert_eq!(
            (never.delivered, never.counters["answers_retrained"]),
            (0, 0.0)
        );
        assert_eq!(once.delivered, 4, "the packets from 11 s to 15 s");
        assert!(once.counters["answers_retrained"] > 0.0);
    }
}

#[test]
fn queries_take_time_and_bytes_and_roadside_units_cache_responses() {
    // Nodes 0 and 1 share the first cell and a unit, node 2 has the second, and 3 and 4 the last.
    let chain = "
        duration = 12
        nodes = [{ positions = [[50, 50], [250, 50], [450, 50], [650, 50], [850, 50]] }]
        radio.fading = 'none'
        traffic = { pairs = [[0, 4]], rate = 1, start = 5, stop = 6 }
        routing.cell_size = 300
        [routing.sd-qgrid]
        unit_latency = 0.1
        control_latency = 1
    ";
    for &engine in list_engines() {
        let run = |units| simulate(engine, &format!("{chain}units = {units}"), "sd-qgrid", 1);
        let (served, unserved) = (run("[[150, 50], [500, 50]]"), run("[[0, 9000]]"));
        let counts = |outcome: &Outcome| {
            ["queries", "cache_misses", "queries_unheard"].map(|name| outcome.counters[name])
        };
        assert_eq!(
            (counts(&served), counts(&unserved)),
            ([3.0, 2.0, 0.0], [3.0, 0.0, 3.0])
        );
        let wait = served.mean_delay_s.unwrap() - unserved.mean_delay_s.unwrap();
        assert!(
            (wait - 2.3).abs() < 0.005,
            "three responses and two misses took {wait} s"
        );
        assert_eq!(served.control_bytes - unserved.control_bytes, 3 * 70);
    }
}

/// At 10 s two buses pass a source in the next cell: one eastwards, towards the destination, and
/// one that is closer to it westwards.
const STRAIGHT_ON: &str = "0 280 100 87 1150 100\n0 620 180 40 20 180 87 20 180\n";

/// The same until 15 s, when both turn round.
const TURNING: &str =
    "0 280 100 15 430 100 55 30 100 87 30 100\n0 620 180 15 395 180 87 1150 180\n";

/// Returns the driving direction of the bus that `protocol` selects as first hop.
fn get_selected_direction(
    engine: Engine,
    protocol: &str,
    history: &str,
    keys: &str,
) -> &'static str {
    get_selected_direction_with_delay(0, engine, protocol, history, keys)
}

fn get_selected_direction_with_delay(
    delay: u32,
    engine: Engine,
    protocol: &str,
    history: &str,
    keys: &str,
) -> &'static str {
    let directory = tempfile::tempdir().unwrap();
    let text = format!(
        "duration = 100
         nodes = [
             {{ file = {}, allow_past_end = true, lateness = [{delay}, {delay}] }},
             {{ positions = [[250, 150], [1050, 150]], relay = false }},
         ]
         radio.fading = 'none'
         traffic = {{ pairs = [[2, 3]], rate = 10, start = {sent}, stop = {sent}.1 }}
         routing = {{ cell_size = 300, history = {}, {keys} }}",
        write_file(&directory, "today.movements", STRAIGHT_ON),
        write_file(&directory, "yesterday.movements", history),
        sent = 10 + delay,
    );
    let scenario = write_file(&directory, "s.toml", &text);
    let (engine, packets) = (engine.to_string(), directory.path().join("packets.csv"));
    let arguments = [
        "run",
        scenario.trim_matches('\''),
        "-p",
        protocol,
        "--engine",
        &engine,
    ];
    let mut command = create_command();
    assert_success(
        command
            .args(arguments)
            .arg("--packets")
            .arg(&packets)
            .output()
            .unwrap(),
    );
    let mut rows = csv::Reader::from_path(packets).unwrap();
    let column = rows
        .headers()
        .unwrap()
        .iter()
        .position(|name| name == "next_hop")
        .unwrap();
    let first = rows
        .records()
        .map(|row| row.unwrap()[column].to_owned())
        .find(|next| !next.is_empty());
    match first.as_deref() {
        Some("0") => "east",
        Some("1") => "west",
        other => panic!("{protocol} picked {other:?}"),
    }
}

#[test]
fn routes_are_forecast_from_the_history_unless_the_plan_is_shared() {
    for &engine in list_engines() {
        assert_eq!(
            get_selected_direction(engine, "qgrid-g", STRAIGHT_ON, "hold = 70"),
            "west"
        );
        for protocol in ["sd-qgrid", "qgrid-m", "adv-qgrid"] {
            let pick = |history, keys| get_selected_direction(engine, protocol, history, keys);
            assert_eq!(pick(STRAIGHT_ON, "hold = 70"), "east", "{protocol}");
            assert_eq!(pick(TURNING, "hold = 70"), "west", "{protocol}");
            assert_eq!(
                pick(TURNING, "hold = 70, plan = 'shared'"),
                "east",
                "{protocol}"
            );
        }
    }
}

#[test]
fn advanced_qgrid_selects_no_carrier_that_arrives_after_the_deadline() {
    // The eastbound bus needs 52 s to the destination's cell.
    let pick = |keys| get_selected_direction(Engine::Native, "adv-qgrid", STRAIGHT_ON, keys);
    assert_eq!([pick("hold = 55"), pick("hold = 48")], ["east", "west"]);
    // It needs as long if it is 20 s behind its plan.
    let pick = |hold| {
        let keys = format!("hold = {hold}, plan = 'shared'");
        get_selected_direction_with_delay(20, Engine::Native, "adv-qgrid", STRAIGHT_ON, &keys)
    };
    assert_eq!([pick(55), pick(48)], ["east", "west"]);
}

#[test]
fn each_period_selects_the_road_with_the_most_traffic() {
    // Two roads of three cells join nodes 0 and 1. Yesterday the northern one was busy at 08:00
    // and the southern one at 18:00.
    let (mut today, mut yesterday) = (String::from("id,time,x,y\n"), String::from("id,time,x,y\n"));
    let park = |trace: &mut String, id: String, times: [String; 2], x, y| {
        times
            .iter()
            .for_each(|time| writeln!(trace, "{id},{time},{x},{y}").unwrap());
    };
    let roads = [300, 500, 700]
        .into_iter()
        .flat_map(|x| [(x, 500), (x, 100)]);
    for (id, (x, y)) in [(100, 300), (900, 300)]
        .into_iter()
        .chain(roads)
        .enumerate()
    {
        let times = ["00:00:00", "23:59:00"].map(|time| format!("2024-03-05 {time}"));
        park(&mut today, id.to_string(), times, x, y);
        for (hour, busy_y) in [(8, 500), (18, 100)] {
            for copy in 0..if y == busy_y { 9 } else { 1 } {
                let times = [0, 1].map(|minute| format!("2024-03-04 {hour:02}:0{minute}:00"));
                park(&mut yesterday, format!("{id}-{hour}-{copy}"), times, x, y);
            }
        }
    }
    let directory = tempfile::tempdir().unwrap();
    let (today, yesterday) = (
        write_file(&directory, "5.csv", &today),
        write_file(&directory, "4.csv", &yesterday),
    );
    for &engine in list_engines() {
        let run = |start: &str| {
            let text = format!(
                "duration = 20
                 nodes = [{{ file = {today}, start = '{start}', max_gap = 86400 }}]
                 radio = {{ range = 300, fading = 'none' }}
                 traffic = {{ pairs = [[0, 1]], rate = 1, start = 5, stop = 15 }}
                 routing = {{ cell_size = 200, history = {yesterday} }}"
            );
            let outcome = simulate(engine, &text, "sd-qgrid", 1);
            let is_fallback = outcome.counters["answers_of_other_period"] > 0.0;
            (
                get_forward_count(&outcome, 4),
                get_forward_count(&outcome, 5),
                is_fallback,
            )
        };
        assert_eq!(run("08:30"), (10, 0, false));
        assert_eq!(run("18:30"), (0, 10, false));
        assert_eq!(run("15:30"), (0, 10, true));
        // 09:00-12:00 is nearest to the morning's period, and 13:00-17:00 to the evening's. Of
        // 12:00-13:00, the morning's is nearer.
        assert_eq!(run("12:59:52"), (3, 7, true));
    }
}

#[test]
fn a_full_buffer_drops_excess_packets() {
    let partitioned = "
        duration = 20
        nodes = [{ positions = [[0, 0], [2000, 0]] }]
        traffic = { pairs = [[0, 1]], rate = 2, start = 5, stop = 10 }
        routing = { hold = 8, buffer = 3 }
    ";
    for protocol in PROTOCOLS {
        let drops = simulate(Engine::Native, partitioned, protocol, 1).drops;
        assert_eq!(
            (drops["buffer_full"], drops["hold_expired"]),
            (7, 3),
            "{protocol}"
        );
    }
}

//! Node references, map units, trace limits and title lines: input that must not be misread.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::Value;
use skyhop::routing::Registry;
use skyhop::scenario::{Scenario, Source};
use tempfile::TempDir;

use crate::support::{
    assert_rejected, assert_success, get_repository_path, get_shared_data_path, list_engines,
    load_scenario, run_skyhop, simulate,
};

const SWARM_AND_STATION: &str = "duration = 4
[[nodes]]
name = 'drones'
model = 'gauss-markov'
count = 5
area = [300, 300, 100]
speed = 20
[[nodes]]
name = 'station'
positions = [[150, 150, 0]]
relay = false
";

/// A flight north from lon 21, lat 52.
const FLIGHT: &str = "time,lon,lat\n0,21,52\n60,21,52.005\n";

#[track_caller]
fn get_load_error(text: &str) -> String {
    let result = Scenario::load(Source::new("test.toml", text), &Registry::standard());
    result.err().expect(text).to_string()
}

#[track_caller]
fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "{text:?} lacks {expected:?}");
}

/// Writes a file and returns its path as a TOML string.
fn write_file(directory: &TempDir, name: &str, content: &str) -> String {
    let path = directory.path().join(name);
    fs::write(&path, content).unwrap();
    format!("{path:?}")
}

fn run_study(directory: &TempDir, command: &str, text: &str) -> std::process::Output {
    write_file(directory, "study.toml", text);
    let output_directory = tempfile::tempdir_in(directory).unwrap().keep();
    let output_directory = output_directory.to_str().unwrap();
    let arguments = [command, "study.toml", "--out", output_directory];
    run_skyhop(directory.path(), &arguments)
}

fn get_mobility_info(file: &Path) -> Value {
    let arguments = ["mobility", "info", file.to_str().unwrap(), "--json"];
    assert_success(run_skyhop(Path::new("."), &arguments))
        .parse()
        .unwrap()
}

/// The horizontal distance between two nodes at t = 0, in metres.
fn compute_distance(scenario: &Scenario, nodes: [u32; 2]) -> f64 {
    let world = scenario.world(1);
    let [first, second] = nodes.map(|node| world.node(node).trajectory.get_position(0.0));
    (first - second).truncate().length()
}

#[test]
fn a_group_name_follows_its_node_when_a_count_changes() {
    for count in [5, 9] {
        let nodes = SWARM_AND_STATION.replace("count = 5", &format!("count = {count}"));
        let traffic = load_scenario(&format!("{nodes}[traffic]\nsink = 'Station'")).traffic;
        assert_eq!(traffic.sink, Some(count));
        let text = format!("{nodes}[traffic]\npairs = [['drones[3]', 'station[0]']]");
        let flow = load_scenario(&text).traffic.pairs.unwrap()[0];
        assert_eq!((flow.source, flow.destination), (3, count));
    }
}

#[test]
fn ambiguous_and_unknown_names_are_rejected() {
    for (sink, expected) in [
        (
            "drones",
            "write \"drones[INDEX]\" with an index from 0 to 4",
        ),
        ("drones[5]", "an index from 0 to 4"),
        ("drones/a", "has no node named `a`"),
        ("staton", "did you mean `station`?"),
    ] {
        let text = format!("{SWARM_AND_STATION}[traffic]\nsink = '{sink}'");
        assert_contains(&get_load_error(&text), expected);
    }
    for (name, expected) in [
        ("DRONES", "already the name of `nodes.0`"),
        ("7", "must not be"),
        (" ", "must not be"),
        ("a[0]", "must not be"),
    ] {
        let error = get_load_error(&SWARM_AND_STATION.replace("station", name));
        assert_contains(&error, "test.toml:9: nodes.1.name");
        assert_contains(&error, expected);
    }
}

#[test]
fn a_group_name_selects_among_trace_nodes_with_one_name() {
    let directory = tempfile::tempdir().unwrap();
    let file = write_file(
        &directory,
        "a.csv",
        "node,t,x,y\na,0,0,0\na,9,0,9\nb,0,90,0\nb,9,90,9\n",
    );
    let build_text = |sink: &str| {
        format!(
            "duration = 9
             nodes = [{{ file = {file}, name = 'a' }}, {{ file = {file}, name = 'cars' }}]
             traffic.sink = '{sink}'"
        )
    };
    assert_eq!(load_scenario(&build_text("cars/b")).traffic.sink, Some(3));
    assert_contains(&get_load_error(&build_text("b")), "\"GROUP/b\"");
    assert_contains(&get_load_error(&build_text("a")), "must select one node");
}

#[test]
fn a_study_that_moves_a_node_number_to_another_node_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let sweep = "vary = { 'nodes.0.count' = [5, 7] }";
    for (traffic, study) in [
        ("sink = 5", sweep),
        ("pairs = [[0, 5]]", sweep),
        (
            "sink = 5",
            "cases = [{ label = 'a' }, { label = 'b', nodes.0.count = 7 }]",
        ),
        (
            "sink = 5",
            "variants = [{ label = 'a' }, { label = 'b', nodes.0.count = 7 }]",
        ),
        // Only a combination that has neither the first case nor the first value is wrong.
        (
            "flows = 1",
            &format!("{sweep}\ncases = [{{ label = 'a' }}, {{ label = 'b', traffic.sink = 5 }}]"),
        ),
        (
            "flows = 1",
            "vary = { 'nodes.0.count' = [5, 7], 'traffic.sink' = [0, 5] }",
        ),
    ] {
        let text = format!("{SWARM_AND_STATION}[traffic]\n{traffic}\n[study]\n{study}");
        for command in ["study", "tune"] {
            let error = assert_rejected(run_study(&directory, command, &text));
            assert_contains(&error, "node 5 is fixed node `0` of group `station`");
            assert_contains(&error, "but node `5` of group `drones`");
            assert_contains(&error, "give its group a `name`");
        }
    }
}

#[test]
fn a_reproduction_that_moves_a_node_number_to_another_node_is_rejected() {
    let scenario_table = SWARM_AND_STATION.replace("[[nodes]]", "[[scenario.nodes]]");
    let text = format!(
        "title = 'A paper'
         quantities.hops = {{ title = 'Hops', metric = 'mean_hops' }}
         experiments = [{{ name = 'a', title = 'A', study.vary = {{ 'nodes.0.count' = [5, 7] }} }}]
         [scenario]
         traffic.sink = 5
         {scenario_table}"
    );
    let error = assert_rejected(run_study(&tempfile::tempdir().unwrap(), "reproduce", &text));
    assert_contains(&error, "give its group a `name`");
}

#[test]
fn a_study_whose_references_keep_their_nodes_runs() {
    let directory = tempfile::tempdir().unwrap();
    let sweep = "vary = { 'nodes.0.count' = [5, 7] }";
    let cases = "cases = [{ label = 'a', traffic.sink = 5 }, \
                 { label = 'b', nodes.0.count = 7, traffic.sink = 5 }]";
    for (sink, study) in [("'station'", sweep), ("4", sweep), ("0", cases)] {
        let text =
            format!("{SWARM_AND_STATION}[traffic]\nsink = {sink}\n[study]\nseeds = 1\n{study}");
        assert_success(run_study(&directory, "study", &text));
    }
}

#[test]
fn a_swept_duration_that_renumbers_trace_nodes_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let rows = "id,t,x,y\nearly,0,0,0\nearly,60,50,0\nlate,20,0,9\nlate,60,50,9\n";
    let file = write_file(&directory, "buses.csv", rows);
    let text = format!(
        "duration = 10
         nodes = [{{ file = {file} }}, {{ positions = [[0, 0]] }}]
         traffic.sink = 1
         study.vary.duration = [10, 40]"
    );
    let error = assert_rejected(run_study(&directory, "study", &text));
    assert_contains(&error, "but node `late` of `nodes.0`");
}

#[test]
fn positions_in_degrees_share_the_map_of_a_trace() {
    let directory = tempfile::tempdir().unwrap();
    let file = write_file(&directory, "flight.csv", FLIGHT);
    let trace = format!("{{ file = {file} }}");
    let station = "{ positions = [[21, 52.001, 2]], units = 'Degrees' }";
    for (groups, station_number, origin) in [
        (format!("{trace}, {station}"), 1, [21.0, 52.0]),
        (format!("{station}, {trace}"), 0, [21.0, 52.001]),
    ] {
        let scenario = load_scenario(&format!("duration = 20\nnodes = [{groups}]"));
        assert_eq!(scenario.get_map_origin(), Some(origin));
        // On WGS 84, a degree of latitude at 52° is 111,267 m.
        assert!((compute_distance(&scenario, [0, 1]) - 111.267).abs() < 0.01);
        let world = scenario.world(1);
        assert_eq!(
            world.node(station_number).trajectory.get_position(0.0).z,
            2.0
        );
    }
    assert_eq!(load_scenario(SWARM_AND_STATION).get_map_origin(), None);
}

#[test]
fn evident_degrees_need_units() {
    let directory = tempfile::tempdir().unwrap();
    let trace = format!("{{ file = {} }}", write_file(&directory, "a.csv", FLIGHT));
    let build_text = |groups: &str| format!("duration = 20\nnodes = [{groups}]");
    for groups in [
        &format!("{trace}, {{ positions = [[21.01, 52.0, 2]] }}"),
        &format!("{{ positions = [[52, 21]] }}, {trace}"),
        "{ positions = [[21.01, 52.23], [21.02, 52.23]] }",
        "{ positions = [[21.01, 52.23]] }, { positions = [[21.02, 52.23]] }",
        "{ positions = [[151.29, -27.2745]] }",
    ] {
        assert_contains(
            &get_load_error(&build_text(groups)),
            "`units = \"degrees\"`",
        );
        load_scenario(&build_text(
            &groups.replace("]] }", "]], units = 'metres' }"),
        ));
    }
    for metres in [
        "[[20, 50]]",
        "[[0, 0], [35.3553, 35.3553]]",
        "[[12.5, 7.5]]",
    ] {
        load_scenario(&build_text(&format!("{trace}, {{ positions = {metres} }}")));
    }
    for (position, expected) in [
        ("52, 21", "km from the map's origin"),
        ("21, 91", "-90 to 90"),
    ] {
        let groups = format!("{trace}, {{ positions = [[{position}]], units = 'degrees' }}");
        assert_contains(&get_load_error(&build_text(&groups)), expected);
    }
}

#[test]
fn simulator_traces_in_degrees_need_units() {
    let directory = tempfile::tempdir().unwrap();
    let ns2 =
        "$node_(0) set X_ 21\n$node_(0) set Y_ 52\n$node_(1) set X_ 21\n$node_(1) set Y_ 52.001\n";
    let ns2 = write_file(&directory, "a.tcl", ns2);
    let bonnmotion = write_file(&directory, "a.movements", "0 21 52\n0 21 52.001\n");
    let build_text = |keys: &str| format!("duration = 9\nnodes = [{{ file = {keys} }}]");
    for file in [&ns2, &bonnmotion] {
        assert_contains(&get_load_error(&build_text(file)), "`units`");
    }
    let scenario = load_scenario(&build_text(&format!("{bonnmotion}, units = 'degrees'")));
    assert!((compute_distance(&scenario, [0, 1]) - 111.267).abs() < 0.01);
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_real_station_in_degrees_needs_units() {
    let plane = get_shared_data_path("uav/cuav_obc2016_plane.txt");
    let text = format!(
        "duration = 20
         nodes = [{{ file = {plane:?} }}, {{ positions = [[151.2900, -27.2745, 2]] }}]
         radio.fading = 'none'
         traffic.pairs = [[0, 1]]"
    );
    assert_contains(&get_load_error(&text), "`units = \"degrees\"`");
    let text = text.replace("2]] }", "2]], units = 'degrees' }");
    // Home is 0.00007° east (6.93 m) and 0.000061° north (6.76 m) of the station.
    assert!((compute_distance(&load_scenario(&text), [0, 1]) - 9.68).abs() < 0.02);
    for &engine in list_engines() {
        assert_eq!(simulate(engine, &text, "gpsr", 1).delivery_ratio, Some(1.0));
    }
}

#[test]
fn a_later_group_does_not_move_the_origin() {
    let directory = tempfile::tempdir().unwrap();
    let first = write_file(&directory, "first.csv", FLIGHT);
    let later = write_file(&directory, "later.csv", &FLIGHT.replace(",21,", ",20.9,"));
    for group in [
        format!("file = {later}"),
        format!("file = {later}, window = [20.8, 51.9, 21.1, 52.1]"),
        "positions = [[20.9, 51.9]], units = 'degrees'".into(),
    ] {
        let text = format!(
            "duration = 20
             nodes = [{{ file = {first} }}, {{ positions = [[300, 400]] }}, {{ {group} }}]"
        );
        assert!((compute_distance(&load_scenario(&text), [0, 1]) - 500.0).abs() < 1e-6);
        write_file(&directory, "a.toml", &text);
        let output = assert_success(run_skyhop(
            directory.path(),
            &["mobility", "info", "a.toml"],
        ));
        assert_contains(&output, "lon 21, lat 52\n");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_later_real_mission_does_not_move_the_station() {
    let [kraken, porter] = ["kraken", "porter"]
        .map(|it| get_shared_data_path(&format!("uav/cuav_dalby2018_{it}.txt")));
    let scenario = load_scenario(&format!(
        "duration = 100
         nodes = [{{ file = {kraken:?} }}, {{ positions = [[200, 800, 2]] }}, {{ file = {porter:?} }}]"
    ));
    assert!((compute_distance(&scenario, [0, 1]) - 93.0).abs() < 1.0);
}

#[test]
fn a_run_past_the_end_of_its_trace_needs_a_key() {
    let directory = tempfile::tempdir().unwrap();
    let ns2 = "$node_(0) set X_ 0\n$node_(0) set Y_ 0\n$ns_ at 10 \"$node_(0) setdest 500 0 10\"\n";
    write_file(&directory, "stated.params", "duration=60.0\n");
    for file in [
        write_file(&directory, "a.tcl", ns2),
        write_file(&directory, "a.movements", "0 0 0 60 500 0\n"),
        write_file(&directory, "stated.movements", "0 0 0 200 500 0\n"),
    ] {
        let build_text = |duration: u32, keys: &str| {
            format!("duration = {duration}\nnodes = [{{ file = {file}, {keys} }}]")
        };
        for (duration, keys) in [(62, ""), (40, "start = 30"), (60, "lateness = [-9, 0]")] {
            let error = get_load_error(&build_text(duration, keys));
            assert_contains(&error, "ends at 60.0 s");
            assert_contains(&error, "`allow_past_end = true`");
        }
        load_scenario(&build_text(60, ""));
        load_scenario(&build_text(70, "lateness = [10, 20]"));
        let world = load_scenario(&build_text(300, "allow_past_end = true")).world(1);
        assert_eq!(world.node(0).trajectory.get_position(299.0).x, 500.0);
    }
    let stationary = write_file(&directory, "stationary.movements", "0 0 0\n0 90 0\n");
    load_scenario(&format!(
        "duration = 300\nnodes = [{{ file = {stationary} }}]"
    ));
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_run_past_the_end_of_a_real_trace_is_rejected() {
    for name in ["rwp_10.movements.gz", "rwp_10.ns_movements"] {
        let file = get_shared_data_path(&format!("bonnmotion/{name}"));
        let text = format!("duration = 3000\nnodes = [{{ file = {file:?} }}]");
        assert_contains(&get_load_error(&text), "ends at 600.0 s");
        load_scenario(&text.replace("duration = 3000", "duration = 600"));
    }
}

/// Three vehicles at 10 m/s, from 0 to 10 s, from 30 to 40 s and only at 40 s.
fn build_sumo_export() -> String {
    let mut text = String::new();
    for (node, (first_time, last_time)) in [(0, 9), (30, 39), (40, 40)].into_iter().enumerate() {
        writeln!(text, "$node_({node}) set X_ 200\n$node_({node}) set Y_ 0").unwrap();
        for time in first_time..=last_time {
            let y = 10 * (time - first_time);
            let speed = y.min(10);
            writeln!(
                text,
                "$ns_ at {time} \"$node_({node}) setdest 200 {y} {speed}\""
            )
            .unwrap();
        }
    }
    text
}

#[test]
fn parked_vehicles_of_a_sumo_export_do_not_relay_and_keep_their_numbers() {
    let directory = tempfile::tempdir().unwrap();
    let file = write_file(&directory, "cars.tcl", &build_sumo_export());
    let info = get_mobility_info(&directory.path().join("cars.tcl"));
    assert_eq!(info["mean_present"], 0.5);
    let build_text = |keys: &str| {
        format!(
            "duration = 25
             nodes = [{{ file = {file}, {keys} }}, {{ positions = [[0, 0], [400, 0]] }}]
             radio.fading = 'none'
             traffic = {{ pairs = [[3, 4]], rate = 1, start = 12, stop = 22 }}"
        )
    };
    for (keys, expected_delivered) in [("", 0), ("parked = false", 0), ("parked = true", 10)] {
        let text = build_text(keys);
        assert_eq!(load_scenario(&text).node_count(), 5);
        for &engine in list_engines() {
            let outcome = simulate(engine, &text, "gpsr", 1);
            assert_eq!((outcome.sent, outcome.delivered), (10, expected_delivered));
        }
    }
    let by_name = build_text("").replace("[[3, 4]]", "[['1', 4]]");
    assert_eq!(load_scenario(&by_name).traffic.pairs.unwrap()[0].source, 1);
    assert_contains(&get_load_error(&build_text("start = 20")), "ends at 41.0 s");
}

#[test]
#[ignore = "needs ../shared/data"]
fn parked_vehicles_of_a_real_sumo_export_are_absent() {
    let file = get_shared_data_path("ns2/sdvn_grid.mobility.tcl.gz");
    let mean_present = get_mobility_info(&file)["mean_present"].as_f64().unwrap();
    assert!((mean_present - 82.8).abs() < 0.05, "{mean_present}");
    for keys in ["", "parked = false", "parked = true"] {
        let scenario = load_scenario(&format!(
            "duration = 100
             nodes = [{{ file = {file:?}, {keys} }}, {{ positions = [[400, 400, 5], [1200, 400, 5]] }}]
             traffic.sink = 286"
        ));
        let position = scenario.world(1).node(286).trajectory.get_position(0.0);
        assert_eq!(position.to_array(), [400.0, 400.0, 5.0]);
    }
}

#[test]
fn a_first_line_that_may_be_a_setting_is_an_error() {
    for line in [
        "radio.range: 900",
        "Radio.Range 900",
        "\"radio.range\": 900,",
        "--set radio.range 900",
        "raido.fading none",
        "range: 900 m",
        "range 900  # metres",
        "tx power: 20 dBm",
        "fading: none",
        "protcol aodv",
        "sed 3",
        "traffic]",
    ] {
        let error = get_load_error(&format!("{line}\n{SWARM_AND_STATION}"));
        assert_contains(&error, "test.toml:1: expected `key = value`");
        let error = get_load_error(&format!("My swarm\n\n{line}\n{SWARM_AND_STATION}"));
        assert_contains(&error, "test.toml:3: ");
    }
}

#[test]
fn a_title_above_the_first_key_is_skipped() {
    for title in [
        "Swarm report",
        "Drones over Warsaw: a first experiment",
        "Exported 2024-02-16 12:30",
        "Created: 2024-02-16",
        "50 drones and a station.",
        "# radio.range: 900",
    ] {
        let text = format!("{title}\n\n{SWARM_AND_STATION}");
        assert_eq!(load_scenario(&text).node_count(), 6, "{title}");
    }
}

#[test]
fn the_scenario_in_the_manual_keeps_its_sink_when_the_count_is_swept() {
    let manual = fs::read_to_string(get_repository_path("docs/scenario.md")).unwrap();
    let example = manual
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("toml");
    let scenario = load_scenario(&example.replace("count = 50", "count = 70"));
    assert_eq!(scenario.traffic.sink, Some(70));
}

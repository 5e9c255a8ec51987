//! Third-party traces, compared with reference values that were computed independently.

use std::path::PathBuf;

use skyhop_mobility::{Indicators, Movement, Summary};

use crate::support::{assert_near, assert_position, find_node, generate_nodes, load_group};

/// Loads all of a file in `../shared/data`. Panics if it is missing.
fn load_real_trace(file: &str, keys: &str) -> Movement {
    let directory = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    load_group(
        &directory,
        &format!("file = '{file}'\n{keys}"),
        f64::INFINITY,
    )
    .unwrap()
}

/// The mean number of nodes present at the first 60 whole minutes.
fn compute_mean_present(movement: &Movement) -> f64 {
    let nodes = generate_nodes(movement, 0);
    let present = |minute: u32| {
        nodes
            .iter()
            .filter(|node| node.is_present(f64::from(minute) * 60.0))
            .count()
    };
    (0..60).map(present).sum::<usize>() as f64 / 60.0
}

#[test]
#[ignore = "needs ../shared/data"]
fn traces_in_metres_match_reference_positions() {
    #[rustfmt::skip]
    let cases = [
        ("ns2/scen-3-test", 3, "1", 60.0, [239.335, 212.348, 0.0]),
        ("ns2/scen-670x670-50-600-20-0.gz", 50, "1", 650.0, [171.679, 556.401, 0.0]),
        ("ns2/puma-scenario-ex", 25, "1", 20.5, [250.0, 1000.0, 0.0]),
        ("ns2/ns3_default.ns_movements", 2, "1", 20.5, [182.398, 150.0, 0.0]),
        ("ns2/sdvn_50.tcl.gz", 52, "1", 20.5, [1956.004, 865.355, 0.0]),
        ("ns2/sdvn_grid.mobility.tcl.gz", 286, "44", 20.5, [821.780, 138.424, 0.0]),
        ("bonnmotion/rwp_10.movements.gz", 10, "1", 50.0, [45.870, 325.444, 0.0]),
        ("bonnmotion/rwp_10.ns_movements", 10, "1", 50.0, [55.870, 335.444, 0.0]),
        ("bonnmotion/parrot_3d_1.csv.gz", 10, "1", 100.5, [122.993, 343.507, 104.677]),
        ("bonnmotion/inet_small.movements", 2, "1", 25.0, [250.0, 200.0, 0.0]),
        ("bonnmotion/inet_scenario.movements", 100, "1", 100.5, [20.722, 22.234, 0.0]),
        ("bonnmotion_reference/gm_0-20_s1.movements.gz", 40, "1", 100.5, [364.505, 787.982, 0.0]),
        ("bonnmotion_reference/gm_0-20_s2.movements.gz", 40, "1", 100.5, [980.713, 454.660, 0.0]),
        ("bonnmotion_reference/gm_10-20_s1.movements.gz", 40, "1", 100.5, [406.429, 144.607, 0.0]),
        ("bonnmotion_reference/gm_10-20_s2.movements.gz", 40, "1", 100.5, [888.669, 136.118, 0.0]),
        ("bonnmotion_reference/rpgm_0-20_s1.movements.gz", 40, "1", 100.5, [962.768, 936.755, 0.0]),
        ("bonnmotion_reference/rpgm_0-20_s2.movements.gz", 40, "1", 100.5, [384.939, 602.012, 0.0]),
        ("bonnmotion_reference/rpgm_10-20_s1.movements.gz", 40, "1", 100.5, [784.177, 909.798, 0.0]),
        ("bonnmotion_reference/rpgm_10-20_s2.movements.gz", 40, "1", 100.5, [804.439, 457.466, 0.0]),
        ("bonnmotion_reference/rwp3d_s1.movements.gz", 20, "1", 100.5, [534.607, 934.267, 55.971]),
        ("bonnmotion_reference/rwp3d_s1.ns_movements", 20, "1", 100.5, [544.607, 944.267, 65.971]),
        ("bonnmotion_reference/rwp_0-20_s1.movements.gz", 40, "1", 100.5, [194.244, 299.843, 0.0]),
        ("bonnmotion_reference/rwp_0-20_s1.ns_movements", 40, "1", 100.5, [204.244, 309.843, 0.0]),
        ("bonnmotion_reference/rwp_0-20_s2.movements.gz", 40, "1", 100.5, [823.451, 473.357, 0.0]),
        ("bonnmotion_reference/rwp_10-20_s1.movements.gz", 40, "1", 100.5, [885.793, 598.393, 0.0]),
        ("bonnmotion_reference/rwp_10-20_s2.movements.gz", 40, "1", 100.5, [609.811, 734.047, 0.0]),
        ("fcd/friction.fcd.xml.gz", 26, "carflow.0", 30.0, [-1698.75, 347.07, 0.0]),
        ("fcd/trento.fcd.xml", 7, "route0.0", 1.0, [3422.02, 16722.51, 0.0]),
        ("uav/skybrush_show_100.tar.gz", 100, "Drone 1", 100.0, [-119.865, -25.268, 74.519]),
    ];
    for (file, count, name, time, position) in cases {
        let movement = load_real_trace(file, "");
        assert_eq!(movement.get_node_count(), count, "{file}");
        assert_position(&find_node(&movement, name), time, position, 1e-3);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn indicators_match_an_independent_calculation() {
    // Partitioning degree and link duration at 150 m and at 250 m, then relative speed.
    let cases = [
        ("gm_0-20_s1", [(0.8355, 18.63), (0.0565, 33.32)], 13.59),
        ("gm_0-20_s2", [(0.7834, 18.84), (0.0635, 33.20)], 13.34),
        ("gm_10-20_s1", [(0.7949, 12.63), (0.0776, 22.29)], 19.48),
        ("gm_10-20_s2", [(0.8109, 13.05), (0.0823, 23.49)], 19.40),
        ("rwp_0-20_s1", [(0.5697, 30.61), (0.0261, 53.29)], 7.47),
        ("rwp_0-20_s2", [(0.6711, 30.33), (0.0376, 55.45)], 7.41),
        ("rwp_10-20_s1", [(0.4433, 12.91), (0.0175, 23.23)], 18.92),
        ("rwp_10-20_s2", [(0.4941, 12.47), (0.0104, 22.50)], 19.34),
        ("rpgm_0-20_s1", [(0.7652, 227.65), (0.6698, 146.45)], 5.46),
        ("rpgm_0-20_s2", [(0.6171, 170.83), (0.4500, 174.18)], 6.47),
        ("rpgm_10-20_s1", [(0.3642, 98.09), (0.1399, 124.83)], 14.94),
        ("rpgm_10-20_s2", [(0.5046, 101.59), (0.2681, 130.05)], 15.46),
    ];
    for (name, by_range, relative_speed) in cases {
        let movement = load_real_trace(&format!("bonnmotion_reference/{name}.movements.gz"), "");
        assert_eq!(movement.report().unwrap().end, 500.0);
        for (range, (partitioning, link_duration)) in [150.0, 250.0].into_iter().zip(by_range) {
            let actual = Indicators::of(&generate_nodes(&movement, 0), range, 0.0..500.0);
            assert_near(actual.partitioning_degree, partitioning, 0.002);
            assert_near(actual.link_duration_s, link_duration, 0.01);
            assert_near(actual.relative_speed_mps, relative_speed, 0.01);
            // Some pairs never connect here; the expected value is BonnMotion's.
            if (name, range) == ("rpgm_0-20_s1", 150.0) {
                assert_near(actual.path_availability, 0.4806, 0.002);
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn bus_traces_match_reference_counts() {
    let dublin = "columns = { time = 1, lon = 9, lat = 10, node = 13 }";
    // Vehicles, rows less distinct fixes, the first fix's hour, the densest window and hour, and
    // the buses in it. That count keeps a bus for two minutes after its last fix; ours does not.
    #[rustfmt::skip]
    let cases = [
        ("warsaw_2024-02-16_pm", "", 1588, 52_419, 15, [20.9511, 52.2041, 21.0392, 52.2401], "15:18", 222.0),
        ("warsaw_2024-02-16_noon_centre", "", 618, 5502, 11, [20.963, 52.2047, 21.0511, 52.2407], "11:37", 154.0),
        ("warsaw_2024-02-15_evening_centre", "", 836, 10_266, 18, [20.9649, 52.216, 21.053, 52.252], "18:18", 184.0),
        ("warsaw_2021-06-28_pm_centre", "", 922, 82_805, 16, [20.9414, 52.2106, 21.0295, 52.2466], "16:17", 223.0),
        ("austin_2017-03-21", "", 329, 1, 0, [-97.7605, 30.2554, -97.698, 30.2914], "08:18", 81.0),
        ("dublin_siri.20130131", dublin, 259, 0, 0, [-6.319, 53.3278, -6.2286, 53.3638], "00:01", 14.0),
    ];
    for (name, keys, count, repeated, hour, window, start, present) in cases {
        let file = format!("bus/{name}.csv.gz");
        let whole = load_real_trace(&file, keys);
        let report = whole.report().unwrap();
        let busiest = load_real_trace(
            &file,
            &format!("{keys}\nwindow = {window:?}\nstart = '{start}'"),
        );
        assert_eq!(whole.get_node_count(), count, "{name}");
        assert_eq!(
            report.cleaned.get("repeated").copied().unwrap_or(0),
            repeated,
            "{name}"
        );
        assert_eq!(
            (whole.time_of_day().unwrap() / 3600.0) as u32,
            hour,
            "{name}"
        );
        assert_near(compute_mean_present(&busiest), present, 2.5);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn gtfs_feeds_match_reference_run_counts() {
    // The counts of runs present were made with straight lines between stops, not with shapes.
    #[rustfmt::skip]
    let cases = [
        ("porto_alegre_eptc", 2374, "2019-04-15", [-51.2328, -30.0589, -51.1705, -30.0229], "12:58", 172.0),
        ("sao_paulo", 6057, "2008-01-01", [-46.5332, -23.5248, -46.4743, -23.4888], "06:27", 45.0),
    ];
    for (name, runs, day, window, start, present) in cases {
        let file = format!("gtfs/{name}.zip");
        let whole = load_real_trace(&file, "");
        assert_eq!(whole.get_node_count(), runs);
        assert!(whole.report().unwrap().notes[0].contains(day));
        let busiest = load_real_trace(&file, &format!("window = {window:?}\nstart = '{start}'"));
        assert_near(compute_mean_present(&busiest), present, 0.04 * present);
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_sumo_export_in_degrees_is_projected() {
    let race = load_real_trace("fcd/race_geo.fcd.xml.gz", "");
    let frame = race.frame().unwrap();
    assert_eq!(frame.origin(), [-98.024149, 49.886660]);
    let [x, y] = frame.project(-97.810924, 49.916454).unwrap();
    assert_position(&find_node(&race, "0"), 607.0, [x, y, 0.0], 1e-6);
}

#[test]
#[ignore = "needs ../shared/data"]
fn flights_cover_reference_bounding_boxes() {
    // The waypoints' bounding box (west, south, east, north), maximum altitude, and expected note.
    let log = "columns = { lon = 2, lat = 3, z = 4, time = 7 }";
    #[rustfmt::skip]
    let cases = [
        ("aerpaw_flight_2022-06-10.txt.gz", log, [-78.69922, 35.72640, -78.69620, 35.72835], 25.21, None),
        ("mavsdk_sample.plan", "", [8.54561, 47.39775, 8.54661, 47.39828], 50.0, Some("no path: 2000")),
        ("mavsdk_survey.plan", "", [8.54561, 47.39748, 8.54634, 47.39771], 50.0, Some("no path: 206, 530")),
        ("aerpaw_orbit.plan", "", [-78.69700, 35.72705, -78.69685, 35.72758], 50.0, None),
        ("lemniscate.waypoints", "", [30.39396, 40.77288, 30.39564, 40.77332], 30.0, Some("no speed")),
        ("cuav_obc2016_plane.txt", "", [151.23820, -27.36009, 151.29, -27.27114], 120.0, Some("item 29 repeats")),
        ("cuav_obc2016_heli.txt", "", [151.23982, -27.35873, 151.29137, -27.27117], 180.0, Some("repeats")),
        ("cuav_dalby2018_kraken.txt", "", [151.28780, -27.28092, 151.29529, -27.27212], 180.0, Some("repeats")),
        // Its endless loop ends the flight before the westernmost waypoints.
        ("cuav_dalby2018_porter.txt", "", [151.24, -27.35955, 151.29541, -27.27292], 120.0, Some("never reached")),
    ];
    for (file, keys, [west, south, east, north], height, note) in cases {
        let flight = load_real_trace(&format!("uav/{file}"), keys);
        let (frame, report) = (flight.frame().unwrap(), flight.report().unwrap());
        let summary = Summary::of(&generate_nodes(&flight, 0), 0.0..report.end).unwrap();
        let (low, high) = (
            frame.project(west, south).unwrap(),
            frame.project(east, north).unwrap(),
        );
        // Our box also includes the home. Projection shifts the corners by a few metres per 10 km.
        let tolerance = 1.0 + (high[0] - low[0]) / 500.0;
        for axis in 0..2 {
            assert!(
                summary.box_min[axis] <= low[axis] + tolerance
                    && summary.box_max[axis] >= high[axis] - tolerance,
                "{file}"
            );
        }
        assert_near(summary.box_max[2], height, 0.01);
        match note {
            Some(note) => assert!(
                report.notes.concat().contains(note),
                "{file}: {:?}",
                report.notes
            ),
            None => assert!(report.notes.is_empty(), "{file}: {:?}", report.notes),
        }
    }
    let scan = load_real_trace("uav/mavsdk_structure_scan.plan", "");
    assert!(
        scan.report()
            .unwrap()
            .notes
            .concat()
            .contains("StructureScan item holds no path")
    );
}

//! The files of `tests/samples`, each of which stands for a kind of export, with hand-calculated
//! values. At 45° N, a thousandth of a degree is 111.13 m north and 78.85 m east; at 52.2° N it is
//! 111.27 m and 68.37 m.

use std::path::PathBuf;

use skyhop_mobility::{Movement, MovementError, MovementSpec, Summary, load_together};

use crate::support::{
    assert_near, assert_position, assert_rejected, create_directory, find_node, generate_nodes,
    load_group, load_trace,
};

pub fn get_samples_directory() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/samples")
}

pub fn read_sample(file: &str) -> Vec<u8> {
    std::fs::read(get_samples_directory().join(file)).unwrap()
}

fn read_text_sample(file: &str) -> String {
    String::from_utf8(read_sample(file)).unwrap()
}

#[track_caller]
pub fn load_sample(file: &str, keys: &str) -> Movement {
    load_group(
        &get_samples_directory(),
        &format!("file = '{file}'\n{keys}"),
        f64::INFINITY,
    )
    .unwrap()
}

/// Asserts the node count, the duration, and the first node's position at the end.
#[track_caller]
pub fn assert_trace(movement: &Movement, node_count: usize, duration: f64, end_position: [f64; 3]) {
    assert_eq!(movement.get_node_count(), node_count);
    assert_near(movement.report().unwrap().end, duration, 0.05);
    assert_position(
        &generate_nodes(movement, 0)[0],
        movement.report().unwrap().end,
        end_position,
        0.1,
    );
}

#[test]
fn known_exports_have_their_units_axes_and_clocks() {
    for (file, node_count, duration, end_position) in [
        ("px4-boot-us.csv", 1, 1.0, [0.0, 5.0, 0.0]),
        ("px4-ned.csv", 1, 10.0, [0.0, 100.0, 30.0]),
        ("px4-device-id.csv", 1, 1.4, [0.0, 7.78, 310.0]),
        ("degrees-e7.csv", 1, 5.0, [0.0, 55.57, 310.0]),
        ("airdata-two-clocks.csv", 1, 2.9, [0.0, 32.23, 30.48]),
        ("ngsim-feet.csv", 1, 2.0, [1.83, 60.96, 0.0]),
        ("sumo-persons.csv", 2, 3.0, [230.0, 300.0, 0.0]),
        ("one-movement.txt", 2, 20.0, [110.0, 20.0, 0.0]),
    ] {
        assert_trace(&load_sample(file, ""), node_count, duration, end_position);
    }
    assert_position(
        &find_node(&load_sample("sumo-persons.csv", ""), "person:walker3"),
        2.0,
        [250.0, 312.0, 0.0],
        0.0,
    );
    for text in [
        "time_boot_ms,lat,lon,alt,relative_alt\n0,450000000,70000000,30480,0\n10000,450010000,70000000,30480,0\n",
        "time_boot_ms,lat,lon,alt,vx\n0,45,7,30.48,0\n10000,45.001,7,30.48,0\n",
        "timestamp,TimeUS,Lat,Lng,Alt,Status\n1,0,45,7,30.48,3\n2,10000000,45.001,7,30.48,3\n3,11000000,45.001,7,0,1\n",
        "GPS.TimeMS,GPS.Week,GPS.Lat,GPS.Lng,GPS.Alt,GPS.T\n7000,1871,45,7,30.48,500\n17000,1871,45.001,7,30.48,10500\n",
        "OSD.flyTime [s],OSD.latitude,OSD.longitude,OSD.height [ft]\n0,45,7,100\n10,45.001,7,100\n",
    ] {
        assert_trace(&load_trace(text, ""), 1, 10.0, [0.0, 111.13, 30.48]);
    }
}

#[test]
fn tables_have_the_units_and_columns_that_their_headers_state() {
    for (file, keys, node_count, duration, end_position) in [
        ("unit-in-header.csv", "", 1, 1.0, [0.0, 11.11, 30.48]),
        (
            "unit-in-header.csv",
            "columns = { time = 1, z = 4 }",
            1,
            1.0,
            [0.0, 11.11, 30.48],
        ),
        ("minutes.csv", "", 1, 120.0, [500.0, 1700.0, 0.0]),
        (
            "minutes.csv",
            "columns.time = 1",
            1,
            120.0,
            [500.0, 1700.0, 0.0],
        ),
        ("height.csv", "", 2, 30.0, [600.0, 500.0, 400.0]),
        ("sysid.csv", "", 2, 3.5, [500.0, 530.0, 0.0]),
        ("zone.csv", "", 2, 20.0, [0.0, 200.29, 0.0]),
        ("latin1-names.csv", "", 2, 10.0, [150.0, 0.0, 0.0]),
        ("static-station.csv", "", 1, 1500.0, [0.0, 0.0, 2.0]),
        ("clock-unsorted.csv", "", 2, 57_645.0, [0.0, 500.09, 0.0]),
        (
            "position-in-one-cell.txt",
            "columns = { node = 1, time = 2, lat_lon = 3 }",
            2,
            30.0,
            [0.0, 333.4, 0.0],
        ),
        (
            "cab-no-header.txt",
            "columns = { lat = 1, lon = 2, time = 4 }",
            1,
            180.0,
            [0.0, 100.02, 0.0],
        ),
    ] {
        assert_trace(&load_sample(file, keys), node_count, duration, end_position);
    }
    let reading = load_sample("unit-in-header.csv", "")
        .report()
        .unwrap()
        .format_diagnostics()
        .remove(0);
    for part in [
        "\"time(millisecond)\" in ms",
        "(feet)\" in ft",
        "heights above the ground",
    ] {
        assert!(reading.contains(part), "{reading}");
    }
}

#[test]
fn ambiguous_table_is_rejected_and_the_advised_key_reads_it() {
    let rename = |file, from, to| read_text_sample(file).replace(from, to);
    for (text, advice, keys, node_count, duration, end_position) in [
        (
            rename("px4-boot-us.csv", "xy_valid", "ok"),
            "`time_unit`",
            "time_unit = 'us'\nstart = 20",
            1,
            1.0,
            [5.0, 0.0, 0.0],
        ),
        (
            rename("px4-ned.csv", "xy_valid", "ok"),
            "`axes`",
            "axes = 'ned'",
            1,
            10.0,
            [0.0, 100.0, 30.0],
        ),
        (
            rename("sysid.csv", "sysid", "who"),
            "`columns.node`",
            "columns.node = 2",
            2,
            3.5,
            [500.0, 530.0, 0.0],
        ),
        (
            rename("height.csv", "agl", "baro_alt"),
            "`columns.z`",
            "columns.z = 5",
            2,
            30.0,
            [600.0, 500.0, 400.0],
        ),
        (
            rename("degrees-e7.csv", "fix_type", "ok").replace("time_utc_usec", "t"),
            "degrees-e7",
            "units = 'degrees-e7'\nheight_unit = 'mm'",
            1,
            5.0,
            [0.0, 55.57, 310.0],
        ),
        (
            "t,x,y\n10h00m00,0,0\n10h00m05,100,0\n".into(),
            "`time_format`",
            "time_format = '%Hh%Mm%S'\nunits = 'feet'",
            1,
            5.0,
            [30.48, 0.0, 0.0],
        ),
    ] {
        assert_rejected(&text, "", advice);
        assert_trace(&load_trace(&text, keys), node_count, duration, end_position);
    }
    assert_rejected(rename("zone.csv", "CET", "IST"), "", "no unique offset");
    assert_rejected(read_sample("cab-no-header.txt"), "", "`columns`");
}

#[test]
fn additional_columns_do_not_displace_the_usual_names() {
    let text =
        "t,x,y,z,thr,elapsed_minutes,height_above_takeoff\n0,0,0,5,1,0,0\n6,60,0,5,2,0.1,0\n";
    assert_trace(&load_trace(text, ""), 1, 6.0, [60.0, 0.0, 5.0]);
    assert_rejected(
        "t,a,b,baro_alt\n0,0,0,5\n6,60,0,5\n",
        "columns = { time = 1, x = 2, y = 3 }",
        "`columns.z`",
    );
}

#[test]
fn implausible_result_is_rejected() {
    assert_rejected(
        read_sample("airdata-two-clocks.csv"),
        "columns = { time = 2, node = 'none' }",
        "finer clock",
    );
    assert_rejected(
        "t,lat,lon,alt\n0,45,7,310000\n9,45.001,7,310000\n",
        "",
        "`height_unit`",
    );
    assert_rejected(
        "0 0 0 5e6 100 0 1e7 200 0\n",
        "format = 'bonnmotion-2d'",
        "not in seconds",
    );
    assert_rejected(
        "0 0 0 1 50000 0 2 100000 0\n",
        "format = 'bonnmotion-2d'",
        "median speed is 50000 m/s",
    );
}

#[test]
fn sumo_geo_setting_has_several_spellings_and_locations() {
    let text = read_text_sample("sumo-geo-True.xml");
    let metadata = text
        .replace("<!--", "<fcd-export><metadata>")
        .replace("-->\n<fcd-export>", "</metadata>");
    for text in ["True", "1", "yes", "on"]
        .map(|word| text.replace("True", word))
        .into_iter()
        .chain([metadata])
    {
        assert_position(
            &find_node(&load_trace(text, ""), "b"),
            0.0,
            [683.7, 0.0, 0.0],
            0.1,
        );
    }
}

#[test]
fn gtfs_keeps_dwell_when_arrival_equals_previous_departure() {
    let bus = find_node(&load_sample("gtfs-lost-dwell", ""), "t");
    for time in [120.0, 720.0] {
        assert_position(&bus, time, [1367.4, 0.0, 0.0], 0.3);
    }
    let last_dwell = load_sample("gtfs-last-dwell", "");
    assert_eq!(last_dwell.report().unwrap().end, 600.0);
    assert_position(&find_node(&last_dwell, "t"), 500.0, [683.7, 0.0, 0.0], 0.3);
}

#[test]
fn missions_follow_mavlink() {
    for (file, duration, end_position) in [
        // 10 s of climb, 68.37 m at 2 m/s, and 683.7 m at 10 m/s.
        ("speed-default.waypoints", 112.56, [752.1, 0.05, 30.0]),
        ("climb-speed.waypoints", 90.0, [0.0, 0.0, 90.0]),
        // 50 m of climb at 3 m/s, a hold of 20 s, and 683.7 m.
        ("wpl120.waypoints", 105.04, [683.7, 0.05, 50.0]),
        ("home-frame5.waypoints", 68.55, [683.7, 0.05, 50.0]),
        ("amsl-no-home.waypoints", 68.37, [683.7, 0.05, 450.0]),
        ("arc.waypoints", 189.64, [683.55, 1112.76, 30.0]),
    ] {
        assert_trace(&load_sample(file, ""), 1, duration, end_position);
    }
    assert!(
        load_sample("amsl-no-home.waypoints", "")
            .report()
            .unwrap()
            .reading
            .ends_with("above sea level")
    );
}

#[test]
fn plane_climbs_on_a_slope_ignores_holds_and_circles() {
    let flight = load_sample("fixed-wing.plan", "");
    // A slope of 689.6 m and two legs of 683.7 m, at 20 m/s.
    assert_near(flight.report().unwrap().end, 102.85, 0.05);
    let nodes = generate_nodes(&flight, 0);
    // The map's origin is the south edge of the loiter.
    assert_position(&nodes[0], 17.24, [341.85, 150.0, 45.0], 0.1);
    let loiter = Summary::of(&nodes, 200.0..400.0).unwrap();
    assert_near(loiter.mean_speed_mps, 20.0, 0.1);
    assert_near(loiter.box_max[1] - loiter.box_min[1], 300.0, 0.5);
    let landing = r#"{"mission": {"vehicleType": 1, "cruiseSpeed": 20, "plannedHomePosition": [52.2, 21, 100], "items": [
        {"complexItemType": "fwLandingPattern", "altitudesAreRelative": true,
         "landingApproachCoordinate": [52.2, 21.01, 90], "landCoordinate": [52.2, 21.02, 0]}]}}"#;
    assert_trace(&load_trace(landing, ""), 1, 68.96, [1367.4, 0.19, 0.0]);
}

fn load_pair(files: [&str; 2], second_keys: &str) -> Result<Vec<Movement>, (usize, MovementError)> {
    let directory = create_directory(&[("a", files[0]), ("b", files[1])]);
    let specs = ["file = 'a'".into(), format!("file = 'b'\n{second_keys}")]
        .map(|keys| toml::from_str::<MovementSpec>(&keys).unwrap());
    load_together(&specs, directory.path(), 30.0)
}

#[test]
fn traces_of_a_scenario_share_one_datum() {
    let [mission, log] =
        ["a.waypoints", "b.csv"].map(|file| read_text_sample(&format!("mixed-heights/{file}")));
    let (unspecified, relative) = (
        log.replace("alt_msl", "alt"),
        log.replace("alt_msl", "agl").replace("518", "30"),
    );
    assert!(
        load_pair([&mission, &unspecified], "")
            .unwrap_err()
            .1
            .message
            .contains("`datum`")
    );
    assert!(
        load_pair([&log, &relative], "")
            .unwrap_err()
            .1
            .message
            .contains("`ground_elevation`")
    );
    for (files, keys) in [
        ([&*mission, &*log], ""),
        ([&mission, &unspecified], "datum = 'sea-level'"),
        ([&log, &relative], "ground_elevation = 488"),
    ] {
        for group in load_pair(files, keys).unwrap() {
            assert_near(
                generate_nodes(&group, 0)[0].get_position(20.0).z,
                518.0,
                1e-9,
            );
        }
    }
}

#[test]
fn traces_in_different_zones_share_their_start() {
    let utc = "t,x,y\n2030-05-06T10:00:00Z,0,0\n2030-05-06T10:00:20Z,20,0\n";
    let local = "t,x,y\n2030-05-06T12:00:10+02:00,0,0\n2030-05-06T12:00:20+02:00,10,0\n";
    assert_position(
        &generate_nodes(&load_pair([utc, local], "").unwrap()[1], 0)[0],
        15.0,
        [5.0, 0.0, 0.0],
        1e-9,
    );
}

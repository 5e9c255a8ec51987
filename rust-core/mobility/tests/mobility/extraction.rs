//! The keys `window`, `start` and `lateness`, shared frames, and unreadable files.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use skyhop_mobility::{LocalFrame, MAX_TRACE_BYTES, MovementSpec, load_together};

use crate::simulators::BONNMOTION;
use crate::support::{
    assert_near, assert_position, assert_rejected, create_directory, find_node, generate_nodes,
    get_presence, load_group, load_trace,
};
use crate::tables::BUSES;

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn projection_preserves_surveyed_distance() {
    // Flinders Peak to Buninyong, Geoscience Australia's example for Vincenty's formulae.
    let degrees = |d: f64, m: f64, s: f64| d + m / 60.0 + s / 3600.0;
    let frame = LocalFrame::new(degrees(144.0, 25.0, 29.5244), -degrees(37.0, 57.0, 3.7203));
    let [x, y] = frame
        .project(degrees(143.0, 55.0, 35.3839), -degrees(37.0, 39.0, 10.1561))
        .unwrap();
    assert_near(libm::hypot(x, y), 54_972.271, 1.0);
    assert!(x < 0.0 && y > 0.0);
}

#[test]
fn a_node_is_present_only_inside_the_window() {
    let trace = "0 0 0 10 100 0 20 0 0\n0 500 500\n0 60 0\n";
    let movement = load_trace(trace, "window = [50, -10, 200, 10]");
    assert_eq!(
        [movement.get_node_name(0), movement.get_node_name(1)],
        [Some("0"), Some("2")]
    );
    assert_eq!(get_presence(&find_node(&movement, "0")), [(5.0, 15.0)]);
    assert!(find_node(&movement, "2").is_present(1e6));
    assert_rejected(trace, "window = [900, 900, 990, 990]", "no node is present");
    assert_rejected(trace, "window = [9, 0, 1, 5]", "[west, south, east, north]");
}

#[test]
fn start_accepts_date_time_of_day_or_seconds() {
    for start in [
        "'2024-02-16 15:00:15'",
        "'16.02.2024 15:00:15'",
        "'15:00:15'",
        "15",
    ] {
        let buses = load_trace(BUSES, &format!("start = {start}"));
        assert_eq!(
            get_presence(&find_node(&buses, "12")),
            [(0.0, 25.0)],
            "{start}"
        );
        assert_eq!(buses.time_of_day(), Some(54_015.0));
    }
    assert_rejected(
        BUSES,
        "start = '2024-02-17 15:00'",
        "lasts from 2024-02-16 15:00:00 to 2024-02-16 15:00:40",
    );
    assert_rejected(
        BUSES,
        "start = 'soon'",
        "start: \"soon\" is not a valid time",
    );
    assert_rejected(BONNMOTION, "start = '2024-02-17 15:00'", "has no dates");
}

#[test]
fn groups_share_frame_and_clock_and_history_shares_frame() {
    let tram = "time,lon,lat\n2024-02-16 15:00:20,21.0,52.001\n2024-02-16 15:00:50,21.0,52.002\n";
    let files = create_directory(&[
        ("buses.csv", BUSES),
        ("tram.csv", tram),
        ("earlier.csv", &tram.replace("-16", "-15")),
    ]);
    let specs = [
        "file = 'tram.csv'\nwindow = [20.99, 51.99, 21.01, 52.01]",
        "file = 'buses.csv'",
    ];
    let specs = specs.map(|keys| toml::from_str::<MovementSpec>(keys).unwrap());
    let groups = load_together(&specs, files.path(), 60.0).unwrap();
    let shared_position = find_node(&groups[1], "7").get_position(20.0).into();
    assert_eq!(groups[0].frame().unwrap().origin(), [20.99, 51.99]);
    assert_eq!(get_presence(&find_node(&groups[0], "tram")), [(20.0, 50.0)]);
    assert_position(&find_node(&groups[0], "tram"), 20.0, shared_position, 1e-6);
    let history = groups[0]
        .history(&files.path().join("earlier.csv"))
        .unwrap();
    assert_position(&find_node(&history, "earlier"), 0.0, shared_position, 1e-6);
    assert_eq!(history.time_of_day(), Some(54_020.0));
}

#[test]
fn lateness_delays_each_node_by_a_seeded_amount() {
    let files = create_directory(&[("trace.csv", "t,x,y\n0,0,0\n100,1000,0\n")]);
    let delayed = load_group(
        files.path(),
        "file = 'trace.csv'\nstart = 50\nlateness = 30",
        10.0,
    )
    .unwrap();
    let delays: Vec<_> = (0..400)
        .map(|seed| 50.0 - generate_nodes(&delayed, seed)[0].get_position(0.0).x / 10.0)
        .collect();
    assert!(delays.iter().all(|delay| (0.0..=30.0).contains(delay)));
    assert_near(delays.iter().sum::<f64>() / 400.0, 15.0, 1.5);
    assert_ne!(delays[0], delays[1]);
}

#[test]
fn unreadable_files_report_the_cause() {
    let compressed = compress_gzip(BUSES);
    assert_eq!(load_trace(&compressed, "").get_node_count(), 2);
    assert_rejected(
        &compressed[..compressed.len() - 12],
        "",
        "trace.txt: is truncated",
    );
    assert_rejected("", "", "is empty");
    assert_rejected([0, 1, 2, 3, 0, 9], "", "not a text file");
    assert_rejected(
        BUSES,
        "count = 3",
        "does not apply to a trace in the csv format",
    );
    assert_rejected("0 0 0 1 1e30 0\n", "", "the limits are");
    let empty = tempfile::tempdir().unwrap();
    let missing = load_group(empty.path(), "file = 'gone.csv'", 1.0).unwrap_err();
    assert!(missing.message.contains("gone.csv: cannot be read"));
}

#[test]
fn decompressed_size_above_limit_is_rejected() {
    let members = (MAX_TRACE_BYTES >> 22) as usize + 1;
    assert_rejected(
        compress_gzip(vec![b'0'; 1 << 22]).repeat(members),
        "",
        "limit of 2 GiB after decompression",
    );
}

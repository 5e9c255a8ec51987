//! Timed CSV: format variants, column detection and cleaning.

use proptest::prelude::*;

use crate::support::{
    assert_position, assert_rejected, create_directory, create_seeded_config, find_node,
    generate_nodes, get_presence, load_group, load_trace,
};

pub const BUSES: &str = "Vehicle,Time,Lon,Lat
7,2024-02-16 15:00:00,21.0,52.0
7,2024-02-16 15:00:20,21.0,52.001
12,2024-02-16 15:00:10,21.002,52.0
12,2024-02-16 15:00:40,21.004,52.0
";

/// A bus that drives north at 11 m/s, with a fix at each of `times`.
fn build_northward_trace(times: impl Iterator<Item = u32>) -> String {
    let row = |time: u32| {
        format!(
            "bus,{},21,{}\n",
            1_700_000_000 + time,
            52.0 + f64::from(time) * 1e-4
        )
    };
    format!("id,time,lon,lat\n{}", times.map(row).collect::<String>())
}

#[test]
fn degrees_become_metres_from_the_south_west_corner() {
    // At 52° N a degree is 111,267 m north and 68,678 m east.
    let buses = load_trace(BUSES, "");
    assert_eq!(
        [buses.get_node_name(0), buses.get_node_name(1)],
        [Some("7"), Some("12")]
    );
    assert_position(&find_node(&buses, "7"), 10.0, [0.0, 55.634, 0.0], 0.01);
    assert_position(&find_node(&buses, "12"), 25.0, [206.034, 0.0, 0.0], 0.01);
    assert_eq!(get_presence(&find_node(&buses, "12")), [(10.0, 40.0)]);
    assert_eq!(buses.time_of_day(), Some(15.0 * 3600.0));
}

#[test]
fn format_variants_yield_identical_trajectories() {
    let clean = generate_nodes(&load_trace(BUSES, ""), 0);
    let with_date = |date: &str| BUSES.replace("2024-02-16 ", date);
    let variants = [
        BUSES.replace(',', ";").replace('.', ","),
        BUSES.replace(',', "\t").to_uppercase(),
        BUSES.replace(',', " | "),
        with_date("2024-02-16T").replace(',', "   "),
        BUSES.replace('\n', "\r\n\r\n"),
        BUSES.replace('\n', "\r"),
        format!("\u{feff}Buses, by time and lon lat\n,,,\n{BUSES},,,\nTotal,,84.006,208.001\n"),
        format!("# {BUSES}{BUSES}"),
        BUSES.replace("Lat\n", "Lat\n,,deg,deg\n"),
        BUSES.replace(
            "Vehicle,Time,Lon,Lat",
            "bus_id,\"Timestamp (UTC)\",GPS Longitude,lat [deg]",
        ),
        with_date("16.02.2024 "),
        with_date("16/02/24 "),
        with_date("2024/2/16 "),
        with_date("16 Feb 2024 "),
        with_date("Friday February 16th 2024 "),
        with_date(""),
        with_date("2/16/2024 ")
            .replace(" 15:", " 3:")
            .replace("0,21", "0 PM,21"),
        with_date("20240216T").replace(':', ""),
        with_date("2024-02-16,").replace("Time", "Date,Time"),
        BUSES
            .replace("0,21", "0+01:00,21")
            .replace("15:00:40+01:00", "14:00:40Z"),
        BUSES
            .replace("2024-02-16 15:00:", "17080956")
            .replace("0,21", "0000,21"),
    ];
    for text in variants {
        let movement = load_trace(&text, "");
        assert_eq!(generate_nodes(&movement, 0), clean, "{text}");
        assert_eq!(movement.time_of_day(), Some(54_000.0), "{text}");
    }
    let utf16: Vec<_> = format!("\u{feff}{BUSES}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(generate_nodes(&load_trace(utf16, ""), 0), clean);
}

#[test]
fn units_come_from_the_header_and_a_file_without_vehicles_is_one_node() {
    let log = load_trace("Time [msec],x (km),y,alt_ft\n0,0,0,0\n2000,0.1,6,100\n", "");
    assert_position(&find_node(&log, "trace"), 1.0, [50.0, 3.0, 15.24], 1e-9);
    let sheet = load_trace("time,x,y\n45338.625,0,0\n45338.6251157407,50,0\n", "");
    assert_eq!(sheet.report().unwrap().start, "2024-02-16 15:00:00");
    assert_eq!(get_presence(&find_node(&sheet, "trace")), [(0.0, 10.0)]);
    let midnight = load_trace("time,x,y\n23:59:50,0,0\n00:00:10,50,0\n", "");
    assert_eq!(get_presence(&find_node(&midnight, "trace")), [(0.0, 20.0)]);
}

#[test]
fn directory_has_one_node_per_file() {
    let flight = |x: u32| format!("t,x,y,z\n0,0,0,0\n10,{x},0,20\n");
    let show = create_directory(&[
        ("d10.csv", flight(100)),
        ("d2.csv", flight(20)),
        ("README.txt", "A show".into()),
    ]);
    let drones = load_group(show.path(), "file = '.'", 10.0).unwrap();
    assert_eq!(
        [drones.get_node_name(0), drones.get_node_name(1)],
        [Some("d2"), Some("d10")]
    );
    assert_position(&find_node(&drones, "d10"), 5.0, [50.0, 0.0, 10.0], 1e-9);
    assert_eq!(drones.get_input_files().len(), 2);
}

#[test]
fn ambiguous_input_error_names_the_resolving_key() {
    let two = "bus,taxi,t,x,y\n1,5,0,0,0\n1,6,9,90,0\n";
    assert_rejected(
        two,
        "",
        "\"bus\" and \"taxi\" could both be the node; choose with `columns.node`",
    );
    assert_eq!(load_trace(two, "columns.node = 'Taxi'").get_node_count(), 2);
    let ambiguous = BUSES.replace("2024-02-16", "01/02/2024");
    assert_rejected(&ambiguous, "", "set `date_order`");
    assert!(
        load_trace(&ambiguous, "date_order = 'mdy'")
            .report()
            .unwrap()
            .start
            .starts_with("2024-01-02")
    );
    assert_rejected(
        "who,t,x,y\na,0,0,0\nb,0,9,9\na,1,0,0\nb,1,9,9\n",
        "",
        "`columns.node`",
    );
    assert_rejected(
        "id,t,x,y\n1,0,0,0\n2,1,9,9\n",
        "",
        "every row has a different id",
    );
    assert_rejected("t,x,y\n0,21.0,52.0\n9,21.001,52.0\n", "", "set `units`");
    assert_rejected(
        "t,x,y\n0,\"1,250\",0\n9,900,0\n",
        "",
        "may be a thousands separator",
    );
    let headerless = BUSES.split_once('\n').unwrap().1;
    assert_rejected(headerless, "", "name them with `columns`");
    assert_eq!(
        generate_nodes(
            &load_trace(
                headerless,
                "columns = { node = 1, time = 2, lon = 3, lat = 4 }"
            ),
            0
        ),
        generate_nodes(&load_trace(BUSES, ""), 0)
    );
}

#[test]
fn row_errors_report_line_number() {
    assert_rejected(
        BUSES.replace("21.002", "east"),
        "",
        "trace.txt:4: \"east\" in column 3 is not a number",
    );
    assert_rejected(
        BUSES.replace('\n', "\r\n\r\n").replace("21.002", "21,002"),
        "",
        ":7: the row has 5 columns, not 4",
    );
    assert_rejected(
        &BUSES[..BUSES.len() - 9],
        "",
        ":5: the row has 3 columns, not 4; is the file truncated?",
    );
    assert_rejected(
        BUSES.replace("15:00:20", "noon"),
        "",
        ":3: in \"7,2024-02-16 noon",
    );
    assert_rejected(
        BUSES.replace("52.001", "\"52.001"),
        "",
        ":3: a quote is never closed",
    );
    assert_rejected("t,x,y\n", "", "no rows follow the header");
}

#[test]
fn invalid_fixes_are_counted_and_change_no_position() {
    let clean = build_northward_trace((0..=300).step_by(10));
    let invalid_rows = "bus,1700000100,21,52.01
bus,1700000110,21.5,52
bus,1700000125,0,0
bus,1700000135,,
bus,17000:00x45,21,52
bus,1700000155,25,50
bus,1700000165,21.1,52.0165
bus,1600000000,21,52
bus,1600000010,21,52
bus,1700000900,21,52.01
bus,1700002000,28,52
bus,1700002010,28,52
";
    let cleaned = load_trace(format!("{clean}{invalid_rows}"), "");
    assert_eq!(
        generate_nodes(&cleaned, 0),
        generate_nodes(&load_trace(&clean, ""), 0)
    );
    let counts: Vec<_> = cleaned
        .report()
        .unwrap()
        .cleaned
        .clone()
        .into_iter()
        .collect();
    #[rustfmt::skip]
    assert_eq!(counts, [
        ("conflicting", 1), ("far_away", 2), ("gaps", 3), ("garbled_times", 1), ("jumps", 2), ("lone", 1),
        ("out_of_order", 2), ("repeated", 1), ("stale", 2), ("without_position", 2),
    ]);
}

#[test]
fn gap_above_max_gap_is_not_interpolated() {
    let text = build_northward_trace((0..=100).chain(400..=500));
    let bus = find_node(&load_trace(&text, ""), "bus");
    assert_eq!(get_presence(&bus), [(0.0, 100.0), (400.0, 500.0)]);
    assert_eq!(bus.get_position(399.0), bus.get_position(100.0));
    assert_eq!(
        get_presence(&find_node(&load_trace(&text, "max_gap = 300"), "bus")),
        [(0.0, 500.0)]
    );
}

proptest! {
    #![proptest_config(create_seeded_config(64))]

    #[test]
    fn the_order_of_rows_does_not_matter(times in Just((0..40).map(|step| step * 15).collect::<Vec<u32>>()).prop_shuffle()) {
        let sorted = load_trace(build_northward_trace((0..40).map(|step| step * 15)), "");
        prop_assert_eq!(generate_nodes(&load_trace(build_northward_trace(times.into_iter()), ""), 0), generate_nodes(&sorted, 0));
    }
}

//! Flight logs, tracks, shows and workbooks. At 45° N, a thousandth of a degree is 111.13 m north
//! and 78.85 m east.

use crate::corrupted_input::create_zip;
use crate::sample_files::{assert_trace, load_sample, read_sample};
use crate::support::{
    assert_position, assert_rejected, create_directory, find_node, load_group, load_trace,
};

/// GPS week 2300 began on 2024-02-04, and GPS time is 18 s ahead of UTC.
pub const DATAFLASH_TEXT: &str = "FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format,Columns
FMT, 130, 45, GPS, QBBIHLLe, TimeUS,I,Status,GMS,GWk,Lat,Lng,Alt
GPS, 1000000, 0, 1, 0, 0, 44, 6, 0
GPS, 5000000, 0, 3, 3618000, 2300, 45.000, 7, 310
GPS, 9000000, 1, 3, 3622000, 2300, 44.9999, 7, 310
GPS, 25000000, 0, 3, 3638000, 2300, 45.002, 7, 310
";

pub const GEOJSON_POINTS: &str = r#"{"type": "FeatureCollection", "features": [
{"type": "Feature", "properties": {"vehicle": 4, "time": 1900000000000}, "geometry": {"type": "Point", "coordinates": [7, 45, 310]}},
{"type": "Feature", "properties": {"vehicle": 4, "time": 1900000020000}, "geometry": {"type": "Point", "coordinates": [7, 45.002, 310]}}]}"#;

pub const SHOW: [(&str, &str); 2] = [
    (
        "show.json",
        r#"{"swarm": {"drones": [{"settings": {"name": "a", "trajectory": {"$ref": "./a.json#"}}}]}}"#,
    ),
    (
        "a.json",
        r#"{"takeoffTime": 5, "points": [[0, [0, 0, 0], []], [4, [8, 0, 0], [[0, 0, 8], [8, 0, 8]]]]}"#,
    ),
];

pub const WORKBOOK: [(&str, &str); 5] = [
    (
        "xl/workbook.xml",
        r#"<workbook><workbookPr date1904="1"/></workbook>"#,
    ),
    (
        "xl/sharedStrings.xml",
        "<sst><si><t>time</t></si><si><t>x</t></si><si><r><t>y</t></r><r><t> (km)</t></r></si></sst>",
    ),
    (
        "xl/styles.xml",
        r#"<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>"#,
    ),
    (
        "xl/worksheets/sheet1.xml",
        "<worksheet><sheetData/></worksheet>",
    ),
    (
        "xl/worksheets/sheet2.xml",
        r#"<worksheet><sheetData>
<row><c r="A1" t="s"><v>0</v></c><c r="C1" t="s"><v>1</v></c><c t="s"><v>2</v></c></row>
<row><c r="A2" s="1"><v>43876.625</v></c><c r="B2"><v>9</v></c><c><v>0</v></c><c><v>0</v></c></row>
<row><c r="A3" s="1"><v>43876.6251157407</v></c><c r="C3"><v>50</v></c><c><v>0.1</v></c></row>
</sheetData></worksheet>"#,
    ),
];

#[test]
fn every_format_yields_its_track() {
    for (file, node_count, height) in [
        ("flight.ulg", 1, 310.0),
        ("ardupilot.bin", 1, 310.0),
        ("track.kml", 1, 310.0),
        ("track.gpx", 2, 310.0),
        ("track.geojson", 1, 0.0),
        ("sheet.xlsx", 1, 0.0),
    ] {
        assert_trace(
            &load_sample(file, ""),
            node_count,
            20.0,
            [0.0, 222.26, height],
        );
    }
    assert_position(
        &find_node(&load_sample("track.gpx", ""), "beta"),
        0.0,
        [78.85, 0.0, 310.0],
        0.01,
    );
    let kmz = create_zip(&[("doc.kml", read_sample("track.kml"))]);
    for content in [kmz, DATAFLASH_TEXT.into(), GEOJSON_POINTS.into()] {
        assert_trace(&load_trace(content, ""), 1, 20.0, [0.0, 222.26, 310.0]);
    }
}

#[test]
fn logs_of_a_directory_are_synchronised_by_gps_time() {
    let later = DATAFLASH_TEXT
        .replace("3618000", "3628000")
        .replace("3638000", "3648000");
    let directory = create_directory(&[("a.log", DATAFLASH_TEXT), ("b.log", &later)]);
    let logs = load_group(directory.path(), "file = '.'", 30.0).unwrap();
    assert_eq!(logs.report().unwrap().start, "2024-02-04 01:00:00");
    assert_position(&find_node(&logs, "b"), 20.0, [0.0, 111.13, 310.0], 0.01);
    let undated = ["a.ulg", "b.ulg"].map(|name| (name, read_sample("flight.ulg")));
    assert_rejected(create_zip(&undated), "", "shares no clock");
}

#[test]
fn truncated_log_keeps_its_complete_messages_and_reports_the_rest() {
    for file in ["flight.ulg", "ardupilot.bin"] {
        let bytes = read_sample(file);
        let log = load_trace(&bytes[..bytes.len() - 5], "");
        assert_trace(&log, 1, 10.0, [0.0, 111.13, 310.0]);
        assert!(log.report().unwrap().notes[0].contains("truncated"));
    }
}

#[test]
fn show_follows_lines_and_bezier_curves() {
    let show = load_sample("show.skyc", "");
    assert_trace(&show, 2, 20.0, [0.0, 30.0, 20.0]);
    assert_position(&find_node(&show, "1"), 5.0, [8.0, 0.0, 10.0], 1e-9);
    // Halfway, a cubic curve is at (p0 + 3 p1 + 3 p2 + p3) / 8.
    assert_position(
        &find_node(&load_trace(create_zip(&SHOW), ""), "a"),
        7.0,
        [4.0, 0.0, 6.0],
        1e-9,
    );
}

#[test]
fn workbook_resolves_shared_strings_dates_and_empty_cells() {
    for keys in ["", "columns.x = 3"] {
        let sheet = load_trace(create_zip(&WORKBOOK), keys);
        assert_eq!(sheet.report().unwrap().start, "2024-02-16 15:00:00");
        assert_trace(&sheet, 1, 10.0, [50.0, 100.0, 0.0]);
    }
}

#[test]
fn unreadable_content_is_named() {
    assert_rejected(b"\0\x05\0\0\0\0\0\0\xfe\x09", "", "MAVLink telemetry log");
    assert_rejected(b"PAR1\x15\x04\0", "", "Parquet format is not supported");
    assert_rejected(
        "<kml><Placemark><LineString/></Placemark></kml>",
        "",
        "no positions with times",
    );
    assert_rejected(
        format!("<kml>{}", "<Folder>".repeat(100)),
        "",
        "nest deeper than the limit",
    );
    assert_rejected(&read_sample("track.gpx")[..400], "", "truncated");
}

/// Builds a ULog of one topic with the `fields` of its format, and a message per row of `rows`.
fn build_ulog(topic: &str, fields: &str, rows: &[Vec<u8>]) -> Vec<u8> {
    let definitions = [
        (b'F', format!("{topic}:{fields}").into_bytes()),
        (b'A', format!("\0\0\0{topic}").into_bytes()),
    ];
    let data = rows.iter().map(|row| (b'D', [&[0, 0], &row[..]].concat()));
    let mut bytes = read_sample("flight.ulg")[..16].to_vec();
    for (message_type, payload) in definitions.into_iter().chain(data) {
        bytes.extend(
            (payload.len() as u16)
                .to_le_bytes()
                .into_iter()
                .chain([message_type])
                .chain(payload),
        );
    }
    bytes
}

#[test]
fn ulog_without_global_position_yields_gps_fixes_or_local_position() {
    let encode_gps = |(seconds, lat, fix_type): (u64, i32, u8)| {
        let times =
            [seconds * 1_000_000, (1_708_095_600 + seconds) * 1_000_000].map(u64::to_le_bytes);
        [
            times.concat(),
            [lat, -70_000_000, 310_000].map(i32::to_le_bytes).concat(),
            vec![0, 0, 0, fix_type],
        ]
        .concat()
    };
    let fields = "uint64_t timestamp;uint64_t time_utc_usec;int32_t lat;int32_t lon;int32_t alt;uint8_t[3] _padding0;uint8_t fix_type;";
    let rows = [
        (1, 449_999_000, 0),
        (5, 450_000_000, 3),
        (25, 450_020_000, 3),
    ]
    .map(encode_gps);
    let gps = load_trace(build_ulog("vehicle_gps_position", fields, &rows), "");
    assert_trace(&gps, 1, 20.0, [0.0, 222.26, 310.0]);
    assert_eq!(gps.frame().unwrap().origin(), [-7.0, 45.0]);
    assert_eq!(gps.report().unwrap().start, "2024-02-16 15:00:05");

    let encode_local = |(time, position): (u64, [f32; 3])| {
        [
            time.to_le_bytes().to_vec(),
            position.map(f32::to_le_bytes).concat(),
        ]
        .concat()
    };
    let rows = [(5_000_000, [0.0; 3]), (15_000_000, [100.0, 20.0, -30.0])].map(encode_local);
    let local = build_ulog(
        "vehicle_local_position",
        "uint64_t timestamp;float x;float y;float z;",
        &rows,
    );
    assert_trace(&load_trace(local, ""), 1, 10.0, [20.0, 100.0, 30.0]);
}

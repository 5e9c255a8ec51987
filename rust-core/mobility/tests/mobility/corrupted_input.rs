//! For any corrupted file, the reader returns finite trajectories or an error that names the file.

use std::io::{Cursor, Write};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use skyhop_mobility::{Movement, MovementError};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::extraction::compress_gzip;
use crate::gtfs::FEED;
use crate::missions::{PLAN, WPL};
use crate::recordings::{DATAFLASH_TEXT, GEOJSON_POINTS, SHOW, WORKBOOK};
use crate::sample_files::read_sample;
use crate::simulators::{BONNMOTION, NS2, SUMO};
use crate::support::{
    assert_position, assert_rejected, create_directory, create_seeded_config, find_node,
    generate_nodes, load_group, load_trace, try_load_trace,
};
use crate::tables::BUSES;

const CSV_WITH_PRESENCE: &str =
    "node;time [s];x;y;z;present\na;0;0;0;5;1\na;9,5;40;0;5;0\na;20;9;9;;1\nb;1;2;3;4;1\n";

#[rustfmt::skip]
const TEXT_SAMPLES: [&str; 8] =
    [NS2, BONNMOTION, BONNMOTION.split_at(4).1, SUMO, BUSES, CSV_WITH_PRESENCE, WPL, PLAN];

/// The strings that replace a range of bytes in a file.
#[rustfmt::skip]
const REPLACEMENTS: &[&str] = &[
    "", "", "\n", "\r", ",", ";", " ", "\"", ":", "-", "+", ".", "/", "#", "<", ">", "{", "]", "0", "9", "99999999999",
    "1e308", "-1e308", "1e-320", "NaN", "inf", "é", "\u{feff}", "PM", "Z", "null",
];

type Edit = (Index, usize, &'static str);

fn create_edits_strategy() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec(
        (
            any::<Index>(),
            prop_oneof![9 => 0..4usize, 1 => 0..400usize],
            select(REPLACEMENTS),
        ),
        1..4,
    )
}

fn create_keys_strategy() -> impl Strategy<Value = &'static str> {
    select(
        &[
            "",
            "",
            "start = 3",
            "lateness = [-5, 5]",
            "window = [5, -1, 30, 60]",
        ][..],
    )
}

fn corrupt_bytes(bytes: impl Into<Vec<u8>>, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = bytes.into();
    for (index, length, replacement) in edits {
        let start = index.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + length), replacement.bytes());
    }
    bytes
}

fn assert_finite_or_file_error(loaded: Result<Movement, MovementError>, directory: &str) {
    match loaded {
        Err(error) => assert!(
            error.key != "file" || error.message.contains(directory),
            "{error}"
        ),
        Ok(movement) => {
            for segment in generate_nodes(&movement, 1)
                .iter()
                .flat_map(|node| node.iter_segments(0.0..600.0))
            {
                assert!(segment.get_position(segment.end).is_finite(), "{segment:?}");
            }
        }
    }
}

fn assert_valid_or_rejected(files: &[(&str, Vec<u8>)], file: &str, keys: &str) {
    let directory = create_directory(files);
    let loaded = load_group(directory.path(), &format!("file = '{file}'\n{keys}"), 600.0);
    assert_finite_or_file_error(loaded, directory.path().to_str().unwrap());
}

/// Creates a zip archive of uncompressed `files`.
pub fn create_zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in files {
        archive.start_file(*name, options).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn create_tar(name: &str, content: &[u8]) -> Vec<u8> {
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_ustar());
    header.set_size(content.len() as u64);
    archive.append_data(&mut header, name, content).unwrap();
    archive.into_inner().unwrap()
}

fn create_compressed_samples() -> [Vec<u8>; 4] {
    let compressed = compress_gzip(BUSES);
    [
        create_zip(&FEED),
        create_zip(&[("t.csv.gz", &compressed)]),
        create_tar("t.csv.gz", &compressed),
        compressed,
    ]
}

#[test]
fn missing_height_is_filled_in_file_with_present_column() {
    let marked = load_trace("node,time,x,y,z,present\na,0,0,0,5,1\na,10,40,0,,1\n", "");
    assert_position(&find_node(&marked, "a"), 5.0, [20.0, 0.0, 5.0], 0.0);
}

#[test]
fn line_endings_and_no_break_spaces_do_not_change_result() {
    let spaced = CSV_WITH_PRESENCE.replace("\na;", "\na b;");
    for (clean, saved) in [NS2, BONNMOTION, WPL, BUSES]
        .map(|text| (text, text.replace("\r\n", "\n").replace('\n', "\r")))
        .into_iter()
        .chain([(&*spaced, spaced.replacen("a b", "a\u{a0}b", 1))])
    {
        let [clean, saved] =
            [clean, &saved].map(|text| try_load_trace(text, "").map(|it| generate_nodes(&it, 1)));
        assert_eq!(saved.unwrap(), clean.unwrap());
    }
}

#[test]
fn leg_of_subnormal_duration_becomes_a_jump() {
    let trace = "node,time,x,y,present\na,0,0,0,1\na,1e-320,9,9,1\na,5,20,9,1\n";
    let node = find_node(&load_trace(trace, ""), "a");
    // After the jump to (9, 9) at 0 s, the node moves 11 m east in 5 s.
    assert_position(&node, 0.0, [9.0, 9.0, 0.0], 0.0);
    assert_position(&node, 2.5, [14.5, 9.0, 0.0], 1e-9);
}

#[test]
fn loop_of_zero_duration_circles_is_rejected() {
    let rows = [
        "0 1 0 16 0 0 0 0 50 20 0 1",
        "1 0 3 18 255 0 0 0 50 20 0 1",
        "2 0 3 177 1 1e9 0 0 0 0 0 1",
    ];
    assert_rejected(
        format!("QGC WPL 110\n{}\n", rows.join("\n")),
        "",
        "commands or legs",
    );
}

#[test]
fn frequencies_above_run_limit_are_rejected() {
    let day = "shuttle,0:00:00,24:00:00,1\n";
    let rows = format!(
        "trip_id,start_time,end_time,headway_secs\n{}",
        day.repeat(200)
    );
    let feed = FEED.map(|(name, text)| {
        (
            name,
            if name == "frequencies.txt" {
                &rows
            } else {
                text
            },
        )
    });
    assert_rejected(
        create_zip(&feed),
        "",
        "frequencies.txt:117: the frequencies expand to more",
    );
}

#[test]
fn zip_checksum_mismatch_is_rejected() {
    let mut archive = create_zip(&[("t.csv", CSV_WITH_PRESENCE)]);
    load_trace(&archive, "");
    let index = archive.windows(4).position(|it| it == b";40;").unwrap();
    archive[index + 1] = b'7';
    assert_rejected(archive, "", "checksum");
}

#[test]
fn size_limit_applies_to_sum_of_archive_members() {
    let half = compress_gzip(vec![b'0'; 1 << 22]).repeat(257);
    let archive = create_zip(&[("a.csv.gz", &half), ("b.csv.gz", &half)]);
    assert_rejected(archive, "", "limit of 2 GiB");
}

/// The property tests accept a rejection, so this checks that their samples are valid to begin with.
#[test]
fn uncorrupted_samples_load() {
    let text_samples = TEXT_SAMPLES.map(|sample| sample.as_bytes().to_vec());
    for sample in text_samples.into_iter().chain(create_compressed_samples()) {
        let nodes = generate_nodes(&load_trace(&sample, ""), 1);
        let has_movement = nodes
            .iter()
            .flat_map(|node| node.iter_segments(0.0..600.0))
            .any(|segment| segment.velocity.length() > 0.0);
        assert!(has_movement, "{}", String::from_utf8_lossy(&sample));
    }
}

proptest! {
    #![proptest_config(create_seeded_config(500))]

    #[test]
    fn corrupted_text_files_load_or_are_rejected(edits in create_edits_strategy(), keys in create_keys_strategy()) {
        for sample in TEXT_SAMPLES {
            assert_valid_or_rejected(&[("trace", corrupt_bytes(sample, &edits))], "trace", keys);
        }
    }

    #[test]
    fn corrupted_recordings_load_or_are_rejected(edits in create_edits_strategy(), keys in create_keys_strategy()) {
        let files = ["flight.ulg", "ardupilot.bin", "track.gpx", "track.kml", "track.geojson", "one-movement.txt", "px4-ned.csv", "sumo-persons.csv", "fixed-wing.plan"];
        for sample in files.map(read_sample).into_iter().chain([DATAFLASH_TEXT.into(), GEOJSON_POINTS.into()]) {
            assert_valid_or_rejected(&[("trace", corrupt_bytes(sample, &edits))], "trace", keys);
        }
    }

    #[test]
    fn binary_logs_with_overwritten_bytes_load_or_are_rejected(edits in prop::collection::vec(any::<(Index, u8)>(), 1..8)) {
        for mut sample in ["flight.ulg", "ardupilot.bin"].map(read_sample) {
            edits.iter().for_each(|(index, byte)| *index.get_mut(&mut sample) = *byte);
            assert_valid_or_rejected(&[("trace", sample)], "trace", "");
        }
    }

    #[test]
    fn corrupted_shows_and_workbooks_load_or_are_rejected(edits in create_edits_strategy(), part in any::<Index>()) {
        for parts in [&SHOW[..], &WORKBOOK] {
            let mut parts: Vec<_> = parts.iter().map(|&(name, text)| (name, text.as_bytes().to_vec())).collect();
            let (_, content) = part.get_mut(&mut parts);
            *content = corrupt_bytes(&content[..], &edits);
            assert_valid_or_rejected(&[("trace", create_zip(&parts))], "trace", "");
        }
    }

    #[test]
    fn corrupted_archives_load_or_are_rejected(edits in create_edits_strategy()) {
        for sample in create_compressed_samples() {
            assert_valid_or_rejected(&[("trace", corrupt_bytes(sample, &edits))], "trace", "");
        }
    }

    #[test]
    fn corrupted_gtfs_tables_load_or_are_rejected(edits in create_edits_strategy(), table in 0..FEED.len(), keys in create_keys_strategy()) {
        let mut feed = FEED.map(|(name, text)| (name, text.into()));
        feed[table].1 = corrupt_bytes(FEED[table].1, &edits);
        assert_valid_or_rejected(&feed, ".", keys);
    }

    #[test]
    fn arbitrary_start_values_load_or_are_rejected(start in "([0-9]{1,8}|[-/.:,+ TZé]|Feb|PM|:[0-9]{2}){1,9}") {
        assert_valid_or_rejected(&[("trace", BUSES.into())], "trace", &format!("start = '{start}'"));
    }
}

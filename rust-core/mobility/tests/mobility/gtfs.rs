//! A small timetable on the equator, where a thousandth of a degree is 111.32 m east and 110.57 m north.

use skyhop_mobility::{Movement, MovementError};

use crate::support::{assert_position, create_directory, find_node, get_presence, load_group};

pub const FEED: [(&str, &str); 7] = [
    (
        "stops.txt",
        "stop_id,stop_lat,stop_lon\nA,0,10\nB,0,10.005\nC,0,10.01\nD,0.01,10.01\n",
    ),
    (
        "trips.txt",
        "trip_id,service_id,shape_id\nback,week,there-and-back\nnight,week,\nshuttle,fair,\n",
    ),
    (
        "stop_times.txt",
        "trip_id,arrival_time,departure_time,stop_id,stop_sequence
back,8:00:00,8:00:00,A,1
back,08:10:00,08:10:00,A,9
back,\"\",\"\",D,2
back,08:08:00,08:09:00,B,3
night,23:58:00,23:58:00,A,1
night,23:58:00,23:58:00,B,2
night,24:02:00,24:02:00,C,3
shuttle,00:00:00,00:00:00,C,1
shuttle,00:05:00,00:05:00,D,2
",
    ),
    (
        "shapes.txt",
        "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence
there-and-back,0,10,1
there-and-back,0,10.01,2
there-and-back,0.01,10.01,3
there-and-back,0,10.01,4
there-and-back,0,10,5
",
    ),
    (
        "frequencies.txt",
        "trip_id,start_time,end_time,headway_secs\nshuttle,09:00:00,09:30:00,600\n",
    ),
    (
        "calendar.txt",
        "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date
week,1,1,1,1,1,0,0,20240101,20241231
",
    ),
    (
        "calendar_dates.txt",
        "service_id,date,exception_type\nfair,20240918,1\nweek,20240102,2\n",
    ),
];

fn load_timetable(keys: &str, duration: f64) -> Result<Movement, MovementError> {
    load_group(
        create_directory(&FEED).path(),
        &format!("file = '.'\n{keys}"),
        duration,
    )
}

#[test]
fn busiest_day_is_default_and_frequencies_are_expanded() {
    let day = load_timetable("", f64::INFINITY).unwrap();
    assert!(day.report().unwrap().notes[0].contains("2024-09-18 with 5 runs, the busiest"));
    assert_eq!(
        (day.get_node_count(), day.time_of_day()),
        (5, Some(8.0 * 3600.0))
    );
    assert_eq!(
        get_presence(&find_node(&day, "shuttle@09:20:00")),
        [(4800.0, 5100.0)]
    );
}

#[test]
fn run_follows_shape_and_matches_stop_on_return_leg() {
    let run = find_node(&load_timetable("", 600.0).unwrap(), "back");
    // Out to D and back to B is 3881.3 m in 480 s; D lies 2218.9 m along.
    assert_position(&run, 480.0 * 1113.2 / 3881.3, [1113.2, 0.0, 0.0], 0.2);
    assert_position(&run, 480.0 * 2218.9 / 3881.3, [1113.2, 1105.7, 0.0], 0.2);
    assert_position(&run, 510.0, [556.6, 0.0, 0.0], 0.2);
    assert_position(&run, 570.0, [278.3, 0.0, 0.0], 0.2);
}

#[test]
fn a_run_past_midnight_belongs_to_the_day_before() {
    // Friday's last run is the only one on Saturday. Its first two stops have one rounded time.
    let saturday = load_timetable("start = '2024-01-06 00:00'", 600.0).unwrap();
    let run = find_node(&saturday, "night@2024-01-05");
    assert_eq!(get_presence(&run), [(0.0, 120.0)]);
    assert_position(&run, 60.0, [834.9, 0.0, 0.0], 0.2);
    assert_eq!(
        load_timetable("start = '24:01'", 60.0)
            .unwrap()
            .get_node_name(0),
        Some("night")
    );
}

#[test]
fn day_without_service_and_invalid_rows_are_rejected() {
    let holiday = load_timetable("start = '2024-01-02'", 60.0).unwrap_err();
    assert_eq!(
        holiday.message,
        "no trip runs on 2024-01-02; the busiest day is 2024-09-18"
    );
    for (invalid_row, expected) in [
        (
            "08:08:00,08:09:00,X",
            "stop_times.txt:5: stops.txt has no stop \"X\"",
        ),
        (
            "8h08,08:09:00,B",
            "stop_times.txt:5: \"8h08\" is not a time",
        ),
    ] {
        let corrupted =
            FEED.map(|(name, text)| (name, text.replace("08:08:00,08:09:00,B", invalid_row)));
        let error =
            load_group(create_directory(&corrupted).path(), "file = '.'", 60.0).unwrap_err();
        assert!(error.message.contains(expected), "{error}");
    }
}

//! Missions on the equator, where a thousandth of a degree is 111.32 m east.

use crate::support::{assert_position, assert_rejected, find_node, load_trace};

pub const WPL: &str = "QGC WPL 110
0 1 0 16 0 0 0 0 0 10 100 1
1 0 3 22 0 0 0 0 0 0 30 1
2 0 0 178 1 11.132 0 0 0 0 0 1
3 0 0 16 5 0 0 0 0 10.001 130 1
4 0 3 16 0 0 0 0 0 10.002 30 1
5 0 0 177 3 1 0 0 0 0 0 1
6 0 0 5002 4 0 0 0 1 11 0 1
7 0 0 20 0 0 0 0 0 0 0 1
";

pub const PLAN: &str = r#"{"fileType": "Plan", "mission": {
  "plannedHomePosition": [0, 10, 100], "vehicleType": 2, "hoverSpeed": 11.132, "cruiseSpeed": 99,
  "items": [
    {"command": 22, "frame": 3, "doJumpId": 1, "params": [0, 0, 0, null, 0, 0, 30]},
    {"complexItemType": "survey", "TransectStyleComplexItem": {"Items": [
      {"command": 16, "frame": 3, "doJumpId": 2, "params": [0, 0, 0, null, 0, 10.001, 30]}]}},
    {"complexItemType": "StructureScan"},
    {"command": 18, "frame": 3, "doJumpId": 3, "params": [1, 0, 50, null, 0, 0, 30]}
  ]}}"#;

#[test]
fn mission_executes_takeoff_hold_jump_and_return() {
    let mission = load_trace(WPL, "");
    let drone = find_node(&mission, "trace");
    let (first, second) = ([111.32, 0.0, 30.0], [222.64, 0.0, 30.0]);
    let schedule = [
        (5.0, [0.0, 0.0, 15.0]),
        (20.0, first),
        (25.0, first),
        (35.0, second),
        (47.0, first),
        (60.0, second),
        (80.0, [0.0, 0.0, 30.0]),
        (500.0, [0.0; 3]),
    ];
    for (time, position) in schedule {
        assert_position(&drone, time, position, 0.01);
    }
    assert!(mission.report().unwrap().notes[0].ends_with("hold no path: 5002"));
}

#[test]
fn infinite_jump_repeats_unless_its_loop_has_zero_duration() {
    let endless = load_trace(WPL.replace("177 3 1", "177 3 -1"), "");
    assert_position(
        &find_node(&endless, "trace"),
        35.0 + 25.0 * 100.0,
        [222.64, 0.0, 30.0],
        0.2,
    );
    assert!(endless.report().unwrap().notes[0].contains("item 5 repeats without end"));
    assert_position(
        &find_node(&load_trace(WPL.replace("177 3 1", "177 5 -1"), ""), "trace"),
        900.0,
        [222.64, 0.0, 30.0],
        0.01,
    );
}

#[test]
fn plan_executes_surveys_and_reports_patterns_without_waypoints() {
    let plan = load_trace(PLAN, "");
    assert_position(
        &find_node(&plan, "trace"),
        15.0,
        [111.32 / 2.0, 50.0, 30.0],
        0.01,
    );
    assert!(plan.report().unwrap().notes[0].contains("StructureScan item holds no path"));
    assert_position(
        &find_node(&load_trace(PLAN, "speed = 5.566"), "trace"),
        20.0,
        [111.32 / 2.0, 50.0, 30.0],
        0.01,
    );
}

#[test]
fn invalid_missions_are_rejected() {
    assert_rejected(&WPL[..60], "", ":3: a command has 12 numbers, not");
    assert_rejected(
        WPL.replace("177 3", "177 33"),
        "",
        "item 5 jumps to item 33",
    );
    assert_rejected(
        WPL.replace("177 3 1", "177 5 1e15"),
        "",
        "more than the limit",
    );
    assert_rejected(
        WPL.replace("4 0 3 16", "4 0 1 16"),
        "",
        "item 4 is in frame 1",
    );
    assert_rejected(&PLAN[..150], "", ":4: not a QGroundControl plan");
    let nested = r#"{"TransectStyleComplexItem": {"Items": ["#.repeat(10_000);
    assert_rejected(
        format!(r#"{{"mission": {{"items": [{nested}"#),
        "",
        "recursion limit",
    );
}

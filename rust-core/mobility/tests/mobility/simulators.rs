//! ns-2, BonnMotion and SUMO files.

use crate::support::{assert_position, assert_rejected, find_node, get_presence, load_trace};

pub const NS2: &str = r#"set god_ [God instance]
$ns_ at 15 "$node_(3) setdest 100 40 4"
$ns_ at 5.0 "$node_(3) setdest 200 0 10"
$ns_ at 40 "$node_(3) set X_ -5"
$ns_ at 50 "$node_(3) setdest 900 900 0"
$node_(3) set Y_ 0
  $node_(3)   set X_ 0	# comment
$node_(3) set Z_ 7
$god_ set-dist 0 1 1
"#;

pub const BONNMOTION: &str = "#3D\n0 0 0 0 10 30 40 50 20 30 40 50\n5 1 2 3\n";

pub const SUMO: &str = r#"<?xml version="1.0"?>
<fcd-export>
  <timestep time="0.00"><vehicle id="a&amp;b" x="0" y="0" z="2"/></timestep>
  <timestep time="1.00"><vehicle id="a&amp;b" x="10" y="0" z="2"/><person id="p" x="5" y="5"/></timestep>
  <timestep time="2.00"><vehicle id="a&amp;b" x="20" y="0" z="2"/></timestep>
  <timestep time="3.00"/>
  <timestep time="00:00:04"><vehicle id="a&amp;b" x="90" y="0" z="2"/></timestep>
</fcd-export>
"#;

#[test]
fn ns2_setdest_is_interrupted_completed_or_ignored_at_zero_speed() {
    let node = find_node(&load_trace(NS2, ""), "3");
    assert_position(&node, 4.0, [0.0, 0.0, 7.0], 1e-9);
    assert_position(&node, 20.0, [100.0, 20.0, 7.0], 1e-9);
    assert_position(&node, 39.9, [100.0, 40.0, 7.0], 1e-9);
    assert_position(&node, 1000.0, [-5.0, 40.0, 7.0], 1e-9);
    assert!(node.is_present(0.0) && node.is_present(1e6));
}

#[test]
fn ns2_nodes_can_be_absent_while_parked() {
    assert_eq!(
        get_presence(&find_node(&load_trace(NS2, "parked = false"), "3")),
        [(5.0, 50.0)]
    );
}

#[test]
fn ns2_errors_report_line_number() {
    assert_rejected(&NS2[..50], "", "trace.txt:2: the quote is never closed");
    assert_rejected(
        NS2.replace("40 4", "40 -4"),
        "",
        ":2: the speed -4 is negative",
    );
    assert_rejected(
        NS2.replace("200 0", "2OO 0"),
        "",
        ":3: \"2OO\" is not a number",
    );
    assert_rejected(
        NS2.replace("set Y_ 0", "set Y_"),
        "",
        ":6: \"$node_(3) set Y_\" is not a complete",
    );
    assert_rejected(
        &NS2[..NS2.find("$node_(3) set Y_").unwrap()],
        "",
        ":2: node 3 has no initial",
    );
}

#[test]
fn bonnmotion_dimensions_are_inferred_or_require_format_key() {
    for text in [BONNMOTION, &BONNMOTION[4..]] {
        assert_position(
            &find_node(&load_trace(text, ""), "0"),
            5.0,
            [15.0, 20.0, 25.0],
            1e-9,
        );
    }
    let ambiguous = "0 1 2 3 4 5 6 7 8 9 10 11\n";
    assert_rejected(
        ambiguous,
        "",
        "set `format` to bonnmotion-2d or bonnmotion-3d",
    );
    assert_position(
        &find_node(&load_trace(ambiguous, "format = 'bonnmotion-2d'"), "0"),
        3.0,
        [4.0, 5.0, 0.0],
        1e-9,
    );
    assert_position(
        &find_node(&load_trace(ambiguous, "format = 'BonnMotion-3D'"), "0"),
        4.0,
        [5.0, 6.0, 7.0],
        1e-9,
    );
}

#[test]
fn bonnmotion_errors_report_line_number() {
    assert_rejected(
        "0 0 0 9 1 1\n0 0 0 9 1",
        "",
        ":2: waypoint 2 lacks a coordinate",
    );
    assert_rejected(
        "5 0 0 9 1 1\n5 0 0 3 1 1\n",
        "",
        ":2: waypoint 2 goes back in time",
    );
    assert_rejected("0 0 0 9 NaN 1\n", "", ":1: \"NaN\" is not a number");
    let line: String = (0..21).map(|time| format!("{time} 70 30 ")).collect();
    assert_rejected(
        format!("{line}\n0 70 30 1 70 3"),
        "",
        ":2: the last node stops before all others",
    );
}

#[test]
fn a_sumo_vehicle_is_present_in_the_steps_that_list_it() {
    let movement = load_trace(SUMO, "");
    let car = find_node(&movement, "a&b");
    assert_eq!(get_presence(&car), [(0.0, 3.0), (4.0, 5.0)]);
    assert_position(&car, 1.5, [15.0, 0.0, 2.0], 1e-9);
    assert_position(&car, 3.9, [20.0, 0.0, 2.0], 1e-9);
    assert_eq!(
        get_presence(&find_node(&movement, "person:p")),
        [(1.0, 2.0)]
    );
}

#[test]
fn invalid_or_ambiguous_sumo_files_are_rejected() {
    assert_rejected(&SUMO[..SUMO.len() - 14], "", ":8: </fcd-export> is missing");
    assert_rejected(&SUMO[..140], "", ":4: ");
    assert_rejected(
        SUMO.replace("\"20\"", "\"far\""),
        "",
        ":5: \"far\" is not a number",
    );
    assert_rejected("<routes/>", "", "not fcd-export");
    assert_rejected(
        format!("<fcd-export>{}", "<a>".repeat(100_000)),
        "",
        "nest deeper",
    );
    let unmarked = r#"<fcd-export><timestep time="0"><vehicle id="a" x="21" y="52"/></timestep>
        <timestep time="1"><vehicle id="a" x="21" y="52.0001"/></timestep></fcd-export>"#;
    assert_rejected(unmarked, "", "set `units`");
    assert_position(
        &find_node(&load_trace(unmarked, "units = 'degrees'"), "a"),
        1.0,
        [0.0, 11.127, 0.0],
        1e-3,
    );
}

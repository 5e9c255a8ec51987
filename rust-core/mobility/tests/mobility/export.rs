//! Round trips through the export formats.

use std::sync::Arc;

use proptest::prelude::*;
use skyhop_mobility::{Export, ExportFormat, ExportLoss, Trajectory, Vec3, Waypoint};

use crate::simulators::SUMO;
use crate::support::{create_seeded_config, generate_nodes, get_presence, load_trace};

fn export_to_string(
    names: &[String],
    nodes: &[Arc<Trajectory>],
    until: f64,
    format: ExportFormat,
) -> String {
    let mut bytes = Vec::new();
    Export {
        names,
        nodes,
        until,
    }
    .write(format, &mut bytes)
    .unwrap();
    String::from_utf8(bytes).unwrap()
}

/// Legs of up to ten minutes, and jumps.
fn create_trajectory_strategy() -> impl Strategy<Value = Arc<Trajectory>> {
    let leg = (
        prop_oneof![1 => Just(0.0), 9 => 1.0..600.0],
        prop::array::uniform3(-5000.0..5000.0),
    );
    prop::collection::vec(leg, 1..8).prop_map(|legs| {
        let waypoints = legs.into_iter().scan(0.0, |time, (seconds, xyz)| {
            *time += seconds;
            Some(Waypoint {
                time: *time,
                position: Vec3::from(xyz),
            })
        });
        Arc::new(Trajectory::new(waypoints.collect()))
    })
}

proptest! {
    #![proptest_config(create_seeded_config(64))]

    #[test]
    fn every_format_round_trips(fleet in prop::collection::vec(create_trajectory_strategy(), 1..4)) {
        let names: Vec<_> = (0..fleet.len()).map(|number| number.to_string()).collect();
        for format in [ExportFormat::Csv, ExportFormat::Ns2WithHeights, ExportFormat::BonnMotion] {
            let reloaded = generate_nodes(&load_trace(export_to_string(&names, &fleet, 3000.0, format), ""), 0);
            prop_assert_eq!(reloaded.len(), fleet.len());
            for (before, after) in fleet.iter().zip(reloaded) {
                for time in (0..100).map(|step| f64::from(step) * 30.0 + 0.5) {
                    prop_assert!(after.is_present(time));
                    prop_assert!((before.get_position(time) - after.get_position(time)).length() < 0.02, "{format:?} at {time}");
                }
            }
        }
    }
}

#[test]
fn csv_preserves_presence_and_escapes_names() {
    let (fleet, names) = (
        generate_nodes(&load_trace(SUMO, ""), 0),
        ["=1+1".into(), "a,\"b\"".into()],
    );
    let text = export_to_string(&names, &fleet, 9.0, ExportFormat::Csv);
    assert!(text.contains("\n'=1+1,0.0,0.0,0.0,2.0,1\n"));
    let reloaded = load_trace(text, "");
    assert_eq!(
        [reloaded.get_node_name(0), reloaded.get_node_name(1)],
        [Some("=1+1"), Some("a,\"b\"")]
    );
    assert_eq!(
        get_presence(&generate_nodes(&reloaded, 0)[0]),
        [(0.0, 3.0), (4.0, 5.0)]
    );
    let export = Export {
        names: &names,
        nodes: &fleet,
        until: 9.0,
    };
    assert_eq!(
        export.find_loss(ExportFormat::BonnMotion),
        Some(ExportLoss::Presence(0))
    );
    let error = export
        .write(ExportFormat::Ns2, &mut Vec::new())
        .unwrap_err();
    assert_eq!(error.to_string(), "Ns2 would lose Presence(0)");
}

#[test]
fn ns2_export_replaces_jump_with_short_leg() {
    let fleet = generate_nodes(
        &load_trace("0 0 0 10 0 0 10 500 0\n", "format = 'bonnmotion-2d'"),
        0,
    );
    let text = export_to_string(&["0".into()], &fleet, 20.0, ExportFormat::Ns2);
    let timed: Vec<_> = text
        .lines()
        .filter(|line| line.starts_with("$ns_"))
        .collect();
    assert!(
        matches!(timed[..], [leg] if leg.contains("at 9.999") && leg.contains("setdest 500 0 ")),
        "{text}"
    );
}

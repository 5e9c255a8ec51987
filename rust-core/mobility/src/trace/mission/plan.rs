//! QGroundControl's `.plan` files.

use serde::Deserialize;

use super::flight_simulation::{LAND, WAYPOINT};
use super::items::{Mission, MissionItem};
use crate::error::Result;
use crate::frame::is_valid_lon_lat;
use crate::trace::files::TextFile;
use crate::vector::Vec3;

/// The values of `MAV_TYPE` that hover: helicopters and multirotors.
const ROTORCRAFT: &[u32] = &[2, 3, 4, 13, 14, 15, 29, 35, 43];

/// The `MAV_TYPE` of a plane.
const FIXED_WING: u32 = 1;

#[derive(Deserialize)]
struct Plan {
    mission: PlannedMission,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PlannedMission {
    /// Latitude, longitude and height.
    planned_home_position: Option<[Option<f64>; 3]>,
    vehicle_type: Option<u32>,
    cruise_speed: Option<f64>,
    hover_speed: Option<f64>,
    items: Vec<PlannedItem>,
}

/// A command, or a pattern such as a survey.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PlannedItem {
    command: Option<u32>,
    #[serde(default)]
    frame: u32,
    #[serde(default)]
    do_jump_id: u32,
    #[serde(default)]
    params: Vec<Option<f64>>,
    /// Older files keep the last three parameters here.
    #[serde(default)]
    coordinate: Vec<Option<f64>>,
    complex_item_type: Option<String>,
    #[serde(rename = "TransectStyleComplexItem")]
    transects: Option<Transects>,
    /// A landing pattern's latitude, longitude and altitude of approach and of touchdown.
    #[serde(alias = "loiterCoordinate")]
    landing_approach_coordinate: Option<[f64; 3]>,
    land_coordinate: Option<[f64; 3]>,
    altitudes_are_relative: Option<bool>,
}

#[derive(Deserialize)]
struct Transects {
    #[serde(rename = "Items", default)]
    items: Vec<PlannedItem>,
}

pub(super) fn is_plan_file(file: &TextFile) -> bool {
    file.text.trim_start().starts_with('{')
}

pub(super) fn parse_mission(file: &TextFile) -> Result<Mission> {
    let Plan { mission: planned } = serde_json::from_str(&file.text).map_err(|error| {
        let hint = if error.is_eof() {
            "; is the file truncated?"
        } else {
            ""
        };
        file.error_at_line(
            error.line(),
            format!("not a QGroundControl plan: {error}{hint}"),
        )
    })?;
    let home = planned
        .planned_home_position
        .map(|home| home.map(Option::unwrap_or_default))
        .filter(|&[lat, lon, _]| is_valid_lon_lat(lon, lat));
    let is_rotorcraft = planned
        .vehicle_type
        .is_some_and(|kind| ROTORCRAFT.contains(&kind));
    let mut mission = Mission {
        home: home.map(|[lat, lon, _]| Vec3::new(lon, lat, 0.0)),
        home_elevation: home.map(|[.., elevation]| elevation),
        is_fixed_wing: planned.vehicle_type == Some(FIXED_WING),
        speed: if is_rotorcraft {
            planned.hover_speed
        } else {
            planned.cruise_speed
        }
        .filter(|&speed| speed > 0.0),
        items: Vec::new(),
        patterns_without_waypoints: Vec::new(),
    };
    planned
        .items
        .into_iter()
        .for_each(|item| item.add_to(&mut mission));
    Ok(mission)
}

impl PlannedItem {
    fn add_to(self, mission: &mut Mission) {
        if let (Some(approach), Some(touchdown)) =
            (self.landing_approach_coordinate, self.land_coordinate)
        {
            let frame = if self.altitudes_are_relative == Some(false) {
                0
            } else {
                3
            };
            let items =
                [(WAYPOINT, approach), (LAND, touchdown)].map(|(command, [lat, lon, altitude])| {
                    MissionItem {
                        id: self.do_jump_id,
                        command,
                        frame,
                        parameters: [0.0, 0.0, 0.0, 0.0, lat, lon, altitude],
                    }
                });
            return mission.items.extend(items);
        }
        match (self.command, self.transects) {
            (Some(command), _) => {
                let mut values = self.params.into_iter().chain(self.coordinate);
                let parameters = [(); 7].map(|()| values.next().flatten().unwrap_or(0.0));
                mission.items.push(MissionItem {
                    id: self.do_jump_id,
                    command,
                    frame: self.frame,
                    parameters,
                });
            }
            (None, Some(Transects { items })) if !items.is_empty() => {
                items.into_iter().for_each(|item| item.add_to(mission));
            }
            (None, _) => mission
                .patterns_without_waypoints
                .push(self.complex_item_type.unwrap_or("unnamed".into())),
        }
    }
}

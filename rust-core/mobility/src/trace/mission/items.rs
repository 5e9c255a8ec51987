//! A parsed mission, independent of its file format.

use crate::frame::is_valid_lon_lat;
use crate::vector::Vec3;

/// The speed of a mission that specifies none, in metres per second.
pub(super) const DEFAULT_SPEED: f64 = 10.0;

pub(super) struct Mission {
    /// Longitude and latitude.
    pub home: Option<Vec3>,
    /// The home's altitude above mean sea level.
    pub home_elevation: Option<f64>,
    /// Whether the vehicle cannot hover.
    pub is_fixed_wing: bool,
    pub speed: Option<f64>,
    pub items: Vec<MissionItem>,
    /// The names of the patterns for which the file stores no waypoints.
    pub patterns_without_waypoints: Vec<String>,
}

/// One MAVLink command.
pub(super) struct MissionItem {
    /// The ID by which jump commands refer to it.
    pub id: u32,
    pub command: u32,
    pub frame: u32,
    /// Four command-specific values, then latitude, longitude and altitude; 0 if absent.
    pub parameters: [f64; 7],
}

impl MissionItem {
    /// Whether its altitude is above mean sea level.
    pub fn is_above_sea_level(&self) -> bool {
        matches!(self.frame, 0 | 5)
    }

    /// Returns the target's longitude and latitude; `None` means the current position.
    pub fn get_target(&self) -> Option<Vec3> {
        let [.., lat, lon, _] = self.parameters;
        is_valid_lon_lat(lon, lat).then_some(Vec3::new(lon, lat, 0.0))
    }
}

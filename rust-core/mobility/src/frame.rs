//! Projection of longitude and latitude to metres.

use glam::DMat3;

use crate::vector::Vec3;

/// WGS 84's equatorial radius, in metres, and its squared eccentricity.
const EQUATORIAL_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

/// A local coordinate frame: the plane tangent to the WGS 84 ellipsoid at the origin.
///
/// Distances are accurate to 0.02% within 100 km of the origin.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LocalFrame {
    origin: [f64; 2],
    origin_ecef: Vec3,
    ecef_to_enu: DMat3,
}

impl LocalFrame {
    /// The maximum distance from the origin, in metres. Distances there are 0.3% too short.
    pub const MAX_DISTANCE: f64 = 500_000.0;

    /// Creates the frame in which `lon`, `lat` is x = y = 0.
    pub fn new(lon: f64, lat: f64) -> Self {
        let (sin_lon, cos_lon) = libm::sincos(lon.to_radians());
        let (sin_lat, cos_lat) = libm::sincos(lat.to_radians());
        let east = Vec3::new(-sin_lon, cos_lon, 0.0);
        let up = Vec3::new(cos_lat * cos_lon, cos_lat * sin_lon, sin_lat);
        Self {
            origin: [lon, lat],
            origin_ecef: to_ecef(lon, lat),
            ecef_to_enu: DMat3::from_cols(east, up.cross(east), up).transpose(),
        }
    }

    /// The longitude and latitude of x = y = 0.
    pub fn origin(&self) -> [f64; 2] {
        self.origin
    }

    /// Returns metres east and north of the origin, or `None` beyond [`Self::MAX_DISTANCE`].
    pub fn project(&self, lon: f64, lat: f64) -> Option<[f64; 2]> {
        let local = self.ecef_to_enu * (to_ecef(lon, lat) - self.origin_ecef);
        (local.length() <= Self::MAX_DISTANCE).then_some([local.x, local.y])
    }
}

fn to_ecef(lon: f64, lat: f64) -> Vec3 {
    let (sin_lon, cos_lon) = libm::sincos(lon.to_radians());
    let (sin_lat, cos_lat) = libm::sincos(lat.to_radians());
    let normal_radius = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat).sqrt();
    Vec3::new(
        cos_lat * cos_lon,
        cos_lat * sin_lon,
        (1.0 - ECCENTRICITY_SQUARED) * sin_lat,
    ) * normal_radius
}

/// Whether `lon` and `lat` are in range and are not 0, 0, which marks a missing position.
pub(crate) fn is_valid_lon_lat(lon: f64, lat: f64) -> bool {
    lon.abs() <= 180.0 && lat.abs() <= 90.0 && (lon != 0.0 || lat != 0.0)
}

/// Whether x and y with this extent look like degrees: they all lie within one unit, away from the
/// origin and in the range of degrees, in either order.
pub(crate) fn is_likely_degrees([west, south, east, north]: [f64; 4]) -> bool {
    let size = (east - west).max(north - south);
    size > 0.0
        && size < 1.0
        && west.abs().max(south.abs()) > 2.0
        && (is_valid_lon_lat(west, south) || is_valid_lon_lat(south, west))
}

/// Returns the metres per degree of longitude, degree of latitude and metre of altitude at `lat`.
pub(crate) fn compute_metres_per_degree(lat: f64) -> Vec3 {
    let (sin, cos) = libm::sincos(lat.to_radians());
    let curvature_term = 1.0 - ECCENTRICITY_SQUARED * sin * sin;
    let normal_radius = EQUATORIAL_RADIUS.to_radians() / curvature_term.sqrt();
    Vec3::new(
        normal_radius * cos,
        normal_radius * (1.0 - ECCENTRICITY_SQUARED) / curvature_term,
        1.0,
    )
}

//! The CSV exports of known programs, whose headers do not state their units, axes or clocks.

use crate::text::{normalise_name, parse_number};
use crate::trace::datum::Datum;

pub(super) const METRES_PER_FOOT: f64 = 0.3048;
pub(super) const DEGREES_E7: f64 = 1e-7;

/// A column's key in `columns` or `fix_type`, its name as [`normalise_field_name`] returns it, and its unit.
type ExportColumn = (&'static str, &'static str, f64);

/// One program's export.
#[derive(Debug)]
pub(super) struct KnownExport {
    pub program: &'static str,
    /// The names that the header must contain in addition to a time and a position.
    signature: &'static str,
    /// Of several columns with one key, the first that the header contains is read.
    columns: &'static [ExportColumn],
    pub datum: Datum,
}

#[rustfmt::skip]
const EXPORTS: &[KnownExport] = &[
    KnownExport {
        program: "PX4 local position", signature: "z xyvalid", datum: Datum::Ground,
        columns: &[("time", "timestamp", 1e-6), ("x", "y", 1.0), ("y", "x", 1.0), ("z", "z", -1.0)],
    },
    KnownExport {
        program: "PX4 GPS", signature: "altitudemslm fixtype", datum: Datum::SeaLevel,
        columns: &[("time", "timestamp", 1e-6), ("lon", "longitudedeg", 1.0), ("lat", "latitudedeg", 1.0), ("z", "altitudemslm", 1.0)],
    },
    KnownExport {
        program: "PX4 GPS", signature: "timeutcusec fixtype", datum: Datum::SeaLevel,
        columns: &[("time", "timestamp", 1e-6), ("time", "timeutcusec", 1e-6), ("lon", "lon", DEGREES_E7), ("lat", "lat", DEGREES_E7), ("z", "alt", 1e-3)],
    },
    KnownExport {
        program: "PX4 global position", signature: "eph terrainalt", datum: Datum::SeaLevel,
        columns: &[("time", "timestamp", 1e-6), ("lon", "lon", 1.0), ("lat", "lat", 1.0), ("z", "alt", 1.0)],
    },
    KnownExport {
        program: "MAVLink GPS_RAW_INT", signature: "fixtype", datum: Datum::SeaLevel,
        columns: &[("time", "timeusec", 1e-6), ("lon", "lon", DEGREES_E7), ("lat", "lat", DEGREES_E7), ("z", "alt", 1e-3)],
    },
    KnownExport {
        program: "MAVLink GLOBAL_POSITION_INT", signature: "relativealt", datum: Datum::SeaLevel,
        columns: &[("time", "timebootms", 1e-3), ("lon", "lon", DEGREES_E7), ("lat", "lat", DEGREES_E7), ("z", "alt", 1e-3), ("z", "relativealt", 1e-3)],
    },
    KnownExport {
        program: "MAVLink LOCAL_POSITION_NED", signature: "z vx vy vz", datum: Datum::Ground,
        columns: &[("time", "timebootms", 1e-3), ("x", "y", 1.0), ("y", "x", 1.0), ("z", "z", -1.0)],
    },
    KnownExport {
        program: "ArduPilot", signature: "alt", datum: Datum::SeaLevel,
        columns: &[("time", "timeus", 1e-6), ("lon", "lng", 1.0), ("lat", "lat", 1.0), ("z", "alt", 1.0), ("fix_type", "status", 1.0)],
    },
    KnownExport {
        program: "ArduPilot", signature: "alt week timems", datum: Datum::SeaLevel,
        columns: &[("time", "t", 1e-3), ("lon", "lng", 1.0), ("lat", "lat", 1.0), ("z", "alt", 1.0), ("fix_type", "status", 1.0)],
    },
    KnownExport {
        program: "Airdata", signature: "datetimeutc", datum: Datum::Ground,
        columns: &[
            ("time", "timemillisecond", 1e-3), ("lon", "longitude", 1.0), ("lat", "latitude", 1.0),
            ("z", "heightabovetakeofffeet", METRES_PER_FOOT), ("z", "heightabovetakeoffmeters", 1.0),
        ],
    },
    KnownExport {
        program: "DJI", signature: "", datum: Datum::Ground,
        columns: &[
            ("time", "flytimes", 1.0), ("lon", "longitude", 1.0), ("lat", "latitude", 1.0),
            ("z", "heightft", METRES_PER_FOOT), ("z", "heightm", 1.0),
        ],
    },
    KnownExport {
        program: "NGSIM", signature: "vehicleid frameid", datum: Datum::Ground,
        columns: &[
            ("time", "globaltime", 1e-3), ("x", "localx", METRES_PER_FOOT), ("y", "localy", METRES_PER_FOOT),
            ("x", "globalx", METRES_PER_FOOT), ("y", "globaly", METRES_PER_FOOT),
        ],
    },
];

/// Normalises a column's name, without the name of a message before it, as in `GPS.Lat`.
pub(super) fn normalise_field_name(cell: &str) -> String {
    normalise_name(cell.rsplit('.').next().unwrap_or(cell))
}

impl KnownExport {
    /// Returns the export that has this `header` and `first_row`.
    pub fn detect(header: &[&str], first_row: &[&str]) -> Option<&'static Self> {
        let names: Vec<_> = header
            .iter()
            .map(|cell| normalise_field_name(cell))
            .collect();
        EXPORTS.iter().find(|export| {
            let find_index = |key| export.find_column_index(key, &names);
            let mut signature = export.signature.split_whitespace();
            // A script may have converted the values to degrees and kept the header.
            let is_converted = find_index("lat").is_some_and(|index| {
                let latitude = first_row.get(index).and_then(|cell| parse_number(cell));
                export.find_unit(header[index]) == Some(DEGREES_E7)
                    && latitude.is_some_and(|value| value != 0.0 && value.abs() <= 90.0)
            });
            signature.all(|name| names.iter().any(|cell| cell == name))
                && find_index("time").is_some()
                && find_index("lon").or(find_index("x")).is_some()
                && !is_converted
        })
    }

    /// Returns the index of the column for `key` among the normalised `names`.
    pub fn find_column_index(&self, key: &str, names: &[String]) -> Option<usize> {
        let mut columns = self.columns.iter().filter(|column| column.0 == key);
        columns.find_map(|column| names.iter().position(|name| name == column.1))
    }

    /// Returns the unit of the column whose header is `cell`.
    pub fn find_unit(&self, cell: &str) -> Option<f64> {
        let name = normalise_field_name(cell);
        let column = self.columns.iter().find(|column| column.1 == name);
        column.map(|column| column.2)
    }
}

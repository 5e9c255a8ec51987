//! Maps the columns of a table to fields.

use super::exports::{DEGREES_E7, KnownExport, METRES_PER_FOOT, normalise_field_name};
use crate::error::Result;
use crate::spec::{Column, Columns};
use crate::text::{normalise_name, parse_number, quote_excerpt};
use crate::timestamp::SECONDS_PER_DAY;
use crate::trace::datum::Datum;

/// Units, and the seconds or metres in each.
pub(super) type Units = &'static [(&'static str, f64)];

pub(super) const TIME_UNITS: Units = &[
    ("s", 1.0),
    ("sec", 1.0),
    ("seconds", 1.0),
    ("ms", 1e-3),
    ("msec", 1e-3),
    ("millis", 1e-3),
    ("milliseconds", 1e-3),
    ("us", 1e-6),
    ("µs", 1e-6),
    ("usec", 1e-6),
    ("microseconds", 1e-6),
    ("ns", 1e-9),
    ("min", 60.0),
    ("days", SECONDS_PER_DAY),
    // From here on, the units are `RARE_TIME_UNITS`.
    ("h", 3600.0),
    ("second", 1.0),
    ("secs", 1.0),
    ("millisecond", 1e-3),
    ("microsecond", 1e-6),
    ("micros", 1e-6),
    ("μs", 1e-6),
    ("nsec", 1e-9),
    ("nanoseconds", 1e-9),
    ("mins", 60.0),
    ("minute", 60.0),
    ("minutes", 60.0),
    ("hr", 3600.0),
    ("hours", 3600.0),
];
/// A name that ends in one of these is the time only if no other name is: `thr` is a throttle.
const RARE_TIME_UNITS: Units = TIME_UNITS.split_at(14).1;
pub(super) const LENGTH_UNITS: Units = &[
    ("m", 1.0),
    ("meters", 1.0),
    ("metres", 1.0),
    ("km", 1e3),
    ("cm", 1e-2),
    ("mm", 1e-3),
    ("ft", METRES_PER_FOOT),
    ("feet", METRES_PER_FOOT),
    ("meter", 1.0),
    ("metre", 1.0),
];
pub(super) const ANGLE_UNITS: Units = &[
    ("deg", 1.0),
    ("degrees", 1.0),
    ("dd", 1.0),
    ("e7", DEGREES_E7),
    ("dege7", DEGREES_E7),
    ("rad", 180.0 / std::f64::consts::PI),
];

/// The meaning of a column, and how to recognise its name.
struct ColumnRole {
    /// Its key in `columns`.
    key: &'static str,
    /// Its common names, by priority: a later entry is used only if no earlier one matches.
    names: &'static [&'static str],
    /// Suffixes of the name that are ignored.
    suffixes: &'static str,
    units: Units,
}

/// Prefixes of a name that are ignored.
const NAME_PREFIXES: &[&str] = &["", "gps", "pos", "position", "location", "vehicle"];

const NODE: ColumnRole = ColumnRole {
    key: "node",
    names: &[
        "vehicle veh node drone uav bus taxi cab car truck device agent robot aircraft mmsi icao24",
        "id name label callsign track",
        "sysid systemid",
    ],
    suffixes: "id number num no nr name ref label",
    units: &[],
};
const TIME: ColumnRole = ColumnRole {
    key: "time",
    names: &[
        "time timestamp datetime basedatetime t ts epoch unixtime simtime timesteptime timeboot recordedattime recordedat elapsed",
        "date utc seconds timestep",
    ],
    suffixes: "utc local",
    units: TIME_UNITS,
};
const DATE: ColumnRole = ColumnRole {
    key: "date",
    names: &["date"],
    suffixes: "utc local",
    units: &[],
};
const LON: ColumnRole = ColumnRole {
    key: "lon",
    names: &["lon lng long longitude"],
    suffixes: "wgs84",
    units: ANGLE_UNITS,
};
const LAT: ColumnRole = ColumnRole {
    key: "lat",
    names: &["lat latitude"],
    suffixes: "wgs84",
    units: ANGLE_UNITS,
};
const X: ColumnRole = ColumnRole {
    key: "x",
    names: &["x px east easting"],
    suffixes: "pos position coord",
    units: LENGTH_UNITS,
};
const Y: ColumnRole = ColumnRole {
    key: "y",
    names: &["y py north northing"],
    ..X
};
const Z: ColumnRole = ColumnRole {
    key: "z",
    names: &[
        "z pz up alt altitude height elevation ele relalt relativealt relativealtitude",
        "agl amsl msl asl altasl heightabovetakeoff heightaboveground altitudeaboveground altitudeabovesealevel",
    ],
    suffixes: "pos position coord agl amsl msl rel",
    units: LENGTH_UNITS,
};

/// A column's 0-based index, and the unit specified in its name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub index: usize,
    pub unit: Option<f64>,
    /// The index of its number within the cell, if the cell holds a whole position.
    pub component: Option<usize>,
}

/// The columns that are read.
#[derive(Debug)]
pub(super) struct ColumnMapping {
    pub node: Option<Field>,
    /// Whether the node's column has a name that could also number the rows.
    pub is_node_ambiguous: bool,
    pub time: Field,
    pub date: Option<Field>,
    pub east: Field,
    pub north: Field,
    pub height: Option<Field>,
    pub present: Option<usize>,
    pub is_degrees: bool,
    pub export: Option<&'static KnownExport>,
    pub datum: Datum,
    /// The column of a GPS receiver's fix type, in which values below 2 mean no position.
    pub fix_type: Option<usize>,
    /// In SUMO's export, the id, x, y and z columns of persons, whose rows have no vehicle.
    pub person: [Option<usize>; 4],
}

impl ColumnRole {
    /// If `cell` matches one of `names`, returns the unit that follows the name, if any.
    fn match_name(&self, names: &str, cell: &str) -> Option<Option<f64>> {
        let cell = normalise_name(cell);
        let stems = NAME_PREFIXES
            .iter()
            .filter_map(|prefix| cell.strip_prefix(prefix));
        let mut remainders =
            stems.flat_map(|stem| names.split(' ').filter_map(|name| stem.strip_prefix(name)));
        remainders.find_map(|rest| {
            let mut units = self
                .suffixes
                .split(' ')
                .chain([""])
                .filter_map(|suffix| rest.strip_prefix(suffix));
            units.find_map(|unit| {
                if unit.is_empty() {
                    Some(None)
                } else {
                    self.find_unit(unit).map(Some)
                }
            })
        })
    }

    fn find_unit(&self, word: &str) -> Option<f64> {
        self.units
            .iter()
            .find(|(name, _)| *name == word)
            .map(|&(_, size)| size)
    }

    fn find_column(
        &self,
        header: &[&str],
        column_spec: Option<&Column>,
    ) -> Result<Option<Field>, String> {
        let key = self.key;
        let index = match column_spec {
            None => return self.detect_column(header),
            Some(Column::Name(name)) if normalise_name(name) == "none" => return Ok(None),
            Some(Column::Name(name)) => header
                .iter()
                .position(|cell| normalise_name(cell) == normalise_name(name))
                .ok_or_else(|| {
                    format!(
                        "no column is named {}, the value of `columns.{key}`",
                        quote_excerpt(name)
                    )
                })?,
            Some(&Column::Number(number)) if (1..=header.len()).contains(&number) => number - 1,
            Some(Column::Number(number)) => {
                return Err(format!(
                    "`columns.{key}` is {number}, but the columns are 1 to {}",
                    header.len()
                ));
            }
        };
        let last_word = header[index]
            .rsplit(|c: char| !c.is_alphanumeric())
            .find(|word| !word.is_empty());
        let unit = last_word
            .and_then(|word| self.find_unit(&word.to_lowercase()))
            .or_else(|| {
                let mut names = self.names.iter();
                names.find_map(|names| self.match_name(names, header[index]))?
            });
        Ok(Some(Field {
            index,
            unit,
            component: None,
        }))
    }

    fn detect_column(&self, header: &[&str]) -> Result<Option<Field>, String> {
        let common_role = ColumnRole {
            units: self
                .units
                .strip_suffix(RARE_TIME_UNITS)
                .unwrap_or(self.units),
            ..*self
        };
        for (names, role) in self
            .names
            .iter()
            .flat_map(|names| [(names, &common_role), (names, self)])
        {
            let mut found = (0..header.len()).filter_map(|index| {
                role.match_name(names, header[index]).map(|unit| Field {
                    index,
                    unit,
                    component: None,
                })
            });
            match (found.next(), found.next()) {
                (Some(one), Some(other)) => {
                    let (one, other, key) = (
                        quote_excerpt(header[one.index]),
                        quote_excerpt(header[other.index]),
                        self.key,
                    );
                    return Err(format!(
                        "{one} and {other} could both be the {key}; choose with `columns.{key}`"
                    ));
                }
                (Some(only), None) => return Ok(Some(only)),
                _ => {}
            }
        }
        Ok(None)
    }
}

impl Field {
    /// Returns the part of `cell` that holds this field's number.
    pub fn select_text(self, cell: &str) -> &str {
        let Some(component) = self.component else {
            return cell;
        };
        let parts = cell.split(|c: char| c.is_whitespace() || ",;()[]".contains(c));
        let mut numbers = parts.filter(|part| parse_number(part).is_some());
        numbers.nth(component).unwrap_or(cell)
    }
}

impl ColumnMapping {
    /// Applies the units in the row below the header. Returns whether it is a row of units.
    pub fn apply_unit_row(&mut self, row: &[&str]) -> bool {
        let horizontal_role = if self.is_degrees { LON } else { X };
        let fields = [
            (Some(&mut self.east), &horizontal_role),
            (Some(&mut self.north), &horizontal_role),
            (Some(&mut self.time), &TIME),
            (self.height.as_mut(), &Z),
        ];
        let mut explicit_units = Vec::new();
        for (field, role) in fields
            .into_iter()
            .filter_map(|(field, role)| Some((field?, role)))
        {
            let word = row
                .get(field.index)
                .map(|cell| normalise_name(cell))
                .unwrap_or_default();
            match role.find_unit(&word) {
                Some(unit) => explicit_units.push((field, unit)),
                None if word.is_empty() => {}
                None => return false,
            }
        }
        explicit_units
            .into_iter()
            .for_each(|(field, unit)| field.unit = Some(unit));
        true
    }
}

/// Counts the cells of `header` that have a known name.
pub(super) fn count_known_names(header: &[&str]) -> usize {
    let is_known = |cell: &&&str| {
        [NODE, TIME, LON, LAT, X, Y, Z].iter().any(|role| {
            role.names
                .iter()
                .any(|names| role.match_name(names, cell).is_some())
        })
    };
    header.iter().filter(is_known).count()
}

/// Maps the columns of `header`. The error describes a missing or ambiguous column.
pub(super) fn map_columns(
    header: &[&str],
    first_row: &[&str],
    column_spec: &Columns,
) -> Result<ColumnMapping, String> {
    let Some(export) = KnownExport::detect(header, first_row) else {
        return map_named_columns(header, column_spec);
    };
    let names: Vec<_> = header
        .iter()
        .map(|cell| normalise_field_name(cell))
        .collect();
    let mut spec = column_spec.clone();
    let fill_column = |key, column: &mut Option<Column>| {
        let index = export
            .find_column_index(key, &names)
            .filter(|_| column.is_none());
        *column = index
            .map(|index| Column::Number(index + 1))
            .or(column.take());
    };
    fill_column("time", &mut spec.time);
    fill_column("z", &mut spec.z);
    if [&spec.x, &spec.y, &spec.lon, &spec.lat]
        .iter()
        .all(|column| column.is_none())
    {
        fill_column("x", &mut spec.x);
        fill_column("y", &mut spec.y);
        fill_column("lon", &mut spec.lon);
        fill_column("lat", &mut spec.lat);
    }
    // An autopilot's `device_id` identifies a sensor, not a vehicle.
    let is_sensor_id = |cell: &str| spec.node.is_none() && normalise_name(cell) == "deviceid";
    let header: Vec<_> = header
        .iter()
        .map(|&cell| if is_sensor_id(cell) { "" } else { cell })
        .collect();
    let mut columns = map_named_columns(&header, &spec)?;
    let fields = [&mut columns.time, &mut columns.east, &mut columns.north];
    for field in fields.into_iter().chain(&mut columns.height) {
        field.unit = export.find_unit(header[field.index]).or(field.unit);
    }
    if columns.height.map(|field| field.index) == export.find_column_index("z", &names) {
        columns.datum = export.datum;
    }
    columns.fix_type = export
        .find_column_index("fix_type", &names)
        .or_else(|| names.iter().position(|name| name == "fixtype"));
    columns.export = Some(export);
    Ok(columns)
}

/// Returns the longitude and latitude fields, if `column_spec` puts both in one cell.
fn find_position_cell(
    header: &[&str],
    column_spec: &Columns,
) -> Result<Option<(Field, Field)>, String> {
    let (key, column, lon_index) = match (&column_spec.lon_lat, &column_spec.lat_lon) {
        (None, None) => return Ok(None),
        (Some(column), None) => ("lon_lat", column, 0),
        (None, Some(column)) => ("lat_lon", column, 1),
        _ => return Err("set only one of `columns.lon_lat` and `columns.lat_lon`".into()),
    };
    let field = ColumnRole { key, ..LON }.find_column(header, Some(column))?;
    Ok(field.map(|field| {
        let select_component = |index| Field {
            component: Some(index),
            ..field
        };
        (select_component(lon_index), select_component(1 - lon_index))
    }))
}

/// Returns the datum that the name of a height column states.
fn parse_datum(cell: &str) -> Datum {
    let name = normalise_name(cell);
    let contains_any = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    if contains_any(&["msl", "asl", "sealevel"]) {
        Datum::SeaLevel
    } else if contains_any(&["agl", "rel", "takeoff", "ground", "home"]) {
        Datum::Ground
    } else {
        Datum::Unspecified
    }
}

fn map_named_columns(header: &[&str], column_spec: &Columns) -> Result<ColumnMapping, String> {
    let position_cell = find_position_cell(header, column_spec)?;
    let (has_degree_keys, has_metre_keys) = (
        column_spec.lon.is_some() || column_spec.lat.is_some(),
        column_spec.x.is_some() || column_spec.y.is_some(),
    );
    let find_pair = |east: ColumnRole,
                     north: ColumnRole,
                     column_spec: [&Option<Column>; 2],
                     is_overridden: bool|
     -> Result<_, String> {
        if is_overridden || position_cell.is_some() {
            return Ok(None);
        }
        Ok(east
            .find_column(header, column_spec[0].as_ref())?
            .zip(north.find_column(header, column_spec[1].as_ref())?))
    };
    let angles = find_pair(
        LON,
        LAT,
        [&column_spec.lon, &column_spec.lat],
        has_metre_keys && !has_degree_keys,
    )?
    .or(position_cell);
    let lengths = find_pair(
        X,
        Y,
        [&column_spec.x, &column_spec.y],
        has_degree_keys && !has_metre_keys,
    )?;
    let (east, north) = match (angles, lengths) {
        (Some(only), None) | (None, Some(only)) => only,
        (Some(_), Some(_)) => {
            return Err("there are both lon, lat and x, y columns; choose with `columns.lon` or `columns.x`".into());
        }
        (None, None) => {
            return Err("no columns contain x and y, or lon and lat; name them with `columns`, as in { node = 1, time = 2, lon = 3, lat = 4 }, or { lat_lon = 3 } for both in one cell".into());
        }
    };
    let time = TIME.find_column(header, column_spec.time.as_ref())?;
    let time = time.ok_or("no column contains the time; name it with `columns.time`")?;
    let node = NODE.find_column(header, column_spec.node.as_ref())?;
    let height = Z.find_column(header, column_spec.z.as_ref())?;
    let find_index = |name: &str| header.iter().position(|cell| *cell == name);
    Ok(ColumnMapping {
        export: None,
        datum: height.map_or(Datum::Ground, |field| parse_datum(header[field.index])),
        fix_type: None,
        person: ["person_id", "person_x", "person_y", "person_z"].map(find_index),
        node,
        is_node_ambiguous: node.is_some_and(|node| normalise_name(header[node.index]) == "id"),
        time,
        date: DATE
            .find_column(header, column_spec.date.as_ref())?
            .filter(|date| date.index != time.index),
        east,
        north,
        height,
        present: header
            .iter()
            .position(|cell| normalise_name(cell) == "present"),
        is_degrees: angles.is_some(),
    })
}

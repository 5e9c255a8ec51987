//! Applies the keys for units and axes to a table's columns, and describes the result.

use super::columns::{ANGLE_UNITS, ColumnMapping, Field, LENGTH_UNITS, TIME_UNITS, Units};
use super::exports::{DEGREES_E7, METRES_PER_FOOT};
use super::layout::Layout;
use crate::error::Result;
use crate::spec::MovementSpec;
use crate::text::quote_excerpt;
use crate::validation::parse_choice;

/// The values of `units`: whether x and y are angles, and their scale if it is not 1.
const HORIZONTAL_UNITS: &[(&str, (bool, Option<f64>))] = &[
    ("metres", (false, None)),
    ("meters", (false, None)),
    ("feet", (false, Some(METRES_PER_FOOT))),
    ("degrees", (true, None)),
    ("degrees-e7", (true, Some(DEGREES_E7))),
];

/// Applies `units`, `height_unit` and `axes`, which override the header.
pub(super) fn apply_unit_keys(columns: &mut ColumnMapping, spec: &MovementSpec) -> Result<()> {
    if let Some(name) = &spec.units {
        let (is_degrees, scale) = parse_choice("units", name, HORIZONTAL_UNITS)?;
        columns.is_degrees = is_degrees;
        for field in [&mut columns.east, &mut columns.north] {
            field.unit = scale.or(field.unit);
        }
        if let (Some(height), false) = (&mut columns.height, is_degrees) {
            height.unit = height.unit.or(scale);
        }
    }
    if let Some(name) = &spec.height_unit {
        let scale = parse_choice("height_unit", name, LENGTH_UNITS)?;
        if let Some(height) = &mut columns.height {
            height.unit = Some(scale.copysign(height.unit.unwrap_or(1.0)));
        }
    }
    if let Some(name) = &spec.axes {
        let is_ned = parse_choice("axes", name, &[("enu", false), ("ned", true)])?;
        // A known export in north-east-down order is already mapped to east-north-up.
        let is_mapped = columns
            .height
            .and_then(|height| height.unit)
            .is_some_and(|unit| unit < 0.0);
        if is_ned != is_mapped {
            if !columns.is_degrees {
                std::mem::swap(&mut columns.east, &mut columns.north);
            }
            if let Some(height) = &mut columns.height {
                height.unit = Some(-height.unit.unwrap_or(1.0));
            }
        }
    }
    Ok(())
}

/// Describes the columns that are read and their units. `time_unit` is that of numeric times.
pub(super) fn describe_columns(layout: &Layout, time_unit: Option<f64>) -> String {
    let columns = &layout.columns;
    let describe_field = |role: &str, field: Field, units: Units| {
        let name = match layout.has_header {
            true => quote_excerpt(&layout.header[field.index]),
            false => format!("column {}", field.index + 1),
        };
        let scale = field.unit.unwrap_or(1.0);
        let unit = units.iter().find(|unit| unit.1 == scale.abs());
        let unit = unit.map_or(String::new(), |unit| format!(" in {}", unit.0));
        format!(
            "{role} {name}{unit}{}",
            if scale < 0.0 { " downward" } else { "" }
        )
    };
    let horizontal_units = if columns.is_degrees {
        ANGLE_UNITS
    } else {
        LENGTH_UNITS
    };
    let time = Field {
        unit: time_unit,
        ..columns.time
    };
    let parts = [
        columns.node.map_or("one node per file".into(), |node| {
            describe_field("node", node, &[])
        }),
        describe_field("time", time, time_unit.map_or(&[], |_| TIME_UNITS)),
        describe_field("east", columns.east, horizontal_units),
        describe_field("north", columns.north, horizontal_units),
        columns.height.map_or("no height column".into(), |height| {
            describe_field("height", height, LENGTH_UNITS)
        }),
    ];
    let program = columns.export.map_or(String::new(), |export| {
        format!("{} export, ", export.program)
    });
    program + &parts.join(", ")
}

//! A top view of the trajectories.

use std::error::Error;
use std::path::Path;

use plotters::prelude::*;
use skyhop_mobility::{Summary, Trajectory, Vec3};

use super::fleet::Fleet;
use crate::error::CliError;
use crate::output::{OutputFile, OverwritePolicy};

/// Distinguishes this plot from a user's own SVG file.
const SIGNATURE: &str = "<desc>skyhop mobility info</desc>";

/// The sizes of the map's longer side and of the margins, in pixels.
const MAP_SIZE: f64 = 900.0;
const LABEL_AREA_SIZE: u32 = 70;
const MARGIN: u32 = 20;

pub(super) fn write_plot(fleet: &Fleet, summary: &Summary, path: &Path) -> Result<(), CliError> {
    if !path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("svg"))
    {
        return Err(CliError::from_file(
            path,
            "the plot is an SVG file, so end its name in .svg",
        ));
    }
    let file = OutputFile::new(
        path,
        &fleet.inputs,
        OverwritePolicy::IfHasSignature(SIGNATURE),
    )?;
    let mut svg = String::new();
    draw_trajectories(fleet, summary, &mut svg)
        .map_err(|error| CliError::from_file(path, error))?;
    file.save(svg.replacen('>', &format!(">\n{SIGNATURE}"), 1))
}

fn draw_trajectories(
    fleet: &Fleet,
    summary: &Summary,
    svg: &mut String,
) -> Result<(), Box<dyn Error>> {
    let (low, high) = (
        Vec3::from(summary.box_min).truncate(),
        Vec3::from(summary.box_max).truncate(),
    );
    let longer_side = 1.05 * (high - low).max_element().max(10.0);
    // Both axes have one scale, and neither is too short for its labels.
    let sides = (high - low).map(|side| (1.05 * side).max(longer_side / 4.0));
    let corner = (low + high - sides) / 2.0;
    let pixels = sides
        .to_array()
        .map(|side| (MAP_SIZE * side / longer_side) as u32 + LABEL_AREA_SIZE + 2 * MARGIN);

    let canvas = SVGBackend::with_string(svg, pixels.into()).into_drawing_area();
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&canvas)
        .margin(MARGIN)
        .x_label_area_size(LABEL_AREA_SIZE)
        .y_label_area_size(LABEL_AREA_SIZE)
        .build_cartesian_2d(corner.x..corner.x + sides.x, corner.y..corner.y + sides.y)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(pixels[0] as usize / 100)
        .y_labels(pixels[1] as usize / 100)
        .label_style(("sans-serif", 16))
        .x_desc("x, east (m)")
        .y_desc("y, north (m)")
        .draw()?;
    for (index, node) in fleet.nodes.iter().enumerate() {
        let colour = Palette99::pick(index).mix(0.7);
        let lines = build_polylines(node, fleet, 2.0 * longer_side / MAP_SIZE);
        chart.draw_series(
            lines
                .first()
                .map(|line| Circle::new(line[0], 3, colour.filled())),
        )?;
        chart.draw_series(lines.into_iter().map(|line| PathElement::new(line, colour)))?;
    }
    Ok(canvas.present()?)
}

/// Returns the node's continuous paths, omitting points within `min_distance` of the previous one.
fn build_polylines(node: &Trajectory, fleet: &Fleet, min_distance: f64) -> Vec<Vec<(f64, f64)>> {
    let mut lines: Vec<Vec<Vec3>> = Vec::new();
    let mut previous_end = None;
    for segment in node.iter_segments(fleet.time_range.clone()) {
        let to = segment.get_position(segment.end);
        let continues = previous_end
            .replace(to)
            .is_some_and(|last| (last - segment.start_position).length() < min_distance);
        match lines.last_mut() {
            Some(line) if continues && (line[line.len() - 1] - to).length() < min_distance => {}
            Some(line) if continues => line.push(to),
            _ => lines.push(vec![segment.start_position, to]),
        }
    }
    lines
        .iter()
        .map(|line| line.iter().map(|point| (point.x, point.y)).collect())
        .collect()
}

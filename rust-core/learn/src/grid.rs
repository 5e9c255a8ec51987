//! A grid model's Q-table as a map.
//!
//! The training itself is [`skyhop_scenario::Training`], since scenarios train by themselves.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use skyhop_routing::grid::{Cell, Counts, REWARD, Tables};

/// The sizes of the map's longer side and of the margins, in pixels.
const MAP_SIZE: u32 = 900;
const LABEL_AREA_SIZE: u32 = 70;
const CAPTION_HEIGHT: u32 = 60;
const MARGIN: u32 = 20;

/// The minimum cell size for drawing an arrow, and for drawing text, in pixels.
const MIN_ARROW_CELL_SIZE: u32 = 10;
const MIN_TEXT_CELL_SIZE: u32 = 70;

/// The colours of the minimum and the maximum Q-value.
const MIN_COLOUR: [f64; 3] = [247.0, 251.0, 255.0];
const MAX_COLOUR: [f64; 3] = [66.0, 146.0, 198.0];
const DESTINATION_COLOUR: RGBColor = RGBColor(230, 159, 0);

/// Draws the table of `destination` as an SVG document: each cell's maximum Q-value as its colour, the
/// best direction as an arrow, and its visit count in `counts`.
pub fn draw_q_map(tables: &Tables, counts: &Counts, destination: Cell, title: &str) -> String {
    let shape = tables.grid().shape().map(u32::from);
    let cell_pixels = (MAP_SIZE / shape[0].max(shape[1])).min(150);
    let size = (
        (shape[0] * cell_pixels + LABEL_AREA_SIZE + 2 * MARGIN).max(MAP_SIZE),
        shape[1] * cell_pixels + LABEL_AREA_SIZE + CAPTION_HEIGHT + 2 * MARGIN,
    );
    let mut svg = String::new();
    let map = Map {
        tables,
        counts,
        destination,
        cell_pixels,
    };
    let result = map.draw(
        &SVGBackend::with_string(&mut svg, size).into_drawing_area(),
        title,
    );
    result.expect("drawing to a string cannot fail");
    svg
}

struct Map<'a> {
    tables: &'a Tables,
    counts: &'a Counts,
    destination: Cell,
    /// The side length of a cell, in pixels.
    cell_pixels: u32,
}

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

impl Map<'_> {
    fn draw(&self, canvas: &Canvas<'_>, title: &str) -> Result<(), Box<dyn Error>> {
        let grid = self.tables.grid();
        let ([x, y], [columns, rows]) = (grid.origin(), grid.shape());
        let length = |cells: u8| f64::from(cells) * grid.cell_size();
        canvas.fill(&WHITE)?;
        let legend = "Darker is a higher Q, on a logarithmic scale; arrows are the best directions; faint ones had no vehicle.";
        canvas.draw_text(
            title,
            &("sans-serif", 22).into(),
            (LABEL_AREA_SIZE as i32, 12),
        )?;
        canvas.draw_text(
            legend,
            &("sans-serif", 16).into(),
            (LABEL_AREA_SIZE as i32, 44),
        )?;
        let [width, height] = [columns, rows].map(|cells| u32::from(cells) * self.cell_pixels);
        let mut chart = ChartBuilder::on(canvas)
            .margin(MARGIN)
            .margin_top(MARGIN + CAPTION_HEIGHT)
            .margin_right(canvas.dim_in_pixel().0 - width - LABEL_AREA_SIZE - MARGIN)
            .x_label_area_size(LABEL_AREA_SIZE)
            .y_label_area_size(LABEL_AREA_SIZE)
            .build_cartesian_2d(x..x + length(columns), y..y + length(rows))?;
        chart
            .configure_mesh()
            .disable_mesh()
            .x_labels(width as usize / 100 + 1)
            .y_labels(height as usize / 100 + 1)
            .x_label_formatter(&|metres| format!("{}", metres / 1e3))
            .y_label_formatter(&|metres| format!("{}", metres / 1e3))
            .label_style(("sans-serif", 16))
            .x_desc("x, east (km)")
            .y_desc("y, north (km)")
            .draw()?;
        let values = grid
            .cells()
            .map(|cell| self.tables.get_value(self.destination, cell));
        let min_value = values.fold(REWARD / 2.0, f64::min);
        for cell in grid.cells() {
            let corner = (x + length(cell.column), y + length(cell.row + 1));
            self.draw_cell(canvas, cell, chart.backend_coord(&corner), min_value)?;
        }
        Ok(canvas.present()?)
    }

    fn draw_cell(
        &self,
        canvas: &Canvas<'_>,
        cell: Cell,
        (left, top): (i32, i32),
        min_value: f64,
    ) -> Result<(), Box<dyn Error>> {
        let (side, value) = (
            self.cell_pixels as i32,
            self.tables.get_value(self.destination, cell),
        );
        let intensity = libm::log(value / min_value) / libm::log(REWARD / min_value);
        let interpolate = |channel: usize| {
            (MIN_COLOUR[channel] + (MAX_COLOUR[channel] - MIN_COLOUR[channel]) * intensity) as u8
        };
        let best = self.tables.get_best_direction(self.destination, cell);
        let colour = best.map_or(DESTINATION_COLOUR, |_| {
            RGBColor(interpolate(0), interpolate(1), interpolate(2))
        });
        canvas.draw(&Rectangle::new(
            [(left + 1, top + 1), (left + side, top + side)],
            colour.filled(),
        ))?;
        let (x, y, visits) = (left + side / 2, top + side / 2, self.counts.visits(cell));
        if let Some(best) = best.filter(|_| self.cell_pixels >= MIN_ARROW_CELL_SIZE) {
            let [east, north] = best.offset().map(f64::from);
            let half_length = f64::from(side)
                * if self.cell_pixels >= MIN_TEXT_CELL_SIZE {
                    0.15
                } else {
                    0.4
                };
            let scale = half_length / (east * east + north * north).sqrt();
            let to_pixel = |along: f64, across: f64| {
                let (right, up) = (east * along - north * across, north * along + east * across);
                (
                    x + (right * scale).round() as i32,
                    y - (up * scale).round() as i32,
                )
            };
            let arrow = [
                to_pixel(-1.0, 0.0),
                to_pixel(1.0, 0.0),
                to_pixel(0.3, 0.5),
                to_pixel(1.0, 0.0),
                to_pixel(0.3, -0.5),
            ];
            let stroke = BLACK.mix(if visits > 0 { 1.0 } else { 0.2 });
            canvas.draw(&PathElement::new(
                arrow,
                stroke.stroke_width(1 + self.cell_pixels / MIN_TEXT_CELL_SIZE),
            ))?;
        }
        if self.cell_pixels >= MIN_TEXT_CELL_SIZE {
            let style =
                TextStyle::from(("sans-serif", 15)).pos(Pos::new(HPos::Center, VPos::Center));
            let label = match value {
                f64::INFINITY => "destination".into(),
                0.1.. => format!("Q {value:.1}"),
                _ => format!("Q {value:.1e}"),
            };
            canvas.draw_text(&label, &style, (x, y - side / 3))?;
            canvas.draw_text(&format!("{visits} visits"), &style, (x, y + side / 3))?;
        }
        Ok(())
    }
}

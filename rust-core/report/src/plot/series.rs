//! Drawing of one series.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, DrawResult, Pixel};
use super::text::{create_font, create_text_style, sanitise_label};
use crate::statistics::Estimate;

const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GREY: RGBColor = RGBColor(120, 120, 120);

/// The dash length and gap length of each pattern; a gap of 0 is a solid line.
const DASH_PATTERNS: [(u32, u32); 5] = [(1, 0), (18, 9), (5, 7), (32, 9), (11, 15)];

const MARKERS: [&[(i32, i32)]; 6] = [
    &[
        (9, 4),
        (4, 9),
        (-4, 9),
        (-9, 4),
        (-9, -4),
        (-4, -9),
        (4, -9),
        (9, -4),
    ],
    &[(8, 8), (-8, 8), (-8, -8), (8, -8)],
    &[(0, -11), (10, 8), (-10, 8)],
    &[(0, -12), (11, 0), (0, 12), (-11, 0)],
    &[(0, 11), (10, -8), (-10, -8)],
    &[
        (0, -3),
        (10, -10),
        (4, 0),
        (10, 10),
        (0, 3),
        (-10, 10),
        (-4, 0),
        (-10, -10),
    ],
];

/// The points that share a legend entry.
#[derive(Clone, Debug)]
pub struct Series {
    /// The legend label.
    pub label: String,
    /// The index of the colour, marker and dash pattern. Use one index per protocol in all plots.
    pub style: usize,
    /// The plot type.
    pub mark: Mark,
    /// The points, by ascending x.
    pub points: Vec<(f64, Estimate)>,
}

/// The plot type of a series.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A line, with a marker and an interval at each point.
    Line,
    /// A line through many points, with a marker at a few.
    Curve,
    /// Bars with intervals, beside those of other series, for categories at 0, 1, 2 and so on.
    Bars,
    /// Markers without a line.
    Dots,
    /// Hollow markers without a line, such as for a paper's values.
    Hollow,
    /// A grey dotted reference line, such as for an upper bound.
    Guide,
}

impl Series {
    fn get_colour(&self) -> RGBColor {
        match self.mark {
            Mark::Guide => GREY,
            _ => COLOURS[self.style % COLOURS.len()],
        }
    }

    pub(super) fn draw(
        &self,
        area: &Area,
        to_pixel: &dyn Fn(f64, f64) -> Pixel,
        y_range: &std::ops::Range<f64>,
        bar_width: f64,
        is_categorical: bool,
    ) -> DrawResult {
        let (colour, points) = (self.get_colour(), self.points.iter());
        if !is_categorical {
            self.draw_line(
                area,
                points.clone().map(|(x, y)| to_pixel(*x, y.value)).collect(),
            )?;
        }
        let marker_stride = match self.mark {
            Mark::Curve => self.points.len().div_ceil(5),
            _ => 1,
        };
        for &(x, y) in points
            .skip(self.style % marker_stride)
            .step_by(marker_stride)
        {
            let compute_corners = |half_width: f64, low| {
                [
                    to_pixel(x - half_width, y.value),
                    to_pixel(x + half_width, low),
                ]
            };
            match self.mark {
                Mark::Bars => {
                    let corners = compute_corners(0.45 * bar_width, 0.0);
                    area.draw(&Rectangle::new(corners, colour.mix(0.4).filled()))?;
                }
                Mark::Guide if is_categorical => {
                    self.draw_line(area, compute_corners(0.45, y.value).into())?
                }
                _ => {}
            }
            let with_interval = matches!(self.mark, Mark::Line | Mark::Bars | Mark::Dots);
            if let Some(bounds) = y.interval.filter(|_| with_interval) {
                let [(x, low), (_, high)] = bounds.map(|end| to_pixel(x, end));
                // An end outside `y_range` gets an arrowhead, as a flat cap would state a value.
                let low_depth = if bounds[0] < y_range.start { -12 } else { 0 };
                let high_depth = if bounds[1] > y_range.end { 12 } else { 0 };
                let draw_end = |y, depth| {
                    [
                        (x, y),
                        (x - 7, y + depth),
                        (x, y),
                        (x + 7, y + depth),
                        (x, y),
                    ]
                };
                let whisker = [draw_end(low, low_depth), draw_end(high, high_depth)].concat();
                area.draw(&PathElement::new(whisker, colour.stroke_width(2)))?;
            }
            self.draw_marker(area, to_pixel(x, y.value))?;
        }
        Ok(())
    }

    pub(super) fn draw_legend_entry(&self, area: &Area, (x, y): Pixel) -> DrawResult {
        self.draw_line(area, vec![(x, y), (x + 64, y)])?;
        self.draw_marker(area, (x + 32, y))?;
        area.draw_text(
            &sanitise_label(&self.label),
            &create_text_style(create_font(), HPos::Left),
            (x + 74, y),
        )
    }

    fn draw_line(&self, area: &Area, path: Vec<Pixel>) -> DrawResult {
        let (dash, gap) = match self.mark {
            Mark::Line | Mark::Curve => DASH_PATTERNS[self.style % DASH_PATTERNS.len()],
            Mark::Guide => (3, 7),
            Mark::Bars | Mark::Dots | Mark::Hollow => return Ok(()),
        };
        let stroke = self.get_colour().stroke_width(3);
        match gap {
            0 => area.draw(&PathElement::new(path, stroke)),
            _ => area.draw(&plotters::element::DashedPathElement::new(
                path, dash, gap, stroke,
            )),
        }
    }

    fn draw_marker(&self, area: &Area, (x, y): Pixel) -> DrawResult {
        let corners = MARKERS[self.style % MARKERS.len()].iter();
        let corners = corners.map(|(right, down)| (x + right, y + down));
        match self.mark {
            Mark::Guide => Ok(()),
            Mark::Hollow => {
                let outline: Vec<_> = corners.clone().chain(corners.take(2)).collect();
                area.draw(&PathElement::new(
                    outline,
                    self.get_colour().stroke_width(3),
                ))
            }
            _ => area.draw(&Polygon::new(
                corners.collect::<Vec<_>>(),
                self.get_colour(),
            )),
        }
    }
}

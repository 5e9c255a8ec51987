//! Plots as SVG. Series differ in marker and dash pattern as well as in colour, so they are
//! distinguishable in greyscale. The colours are Okabe and Ito's colour-blind-safe palette.

pub mod axis;
mod canvas;
mod series;
mod text;

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

pub use series::{Mark, Series};

use crate::statistics::Estimate;
use canvas::{Area, DrawResult, LINE_HEIGHT, MARGIN, PLOT_HEIGHT, Pixel, WIDTH, Y_AXIS_WIDTH};
use text::{TickLayout, create_font, estimate_text_width, format_tick_value, sanitise_label};

/// Plotters' tick search does not terminate on an axis near the limits of `f64`.
const MAX_MAGNITUDE: f64 = 1e100;

/// A plot of estimates with their confidence intervals.
///
/// ```
/// use skyhop_report::plot::{Chart, Mark};
///
/// let mut chart = Chart::new("Epoch", "Loss");
/// chart.add("training", 0, Mark::Curve, [(0.0, 2.1.into()), (50.0, 0.4.into())]);
/// assert!(chart.svg().starts_with("<svg"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// The horizontal axis's name and unit.
    pub x_title: String,
    /// The vertical axis's name and unit.
    pub y_title: String,
    /// The coordinates and labels of the x-axis ticks; if empty, ticks are at round numbers.
    pub ticks: Vec<(f64, String)>,
    /// The series, in legend order.
    pub series: Vec<Series>,
}

impl Chart {
    /// Creates an empty plot.
    pub fn new(x_title: impl Into<String>, y_title: impl Into<String>) -> Self {
        Self {
            x_title: x_title.into(),
            y_title: y_title.into(),
            ..Self::default()
        }
    }

    /// Adds a series, without its non-finite points and those of magnitude 1e100 or more. A series
    /// with no remaining point is omitted.
    pub fn add(
        &mut self,
        label: impl Into<String>,
        style: usize,
        mark: Mark,
        points: impl IntoIterator<Item = (f64, Estimate)>,
    ) {
        let is_in_range =
            |(x, y): &(f64, Estimate)| x.abs() < MAX_MAGNITUDE && y.value.abs() < MAX_MAGNITUDE;
        let series = Series {
            label: label.into(),
            style,
            mark,
            points: points.into_iter().filter(is_in_range).collect(),
        };
        if !series.points.is_empty() {
            self.series.push(series);
        }
    }

    /// Renders the plot as an SVG document.
    pub fn svg(&self) -> String {
        let legend = self.compute_legend_positions();
        let top_margin = legend.last().map_or(0, |position| position.1) + LINE_HEIGHT;
        let layout = TickLayout::select(&self.ticks);
        let bottom_margin = LINE_HEIGHT + 20 + layout.compute_height(&self.ticks);
        let height = top_margin + PLOT_HEIGHT + bottom_margin;

        let mut svg = String::new();
        let size = (WIDTH as u32, height as u32);
        let area = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let result = self.draw(&area, &legend, [top_margin, bottom_margin], layout);
        result.expect("drawing to a string cannot fail");
        drop(area);
        let attributes =
            |scale| format!(r#"width="{}" height="{}""#, WIDTH / scale, height / scale);
        svg.replacen(&attributes(1), &attributes(2), 1)
    }

    /// Returns the position of each legend entry, in rows above the plot.
    fn compute_legend_positions(&self) -> Vec<Pixel> {
        let (left, mut x, mut y) = (MARGIN, MARGIN, MARGIN);
        let position = |series: &Series| {
            let width = 100 + estimate_text_width(&series.label);
            if x > left && x + width > WIDTH {
                (x, y) = (left, y + LINE_HEIGHT);
            }
            x += width;
            (x - width, y)
        };
        self.series.iter().map(position).collect()
    }

    fn draw(
        &self,
        area: &Area,
        legend: &[Pixel],
        [top_margin, bottom_margin]: [i32; 2],
        layout: TickLayout,
    ) -> DrawResult {
        area.fill(&WHITE)?;
        let (x_range, y_range) = self.compute_axis_ranges();
        let mut axes = ChartBuilder::on(area)
            .margin_top(top_margin)
            .margin_left(10)
            .margin_right(MARGIN)
            .y_label_area_size(Y_AXIS_WIDTH)
            .x_label_area_size(bottom_margin)
            .build_cartesian_2d(x_range.clone(), y_range.clone())?;
        axes.configure_mesh()
            .disable_x_mesh()
            .x_labels(0)
            .y_labels(7)
            .max_light_lines(0)
            .bold_line_style(RGBColor(225, 225, 225).stroke_width(2))
            .axis_style(BLACK.stroke_width(2))
            .y_label_formatter(&|y| format_tick_value(*y))
            .label_style(create_font())
            .x_desc(sanitise_label(&self.x_title))
            .y_desc(sanitise_label(&self.y_title))
            .draw()?;
        let to_pixel =
            |x: f64, y: f64| axes.backend_coord(&(x, y.clamp(y_range.start, y_range.end)));

        let default_ticks = RangedCoordf64::from(x_range).key_points(8usize);
        let default_ticks: Vec<_> = default_ticks
            .into_iter()
            .map(|x| (x, format_tick_value(x)))
            .collect();
        let ticks = if self.ticks.is_empty() {
            &default_ticks
        } else {
            &self.ticks
        };
        for (x, label) in ticks {
            layout.draw(area, label, to_pixel(*x, y_range.start))?;
        }

        let bar_count = self.series.iter().filter(|s| s.mark == Mark::Bars).count();
        let (bar_width, mut bar_index) = (0.8 / bar_count.max(1) as f64, 0.0);
        for (series, &position) in self.series.iter().zip(legend) {
            let x_offset = match series.mark {
                Mark::Bars => (bar_index + 0.5) * bar_width - 0.4,
                _ => 0.0,
            };
            bar_index += f64::from(series.mark == Mark::Bars);
            series.draw(
                area,
                &|x, y| to_pixel(x + x_offset, y),
                &y_range,
                bar_width,
                bar_count > 0,
            )?;
            series.draw_legend_entry(area, position)?;
        }
        Ok(())
    }

    fn compute_axis_ranges(&self) -> (std::ops::Range<f64>, std::ops::Range<f64>) {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let ticks = self.ticks.iter().map(|tick| tick.0);
        let (left, right) = compute_extent(points().map(|point| point.0).chain(ticks));
        let padding = match self.series.iter().any(|series| series.mark == Mark::Bars) {
            false if right - left > MAX_MAGNITUDE.recip() => 0.04 * (right - left),
            _ => 0.5,
        };
        let padding = padding.max(1e-9 * right.abs());
        let (min_value, max_value) =
            compute_extent(points().map(|point| point.1.value).chain([0.0]));
        let bounds = points().filter_map(|point| point.1.interval).flatten();
        let (low, high) = compute_extent(bounds.chain([min_value, max_value]));
        // The wide intervals of two or three seeds would compress the means, so they are clipped.
        let (low, high) = (low.max(1.5 * min_value), high.min(1.5 * max_value));
        let high = if high - low > MAX_MAGNITUDE.recip() {
            high * 1.04
        } else {
            1.0
        };
        (left - padding..right + padding, low * 1.04..high)
    }
}

fn compute_extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let bounds = values.map(|value| (value, value));
    let extent = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    extent.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[rustfmt::skip]
    const EXTREME_VALUES: &[f64] = &[
        0.0, 1.0, -1.0, 1e-320, 1e-30, 1e30, 1e30 * (1.0 + f64::EPSILON), 1e308, -1e308,
        f64::INFINITY, f64::NAN,
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 60,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn extreme_values_render_with_bounded_size(
            points in prop::collection::vec(prop::array::uniform4(prop::sample::select(EXTREME_VALUES)), 1..4),
        ) {
            let mut chart = Chart::new("x", "y");
            let to_point = |[x, value, low, high]: [f64; 4]| (x, Estimate { value, interval: Some([low, high]) });
            chart.add("series", 1, Mark::Line, points.into_iter().map(to_point));
            prop_assert!(chart.svg().len() < 1 << 20);
        }
    }

    /// Returns whether the lower and upper end of `interval`, drawn around 190, have a flat cap.
    fn get_capped_ends(interval: [f64; 2], mark: Mark) -> [bool; 2] {
        let mut estimate = Estimate::from(190.0);
        estimate.interval = Some(interval);
        let mut chart = Chart::new("x", "y");
        chart.add("series", 0, mark, [(0.0, estimate)]);
        let svg = chart.svg();
        let parse_rows = |attribute: &str| -> Vec<i32> {
            let points = attribute.split('"').next().unwrap().split_whitespace();
            let rows = points.map(|point| point.split_once(',').unwrap().1.parse().unwrap());
            rows.collect()
        };
        let polylines = svg.lines().filter(|line| line.starts_with("<polyline"));
        let mut paths = polylines.map(|line| parse_rows(line.split_once("points=\"").unwrap().1));
        let whisker = paths.find(|rows| rows.len() > 4).unwrap();
        let (lower, upper) = whisker.split_at(whisker.len() / 2);
        [lower, upper].map(|rows| rows.iter().all(|row| *row == rows[0]))
    }

    #[test]
    fn clipped_interval_ends_have_no_cap() {
        for mark in [Mark::Line, Mark::Bars, Mark::Dots] {
            assert_eq!(get_capped_ends([150.0, 230.0], mark), [true, true]);
            assert_eq!(get_capped_ends([100.0, 902.0], mark), [true, false]);
            assert_eq!(get_capped_ends([-522.0, 230.0], mark), [false, true]);
        }
    }
}

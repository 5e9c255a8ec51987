//! The dimensions of a plot, in pixels, and the types of its drawing surface.

use plotters::coord::Shift;
use plotters::prelude::*;

/// Plotters rounds to integer pixels, so plots are drawn at twice their display size.
pub(super) const WIDTH: i32 = 1120;
pub(super) const PLOT_HEIGHT: i32 = 600;
pub(super) const MARGIN: i32 = 30;
pub(super) const Y_AXIS_WIDTH: i32 = 120;
pub(super) const LINE_HEIGHT: i32 = 38;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type DrawResult = Result<(), DrawingAreaErrorKind<std::io::Error>>;
pub(super) type Pixel = (i32, i32);

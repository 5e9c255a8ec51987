//! Layout and formatting of a plot's text.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Area, DrawResult, LINE_HEIGHT, MARGIN, Pixel, WIDTH, Y_AXIS_WIDTH};
use crate::statistics::round_to_significant_digits;

const FONT_SIZE: i32 = 33;
const CHARACTER_WIDTH: i32 = 14;
const MAX_LABEL_LENGTH: usize = 48;

/// The layout of the x-axis labels, chosen so that they do not overlap.
#[derive(Clone, Copy)]
pub(super) enum TickLayout {
    OneLine,
    WordPerLine,
    Rotated,
}

impl TickLayout {
    pub fn select(ticks: &[(f64, String)]) -> Self {
        let available_width = (WIDTH - Y_AXIS_WIDTH - 2 * MARGIN) / ticks.len().max(1) as i32;
        let fits = |text: &str| estimate_text_width(text) < available_width;
        let words_fit = |label: &str| label.split(' ').count() <= 3 && label.split(' ').all(fits);
        match () {
            () if ticks.iter().all(|(_, label)| fits(label)) => Self::OneLine,
            () if ticks.iter().all(|(_, label)| words_fit(label)) => Self::WordPerLine,
            () => Self::Rotated,
        }
    }

    pub fn compute_height(self, ticks: &[(f64, String)]) -> i32 {
        let height = |(_, label): &(f64, String)| match self {
            Self::OneLine => LINE_HEIGHT,
            Self::WordPerLine => LINE_HEIGHT * label.split(' ').count() as i32,
            Self::Rotated => estimate_text_width(label) + CHARACTER_WIDTH,
        };
        ticks.iter().map(height).max().unwrap_or(LINE_HEIGHT)
    }

    pub fn draw(self, area: &Area, label: &str, (x, y): Pixel) -> DrawResult {
        area.draw(&PathElement::new(
            [(x, y), (x, y + 8)],
            BLACK.stroke_width(2),
        ))?;
        let (label, centred) = (
            sanitise_label(label),
            create_text_style(create_font(), HPos::Center),
        );
        match self {
            Self::OneLine => area.draw_text(&label, &centred, (x, y + 28)),
            Self::WordPerLine => (0..).zip(label.split(' ')).try_for_each(|(line, word)| {
                area.draw_text(word, &centred, (x, y + 28 + line * LINE_HEIGHT))
            }),
            Self::Rotated => {
                let rotated = create_text_style(
                    create_font().transform(FontTransform::Rotate270),
                    HPos::Right,
                );
                area.draw_text(&label, &rotated, (x, y + 14))
            }
        }
    }
}

pub(super) fn create_font() -> FontDesc<'static> {
    ("sans-serif", FONT_SIZE).into_font()
}

pub(super) fn create_text_style(font: FontDesc<'static>, alignment: HPos) -> TextStyle<'static> {
    TextStyle::from(font).pos(Pos::new(alignment, VPos::Center))
}

/// Replaces the control characters of `text`, which XML forbids, and truncates it to
/// [`MAX_LABEL_LENGTH`] characters.
pub(super) fn sanitise_label(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let prefix: String = characters.by_ref().take(MAX_LABEL_LENGTH).collect();
    prefix
        + if characters.next().is_some() {
            "…"
        } else {
            ""
        }
}

pub(super) fn estimate_text_width(text: &str) -> i32 {
    sanitise_label(text).chars().count() as i32 * CHARACTER_WIDTH
}

pub(super) fn format_tick_value(value: f64) -> String {
    let value = round_to_significant_digits(value, 6) + 0.0;
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

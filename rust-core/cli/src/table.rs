//! Human-readable tables.

use std::io::{self, Write};
use std::ops::RangeBounds;

use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

/// Writes `rows` as a Markdown table. The first is the header, and the columns in `numeric_columns`
/// are right-aligned.
pub(crate) fn write_table(
    output: &mut dyn Write,
    rows: impl IntoIterator<Item = Vec<String>>,
    numeric_columns: impl RangeBounds<usize>,
) -> io::Result<()> {
    let mut table = Builder::from_iter(rows).build();
    table
        .with(Style::markdown())
        .modify(Columns::new(numeric_columns), Alignment::right());
    writeln!(output, "{table}")
}

/// Formats `value` with `decimals` decimal places, or a dash if it is undefined.
pub(crate) fn format_number(value: impl Into<Option<f64>>, decimals: usize) -> String {
    value
        .into()
        .map_or("-".into(), |value| format!("{value:.decimals$}"))
}

/// Returns a header row.
pub(crate) fn create_header(column_names: &[&str]) -> Vec<String> {
    column_names.iter().map(|&word| word.into()).collect()
}

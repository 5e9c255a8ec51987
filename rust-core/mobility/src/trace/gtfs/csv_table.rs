//! Access to a feed's CSV tables by column name.

use csv::{ReaderBuilder, StringRecord};

use crate::error::Result;
use crate::trace::files::{FileSet, TextFile};

pub(super) fn find_table<'a>(file_set: &'a FileSet, name: &str) -> Option<&'a TextFile> {
    file_set
        .members
        .iter()
        .find(|file| file.get_name().eq_ignore_ascii_case(name))
}

/// Visits the cells in `columns` of each row of the table `name`, if the feed has it. A column
/// whose name ends in `?` may be missing.
pub(super) fn for_each_row<const N: usize>(
    file_set: &FileSet,
    name: &str,
    columns: [&str; N],
    mut visit: impl FnMut([&str; N]) -> Result<(), String>,
) -> Result<()> {
    let Some(file) = find_table(file_set, name).filter(|file| !file.text.trim().is_empty()) else {
        return Ok(());
    };
    let mut reader = ReaderBuilder::new()
        .flexible(true)
        .from_reader(file.text.as_bytes());
    let header = reader
        .headers()
        .map_err(|error| file.error_at_line(1, error))?
        .clone();
    let indices = columns.map(|column| {
        header.iter().position(|cell| {
            cell.trim()
                .eq_ignore_ascii_case(column.trim_end_matches('?'))
        })
    });
    if let Some((column, _)) = columns
        .iter()
        .zip(indices)
        .find(|(column, index)| index.is_none() && !column.ends_with('?'))
    {
        return Err(file.error_at_line(1, format!("the column {column} is missing")));
    }
    let mut record = StringRecord::new();
    loop {
        let offset = reader.position().byte() as usize;
        let to_error = |cause: String| file.error_at_line(file.get_line_number(offset), cause);
        if !reader
            .read_record(&mut record)
            .map_err(|error| to_error(error.to_string()))?
        {
            return Ok(());
        }
        if record.as_slice().trim().is_empty() {
            continue;
        }
        if record.len() < header.len()
            && reader.position().byte() as usize == file.text.len()
            && !file.text.ends_with('\n')
        {
            return Err(to_error(
                "the last row lacks columns; is the file truncated?".into(),
            ));
        }
        visit(indices.map(|index| {
            index
                .and_then(|index| record.get(index))
                .unwrap_or_default()
                .trim()
        }))
        .map_err(to_error)?;
    }
}

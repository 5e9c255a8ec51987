//! Streaming access to XML files.

use std::borrow::Cow;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::files::TextFile;
use crate::error::Result;

/// The maximum nesting depth of elements.
const MAX_DEPTH: usize = 64;

/// The start of an element, or its end with the text that follows its last child.
pub(super) enum Tag<'a> {
    Start(&'a BytesStart<'a>),
    End(&'a str),
}

/// Whether the root element of `file` has the local name `name`.
pub(super) fn has_root(file: &TextFile, name: &str) -> bool {
    if !file.text.trim_start().starts_with('<') {
        return false;
    }
    let mut reader = Reader::from_str(&file.text);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => {
                return root.local_name().as_ref() == name;
            }
            Ok(Event::Eof) | Err(_) => return false,
            _ => {}
        }
    }
}

/// Calls `visit` with the local names of each element's parent and of the element, and its tag.
pub(super) fn visit_elements(
    file: &TextFile,
    mut visit: impl FnMut(&str, &str, Tag) -> Result<(), String>,
) -> Result<()> {
    let mut reader = Reader::from_str(&file.text);
    reader.config_mut().expand_empty_elements = true;
    let (mut names, mut text) = (Vec::<String>::new(), String::new());
    loop {
        let offset = reader.buffer_position() as usize;
        let to_error = |cause: String| file.error_at_line(file.get_line_number(offset), cause);
        match reader
            .read_event()
            .map_err(|error| to_error(format!("{error}; is the file truncated?")))?
        {
            Event::Start(_) if names.len() == MAX_DEPTH => {
                return Err(to_error(format!(
                    "elements nest deeper than the limit of {MAX_DEPTH}"
                )));
            }
            Event::Start(element) => {
                let name = element.local_name().as_ref().to_owned();
                visit(
                    names.last().map_or("", String::as_str),
                    &name,
                    Tag::Start(&element),
                )
                .map_err(to_error)?;
                names.push(name);
                text.clear();
            }
            Event::End(_) => {
                let name = names.pop().unwrap_or_default();
                visit(
                    names.last().map_or("", String::as_str),
                    &name,
                    Tag::End(&text),
                )
                .map_err(to_error)?;
                text.clear();
            }
            Event::Text(content) => text.push_str(&content),
            Event::CData(content) => text.push_str(&content),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                text.push_str(&escape::unescape(&reference).unwrap_or(Cow::Borrowed(&reference)));
            }
            Event::Eof if names.is_empty() => return Ok(()),
            Event::Eof => {
                return Err(to_error(
                    "an element is never closed; is the file truncated?".into(),
                ));
            }
            _ => {}
        }
    }
}

/// Returns the values of the attributes `names`.
pub(super) fn read_attributes<'a, const N: usize>(
    element: &'a BytesStart,
    names: [&str; N],
) -> Result<[Option<Cow<'a, str>>; N], String> {
    let mut values = [const { None }; N];
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| error.to_string())?;
        if let Some(index) = names.iter().position(|&name| name == attribute.key.0) {
            values[index] = Some(
                attribute
                    .normalized_value(XmlVersion::default())
                    .map_err(|error| error.to_string())?,
            );
        }
    }
    Ok(values)
}

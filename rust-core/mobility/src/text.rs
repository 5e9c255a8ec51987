//! Parsing and quoting of numbers and names in input text.

/// Parses a finite number with a decimal point or a decimal comma.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    let parse_normalised = || text.replacen(',', ".", 1).replacen('−', "-", 1).parse();
    text.parse()
        .or_else(|_| parse_normalised())
        .ok()
        .filter(|value: &f64| value.is_finite())
}

/// Returns `name` in lower case without spaces and punctuation, for comparison.
pub(crate) fn normalise_name(name: &str) -> String {
    let characters = name.chars().filter(|character| character.is_alphanumeric());
    characters.flat_map(char::to_lowercase).collect()
}

/// Returns the first 60 characters of `text` in quotes, for an error message.
pub(crate) fn quote_excerpt(text: &str) -> String {
    let prefix: String = text.chars().take(60).collect();
    format!(
        "{prefix:?}{}",
        if prefix.len() < text.len() { "…" } else { "" }
    )
}

//! Shell quoting for the command that a model file records.

/// Formats `keys` as `--set` options, each with a leading space.
pub(super) fn format_overrides(keys: &[(String, String)]) -> String {
    let options = keys
        .iter()
        .map(|(key, value)| format!(" --set {}", quote_argument(&format!("{key}={value}"))));
    options.collect()
}

/// Quotes `word` for a POSIX shell.
pub(super) fn quote_argument(word: &str) -> String {
    let quoted = shlex::try_quote(word).expect("an argument holds no NUL");
    quoted.into_owned()
}

//! Title lines above the first key of a file.

/// Returns the number of title lines above the first key, and the remaining text. A line that may
/// be a mistyped setting is not a title, so the TOML parser reports it.
pub(crate) fn strip_title<'a>(text: &'a str, top_keys: &[&str]) -> (usize, &'a str) {
    let titles = text
        .split_inclusive('\n')
        .take_while(|line| !may_be_setting(line, top_keys));
    let (line_count, byte_count) = titles.fold((0, 0), |(line_count, byte_count), line| {
        (line_count + 1, byte_count + line.len())
    });
    (line_count, &text[byte_count..])
}

fn may_be_setting(line: &str, top_keys: &[&str]) -> bool {
    let line = line.split('#').next().unwrap_or_default().to_lowercase();
    let words = split_words(&line);
    let starts_with_top_key = |word: &str| {
        let first_segment = word.split('.').next().unwrap_or_default();
        // A short line is also a setting if its key has one typing error.
        let max_distance = usize::from(words.len() <= 2 || word.contains('.'));
        let mut keys = top_keys.iter();
        keys.any(|key| strsim::osa_distance(key, first_segment) <= max_distance)
    };
    let is_dotted_key = |word: &&str| word.contains('.') && starts_with_top_key(word);
    let has_key = words.first().is_some_and(|word| starts_with_top_key(word))
        || words.iter().any(is_dotted_key);
    let has_value = match line.split_once(':') {
        Some((key, value)) => {
            let value_words = split_words(value);
            // `fading: none`, `tx power: 20 dBm`
            (split_words(key).len() == 1 && value_words.len() == 1 && !is_date(value_words[0]))
                || (value_words.len() <= 2 && value_words.first().is_some_and(|it| is_literal(it)))
                    && !key.ends_with(|character: char| character.is_ascii_digit())
        }
        // `range 900`, `range 900 m`, `fading "none"`
        None => {
            (words.len() <= 3 && words.get(1).is_some_and(|word| is_literal(word)))
                || (words.len() == 2 && line.trim_end().ends_with(['"', '\'']))
        }
    };
    line.contains(['=', '[', ']', '{', '}']) || has_key || has_value
}

/// Splits `text` into keys, numbers and words, without the surrounding punctuation.
fn split_words(text: &str) -> Vec<&str> {
    text.split(|character: char| !(character.is_alphanumeric() || "._-".contains(character)))
        .map(|word| word.trim_matches(['.', '-']))
        .filter(|word| !word.is_empty())
        .collect()
}

/// Whether `word` is a boolean or a number, which may have a unit as its suffix.
fn is_literal(word: &str) -> bool {
    let number = word.trim_end_matches(char::is_alphabetic);
    word.parse::<bool>().is_ok() || number.replace('_', "").parse::<f64>().is_ok()
}

fn is_date(word: &str) -> bool {
    word.parse::<toml::value::Datetime>().is_ok()
}

//! A network as a text file: a title with the format, the weights, and their checksum.

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Network, WEIGHTS};

const TITLE: &str = "skyhop cnn-msbo model, format";
const FORMAT: u32 = 1;
const CHECKSUM: &str = "checksum";
const MAX_BYTES: u64 = 1 << 20;

impl Network {
    /// Returns the weights that ship with Skyhop.
    pub fn load_shipped() -> Self {
        Self::parse(include_str!("msbo.cnn")).expect("the shipped model is valid")
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// Names the file, the line and the cause.
    pub fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
            .map_err(|error| format!("cannot be read: {error}"))
            .and_then(|_| Self::parse(&encoding_rs::UTF_8.decode(&bytes).0))
            .map_err(|cause| format!("{}: {cause}", path.display()))
    }

    /// Parses a model file's text.
    ///
    /// # Errors
    /// If the text is not a model, has a later format, or is corrupted.
    pub fn parse(text: &str) -> Result<Self, String> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let mut lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let format = lines.next().and_then(|(_, line)| line.strip_prefix(TITLE));
        match format.and_then(|format| format.trim().parse::<u32>().ok()) {
            Some(FORMAT) => {}
            Some(other) => {
                return Err(format!(
                    "has format {other}, and this version of Skyhop reads format {FORMAT}"
                ));
            }
            None => return Err("is not a model that `skyhop train cnn` wrote".into()),
        }
        let mut weights = Vec::with_capacity(WEIGHTS);
        for (number, line) in lines {
            if let Some(stated) = line.strip_prefix(CHECKSUM) {
                return Self::from_checked_weights(weights, stated.trim());
            }
            for word in line.split_whitespace() {
                let weight = word.parse().ok().filter(|weight: &f32| weight.is_finite());
                weights.push(weight.ok_or_else(|| {
                    format!("line {number}: `{word:.20}` is not a weight; the file is damaged")
                })?);
            }
        }
        Err("ends before its checksum; the file is cut short".into())
    }

    fn from_checked_weights(weights: Vec<f32>, stated: &str) -> Result<Self, String> {
        let network = weights.try_into().map(Self).map_err(|weights: Vec<_>| {
            format!("has {} weights, and the network {WEIGHTS}", weights.len())
        })?;
        if u32::from_str_radix(stated, 16) != Ok(compute_checksum(network.0)) {
            return Err("the weights do not match their checksum; the file is damaged".into());
        }
        Ok(network)
    }

    /// Formats the model file, with the lines of `comments` as comments.
    pub fn to_text(&self, comments: &str) -> String {
        let mut text = format!("{TITLE} {FORMAT}\n");
        for line in comments.lines() {
            let _ = writeln!(text, "# {line}");
        }
        for row in self.0.chunks(8) {
            let words: Vec<_> = row.iter().map(f32::to_string).collect();
            let _ = writeln!(text, "{}", words.join(" "));
        }
        text + &format!("{CHECKSUM} {:08x}\n", compute_checksum(self.0))
    }
}

/// Returns the FNV-1a hash of a model's numbers, which is independent of the file's whitespace.
pub fn compute_checksum(numbers: impl IntoIterator<Item = f32>) -> u32 {
    let bytes = numbers.into_iter().flat_map(f32::to_le_bytes);
    bytes.fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn make_network() -> Network {
        Network(std::array::from_fn(|index| (index as f32 - 400.0) / 7.0))
    }

    #[test]
    fn a_file_with_bom_and_crlf_loads() {
        let text = make_network().to_text("two\nlines");
        assert_eq!(Network::parse(&text), Ok(make_network()));
        let saved = format!("\u{feff}{}\r\n", text.replace('\n', " \r\n"));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, saved).unwrap();
        assert_eq!(Network::read(file.path()), Ok(make_network()));
    }

    #[test]
    fn each_kind_of_corruption_has_its_message() {
        let text = make_network().to_text("");
        for (damaged, cause) in [
            (text.replace("format 1", "format 2"), "has format 2"),
            (text.replacen("-57 ", "-58 ", 1), "checksum"),
            (text.replacen("-57 ", "", 1), "has 815 weights"),
            (text.replacen("-57 ", "NaN ", 1), "line 2: `NaN`"),
            (text[..2000].into(), "cut short"),
            ("{\"format\": 1}".into(), "is not a model"),
        ] {
            let message = Network::parse(&damaged).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_edit_is_rejected_or_has_no_effect(at in 0..7000usize, cut in 0..9usize, new in ".{0,4}") {
            let mut text = make_network().to_text("");
            text.replace_range(at..at + cut, &new);
            prop_assert!(Network::parse(&text).ok().is_none_or(|read| read == make_network()));
        }
    }
}

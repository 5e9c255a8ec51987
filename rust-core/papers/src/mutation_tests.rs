//! A mutated paper file is parsed or rejected with its path, without a panic.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{MP_QGRD, Paper, SD_QGRID, TRAJ_Q_GPSR};

#[rustfmt::skip]
const REPLACEMENTS: &[&str] = &[
    "", "0", "1", "3", "-1", "0.5", "1e-320", "1e308", "-1e308", "18446744073709551615", "nan", "true", "[]", "[1]",
    "[[]]", "{}", "\"\"", "\"a\"", "\"", "\n", ",", ".", "=", "]", "é", "seeds", "label", "of", "each",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mutated_paper_is_parsed_or_rejected(
        text in select(&[MP_QGRD, SD_QGRID, TRAJ_Q_GPSR][..]),
        mutations in prop::collection::vec((any::<Index>(), select(REPLACEMENTS)), 1..4),
    ) {
        let is_delimiter = |c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c);
        let mut text = text.to_owned();
        for (index, replacement) in mutations {
            let tokens = Vec::from_iter(text.split(is_delimiter).filter(|token| !token.is_empty()));
            let token = *index.get(&tokens);
            let start = token.as_ptr().addr() - text.as_ptr().addr();
            text.replace_range(start..start + token.len(), replacement);
        }
        if let Err(error) = Paper::parse(Path::new("p.toml"), &text) {
            prop_assert!(error.to_string().starts_with("p.toml"), "{error}");
        }
    }
}

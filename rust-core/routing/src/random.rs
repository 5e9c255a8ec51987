//! Seeded random streams that give the same numbers on every machine.

use rand::SeedableRng;

/// The portable generator.
pub type Stream = rand_pcg::Pcg64Mcg;

/// The stream of one `purpose` and `index`, such as a node, independent of all others.
pub fn create_stream(seed: u64, purpose: &str, index: u64) -> Stream {
    let key = purpose
        .bytes()
        .fold(mix_bits(seed), |key, byte| mix_bits(key ^ u64::from(byte)));
    Stream::seed_from_u64(mix_bits(key ^ index))
}

/// SplitMix64's step: a bijection that spreads each input bit over the whole word.
#[inline]
pub(crate) fn mix_bits(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::Rng;

    use super::*;

    #[test]
    fn seed_purpose_and_index_each_change_the_stream() {
        let mut first_values = BTreeSet::new();
        for seed in 0..20 {
            for purpose in ["fading", "traffic", "router"] {
                first_values
                    .extend((0..20).map(|index| create_stream(seed, purpose, index).next_u64()));
            }
        }
        assert_eq!(first_values.len(), 20 * 3 * 20);
    }
}

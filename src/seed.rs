//! Digests and random numbers that are the same on every machine and in every release.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// SHA-256 of the parts. Each is preceded by its length, so no two lists share a digest.
pub fn digest(parts: &[&str]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// A number that depends only on the seed and the parts.
pub fn number(seed: u64, parts: &[&str]) -> u64 {
    let seed = seed.to_string();
    let bytes = digest(&[&[seed.as_str()], parts].concat());
    bytes[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// A generator that depends only on the seed and the parts.
pub fn rng(seed: u64, parts: &[&str]) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(number(seed, parts))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_border_between_parts_matters() {
        assert_ne!(digest(&["ab", "c"]), digest(&["a", "bc"]));
        assert_ne!(number(1, &["x"]), number(2, &["x"]));
    }
}

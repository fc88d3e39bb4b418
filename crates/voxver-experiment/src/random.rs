//! Seeded randomness.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// A generator for one purpose, so that sampling more for one never changes another.
pub(crate) fn create_rng(seed: u64, purpose: &str) -> ChaCha8Rng {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&seed.to_le_bytes()).update(purpose.as_bytes());
    ChaCha8Rng::from_seed(hasher.finalize().into())
}

//! The global speaker model: what the enrolled speakers have in common, such as a channel.

use std::iter::zip;

use fearless_simd::{Level, dispatch};
use serde::{Deserialize, Serialize};

use super::embedding::Embedding;

/// The sum of some speakers' embeddings. It is in fixed point, so that a removal is exact.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct GlobalModel {
    /// Empty while there are no speakers.
    pub(crate) sum: Vec<i64>,
    pub(crate) speaker_count: usize,
}

impl GlobalModel {
    /// The fixed-point value of 1. No element of a unit vector is larger, so 2²³ of them fit.
    const ONE: f64 = (1_u64 << 40) as f64;

    pub(super) fn add(&mut self, speaker: &Embedding) {
        self.sum.resize(speaker.vector.len(), 0);
        self.accumulate(speaker, Self::ONE);
        self.speaker_count += 1;
    }

    /// `speaker` must have been added.
    pub(super) fn remove(&mut self, speaker: &Embedding) {
        self.accumulate(speaker, -Self::ONE);
        self.speaker_count -= 1;
        if self.speaker_count == 0 {
            self.sum = Vec::new();
        }
    }

    fn accumulate(&mut self, speaker: &Embedding, scale: f64) {
        for (sum, &x) in zip(&mut self.sum, &speaker.vector) {
            *sum = sum.wrapping_add((f64::from(x) * scale) as i64);
        }
    }

    /// The sum of the speakers' cosines with `probe`.
    pub(super) fn sum_cosines(&self, probe: &Embedding) -> f64 {
        // Independent accumulators, so that the additions vectorise.
        let mut totals = [0.0; 16];
        let vector = probe.vector.as_slice().expect("an embedding is contiguous");
        dispatch!(Level::new(), _ => for (sums, values) in zip(self.sum.chunks(16), vector.chunks(16)) {
            for (total, (&sum, &x)) in zip(&mut totals, zip(sums, values)) {
                *total += sum as f64 * f64::from(x);
            }
        });
        totals.iter().sum::<f64>() / Self::ONE
    }
}

//! The vectors that are compared.

use std::iter::zip;

use fearless_simd::{Level, dispatch};
use ndarray::Array1;

use super::statistics::BaumWelchStatistics;
use crate::error::Error;
use crate::gmm::{SessionSubspace, dot};
use crate::instance_id::InstanceId;

/// A supervector, ready to be compared.
#[derive(Clone, Debug)]
pub(super) struct Embedding {
    /// Centred on the cohort's mean, at length 1.
    pub(super) vector: Array1<f32>,
    /// The standard deviation of its cosines with non-targets.
    pub(super) cohort_std: f64,
    /// The squared Hellinger distance of its occupancies from the UBMs' weights, from 0 to 1.
    pub(super) ubm_divergence: f64,
    /// The vector's sign bits, by which competitors are shortlisted.
    pub(super) signs: Vec<u8>,
    pub(super) speech_seconds: f64,
    /// Keys the cosines that probes cache.
    pub(super) id: InstanceId,
}

impl Embedding {
    pub(super) fn new(
        vector: Array1<f32>,
        cohort_std: f64,
        ubm_divergence: f64,
        speech_seconds: f64,
    ) -> Self {
        // Stores keep this bit order: 64 signs to a little-endian word, the first one highest.
        let pack_signs =
            |values: &[f32]| values.iter().fold(0, |word, &x| word << 1 | u64::from(x < 0.0));
        let words = vector.as_slice().unwrap_or_default().chunks(64).map(pack_signs);
        let signs = words.flat_map(u64::to_le_bytes).collect();
        Self { vector, cohort_std, ubm_divergence, signs, speech_seconds, id: InstanceId::new() }
    }
}

/// How many of two embeddings' sign bits differ.
pub(super) fn compute_hamming_distance(left: &[u8], right: &[u8]) -> u32 {
    let words = zip(left.as_chunks().0, right.as_chunks().0);
    // The baseline instruction set has no population count.
    dispatch!(Level::new(), _ => words
        .map(|(&left, &right)| (u64::from_le_bytes(left) ^ u64::from_le_bytes(right)).count_ones())
        .sum())
}

/// For each item of `batch`, every stream's MAP offsets, concatenated at equal lengths, so that the
/// cosine of two supervectors is the mean of the streams' cosines. Without a `relevance`, the
/// first-order statistics are used instead.
///
/// Session compensation reads megabytes of the model, so it takes a batch. No item affects
/// another's result.
pub(super) fn compute_supervectors(
    batch: &[&BaumWelchStatistics],
    sessions: Option<&[SessionSubspace]>,
    relevance: Option<f64>,
) -> Result<Vec<Array1<f32>>, Error> {
    let Some(first) = batch.first() else { return Ok(Vec::new()) };
    let dimension = first.streams.iter().map(|stream| stream.first_order().len()).sum();
    let mut vectors: Vec<_> = batch.iter().map(|_| Vec::with_capacity(dimension)).collect();
    for stream in 0..first.streams.len() {
        let raw: Vec<_> = batch.iter().map(|statistics| &statistics.streams[stream]).collect();
        let compensated_statistics =
            sessions.map(|sessions| sessions[stream].compensate_all(&raw)).transpose()?;
        let statistics = compensated_statistics
            .as_ref()
            .map_or(raw, |compensated_statistics| compensated_statistics.iter().collect());
        for (vector, statistics) in zip(&mut vectors, statistics) {
            let offsets = match relevance {
                Some(relevance) => statistics.offsets(relevance)?,
                None => statistics.first_order().to_owned(),
            };
            vector.append(&mut normalise_length(offsets.into_flat()).into_raw_vec_and_offset().0);
        }
    }
    Ok(vectors.into_iter().map(|vector| normalise_length(vector.into())).collect())
}

/// The vector at length 1, unless it is zero.
pub(super) fn normalise_length(vector: Array1<f32>) -> Array1<f32> {
    let length = dot(vector.view(), vector.view()).sqrt();
    vector * length.max(f32::MIN_POSITIVE).recip()
}

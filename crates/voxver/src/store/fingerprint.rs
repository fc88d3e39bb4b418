//! An acoustic fingerprint that finds excerpts of a recording, at any gain and through codecs
//! (after Haitsma and Kalker 2002).
//!
//! A bit is the sign of a difference across both frequency and time, between frames of a quarter of
//! a second. It keeps no level and no spectral envelope, so no speech can be rebuilt from it.

use std::iter::zip;

use fearless_simd::{Level, dispatch};
use ndarray::ArrayView1;

use crate::dsp::{self, FrontEnd, Kind};

/// A recording is kept at one frame in this many, and searched for at every phase.
const PHASE_COUNT: usize = 4;
const STEP_MS: f64 = 16.0;
/// With its frames, a block lasts just under 2 s.
const BLOCK_LEN: usize = 26;
const BLOCK_STEP: usize = BLOCK_LEN / 4;
/// A longer recording is searched for by a sample of its blocks, so that the time is linear.
const MAX_BLOCK_COUNT: usize = 128;

/// Bits count only where a codec or a background leaves them alone: within 30 dB of the loud bands,
/// and from differences of 2 dB or more. Both are in nepers of power.
const RELIABLE_RANGE: f32 = 6.9;
const MIN_DIFFERENCE: f32 = 0.46;
const LOUD_PERCENTILE: usize = 99;
/// With fewer reliable bits, or in fewer words, a block is a syllable that a speaker can repeat.
const MIN_RELIABLE_BITS: u32 = 150;
const MIN_RELIABLE_WORDS: usize = 10;

/// One frame's bits, and which of them are reliable.
#[derive(Clone, Copy)]
struct Word {
    bits: u64,
    mask: u64,
}

/// The words at each phase, from one position in a recording.
struct Block {
    /// In the kept words.
    position: usize,
    phases: [Vec<Word>; PHASE_COUNT],
}

/// What is kept of a recording, and what it is searched for by.
#[derive(Default)]
pub(super) struct Fingerprint {
    words: Vec<u64>,
    blocks: Vec<Block>,
    /// One block in 2 to this power is sampled.
    decimation: u32,
    block_count: usize,
}

impl Fingerprint {
    /// Appends a segment at 16 kHz.
    pub(super) fn add_segment(&mut self, samples: &[f32]) -> Result<(), dsp::Error> {
        let words = compute_words(samples)?;
        let (offset, word_count) = (self.words.len(), words.len() / PHASE_COUNT);
        self.words.extend(words.iter().step_by(PHASE_COUNT).map(|word| word.bits));
        let last_start = word_count.saturating_sub(BLOCK_LEN);
        for start in (0..last_start).step_by(BLOCK_STEP).chain([last_start]) {
            let phases = std::array::from_fn(|phase| {
                let words = words.iter().skip(start * PHASE_COUNT + phase).step_by(PHASE_COUNT);
                words.take(BLOCK_LEN.min(word_count)).copied().collect::<Vec<_>>()
            });
            let reliable_word_count =
                phases[0].iter().filter(|word| word.mask.count_ones() >= 4).count();
            if reliable_word_count >= MIN_RELIABLE_WORDS
                && count_reliable_bits(&phases[0]) >= MIN_RELIABLE_BITS
            {
                self.add_block(Block { position: offset + start, phases });
            }
        }
        Ok(())
    }

    /// The kept words, little-endian.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Whether any 2 s of the recording are in one of `known`, which are [bytes](Self::to_bytes).
    pub(super) fn has_known_audio(&self, known: &[Vec<u8>], max_distance: f64) -> bool {
        let known = decode_words(known);
        self.blocks.iter().any(|block| block.occurs_in(&known, max_distance))
    }

    /// The fraction of the recording that is in one of `known`, or that repeats an earlier part.
    pub(super) fn measure_repetition(&self, known: &[Vec<u8>], max_distance: f64) -> f64 {
        let known = decode_words(known);
        let is_repeated = |block: &&Block| {
            // It may overlap its first occurrence, as in a loop that is shorter than a block.
            let earlier_len = (block.position + block.phases[0].len()).saturating_sub(BLOCK_STEP);
            block.occurs_in(&known, max_distance)
                || block.occurs_in(&self.words[..earlier_len], max_distance)
        };
        self.blocks.iter().filter(is_repeated).count() as f64 / self.blocks.len().max(1) as f64
    }

    fn add_block(&mut self, block: Block) {
        if self.block_count.is_multiple_of(1 << self.decimation) {
            self.blocks.push(block);
        }
        self.block_count += 1;
        if self.blocks.len() > MAX_BLOCK_COUNT {
            self.blocks = std::mem::take(&mut self.blocks).into_iter().step_by(2).collect();
            self.decimation += 1;
        }
    }
}

impl Block {
    fn occurs_in(&self, known: &[u64], max_distance: f64) -> bool {
        // The baseline instruction set has no population count.
        dispatch!(Level::new(), _ => {
            for words in &self.phases {
                let max_error_count = (max_distance * f64::from(count_reliable_bits(words))) as u32;
                for candidate in known.windows(words.len()) {
                    let mut error_count = 0;
                    for (word, other) in zip(words, candidate) {
                        error_count += ((word.bits ^ other) & word.mask).count_ones();
                    }
                    if error_count < max_error_count {
                        return true;
                    }
                }
            }
            false
        })
    }
}

fn compute_words(samples: &[f32]) -> Result<Vec<Word>, dsp::Error> {
    let front_end = FrontEnd {
        // Long frames and narrow bands resolve the harmonics, which no speaker repeats exactly.
        frame_ms: 256.0,
        step_ms: STEP_MS,
        pre_emphasis: 0.0,
        bands: u64::BITS as usize + 1,
        low_hz: 250.0,
        high_hz: Some(2800.0),
        ..FrontEnd::plain(Kind::Fbank)
    };
    let levels = front_end.features(samples)?;
    let mut sorted_levels = Vec::from_iter(levels.iter().copied());
    let Some(last_index) = sorted_levels.len().checked_sub(1) else { return Ok(Vec::new()) };
    let (_, &mut loud_level, _) =
        sorted_levels.select_nth_unstable_by(last_index * LOUD_PERCENTILE / 100, f32::total_cmp);

    let compute_word = |(old, new): (ArrayView1<'_, f32>, ArrayView1<'_, f32>)| {
        (0..u64::BITS as usize).fold(Word { bits: 0, mask: 0 }, |Word { bits, mask }, band| {
            let corners = [new[band], new[band + 1], old[band], old[band + 1]];
            let difference = (corners[0] - corners[1]) - (corners[2] - corners[3]);
            let is_loud = corners.iter().any(|&level| level > loud_level - RELIABLE_RANGE);
            let is_reliable = is_loud && difference.abs() > MIN_DIFFERENCE;
            Word {
                bits: bits << 1 | u64::from(difference > 0.0),
                mask: mask << 1 | u64::from(is_reliable),
            }
        })
    };
    Ok(zip(levels.rows(), levels.rows().into_iter().skip(PHASE_COUNT)).map(compute_word).collect())
}

#[inline(always)]
fn count_reliable_bits(words: &[Word]) -> u32 {
    words.iter().map(|word| word.mask.count_ones()).sum()
}

/// The recordings' words, with a few empty ones around each, so that a block may overhang its ends.
fn decode_words(fingerprints: &[Vec<u8>]) -> Vec<u64> {
    let words = fingerprints.iter().flat_map(|bytes| {
        let words = bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        [0; 2].into_iter().chain(words).chain([0; 2])
    });
    words.collect()
}

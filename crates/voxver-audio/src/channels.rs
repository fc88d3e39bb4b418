//! Selects the channel that represents a recording, during decoding.
//!
//! Channels are never averaged. That would cancel a pair in opposite phase, comb-filter a pair of
//! spaced microphones, and mix two speakers.

use crate::ErrorKind;
use crate::validation::check_finite;

/// The level is measured in blocks of 100 ms: shorter than a syllable, and much longer than the
/// delay between two microphones in a room.
const BLOCKS_PER_SECOND: u32 = 10;

/// With fewer blocks, the envelopes are too short to compare.
const MIN_BLOCKS: usize = 5;

/// The minimum correlation, of waveforms or of envelopes, between channels with the same source.
const MIN_CORRELATION: f64 = 0.8;

/// Compares channels while their samples arrive.
pub(crate) struct ChannelComparison {
    rate: u32,
    /// The samples of each channel that do not fill a block yet.
    pending_samples: Vec<Vec<f32>>,
    /// The number of samples measured per channel.
    measured_len: u64,
    /// The standard deviation of each channel in each block, which ignores a DC offset.
    envelopes: Vec<Vec<f32>>,
    /// Of the waveforms of channels `a` and `b` at `[a][b]`, where `b <= a`.
    moments: Vec<Vec<Moments>>,
}

impl ChannelComparison {
    pub(crate) fn new(channel_count: usize, rate: u32) -> Self {
        Self {
            rate,
            pending_samples: vec![Vec::new(); channel_count],
            measured_len: 0,
            envelopes: vec![Vec::new(); channel_count],
            moments: (1..=channel_count).map(|len| vec![Moments::default(); len]).collect(),
        }
    }

    /// Appends the next samples of each channel. All have the same length.
    pub(crate) fn push(&mut self, channels: &[Vec<f32>]) -> Result<(), ErrorKind> {
        let mut start = 0;
        while start < channels[0].len() {
            let end =
                channels[0].len().min(start + self.block_len() - self.pending_samples[0].len());
            for (pending_samples, samples) in self.pending_samples.iter_mut().zip(channels) {
                pending_samples.extend_from_slice(&samples[start..end]);
            }
            if self.pending_samples[0].len() == self.block_len() {
                self.measure_pending()?;
            }
            start = end;
        }
        Ok(())
    }

    /// The index of the channel that is loudest so far.
    pub(crate) fn find_loudest(&self) -> usize {
        find_loudest_profile(&self.compute_profiles())
    }

    /// Returns the index of the loudest channel, or an error if another has a different source.
    pub(crate) fn finish(mut self) -> Result<usize, ErrorKind> {
        self.measure_pending()?;
        let profiles = self.compute_profiles();
        let index = find_loudest_profile(&profiles);
        let loudest_profile = &profiles[index];
        // Two microphones on one speaker differ in waveform, but have correlated envelopes. The
        // waveform decides for stationary sounds, whose envelope is constant.
        let is_correlated = |channel: usize| {
            Moments::from_series(profiles[channel].envelope, loudest_profile.envelope)
                .compute_correlation()
                >= MIN_CORRELATION
                || self.moments[channel.max(index)][channel.min(index)].compute_correlation().abs()
                    >= MIN_CORRELATION
        };
        let is_redundant = |channel: usize| {
            profiles[channel].is_inactive_relative_to(loudest_profile) || is_correlated(channel)
        };
        if loudest_profile.envelope.len() >= MIN_BLOCKS && !(0..profiles.len()).all(is_redundant) {
            return Err(ErrorKind::ChannelNeeded { channels: profiles.len() });
        }
        Ok(index)
    }

    fn block_len(&self) -> usize {
        (self.rate / BLOCKS_PER_SECOND) as usize
    }

    fn measure_pending(&mut self) -> Result<(), ErrorKind> {
        let len = self.pending_samples[0].len();
        // A final partial block is ignored, unless it is the only one.
        let is_block = len == self.block_len() || (self.measured_len == 0 && len > 0);
        for (row, samples) in self.pending_samples.iter().enumerate() {
            check_finite(samples, self.measured_len, self.rate)?;
            for column in 0..=row {
                let block = Moments::from_series(samples, &self.pending_samples[column]);
                self.moments[row][column].add(&block);
                if row == column && is_block {
                    self.envelopes[row].push(block.compute_covariances()[0].sqrt() as f32);
                }
            }
        }
        self.pending_samples.iter_mut().for_each(Vec::clear);
        self.measured_len += len as u64;
        Ok(())
    }

    fn compute_profiles(&self) -> Vec<LevelProfile<'_>> {
        self.envelopes.iter().map(|envelope| LevelProfile::new(envelope)).collect()
    }
}

/// The index of the loudest profile; the first in a tie.
fn find_loudest_profile(profiles: &[LevelProfile<'_>]) -> usize {
    let select_louder = |best_index: usize, next_index: usize| {
        if profiles[next_index].high_level > profiles[best_index].high_level {
            next_index
        } else {
            best_index
        }
    };
    (1..profiles.len()).fold(0, select_louder)
}

/// A channel's level statistics.
struct LevelProfile<'a> {
    envelope: &'a [f32],
    /// The envelope's 99th percentile, which a click in a long recording does not move.
    high_level: f32,
    /// The envelope's 10th percentile.
    low_level: f32,
}

impl<'a> LevelProfile<'a> {
    fn new(envelope: &'a [f32]) -> Self {
        let mut sorted_levels = envelope.to_vec();
        sorted_levels.sort_by(f32::total_cmp);
        let get_percentile = |percent| {
            sorted_levels.get(sorted_levels.len() * percent / 100).copied().unwrap_or(0.0)
        };
        Self { envelope, high_level: get_percentile(99), low_level: get_percentile(10) }
    }

    /// Whether this is an unused input: 30 dB below `loudest_profile`, or 10 dB below and stationary, like
    /// noise or hum.
    fn is_inactive_relative_to(&self, loudest_profile: &Self) -> bool {
        let is_below = |decibels: f32| {
            self.high_level <= loudest_profile.high_level * 10f32.powf(-decibels / 20.0)
        };
        is_below(30.0) || (is_below(10.0) && self.high_level < 2.0 * self.low_level)
    }
}

/// Of two series `a` and `b`: the sums of `a`, `b`, `a²`, `b²` and `ab`.
#[derive(Clone, Default)]
struct Moments {
    sums: [f64; 5],
    count: usize,
}

impl Moments {
    fn from_series(a: &[f32], b: &[f32]) -> Self {
        let mut sums = [0.0; 5];
        for (&a, &b) in a.iter().zip(b) {
            let (a, b) = (f64::from(a), f64::from(b));
            for (sum, term) in sums.iter_mut().zip([a, b, a * a, b * b, a * b]) {
                *sum += term;
            }
        }
        Self { sums, count: a.len() }
    }

    fn add(&mut self, other: &Self) {
        self.sums.iter_mut().zip(other.sums).for_each(|(sum, other_sum)| *sum += other_sum);
        self.count += other.count;
    }

    /// The variance of `a`, the variance of `b`, and their covariance.
    fn compute_covariances(&self) -> [f64; 3] {
        let [mean_a, mean_b, aa, bb, ab] = self.sums.map(|sum| sum / self.count as f64);
        [(aa - mean_a * mean_a).max(0.0), (bb - mean_b * mean_b).max(0.0), ab - mean_a * mean_b]
    }

    /// Pearson's correlation; 0 if either series is constant.
    fn compute_correlation(&self) -> f64 {
        let [aa, bb, ab] = self.compute_covariances();
        ab / (aa * bb).sqrt().max(f64::MIN_POSITIVE)
    }
}

//! Sample-rate conversion of one channel, block by block.

use std::fmt;

use rubato::audioadapter_buffers::direct::SequentialSlice;
use rubato::{Fft, FixedSync, Resampler as _};

use crate::{Error, ErrorKind, validation};

/// The shortest anti-aliasing filter, in samples at the lower rate. It keeps the response flat
/// to 94% of that rate's Nyquist frequency.
const FILTER_LEN: usize = 512;

/// The number of samples at `output_rate` Hz that span `len` samples at `input_rate` Hz.
pub(crate) fn resampled_len(len: u64, input_rate: u32, output_rate: u32) -> u64 {
    len.saturating_mul(output_rate.into()).div_ceil(input_rate.into())
}

/// Converts mono samples to another sample rate, block by block.
///
/// The output equals that of [`Audio::resampled`](crate::Audio::resampled) however the input is
/// split: sample `n` is the signal at `n / output_rate` seconds. Between the common rates, a sample
/// is returned at most 0.2 s after its time.
///
/// ```
/// let mut resampler = voxver_audio::Resampler::new(48_000, 16_000)?;
/// let mut output = Vec::new();
/// for block in [[0.0; 960]; 50] {
///     resampler.push(&block, &mut output);
/// }
/// resampler.finish(&mut output);
/// assert_eq!(output.len(), 16_000);
/// # Ok::<(), voxver_audio::Error>(())
/// ```
pub struct Resampler {
    input_rate: u32,
    output_rate: u32,
    /// Absent when the rates are equal.
    filter: Option<Filter>,
    /// Input that does not fill a block yet.
    pending_samples: Vec<f32>,
    input_count: u64,
}

impl Resampler {
    /// A resampler from `input_rate` Hz to `output_rate` Hz. With equal rates it copies its input.
    ///
    /// # Errors
    ///
    /// A rate is outside [`SAMPLE_RATES`](crate::limits::SAMPLE_RATES).
    pub fn new(input_rate: u32, output_rate: u32) -> Result<Self, Error> {
        Ok(Self::try_new(input_rate, output_rate)?)
    }

    pub(crate) fn try_new(input_rate: u32, output_rate: u32) -> Result<Self, ErrorKind> {
        validation::check_sample_rate(input_rate)?;
        validation::check_sample_rate(output_rate)?;
        let filter = (input_rate != output_rate)
            .then(|| Filter::new(input_rate as usize, output_rate as usize));
        Ok(Self { input_rate, output_rate, filter, pending_samples: Vec::new(), input_count: 0 })
    }

    /// Accepts the next `samples`, and appends to `output` the samples that they complete.
    pub fn push(&mut self, mut samples: &[f32], output: &mut Vec<f32>) {
        self.input_count += samples.len() as u64;
        let Some(filter) = &mut self.filter else { return output.extend_from_slice(samples) };
        let block_len = filter.fft.fft_size_in();
        while let Some((head, remaining_samples)) =
            samples.split_at_checked(block_len - self.pending_samples.len())
        {
            let block_samples = if self.pending_samples.is_empty() {
                head
            } else {
                self.pending_samples.extend_from_slice(head);
                &self.pending_samples
            };
            output.extend_from_slice(filter.convert_block(block_samples));
            self.pending_samples.clear();
            samples = remaining_samples;
        }
        self.pending_samples.extend_from_slice(samples);
    }

    /// Ends the input, and appends the remaining samples to `output`.
    pub fn finish(mut self, output: &mut Vec<f32>) {
        let Some(filter) = &mut self.filter else { return };
        let len = resampled_len(self.input_count, self.input_rate, self.output_rate) as usize;
        while let missing_count @ 1.. = len.saturating_sub(filter.output_count) {
            self.pending_samples.resize(filter.fft.fft_size_in(), 0.0);
            output.extend(filter.convert_block(&self.pending_samples).iter().take(missing_count));
            self.pending_samples.clear();
        }
    }
}

impl fmt::Debug for Resampler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Resampler");
        fields
            .field("input_rate", &self.input_rate)
            .field("output_rate", &self.output_rate)
            .finish_non_exhaustive()
    }
}

/// Converts whole blocks, without delay.
struct Filter {
    fft: Fft<f32>,
    output_block: Vec<f32>,
    output_count: usize,
}

impl Filter {
    fn new(input_rate: usize, output_rate: usize) -> Self {
        // A block is a whole number of the two sample grids' common period. The delay is half a
        // block, so an even number makes it whole samples at both rates; a power of two keeps the
        // FFTs fast.
        let periods_per_second = num_integer::gcd(input_rate, output_rate);
        let shorter_period = input_rate.min(output_rate) / periods_per_second;
        let period_count = FILTER_LEN.div_ceil(shorter_period).next_power_of_two().max(2);
        let block_len = period_count * (input_rate / periods_per_second);
        let fft = Fft::new(input_rate, output_rate, block_len, 1, FixedSync::Both);
        let fft = fft.expect("the rates and the block are positive");
        Self { output_block: vec![0.0; fft.fft_size_out()], fft, output_count: 0 }
    }

    /// Converts one `block`, and returns the output that it completes.
    fn convert_block(&mut self, block: &[f32]) -> &[f32] {
        const SIZE_INVARIANT: &str = "both buffers have the filter's block size";
        let len = self.output_block.len();
        // For one channel the layouts are the same, but this one is copied whole and not by the
        // sample.
        let source = SequentialSlice::new(block, 1, block.len()).expect(SIZE_INVARIANT);
        let mut target =
            SequentialSlice::new_mut(&mut self.output_block, 1, len).expect(SIZE_INVARIANT);
        self.fft.process_into_buffer(&source, &mut target, None).expect(SIZE_INVARIANT);
        let delay = if self.output_count == 0 { self.fft.output_delay() } else { 0 };
        self.output_count += len - delay;
        &self.output_block[delay..]
    }
}

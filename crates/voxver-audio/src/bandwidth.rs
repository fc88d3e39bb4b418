//! The band that a recording occupies, from its long-term spectrum.

use std::f32::consts::PI;
use std::iter::zip;

use rustfft::FftPlanner;
use rustfft::num_complex::Complex32;

/// Frames of 32 ms resolve about 30 Hz.
const FRAME_SECONDS: f64 = 0.032;

/// Enough frames for a steady spectrum. A longer recording is sampled evenly.
const MAX_FRAMES: usize = 2_000;

/// Bins on each side that a level is averaged over, to smooth out the harmonics of a voice.
const SMOOTHING_BINS: usize = 4;

/// The drop that marks a low-pass cutoff. Across 4 kHz, wideband speech falls by less and telephone
/// speech by more. The level relative to the peak does not discriminate them: a voice with a steep
/// spectral tilt is as far below its peak there as a noisy telephone channel.
const CUTOFF_DROP_DB: f32 = 25.0;

/// Below this frequency, the formants of a back vowel cause similar drops.
const MIN_CUTOFF_HZ: f32 = 3_000.0;

/// A bin this far below the peak is empty, even without a cutoff.
const NOISE_FLOOR_DB: f32 = 75.0;

/// The band starts at the first bin within this distance of the peak.
const LOWER_EDGE_DB: f32 = 30.0;

/// A range of frequencies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Band {
    /// The lower edge, in Hz.
    pub low: f32,
    /// The upper edge, in Hz.
    pub high: f32,
}

impl Band {
    /// Whether the band is that of a telephone channel: up to 4 kHz, plus the transition band of a
    /// resampler.
    pub fn is_narrowband(&self) -> bool {
        self.high < 5_000.0
    }
}

pub(crate) fn estimate_band(samples: &[f32], rate: u32) -> Option<Band> {
    let frame_len = (FRAME_SECONDS * f64::from(rate) / 2.0) as usize * 2;
    let spectrum = compute_long_term_spectrum(samples, frame_len);
    let peak = spectrum.iter().copied().fold(0.0, f64::max);
    if !peak.is_normal() {
        return None;
    }
    let to_decibels = |power: &f64| 10.0 * (power / peak).max(1e-20).log10() as f32;
    let levels: Vec<f32> = spectrum.iter().map(to_decibels).collect();
    let bin_width = rate as f32 / frame_len as f32;
    let low = levels.iter().position(|&level| level > -LOWER_EDGE_DB)?;
    let high = find_upper_edge(&levels, (MIN_CUTOFF_HZ / bin_width) as usize).max(low);
    Some(Band { low: low as f32 * bin_width, high: high as f32 * bin_width })
}

/// Returns the first bin past a cutoff, or else the last non-empty bin.
fn find_upper_edge(levels: &[f32], min_cutoff_bin: usize) -> usize {
    let last_bin = levels.len() - 1;
    let get_smoothing_range =
        |bin: usize| bin.saturating_sub(SMOOTHING_BINS)..=last_bin.min(bin + SMOOTHING_BINS);
    let mut suffix_max: Vec<f32> =
        (0..=last_bin).map(|bin| compute_mean(&levels[get_smoothing_range(bin)])).collect();
    for bin in (0..last_bin).rev() {
        suffix_max[bin] = suffix_max[bin].max(suffix_max[bin + 1]);
    }
    // The gap between the reference range and the bin allows for a filter's transition band.
    let is_past_cutoff = |&bin: &usize| {
        suffix_max[bin] < compute_mean(&levels[bin / 2..bin * 3 / 4]) - CUTOFF_DROP_DB
    };
    let end = levels.iter().rposition(|&level| level > -NOISE_FLOOR_DB).unwrap_or(last_bin);
    (min_cutoff_bin..end).find(is_past_cutoff).unwrap_or(end)
}

fn compute_mean(values: &[f32]) -> f32 {
    // Independent partial sums hide the addition latency.
    let (chunks, remainder) = values.as_chunks::<16>();
    let add_chunk =
        |sums: [f32; 16], chunk: &[f32; 16]| std::array::from_fn(|i| sums[i] + chunk[i]);
    chunks.iter().fold([0.0; 16], add_chunk).iter().chain(remainder).sum::<f32>()
        / values.len() as f32
}

/// Power per frequency bin, summed over frames (Welch's method). The window is Hann's squared,
/// which leaks less across a band's edge.
fn compute_long_term_spectrum(samples: &[f32], frame_len: usize) -> Vec<f64> {
    let fft = FftPlanner::new().plan_fft_forward(frame_len);
    let window: Vec<f32> =
        (0..frame_len).map(|n| (PI * n as f32 / frame_len as f32).sin().powi(4)).collect();
    let mut bins = vec![Complex32::ZERO; frame_len];
    let mut scratch = vec![Complex32::ZERO; fft.get_inplace_scratch_len()];
    let (mut spectrum, silence) = (vec![0.0; frame_len], vec![0.0; frame_len]);
    let hop = frame_len.max(samples.len() / MAX_FRAMES);
    let mut frames = samples.windows(frame_len).step_by(hop);
    // One transform takes two frames, as its real and imaginary parts. Their power at a frequency
    // is then shared between its bin and that bin's mirror image.
    while let Some(real_frame) = frames.next() {
        let imaginary_frame = frames.next().unwrap_or(&silence);
        let offset = Complex32::new(compute_mean(real_frame), compute_mean(imaginary_frame));
        for ((bin, weight), (&re, &im)) in
            zip(&mut bins, &window).zip(zip(real_frame, imaginary_frame))
        {
            *bin = (Complex32::new(re, im) - offset) * weight;
        }
        fft.process_with_scratch(&mut bins, &mut scratch);
        for (power, bin) in spectrum.iter_mut().zip(&bins) {
            *power += f64::from(bin.norm_sqr());
        }
    }
    let one_sided_power =
        |bin: usize| spectrum[bin].midpoint(spectrum[(frame_len - bin) % frame_len]);
    (0..=frame_len / 2).map(one_sided_power).collect()
}

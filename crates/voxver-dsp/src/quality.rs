//! Blind estimates of a recording's noise, reverberation, bandwidth and pitch.

use ndarray::{Array2, ArrayView1, Axis, s};

use crate::error::Error;
use crate::framing::Window;
use crate::front_end::{FrontEnd, Kind};
use crate::mel::{hz_to_mel, mel_to_hz};
use crate::periodicity::{MAX_TONE_HZ, PeriodicityEstimator, WINDOW_SECONDS};
use crate::spectrum::{SpectrumAnalyser, compute_moments};

const LOW_HZ: f64 = 100.0;
const HIGH_HZ: f64 = 3800.0;
const BAND_COUNT: usize = 39;
/// Noise and decay are measured in groups of bands, whose levels fluctuate less.
const BANDS_PER_GROUP: usize = 3;
/// Four times the span of a decay.
const MIN_FRAME_COUNT: usize = 4 * DECAY_FRAMES;

/// The quantile of a band's power that stands for its noise. Speech leaves every band empty that
/// often.
const NOISE_QUANTILE: f64 = 0.05;
/// How far that quantile lies below the mean of steady noise.
const NOISE_BIAS_DB: f64 = 3.0;
const MAX_SNR_DB: f64 = 60.0;

/// A decay is the fall in level over this many frames, from at least this far above the noise.
const DECAY_FRAMES: usize = 6;
const MIN_DECAY_START_DB: f64 = 15.0;
/// No sound decays faster than its room, so the steep decays measure the room.
const DECAY_QUANTILE: f64 = 0.9;
/// Dry speech seems to have this RT60, and a room adds a third of its own.
const DRY_SECONDS: f64 = 0.15;
const RT60_PER_SECOND: f64 = 3.0;

/// Speech is within this distance of its spectral peak up to the top of the telephone band.
const EMPTY_BAND_DB: f64 = 50.0;
/// Rumble and hum below this band do not count as the peak.
const FIRST_PEAK_BAND: usize = 4;

/// The pitch is that of the louder half of the frames, of at most this many.
const MAX_PITCH_FRAME_COUNT: usize = 400;
const MIN_VOICING: f32 = 0.5;
/// Above the median, since a period is sometimes detected at a multiple of itself.
const PITCH_QUANTILE: f64 = 0.6;

/// What the telephone band of a recording of speech shows of its acoustics. No measure depends on
/// the level.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct SignalQuality {
    /// The ratio of the mean power to the steady background, in dB: at most 60. Hum and sustained
    /// music count as background.
    pub snr_db: f64,
    /// A rough estimate of the RT60, from how fast sounds decay. Noise raises it.
    pub reverberation_seconds: f64,
    /// The frequency in Hz above which the spectrum is empty, if that is within the telephone band.
    pub cutoff_hz: Option<f64>,
    /// The typical fundamental frequency, from 70 to 400 Hz, if any of the sound is voiced.
    pub pitch_hz: Option<f64>,
}

impl SignalQuality {
    /// The quality of `samples` at `sample_rate`, or `None` if they have under a quarter of a
    /// second of sound.
    ///
    /// # Errors
    ///
    /// Same as [`FrontEnd::features`]. The rate must be at least 8 kHz.
    pub fn measure(samples: &[f32], sample_rate: u32) -> Result<Option<Self>, Error> {
        let front_end = FrontEnd {
            sample_rate,
            pre_emphasis: 0.0,
            bands: BAND_COUNT,
            low_hz: LOW_HZ,
            high_hz: Some(HIGH_HZ),
            ..FrontEnd::plain(Kind::Fbank)
        };
        let log_powers = front_end.features(samples)?;
        // Digital silence is no evidence of the noise, and has the same floor in every band.
        let has_sound = |frame: &ArrayView1<'_, f32>| frame.iter().any(|&value| value != frame[0]);
        let frames = log_powers.rows().into_iter().filter(has_sound);
        let powers = Vec::from_iter(frames.flatten().map(|&value| f64::from(value).exp()));
        let frame_count = powers.len() / BAND_COUNT;
        if frame_count < MIN_FRAME_COUNT {
            return Ok(None);
        }
        let powers =
            Array2::from_shape_vec((frame_count, BAND_COUNT), powers).expect("rows are whole");

        let (mut noise_power, mut decay_ratios) = (0.0, Vec::new());
        for bands in powers.axis_chunks_iter(Axis(1), BANDS_PER_GROUP) {
            let levels = bands.sum_axis(Axis(1));
            let noise = find_quantile(levels.to_vec(), NOISE_QUANTILE).expect("there are frames");
            let min_start = noise * 10_f64.powf(MIN_DECAY_START_DB / 10.0);
            let spans = levels.iter().zip(levels.slice(s![DECAY_FRAMES..]));
            decay_ratios.extend(
                spans.filter(|&(&start, _)| start > min_start).map(|(start, end)| start / end),
            );
            noise_power += noise;
        }
        let decay_seconds = DECAY_FRAMES as f64 * front_end.step_ms / 1000.0;
        let estimate_rt60 = |ratio: f64| {
            let apparent_seconds = 60.0 * decay_seconds / convert_to_db(ratio).max(1.0);
            RT60_PER_SECOND * (apparent_seconds - DRY_SECONDS).max(0.0)
        };
        let spectrum = powers.mean_axis(Axis(0)).expect("there are frames");
        Ok(Some(Self {
            snr_db: (convert_to_db(spectrum.sum() / noise_power) - NOISE_BIAS_DB).min(MAX_SNR_DB),
            reverberation_seconds: find_quantile(decay_ratios, DECAY_QUANTILE)
                .map_or(0.0, estimate_rt60),
            cutoff_hz: find_cutoff(spectrum.view()),
            pitch_hz: estimate_pitch(samples, sample_rate.into()),
        }))
    }
}

fn estimate_pitch(samples: &[f32], sample_rate: f64) -> Option<f64> {
    let mut analyser =
        SpectrumAnalyser::new(Window::Hann, WINDOW_SECONDS, sample_rate, MAX_TONE_HZ);
    let mut periodicity = PeriodicityEstimator::new(&analyser);
    let seconds = samples.len() as f64 / sample_rate;
    let frame_count = ((2.0 * seconds / WINDOW_SECONDS) as usize).min(MAX_PITCH_FRAME_COUNT);
    let mut frames = Vec::from_iter((0..frame_count).map(|index| {
        let time = (index as f64 + 0.5) * seconds / frame_count as f64;
        let range = analyser.window_range(time);
        (compute_moments(&samples[range.start..range.end.min(samples.len())]).1, time)
    }));
    frames.sort_by(|left, right| left.0.total_cmp(&right.0));
    let pitches = frames[frame_count / 2..].iter().filter_map(|&(_, time)| {
        let voicing = periodicity.estimate(analyser.compute_power(samples, time));
        (voicing >= MIN_VOICING).then(|| periodicity.estimate_period().recip().into())
    });
    find_quantile(pitches.collect(), PITCH_QUANTILE)
}

fn find_cutoff(spectrum: ArrayView1<'_, f64>) -> Option<f64> {
    let mel_step = (hz_to_mel(HIGH_HZ) - hz_to_mel(LOW_HZ)) / (BAND_COUNT + 1) as f64;
    let compute_centre_hz =
        |band: usize| mel_to_hz(hz_to_mel(LOW_HZ) + (band + 1) as f64 * mel_step);
    // A mel band's width is proportional to 700 Hz plus its centre.
    let compute_density = |band: usize| spectrum[band] / (700.0 + compute_centre_hz(band));
    let peak = (FIRST_PEAK_BAND..BAND_COUNT).map(compute_density).fold(0.0, f64::max);
    let last_band = (0..BAND_COUNT)
        .rfind(|&band| convert_to_db(peak / compute_density(band)) < EMPTY_BAND_DB)?;
    // A band still has power when only its lower slope is below the cutoff.
    (last_band + 1 < BAND_COUNT).then(|| compute_centre_hz(last_band.saturating_sub(1)))
}

fn find_quantile(mut values: Vec<f64>, quantile: f64) -> Option<f64> {
    let rank = (values.len().checked_sub(1)? as f64 * quantile).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

fn convert_to_db(power_ratio: f64) -> f64 {
    10.0 * power_ratio.log10()
}

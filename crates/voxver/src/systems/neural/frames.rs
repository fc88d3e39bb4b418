//! The network's front end: Kaldi's filter banks, of the speech frames.

use std::iter::zip;

use ndarray::{Array2, Axis};

use crate::dsp::{FrontEnd, Kind, SpeechDetector};
use crate::error::Error;

pub(super) const BIN_COUNT: usize = 80;
pub(super) const FRAME_STEP_SECONDS: f64 = 0.01;

/// 3D-Speaker gives Kaldi samples in ±1, where `voxver-dsp` takes them to the 16-bit scale. The
/// scale matters because of the floor under each bin's power.
const SAMPLE_SCALE: f32 = 1.0 / 32_768.0;
/// The RMS that the loud frames are scaled to: 20 dB below full scale.
const SPEECH_LEVEL: f64 = 0.1;
const LEVEL_FRAME_LEN: usize = 400;
const LEVEL_PERCENTILE: usize = 95;
/// Frames this far below the loud ones are pauses. They hold the channel, and not the speaker.
const SPEECH_RANGE_DB: f64 = 35.0;
const VOICING_RANGE_DB: f64 = 40.0;
/// Frames further than this from voiced speech are dropped. In noise the voicing VAD misses much of
/// the speech, and the network does better with all of it.
const MAX_VOICING_DISTANCE_FRAMES: usize = 100;

/// The frames to embed, and how much speech they hold.
pub(super) struct SpeechFrames {
    /// Each bin's mean is subtracted.
    pub(super) frames: Array2<f32>,
    /// By the voicing VAD, which takes no noise or music for speech. Without VAD, it is all frames.
    pub(super) speech_seconds: f64,
}

/// `samples` are at 16 kHz.
pub(super) fn compute_frames(samples: &[f32], uses_vad: bool) -> Result<SpeechFrames, Error> {
    let gain = if uses_vad { SPEECH_LEVEL / measure_level(samples) } else { 1.0 };
    let scale_sample = |&sample: &f32| (f64::from(sample) * gain) as f32 * SAMPLE_SCALE;
    let samples = Vec::from_iter(samples.iter().map(scale_sample));
    let mut frames =
        FrontEnd { bands: BIN_COUNT, ..FrontEnd::plain(Kind::Fbank) }.features(&samples)?;
    let mut speech_frame_count = frames.nrows();
    if uses_vad {
        let detect_speech = |speech_detector, speech_range_db| {
            let plain = FrontEnd::plain(Kind::Fbank);
            FrontEnd { bands: 1, speech_detector, speech_range_db, ..plain }.detect_speech(&samples)
        };
        let is_loud = detect_speech(SpeechDetector::Energy, SPEECH_RANGE_DB)?;
        let is_voiced = detect_speech(SpeechDetector::Voicing, VOICING_RANGE_DB)?;
        let voiced_indices = Vec::from_iter((0..is_voiced.len()).filter(|&index| is_voiced[index]));
        let is_near_voicing = |index: usize| {
            let next = voiced_indices
                .partition_point(|&voiced| voiced + MAX_VOICING_DISTANCE_FRAMES < index);
            voiced_indices
                .get(next)
                .is_some_and(|&voiced| voiced <= index + MAX_VOICING_DISTANCE_FRAMES)
        };
        let selected = zip(0.., is_loud).filter(|&(index, is_loud)| {
            is_loud && (voiced_indices.is_empty() || is_near_voicing(index))
        });
        frames = frames.select(Axis(0), &Vec::from_iter(selected.map(|(index, _)| index)));
        speech_frame_count = voiced_indices.len();
    }
    if let Some(mean) = frames.mean_axis(Axis(0)) {
        frames -= &mean;
    }
    Ok(SpeechFrames { frames, speech_seconds: speech_frame_count as f64 * FRAME_STEP_SECONDS })
}

/// The RMS of the loud frames. Digital silence does not count, and if there is nothing else it is 1.
fn measure_level(samples: &[f32]) -> f64 {
    let compute_variance = |frame: &[f32]| {
        let frame = ndarray::aview1(frame).mapv(f64::from);
        let centred = &frame - frame.sum() / frame.len() as f64;
        centred.dot(&centred) / frame.len() as f64
    };
    let variances = samples.chunks(LEVEL_FRAME_LEN).map(compute_variance);
    let mut variances = Vec::from_iter(variances.filter(|&variance| variance > 0.0));
    let Some(rank) = (variances.len() * LEVEL_PERCENTILE).div_ceil(100).checked_sub(1) else {
        return 1.0;
    };
    variances.select_nth_unstable_by(rank, f64::total_cmp).1.sqrt()
}

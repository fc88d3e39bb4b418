//! Preparing a recording for a store's checks: its fingerprint and its windows.

use std::iter::zip;

use super::error::Error;
use super::fingerprint::Fingerprint;
use super::handle::Store;
use super::recording::{Recording, RecordingChecks};
use crate::audio::Audio;
use crate::audio_input::{AudioInput, SAMPLE_RATE};
use crate::parallel::try_par_map;
use crate::pipeline::ExtractionMode;
use crate::quality::Quality;

/// A voice is checked in windows of at least this duration, or in halves of a shorter recording.
const WINDOW_SECONDS: f64 = 1.5;
/// In the telephone band, shorter ones say too little about their speaker.
const NARROWBAND_WINDOW_SECONDS: f64 = 3.0;
const MIN_WINDOW_SECONDS: f64 = 1.0;
/// A long recording gets longer windows, and then an even sample of them.
const MAX_WINDOW_SECONDS: f64 = 5.0;
const MAX_WINDOW_COUNT: usize = 24;

impl Store {
    /// It uses rayon, and so must be called outside a transaction.
    pub(super) fn analyse_recording(
        &self,
        audio: AudioInput<'_>,
        quality: Option<Quality>,
        mode: ExtractionMode,
    ) -> Result<RecordingChecks, Error> {
        let policy = &self.pipeline.policy;
        if policy.max_fingerprint_distance.is_none() && policy.second_voice.is_none() {
            return Ok(RecordingChecks::default());
        }
        let is_narrowband = quality.is_some_and(Quality::is_narrowband);
        let window_seconds = if is_narrowband { NARROWBAND_WINDOW_SECONDS } else { WINDOW_SECONDS };
        let (fingerprint, windows) = audio.fold_segments(
            |(fingerprint, windows): &mut (Fingerprint, Windows), segment| {
                if policy.max_fingerprint_distance.is_some() {
                    fingerprint.add_segment(segment.samples())?;
                }
                if policy.second_voice.is_some() {
                    windows.add_segment(segment, window_seconds)?;
                }
                Ok(())
            },
        )?;
        let windows = Vec::from_iter(windows.windows.iter().map(AudioInput::from));
        let mut windows = self.pipeline.stored.extract(&windows, mode)?;
        windows.retain(|window| window.speech_seconds >= policy.min_speech_seconds);
        Ok(RecordingChecks { fingerprint, windows })
    }

    /// Each recording, with all that an enrollment or an update needs of it.
    pub(super) fn extract_recordings(
        &self,
        inputs: &[AudioInput<'_>],
        window_mode: ExtractionMode,
    ) -> Result<Vec<Recording>, Error> {
        let samples = self.pipeline.stored.extract(inputs, ExtractionMode::Complete)?;
        try_par_map(Vec::from_iter(zip(inputs, samples)), |(&audio, sample)| {
            Ok(Recording {
                checks: self.analyse_recording(audio, sample.quality, window_mode)?,
                sample,
            })
        })
    }
}

#[derive(Default)]
struct Windows {
    windows: Vec<Audio>,
    /// Of all segments so far.
    seconds: f64,
}

impl Windows {
    /// The windows stay spread evenly over the segments, and no more than [`MAX_WINDOW_COUNT`].
    fn add_segment(&mut self, segment: &Audio, window_seconds: f64) -> Result<(), crate::Error> {
        let seconds = segment.seconds();
        self.seconds += seconds;
        let count = ((seconds / window_seconds) as usize)
            .max(2 * usize::from(seconds >= 2.0 * MIN_WINDOW_SECONDS));
        let count = count.min((MAX_WINDOW_COUNT as f64 * seconds / self.seconds).round() as usize);
        let (old_count, kept_count) =
            (self.windows.len(), self.windows.len().min(MAX_WINDOW_COUNT - count));
        let mut indices = 0..;
        self.windows.retain(|_| {
            indices.next().is_some_and(|index| index * kept_count % old_count < kept_count)
        });

        let samples = segment.samples();
        let len = (samples.len() / count.max(1))
            .min((MAX_WINDOW_SECONDS * f64::from(SAMPLE_RATE)) as usize);
        for start in (0..count).map(|index| index * samples.len() / count) {
            self.windows.push(Audio::new(samples[start..start + len].to_vec(), SAMPLE_RATE)?);
        }
        Ok(())
    }
}

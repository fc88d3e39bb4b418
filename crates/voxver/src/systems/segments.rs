//! Cutting the training speakers' recordings into segments.

use crate::audio::Audio;
use crate::audio_input::SAMPLE_RATE;
use crate::error::Error;
use crate::features::{Enrollment, Features};
use crate::parallel::try_par_map;

/// A range of a recording, which may be on disk.
#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    recording: &'a Features,
    /// In samples.
    start: usize,
    pub(super) len: usize,
    /// Among all speakers' segments. It seeds the augmentation.
    pub(super) index: u64,
}

impl Segment<'_> {
    pub(super) fn read_samples(self) -> Result<Vec<f32>, Error> {
        self.recording.read_samples(self.start..self.start + self.len)
    }

    /// Its central `max_seconds`.
    pub(super) fn crop_centre(self, max_seconds: f64) -> Self {
        let len = self.len.min((max_seconds * f64::from(SAMPLE_RATE)) as usize);
        Self { start: self.start + (self.len - len) / 2, len, ..self }
    }
}

/// About the first `max_seconds` of each speaker who has a recording that `is_usable`, in segments
/// of about `segment_seconds`.
pub(super) fn cut_segments(
    speakers: &[Enrollment],
    segment_seconds: f64,
    max_seconds: f64,
    is_usable: fn(&Audio) -> bool,
) -> Result<Vec<Vec<Segment<'_>>>, Error> {
    let mut by_speaker = try_par_map(speakers, |speaker| {
        cut_speaker(speaker, segment_seconds, max_seconds, is_usable)
    })?;
    by_speaker.retain(|segments| !segments.is_empty());
    by_speaker.iter_mut().flatten().zip(0..).for_each(|(segment, index)| segment.index = index);
    Ok(by_speaker)
}

fn cut_speaker(
    speaker: &Enrollment,
    segment_seconds: f64,
    max_seconds: f64,
    is_usable: fn(&Audio) -> bool,
) -> Result<Vec<Segment<'_>>, Error> {
    let (mut segments, mut remaining_seconds) = (Vec::new(), max_seconds);
    for recording in &speaker.samples {
        if remaining_seconds <= 0.0 {
            break;
        }
        let loaded_features = recording.load()?;
        let audio = loaded_features.audio()?;
        let sample_count = audio.samples().len();
        if sample_count == 0 || !is_usable(audio) {
            continue;
        }
        let segment_count = (audio.seconds() / segment_seconds).round().max(1.0);
        let len = (sample_count as f64 / segment_count).ceil() as usize;
        let create_segment = |start: usize| Segment {
            recording,
            start,
            len: len.min(sample_count - start),
            index: 0,
        };
        let max_count = (segment_count * remaining_seconds / audio.seconds()).ceil() as usize;
        segments.extend((0..sample_count).step_by(len).take(max_count).map(create_segment));
        remaining_seconds -= audio.seconds();
    }
    Ok(segments)
}

//! The feature pipeline: static features, deltas, VAD and CMVN.

use std::{fmt, mem};

use fearless_simd::{Level, dispatch};
use ndarray::Array2;

use crate::analysis::{StaticAnalyser, StaticFeatures};
use crate::deltas::DeltaFilter;
use crate::error::{Error, check_finite, try_reserve};
use crate::front_end::{FrontEnd, SpeechDetector};
use crate::normalisation::Normaliser;
use crate::vad::{detect_speech_by_voicing, mask_within_range};

/// The number of frames that pass through the stages together, so that they stay in the cache.
const BLOCK_FRAMES: usize = 256;

/// Streaming feature extraction. The concatenated output equals that of [`FrontEnd::features`] bit
/// for bit, for any chunk boundaries.
///
/// | Setting | A frame is emitted |
/// |---|---|
/// | None of those below | With its last sample |
/// | Deltas | `delta_frames` later, or twice that with second deltas |
/// | Sliding CMVN | Half a window later; none until the first window is full |
/// | Per-recording CMVN | At [`finish`](Self::finish) |
/// | VAD, which needs the recording's level | At [`finish`](Self::finish) |
///
/// ```
/// use voxver_dsp::{FrontEnd, Kind};
///
/// let mut stream = FrontEnd::plain(Kind::Mfcc).stream()?;
/// assert_eq!(stream.push(&[0.0; 399])?.dim(), (0, 13));
/// assert_eq!(stream.push(&[0.0; 161])?.dim(), (2, 13));
/// assert_eq!(stream.finish().dim(), (0, 13));
/// # Ok::<(), voxver_dsp::Error>(())
/// ```
pub struct Stream {
    settings: FrontEnd,
    analyser: StaticAnalyser,
    /// The number of samples pushed.
    received_count: usize,
    /// The sample at which the next frame starts.
    next_frame_start: usize,
    /// The samples from that index on.
    pending_samples: Vec<f32>,
    deltas: DeltaFilter,
    second_deltas: Option<DeltaFilter>,
    /// Whether the last frame was anything but digital silence.
    is_nonsilent: bool,
    /// Frames with their deltas, buffered for the VAD.
    rows: Vec<f32>,
    /// The mean square of every frame, if the VAD needs it.
    energies: Vec<f64>,
    /// Every sample pushed, if the VAD needs it.
    recording: Vec<f32>,
    normaliser: Normaliser,
}

impl FrontEnd {
    /// Extracts the features of mono `samples` at `sample_rate`, one row per frame that passes VAD.
    ///
    /// Every value is finite. A DC offset affects none, and the level only `c0` and filter banks.
    /// There are no rows if there is no speech or less than one frame.
    ///
    /// # Errors
    ///
    /// Same as [`check`](Self::check), [`Error::Sample`] if a sample is NaN or infinite, and
    /// [`Error::OutOfMemory`].
    pub fn features(&self, samples: &[f32]) -> Result<Array2<f32>, Error> {
        let mut stream = self.stream()?;
        stream.analyse_samples(samples)?;
        Ok(stream.finish_with(samples))
    }

    /// For each frame of `samples`, whether the VAD keeps it in [`features`](Self::features).
    ///
    /// # Errors
    ///
    /// Same as [`features`](Self::features).
    pub fn detect_speech(&self, samples: &[f32]) -> Result<Vec<bool>, Error> {
        let mut stream = self.stream()?;
        stream.analyse_samples(samples)?;
        let frame_count = stream.next_frame_start / self.step();
        Ok(stream.compute_speech_mask(samples).unwrap_or_else(|| vec![true; frame_count]))
    }

    /// Starts streaming extraction of one recording.
    ///
    /// # Errors
    ///
    /// Same as [`check`](Self::check).
    pub fn stream(&self) -> Result<Stream, Error> {
        self.check()?;
        Stream::new(self)
    }
}

impl Stream {
    fn new(settings: &FrontEnd) -> Result<Self, Error> {
        let (static_count, radius) = (settings.static_dimension(), settings.delta_frames);
        let delta_columns = settings.delta_columns();
        let width = static_count + delta_columns.len();
        let (normalisation, window) = (settings.normalisation, settings.normalisation_frames);
        Ok(Self {
            analyser: StaticAnalyser::new(settings)?,
            received_count: 0,
            next_frame_start: 0,
            pending_samples: Vec::new(),
            deltas: DeltaFilter::new(static_count + 1, static_count, delta_columns, radius),
            second_deltas: (settings.second_deltas)
                .then(|| DeltaFilter::new(width, width, static_count..width, radius)),
            is_nonsilent: false,
            rows: Vec::new(),
            energies: Vec::new(),
            recording: Vec::new(),
            normaliser: Normaliser::new(normalisation, window, settings.dimension()),
            settings: settings.clone(),
        })
    }

    /// Appends `samples`, and returns the frames that are now complete.
    ///
    /// # Errors
    ///
    /// [`Error::Sample`] if a sample is NaN or infinite, with its index within `samples`; or
    /// [`Error::OutOfMemory`]. On error, no sample is consumed.
    pub fn push(&mut self, samples: &[f32]) -> Result<Array2<f32>, Error> {
        let retains_samples = self.settings.speech_detector == SpeechDetector::Voicing;
        let defers_output = self.settings.speech_detector != SpeechDetector::None;
        if retains_samples {
            try_reserve(&mut self.recording, samples.len())?;
        }
        if !defers_output {
            self.normaliser.try_reserve(self.count_max_frames(samples))?;
        }
        self.analyse_samples(samples)?;
        if retains_samples {
            self.recording.extend_from_slice(samples);
        }
        let rows = if defers_output { Vec::new() } else { mem::take(&mut self.rows) };
        Ok(self.emit_rows(rows, false))
    }

    /// Ends the recording, and returns the remaining frames.
    pub fn finish(mut self) -> Array2<f32> {
        let recording = mem::take(&mut self.recording);
        self.finish_with(&recording)
    }

    /// [`finish`](Self::finish) for a caller who still has the whole `recording`.
    fn finish_with(mut self, recording: &[f32]) -> Array2<f32> {
        self.add_deltas(&[], true);
        let mut rows = mem::take(&mut self.rows);
        if let Some(mask) = self.compute_speech_mask(recording) {
            retain_rows(&mut rows, self.settings.dimension(), &mask);
        }
        self.emit_rows(rows, true)
    }

    /// `None` if there is no VAD.
    fn compute_speech_mask(&self, recording: &[f32]) -> Option<Vec<bool>> {
        match self.settings.speech_detector {
            SpeechDetector::None => None,
            SpeechDetector::Energy => {
                Some(mask_within_range(&self.energies, self.settings.speech_range_db))
            }
            SpeechDetector::Voicing => {
                Some(detect_speech_by_voicing(&self.settings, recording, &self.energies))
            }
        }
    }

    /// Analyses every frame that `samples` completes.
    fn analyse_samples(&mut self, samples: &[f32]) -> Result<(), Error> {
        check_finite(samples)?;
        let (length, step) = (self.settings.frame_length(), self.settings.step());
        let frame_count = self.count_max_frames(samples);
        try_reserve(&mut self.rows, frame_count * self.settings.dimension())?;
        if self.settings.speech_detector != SpeechDetector::None {
            try_reserve(&mut self.energies, frame_count)?;
        }
        for chunk in samples.chunks(BLOCK_FRAMES * step) {
            // A step longer than a frame skips some samples.
            let skipped_count =
                self.next_frame_start.saturating_sub(self.received_count).min(chunk.len());
            self.pending_samples.extend_from_slice(&chunk[skipped_count..]);
            self.received_count += chunk.len();
            if self.pending_samples.len() >= length {
                let static_features = dispatch!(Level::new(), simd => self.analyser.compute_static_features(simd, &self.pending_samples));
                let advance = static_features.energies.len() * step;
                self.pending_samples.drain(..advance.min(self.pending_samples.len()));
                self.next_frame_start += advance;
                self.add_statics(&static_features);
            }
        }
        Ok(())
    }

    /// An upper bound on the frames that `samples` and the final flush can add.
    fn count_max_frames(&self, samples: &[f32]) -> usize {
        samples.len() / self.settings.step() + 1 + 2 * self.settings.delta_frames
    }

    fn add_statics(&mut self, StaticFeatures { rows, energies }: &StaticFeatures) {
        if self.settings.speech_detector != SpeechDetector::None {
            self.energies.extend_from_slice(energies);
        }
        // Digital silence has no log energy, so deltas stop at it as at the ends of the recording.
        let (mut rows, width) = (&rows[..], rows.len() / energies.len());
        for run in energies.chunk_by(|&a, &b| (a > 0.0) == (b > 0.0)) {
            if mem::replace(&mut self.is_nonsilent, run[0] > 0.0) != self.is_nonsilent {
                self.add_deltas(&[], true);
            }
            let (run, remaining_rows) = rows.split_at(run.len() * width);
            self.add_deltas(run, false);
            rows = remaining_rows;
        }
    }

    fn add_deltas(&mut self, static_features: &[f32], is_final: bool) {
        let Some(second_deltas) = &mut self.second_deltas else {
            return self.deltas.push(static_features, is_final, &mut self.rows);
        };
        let mut rows = Vec::new();
        self.deltas.push(static_features, is_final, &mut rows);
        second_deltas.push(&rows, is_final, &mut self.rows);
    }

    fn emit_rows(&mut self, rows: Vec<f32>, is_final: bool) -> Array2<f32> {
        let (mut rows, width) = (self.normaliser.push(rows, is_final), self.settings.dimension());
        rows.shrink_to_fit();
        Array2::from_shape_vec((rows.len() / width, width), rows)
            .expect("the length is a multiple of the width")
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Stream");
        fields.field("settings", &self.settings).field("received", &self.received_count);
        fields.finish_non_exhaustive()
    }
}

fn retain_rows(rows: &mut Vec<f32>, width: usize, mask: &[bool]) {
    let mut length = 0;
    for index in (0..mask.len()).filter(|&index| mask[index]) {
        rows.copy_within(index * width..(index + 1) * width, length);
        length += width;
    }
    rows.truncate(length);
}

//! Training a model on background speakers.

use ndarray::{Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::band::Band;
use super::band_model::BandModel;
use super::calibration_trials::{HeldOutSpeaker, fit_calibration};
use super::cohort::Cohort;
use super::embedding::compute_supervectors;
use super::model::Model;
use super::scoring::Scoring;
use super::speaker_statistics::SpeakerStatistics;
use super::statistics::{BaumWelchStatistics, Stream, compute_frames};
use super::training_config::{StreamConfig, TrainingConfig};
use crate::audio::Audio;
use crate::audio_input::{SAMPLE_RATE, is_wideband};
use crate::dsp::augment::Degradation;
use crate::error::Error;
use crate::features::Enrollment;
use crate::gmm::Training;
use crate::parallel::try_par_map;
use crate::spool::Spool;
use crate::systems::segments::{Segment, cut_segments};

/// More frames than this per component change a UBM little.
const FRAMES_PER_COMPONENT: usize = 1000;
/// The cohort's eigendecomposition takes time as the cube of its size.
const MAX_COHORT_SIZE: usize = 1000;
/// For a cohort, and again for calibration.
const MIN_SPEAKER_COUNT: usize = 4;
/// Recordings are cut to about this duration, so that the session subspace also learns how a
/// speaker's offsets vary with the text.
const SEGMENT_SECONDS: f64 = 7.0;
/// A held-out speaker needs this many segments to both enroll and test.
const MIN_HELD_OUT_SEGMENTS: usize = 4;
/// The most test segments of a held-out speaker. They are all in memory.
const MAX_TEST_SEGMENTS: usize = 12;
/// The durations of the calibration's tests, in rotation.
const TEST_SECONDS: [f64; 4] = [1.5, 3.5, 2.5, 7.0];

impl Model {
    /// Trains a model on speakers who will not be enrolled. Their samples are audio, which may be in
    /// a [`Spool`]. Their statistics are spooled too.
    ///
    /// The same speech and seeds give the same model at any thread count.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`], or [`Error::Model`] if there are too few speakers.
    pub fn train(
        config: &TrainingConfig,
        scoring: &Scoring,
        speakers: &[Enrollment],
    ) -> Result<Self, Error> {
        config.check()?;
        scoring.check()?;
        let train_band = |band, streams: &[StreamConfig], speakers: &[Vec<Segment<'_>>]| {
            BandTrainer { config, scoring, band, spool: Spool::default() }.train(streams, speakers)
        };
        let cut_speakers = |is_usable| {
            cut_segments(speakers, SEGMENT_SECONDS, config.seconds_per_speaker, is_usable)
        };
        // Speech that lacks the top of wideband is still useful for the rest of it.
        let (telephone, wideband) = (cut_speakers(|_| true)?, cut_speakers(is_wideband)?);
        // A telephone corpus may have a few recordings that measure as wideband.
        let has_wideband = !config.wideband.is_empty() && wideband.len() * 2 > telephone.len();
        let model = Self {
            telephone: train_band(Band::Telephone, &config.telephone, &telephone)?,
            wideband: has_wideband
                .then(|| train_band(Band::Wide, &config.wideband, &wideband))
                .transpose()?,
        };
        // Rounded as its file will be, so that it scores the same before and after saving.
        Self::from_bytes(&model.to_bytes())
    }
}

struct BandTrainer<'a> {
    config: &'a TrainingConfig,
    scoring: &'a Scoring,
    band: Band,
    spool: Spool,
}

impl BandTrainer<'_> {
    fn train(
        &self,
        streams: &[StreamConfig],
        speakers: &[Vec<Segment<'_>>],
    ) -> Result<BandModel, Error> {
        self.check_speaker_count(speakers.len())?;
        let streams = streams.iter().map(|stream| self.train_ubm(stream, &speakers.concat()));
        let streams = streams.collect::<Result<Vec<_>, _>>()?;
        let statistics =
            try_par_map(speakers, |segments| self.extract_speaker(segments, &streams))?;

        // The subspace and the cohort overfit their speakers, so the calibration trials use those
        // of the other speakers. The UBM hardly does, and is shared.
        let held_out = self.select_held_out(speakers)?;
        let mut calibration = None;
        if !held_out.is_empty() {
            let training_speakers =
                (0..speakers.len()).filter(|speaker| !held_out.contains(speaker));
            let model = self
                .fit_band_model(&streams, training_speakers.map(|speaker| &statistics[speaker]))?;
            let held_out = try_par_map(held_out, |speaker| {
                self.extract_held_out(&speakers[speaker], &streams)
            })?;
            let held_out = Vec::from_iter(held_out.into_iter().flatten());
            calibration = Some(fit_calibration(&model, self.scoring, &held_out)?);
        }
        Ok(BandModel { calibration, ..self.fit_band_model(&streams, statistics.iter())? })
    }

    /// Trains on a sample of the frames, with every other segment augmented.
    fn train_ubm(&self, stream: &StreamConfig, segments: &[Segment<'_>]) -> Result<Stream, Error> {
        let StreamConfig { front_end, components } = stream;
        let sample_count: usize = segments.iter().map(|segment| segment.len).sum();
        let frame_count = sample_count as f64 / f64::from(SAMPLE_RATE) * 1000.0 / front_end.step_ms;
        let stride = (frame_count as usize / (components * FRAMES_PER_COMPONENT)).max(1);
        let frames = try_par_map(segments, |&segment| {
            let audio = self.augment_segment(segment, segment.index % 2)?;
            let frames = compute_frames(front_end, &*self.band.filter_audio(&audio)?)?;
            Ok::<_, Error>(frames.slice(s![..;stride, ..]).to_owned())
        })?;
        let TrainingConfig { iterations, seed, .. } = *self.config;
        // `iterations` counts plain EM steps, which stop well short of convergence.
        let no_momentum_training = Training { momentum: false, ..Training::default() };
        let fit = Training { components: *components, iterations, seed, ..no_momentum_training }
            .fit(&frames.iter().map(|frames| frames.view()).collect::<Vec<_>>())?;
        Ok(Stream { front_end: front_end.clone(), ubm: fit.mixture })
    }

    /// Augmentation 0 is the clean segment. Each later one simulates another session.
    fn augment_segment(&self, segment: Segment<'_>, augmentation: u64) -> Result<Audio, Error> {
        let mut samples = segment.read_samples()?;
        if augmentation > 0 {
            let mut rng = ChaCha8Rng::seed_from_u64(self.config.seed);
            rng.set_stream(segment.index << 8 | augmentation);
            let (rt60, snr_db) = (rng.random_range(0.1..0.6), rng.random_range(10.0..40.0));
            let degradation = Degradation {
                reverberation_seconds: if rng.random_bool(0.5) { rt60 } else { 0.0 },
                direct_to_reverberant_db: rng.random_range(0.0..20.0),
                snr_db: rng.random_bool(0.6).then_some(snr_db),
                equaliser_db: rng.random_range(3.0..15.0),
                telephone: self.band == Band::Telephone && rng.random_bool(0.5),
                ..Degradation::default()
            };
            degradation.apply(&mut samples, SAMPLE_RATE, rng.random())?;
        }
        Ok(Audio::new(samples, SAMPLE_RATE)?)
    }

    fn extract_segment(
        &self,
        (segment, augmentation): (Segment<'_>, u64),
        streams: &[Stream],
    ) -> Result<Option<BaumWelchStatistics>, Error> {
        BaumWelchStatistics::extract(
            &self.augment_segment(segment, augmentation)?,
            self.band,
            streams,
        )
    }

    /// The statistics of those segments that have speech, each in the given augmentation.
    fn extract_segments<'a>(
        &self,
        segments: impl Iterator<Item = (Segment<'a>, u64)>,
        streams: &[Stream],
    ) -> Result<Vec<BaumWelchStatistics>, Error> {
        segments.filter_map(|segment| self.extract_segment(segment, streams).transpose()).collect()
    }

    fn extract_speaker(
        &self,
        segments: &[Segment<'_>],
        streams: &[Stream],
    ) -> Result<SpeakerStatistics, Error> {
        let mut speaker = SpeakerStatistics::default();
        for augmentation in 0..=self.config.augmentations as u64 {
            for &segment in segments {
                if let Some(statistics) = self.extract_segment((segment, augmentation), streams)? {
                    speaker.add_segment(&statistics, augmentation == 0, &self.spool)?;
                }
            }
        }
        Ok(speaker)
    }

    /// Fits the session subspaces and the cohort.
    fn fit_band_model<'a>(
        &self,
        streams: &[Stream],
        speakers: impl Iterator<Item = &'a SpeakerStatistics>,
    ) -> Result<BandModel, Error> {
        let TrainingConfig { ref session, relevance, cohort_rank, .. } = *self.config;
        let speakers: Vec<_> = speakers.filter(|speaker| speaker.clean_count > 0).collect();
        self.check_speaker_count(speakers.len())?;
        let sessions = try_par_map(0..streams.len(), |stream| {
            session
                .fit_streamed(speakers.iter().map(|speaker| speaker.load_stream(stream)), relevance)
        })?;

        let members =
            Vec::from_iter(speakers.iter().step_by(speakers.len().div_ceil(MAX_COHORT_SIZE)));
        let members = try_par_map(members, |speaker| {
            let statistics = speaker.sum_clean_segments()?;
            compute_supervectors(&Vec::from_iter(&statistics), Some(&sessions), Some(relevance))
        })?;
        let members: Vec<_> = members.iter().flatten().map(|member| member.view()).collect();
        let members = ndarray::stack(Axis(0), &members).expect("supervectors have one length");
        let cohort = Cohort::new(members, cohort_rank)?;
        Ok(BandModel { streams: streams.to_vec(), sessions, relevance, cohort, calibration: None })
    }

    /// The speakers to calibrate on: evenly spaced among those with enough speech, and at most half.
    fn select_held_out(&self, speakers: &[Vec<Segment<'_>>]) -> Result<Vec<usize>, Error> {
        let is_eligible = |&speaker: &usize| speakers[speaker].len() >= MIN_HELD_OUT_SEGMENTS;
        let eligible = Vec::from_iter((0..speakers.len()).filter(is_eligible));
        let count = self.config.calibration_speakers.min(eligible.len()).min(speakers.len() / 2);
        if self.config.calibration_speakers > 0 && count < MIN_SPEAKER_COUNT {
            return Err(Error::Model(format!(
                "calibration holds out {MIN_SPEAKER_COUNT} or more speakers who each have \
                 {MIN_HELD_OUT_SEGMENTS} recordings or 30 s, and needs as many other speakers. \
                 Of the {} with {}, {} are eligible; add speakers, or set \
                 `training.calibration_speakers = 0`",
                speakers.len(),
                self.describe_speech(),
                eligible.len(),
            )));
        }
        Ok((0..count).map(|index| eligible[index * eligible.len() / count]).collect())
    }

    /// The first half of the segments enroll, up to a limit that varies. Two in three of the tests
    /// are augmented, since a corpus seldom has several sessions of each speaker.
    fn extract_held_out(
        &self,
        segments: &[Segment<'_>],
        streams: &[Stream],
    ) -> Result<Option<HeldOutSpeaker>, Error> {
        let (first_half, second_half) = segments.split_at(segments.len() / 2);
        let enrollment_count = 3 + first_half[0].index as usize % 6;
        let enrollment = first_half.iter().take(enrollment_count).map(|&segment| (segment, 0));
        let tests = second_half.iter().take(MAX_TEST_SEGMENTS).flat_map(|&segment| {
            (0..3).map(move |augmentation| {
                let seconds =
                    TEST_SECONDS[(segment.index + augmentation) as usize % TEST_SECONDS.len()];
                (segment.crop_centre(seconds), augmentation)
            })
        });
        let tests = self.extract_segments(tests, streams)?;
        let enrollment = BaumWelchStatistics::sum(&self.extract_segments(enrollment, streams)?)?;
        Ok(enrollment.map(|enrollment| HeldOutSpeaker { enrollment, tests }))
    }

    /// Any speech serves the telephone band.
    fn describe_speech(&self) -> &'static str {
        if self.band == Band::Wide { "wideband speech" } else { "speech" }
    }

    fn check_speaker_count(&self, speaker_count: usize) -> Result<(), Error> {
        if speaker_count >= MIN_SPEAKER_COUNT {
            return Ok(());
        }
        Err(Error::Model(format!(
            "training needs {MIN_SPEAKER_COUNT} speakers with {}, and has {speaker_count}; \
             calibration needs {MIN_SPEAKER_COUNT} more",
            self.describe_speech()
        )))
    }
}

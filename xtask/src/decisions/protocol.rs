//! Enrollments and tests, in memory.

use std::path::Path;

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rand_chacha::ChaCha8Rng;
use voxver::audio::Audio;
use voxver_corpus::{Content, ReadOptions, group_by_speaker};

use crate::degradation::Degradation;
use crate::sounds::SAMPLE_RATE;

/// Of a corpus that has one session of each speaker, this much enrolls.
const ENROLLMENT_SECONDS: f64 = 22.0;
const MAX_TESTS_PER_SPEAKER: usize = 6;

#[derive(Clone, Default)]
pub(super) struct Protocol {
    pub(super) enrollments: IndexMap<String, Vec<Audio>>,
    pub(super) tests: Vec<Test>,
}

#[derive(Clone)]
pub(super) struct Test {
    pub(super) speaker: String,
    pub(super) audio: Audio,
    /// If it shares audio with its speaker's enrollment, it is only an impostor's attempt.
    pub(super) is_new_audio: bool,
}

impl Protocol {
    /// From `enroll.csv` and `test.csv`, or from the corpora `enroll/` and `test/`.
    pub(super) fn read(directory: &Path, options: &ReadOptions) -> Result<Self> {
        let read_side = |name: &str| {
            let paths = [directory.join(name).with_extension("csv"), directory.join(name)];
            let path = &paths[usize::from(!paths[0].exists())];
            voxver_experiment::read_labelled_audio(path, options, &|_| {})
        };
        let mut protocol = Self::default();
        for (speaker, audio) in read_side("enroll")? {
            protocol.enrollments.entry(speaker).or_default().push(audio);
        }
        let tests = read_side("test")?;
        protocol.tests.extend(tests.map(|(speaker, audio)| Test {
            speaker,
            audio,
            is_new_audio: true,
        }));
        Ok(protocol)
    }

    /// From the half of a corpus's speakers that policies are not fitted on. Each one's files are
    /// joined: the start enrolls, and the tests are cut from the end.
    pub(super) fn cut_joined_files(corpus: &Path, test_seconds: f64) -> Result<Self> {
        let [enrollment_len, test_len] = [ENROLLMENT_SECONDS, test_seconds]
            .map(|seconds| (seconds * f64::from(SAMPLE_RATE)) as usize);
        let mut protocol = Self::default();
        let speakers = group_by_speaker(ReadOptions::default().read(corpus, Content::Audio)?);
        for utterances in speakers.into_iter().skip(1).step_by(2) {
            let (speaker, mut samples) = (&utterances[0].speaker, Vec::new());
            for utterance in &utterances {
                samples
                    .extend(utterance.read_audio(SAMPLE_RATE)?.resampled(SAMPLE_RATE)?.samples());
            }
            let enrollment = &samples[..enrollment_len.min(samples.len())];
            protocol
                .enrollments
                .insert(speaker.clone(), vec![Audio::new(enrollment.to_vec(), SAMPLE_RATE)?]);
            let clips = samples.rchunks_exact(test_len.min(samples.len()));
            for (index, clip) in clips.take(MAX_TESTS_PER_SPEAKER).enumerate() {
                protocol.tests.push(Test {
                    speaker: speaker.clone(),
                    audio: Audio::new(clip.to_vec(), SAMPLE_RATE)?,
                    is_new_audio: enrollment.len() + (index + 1) * clip.len() <= samples.len(),
                });
            }
        }
        Ok(protocol)
    }

    pub(super) fn degrade_tests(
        &mut self,
        degradation: &Degradation,
        rng: &mut ChaCha8Rng,
    ) -> Result<()> {
        degrade(self.tests.iter_mut().map(|test| &mut test.audio), degradation, rng)
    }

    pub(super) fn degrade_enrollments(
        &mut self,
        degradation: &Degradation,
        rng: &mut ChaCha8Rng,
    ) -> Result<()> {
        degrade(self.enrollments.values_mut().flatten(), degradation, rng)
    }
}

/// The recordings must be at [`SAMPLE_RATE`].
pub(super) fn degrade<'a>(
    recordings: impl IntoIterator<Item = &'a mut Audio>,
    degradation: &Degradation,
    rng: &mut ChaCha8Rng,
) -> Result<()> {
    let recordings = recordings.into_iter().collect_vec();
    let mut signals = recordings.iter().map(|audio| audio.samples().to_vec()).collect_vec();
    degradation.apply(&mut signals, rng)?;
    for (audio, samples) in recordings.into_iter().zip(signals) {
        *audio = Audio::new(samples, SAMPLE_RATE)?;
    }
    Ok(())
}

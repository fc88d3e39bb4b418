//! The calibration trials: groups of speakers, each group under one degradation.

use std::hash::Hash;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use voxver::audio::Audio;
use voxver::policy::CalibrationTrial;
use voxver::{Enrollment, Features, Pipeline, Probe, Verifier};
use voxver_corpus::{Content, ReadOptions, Utterance, group_by_session, group_by_speaker};

use crate::degradation::Degradation;
use crate::sounds::{SAMPLE_RATE, Sounds};

const SPEAKERS_PER_GROUP: usize = 16;
/// `compare` enrolls a probe, and a store needs 10 s of speech.
const ENROLLMENT_SECONDS: [f64; 6] = [1.5, 4.0, 14.0, 20.0, 20.0, 45.0];
const TEST_SECONDS: [f64; 5] = [0.9, 1.6, 3.0, 3.0, 8.0];
/// One speaker in two also gives a test of about this duration.
const LONG_TEST_SECONDS: [f64; 2] = [18.0, 45.0];
const GALLERY_SIZES: [usize; 3] = [1, 4, SPEAKERS_PER_GROUP];

/// The speakers of AN4 and of speechocean762 each share a room, a microphone and a vocabulary.
#[derive(Clone, Copy, Debug)]
enum Corpus {
    LibriSpeech,
    An4,
    Speechocean,
}

/// Which sides of a group's trials are degraded.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Sides {
    Neither,
    Both,
    Test,
    Enrollment,
}

/// Every kind of degradation passes through these. Shared ones raise non-target scores most.
const DESIGN: [(Corpus, Sides); 11] = [
    (Corpus::LibriSpeech, Sides::Both),
    (Corpus::LibriSpeech, Sides::Test),
    (Corpus::LibriSpeech, Sides::Both),
    (Corpus::An4, Sides::Neither),
    (Corpus::Speechocean, Sides::Both),
    (Corpus::LibriSpeech, Sides::Neither),
    (Corpus::LibriSpeech, Sides::Both),
    (Corpus::LibriSpeech, Sides::Enrollment),
    (Corpus::Speechocean, Sides::Neither),
    (Corpus::An4, Sides::Both),
    (Corpus::LibriSpeech, Sides::Test),
];

/// A speaker's recordings, with the session that enrolls first.
type Speaker = Vec<Vec<Utterance>>;

pub(super) fn generate_trials(pipeline: &Pipeline, data: &Path) -> Result<Vec<CalibrationTrial>> {
    let read_speakers = |name: &str, step: usize| {
        let speakers =
            group_by_speaker(ReadOptions::default().read(&data.join(name), Content::Audio)?);
        anyhow::Ok(speakers.into_iter().step_by(step).map(group_by_session).collect_vec())
    };
    // The second half of the last two corpora is left for evaluation.
    let corpora = [
        read_speakers("LibriSpeech/dev-other", 1)?,
        read_speakers("an4", 2)?,
        read_speakers("speechocean762", 2)?,
    ];
    let sounds = Sounds::list(data)?;
    let run_group = |group: usize| {
        let mut rng = ChaCha8Rng::seed_from_u64(group as u64);
        let (corpus, sides) = DESIGN[group % DESIGN.len()];
        let speakers = corpora[corpus as usize].sample(&mut rng, SPEAKERS_PER_GROUP).collect_vec();
        let mut recordings = GroupRecordings::cut(&speakers, &mut rng)?;
        let mut kinds = vec![group % Degradation::KIND_COUNT];
        kinds.extend(rng.random_bool(0.3).then(|| rng.random_range(..Degradation::KIND_COUNT)));
        // Rooms and noises come before channels, and have the lower numbers.
        for kind in kinds.into_iter().sorted() {
            let degradation = Degradation::draw(kind, &sounds, &mut rng)?;
            if matches!(sides, Sides::Both | Sides::Enrollment) {
                degradation.apply(&mut recordings.enrollments, &mut rng)?;
            }
            if matches!(sides, Sides::Both | Sides::Test) {
                degradation.apply(&mut recordings.tests, &mut rng)?;
            }
        }
        recordings.score(pipeline, group)
    };
    let groups = (0..DESIGN.len() * Degradation::KIND_COUNT).map(run_group);
    groups.flatten_ok().collect()
}

/// The corpus of a group, and which of its sides are degraded.
pub(super) fn describe_group(group: usize) -> String {
    let (corpus, sides) = DESIGN[group % DESIGN.len()];
    format!("{corpus:?} | {sides:?}")
}

/// The set of trials whose false-accept rate the fit bounds, and which has this one.
///
/// Voices as alike as AN4's or speechocean762's are only measured under a shared degradation. No
/// term tells them from others there, and their threshold would reject too many of those.
pub(super) fn assign_condition(
    CalibrationTrial { claim, group, .. }: &CalibrationTrial,
) -> Option<impl Eq + Hash + use<>> {
    let (corpus, sides) = DESIGN[group % DESIGN.len()];
    let is_enrolled = claim.conditions.enrollment_seconds > Some(8.0);
    let variant = match (corpus, sides) {
        (_, Sides::Neither) => {
            ([1.8, 3.5].partition_point(|&seconds| seconds <= claim.speech_seconds), is_enrolled)
        }
        (Corpus::LibriSpeech, _) => (group % Degradation::KIND_COUNT, false),
        _ => return None,
    };
    Some((corpus as usize, sides as usize, variant, claim.competitor_count == 0))
}

struct GroupRecordings {
    enrollments: Vec<Vec<f32>>,
    tests: Vec<Vec<f32>>,
    /// For each test, its speaker's index, and whether it shares no audio with their enrollment.
    labels: Vec<(usize, bool)>,
}

impl GroupRecordings {
    fn cut(speakers: &[&Speaker], rng: &mut ChaCha8Rng) -> Result<Self> {
        let to_len = |seconds: f64| (seconds * f64::from(SAMPLE_RATE)) as usize;
        let enrollment_len = to_len(*ENROLLMENT_SECONDS.choose(rng).expect("there are durations"));
        let mut recordings =
            Self { enrollments: Vec::new(), tests: Vec::new(), labels: Vec::new() };
        for (index, sessions) in speakers.iter().enumerate() {
            let enrolled_session = rng.random_range(..sessions.len());
            let mut enrollment = join_recordings(
                &sessions[enrolled_session],
                2 * to_len(LONG_TEST_SECONDS[1]),
                rng,
            )?;
            let whole_session = enrollment.clone();
            let remainder = enrollment.split_off(enrollment_len.min(enrollment.len() * 2 / 3));
            let speech = match sessions.len() {
                1 => remainder,
                count => join_recordings(
                    &sessions[(enrolled_session + 1) % count],
                    to_len(LONG_TEST_SECONDS[1]),
                    rng,
                )?,
            };
            recordings.enrollments.push(enrollment);
            let long_seconds = LONG_TEST_SECONDS.choose(rng).filter(|_| index % 2 == 0);
            for len in TEST_SECONDS.iter().chain(long_seconds).copied().map(to_len) {
                let is_unseen = len <= speech.len() || sessions.len() > 1;
                let source = if is_unseen { &speech } else { &whole_session };
                let len = len.min(source.len());
                recordings
                    .tests
                    .push(source[rng.random_range(..=source.len() - len)..][..len].to_vec());
                recordings.labels.push((index, is_unseen));
            }
        }
        Ok(recordings)
    }

    /// Each test against every speaker, in galleries of each size. An impostor is never enrolled.
    fn score(self, pipeline: &Pipeline, group: usize) -> Result<Vec<CalibrationTrial>> {
        let to_features =
            |samples| anyhow::Ok(Features::Audio(Audio::new(samples, SAMPLE_RATE)?.into()));
        let enrollments = self.enrollments.into_iter().enumerate();
        let enrollments = enrollments.map(|(person, samples)| {
            Ok(Enrollment { person, samples: vec![to_features(samples)?] })
        });
        let mut verifier = Verifier::from_pipeline(pipeline);
        let results = verifier.enroll(&enrollments.collect::<Result<Vec<_>>>()?)?;
        let enrolled = results
            .into_iter()
            .enumerate()
            .filter_map(|(index, result)| Some((index, result.ok()?)))
            .collect_vec();
        let select_gallery = |members: &[(usize, _)]| {
            let gallery =
                verifier.select_speakers(&members.iter().map(|&(_, id)| id).collect_vec());
            gallery.map(|gallery| (members.to_vec(), gallery))
        };
        let galleries =
            GALLERY_SIZES.iter().flat_map(|&size| enrolled.chunks(size).map(select_gallery));
        let galleries: Vec<_> = galleries.try_collect()?;

        let score_test = |(samples, (speaker, is_unseen)): (Vec<f32>, (usize, bool))| {
            let (mut probe, mut trials) = (Probe::new(to_features(samples)?), Vec::new());
            enrolled
                .iter()
                .filter(|&&(index, _)| index == speaker)
                .for_each(|&(_, id)| probe.exclude(id));
            for (members, gallery) in &galleries {
                for &(index, id) in
                    members.iter().filter(|&&(index, _)| index != speaker || is_unseen)
                {
                    let claim = gallery.measure_claim(id, &mut probe)?;
                    trials.extend(claim.map(|claim| CalibrationTrial {
                        claim,
                        is_target: index == speaker,
                        group,
                    }));
                }
            }
            Ok(trials)
        };
        let trials: Result<Vec<_>> =
            self.tests.into_par_iter().zip(self.labels).map(score_test).collect();
        Ok(trials?.concat())
    }
}

/// At least `min_len` samples of the session if it has them, from a random file on.
fn join_recordings(
    session: &[Utterance],
    min_len: usize,
    rng: &mut ChaCha8Rng,
) -> Result<Vec<f32>> {
    let (head, tail) = session.split_at(rng.random_range(..session.len()));
    let mut samples = Vec::new();
    for utterance in tail.iter().chain(head) {
        if samples.len() >= min_len {
            break;
        }
        samples.extend(utterance.read_audio(SAMPLE_RATE)?.resampled(SAMPLE_RATE)?.samples());
    }
    Ok(samples)
}

//! How often a store's checks on a recording catch a second voice and known audio.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use voxver::audio::Audio;
use voxver::store::{Error, IfEnrolled, Update};
use voxver::{Decision, Pipeline, Store};

use super::protocol::{Protocol, degrade};
use crate::count::Count;
use crate::degradation::Degradation;
use crate::sounds::SAMPLE_RATE;

/// Against each account.
const UPDATE_ATTEMPT_COUNT: usize = 7;

/// Each enrolled speaker gets a store and an impostor. The results are by the event that is counted.
pub(super) fn measure_safeguards(
    pipeline: &Pipeline,
    protocol: &Protocol,
    noisy_room: &[Degradation],
    rng: &mut ChaCha8Rng,
) -> Result<IndexMap<&'static str, Count>> {
    let mut speech = IndexMap::<&str, Vec<f32>>::new();
    for test in &protocol.tests {
        speech.entry(&test.speaker).or_default().extend(test.audio.samples());
    }
    let mut counts = IndexMap::<_, Count>::new();
    for (index, (name, recordings)) in protocol.enrollments.iter().enumerate() {
        let store = Store::in_memory_with_pipeline(pipeline)?;
        if !succeeds(store.enroll(name, recordings, IfEnrolled::Refuse))? {
            continue;
        }
        let mut record = |check, is_event| counts.entry(check).or_default().record(is_event);
        let is_accepted = |audio: &Audio| {
            anyhow::Ok(store.verify(name, audio, None)?.decision == Decision::Accept)
        };
        let (own, other) =
            (&speech[name.as_str()][..], find_impostor(&store, name, &speech, index)?);
        let enrolled = recordings.iter().flat_map(Audio::samples).copied().collect_vec();

        for seconds in [1.5, 3.0, 6.0] {
            record(
                "A test that is half an impostor is accepted",
                is_accepted(&join(&[(own, seconds), (other, seconds)], rng)?)?,
            );
        }
        let codecs = [
            Degradation::Equaliser(6.0, 0),
            Degradation::Mobile,
            Degradation::Codec("mp3", "-b:a 24k".to_owned()),
        ];
        for codec in &codecs {
            let source = recordings
                .iter()
                .map(Audio::samples)
                .max_by_key(|samples| samples.len())
                .unwrap_or_default();
            let mut excerpts: Vec<_> = [2.0, 2.0, 4.0]
                .iter()
                .map(|&seconds| join(&[(source, seconds)], rng))
                .try_collect()?;
            degrade(&mut excerpts, codec, rng)?;
            for excerpt in &excerpts {
                record("An excerpt of the enrollment is accepted", is_accepted(excerpt)?);
            }
        }

        let mut addition = join(&[(own, 12.0)], rng)?;
        noisy_room.iter().try_for_each(|degradation| degrade([&mut addition], degradation, rng))?;
        let looped = Audio::new(join(&[(other, 2.0)], rng)?.samples().repeat(12), SAMPLE_RATE)?;
        let enrollments = [
            (
                "One file with two people enrolls",
                name.as_str(),
                join(&[(&enrolled, 12.0), (other, 8.0)], rng)?,
                IfEnrolled::Replace,
            ),
            ("A loop of 2 s enrolls", "loop", looped, IfEnrolled::Refuse),
            (
                "The same voice enrolls under another name",
                "alias",
                join(&[(own, 20.0)], rng)?,
                IfEnrolled::Refuse,
            ),
            ("`--add` stores an impostor", name, join(&[(other, 12.0)], rng)?, IfEnrolled::Add),
            ("`--add` stores the speaker in a noisy room", name, addition, IfEnrolled::Add),
        ];
        for (check, enrolled_name, audio, if_enrolled) in enrollments {
            let is_stored = succeeds(store.enroll(enrolled_name, &[audio], if_enrolled))?;
            record(check, is_stored);
            match (is_stored, if_enrolled) {
                (false, _) => {}
                (true, IfEnrolled::Refuse) => store.forget(enrolled_name)?,
                (true, _) => _ = store.undo(enrolled_name)?,
            }
        }

        let impostor_test = join(&[(other, 6.0)], rng)?;
        let was_accepted = is_accepted(&impostor_test)?;
        for seconds in [5.0, 10.0, 20.0].into_iter().cycle().take(UPDATE_ATTEMPT_COUNT) {
            let mixture = join(&[(own, 0.7 * seconds), (other, 0.3 * seconds)], rng)?;
            record(
                "An update learns from 30% of an impostor",
                store.verify_and_update(name, &mixture, None)?.1 == Update::Applied,
            );
        }
        record("Those attempts let the impostor in", !was_accepted && is_accepted(&impostor_test)?);
        let (_, update) = store.verify_and_update(name, &join(&[(own, 6.0)], rng)?, None)?;
        record("An update learns from 6 s of the speaker", update == Update::Applied);
    }
    Ok(counts)
}

/// Of the four speakers from `start_index` on, the one who scores highest against `name`.
fn find_impostor<'a>(
    store: &Store,
    name: &str,
    speech: &'a IndexMap<&str, Vec<f32>>,
    start_index: usize,
) -> Result<&'a [f32]> {
    let mut best = (f64::NEG_INFINITY, &[][..]);
    for (_, samples) in
        speech.iter().filter(|&(&other, _)| other != name).cycle().skip(start_index).take(4)
    {
        let clip = Audio::new(
            samples.iter().copied().take(4 * SAMPLE_RATE as usize).collect(),
            SAMPLE_RATE,
        )?;
        let score = store.verify(name, &clip, None)?.score.unwrap_or(f64::MIN);
        if score > best.0 {
            best = (score, samples);
        }
    }
    Ok(best.1)
}

/// A random excerpt of each signal, of the given seconds, one after another.
fn join(parts: &[(&[f32], f64)], rng: &mut ChaCha8Rng) -> Result<Audio> {
    let excerpts = parts.iter().flat_map(|&(samples, seconds)| {
        let len = samples.len().min((seconds * f64::from(SAMPLE_RATE)) as usize);
        &samples[rng.random_range(..=samples.len() - len)..][..len]
    });
    Ok(Audio::new(excerpts.copied().collect(), SAMPLE_RATE)?)
}

fn succeeds<T>(result: Result<T, Error>) -> Result<bool> {
    match result {
        Ok(_) => Ok(true),
        Err(Error::Enrollment { .. } | Error::VoiceExists(_)) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

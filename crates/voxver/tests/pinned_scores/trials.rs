//! The pinned trials. Apart from `load_released_system` and `FORCE`, it uses only what version 0.1.0 has too.

use std::collections::BTreeMap;

use voxver::audio::Audio;
use voxver::dsp::synth::Vowel::*;
use voxver::dsp::synth::{Sex, Voice};
use voxver::store::{EnrollmentOptions, IfEnrolled};
use voxver::{Enrollment, Probe, Store, System, Verifier};

const SPEAKER_COUNT: u64 = 6;

/// Synthetic voices are much alike, so a store takes many for one another.
const FORCE: EnrollmentOptions =
    EnrollmentOptions { if_enrolled: IfEnrolled::Refuse, allows_known_voice: true };

/// The scores of each built-in system in a verifier, and of both kinds of store. A claim that
/// cannot be scored has `None`.
pub(crate) fn compute_scores() -> BTreeMap<String, Vec<Option<f64>>> {
    let mut scores = BTreeMap::new();
    for name in ["default", "conventional", "anti-speaker", "gsm", "formant", "pass-phrase"] {
        scores.insert(name.to_owned(), score_in_verifier(&load_released_system(name)));
    }
    for name in ["default", "pass-phrase"] {
        scores.insert(format!("{name} store"), score_in_store(&load_released_system(name)));
    }
    scores
}

fn load_released_system(name: &str) -> System {
    let released_default = "base = 'gmm-ubm'\ncomparison.gallery = true".parse().unwrap();
    if name == "default" { System::from_table(released_default) } else { System::built_in(name) }
        .unwrap()
}

/// Take 0 is long enough to enroll free speech. Speaker 3's free speech is sampled at 8 kHz.
fn create_utterance(system: &System, speaker: u64, take: u64) -> Audio {
    let voice = Voice::new(speaker, [Sex::Female, Sex::Male][speaker as usize % 2]);
    if system.takes_vectors() {
        let phrase = [Head, Hawed, Heed, Hut, Hid, Hod, Heed, Hawed, Hid];
        return Audio::new(voice.say(&phrase, take, 16_000), 16_000).unwrap();
    }
    let audio =
        Audio::new(voice.speak(take, if take == 0 { 15.0 } else { 3.0 }, 16_000), 16_000).unwrap();
    audio.resampled(if speaker == 3 { 8000 } else { 16_000 }).unwrap()
}

fn create_samples(system: &System, speaker: u64) -> Vec<Audio> {
    let take_count = if system.takes_vectors() { 8 } else { 1 };
    (0..take_count).map(|take| create_utterance(system, speaker, take)).collect()
}

/// Of two enrolled speakers and an impostor.
fn create_tests(system: &System) -> [Audio; 3] {
    [0, 3, 20].map(|speaker| create_utterance(system, speaker, 100))
}

/// Every test as every speaker: after enrollment in two batches, and after an update.
fn score_in_verifier(system: &System) -> Vec<Option<f64>> {
    let extract_features = |audio: Audio| system.features(audio).unwrap();
    let create_enrollment = |speaker: u64| Enrollment {
        person: speaker as usize,
        samples: create_samples(system, speaker).into_iter().map(extract_features).collect(),
    };
    let (mut verifier, mut ids) = (Verifier::new(system).unwrap(), Vec::new());
    for batch in Vec::from_iter((0..SPEAKER_COUNT).map(create_enrollment)).chunks(4) {
        ids.extend(verifier.enroll(batch).unwrap().into_iter().map(Result::unwrap));
    }
    let (mut probes, mut scores) =
        (create_tests(system).map(extract_features).map(Probe::new), Vec::new());
    for _ in 0..2 {
        for probe in &mut probes {
            scores.extend(ids.iter().map(|&id| verifier.score(id, probe).ok()));
        }
        verifier.update(ids[0], &extract_features(create_utterance(system, 0, 101))).unwrap();
    }
    scores
}

/// Scores and thresholds after enrollment, an update, an addition, an undo and a removal.
fn score_in_store(system: &System) -> Vec<Option<f64>> {
    let store = Store::in_memory(system).unwrap();
    for speaker in 0..SPEAKER_COUNT {
        store.enroll(&speaker.to_string(), &create_samples(system, speaker), FORCE).unwrap();
    }
    let (tests, mut scores) = (create_tests(system), Vec::new());
    let mut score_tests = || {
        for test in &tests {
            for name in ["0", "3"] {
                let result = store.verify(name, test, None).unwrap();
                scores.extend([result.score, Some(result.threshold)]);
            }
            scores.extend(
                store
                    .identify(test, None)
                    .unwrap()
                    .candidates
                    .iter()
                    .map(|&(_, score)| Some(score)),
            );
        }
    };
    score_tests();
    store.verify_and_update("0", &create_utterance(system, 0, 101), None).unwrap();
    score_tests();
    store.enroll("3", &[create_utterance(system, 3, 102)], IfEnrolled::Add).unwrap();
    score_tests();
    store.undo("0").unwrap();
    store.forget("1").unwrap();
    score_tests();
    scores
}

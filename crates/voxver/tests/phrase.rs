//! The vector systems on recordings of synthetic phrases.

use voxver::audio::Audio;
use voxver::dsp::AlignmentError;
use voxver::dsp::synth::Vowel::{self, *};
use voxver::dsp::synth::{Sex, Voice};
use voxver::{
    Enrollment, EnrollmentFailure, Error, Features, FrontEnd, Probe, ScoringError, System,
    UndecidedReason, Verifier,
};

const PHRASE: [Vowel; 6] = [Head, Hawed, Heed, Hut, Hid, Hod];
const OTHER_PHRASE: [Vowel; 4] = [Hoot, Had, Heard, Hood];

fn extract_features(samples: Vec<f32>) -> Features {
    FrontEnd::Take.features(Audio::new(samples, 16_000).unwrap()).unwrap()
}

/// The first three speakers are male, and the rest female.
fn synthesise_take(person: usize, vowels: &[Vowel], take: u64) -> Features {
    let sex = if person < 3 { Sex::Male } else { Sex::Female };
    extract_features(Voice::new(person as u64, sex).say(vowels, take, 16_000))
}

fn create_enrollment(person: usize, vowels: &[Vowel]) -> Enrollment {
    Enrollment {
        person,
        samples: (0..12).map(|take| synthesise_take(person, vowels, take)).collect(),
    }
}

fn create_verifiers() -> [Verifier; 2] {
    ["formant", "pass-phrase"].map(|name| Verifier::new(&System::built_in(name).unwrap()).unwrap())
}

#[test]
fn female_speakers_enrolled_after_male_ones_are_identified() {
    let enrollments: Vec<Enrollment> =
        (0..6).map(|person| create_enrollment(person, &PHRASE)).collect();
    // Of 30 takes, chance would give 5 to the right person. The voices differ by about as much as
    // one voice's syllables do, so the distance, which has only 18 of their formants, errs.
    for (mut verifier, min_count) in create_verifiers().into_iter().zip([18, 27]) {
        let mut speakers = verifier.enroll(&enrollments[..3]).unwrap();
        for batch in enrollments[3..].chunks(1) {
            speakers.extend(verifier.enroll(batch).unwrap());
        }
        let is_recognised = |&take: &usize| {
            let mut probe = Probe::new(synthesise_take(take % 6, &PHRASE, 100 + take as u64));
            let mut score_person = |person: usize| {
                verifier.score(speakers[person].clone().unwrap(), &mut probe).unwrap()
            };
            let target_score = score_person(take % 6);
            (0..6).all(|person| score_person(person) <= target_score)
        };
        let recognised_count = (0..30).filter(is_recognised).count();
        assert!(recognised_count >= min_count, "{recognised_count}");
    }
}

#[test]
fn probe_is_aligned_to_the_phrase_of_each_verifier() {
    let mut probe = Probe::new(synthesise_take(0, &PHRASE[1..], 100));
    for (phrase, is_same_phrase) in [(&PHRASE[..], true), (&OTHER_PHRASE, false)] {
        for mut verifier in create_verifiers() {
            let speakers = verifier
                .enroll(&[create_enrollment(0, phrase), create_enrollment(3, phrase)])
                .unwrap();
            let speaker = speakers[0].clone().unwrap();
            let score = verifier.score(speaker, &mut probe);
            let update_result = verifier.update(speaker, probe.features());
            match (score, update_result) {
                (Ok(score), Ok(())) if is_same_phrase => assert!(score > 0.0, "{score}"),
                (
                    Err(ScoringError::Undecided(UndecidedReason::Alignment(_))),
                    Err(Error::Alignment(_)),
                ) if !is_same_phrase => {}
                other => panic!("{phrase:?} gave {other:?}"),
            }
            let silence =
                verifier.score(speaker, &mut Probe::new(extract_features(vec![0.0; 16_000])));
            assert!(matches!(silence, Err(ScoringError::NoSpeech)));
        }
    }
}

#[test]
fn phrase_is_learnt_from_the_first_successful_enrollment() {
    let [_, mut verifier] = create_verifiers();
    let silent_enrollment =
        Enrollment { person: 0, samples: vec![extract_features(vec![0.0; 16_000]); 5] };
    assert_eq!(
        verifier.enroll(&[silent_enrollment]).unwrap(),
        [Err(EnrollmentFailure::NoPhrase(AlignmentError::NoSpeech))]
    );
    assert!(
        verifier.enroll(&[create_enrollment(0, &OTHER_PHRASE)]).unwrap()[0].is_err(),
        "one speaker is too few"
    );

    let first_results =
        verifier.enroll(&[create_enrollment(0, &PHRASE), create_enrollment(3, &PHRASE)]).unwrap();
    assert!(first_results.iter().all(Result::is_ok));
    let later_results = verifier.enroll(&[create_enrollment(1, &OTHER_PHRASE)]).unwrap();
    assert!(
        matches!(
            later_results[..],
            [Err(EnrollmentFailure::UnalignedTakes { min_take_count: 5, .. })]
        ),
        "{later_results:?}"
    );
    let vectors = Enrollment { person: 1, samples: vec![vec![1.0; 144].into(); 5] };
    assert!(matches!(verifier.enroll(&[vectors]), Err(Error::InputKindMismatch { .. })));
}

#[test]
fn competitor_lowers_a_score_unless_same_person_or_excluded() {
    // The speakers 1 and 2 have the voice of speaker 0, and only 1 is known to be that person.
    let duplicate_speaker = Enrollment { person: 9, ..create_enrollment(0, &PHRASE) };
    let enrollments = [
        create_enrollment(0, &PHRASE),
        create_enrollment(0, &PHRASE),
        duplicate_speaker,
        create_enrollment(3, &PHRASE),
        create_enrollment(4, &PHRASE),
    ];
    let [_, mut verifier] = create_verifiers();
    let speakers: Vec<_> = verifier.enroll(&enrollments).unwrap().into_iter().flatten().collect();
    let mut probe = Probe::new(synthesise_take(0, &PHRASE, 100));
    let with_competitor = verifier.score(speakers[0], &mut probe).unwrap();
    probe.exclude(speakers[2]);
    let without_competitor = verifier.score(speakers[0], &mut probe).unwrap();
    assert!(without_competitor > 0.0);
    assert_eq!(with_competitor, without_competitor / 2.0);
}

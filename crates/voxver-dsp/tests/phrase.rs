//! Vowel peaks of synthetic phrases, against the formants that the voices were made with.

use ndarray::Array2;
use voxver_dsp::synth::Vowel::{self, *};
use voxver_dsp::synth::{Sex, Voice};
use voxver_dsp::{AlignmentError, Phrase, Take, Vowels};

const PHRASE: [Vowel; 6] = [Hod, Hid, Hoot, Heed, Hawed, Had];

fn create_voice(speaker: u64) -> Voice {
    Voice::new(speaker, if speaker.is_multiple_of(2) { Sex::Female } else { Sex::Male })
}

fn synthesise_take(speaker: u64, vowels: &[Vowel], seed: u64) -> Take {
    Take::new(&create_voice(speaker).say(vowels, seed, Take::SAMPLE_RATE)).unwrap()
}

/// Six takes by each of the voices 0 to 3.
fn synthesise_takes(vowels: &[Vowel]) -> Vec<Take> {
    (0..24).map(|take| synthesise_take(take % 4, vowels, take)).collect()
}

fn train_phrase(vowels: &[Vowel]) -> Phrase {
    Phrase::learn(&synthesise_takes(vowels), &Vowels::default()).unwrap()
}

#[test]
fn phrase_round_trips_and_rejects_truncated_values() {
    let (phrase, take, settings) =
        (train_phrase(&PHRASE), synthesise_take(5, &PHRASE[1..], 0), Vowels::default());
    let values = phrase.to_values();
    let restored_phrase = Phrase::from_values(&values, &settings).unwrap();
    assert_eq!(restored_phrase.robust_vector(&take), phrase.robust_vector(&take));
    assert!((0..values.len()).all(|end| Phrase::from_values(&values[..end], &settings).is_none()));
}

/// Whether these log formants are the voice's own for `vowel`. The synthesiser varies a formant by
/// 4% from syllable to syllable, and F1 is drawn to a harmonic. Neighbours in [`PHRASE`] differ by
/// 40% or more in one of the two.
fn matches_vowel(formants: &[f64], speaker: u64, vowel: Vowel) -> bool {
    let expected = create_voice(speaker).formants(vowel);
    (formants[0] - expected[0].ln()).abs() < 0.3 && (formants[1] - expected[1].ln()).abs() < 0.2
}

/// Synthesises each of the `variants` with six unseen speakers, and checks each vowel slot of
/// [`PHRASE`] in their vectors. A slot should be NaN only if its vowel was not spoken.
#[track_caller]
fn assert_vowels_aligned(phrase: &Phrase, variants: &[Vec<Vowel>]) {
    let (mut slot_count, mut missing_count, mut error_count) = (0, 0, 0);
    for (vowel_variant, speaker) in
        variants.iter().flat_map(|vowel_variant| (4..10).map(move |n| (vowel_variant, n)))
    {
        let vector = phrase.vector(&synthesise_take(speaker, vowel_variant, 0)).unwrap();
        assert_eq!(vector.len(), 18);
        for (formants, vowel) in vector.chunks(3).zip(PHRASE) {
            slot_count += 1;
            if formants.iter().all(|formant| formant.is_nan()) {
                missing_count += usize::from(vowel_variant.contains(&vowel));
            } else {
                error_count += usize::from(
                    !vowel_variant.contains(&vowel) || !matches_vowel(formants, speaker, vowel),
                );
            }
        }
    }
    // Numbering peaks sequentially would misalign about half. The remaining errors are from the
    // fastest speakers, whose vowels last only a few frames.
    assert!(
        50 * error_count <= slot_count && 20 * missing_count <= slot_count,
        "{error_count} wrong, {missing_count} lost of {slot_count}"
    );
}

#[test]
fn vowel_count_is_estimated_for_any_phrase_length() {
    let long_phrase = [Hid, Hawed, Had, Hoot, Heed, Hut, Heard, Hod, Head, Hood, Heed, Hod];
    let other_vowels = [Hod, Heed, Hood, Head, Hoot, Had];
    for vowels in [
        &long_phrase[..1],
        &long_phrase[..2],
        &[Heard, Heard, Heard],
        &long_phrase[3..8],
        &other_vowels,
        &long_phrase,
    ] {
        assert_eq!(train_phrase(vowels).vowels(), vowels.len(), "{vowels:?}");
    }
}

#[test]
fn deleted_or_inserted_syllable_shifts_no_other_vowel() {
    let phrase = train_phrase(&PHRASE);
    assert_vowels_aligned(&phrase, &[PHRASE.to_vec()]);
    let delete_vowel = |index: usize| [&PHRASE[..index], &PHRASE[index + 1..]].concat();
    assert_vowels_aligned(&phrase, &(0..6).map(delete_vowel).collect::<Vec<_>>());
    let insert_vowel = |index: usize| [&PHRASE[..index], &[Heard], &PHRASE[index..]].concat();
    assert_vowels_aligned(&phrase, &(0..=6).map(insert_vowel).collect::<Vec<_>>());
}

#[test]
fn training_is_robust_to_outlier_takes() {
    let mut takes = synthesise_takes(&PHRASE);
    takes[0] = synthesise_take(0, &PHRASE[1..], 0);
    takes[3] = synthesise_take(3, &[Hid, Hut, Heard], 3);
    takes[6] = Take::new(&[0.0; 16_000]).unwrap();
    assert_vowels_aligned(&Phrase::learn(&takes, &Vowels::default()).unwrap(), &[PHRASE.to_vec()]);
}

#[test]
fn vector_is_invariant_to_padding_and_gain() {
    let phrase = train_phrase(&PHRASE);
    let samples = create_voice(5).say(&PHRASE, 0, Take::SAMPLE_RATE);
    let attenuated_samples: Vec<f32> = samples.iter().map(|sample| sample / 64.0).collect();
    let padded = [vec![0.0; 48_000], attenuated_samples, vec![0.0; 320_000]].concat();
    let [plain, padded] =
        [samples, padded].map(|samples| phrase.vector(&Take::new(&samples).unwrap()));
    // The frames are the same, but the tracker's path through them starts a little earlier.
    approx::assert_abs_diff_eq!(plain.unwrap()[..], padded.unwrap()[..], epsilon = 0.01);
}

#[test]
fn mismatching_take_is_rejected_with_reason() {
    let phrase = train_phrase(&PHRASE);
    let get_error = |samples: &[f32]| phrase.vector(&Take::new(samples).unwrap()).unwrap_err();
    assert_eq!(get_error(&[]), AlignmentError::NoSpeech);
    assert_eq!(get_error(&[0.0; 32_000]), AlignmentError::NoSpeech);
    assert!(matches!(
        get_error(&create_voice(0).speak(0, 20.0, 16_000)),
        AlignmentError::TooLong { .. }
    ));
    let truncated_samples = create_voice(0).say(&PHRASE[..3], 0, 16_000);
    assert_eq!(
        get_error(&truncated_samples),
        AlignmentError::MissingVowels { found: 3, expected: 6 }
    );
    for speaker in 0..6 {
        let error = get_error(&create_voice(speaker).speak(0, 3.0, 16_000));
        assert!(matches!(error, AlignmentError::OtherPhrase { .. }), "{error}");
        let reversed_take = synthesise_take(speaker, &[Had, Hawed, Heed, Hoot, Hid, Hod], 0);
        assert!(phrase.vector(&reversed_take).is_err());
    }
}

#[test]
fn settings_determine_dimension_and_robust_vector_has_no_nan() {
    let takes = synthesise_takes(&PHRASE);
    let settings = Vowels { count: Some(4), points: 3, formants: 4, bandwidths: true };
    let vector = Phrase::learn(&takes, &settings).unwrap().vector(&takes[0]).unwrap();
    assert_eq!(vector.len(), 4 * 3 * 4 * 2);

    let vowel_count_error =
        Phrase::learn(&takes, &Vowels { count: Some(40), ..settings }).unwrap_err();
    assert!(matches!(vowel_count_error, AlignmentError::MissingVowels { expected: 40, .. }));

    let vector = train_phrase(&PHRASE).robust_vector(&synthesise_take(5, &PHRASE[1..], 0)).unwrap();
    assert!(
        vector.chunks(3).zip(PHRASE).all(|(formants, vowel)| matches_vowel(formants, 5, vowel))
    );
}

#[test]
fn take_round_trips_and_rejects_malformed_arrays() {
    let mut rows = synthesise_take(0, &PHRASE, 0).to_array();
    let read_back = Take::from_array(rows.view()).unwrap().to_array();
    assert_eq!(read_back.mapv(f32::to_bits), rows.mapv(f32::to_bits));
    rows[[0, 0]] = f32::NAN;
    assert!(Take::from_array(rows.view()).is_none());
    assert!(Take::from_array(Array2::ones((9, 33)).view()).is_none());
}

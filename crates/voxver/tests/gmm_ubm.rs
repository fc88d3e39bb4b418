//! The `gmm-ubm` system, on the machine-spoken clips, and toy models of synthetic voices.

use std::sync::LazyLock;

use approx::assert_abs_diff_eq;
use rand::{RngExt, SeedableRng};
use voxver::audio::Audio;
use voxver::dsp::augment::{self, Colour};
use voxver::dsp::synth::{Sex, Voice};
use voxver::gmm_ubm::Model;
use voxver::{
    Enrollment, EnrollmentFailure, Error, Features, Probe, ScoringError, SpeakerId, Spool, System,
    Verifier,
};

/// Cosines are summed in `f32`, and a score is a few hundred times a cosine.
const SCORE_TOLERANCE: f64 = 1e-3;

const SMALL_TRAINING_CONFIG: &str = "
    [training]
    wideband = [{ components = 8 }]
    telephone = [{ components = 8, front_end = { sample_rate = 8000 } }]
    session.rank = 2
    augmentations = 1
    cohort_rank = 2";

fn create_system(settings: &str) -> System {
    System::from_table(
        format!("base = 'gmm-ubm'\ncomparison.gallery = true\n{settings}").parse().unwrap(),
    )
    .unwrap()
}

fn read_clip(name: &str) -> Audio {
    voxver::audio::read(format!("{}/../../fixtures/voices/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

fn extract_features(audio: Audio) -> Features {
    create_system("").features(audio).unwrap()
}

/// The audio after a telephone line, saved again at 48 kHz.
fn simulate_telephone(audio: Audio) -> Audio {
    let mut samples = audio.resampled(8000).unwrap().into_samples();
    augment::telephone(&mut samples, 8000).unwrap();
    Audio::new(samples, 8000).unwrap().resampled(48_000).unwrap()
}

fn create_enrollment(person: usize, voice: &str, channel: fn(Audio) -> Audio) -> Enrollment {
    let samples =
        [1, 2].map(|take| extract_features(channel(read_clip(&format!("{voice}-{take}.m4a")))));
    Enrollment { person, samples: samples.into() }
}

fn create_verifier(system: &System, speakers: &[Enrollment]) -> (Verifier, Vec<SpeakerId>) {
    let mut verifier = Verifier::new(system).unwrap();
    let ids = verifier.enroll(speakers).unwrap().into_iter().map(Result::unwrap).collect();
    (verifier, ids)
}

fn compute_score(verifier: &Verifier, id: SpeakerId, audio: Audio) -> f64 {
    verifier.score(id, &mut Probe::new(extract_features(audio))).unwrap()
}

fn keep_wideband(audio: Audio) -> Audio {
    audio
}

#[test]
fn built_in_model_separates_speakers_in_either_band() {
    let channels: [fn(Audio) -> Audio; 2] = [keep_wideband, simulate_telephone];
    for enrolled_over in channels {
        let (verifier, ids) =
            create_verifier(&create_system(""), &[create_enrollment(0, "ljspeech", enrolled_over)]);
        for tested_over in channels {
            let [target, female_nontarget, male_nontarget] =
                ["ljspeech", "cori", "john"].map(|voice| {
                    compute_score(
                        &verifier,
                        ids[0],
                        tested_over(read_clip(&format!("{voice}-3.opus"))),
                    )
                });
            assert!(
                target > 0.0 && female_nontarget < 0.0 && male_nontarget < 0.0,
                "{target} {female_nontarget} {male_nontarget}"
            );
        }
    }
}

#[test]
fn prepare_changes_no_score() {
    let speakers = [
        create_enrollment(0, "ljspeech", keep_wideband),
        create_enrollment(1, "john", keep_wideband),
        create_enrollment(2, "john", simulate_telephone),
    ];
    let (verifier, ids) = create_verifier(&create_system(""), &speakers);
    let silence = Audio::new(vec![0.0; 16_000], 16_000).unwrap();
    let [john, cori, ljspeech] =
        ["john", "cori", "ljspeech"].map(|item| read_clip(&format!("{item}-3.opus")));
    // Each with the speakers that it is prepared for, and in how many bands that puts it.
    let cases = [
        (john.clone(), &ids[..], 2),
        (silence, &ids[..1], 1),
        (cori, &ids[..2], 1),
        (simulate_telephone(john), &ids[..], 1),
        (ljspeech.clone(), &ids[..1], 1),
        (ljspeech, &[], 0),
    ];
    let create_probes =
        || cases.each_ref().map(|(audio, ..)| Probe::new(extract_features(audio.clone())));
    let mut prepared_probes = create_probes();
    let claims = prepared_probes.iter_mut().zip(&cases).map(|(probe, &(_, ids, _))| (probe, ids));
    verifier.prepare(&mut claims.collect::<Vec<_>>()).unwrap();
    assert_eq!(
        prepared_probes.each_ref().map(Probe::evaluation_count),
        cases.each_ref().map(|item| 2 * item.2)
    );

    let score_probe = |mut probe: Probe| {
        Vec::from_iter(ids.iter().map(|&id| verifier.score(id, &mut probe).ok()))
    };
    let expected = create_probes().map(score_probe);
    assert_eq!(expected.iter().flatten().flatten().count(), 15);
    assert_eq!(prepared_probes.map(score_probe), expected);

    let mut frames = Probe::new(ndarray::Array2::zeros((9, 3)).into());
    assert!(matches!(
        verifier.prepare(&mut [(&mut frames, &ids)]),
        Err(Error::InputKindMismatch { .. })
    ));
}

#[test]
fn built_in_model_is_at_most_8_mb() {
    assert!(Model::built_in().unwrap().to_bytes().len() <= 8_000_000);
}

#[test]
fn remove_restores_the_scores_from_before_the_enrollment() {
    let system = create_system("comparison.calibrate = false");
    let speakers = [
        create_enrollment(0, "ljspeech", keep_wideband),
        create_enrollment(1, "john", keep_wideband),
    ];
    let (single_verifier, single_ids) = create_verifier(&system, &speakers[..1]);
    let (mut pair_verifier, ids) = create_verifier(&system, &speakers);
    let expected = compute_score(&single_verifier, single_ids[0], read_clip("john-3.opus"));

    // One probe throughout, so that anything that it cached of John would show.
    let mut probe = Probe::new(extract_features(read_clip("john-3.opus")));
    assert!(pair_verifier.score(ids[0], &mut probe).unwrap() < expected - 1.0);
    pair_verifier.remove(ids[1]).unwrap();
    assert_abs_diff_eq!(
        pair_verifier.score(ids[0], &mut probe).unwrap(),
        expected,
        epsilon = SCORE_TOLERANCE
    );
    assert!(matches!(
        pair_verifier.score(ids[1], &mut probe),
        Err(ScoringError::Invalid(Error::UnknownSpeaker(_)))
    ));
}

#[test]
fn templates_of_one_person_are_not_competitors() {
    let enrollment = create_enrollment(0, "ljspeech", keep_wideband);
    let (single_verifier, single_ids) =
        create_verifier(&create_system(""), std::slice::from_ref(&enrollment));
    let (duplicate_verifier, ids) =
        create_verifier(&create_system(""), &[enrollment.clone(), enrollment]);
    let expected = compute_score(&single_verifier, single_ids[0], read_clip("ljspeech-3.opus"));
    assert_abs_diff_eq!(
        compute_score(&duplicate_verifier, ids[0], read_clip("ljspeech-3.opus")),
        expected,
        epsilon = SCORE_TOLERANCE
    );
}

#[test]
fn update_equals_enrollment_with_one_more_sample() {
    let full_enrollment = create_enrollment(0, "john", keep_wideband);
    let (expected, single_ids) =
        create_verifier(&create_system(""), std::slice::from_ref(&full_enrollment));
    let (mut updated_verifier, ids) = create_verifier(
        &create_system(""),
        &[Enrollment { person: 0, samples: full_enrollment.samples[..1].into() }],
    );
    updated_verifier.update(ids[0], &full_enrollment.samples[1]).unwrap();
    assert_eq!(
        compute_score(&updated_verifier, ids[0], read_clip("john-3.opus")),
        compute_score(&expected, single_ids[0], read_clip("john-3.opus"))
    );
}

#[test]
fn non_speech_is_neither_enrolled_nor_scored() {
    let tone: Vec<f32> = (0..48_000).map(|n| (n as f32 * 0.08).sin() / 2.0).collect();
    let mut noisy_tone = tone.clone();
    augment::add_noise(&mut noisy_tone, 16_000, -40.0, Colour::Random, 1).unwrap();
    let (mut verifier, ids) =
        create_verifier(&create_system(""), &[create_enrollment(0, "john", keep_wideband)]);
    for samples in [vec![], vec![0.1], vec![0.0; 48_000], tone, noisy_tone] {
        let sound = extract_features(Audio::new(samples, 16_000).unwrap());
        assert!(matches!(
            verifier.score(ids[0], &mut Probe::new(sound.clone())),
            Err(ScoringError::NoSpeech)
        ));
        let result = verifier.enroll(&[Enrollment { person: 1, samples: vec![sound] }]).unwrap();
        assert!(matches!(result[0], Err(EnrollmentFailure::NoSpeech)));
    }
}

/// With more than one thread, the audio is also spooled.
fn train_small_model(speakers: u64, threads: usize) -> Result<Vec<u8>, Error> {
    let spool = Spool::new(if threads > 1 { 0 } else { usize::MAX });
    let create_speaker = |person: u64| {
        let voice =
            Voice::new(person, if person.is_multiple_of(2) { Sex::Female } else { Sex::Male });
        let synthesise_take =
            |take| extract_features(Audio::new(voice.speak(take, 3.0, 16_000), 16_000).unwrap());
        Enrollment {
            person: person as usize,
            samples: (0..4).map(synthesise_take).map(|item| spool.keep(item).unwrap()).collect(),
        }
    };
    let speakers: Vec<Enrollment> = (0..speakers).map(create_speaker).collect();
    let System::GmmUbm(settings) = create_system(SMALL_TRAINING_CONFIG) else { unreachable!() };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let train_model = || Model::train(&settings.training.unwrap(), &settings.comparison, &speakers);
    Ok(pool.install(train_model)?.to_bytes())
}

static SMALL_MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| train_small_model(8, 1).unwrap());

#[test]
fn train_is_deterministic_across_thread_counts_and_spooling() {
    assert!(*SMALL_MODEL == train_small_model(8, 2).unwrap());
    assert!(*SMALL_MODEL == Model::from_bytes(&SMALL_MODEL).unwrap().to_bytes());
}

#[test]
fn train_rejects_too_few_speakers() {
    assert!(train_small_model(3, 1).unwrap_err().to_string().contains("needs 4 speakers"));
    assert!(train_small_model(6, 1).unwrap_err().to_string().contains("calibration_speakers = 0"));
}

#[test]
fn from_bytes_rejects_invalid_models() {
    let load_edited_model = |from: &str, to: &str| {
        let byte_offset =
            SMALL_MODEL.windows(from.len()).position(|window| window == from.as_bytes()).unwrap();
        let bytes =
            [&SMALL_MODEL[..byte_offset], to.as_bytes(), &SMALL_MODEL[byte_offset + from.len()..]]
                .concat();
        Model::from_bytes(&bytes).unwrap_err().to_string()
    };
    assert!(load_edited_model(r#"version\":1"#, r#"version\":2"#).contains("version 2"));
    assert!(load_edited_model(r#""voxver""#, r#""others""#).contains("not a voxver model"));
    assert!(load_edited_model(r#"cepstra\":16"#, r#"cepstra\":15"#).contains("differ in size"));
    assert!(load_edited_model(r#"relevance\":6.0"#, r#"relevance\":0.0"#).contains("relevance"));
    let truncation_error = Model::from_bytes(&SMALL_MODEL[..SMALL_MODEL.len() - 1]).unwrap_err();
    assert!(truncation_error.to_string().contains("not a whole"));
}

#[test]
fn corrupt_model_is_rejected_or_gives_finite_scores() {
    let directory = tempfile::tempdir().unwrap();
    let model_file = Some(directory.path().join("damaged.safetensors"));
    let system = System::GmmUbm(voxver::gmm_ubm::Settings {
        model_file: model_file.clone(),
        ..Default::default()
    });
    let speech = extract_features(
        Audio::new(Voice::new(9, Sex::Male).speak(0, 0.5, 16_000), 16_000).unwrap(),
    );
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let mut scored_count = 0;
    for _ in 0..300 {
        let mut bytes = SMALL_MODEL.clone();
        for _ in 0..3 {
            let byte_offset = rng.random_range(0..bytes.len());
            bytes[byte_offset] = rng.random();
        }
        std::fs::write(model_file.as_ref().unwrap(), bytes).unwrap();
        let try_scoring = || {
            let mut verifier = Verifier::new(&system).ok()?;
            let id = verifier
                .enroll(&[Enrollment { person: 0, samples: vec![speech.clone()] }])
                .ok()?
                .remove(0);
            verifier.score(id.ok()?, &mut Probe::new(speech.clone())).ok()
        };
        scored_count += try_scoring().inspect(|score| assert!(score.is_finite())).iter().count();
    }
    assert!((1..300).contains(&scored_count), "{scored_count}");
}

#[test]
fn model_config_file_equals_the_default_training_config() {
    let config = include_str!("../../../configs/default/model.toml");
    let System::GmmUbm(settings) = System::from_table(config.parse().unwrap()).unwrap() else {
        unreachable!()
    };
    assert_eq!(settings.training, Some(voxver::gmm_ubm::TrainingConfig::default()));
}

#[test]
fn spooled_features_give_the_same_scores() {
    for name in ["gmm-ubm", "gsm", "anti-speaker"] {
        let system = System::built_in(name).unwrap();
        let score_with_spool = |spool: Spool| {
            let spool_clip =
                |file: &str| spool.keep(system.features(read_clip(file)).unwrap()).unwrap();
            let speakers = [(0, "john-1.m4a"), (1, "ljspeech-1.m4a")]
                .map(|(person, file)| Enrollment { person, samples: vec![spool_clip(file)] });
            let (mut verifier, ids) = create_verifier(&system, &speakers);
            verifier.update(ids[0], &spool_clip("john-2.m4a")).unwrap();
            verifier.score(ids[0], &mut Probe::new(spool_clip("john-3.opus"))).unwrap()
        };
        assert_eq!(score_with_spool(Spool::new(0)), score_with_spool(Spool::default()), "{name}");
    }
}

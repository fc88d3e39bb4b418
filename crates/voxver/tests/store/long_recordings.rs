//! Recordings that are decoded block by block, and those of several segments.

use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};
use voxver::audio::{Reader, Source};
use voxver::store::Error;
use voxver::{Decision, Enrollment, Probe, System, Verifier};

use super::*;

const SEGMENT_LEN: usize = 600 * 16_000;

fn encode_wav(audio: &Audio) -> Source {
    let (sample_rate, sample_format) = (audio.sample_rate(), SampleFormat::Float);
    let spec = WavSpec { channels: 1, sample_rate, bits_per_sample: 32, sample_format };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = WavWriter::new(&mut bytes, spec).unwrap();
    audio.samples().iter().for_each(|&sample| writer.write_sample(sample).unwrap());
    writer.finalize().unwrap();
    Source::from_stream(&bytes.into_inner()[..], Reader::default()).unwrap()
}

/// The clips at 16 kHz, each at the start of a segment that is otherwise silent.
fn join_as_segments(clips: &[Option<Audio>]) -> Audio {
    let mut samples = Vec::new();
    for (index, clip) in clips.iter().enumerate() {
        samples.resize(index * SEGMENT_LEN, 0.0);
        samples.extend(
            clip.iter().flat_map(|item| item.clone().resampled(16_000).unwrap().into_samples()),
        );
    }
    Audio::new(samples, 16_000).unwrap()
}

#[test]
fn source_gives_the_scores_of_its_samples() {
    let open_source =
        |name: &str| Source::from_path(get_fixture_path("voices").join(name), Reader::default());
    let (from_samples, from_sources) = (create_store(&["john"]), create_store(&[]));
    let sources = [open_source("john-1.m4a"), open_source("john-2.m4a")];
    from_sources.store.enroll("john", &sources, IfEnrolled::Refuse).unwrap();
    assert_eq!(
        from_sources.store.verify("john", &open_source("john-3.opus"), None).unwrap(),
        from_samples.store.verify("john", &read_clip("john-3.opus"), None).unwrap(),
    );
    let error = from_sources.store.identify(&open_source("missing.wav"), None).unwrap_err();
    assert_eq!(error.code(), "io_error");
}

#[test]
fn verify_ignores_a_silent_segment() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let expected = store.verify("john", &read_clip("john-3.opus"), None).unwrap();
    let long_audio = join_as_segments(&[None, Some(read_clip("john-3.opus"))]);
    assert_eq!(store.verify("john", &long_audio, None).unwrap(), expected);
    assert_eq!(expected.decision, Decision::Accept);
}

#[test]
fn store_and_verifier_pool_segments_equally() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let long_audio =
        join_as_segments(&[Some(read_clip("john-3.opus")), Some(read_clip("john-3.opus"))]);
    let single_result = store.verify("john", &read_clip("john-3.opus"), None).unwrap();
    let result = store.verify("john", &encode_wav(&long_audio), None).unwrap();
    // The first copy is followed by silence, which can add a frame or two at its end.
    assert!((result.speech_seconds - 2.0 * single_result.speech_seconds).abs() < 0.1, "{result:?}");

    let system = System::built_in("gmm-ubm").unwrap();
    let samples = read_samples("john").map(|audio| system.features(audio).unwrap()).to_vec();
    let mut verifier =
        Verifier::from_pipeline(&voxver::Pipeline::from_system(&system, &[]).unwrap());
    let john = verifier.enroll(&[Enrollment { person: 0, samples }]).unwrap().remove(0).unwrap();
    let mut probe = Probe::new(system.features(long_audio).unwrap());
    assert_eq!(Some(verifier.score(john, &mut probe).unwrap()), result.score);
}

#[test]
fn pass_phrase_store_rejects_more_than_one_segment() {
    let store = Store::in_memory(&System::built_in("pass-phrase").unwrap()).unwrap();
    let long_audio = join_as_segments(&[None, Some(read_clip("john-3.opus"))]);
    let error = store.identify(&long_audio, None).unwrap_err();
    assert!(matches!(error, Error::Input(voxver::Error::TakeTooLong { max_seconds: 600 })));
}

#[test]
fn mostly_narrowband_recording_scores_equally_as_a_probe_and_as_an_update() {
    let TemporaryStore { store, directory: _directory, .. } = create_store(&["john"]);
    let clips = [read_clip("john-3.opus"), simulate_telephone(read_clip("john-1.m4a"))];
    let long_audio = join_as_segments(&clips.map(Some));
    let result = store.verify("john", &long_audio, None).unwrap();
    assert_ne!(result.score, store.verify("john", &read_clip("john-3.opus"), None).unwrap().score);
    assert_eq!(store.verify_and_update("john", &long_audio, None).unwrap().0, result);
}

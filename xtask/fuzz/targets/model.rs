//! Model files: one that is accepted must give a finite score or none.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use rusqlite::{Connection, OpenFlags};
use voxver::audio::Audio;
use voxver::dsp::synth::{Sex, Voice};
use voxver::gmm_ubm::{Model, Settings};
use voxver::{Enrollment, Features, FrontEnd, Probe, System, Verifier};
use voxver_fuzz::{Edit, apply_edits};

static SMALL_MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/store/version-1.db");
    let store = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
    store.query_row("SELECT model FROM system", [], |row| row.get(0)).unwrap()
});

static SPEECH: LazyLock<Features> = LazyLock::new(|| {
    let samples = Voice::new(9, Sex::Male).speak(0, 0.5, 16_000);
    FrontEnd::Audio.features(Audio::new(samples, 16_000).unwrap()).unwrap()
});

fuzz_target!(|edits: (Vec<Edit>, Vec<Edit>)| {
    // The header's length comes first, and is kept right so that edits to the header are read.
    let (len, model_body) = SMALL_MODEL.split_first_chunk().unwrap();
    let header = apply_edits(&model_body[..usize::from_le_bytes(*len)], &edits.0);
    let file =
        [&header.len().to_le_bytes(), &header[..], &model_body[usize::from_le_bytes(*len)..]];
    let file = apply_edits(&file.concat(), &edits.1);
    if Model::from_bytes(&file).is_ok() {
        assert!(score_with_model(&file).is_none_or(f64::is_finite));
    }
});

fn score_with_model(model: &[u8]) -> Option<f64> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, model).unwrap();
    let settings = Settings { model_file: Some(file.path().into()), ..Settings::default() };
    let mut verifier = Verifier::new(&System::GmmUbm(settings)).ok()?;
    let enrollment = Enrollment { person: 0, samples: vec![SPEECH.clone()] };
    let id = verifier.enroll(&[enrollment]).ok()?.remove(0).ok()?;
    verifier.score(id, &mut Probe::new(SPEECH.clone())).ok()
}

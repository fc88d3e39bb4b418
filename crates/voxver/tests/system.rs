//! Reading systems from TOML.

use voxver::{Error, System};

#[test]
fn built_in_systems_round_trip_through_their_tables() {
    for name in System::names() {
        let system = System::built_in(name).unwrap();
        // A table records the system that `default` stood for.
        let expected = System::built_in(system.resolved_default().unwrap_or(name)).unwrap();
        assert_eq!(System::from_table(system.to_table()).unwrap(), expected, "{name}");
    }
}

#[test]
fn from_table_names_the_key_of_an_invalid_setting() {
    for (text, expected) in [
        ("", "base"),
        ("base = 'gms'", "base"),
        ("kind = 'nueral'", "kind"),
        ("base = 'campplus'\ntraining.shrinkage = 0", "training.shrinkage"),
        ("base = 'gsm'\nmodel.component = 4", "model.component"),
        ("base = 'gsm'\nmodel.components = 0", "model.components"),
        ("base = 'gsm'\nmodel.components = 'many'", "model.components"),
        ("base = 'gsm'\nfront_end.sample_rate = 0", "front_end.sample_rate"),
        ("base = 'gsm'\nglobal_model.rho = nan", "global_model.rho"),
        ("base = 'gsm'\nscoring.threshold = inf", "scoring.threshold"),
        ("base = 'anti-speaker'\nscoring.anti_speakers = 0", "scoring.anti_speakers"),
        ("base = 'conventional'\nscoring.scale = 'likelihood'", "scoring.scale"),
        ("base = 'pass-phrase'\nrival_weight = nan", "rival_weight"),
        ("base = 'formant'\nreference.samples = 1", "reference.samples"),
    ] {
        match System::from_table(text.parse().unwrap()) {
            Err(Error::Setting { key, .. }) => assert_eq!(key, expected, "{text}"),
            other => panic!("{text} gave {other:?}"),
        }
    }
}

/// This compiles only if the main types can be shared between threads.
const _: () = {
    use voxver::{audio, dsp, eval, formant, gmm};

    const fn assert_send_sync<T: Send + Sync>() {}
    assert_send_sync::<(audio::Audio, audio::Reader, audio::Error)>();
    assert_send_sync::<(dsp::FrontEnd, dsp::Stream, dsp::FormantTracker, dsp::Phrase, dsp::Error)>(
    );
    assert_send_sync::<(gmm::Mixture, gmm::Statistics, gmm::SessionSubspace, gmm::Error)>();
    assert_send_sync::<(formant::Verifier, formant::Error)>();
    assert_send_sync::<(eval::Scores, eval::ScoreFile, eval::TrialList, eval::Error)>();
    assert_send_sync::<(System, voxver::Verifier, voxver::Probe, voxver::Store, voxver::Error)>();
};

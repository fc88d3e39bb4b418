//! A system that is defined outside the crate. Its template is a speaker's mean amplitude.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use voxver::audio::Audio;
use voxver::pipeline::{
    Backend, ClaimResults, ExtractionMode, Extractor, ProbeState, Samples, ScoringContext,
    StoredBackend,
};
use voxver::store::{Change, IfEnrolled, Update};
use voxver::{
    AudioInput, Comparison, Decision, DecisionPolicy, Enrollment, EnrollmentFailure, Error,
    Features, Pipeline, Probe, SpeakerId, Store, Verifier,
};

/// Both the extraction and the template.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Amplitude {
    /// Over time.
    integral: f64,
    seconds: f64,
}

impl Amplitude {
    fn add(self, other: Self) -> Self {
        Self { integral: self.integral + other.integral, seconds: self.seconds + other.seconds }
    }

    fn mean(self) -> f64 {
        self.integral / self.seconds
    }
}

struct AmplitudeExtractor {
    sample_rate: u32,
}

impl Extractor for AmplitudeExtractor {
    type Extraction = Amplitude;

    fn extract(&self, audio: AudioInput<'_>, _: ExtractionMode) -> Result<Amplitude, Error> {
        let audio = audio.read(self.sample_rate)?;
        let sum: f64 = audio.samples().iter().map(|&sample| f64::from(sample.abs())).sum();
        Ok(Amplitude { integral: sum / f64::from(self.sample_rate), seconds: audio.seconds() })
    }

    fn measure_speech(&self, extraction: &Amplitude) -> f64 {
        extraction.seconds
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.sample_rate.to_le_bytes().into()
    }
}

struct AmplitudeBackend {
    before_scoring: Box<dyn Fn() + Send + Sync>,
}

impl Backend for AmplitudeBackend {
    type Extraction = Amplitude;
    type Template = Amplitude;
    type State = ();
    type ProbeCache = ();

    fn create_template(
        &self,
        previous: Option<&Amplitude>,
        samples: Samples<'_, Amplitude>,
    ) -> Result<Result<Amplitude, EnrollmentFailure>, Error> {
        let mut total = previous.copied().unwrap_or_default();
        for sample in samples {
            total = total.add(sample?);
        }
        Ok(if total.seconds > 0.0 { Ok(total) } else { Err(EnrollmentFailure::NoSpeech) })
    }

    fn update_template(&self, template: &Amplitude, sample: Amplitude) -> Result<Amplitude, Error> {
        Ok(template.add(sample))
    }

    fn score_claims(
        &self,
        context: ScoringContext<'_, Self>,
        probe: &mut ProbeState<Self>,
        claims: &[SpeakerId],
    ) -> ClaimResults {
        (self.before_scoring)();
        let score_claim = |&speaker: &SpeakerId| {
            let difference =
                context.gallery.get_template(speaker)?.mean() - probe.extraction.mean();
            Ok(Comparison::new(-difference.abs(), probe.extraction.seconds, 0))
        };
        Ok(claims.iter().map(score_claim).collect())
    }
}

impl StoredBackend for AmplitudeBackend {
    fn measure_template(&self, template: &Amplitude) -> f64 {
        template.seconds
    }
}

fn create_pipeline(
    name: &str,
    sample_rate: u32,
    before_scoring: impl Fn() + Send + Sync + 'static,
) -> Pipeline {
    let backend = AmplitudeBackend { before_scoring: Box::new(before_scoring) };
    Pipeline::new(
        name,
        AmplitudeExtractor { sample_rate },
        backend,
        DecisionPolicy::from_threshold(-0.2),
    )
}

/// One second of a constant.
fn create_audio(amplitude: f32) -> Audio {
    Audio::new(vec![amplitude; 8000], 8000).unwrap()
}

#[test]
fn store_enrolls_verifies_updates_and_undoes() {
    let directory = tempfile::tempdir().unwrap();
    let (path, pipeline) =
        (directory.path().join("amplitudes.db"), create_pipeline("amplitude", 8000, || ()));
    let store = Store::open_with_pipeline(&path, &pipeline).unwrap();
    for (name, amplitude) in [("quiet", 0.25), ("loud", 0.75)] {
        store.enroll(name, &[create_audio(amplitude)], IfEnrolled::Refuse).unwrap();
    }
    let test = create_audio(0.375);
    let verify_speaker = |store: &Store, name| {
        let result = store.verify(name, &test, None).unwrap();
        (result.decision, result.score.unwrap())
    };
    assert_eq!(verify_speaker(&store, "quiet"), (Decision::Accept, -0.125));
    assert_eq!(verify_speaker(&store, "loud"), (Decision::Reject, -0.375));
    assert_eq!(store.identify(&test, None).unwrap().name(), Some("quiet"));

    assert_eq!(store.verify_and_update("quiet", &test, None).unwrap().1, Update::Applied);
    assert_eq!(store.verify_and_update("quiet", &test, None).unwrap().1, Update::Duplicate);
    let reopened_store = Store::open_with_pipeline(&path, &pipeline).unwrap();
    assert_eq!(verify_speaker(&reopened_store, "quiet"), (Decision::Accept, -0.0625));
    assert_eq!(reopened_store.undo("quiet").unwrap(), Change::Update);
    assert_eq!(verify_speaker(&store, "quiet"), (Decision::Accept, -0.125));
    store.forget("quiet").unwrap();
    assert_eq!(store.identify(&test, None).unwrap().name(), None);
}

#[test]
fn store_opens_only_with_its_own_pipeline() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("amplitudes.db");
    Store::open_with_pipeline(&path, &create_pipeline("amplitude", 8000, || ())).unwrap();
    for other in
        [create_pipeline("other", 8000, || ()), create_pipeline("amplitude", 16_000, || ())]
    {
        assert_eq!(Store::open_with_pipeline(&path, &other).unwrap_err().code(), "system_mismatch");
    }
    let error = serde_json::to_value(Store::open(&path).unwrap_err()).unwrap();
    assert_eq!(error["code"], "system_mismatch");
    assert!(error["message"].as_str().unwrap().contains("`amplitude` is not built in"), "{error}");
}

#[test]
fn verifier_takes_extractions_of_its_own_extractor_alone() {
    let [mut verifier, other] = [8000, 16_000].map(|sample_rate| {
        Verifier::from_pipeline(&create_pipeline("amplitude", sample_rate, || ()))
    });
    let create_features = |amplitude| Features::Audio(create_audio(amplitude).into());
    let ids =
        verifier.enroll(&[Enrollment { person: 0, samples: vec![create_features(0.25)] }]).unwrap();
    let score_with_extractor = |extractor: &Verifier| {
        let mut probe = Probe::new(extractor.extract(&create_features(0.375)).unwrap());
        verifier.score(ids[0].clone().unwrap(), &mut probe).map_err(|error| error.code())
    };
    assert_eq!(score_with_extractor(&verifier), Ok(-0.125));
    assert_eq!(score_with_extractor(&other), Err("invalid_features"));
}

#[test]
fn verifications_on_one_store_are_scored_concurrently() {
    const THREAD_COUNT: usize = 3;
    let directory = tempfile::tempdir().unwrap();
    for is_in_memory in [false, true] {
        // A barrier, with a timeout so that serialised scoring fails and does not hang.
        let barrier = Arc::new((Mutex::new(0), Condvar::new()));
        let pipeline = create_pipeline("amplitude", 8000, move || {
            let (arrived_count, condition) = &*barrier;
            *arrived_count.lock().unwrap() += 1;
            condition.notify_all();
            let timeout = Duration::from_secs(60);
            let result =
                condition.wait_timeout_while(arrived_count.lock().unwrap(), timeout, |count| {
                    *count < THREAD_COUNT
                });
            assert!(!result.unwrap().1.timed_out());
        });
        let store = match is_in_memory {
            true => Store::in_memory_with_pipeline(&pipeline).unwrap(),
            false => Store::open_with_pipeline(directory.path().join("amplitudes.db"), &pipeline)
                .unwrap(),
        };
        store.enroll("quiet", &[create_audio(0.25)], IfEnrolled::Refuse).unwrap();
        std::thread::scope(|scope| {
            for _ in 0..THREAD_COUNT {
                scope.spawn(|| {
                    assert_eq!(
                        store.verify("quiet", &create_audio(0.375), None).unwrap().score,
                        Some(-0.125)
                    );
                });
            }
        });
    }
}

//! Every system that a store takes gives the same results in SQLite and in memory.

use std::collections::BTreeSet;

use rayon::prelude::*;
use voxver::store::Update;
use voxver::{
    Enrollment, Features, FrontEnd, Identification, Pipeline, Probe, SpeakerId, System, Verifier,
};

use super::phrase::{PHRASE, synthesise_take};
use super::*;

/// More than identification scores in full, and than the shortlist of competitors.
const SPEAKER_COUNT: u64 = 40;

struct Galleries {
    store: Store,
    verifier: Verifier,
    /// By speaker number. `None` once they are removed.
    ids: Vec<Option<SpeakerId>>,
}

fn create_utterance(system: &System, speaker: u64, take: u64) -> Audio {
    match system {
        System::Vector(_) => synthesise_take(speaker, &PHRASE, take),
        // Some speakers and some tests have only the telephone band.
        _ if (speaker + take) % 7 == 6 => {
            simulate_telephone(synthesise_speech(speaker, take, if take == 0 { 15.0 } else { 3.0 }))
        }
        _ => synthesise_speech(speaker, take, if take == 0 { 15.0 } else { 3.0 }),
    }
}

fn convert_audio(audio: &Audio) -> Features {
    FrontEnd::Audio.features(audio.clone()).unwrap()
}

/// Only a store checks an accepted recording for a second voice.
fn undo_voice_check(mut result: voxver::VerificationResult) -> voxver::VerificationResult {
    if result.reason_code() == Some("second_voice") {
        result.decision = voxver::Decision::Accept;
    }
    result
}

impl Galleries {
    fn new(system: &System, pipeline: &Pipeline) -> Self {
        let take_count = if system.takes_vectors() { 6 } else { 1 };
        let create_samples =
            |speaker| (0..take_count).map(|take| create_utterance(system, speaker, take)).collect();
        let samples: Vec<Vec<Audio>> =
            (0..SPEAKER_COUNT).into_par_iter().map(create_samples).collect();
        let store = Store::in_memory(system).unwrap();
        for (speaker, samples) in samples.iter().enumerate() {
            store.enroll(&speaker.to_string(), samples, FORCE).unwrap();
        }
        // All at once, where the store took them one at a time.
        let create_enrollment = |(person, samples): (usize, &Vec<Audio>)| Enrollment {
            person,
            samples: samples.iter().map(convert_audio).collect(),
        };
        let mut verifier = Verifier::from_pipeline(pipeline);
        let ids = verifier
            .enroll(&Vec::from_iter(samples.iter().enumerate().map(create_enrollment)))
            .unwrap();
        Self { store, verifier, ids: ids.into_iter().map(|id| Some(id.unwrap())).collect() }
    }

    /// Returns the decisions on `test` as each of the `claims`.
    fn assert_same_results(&self, test: &Audio, claims: &[u64]) -> Vec<&'static str> {
        let mut probe = Probe::new(convert_audio(test));
        let Identification { result, candidates, .. } =
            self.verifier.identify(&mut probe, None).unwrap();
        let get_name =
            |id| self.ids.iter().position(|&other| other == Some(id)).unwrap().to_string();
        let candidates =
            Vec::from_iter(candidates.into_iter().map(|(id, score)| (get_name(id), score)));
        let store_identification = self.store.identify(test, None).unwrap();
        assert_eq!(
            (undo_voice_check(store_identification.result), store_identification.candidates),
            (result, candidates)
        );

        let verify = |&claim: &u64| {
            let result = self
                .verifier
                .verify(self.ids[claim as usize].unwrap(), &mut probe, Some(0.02))
                .unwrap();
            assert_eq!(
                undo_voice_check(self.store.verify(&claim.to_string(), test, Some(0.02)).unwrap()),
                result
            );
            result.decision.as_str()
        };
        claims.iter().map(verify).collect()
    }
}

#[test]
fn both_galleries_give_the_same_decisions_and_scores() {
    let mut systems = Vec::from_iter(System::names().map(|name| System::built_in(name).unwrap()));
    systems.dedup();
    let pipelines = systems
        .iter()
        .filter_map(|system| Some((system, Pipeline::from_system(system, &[]).ok()?)));
    let pipelines = Vec::from_iter(pipelines);
    assert!(pipelines.len() >= 2);
    for (system, pipeline) in pipelines {
        let mut galleries = Galleries::new(system, &pipeline);
        let mut decisions = BTreeSet::new();
        // The last four are not enrolled.
        for speaker in 0..SPEAKER_COUNT + 4 {
            let claims = [speaker, speaker + 2].map(|claim| claim % SPEAKER_COUNT);
            decisions.extend(
                galleries.assert_same_results(&create_utterance(system, speaker, 100), &claims),
            );
        }
        decisions.extend(
            galleries.assert_same_results(&Audio::new(vec![0.0; 32_000], 16_000).unwrap(), &[0]),
        );
        assert_eq!(decisions, BTreeSet::from(["accept", "reject", "undecided"]));

        let mut update_count = 0;
        for speaker in 0..4 {
            let audio = create_utterance(system, speaker, 101);
            if galleries.store.verify_and_update(&speaker.to_string(), &audio, None).unwrap().1
                == Update::Applied
            {
                galleries
                    .verifier
                    .update(galleries.ids[speaker as usize].unwrap(), &convert_audio(&audio))
                    .unwrap();
                update_count += 1;
            }
        }
        assert!(update_count > 0);
        galleries.store.forget("5").unwrap();
        galleries.verifier.remove(galleries.ids[5].take().unwrap()).unwrap();
        for speaker in 0..6 {
            galleries
                .assert_same_results(&create_utterance(system, speaker, 102), &[speaker % 5, 7]);
        }
    }
}

//! Finding settings that change no score, so that a flat curve is not taken for a result.

use blake3::{Hash, Hasher};
use itertools::Itertools;
use voxver::dsp::augment::Degradation;
use voxver::dsp::{FrontEnd, Kind, Normalisation};
use voxver::mixture::{Against, Update};
use voxver::{System, gmm_ubm, mixture};

use crate::config::case::Case;
use crate::run::result::JobResult;

/// A hash of all that a case scored.
pub(crate) fn hash_scores(result: &JobResult) -> Hash {
    let mut hasher = Hasher::new();
    for score in result.stages.iter().flat_map(|stage| &stage.scores) {
        hasher.update(&score.to_le_bytes());
    }
    hasher.finalize()
}

/// A note for each setting that no case reads, and for each system's swept key that has no effect
/// at any point, given the hash of each case's scores.
pub(crate) fn list_notes(cases: &[Case], score_hashes: &[Hash]) -> Vec<String> {
    let mut notes = list_unread_settings(cases);
    for (name, rows) in &cases.iter().zip(score_hashes).chunk_by(|(case, _)| &case.name) {
        let rows = rows.collect_vec();
        for (key, _) in rows[0].0.swept.iter().filter(|(key, _)| !acts_after_scoring(key)) {
            let list_other_values = |case: &Case| {
                let other_settings = case.swept.iter().filter(|(other, _)| other != key);
                other_settings.map(|(_, value)| value.to_string()).collect_vec()
            };
            let curves = rows.iter().map(|&(case, hash)| (list_other_values(case), hash));
            let is_flat = |curve: &Vec<&Hash>| curve.len() > 1 && curve.iter().all_equal();
            if curves.into_group_map().values().all(is_flat) {
                notes.push(format!("`{key}` changes no score of `{name}`."));
            }
        }
    }
    notes
}

/// Repeats count as well, since only the first one's scores are compared.
fn acts_after_scoring(key: &str) -> bool {
    key.starts_with("report") || ["repeats", "title", "scoring.threshold"].contains(&key)
}

/// A setting that differs from its default, and has an effect only together with another.
struct DependentSetting {
    key: String,
    prerequisite: &'static str,
    is_read: bool,
}

fn list_unread_settings(cases: &[Case]) -> Vec<String> {
    let settings = cases.iter().flat_map(list_dependent_settings).collect_vec();
    let is_never_read = |setting: &&DependentSetting| {
        !settings.iter().any(|other| other.key == setting.key && other.is_read)
    };
    let format_note = |DependentSetting { key, prerequisite, .. }: &DependentSetting| {
        format!("`{key}` does nothing without {prerequisite}.")
    };
    settings
        .iter()
        .unique_by(|setting| &setting.key)
        .filter(is_never_read)
        .map(format_note)
        .collect()
}

fn list_dependent_settings(case: &Case) -> Vec<DependentSetting> {
    let mut settings = Vec::new();
    let mut add_setting = |key: &str, is_set: bool, prerequisite, is_read| {
        settings.extend(is_set.then(|| DependentSetting {
            key: key.to_owned(),
            prerequisite,
            is_read,
        }));
    };
    for (side, degradation) in case.setup.conditions.list_degradations() {
        let (default, key) = (Degradation::default(), |key| format!("conditions.{side}.add.{key}"));
        add_setting(
            &key("noise"),
            degradation.noise != default.noise,
            "`snr_db`",
            degradation.snr_db.is_some(),
        );
        let is_set = degradation.direct_to_reverberant_db != default.direct_to_reverberant_db;
        let has_reverberation = degradation.reverberation_seconds > 0.0;
        add_setting(
            &key("direct_to_reverberant_db"),
            is_set,
            "`reverberation_seconds`",
            has_reverberation,
        );
    }
    if let System::GmmUbm(gmm_ubm::Settings { comparison, .. }) = &case.system {
        let (default, is_read) =
            (gmm_ubm::Scoring::default(), comparison.gallery || case.setup.stores.is_some());
        let is_set = comparison.global_model != default.global_model;
        add_setting("comparison.global_model", is_set, "`comparison.gallery`", is_read);
        add_setting(
            "comparison.rival",
            comparison.rival != default.rival,
            "`comparison.gallery`",
            is_read,
        );
    }
    if let System::Mixture(mixture::Settings { front_end, scoring, global_model, .. }) =
        &case.system
    {
        let (default, is_lpcc) = (FrontEnd::default(), front_end.kind == Kind::Lpcc);
        add_setting("front_end.order", front_end.order != default.order, "LPCC", is_lpcc);
        add_setting(
            "front_end.bands",
            front_end.bands != default.bands,
            "MFCC or filter banks",
            !is_lpcc,
        );
        let (is_sliding, is_normalised) = (
            front_end.normalisation_frames.is_some(),
            front_end.normalisation != Normalisation::None,
        );
        add_setting("front_end.normalisation_frames", is_sliding, "`normalisation`", is_normalised);
        let has_anti_speakers = scoring.against == Against::AntiSpeakers;
        add_setting(
            "scoring.anti_speakers",
            scoring.anti_speakers.is_some(),
            "an anti-speaker system",
            has_anti_speakers,
        );
        let is_real_time = matches!(global_model.update, Update::RealTime | Update::KeptStatistics);
        add_setting(
            "global_model.rho",
            global_model.rho != 0.0,
            "a real-time `update`",
            is_real_time,
        );
    }
    settings
}

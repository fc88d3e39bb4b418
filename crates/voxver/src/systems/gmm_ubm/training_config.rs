//! The settings of training a model.

use serde::{Deserialize, Serialize};

use super::band::TELEPHONE_RATE;
use crate::dsp::{FrontEnd, Kind, Normalisation, SpeechDetector};
use crate::error::Error;
use crate::gmm::{MAX_COMPONENTS, SessionTraining};

/// How a model is trained. The defaults are the built-in model's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct TrainingConfig {
    /// The streams for wideband speech, whose scores are fused. With none, all speech is compared
    /// in the telephone band.
    pub wideband: Vec<StreamConfig>,
    /// The streams for the telephone band, at least one.
    pub telephone: Vec<StreamConfig>,
    /// The most EM iterations for each UBM.
    pub iterations: usize,
    /// How each stream's session subspace is trained.
    pub session: SessionTraining,
    /// The MAP relevance factor: 0.01 to 1,000.
    pub relevance: f64,
    /// How many copies of the speech get random reverberation, noise and equalisation: up to 20.
    pub augmentations: usize,
    /// How many principal axes of the training speakers represent the cohort: up to 200.
    pub cohort_rank: usize,
    /// The most speakers to hold out for calibration. At 0, scores are not calibrated.
    pub calibration_speakers: usize,
    /// The most speech to take from one speaker, in seconds: at least 1.
    pub seconds_per_speaker: f64,
    /// Seeds the augmentation and the UBMs.
    pub seed: u64,
}

/// A front end, and the size of the UBM of its frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct StreamConfig {
    /// The number of Gaussians.
    pub components: usize,
    /// How audio becomes frames. A recording has speech only if every stream's VAD finds some.
    #[serde(default)]
    pub front_end: FrontEnd,
}

impl Default for TrainingConfig {
    fn default() -> Self {
        let create_stream = |components, front_end| StreamConfig { components, front_end };
        let lpcc = FrontEnd {
            speech_range_db: 40.0,
            normalisation: Normalisation::Mean,
            ..FrontEnd::default()
        };
        // The voicing VAD in one stream of each band is enough to reject non-speech.
        let mfcc =
            FrontEnd { kind: Kind::Mfcc, speech_detector: SpeechDetector::Voicing, ..lpcc.clone() };
        let (sample_rate, low_hz, high_hz) = (TELEPHONE_RATE, 300.0, Some(3400.0));
        Self {
            wideband: vec![
                create_stream(512, FrontEnd { order: 20, cepstra: 20, ..lpcc.clone() }),
                create_stream(256, FrontEnd { bands: 40, cepstra: 24, ..mfcc.clone() }),
            ],
            telephone: vec![
                create_stream(256, FrontEnd { sample_rate, order: 14, cepstra: 14, ..lpcc }),
                create_stream(
                    256,
                    FrontEnd { sample_rate, low_hz, high_hz, bands: 24, cepstra: 16, ..mfcc },
                ),
            ],
            iterations: 20,
            session: SessionTraining { rank: 50, ..SessionTraining::default() },
            relevance: 6.0,
            augmentations: 1,
            cohort_rank: 22,
            calibration_speakers: 48,
            seconds_per_speaker: 120.0,
            seed: 0,
        }
    }
}

impl TrainingConfig {
    pub(super) fn check(&self) -> Result<(), Error> {
        for (key, streams, min_count) in
            [("training.wideband", &self.wideband, 0), ("training.telephone", &self.telephone, 1)]
        {
            if !(min_count..=8).contains(&streams.len()) {
                return Err(Error::setting(
                    key,
                    format!("must have from {min_count} to 8 streams"),
                ));
            }
            for StreamConfig { components, front_end } in streams {
                Error::check_range(&format!("{key}.components"), *components, 1..=MAX_COMPONENTS)?;
                front_end
                    .check()
                    .map_err(|error| Error::from_section(&format!("{key}.front_end"), error))?;
            }
        }
        self.session.check().map_err(|error| Error::from_section("training.session", error))?;
        Error::check_range("training.relevance", self.relevance, 0.01..=1000.0)?;
        Error::check_range("training.augmentations", self.augmentations, 0..=20)?;
        Error::check_range("training.cohort_rank", self.cohort_rank, 0..=200)?;
        Error::check_range("training.seconds_per_speaker", self.seconds_per_speaker, 1.0..=1e6)
    }
}

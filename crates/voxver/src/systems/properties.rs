//! What a system takes and needs, so that its callers need not know its kind.

use std::path::PathBuf;

use super::system::System;
use super::{gmm_ubm, neural};
use crate::audio::Audio;
use crate::error::Error;
use crate::features::Features;
use crate::front_end::FrontEnd;
use crate::weights::{Hub, Weights};

impl System {
    /// How the system reads audio.
    pub fn front_end(&self) -> FrontEnd {
        match self {
            Self::GmmUbm(_) | Self::Neural(_) => FrontEnd::Audio,
            Self::Mixture(settings) => FrontEnd::Frames(settings.front_end.clone()),
            Self::Vector(_) => FrontEnd::Take,
        }
    }

    /// The features of one utterance, at whatever rate it was recorded.
    ///
    /// # Errors
    ///
    /// Those of [`FrontEnd::features`].
    pub fn features(&self, audio: Audio) -> Result<Features, Error> {
        self.front_end().features(audio)
    }

    /// Whether the system takes [`Features::Vector`].
    pub fn takes_vectors(&self) -> bool {
        matches!(self, Self::Vector(_))
    }

    /// Checks that the system can use the values of a precomputed vector.
    ///
    /// # Errors
    ///
    /// [`Error::Formant`], or [`Error::InputKindMismatch`] if the system takes no vectors.
    pub fn check_vector(&self, vector: &[f64]) -> Result<(), Error> {
        match self {
            Self::GmmUbm(_) | Self::Neural(_) | Self::Mixture(_) => {
                Err(Error::InputKindMismatch { expected: "audio", actual: "vectors" })
            }
            Self::Vector(settings) => Ok(settings.reference.check_vector(vector)?),
        }
    }

    /// Whether the system needs [background speakers](crate::Verifier::with_background).
    pub fn needs_background(&self) -> bool {
        match self {
            Self::GmmUbm(settings) => settings.training.is_some(),
            Self::Neural(settings) => settings.training.is_some(),
            Self::Mixture(settings) => settings.scoring.uses_background(),
            Self::Vector(_) => false,
        }
    }

    /// About how much of each background speaker's audio it trains on, unless it takes all.
    pub fn background_seconds(&self) -> Option<f64> {
        match self {
            Self::GmmUbm(settings) => Some(settings.training.as_ref()?.seconds_per_speaker),
            Self::Neural(settings) => Some(settings.training?.seconds_per_speaker),
            Self::Mixture(_) | Self::Vector(_) => None,
        }
    }

    /// Whether a score in a [`Verifier`](crate::Verifier) may depend on the other enrolled speakers.
    pub fn uses_gallery(&self) -> bool {
        match self {
            Self::GmmUbm(settings) => settings.comparison.gallery,
            Self::Neural(_) => false,
            Self::Mixture(_) | Self::Vector(_) => true,
        }
    }

    /// The weights that are not installed, and that it needs, or would use as `default`.
    pub fn find_missing_weights(&self) -> Option<Weights> {
        let uses_weights = match self {
            Self::Neural(settings) => settings.model_file.is_none(),
            _ => self.is_default(),
        };
        Some(Weights::CAMPPLUS)
            .filter(|weights| uses_weights && Hub::from_env().find(weights).is_none())
    }

    /// The files that its scores depend on.
    pub fn list_model_files(&self) -> Vec<PathBuf> {
        match self {
            Self::GmmUbm(settings) => settings.model_file.iter().cloned().collect(),
            Self::Neural(settings) => {
                settings.find_network().into_iter().chain(settings.backend_file.clone()).collect()
            }
            Self::Mixture(_) | Self::Vector(_) => Vec::new(),
        }
    }

    /// Whether it runs the same trained extractor as `other`, whatever their background speakers.
    pub fn shares_extractor(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::GmmUbm(left), Self::GmmUbm(right)) => {
                left.model_file == right.model_file
                    && left.training.is_none()
                    && right.training.is_none()
            }
            (Self::Neural(left), Self::Neural(right)) => {
                left.model_file == right.model_file && left.extraction == right.extraction
            }
            _ => false,
        }
    }

    /// The score above which a claim is accepted.
    pub fn threshold(&self) -> f64 {
        match self {
            Self::GmmUbm(settings) => settings.comparison.threshold,
            Self::Neural(settings) => settings.comparison.threshold,
            Self::Mixture(settings) => settings.scoring.threshold,
            Self::Vector(_) => 0.0,
        }
    }

    /// The same system with its seeds incremented by `steps`, for repeating an experiment.
    #[must_use]
    pub fn reseeded(mut self, steps: u64) -> Self {
        let seeds = match &mut self {
            Self::GmmUbm(gmm_ubm::Settings { training: Some(config), .. }) => {
                vec![&mut config.seed, &mut config.session.seed]
            }
            Self::Neural(neural::Settings { training: Some(config), .. }) => vec![&mut config.seed],
            Self::Mixture(settings) => vec![&mut settings.model.seed],
            _ => Vec::new(),
        };
        seeds.into_iter().for_each(|seed| *seed = seed.wrapping_add(steps));
        self
    }
}

//! A corpus of synthetic voices.

use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::recording::{Recording, Source};
use crate::sex::Sex;
use crate::utterance::Utterance;
use crate::validation::check_generated_size;

/// Synthetic voices, alternately female and male.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Voices")]
pub struct SyntheticCorpus {
    /// The number of speakers.
    pub speakers: usize,
    /// The number of utterances per speaker.
    pub utterances: usize,
    /// The length of each utterance, from 0.1 to 600.
    pub seconds: f64,
}

impl Default for SyntheticCorpus {
    fn default() -> Self {
        Self { speakers: 50, utterances: 54, seconds: 3.5 }
    }
}

impl SyntheticCorpus {
    /// Checks that every setting is in range.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`].
    pub fn check(&self) -> Result<(), Error> {
        check_generated_size(self.speakers, self.utterances)?;
        Error::check_setting(
            (0.1..=600.0).contains(&self.seconds),
            "seconds",
            "must be from 0.1 to 600",
        )
    }

    /// The utterances, by speaker. `create_rng` gives the generator for a speaker's name, so that
    /// one speaker's utterances need not depend on the number of others.
    pub fn generate<R: RngExt>(&self, create_rng: impl Fn(&str) -> R) -> Vec<Utterance> {
        let mut utterances = Vec::new();
        for (number, sex) in (1..=self.speakers).zip([Sex::Female, Sex::Male].into_iter().cycle()) {
            let speaker = format!("voice{number:02}");
            let mut random = create_rng(&speaker);
            let voice = random.random();
            utterances.extend((1..=self.utterances).map(|number| {
                let source =
                    Source::Voice { voice, sex, take: random.random(), seconds: self.seconds };
                let recording = Recording::new(format!("{speaker}-{number:03}"), source);
                Utterance { sex: Some(sex), ..Utterance::from_recording(recording, &speaker) }
            }));
        }
        utterances
    }
}

//! The `[conditions]` section: shortening and degrading speech, to measure robustness.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use voxver::dsp::augment::Degradation;
use voxver::settings::InvalidSetting;

/// How the speech of each side is modified. The background is left as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Conditions {
    pub(crate) enroll: Condition,
    pub(crate) test: Condition,
}

/// How each utterance of one side is modified.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Condition {
    /// Keep only this many seconds, from its middle.
    pub(crate) seconds: Option<f64>,
    /// Measured impulse responses, in any form that `data.corpus` takes. One is drawn for each
    /// utterance.
    pub(crate) impulse_responses: Option<PathBuf>,
    /// Recorded noises, in any form that `data.corpus` takes. One is drawn for each utterance, and
    /// added at `add.snr_db` in place of synthetic noise.
    pub(crate) noises: Option<PathBuf>,
    /// A room, noise, an equaliser or a telephone. It is sampled anew for each utterance.
    pub(crate) add: Degradation,
    /// A speech codec that the result passes through.
    pub(crate) codec: Option<Codec>,
}

/// A speech codec.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Codec {
    /// GSM 06.10 at 8 kHz, as on mobile telephones.
    Gsm,
}

impl Conditions {
    pub(crate) fn check(&self) -> Result<(), InvalidSetting> {
        for (key, path) in self.list_paths() {
            InvalidSetting::ensure(
                path.exists(),
                key,
                format!("{} does not exist", path.display()),
            )?;
        }
        for (side, Condition { seconds, add, noises, .. }) in
            [("enroll", &self.enroll), ("test", &self.test)]
        {
            let has_level = noises.is_none() || add.snr_db.is_some();
            InvalidSetting::ensure(
                has_level,
                &format!("conditions.{side}.noises"),
                "requires `add.snr_db`",
            )?;
            let is_positive = seconds.is_none_or(|seconds| seconds > 0.0);
            InvalidSetting::ensure(
                is_positive,
                &format!("conditions.{side}.seconds"),
                "must be above 0",
            )?;
            add.check()
                .map_err(|error| InvalidSetting::new(format!("conditions.{side}.add"), error))?;
        }
        Ok(())
    }

    pub(crate) fn list_paths(&self) -> impl Iterator<Item = (&'static str, &Path)> {
        let paths = [
            ("conditions.enroll.impulse_responses", &self.enroll.impulse_responses),
            ("conditions.enroll.noises", &self.enroll.noises),
            ("conditions.test.impulse_responses", &self.test.impulse_responses),
            ("conditions.test.noises", &self.test.noises),
        ];
        paths.into_iter().filter_map(|(key, path)| Some((key, path.as_deref()?)))
    }

    /// Each side's name, and what is added to it.
    pub(crate) fn list_degradations(&self) -> [(&'static str, &Degradation); 2] {
        [("enroll", &self.enroll.add), ("test", &self.test.add)]
    }
}

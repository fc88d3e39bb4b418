//! The `[protocol]` section.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use voxver::eval::TrialLayout;
use voxver::settings::InvalidSetting;

use super::data::Data;

/// The shortest segment that a rule may cut, in seconds.
const MIN_SEGMENT_SECONDS: f64 = 0.1;

/// A given trial list, or a rule that splits a corpus into enrollments and tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "Rule")]
pub(crate) struct ProtocolConfig {
    /// A Kaldi, VoxCeleb, CN-Celeb or NIST trial list. Unset, every test is tried against every
    /// enrolled speaker.
    pub(crate) trials: Option<PathBuf>,
    /// The list's layout, if its lines do not show it.
    pub(crate) layout: Option<TrialLayout>,
    /// Keep only the trials whose two speakers have the same sex.
    pub(crate) same_sex: bool,
    /// How many seconds of each speaker to enroll. The last file is cut to fit.
    pub(crate) enroll_seconds: Option<f64>,
    /// How many files of each speaker to enroll. With neither set, half of them.
    pub(crate) enroll_files: Option<NonZeroUsize>,
    /// Enroll every n-th file, then the files after those if need be, to spread the enrollment.
    pub(crate) enroll_every: Option<NonZeroUsize>,
    /// Cut the tests into segments of this many seconds. Unset, each file is one test.
    pub(crate) test_seconds: Option<f64>,
    /// How many tests each speaker gives. Speakers with fewer are excluded. Unset, all they have.
    pub(crate) tests_per_speaker: Option<NonZeroUsize>,
    /// Which recording sessions the enrollment and the tests come from.
    pub(crate) sessions: Sessions,
    /// Take speakers and files in seeded random order. Unset, yes, except for `attempts`.
    pub(crate) shuffle: Option<bool>,
    /// How many speakers to enroll. Unset, all but the `outsiders`.
    pub(crate) enrolled: Option<NonZeroUsize>,
    /// How many more speakers are tested, and never enrolled.
    pub(crate) outsiders: usize,
    /// Make half of the enrolled speakers female, and half of the unenrolled ones.
    pub(crate) balance_sexes: bool,
    /// The probability that an enrollment sample is replaced by another speaker's, from 0 to 1.
    pub(crate) contamination: f64,
}

/// Which recording sessions the enrollment and the tests come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Sessions {
    /// Sessions are ignored.
    #[default]
    Any,
    /// Both come from the speaker's longest session.
    Within,
    /// The enrollment comes from the longest, and the tests from the others.
    Across,
}

impl ProtocolConfig {
    pub(crate) fn check(&self, data: &Data) -> Result<(), InvalidSetting> {
        if let Some(list) = &self.trials {
            let problem = format!("{} does not exist", list.display());
            InvalidSetting::ensure(list.exists(), "protocol.trials", problem)?;
        }
        let has_list = self.layout.is_none() || self.trials.is_some();
        InvalidSetting::ensure(
            has_list,
            "protocol.layout",
            "applies to a trial list, but there is no `trials`",
        )?;
        if self.trials.is_some() || data.enroll.is_some() {
            self.check_no_split_settings()?;
        }
        let is_unambiguous = self.enroll_seconds.is_none() || self.enroll_files.is_none();
        InvalidSetting::ensure(
            is_unambiguous,
            "protocol.enroll_files",
            "cannot be combined with `enroll_seconds`",
        )?;
        for (key, seconds) in [
            ("protocol.enroll_seconds", self.enroll_seconds),
            ("protocol.test_seconds", self.test_seconds),
        ] {
            let is_valid =
                seconds.is_none_or(|seconds| seconds >= MIN_SEGMENT_SECONDS && seconds.is_finite());
            InvalidSetting::ensure(
                is_valid,
                key,
                format!("must be at least {MIN_SEGMENT_SECONDS}"),
            )?;
        }
        let is_probability = (0.0..=1.0).contains(&self.contamination);
        InvalidSetting::ensure(is_probability, "protocol.contamination", "must be from 0 to 1")
    }

    /// Rejects a splitting setting, which would have no effect.
    fn check_no_split_settings(&self) -> Result<(), InvalidSetting> {
        let Self { trials, layout, same_sex, .. } = self.clone();
        let to_table = |rule: &Self| toml::Table::try_from(rule).unwrap_or_default();
        let defaults = to_table(&Self { trials, layout, same_sex, ..Self::default() });
        match to_table(self).into_iter().find(|(key, value)| defaults.get(key) != Some(value)) {
            Some((key, _)) => Err(InvalidSetting::new(
                format!("protocol.{key}"),
                "applies to splitting a corpus, but the enrollment and test sets are given",
            )),
            None => Ok(()),
        }
    }
}

impl ProtocolConfig {
    /// Whether files are cut into segments.
    pub(crate) fn cuts_segments(&self) -> bool {
        self.enroll_seconds.is_some() || self.test_seconds.is_some()
    }
}

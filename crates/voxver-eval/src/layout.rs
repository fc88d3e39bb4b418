//! The order of the fields in trial lists and score files.

use std::fmt;

/// The order of a trial list's fields. It parses from the names in [`Self::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "lowercase")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum TrialLayout {
    /// `enrolled test target|nontarget`, with the label in any case.
    Kaldi,
    /// `1|0 enrolled test`, where both sides are paths of recordings.
    VoxCeleb,
    /// `enrolled test 1|0`
    CnCeleb,
    /// Columns under a header: `modelid`, `segmentid`, `targettype`, and optionally `side`.
    Nist,
}

impl TrialLayout {
    /// Every layout, with the name that it parses from.
    pub const NAMES: [(&str, Self); 4] = [
        ("kaldi", Self::Kaldi),
        ("voxceleb", Self::VoxCeleb),
        ("cnceleb", Self::CnCeleb),
        ("nist", Self::Nist),
    ];

    /// The line pattern, for error messages.
    pub(crate) fn pattern(self) -> &'static str {
        match self {
            Self::Kaldi => "`enrolled test target|nontarget`",
            Self::VoxCeleb => "`1|0 enrolled test`",
            Self::CnCeleb => "`enrolled test 1|0`",
            Self::Nist => "`modelid segmentid side target|nontarget`",
        }
    }

    /// The name that it parses from.
    pub(crate) fn name(self) -> &'static str {
        find_name(self, &Self::NAMES)
    }
}

impl fmt::Display for TrialLayout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Kaldi => "Kaldi",
            Self::VoxCeleb => "VoxCeleb",
            Self::CnCeleb => "CN-Celeb",
            Self::Nist => "NIST",
        })
    }
}

/// The order of a score file's fields. It parses from the names in [`Self::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum ScoreLayout {
    /// `enrolled test score`. The labels come from a trial list.
    Kaldi,
    /// `score enrolled test`. The labels come from a trial list.
    #[cfg_attr(feature = "serde", serde(rename = "voxsrc"))]
    VoxSrc,
    /// `enrolled test score target|nontarget`
    #[cfg_attr(feature = "serde", serde(rename = "wespeaker"))]
    WeSpeaker,
    /// `score target|nontarget`, the input of Kaldi's `compute-eer`.
    ComputeEer,
    /// `1|-1 score`
    BobTwo,
    /// `claimed real test score`, a target when the first two match.
    BobFour,
    /// `enrolled test 1|0 score`
    #[cfg_attr(feature = "serde", serde(rename = "speechbrain"))]
    SpeechBrain,
    /// Columns under a header: `modelid`, `segmentid`, `LLR`, and optionally `side` and
    /// `targettype`.
    Nist,
}

impl ScoreLayout {
    /// Every layout, with the name that it parses from.
    pub const NAMES: [(&str, Self); 8] = [
        ("kaldi", Self::Kaldi),
        ("voxsrc", Self::VoxSrc),
        ("wespeaker", Self::WeSpeaker),
        ("compute-eer", Self::ComputeEer),
        ("bob-two", Self::BobTwo),
        ("bob-four", Self::BobFour),
        ("speechbrain", Self::SpeechBrain),
        ("nist", Self::Nist),
    ];

    /// The line pattern, for error messages.
    pub(crate) fn pattern(self) -> &'static str {
        match self {
            Self::Kaldi => "`enrolled test score`",
            Self::VoxSrc => "`score enrolled test`",
            Self::WeSpeaker => "`enrolled test score target|nontarget`",
            Self::ComputeEer => "`score target|nontarget`",
            Self::BobTwo => "`1|-1 score`",
            Self::BobFour => "`claimed real test score`",
            Self::SpeechBrain => "`enrolled test 1|0 score`",
            Self::Nist => "`modelid segmentid side LLR` under that header",
        }
    }

    /// The name that it parses from.
    pub(crate) fn name(self) -> &'static str {
        find_name(self, &Self::NAMES)
    }
}

fn find_name<T: PartialEq>(layout: T, names: &[(&'static str, T)]) -> &'static str {
    names.iter().find(|(_, known)| *known == layout).map_or("", |(name, _)| name)
}

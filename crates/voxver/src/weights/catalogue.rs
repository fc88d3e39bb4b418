//! The published files of pretrained weights.

use serde::Serialize;

/// A file on the Hugging Face hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Weights {
    /// The built-in system that runs it.
    pub name: &'static str,
    /// Its model repository, as `owner/name`.
    pub repository: &'static str,
    /// Its name there, and in `$VOXVER_MODELS`.
    pub file_name: &'static str,
    /// In bytes.
    pub size: u64,
    /// In lower-case hexadecimal. A download must have it.
    pub sha256: &'static str,
    /// As an SPDX identifier.
    pub licence: &'static str,
}

impl Weights {
    /// 3D-Speaker's CAM++ for Chinese and English (Wang et al. 2023), as sherpa-onnx exports it.
    pub const CAMPPLUS: Self = Self {
        name: "campplus",
        repository: "csukuangfj/speaker-embedding-models",
        file_name: "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx",
        size: 28_281_164,
        sha256: "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2",
        licence: "Apache-2.0",
    };

    /// Those of every built-in system.
    pub const ALL: &[Self] = &[Self::CAMPPLUS];
}

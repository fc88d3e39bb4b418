//! The options for reading a recording.

/// The file extensions, in lower case, that a scan of a directory should take for audio.
///
/// A few have no decoder here (`amr`, `shn`, `wma`), so that such a recording is reported and
/// not skipped.
pub const EXTENSIONS: &[&str] = &[
    "3gp", "aac", "aif", "aifc", "aiff", "amr", "caf", "flac", "m4a", "m4b", "mka", "mkv", "mov",
    "mp2", "mp3", "mp4", "oga", "ogg", "opus", "rf64", "shn", "sph", "wav", "wave", "weba", "webm",
    "wma",
];

/// How to read a recording.
///
/// Resampling and channel comparison run during decoding, so a long recording takes little more
/// memory than the result. A [`Decoder`](crate::Decoder) does not keep the result either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reader {
    /// The zero-based channel index. By default the loudest channel, provided that every other is
    /// unused or has the same source; if not, the error is
    /// [`ChannelNeeded`](crate::ErrorKind::ChannelNeeded).
    pub channel: Option<usize>,
    /// The sample rate to deliver, in Hz. By default the recording's own.
    pub sample_rate: Option<u32>,
    /// The audio track to take, counted from 0. By default, of the tracks that decode and are not
    /// silent, the one that the file marks as its default, or else the first.
    pub track: Option<usize>,
}

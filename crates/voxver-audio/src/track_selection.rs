//! Selects the audio track that represents a file.

use crate::guard::catch_codec_panic;
use crate::input::Input;
use crate::track::TrackDecoder;
use crate::{ErrorKind, format};

/// A track is silent if no block spans more than this, peak to peak: ±60 dB below full scale.
const MAX_SILENT_RANGE: f32 = 0.002;

/// A track decodes if this many seconds of it do. HE-AAC is recognised only after a few packets.
const PROBE_SECONDS: f64 = 2.0;

/// The index of the track to read, and the number of audio tracks.
///
/// Unless one is `requested_index`, it is the first, with default tracks before the others, that decodes
/// and is not silent. If all are silent it is the first that decodes.
pub(crate) fn select_track(
    input: &Input,
    requested_index: Option<usize>,
) -> Result<(usize, usize), ErrorKind> {
    let is_default = format::list_default_flags(input.clone())?;
    let track_count = is_default.len();
    if requested_index.is_some() || track_count <= 1 {
        return Ok((requested_index.unwrap_or(0), track_count));
    }
    let mut indices: Vec<usize> = (0..track_count).collect();
    indices.sort_by_key(|&index| !is_default[index]);
    let mut first_silent = None;
    for &index in &indices {
        match catch_codec_panic(|| has_sound(input, index)) {
            Ok(true) => return Ok((index, track_count)),
            Ok(false) => _ = first_silent.get_or_insert(index),
            Err(error @ ErrorKind::Io(_)) => return Err(error),
            Err(_) => {}
        }
    }
    // If none decodes, reading the first gives its error.
    Ok((first_silent.unwrap_or(indices[0]), track_count))
}

fn has_sound(input: &Input, track_index: usize) -> Result<bool, ErrorKind> {
    let mut decoder = TrackDecoder::open(input.clone(), track_index)?;
    let channel_count = decoder.spec().channels;
    let mut has_sound = false;
    while let Some(block) = decoder.read_block()? {
        has_sound = has_sound
            || (0..channel_count)
                .any(|index| compute_range(block.channel(index)) > MAX_SILENT_RANGE);
        if has_sound && decoder.seconds() >= PROBE_SECONDS {
            return Ok(true);
        }
    }
    decoder.check_loss().map(|_| has_sound)
}

/// Peak to peak, which ignores a DC offset.
fn compute_range(samples: &[f32]) -> f32 {
    let max = samples.iter().copied().fold(f32::MIN, f32::max);
    max - samples.iter().copied().fold(f32::MAX, f32::min)
}

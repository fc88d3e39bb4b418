//! Overlays correct lengths on AIFF, CAF and ADPCM WAV headers, since symphonia does not validate
//! them. Fields that would make it panic are rejected here.

use super::chunk::{Chunk, ChunkFormat, ends_mid_block};
use crate::input::Input;
use crate::{ErrorKind, validation};

/// Far more than a packet of any codec whose packets have one size.
const MAX_BLOCK_BYTES: u32 = 1 << 16;

/// Repairs the header of such a file, and returns whether the file is truncated.
pub(super) fn repair_header(input: &mut Input) -> Result<bool, ErrorKind> {
    match input.read_up_to(0, 12)?.as_chunks().0 {
        [[b'R', b'I', b'F', b'F'], ..] => repair_adpcm_wav(input),
        [[b'F', b'O', b'R', b'M'], _, [b'A', b'I', b'F', _]] => repair_aiff(input),
        [[b'c', b'a', b'f', b'f'], ..] => repair_caf(input),
        _ => Ok(false),
    }
}

fn repair_adpcm_wav(input: &mut Input) -> Result<bool, ErrorKind> {
    let block_bytes =
        u16::from_le_bytes(input.read_array(ChunkFormat::Wav.find(input, b"fmt ")?.start + 12)?);
    repair_audio_length(input, ChunkFormat::Wav.find(input, b"data")?, block_bytes.into())
}

fn repair_aiff(input: &mut Input) -> Result<bool, ErrorKind> {
    let common_chunk_start = ChunkFormat::Aiff.find(input, b"COMM")?.start;
    let read_field = |offset| input.read_array(common_chunk_start + offset).map(u16::from_be_bytes);
    validation::check_channels(read_field(0)?.into())?;
    let block_bytes = u64::from(read_field(0)?) * u64::from(read_field(6)?.div_ceil(8));
    repair_audio_length(input, ChunkFormat::Aiff.find(input, b"SSND")?, block_bytes)
}

fn repair_caf(input: &mut Input) -> Result<bool, ErrorKind> {
    let data = ChunkFormat::Caf.find(input, b"data")?;
    // In a pipe, libsndfile writes the header again each time that it would go back to update it.
    let header_len = data.start + ChunkFormat::Caf.preamble_len();
    let repeats_at =
        |input: &Input, position| input.read_array(position).is_ok_and(|id| &id == b"caff");
    if repeats_at(input, header_len) {
        input.skip(header_len);
        let trailer_start = input.len().saturating_sub(header_len);
        if trailer_start > 0 && repeats_at(input, trailer_start) {
            input.truncate(trailer_start);
        }
    }

    let description = ChunkFormat::Caf.find(input, b"desc")?.start;
    let read_field = |offset| input.read_array(description + offset).map(u32::from_be_bytes);
    let rate = f64::from_be_bytes(input.read_array(description)?);
    let (block_bytes, frames, channels) = (read_field(16)?, read_field(20)?, read_field(24)?);
    validation::check_header(rate as u32, channels as usize)?;
    let is_ima4 = &input.read_array(description + 8)? == b"ima4";
    if block_bytes > MAX_BLOCK_BYTES || (is_ima4 && (block_bytes, frames) != (34 * channels, 64)) {
        return Err(ErrorKind::malformed(format!(
            "the CAF header has invalid packets of {frames} frames in {block_bytes} bytes"
        )));
    }
    let is_indexed =
        ChunkFormat::Caf.find(input, b"pakt").is_ok_and(|table| table.end() <= input.len());
    if block_bytes == 0 && !is_indexed {
        return Err(ErrorKind::malformed(
            "the file is truncated or was not finalised (missing CAF packet table)",
        ));
    }
    repair_audio_length(input, ChunkFormat::Caf.find(input, b"data")?, block_bytes.into())
}

/// `block_bytes` is the bytes in a frame or a packet, or 0 if that varies.
fn repair_audio_length(
    input: &mut Input,
    audio: Chunk,
    block_bytes: u64,
) -> Result<bool, ErrorKind> {
    let has_final_length = audio.has_final_length(input);
    let available_bytes = input.len() - audio.start;
    let len = if has_final_length { audio.len.min(available_bytes) } else { available_bytes };
    let to_u32 = |len: u64| {
        u32::try_from(len).map_err(|_| ErrorKind::unsupported("AIFF or ADPCM WAV of over 4 GiB"))
    };
    let (position, form_len) = (audio.position + 4, input.len() - 8);
    match audio.chunk_format {
        ChunkFormat::Caf => input.patch(position, &len.to_be_bytes()),
        ChunkFormat::Aiff => {
            input.patch(position, &to_u32(len)?.to_be_bytes());
            // `COMM` may follow the audio, so a length that covers both stays.
            let declared_len = u32::from_be_bytes(input.read_array(4)?);
            if !(audio.start + len - 8..=form_len).contains(&declared_len.into()) {
                input.patch(4, &to_u32(form_len)?.to_be_bytes());
            }
        }
        ChunkFormat::Wav => {
            input.patch(position, &to_u32(len)?.to_le_bytes());
            input.patch(4, &to_u32(form_len)?.to_le_bytes());
        }
    }
    let sample_bytes = len.saturating_sub(audio.chunk_format.preamble_len());
    Ok(if has_final_length { len < audio.len } else { ends_mid_block(sample_bytes, block_bytes) })
}

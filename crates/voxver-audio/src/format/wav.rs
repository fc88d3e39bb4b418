//! WAV and RF64 headers, validated against the file's length.
//!
//! symphonia has no RF64, and misreads several layouts of samples, which is why this parser exists.

use std::io;

use symphonia::core::codecs::audio::AudioCodecId;
use symphonia::core::codecs::audio::well_known as codec;

use super::chunk::{Chunk, ChunkFormat};
use super::pcm::Layout;
use crate::input::Input;
use crate::{ErrorKind, validation};

const TAG_INTEGER: u16 = 0x0001;
const TAG_MS_ADPCM: u16 = 0x0002;
const TAG_FLOAT: u16 = 0x0003;
const TAG_A_LAW: u16 = 0x0006;
const TAG_MU_LAW: u16 = 0x0007;
const TAG_IMA_ADPCM: u16 = 0x0011;
const TAG_GSM: u16 = 0x0031;
const TAG_MP3: u16 = 0x0055;
const TAG_EXTENSIBLE: u16 = 0xfffe;

/// The layout of the samples, or `None` for ADPCM, which is left to symphonia.
pub(super) fn read_layout(input: &Input) -> Result<Option<Layout>, ErrorKind> {
    let format = SampleFormat::read(input, &ChunkFormat::Wav.find(input, b"fmt ")?)?;
    let data = ChunkFormat::Wav.find_audio(input)?;
    if matches!(format.tag, TAG_MS_ADPCM | TAG_IMA_ADPCM) {
        // symphonia would skip an RF64 header, and read any RIFF header that it found after it.
        let is_riff = &input.read_array(0)? == b"RIFF";
        return if is_riff { Ok(None) } else { Err(ErrorKind::unsupported("ADPCM in RF64")) };
    }
    let may_use_low_bytes =
        (format.tag, format.sample_bytes, format.valid_bits) == (TAG_INTEGER, 4, 24);
    Ok(Some(Layout {
        codec: format.select_codec()?,
        sample_bytes: format.sample_bytes,
        low_bits: (may_use_low_bytes && uses_low_bytes(input, data.start)?).then_some(24),
        channels: format.channels,
        rate: format.rate,
        start: data.start,
        len: data.has_final_length(input).then_some(data.len),
    }))
}

/// The `fmt ` chunk.
struct SampleFormat {
    tag: u16,
    channels: u16,
    rate: u32,
    sample_bytes: u16,
    valid_bits: u16,
}

impl SampleFormat {
    fn read(input: &Input, chunk: &Chunk) -> Result<Self, ErrorKind> {
        let read_field = |offset| input.read_array(chunk.start + offset).map(u16::from_le_bytes);
        let (mut tag, channels, block_bytes, bits) =
            (read_field(0)?, read_field(2)?, read_field(12)?, read_field(14)?);
        let mut valid_bits = bits;
        if chunk.len < if tag == TAG_EXTENSIBLE { 40 } else { 16 } {
            return Err(ErrorKind::malformed(format!(
                "the WAV file's `fmt ` chunk is too short: {} bytes",
                chunk.len
            )));
        } else if tag == TAG_EXTENSIBLE {
            (valid_bits, tag) = (read_field(18)?, read_field(24)?);
        }
        let rate = u32::from_le_bytes(input.read_array(chunk.start + 4)?);
        validation::check_header(rate, channels.into())?;
        // Writers get the block size wrong more often than the bits, so it only decides
        // whether 24 bits take three bytes or four.
        let is_padded = bits == 24 && block_bytes == 4 * channels;
        let sample_bytes = if is_padded { 4 } else { bits.div_ceil(8) };
        Ok(Self { tag, channels, rate, sample_bytes, valid_bits })
    }

    fn select_codec(&self) -> Result<AudioCodecId, ErrorKind> {
        match (self.tag, self.sample_bytes) {
            (TAG_INTEGER, 1) => Ok(codec::CODEC_ID_PCM_U8),
            (TAG_INTEGER, 2) => Ok(codec::CODEC_ID_PCM_S16LE),
            (TAG_INTEGER, 3) => Ok(codec::CODEC_ID_PCM_S24LE),
            (TAG_INTEGER, 4) => Ok(codec::CODEC_ID_PCM_S32LE),
            (TAG_FLOAT, 4) => Ok(codec::CODEC_ID_PCM_F32LE),
            (TAG_FLOAT, 8) => Ok(codec::CODEC_ID_PCM_F64LE),
            (TAG_A_LAW, 1) => Ok(codec::CODEC_ID_PCM_ALAW),
            (TAG_MU_LAW, 1) => Ok(codec::CODEC_ID_PCM_MULAW),
            (TAG_INTEGER, 8) => Err(ErrorKind::unsupported("64-bit integer WAV")),
            (TAG_INTEGER | TAG_FLOAT | TAG_A_LAW | TAG_MU_LAW, bytes) => Err(ErrorKind::malformed(
                format!("the WAV header has an invalid sample size of {bytes} bytes"),
            )),
            (TAG_GSM, _) => Err(ErrorKind::unsupported("GSM 06.10 in WAV")),
            (TAG_MP3, _) => Err(ErrorKind::unsupported("MP3 in WAV")),
            (tag, _) => Err(ErrorKind::unsupported(format!("WAV codec {tag:#06x}"))),
        }
    }
}

/// Whether 24-bit samples are in the low three of their four bytes, as ALSA writes them, and not
/// in the high three, as the format prescribes. The header is the same either way.
fn uses_low_bytes(input: &Input, start: u64) -> io::Result<bool> {
    const CHUNK_BYTES: u64 = 32 << 10;
    for position in (start..input.len()).step_by(CHUNK_BYTES as usize) {
        let bytes = input.read_up_to(position, CHUNK_BYTES)?;
        let (samples, _) = bytes.as_chunks::<4>();
        if samples.iter().any(|[.., high_byte]| !matches!(high_byte, 0x00 | 0xff)) {
            return Ok(false);
        } else if samples.iter().any(|[low_byte, ..]| *low_byte != 0) {
            return Ok(true);
        }
    }
    Ok(false)
}

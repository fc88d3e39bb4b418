//! How each codec is carried in Ogg.

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::codecs::audio::well_known as codec;

use crate::ErrorKind;

/// The rate of Opus's granule positions, whatever the recording's was.
const OPUS_RATE: u32 = 48_000;

/// Where the `STREAMINFO` block's contents start in the first packet of FLAC.
const FLAC_STREAM_INFO: usize = 17;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mapping {
    Opus,
    Vorbis,
    Flac,
    Speex,
}

impl Mapping {
    /// By a stream's first packet. `None` if the stream is not audio.
    pub(super) fn detect(first_packet: &[u8]) -> Option<Self> {
        let signatures: [(&[u8], _); 4] = [
            (b"OpusHead", Self::Opus),
            (b"\x01vorbis", Self::Vorbis),
            (b"\x7fFLAC", Self::Flac),
            (b"Speex", Self::Speex),
        ];
        let matching_signature =
            signatures.iter().find(|(signature, _)| first_packet.starts_with(signature));
        matching_signature.map(|&(_, mapping)| mapping)
    }

    pub(super) fn is_header(self, packet: &[u8]) -> bool {
        match self {
            Self::Opus => packet.starts_with(b"OpusHead") || packet.starts_with(b"OpusTags"),
            Self::Vorbis => packet.first().is_some_and(|kind| kind & 1 == 1),
            Self::Flac => packet.first() != Some(&0xff),
            Self::Speex => false,
        }
    }

    /// The codec's parameters, whose sample rate is that of the granule positions.
    pub(super) fn read_params(
        self,
        headers: &[Vec<u8>],
    ) -> Result<AudioCodecParameters, ErrorKind> {
        let find_header =
            |signature: &[u8]| headers.iter().find(|header| header.starts_with(signature));
        let parse_headers = || match self {
            Self::Opus => {
                Some((codec::CODEC_ID_OPUS, OPUS_RATE, find_header(b"OpusHead")?.clone()))
            }
            Self::Vorbis => {
                let (identification, setup) = (find_header(b"\x01")?, find_header(b"\x05")?);
                let rate = u32::from_le_bytes(*identification.get(12..)?.first_chunk()?);
                Some((codec::CODEC_ID_VORBIS, rate, [&identification[..], setup].concat()))
            }
            Self::Flac => {
                let stream_info = find_header(b"\x7f")?.get(FLAC_STREAM_INFO..)?;
                let rate = u32::from_be_bytes(*stream_info.get(10..)?.first_chunk()?) >> 12;
                Some((codec::CODEC_ID_FLAC, rate, stream_info.to_vec()))
            }
            Self::Speex => Some((codec::CODEC_ID_SPEEX, 0, Vec::new())),
        };
        let (codec, rate, extra_data) = parse_headers().ok_or_else(|| {
            ErrorKind::malformed("the Ogg stream's headers are corrupt or truncated")
        })?;
        let mut params = AudioCodecParameters::new();
        params.for_codec(codec).with_sample_rate(rate).with_extra_data(extra_data.into());
        Ok(params)
    }
}

/// The duration in seconds of an Opus packet, from its first bytes (RFC 6716, section 3.1).
pub(super) fn compute_opus_seconds(packet: &[u8]) -> f64 {
    let Some(&toc) = packet.first() else { return 0.0 };
    let frame_ms = match usize::from(toc >> 3) {
        silk @ ..12 => [10.0, 20.0, 40.0, 60.0][silk % 4],
        hybrid @ 12..16 => [10.0, 20.0][hybrid % 2],
        celt => [2.5, 5.0, 10.0, 20.0][celt % 4],
    };
    let frame_count = match toc & 3 {
        0 => 1,
        1 | 2 => 2,
        _ => packet.get(1).map_or(0, |count| count & 0x3f),
    };
    frame_ms * f64::from(frame_count) / 1000.0
}

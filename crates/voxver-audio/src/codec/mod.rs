//! Codecs: from a packet to the samples of each channel.

#[cfg(feature = "ogg")]
mod opus;
mod sbr;

use symphonia::core::codecs::audio::well_known as codec;
use symphonia::core::codecs::audio::well_known::profiles;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::packet::Packet;

use self::sbr::SbrDetector;
use crate::ErrorKind;
use crate::format::Track;

/// Twice what the largest ADPCM block holds, and no other codec's packets are as long.
const MAX_PACKET_FRAMES: u64 = 1 << 18;

const MIN_ZEROED_BYTES: usize = 8;

/// The decoder of one track.
pub(crate) enum Codec {
    Symphonia(Box<dyn AudioDecoder>, Option<SbrDetector>),
    #[cfg(feature = "ogg")]
    Opus(Box<opus::Opus>),
}

impl Codec {
    /// Adds the codec's own delay to the track, unless its container gives a longer one.
    pub(crate) fn new(track: &mut Track) -> Result<Self, ErrorKind> {
        let params = &track.params;
        // A decoder allocates for this many at once.
        if let Some(frames) =
            params.max_frames_per_packet.filter(|&frame_count| frame_count > MAX_PACKET_FRAMES)
        {
            return Err(ErrorKind::malformed(format!(
                "the header has packets of {frames} frames, over the limit of {MAX_PACKET_FRAMES}"
            )));
        }
        #[cfg(feature = "ogg")]
        if params.codec == codec::CODEC_ID_OPUS {
            let opus = opus::Opus::new(params.extra_data.as_deref().unwrap_or_default())?;
            if let Some(first_edit) = track.edits.first_mut() {
                first_edit.start = first_edit.start.max(opus.delay_seconds());
            }
            return Ok(Self::Opus(Box::new(opus)));
        }
        match symphonia::default::get_codecs().make_audio_decoder(params, &Default::default()) {
            Ok(decoder) => {
                let sbr_detector = (params.codec == codec::CODEC_ID_AAC).then(SbrDetector::default);
                Ok(Self::Symphonia(decoder, sbr_detector))
            }
            Err(SymphoniaError::Unsupported(_)) => {
                Err(ErrorKind::unsupported(get_codec_name(params)))
            }
            Err(other) => Err(ErrorKind::from_symphonia(other)),
        }
    }

    /// Discards the state that the next packet would otherwise continue from.
    pub(crate) fn reset(&mut self) {
        match self {
            Self::Symphonia(decoder, _) => decoder.reset(),
            // It converges within a few packets, sooner than from a reset.
            #[cfg(feature = "ogg")]
            Self::Opus(_) => {}
        }
    }

    /// Replaces `planes` with the packet's channels, and returns their sample rate.
    pub(crate) fn decode(
        &mut self,
        packet: &Packet,
        planes: &mut Vec<Vec<f32>>,
    ) -> Result<u32, ErrorKind> {
        match self {
            Self::Symphonia(decoder, sbr_detector) => {
                if sbr_detector
                    .as_mut()
                    .is_some_and(|sbr_detector| sbr_detector.detect(&packet.data))
                {
                    return Err(ErrorKind::unsupported("HE-AAC"));
                }
                if let codec::CODEC_ID_AAC | codec::CODEC_ID_ALAC | codec::CODEC_ID_VORBIS =
                    decoder.codec_params().codec
                {
                    check_not_zeroed(&packet.data)?;
                }
                // Damage often looks like a feature that the decoder lacks, so any error counts.
                let to_malformed = |error: SymphoniaError| ErrorKind::malformed(error.to_string());
                let decoded_buffer = decoder.decode(packet).map_err(to_malformed)?;
                decoded_buffer.copy_to_vecs_planar(planes);
                Ok(decoded_buffer.spec().rate())
            }
            #[cfg(feature = "ogg")]
            Self::Opus(opus) => {
                check_not_zeroed(&packet.data)?;
                opus.decode(&packet.data, planes)
            }
        }
    }
}

/// Codecs without a checksum decode zeros to silence or noise, often of another duration. No
/// encoder writes more than a few zero bytes as a packet.
fn check_not_zeroed(packet: &[u8]) -> Result<(), ErrorKind> {
    if packet.len() >= MIN_ZEROED_BYTES && packet.iter().all(|&byte| byte == 0) {
        return Err(ErrorKind::malformed(format!("a packet has {} zero bytes", packet.len())));
    }
    Ok(())
}

/// The name of a codec that has no decoder, for error messages.
fn get_codec_name(params: &AudioCodecParameters) -> &'static str {
    match (params.codec, params.profile) {
        (_, Some(profiles::CODEC_PROFILE_AAC_HE | profiles::CODEC_PROFILE_AAC_HE_V2)) => "HE-AAC",
        (codec::CODEC_ID_AAC, _) => "AAC other than mono or stereo AAC-LC",
        (codec::CODEC_ID_AC3 | codec::CODEC_ID_EAC3, _) => "AC-3",
        (codec::CODEC_ID_DCA, _) => "DTS",
        (codec::CODEC_ID_SPEEX, _) => "Speex",
        _ => "the file's codec",
    }
}

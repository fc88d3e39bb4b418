//! The GSM full-rate speech codec.

use oxideav_gsm::{DecoderState, EncoderState, FRAME_SAMPLES};

use super::filter::{find_peak_magnitude, saturate};
use crate::error::{Error, check_finite};

/// The peak sample that is encoded: 6 dB below full scale, since the decoder can overshoot.
const PEAK: f32 = 16_384.0;

/// Encodes and decodes `samples` at 8 kHz with GSM 06.10, the 13 kb/s codec of mobile telephones.
/// The level is unchanged, and does not affect the distortion.
///
/// # Errors
///
/// [`Error::Sample`] if a sample is NaN or infinite.
pub fn transcode_gsm(samples: &mut [f32]) -> Result<(), Error> {
    check_finite(samples)?;
    let peak = find_peak_magnitude(samples);
    let (mut encoder, mut decoder) = (EncoderState::new(), DecoderState::new());
    for frame in samples.chunks_mut(FRAME_SAMPLES) {
        let quantise =
            |index| frame.get(index).map_or(0, |x: &f32| (x / peak * PEAK).round() as i16);
        let decoded = decoder.decode_frame(&encoder.encode_frame(&std::array::from_fn(quantise)));
        for (sample, value) in frame.iter_mut().zip(decoded) {
            *sample = saturate(f32::from(value) / PEAK * peak);
        }
    }
    Ok(())
}

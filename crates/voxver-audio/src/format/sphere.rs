//! NIST SPHERE headers, the format of TIMIT and of the LDC's corpora.
//!
//! The header is text: `NIST_1A`, its own size in bytes, then a `name -type value` line for
//! each field, up to `end_head`.

use std::str::FromStr;

use symphonia::core::codecs::audio::AudioCodecId;
use symphonia::core::codecs::audio::well_known as codec;

use super::pcm::Layout;
use crate::ErrorKind;
use crate::input::Input;

/// How far to look for `end_head`. Headers are almost always 1,024 bytes.
const MAX_HEADER_BYTES: u64 = 16 << 10;

pub(super) fn read_layout(input: &Input) -> Result<Layout, ErrorKind> {
    let bytes = input.read_up_to(0, MAX_HEADER_BYTES)?;
    let text = String::from_utf8_lossy(&bytes);
    let (text, _) =
        text.split_once("end_head").ok_or_else(|| create_header_error("has no `end_head`"))?;
    let header = Header(text);

    let start = text.split_whitespace().nth(1).and_then(|size| size.parse::<u64>().ok());
    let start = start
        .filter(|start| (text.len() as u64..=input.len()).contains(start))
        .ok_or_else(|| create_header_error("has a missing or invalid header size"))?;
    let rate: f64 = header
        .parse_number("sample_rate")?
        .ok_or_else(|| create_header_error("has no `sample_rate`"))?;
    let channels = header.parse_number("channel_count")?.unwrap_or(1);
    let (codec, sample_bytes) = header.parse_coding()?;
    let frame_bytes = u64::from(sample_bytes) * u64::from(channels);
    // A writer to a pipe leaves the count out, or at 0.
    let frames = header.parse_number::<u64>("sample_count")?.filter(|&frames| frames > 0);
    let len = frames.map(|frames| frames.saturating_mul(frame_bytes));
    let rate = rate.round() as u32;
    Ok(Layout { codec, sample_bytes, low_bits: None, channels, rate, start, len })
}

fn create_header_error(cause: &str) -> ErrorKind {
    ErrorKind::malformed(format!("the SPHERE header {cause}"))
}

struct Header<'a>(&'a str);

impl Header<'_> {
    fn get_field(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| {
            let mut words = line.split_whitespace();
            (words.next()? == name).then(|| words.nth(1))?
        })
    }

    fn parse_number<T: FromStr>(&self, name: &str) -> Result<Option<T>, ErrorKind> {
        let parse_value = |value: &str| {
            value.parse().map_err(|_| create_header_error(&format!("gives `{name}` as {value:?}")))
        };
        self.get_field(name).map(parse_value).transpose()
    }

    /// The codec, and the bytes in a sample.
    fn parse_coding(&self) -> Result<(AudioCodecId, u16), ErrorKind> {
        let coding = self.get_field("sample_coding").unwrap_or("pcm");
        let byte_order = self.get_field("sample_byte_format").unwrap_or_default();
        if coding.contains("shorten") || byte_order.contains("shortpack") {
            return Err(ErrorKind::Unsupported {
                format: "SPHERE compressed with shorten or shortpack".into(),
                converter: "sph2pipe -p -f wav INPUT OUTPUT.wav",
            });
        }
        let bytes = self.parse_number("sample_n_bytes")?.unwrap_or(2);
        // The order lists the bytes by significance: `01` is little-endian, `10` big-endian.
        Ok(match (coding, bytes, byte_order) {
            ("ulaw" | "mu-law", ..) => (codec::CODEC_ID_PCM_MULAW, 1),
            ("alaw", ..) => (codec::CODEC_ID_PCM_ALAW, 1),
            ("pcm", 1, _) => (codec::CODEC_ID_PCM_S8, 1),
            ("pcm", 2, "01") => (codec::CODEC_ID_PCM_S16LE, 2),
            ("pcm", 2, "10") => (codec::CODEC_ID_PCM_S16BE, 2),
            ("pcm", 3, "01" | "012") => (codec::CODEC_ID_PCM_S24LE, 3),
            ("pcm", 3, "10" | "210") => (codec::CODEC_ID_PCM_S24BE, 3),
            ("pcm", 4, "01" | "0123") => (codec::CODEC_ID_PCM_S32LE, 4),
            ("pcm", 4, "10" | "3210") => (codec::CODEC_ID_PCM_S32BE, 4),
            ("pcm", ..) => {
                return Err(create_header_error(&format!(
                    "gives `sample_byte_format` as {byte_order:?} for samples of {bytes} bytes"
                )));
            }
            _ => return Err(ErrorKind::unsupported(format!("SPHERE coded as {coding:?}"))),
        })
    }
}

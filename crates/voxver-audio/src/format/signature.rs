//! Detects a file's format from its first bytes.

use memchr::memmem;

use crate::ErrorKind;
use crate::input::Input;

/// Bytes that [`Format::from_signature`] needs.
pub(super) const SIGNATURE_BYTES: usize = 64;

/// Bytes that may precede a signature, such as the headers of a saved HTTP response.
const MAX_PREFIX_BYTES: usize = 4096;

const ID3V2_HEADER_BYTES: usize = 10;

/// Formats without a decoder here, by their first bytes. Their contents must not be searched for
/// something that looks like MP3.
const UNSUPPORTED_SIGNATURES: &[(&[u8], &str)] = &[
    (b"#!AMR", "AMR"),
    (b"ajkg", "shorten"),
    (b".snd", "Sun AU"),
    (b"RIFF", "a RIFF file other than WAV, such as AVI,"),
    (b"RIFX", "big-endian WAV (RIFX)"),
    (b"riff", "Wave64"),
    (b"wvpk", "WavPack"),
    (b"MAC ", "Monkey's Audio"),
    (b"TTA1", "True Audio"),
    (b"\x0b\x77", "AC-3"),
    (b"FLV\x01", "Flash Video"),
    (b"\x30\x26\xb2\x75", "Windows Media (WMA)"),
    (b"\0\0\x01\xba", "MPEG program stream (MPG or VOB)"),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Wav,
    Sphere,
    Aiff,
    Caf,
    Flac,
    Mp4,
    Matroska,
    Ogg,
    /// MP3, MP2 and ADTS have no signature, so this stands for any other bytes.
    Elementary,
}

impl Format {
    /// The format of a file that starts with `bytes`.
    pub(super) fn from_signature(bytes: &[u8]) -> Option<Self> {
        let (first, remaining_bytes) = bytes.split_first_chunk()?;
        let has_text = |text: &str| {
            memmem::find(&bytes[..bytes.len().min(SIGNATURE_BYTES)], text.as_bytes()).is_some()
        };
        Some(match (first, remaining_bytes) {
            (b"RIFF" | b"RF64" | b"BW64", [_, _, _, _, b'W', b'A', b'V', b'E', ..]) => Self::Wav,
            (b"NIST", [b'_', b'1', b'A', ..]) => Self::Sphere,
            (b"FORM", [_, _, _, _, b'A', b'I', b'F', b'F' | b'C', ..]) => Self::Aiff,
            (b"caff", [0, 1, ..]) => Self::Caf,
            // The first metadata block is the stream's description, of 34 bytes.
            (b"fLaC", [0x00 | 0x80, 0, 0, 34, ..]) => Self::Flac,
            ([0, 0, _, _], [b'f', b't', b'y', b'p', ..]) => Self::Mp4,
            (b"\x1a\x45\xdf\xa3", _) if has_text("webm") || has_text("matroska") => Self::Matroska,
            // The page that begins a stream.
            (b"OggS", [0, 2, ..]) => Self::Ogg,
            _ => return None,
        })
    }
}

/// The format of `input`, which is advanced past any tags and other bytes before the signature.
pub(super) fn detect_format(input: &mut Input) -> Result<Format, ErrorKind> {
    if input.len() == 0 {
        return Err(ErrorKind::malformed("the file is empty"));
    }
    let mut head = input.read_up_to(0, MAX_PREFIX_BYTES as u64)?;
    while let Some(tag_len) = measure_id3v2(&head) {
        input.skip(tag_len);
        head = input.read_up_to(0, MAX_PREFIX_BYTES as u64)?;
    }
    if let Some(format) = Format::from_signature(&head) {
        return Ok(format);
    }
    if let Some(name) = name_unsupported_format(&head) {
        return Err(ErrorKind::unsupported(name));
    }
    let detected_format =
        (1..head.len()).find_map(|offset| Some((offset, Format::from_signature(&head[offset..])?)));
    let (prefix_len, format) = detected_format.unwrap_or((0, Format::Elementary));
    input.skip(prefix_len as u64);
    Ok(format)
}

/// The length of the ID3v2 tag that `bytes` start with.
pub(super) fn measure_id3v2(bytes: &[u8]) -> Option<u64> {
    let &[b'I', b'D', b'3', 2..=4, 0, flags, ref size @ ..] =
        bytes.first_chunk::<ID3V2_HEADER_BYTES>()?
    else {
        return None;
    };
    // The size has seven bits to a byte, and excludes the header and the optional footer.
    let size =
        size.iter().try_fold(0, |size, &byte| (byte < 0x80).then(|| size << 7 | u64::from(byte)));
    let header_count = if flags & 0x10 == 0 { 1 } else { 2 };
    Some(size? + header_count * ID3V2_HEADER_BYTES as u64)
}

fn name_unsupported_format(head: &[u8]) -> Option<&'static str> {
    // Every packet starts with a sync byte. Blu-ray adds 4 bytes to the 188, and broadcasts 16.
    let has_packets = |packet_len: usize| {
        let is_synchronised =
            |offset: usize| head[offset..].iter().step_by(packet_len).all(|&byte| byte == 0x47);
        head.len() >= 5 * packet_len && (0..packet_len).any(is_synchronised)
    };
    if [188, 192, 204].into_iter().any(has_packets) {
        return Some("MPEG transport stream (TS)");
    }
    UNSUPPORTED_SIGNATURES
        .iter()
        .find(|(signature, _)| head.starts_with(signature))
        .map(|&(_, name)| name)
}

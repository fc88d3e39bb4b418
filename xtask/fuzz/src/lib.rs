//! What the targets share.

use std::panic;
use std::sync::Once;

use libfuzzer_sys::Corpus;
use voxver::audio::{Reader, is_codec_panic};

/// The parser of a file, as detected from its first bytes.
#[derive(PartialEq)]
pub enum Parser {
    Wav,
    Sphere,
    /// symphonia, after our own look at MP4 boxes, AIFF and CAF lengths, and AAC and Opus packets.
    Containers,
}

/// Wraps libFuzzer's hook, which aborts, so that the reader can catch a codec's panic. Any other
/// panic still aborts.
fn ignore_codec_panics() {
    let abort_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !is_codec_panic(info) {
            abort_hook(info);
        }
    }));
}

/// Decodes a file, if its parser is `expected`.
pub fn decode(file: &[u8], expected: Parser) -> Corpus {
    static INSTALL_HOOK: Once = Once::new();
    INSTALL_HOOK.call_once(ignore_codec_panics);
    let parser = match (file.get(..4), file.get(8..12)) {
        (Some(b"RIFF" | b"RF64" | b"BW64"), Some(b"WAVE")) => Parser::Wav,
        _ if file.starts_with(b"NIST_1A") => Parser::Sphere,
        _ => Parser::Containers,
    };
    if parser != expected {
        return Corpus::Reject;
    }
    if let Ok(audio) = Reader::default().decode(file) {
        // ADPCM has two samples to a byte, and no other coding in these two formats has more.
        assert!(parser == Parser::Containers || audio.samples().len() <= 2 * file.len());
    }
    Corpus::Keep
}

/// Where an edit starts, how many bytes it removes, and what it puts instead.
pub type Edit = (u16, u8, Vec<u8>);

/// A target that edits a clean file starts from valid input, and needs no corpus.
pub fn apply_edits(clean: &[u8], edits: &[Edit]) -> Vec<u8> {
    let mut bytes = clean.to_vec();
    for (start, removed_len, new) in edits {
        let start = usize::from(*start) % (bytes.len() + 1);
        bytes
            .splice(start..bytes.len().min(start + usize::from(*removed_len)), new.iter().copied());
    }
    bytes
}

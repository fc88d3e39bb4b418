//! Keeps a codec's panic off standard error. The audio reader reports it as an invalid file.

use std::panic;

use voxver::audio::is_codec_panic;

/// Wraps the current hook, which still receives every other panic.
pub(crate) fn install_panic_hook() {
    let previous_hook = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if is_codec_panic(info) {
            tracing::debug!("a codec {info}");
        } else {
            previous_hook(info);
        }
    }));
}

//! A codec's panic is an error, and the library leaves the panic hook alone. The hook is
//! process-wide, so this test has its own binary.

mod support;

use std::panic;
use std::sync::Mutex;

use support::{decode, patch_bytes, read_fixture};
use voxver_audio::is_codec_panic;

#[test]
fn codec_panic_is_an_error_and_reaches_the_callers_hook() {
    static IS_CODEC_PANIC: Mutex<Vec<bool>> = Mutex::new(Vec::new());
    let default_hook = panic::take_hook();
    panic::set_hook(Box::new(|info| IS_CODEC_PANIC.lock().unwrap().push(is_codec_panic(info))));

    // Two points of a floor curve fall on one frequency, and symphonia divides by their distance.
    let result = decode(&patch_bytes(read_fixture("vorbis.webm"), 3_553, &[0x80]));
    panic::catch_unwind(|| panic!("not in a codec")).unwrap_err();
    panic::set_hook(default_hook);

    let error = result.unwrap_err();
    assert!(error.to_string().contains("too damaged"), "{error}");
    assert_eq!(*IS_CODEC_PANIC.lock().unwrap(), [true, false]);
}

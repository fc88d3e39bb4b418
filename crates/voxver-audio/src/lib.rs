#![doc = include_str!("../README.md")]

mod audio;
mod bandwidth;
mod channels;
mod codec;
mod decoder;
mod error;
mod format;
mod guard;
mod input;
pub mod limits;
mod read;
mod reader;
mod resample;
mod source;
mod track;
mod track_selection;
mod validation;
mod window;

pub use audio::Audio;
pub use bandwidth::Band;
pub use decoder::Decoder;
pub use error::{Error, ErrorKind};
pub use guard::is_codec_panic;
pub use read::{duration, read};
pub use reader::{EXTENSIONS, Reader};
pub use resample::Resampler;
pub use source::Source;

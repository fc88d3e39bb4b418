#![doc = include_str!("../README.md")]

mod analysis;
#[cfg(feature = "augment")]
pub mod augment;
mod deltas;
mod error;
mod framing;
mod front_end;
mod lanes;
mod lpc;
mod mel;
mod normalisation;
mod periodicity;
mod phasor;
mod phrase;
mod quality;
mod real_fft;
mod spectrum;
mod stream;
#[cfg(feature = "synth")]
pub mod synth;
mod tracker;
mod vad;

pub use error::Error;
pub use framing::Window;
pub use front_end::{C0, FrontEnd, Kind, SpeechDetector};
pub use normalisation::Normalisation;
pub use phrase::{AlignmentError, Phrase, Take, Vowels};
pub use quality::SignalQuality;
pub use stream::Stream;
pub use tracker::{Formant, FormantFrame, FormantTracker};

//! Synthetic voices, for experiments and tests that need no corpus.
//!
//! A [`Voice`] is a glottal source and a vocal tract sampled from a seed. It produces random
//! syllables, a fixed phrase, or a sustained vowel with known formants.
//!
//! ```
//! use voxver_dsp::synth::{Sex, Voice, Vowel};
//!
//! let voice = Voice::new(7, Sex::Female);
//! let speech = voice.speak(0, 3.5, 16_000);
//! assert_eq!(speech.len(), 56_000);
//!
//! let [f1, f2, _] = voice.formants(Vowel::Heed);
//! assert!(f1 < 450.0 && f2 > 2200.0);
//! ```

mod math;
mod parameters;
mod render;
mod tract;
mod trajectory;
mod voice;
mod vowel;

pub use parameters::Sex;
pub use voice::Voice;
pub use vowel::Vowel;

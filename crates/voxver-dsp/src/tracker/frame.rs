//! The output of formant tracking.

/// The number of formants tracked. Tracking F4 keeps it from being assigned to F3.
pub(super) const FORMANT_COUNT: usize = 4;

/// A resonance of the vocal tract.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Formant {
    /// Its centre, in Hz.
    pub frequency: f32,
    /// Its width at half power, in Hz.
    pub bandwidth: f32,
}

/// One analysis frame.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct FormantFrame {
    /// The centre of the frame, in seconds: a multiple of the step.
    pub time: f64,
    /// F1 to F4, in ascending order. A frame that is not voiced speech has none. A voiced one
    /// lacks any that is too weak to find or lies above the recording's band.
    pub formants: [Option<Formant>; FORMANT_COUNT],
    /// The mean square of the frame less its mean; 0 for digital silence.
    pub energy: f64,
    /// How periodic the sound is, from 0 to 1. Noise gives about 0.3, and silence or a tone 0.
    pub voicing: f32,
}

//! The settings of feature extraction.

use std::ops::Range;

use crate::error::{Error, check_range};
use crate::framing::Window;
use crate::mel::{WeightedSum, build_mel_filters};
use crate::normalisation::Normalisation;

/// Exceeds the sample count of the longest frame at the highest sample rate.
const MAX_FFT_SIZE: usize = 1 << 19;

/// The static features of a frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum Kind {
    /// The cepstra of a linear predictor.
    Lpcc,
    /// Mel-frequency cepstra.
    Mfcc,
    /// The natural log of the power in each mel band, with samples on the 16-bit scale.
    Fbank,
}

/// The coefficient that precedes c₁. It depends on the level, with samples on the 16-bit scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub enum C0 {
    /// Nothing.
    None,
    /// The zeroth cepstrum.
    Cepstrum,
    /// The natural log of the frame's sum of squares, before pre-emphasis and the window.
    Energy,
}

/// The voice activity detector (VAD), which selects the speech frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[doc(alias = "VAD")]
pub enum SpeechDetector {
    /// No VAD: keep every frame.
    None,
    /// Keep the frames whose energy is at most `speech_range_db` below the recording's 95th
    /// percentile. Digital silence is never kept and does not count towards the percentile.
    Energy,
    /// Of those, keep the frames above the noise floor and near voiced speech: periodic sound with
    /// time-varying pitch and spectrum. Rejects noise, hum, tones, and most sirens and instruments.
    Voicing,
}

/// The configuration of feature extraction.
///
/// A feature row contains the static features, their deltas, the delta of log energy, and then the
/// second deltas. The default is Zhang and Zhu's 16 + 16 + 1 dimensions, with energy VAD.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct FrontEnd {
    /// The static features of a frame.
    pub kind: Kind,
    /// The required sample rate, in Hz: 1,000 to 384,000.
    pub sample_rate: u32,
    /// The length of a frame, in milliseconds: 2 to 1,000, rounded down to whole samples.
    pub frame_ms: f64,
    /// The frame shift, in milliseconds: 1 to 1,000, rounded down to whole samples.
    pub step_ms: f64,
    /// The pre-emphasis coefficient: 0 (off) to 1.
    pub pre_emphasis: f64,
    /// The window function.
    pub window: Window,
    /// For LPCC, the order of linear prediction: 1 to 128, and less than the samples in a frame.
    pub order: usize,
    /// For MFCC and filter banks, the FFT size: even, and at least the frame length. Unset, it is
    /// the next power of two.
    pub fft_size: Option<usize>,
    /// For MFCC and filter banks, the number of mel bands: 1 to 512, each with at least one FFT
    /// bin.
    pub bands: usize,
    /// The lower edge of the lowest mel band, in Hz.
    pub low_hz: f64,
    /// The upper edge of the highest mel band, in Hz. Unset, it is half the sample rate.
    pub high_hz: Option<f64>,
    /// For LPCC and MFCC, the number of cepstra, including `c0` if present: 1 to 128.
    pub cepstra: usize,
    /// For LPCC and MFCC, the coefficient that precedes c₁.
    pub c0: C0,
    /// For MFCC, the length of the sine lifter: 0 (off), or 1 to 1,000.
    pub lifter: f64,
    /// Whether to append the deltas of the statics.
    pub deltas: bool,
    /// Whether to append the delta of the natural log of energy.
    pub delta_energy: bool,
    /// Whether to append second deltas.
    pub second_deltas: bool,
    /// The half-width of the delta window, in frames: 1 to 50.
    pub delta_frames: usize,
    /// The voice activity detector (VAD).
    pub speech_detector: SpeechDetector,
    /// The maximum distance of a speech frame below the speech level, in dB: 0 to 200.
    pub speech_range_db: f64,
    /// Cepstral mean and variance normalisation (CMVN), over the frames that pass VAD.
    pub normalisation: Normalisation,
    /// The length of the centred CMVN window, in frames: 2 to 1,000,000. Unset, it is the whole
    /// recording.
    pub normalisation_frames: Option<usize>,
}

impl Default for FrontEnd {
    fn default() -> Self {
        Self {
            kind: Kind::Lpcc,
            sample_rate: 16_000,
            frame_ms: 25.0,
            step_ms: 10.0,
            pre_emphasis: 0.97,
            window: Window::Hamming,
            order: 16,
            fft_size: None,
            bands: 23,
            low_hz: 20.0,
            high_hz: None,
            cepstra: 16,
            c0: C0::None,
            lifter: 22.0,
            deltas: true,
            delta_energy: true,
            second_deltas: false,
            delta_frames: 2,
            speech_detector: SpeechDetector::Energy,
            speech_range_db: 30.0,
            normalisation: Normalisation::None,
            normalisation_frames: None,
        }
    }
}

impl FrontEnd {
    /// Static features of every frame, without deltas or VAD. MFCC and filter banks use Kaldi's
    /// defaults, without dither.
    pub fn plain(kind: Kind) -> Self {
        let plain = Self {
            kind,
            deltas: false,
            delta_energy: false,
            speech_detector: SpeechDetector::None,
            ..Self::default()
        };
        match kind {
            Kind::Lpcc => plain,
            Kind::Mfcc => Self { window: Window::Povey, cepstra: 13, c0: C0::Energy, ..plain },
            Kind::Fbank => Self { window: Window::Povey, ..plain },
        }
    }

    /// Checks every setting.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] names the first one that is out of range or inconsistent with another.
    pub fn check(&self) -> Result<(), Error> {
        check_range("sample_rate", self.sample_rate, 1_000..=384_000)?;
        check_range("frame_ms", self.frame_ms, 2.0..=1000.0)?;
        check_range("step_ms", self.step_ms, 1.0..=1000.0)?;
        check_range("pre_emphasis", self.pre_emphasis, 0.0..=1.0)?;
        check_range("order", self.order, 1..=128)?;
        check_range("bands", self.bands, 1..=512)?;
        check_range("cepstra", self.cepstra, 1..=128)?;
        if self.lifter != 0.0 && !(1.0..=1000.0).contains(&self.lifter) {
            return Err(Error::setting("lifter", self.lifter, "0, or from 1 to 1000".into()));
        }
        check_range("delta_frames", self.delta_frames, 1..=50)?;
        if self.second_deltas && self.delta_columns().is_empty() {
            let expected = "false without `deltas` or `delta_energy`".into();
            return Err(Error::setting("second_deltas", true, expected));
        }
        check_range("speech_range_db", self.speech_range_db, 0.0..=200.0)?;
        if let Some(frames) = self.normalisation_frames {
            check_range("normalisation_frames", frames, 2..=1_000_000)?;
        }
        self.check_kind()
    }

    /// The number of columns that [`features`](Self::features) returns.
    pub fn dimension(&self) -> usize {
        let deltas = self.delta_columns().len();
        let order_count = 1 + usize::from(self.second_deltas);
        self.static_dimension().saturating_add(deltas.saturating_mul(order_count))
    }

    /// Checks the settings that depend on `kind`.
    fn check_kind(&self) -> Result<(), Error> {
        let length = self.frame_length();
        if self.kind == Kind::Lpcc {
            let expected = format!("less than the {length} samples in a frame");
            let is_valid = self.order < length;
            return if is_valid {
                Ok(())
            } else {
                Err(Error::setting("order", self.order, expected))
            };
        }
        if !(length..=MAX_FFT_SIZE).contains(&self.fft_length()) {
            let expected = format!("from the {length} samples in a frame to {MAX_FFT_SIZE}");
            return Err(Error::setting("fft_size", self.fft_length(), expected));
        }
        if self.fft_length() % 2 == 1 {
            return Err(Error::setting("fft_size", self.fft_length(), "even".into()));
        }
        let max_cepstra = self.bands - usize::from(self.c0 == C0::None);
        if self.kind == Kind::Mfcc && self.cepstra > max_cepstra {
            let expected = format!("at most the {max_cepstra} that {} bands give", self.bands);
            return Err(Error::setting("cepstra", self.cepstra, expected));
        }
        self.mel_bands().map(drop)
    }

    pub(crate) fn mel_bands(&self) -> Result<Vec<WeightedSum>, Error> {
        let (rate, size) = (f64::from(self.sample_rate), self.fft_length());
        let high = self.high_hz.unwrap_or(rate / 2.0);
        check_range("high_hz", high, 1.0..=rate / 2.0)?;
        check_range("low_hz", self.low_hz, 0.0..=high - 1.0)?;
        build_mel_filters(self.bands, self.low_hz..high, size, rate).ok_or_else(|| {
            let expected =
                format!("small enough that every band has a bin of the {size}-point FFT");
            Error::setting("bands", self.bands, expected)
        })
    }

    pub(crate) fn static_dimension(&self) -> usize {
        if self.kind == Kind::Fbank { self.bands } else { self.cepstra }
    }

    /// The columns that have deltas, of a row that is the statics and then the log energy.
    pub(crate) fn delta_columns(&self) -> Range<usize> {
        let static_count = self.static_dimension();
        (if self.deltas { 0 } else { static_count })
            ..static_count.saturating_add(self.delta_energy.into())
    }

    pub(crate) fn frame_length(&self) -> usize {
        self.milliseconds_to_samples(self.frame_ms)
    }

    pub(crate) fn step(&self) -> usize {
        self.milliseconds_to_samples(self.step_ms)
    }

    pub(crate) fn fft_length(&self) -> usize {
        self.fft_size.unwrap_or(self.frame_length().next_power_of_two())
    }

    /// Rounds down as Kaldi does, with a tolerance for floating-point error just below an integer.
    fn milliseconds_to_samples(&self, milliseconds: f64) -> usize {
        (milliseconds * f64::from(self.sample_rate) / 1000.0 + 1e-6) as usize
    }
}

//! Formant tracking.
//!
//! Each voiced frame is fitted once for each of several vocal tract lengths ([`poles`]). Each fit
//! yields a few assignments of poles to formants ([`assignment`]), and the Viterbi path through
//! them is the result ([`path`]).

mod assignment;
mod band;
mod frame;
mod path;
mod poles;
mod roots;
mod settings;
mod voicing;

use std::array::from_fn;

use self::assignment::VocalTract;
use self::band::LongTermSpectrum;
use self::frame::FORMANT_COUNT;
pub use self::frame::{Formant, FormantFrame};
use self::path::Trellis;
use self::poles::{BATCH_SIZE, Fitter};
pub use self::settings::FormantTracker;
use self::settings::{MAX_CEILING_HZ, TRACT_COUNT};
use crate::error::{Error, check_finite, check_range, try_reserve};
use crate::framing::Window;
use crate::periodicity::{self, PeriodicityEstimator};
use crate::spectrum::{SpectrumAnalyser, compute_moments};

/// The longest gap in a formant track that is interpolated: about one transition.
const MAX_GAP_SECONDS: f64 = 0.05;

impl FormantTracker {
    /// Tracks the formants of mono `samples` taken at `sample_rate`, which may be 4 to 384 kHz.
    ///
    /// There is a frame at every multiple of the step that has a whole frame around it, so there
    /// are none in a shorter recording. Neither the level nor a DC offset affects the formants.
    ///
    /// # Errors
    ///
    /// Same as [`check`](Self::check), [`Error::Setting`] if the rate is out of range, and
    /// [`Error::Sample`] if a sample is NaN or infinite; or [`Error::OutOfMemory`].
    pub fn track(&self, samples: &[f32], sample_rate: u32) -> Result<Vec<FormantFrame>, Error> {
        self.check()?;
        check_range("sample_rate", sample_rate, 4_000..=384_000)?;
        check_finite(samples)?;

        let rate = f64::from(sample_rate);
        let analyser =
            SpectrumAnalyser::new(Window::Hamming, self.frame_ms / 1000.0, rate, MAX_CEILING_HZ);
        let (mut frames, band_edge) = self.analyse_frames(samples, rate, &analyser)?;
        let voiced_indices = self.find_voiced_frames(&frames);

        let ratio = self.max_ceiling_hz / self.min_ceiling_hz;
        let tracts = from_fn(|index| {
            let ceiling = self.min_ceiling_hz * ratio.powf(index as f64 / (TRACT_COUNT - 1) as f64);
            VocalTract::new(ceiling, band_edge)
        });
        let mut trellis = Trellis::new(&tracts, self.step_ms / 1000.0);
        let mut fitter = Fitter::new(analyser, &tracts);
        for batch in voiced_indices.chunks(BATCH_SIZE) {
            let times: Vec<f64> = batch.iter().map(|&frame| frames[frame].time).collect();
            for (&frame, poles) in batch.iter().zip(fitter.fit_poles(samples, &times)) {
                trellis.push(frame, from_fn(|tract| tracts[tract].find_assignments(&poles[tract])));
                trellis.flush_converged(&mut frames);
            }
        }

        trellis.finish(&mut frames);
        for run in voicing::split_runs(&voiced_indices) {
            path::bridge_gaps(
                &mut frames[run[0]..][..run.len()],
                self.seconds_to_frames(MAX_GAP_SECONDS),
            );
        }
        Ok(frames)
    }

    /// Returns every frame, without formants, and the upper edge of the recording's band in Hz.
    fn analyse_frames(
        &self,
        samples: &[f32],
        rate: f64,
        frame_analyser: &SpectrumAnalyser,
    ) -> Result<(Vec<FormantFrame>, f64), Error> {
        // Hann's window leaks little past the band's edge, or around a tone.
        let mut analyser =
            SpectrumAnalyser::new(Window::Hann, periodicity::WINDOW_SECONDS, rate, MAX_CEILING_HZ);
        let mut periodicity = PeriodicityEstimator::new(&analyser);
        let mut long_term = LongTermSpectrum::new(&analyser);

        let first_index = (self.frame_ms / 2.0 / self.step_ms).ceil() as usize;
        let times = (first_index..).map(|index| index as f64 * self.step_ms / 1000.0);
        let frames = times.map_while(|time| {
            let (_, energy) = compute_moments(samples.get(frame_analyser.window_range(time))?);
            let mut voicing = 0.0;
            if energy > 0.0 {
                let power = analyser.compute_power(samples, time);
                long_term.add(power, energy);
                voicing = periodicity.estimate(power);
            }
            Some(FormantFrame { time, formants: [None; FORMANT_COUNT], energy, voicing })
        });
        let mut analysed_frames = Vec::new();
        try_reserve(&mut analysed_frames, self.seconds_to_frames(samples.len() as f64 / rate))?;
        analysed_frames.extend(frames);
        Ok((analysed_frames, long_term.estimate_band_edge()))
    }
}

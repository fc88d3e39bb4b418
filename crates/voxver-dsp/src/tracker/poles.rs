//! The resonances of a frame, by selective linear prediction.
//!
//! The cosine transform of the spectrum up to a ceiling is the autocorrelation that the frame would
//! have if it were resampled to twice that ceiling. So one FFT serves every ceiling, at any rate.

use std::array::from_fn;
use std::f64::consts::PI;

use fearless_simd::{Level, dispatch, prelude::*};

use super::assignment::{MAX_POLE_COUNT, VocalTract};
use super::frame::Formant;
use super::roots::{self, Complex};
use super::settings::TRACT_COUNT;
use crate::lpc::solve_levinson_durbin;
use crate::spectrum::SpectrumAnalyser;

/// Two for each of the five formants under a tract's ceiling, and two for the voice source or a
/// nasal resonance.
const ORDER: usize = 2 * MAX_POLE_COUNT;

/// The number of frames fitted in one call: a multiple of every vector width.
pub(super) const BATCH_SIZE: usize = 32;

/// A root this close to 0 Hz or to the ceiling models spectral tilt, not a formant.
const EDGE_MARGIN_HZ: f32 = 50.0;

/// One fit's resonances, in ascending order.
pub(super) type Poles = Vec<Formant>;

/// Linear prediction of the band under one ceiling.
struct Predictor {
    ceiling: f64,
    order: usize,
    /// What each bin of a spectrum adds to each lag of the autocorrelation.
    cosines: Vec<[f64; ORDER + 1]>,
}

impl Predictor {
    fn new(tract: &VocalTract, analyser: &SpectrumAnalyser) -> Self {
        let ceiling = tract.ceiling.min(tract.band_edge);
        let ceiling_bin = ceiling / analyser.resolution();
        let cosines = (0..=ceiling_bin.round() as usize).map(|bin| {
            // The first and last bins extend past the band, and are weighted by the part inside it.
            let fraction = (bin as f64 + 0.5).min(ceiling_bin) - (bin as f64 - 0.5).max(0.0);
            let cosine = (PI * bin as f64 / ceiling_bin).cos();
            let mut recurrence = (fraction, fraction * cosine);
            from_fn(|_| {
                let (current, next) = recurrence;
                recurrence = (next, 2.0 * cosine * next - current);
                current
            })
        });
        // A band that is cut short holds fewer formants.
        let order = ((ORDER as f64 * ceiling / tract.ceiling).ceil() as usize).min(ORDER);
        Self { ceiling, order, cosines: cosines.collect() }
    }

    /// The roots of the predictor of each lane's spectrum, followed by zeros.
    #[inline(always)]
    fn find_roots<S: Simd>(&self, simd: S, spectra: &[S::f64s]) -> [Complex<S>; ORDER] {
        let zero = S::f64s::splat(simd, 0.0);
        let mut lags = [zero; ORDER + 1];
        for (&power, cosines) in spectra.iter().zip(&self.cosines) {
            for (lag, &cosine) in lags.iter_mut().zip(cosines) {
                *lag += power * cosine;
            }
        }
        let mut predictor = [zero; ORDER];
        solve_levinson_durbin(simd, &lags, &mut predictor[..self.order]);
        let mut roots = [Complex::splat(simd, 0.0, 0.0); ORDER];
        roots::find(simd, &predictor[..self.order], &mut roots[..self.order]);
        roots
    }

    /// The resonance of the root `re + i·im`, if it is one.
    fn root_to_formant(&self, re: f32, im: f32) -> Option<Formant> {
        let hz_per_radian = (self.ceiling / PI) as f32;
        let frequency = (im > 0.0).then(|| im.atan2(re) * hz_per_radian)?;
        let bandwidth = -(re * re + im * im).ln() * hz_per_radian;
        let is_inside = (EDGE_MARGIN_HZ..self.ceiling as f32 - EDGE_MARGIN_HZ).contains(&frequency);
        (is_inside && bandwidth > 0.0).then_some(Formant { frequency, bandwidth })
    }
}

/// Fits every tract to frames, reusing its buffers.
pub(super) struct Fitter {
    analyser: SpectrumAnalyser,
    predictors: [Predictor; TRACT_COUNT],
    poles: [[Poles; TRACT_COUNT]; BATCH_SIZE],
}

impl Fitter {
    pub(super) fn new(analyser: SpectrumAnalyser, tracts: &[VocalTract; TRACT_COUNT]) -> Self {
        let predictors = tracts.each_ref().map(|tract| Predictor::new(tract, &analyser));
        Self { analyser, predictors, poles: Default::default() }
    }

    /// Each tract's poles at each of up to [`BATCH_SIZE`] `times`.
    pub(super) fn fit_poles(&mut self, samples: &[f32], times: &[f64]) -> &[[Poles; TRACT_COUNT]] {
        dispatch!(Level::new(), simd => self.fit(simd, samples, times));
        &self.poles[..times.len()]
    }

    #[inline(always)]
    fn fit<S: Simd>(&mut self, simd: S, samples: &[f32], times: &[f64]) {
        let mut spectra = vec![S::f64s::splat(simd, 1.0); self.analyser.bin_count()];
        for (times, frames) in times.chunks(S::f64s::LEN).zip(self.poles.chunks_mut(S::f64s::LEN)) {
            for (lane, &time) in times.iter().enumerate() {
                for (bin, &power) in
                    spectra.iter_mut().zip(self.analyser.compute_power(samples, time))
                {
                    bin.as_mut_slice()[lane] = f64::from(power);
                }
            }
            for (tract, predictor) in self.predictors.iter().enumerate() {
                let roots = predictor.find_roots(simd, &spectra);
                for (lane, frame) in frames.iter_mut().enumerate() {
                    let poles = &mut frame[tract];
                    poles.clear();
                    poles.extend(roots.iter().filter_map(|root| {
                        predictor.root_to_formant(root.re[lane] as f32, root.im[lane] as f32)
                    }));
                    poles.sort_unstable_by(|a, b| a.frequency.total_cmp(&b.frequency));
                    poles.truncate(MAX_POLE_COUNT);
                }
            }
        }
    }
}

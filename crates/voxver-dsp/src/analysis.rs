//! The static features of each frame, which depend on that frame's samples alone.

use fearless_simd::prelude::*;

use crate::error::Error;
use crate::framing::Framer;
use crate::front_end::{C0, FrontEnd, Kind};
use crate::lanes::scatter_lanes;
use crate::lpc::Lpcc;
use crate::mel::{FilterBank, WeightedSum, build_dct_rows, compute_log_power};

enum Transform {
    Lpcc { order: usize },
    Mfcc { bank: FilterBank, cosines: Vec<WeightedSum> },
    Fbank { bank: FilterBank },
}

/// The static features of consecutive frames.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct StaticFeatures {
    /// Per frame: the static features, then the log energy (valid only if its delta is requested).
    pub(crate) rows: Vec<f32>,
    /// Each frame's mean square; 0 for digital silence.
    pub(crate) energies: Vec<f64>,
}

pub(crate) struct StaticAnalyser {
    framer: Framer,
    transform: Transform,
    c0: C0,
    column_count: usize,
    needs_log_energy: bool,
}

impl StaticAnalyser {
    pub(crate) fn new(settings: &FrontEnd) -> Result<Self, Error> {
        let bank = || Ok(FilterBank::new(settings.mel_bands()?, settings.fft_length()));
        let first_coefficient = usize::from(settings.c0 == C0::None);
        let transform = match settings.kind {
            Kind::Lpcc => Transform::Lpcc { order: settings.order },
            Kind::Mfcc => Transform::Mfcc {
                bank: bank()?,
                cosines: build_dct_rows(
                    first_coefficient..first_coefficient + settings.cepstra,
                    settings.bands,
                    settings.lifter,
                ),
            },
            Kind::Fbank => Transform::Fbank { bank: bank()? },
        };
        let window = settings.window.compute_weights(settings.frame_length());
        Ok(Self {
            framer: Framer::new(window, settings.step(), settings.pre_emphasis),
            transform,
            c0: if settings.kind == Kind::Fbank { C0::None } else { settings.c0 },
            column_count: settings.static_dimension(),
            needs_log_energy: settings.delta_energy,
        })
    }

    /// Computes the static features of every complete frame in `samples`.
    #[inline(always)]
    pub(crate) fn compute_static_features<S: Simd>(
        &mut self,
        simd: S,
        samples: &[f32],
    ) -> StaticFeatures {
        let (lane_count, width) = (S::f64s::LEN, self.column_count + 1);
        let one = S::f64s::splat(simd, 1.0);
        let mut frames = vec![one; self.framer.length()];
        let (mut spectrum, mut bands, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let mut lpcc = None;

        let frame_count = self.framer.count_frames(samples);
        let mut rows = vec![0.0; frame_count.next_multiple_of(lane_count) * width];
        let mut energies = Vec::with_capacity(frame_count + lane_count);
        for rows in rows.chunks_exact_mut(lane_count * width) {
            let energy = self.framer.load(simd, samples, energies.len(), &mut frames);
            energies.extend_from_slice(energy.as_slice());
            values.clear();
            match &mut self.transform {
                Transform::Lpcc { order } => {
                    let lpcc =
                        lpcc.get_or_insert_with(|| Lpcc::new(simd, *order, self.column_count));
                    let is_nonsilent = energy.simd_gt(0.0);
                    for &cepstrum in lpcc.compute_cepstra(&frames) {
                        values.push(is_nonsilent.select(cepstrum, S::f64s::splat(simd, 0.0)));
                    }
                    if self.c0 != C0::None {
                        values.rotate_right(1);
                        values[0] = compute_log_power::<S>(lpcc.prediction_error()) / 2.0;
                    }
                }
                Transform::Mfcc { bank, cosines } => {
                    bank.compute_log_bands(simd, &frames, energy, &mut spectrum, &mut bands);
                    for cosine in cosines {
                        values.push(cosine.sum(simd, &bands));
                    }
                }
                Transform::Fbank { bank } => {
                    bank.compute_log_bands(simd, &frames, energy, &mut spectrum, &mut values);
                }
            }
            if self.c0 == C0::Energy {
                values[0] = compute_log_power::<S>(energy * frames.len() as f64);
            }
            let mut log_energy = energy;
            if self.needs_log_energy {
                for value in log_energy.as_mut_slice().iter_mut().filter(|value| **value > 0.0) {
                    *value = value.ln();
                }
            }
            values.push(log_energy);
            scatter_lanes::<S>(&values, one, rows, width);
        }
        rows.truncate(frame_count * width);
        energies.truncate(frame_count);
        StaticFeatures { rows, energies }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn static_features_are_identical_at_every_simd_width() {
        let chirp: Vec<f32> = (0..4000).map(|n| ((n * n) as f32 * 1e-4).sin()).collect();
        let widest_level = Level::new();
        let narrower_levels = [
            Some(Level::baseline()),
            #[cfg(target_arch = "x86_64")]
            widest_level.as_sse4_2().map(Simd::level),
            #[cfg(target_arch = "x86_64")]
            widest_level.as_avx2().map(Simd::level),
        ];
        for kind in [Kind::Lpcc, Kind::Mfcc, Kind::Fbank] {
            let front_end = FrontEnd { frame_ms: 25.2, ..FrontEnd::plain(kind) };
            let mut analysis = StaticAnalyser::new(&front_end).unwrap();
            let mut compute_static_features = |level: Level| dispatch!(level, simd => analysis.compute_static_features(simd, &chirp));
            for level in narrower_levels.into_iter().flatten() {
                assert_eq!(
                    compute_static_features(level),
                    compute_static_features(widest_level),
                    "{kind:?}, {level:?}"
                );
            }
        }
    }
}

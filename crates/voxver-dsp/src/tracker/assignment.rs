//! Assigns the poles of one fit to F1 to F4, allowing for spurious poles and missing formants.
//!
//! Costs are on the scale of negative log probabilities.

use std::array::from_fn;

use super::frame::{FORMANT_COUNT, Formant};

/// The maximum number of resonances in one fit.
pub(super) const MAX_POLE_COUNT: usize = 6;

/// The number of assignments of each fit that enter the Viterbi search.
pub(super) const CANDIDATE_COUNT: usize = 2;

/// The ceiling of a typical male vocal tract, in Hz. The frequencies below refer to it, and scale
/// with the ceiling.
const TYPICAL_CEILING: f64 = 5000.0;

/// The distribution of a formant over all vowels: a two-piece log-normal.
struct Prior {
    centre: f32,
    lower_std: f32,
    upper_std: f32,
}

/// The centres are the resonances of a uniform 17.5 cm tube. Two standard deviations cover the
/// corner vowels, and for F3 the rhotic vowels, which lower it far more than any vowel raises it.
const PRIORS: [Prior; FORMANT_COUNT] = [
    Prior { centre: 500.0, lower_std: 0.35, upper_std: 0.35 },
    Prior { centre: 1500.0, lower_std: 0.4, upper_std: 0.25 },
    Prior { centre: 2500.0, lower_std: 0.25, upper_std: 0.1 },
    Prior { centre: 3500.0, lower_std: 0.12, upper_std: 0.1 },
];

/// A pole wider than this, plus [`BANDWIDTH_SLOPE`] times its frequency, is more likely spurious
/// than a formant.
const MAX_BANDWIDTH_HZ: f32 = 250.0;
const BANDWIDTH_SLOPE: f32 = 0.05;

/// At this multiple of that bandwidth a pole gives no spectral peak, and its cost rises steeply.
const FLAT_BANDWIDTH_RATIO: f32 = 3.0;

/// A narrow pole is seldom spurious, while a weak formant is often wide.
const SPURIOUS_WEIGHT: f32 = 2.0;

/// The cost of a formant without a pole: that of one about three standard deviations from its
/// centre.
const MISSING_COST: f32 = 4.0;

/// The mean cost of a detected formant. An out-of-band formant costs at least this, or short tracts
/// would win by having fewer formants to explain.
const OUT_OF_BAND_COST: f32 = 1.0;

/// One assignment of poles to formants.
#[derive(Clone, Copy)]
pub(super) struct Assignment {
    pub(super) formants: [Option<Formant>; FORMANT_COUNT],
    pub(super) cost: f32,
}

/// A vocal tract length hypothesis, limited to the recording's band.
pub(super) struct VocalTract {
    /// Five of its formants lie under this frequency, in Hz.
    pub(super) ceiling: f64,
    pub(super) band_edge: f64,
    /// The ratio of its formants to a typical man's.
    scale: f32,
    /// The cost of each formant being missing.
    missing_costs: [f32; FORMANT_COUNT],
}

impl Prior {
    fn compute_cost(&self, log_frequency: f32) -> f32 {
        let offset = log_frequency - self.centre.ln();
        0.5 * (offset / if offset < 0.0 { self.lower_std } else { self.upper_std }).powi(2)
    }
}

impl VocalTract {
    pub(super) fn new(ceiling: f64, band_edge: f64) -> Self {
        let scale = (ceiling / TYPICAL_CEILING) as f32;
        let missing_costs = PRIORS.map(|prior| {
            let likeliest_out_of_band = prior.centre.max(band_edge as f32 / scale);
            MISSING_COST.min(OUT_OF_BAND_COST + prior.compute_cost(likeliest_out_of_band.ln()))
        });
        Self { ceiling, band_edge, scale, missing_costs }
    }

    /// Returns the lowest-cost assignments of `poles`, which are in ascending order, padded with
    /// empty assignments if there are too few poles.
    pub(super) fn find_assignments(&self, poles: &[Formant]) -> [Assignment; CANDIDATE_COUNT] {
        let empty_assignment = Assignment {
            formants: [None; FORMANT_COUNT],
            cost: 2.0 * MISSING_COST * FORMANT_COUNT as f32,
        };
        let mut search = Search {
            poles,
            formant_costs: [[0.0; FORMANT_COUNT]; MAX_POLE_COUNT],
            spurious_costs: [0.0; MAX_POLE_COUNT],
            missing_costs: self.missing_costs,
            best: [empty_assignment; CANDIDATE_COUNT],
        };
        for (index, pole) in poles.iter().enumerate() {
            let relative_bandwidth =
                pole.bandwidth / (MAX_BANDWIDTH_HZ * self.scale + BANDWIDTH_SLOPE * pole.frequency);
            let bandwidth_cost = (1.0 + relative_bandwidth * relative_bandwidth).ln()
                + (relative_bandwidth / FLAT_BANDWIDTH_RATIO).powi(2);
            let log_frequency = (pole.frequency / self.scale).ln();
            search.formant_costs[index] =
                from_fn(|n| bandwidth_cost + PRIORS[n].compute_cost(log_frequency));
            search.spurious_costs[index] =
                SPURIOUS_WEIGHT * (1.0 + (relative_bandwidth * relative_bandwidth).recip()).ln();
        }
        search.extend(&mut [None; FORMANT_COUNT], 0, 0, 0.0);
        search.best
    }
}

/// A branch-and-bound search over the assignments of one fit.
struct Search<'a> {
    poles: &'a [Formant],
    formant_costs: [[f32; FORMANT_COUNT]; MAX_POLE_COUNT],
    spurious_costs: [f32; MAX_POLE_COUNT],
    missing_costs: [f32; FORMANT_COUNT],
    /// In ascending order of cost.
    best: [Assignment; CANDIDATE_COUNT],
}

impl Search<'_> {
    /// Tries every assignment of the formants from `formant_index` on to the poles from
    /// `first_pole` on, given the earlier `formants` and their `cost`.
    fn extend(
        &mut self,
        formants: &mut [Option<Formant>; FORMANT_COUNT],
        formant_index: usize,
        first_pole: usize,
        cost: f32,
    ) {
        if cost >= self.best[CANDIDATE_COUNT - 1].cost {
            return;
        }
        if formant_index == FORMANT_COUNT {
            self.best[CANDIDATE_COUNT - 1] = Assignment { formants: *formants, cost };
            self.best.sort_by(|a, b| a.cost.total_cmp(&b.cost));
            return;
        }
        let mut spurious_cost = 0.0;
        for pole_index in first_pole..self.poles.len() {
            formants[formant_index] = Some(self.poles[pole_index]);
            let cost = cost + spurious_cost + self.formant_costs[pole_index][formant_index];
            self.extend(formants, formant_index + 1, pole_index + 1, cost);
            spurious_cost += self.spurious_costs[pole_index];
        }
        formants[formant_index] = None;
        // Poles above F4 are F5 and up, but without an F4 they are spurious.
        let unassigned_cost = if formant_index == FORMANT_COUNT - 1 { spurious_cost } else { 0.0 };
        self.extend(
            formants,
            formant_index + 1,
            first_pole,
            cost + self.missing_costs[formant_index] + unassigned_cost,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best assignment of (frequency, bandwidth) pairs for a male tract, with 0 for a missing
    /// formant.
    fn assign_formants(poles: &[(f32, f32)]) -> [f32; FORMANT_COUNT] {
        let pole = |&(frequency, bandwidth)| Formant { frequency, bandwidth };
        let poles: Vec<_> = poles.iter().map(pole).collect();
        let [best, ..] = VocalTract::new(5000.0, 8000.0).find_assignments(&poles);
        best.formants.map(|formant| formant.map_or(0.0, |formant| formant.frequency))
    }

    #[test]
    fn assignment_skips_spurious_pole() {
        let poles = [(300., 60.), (1100., 700.), (2200., 90.), (2900., 150.), (3600., 200.)];
        assert_eq!(assign_formants(&poles), [300.0, 2200.0, 2900.0, 3600.0]);
    }

    #[test]
    fn assignment_leaves_gap_for_missing_pole() {
        let poles = [(600., 80.), (1000., 90.), (3500., 150.), (4500., 200.)];
        assert_eq!(assign_formants(&poles), [600.0, 1000.0, 0.0, 3500.0]);
    }
}

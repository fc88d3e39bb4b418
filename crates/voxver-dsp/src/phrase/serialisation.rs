//! Conversion of a trained phrase to and from a flat array, for storage.

use std::array::from_fn;
use std::iter::once;

use super::distribution::FormantDistribution;
use super::take::FEATURE_COUNT;
use super::template::{State, Template};
use super::{Phrase, Vowels};

/// A state's means, precisions and log determinant.
const VALUES_PER_STATE: usize = 2 * FEATURE_COUNT + 1;

impl Phrase {
    /// Serialises the phrase as a flat array that contains, in order:
    ///
    /// 1. the state count and the vowel count;
    /// 2. for the background density and then each state, the means of the eight alignment
    ///    features, their precisions, and the log determinant of the covariance;
    /// 3. each vowel's first state and one past its last;
    /// 4. the median of each parameter, and then the deviation of each.
    pub fn to_values(&self) -> Vec<f64> {
        let Self { template, vowels, distribution, .. } = self;
        let mut values = vec![template.len() as f64, vowels.len() as f64];
        for State { mean, precision, log_determinant } in
            once(&template.background).chain(&template.states)
        {
            values.extend(
                mean.iter()
                    .chain(precision)
                    .chain([log_determinant])
                    .map(|&value| f64::from(value)),
            );
        }
        values.extend(vowels.iter().flat_map(|states| [states.start as f64, states.end as f64]));
        values.extend(distribution.medians.iter().chain(&distribution.deviations));
        values
    }

    /// Deserialises the output of [`to_values`](Self::to_values) for a phrase trained with
    /// `settings`. Returns `None` if `values` is malformed.
    pub fn from_values(values: &[f64], settings: &Vowels) -> Option<Self> {
        let (&[states, vowels], remaining_values) = values.split_first_chunk()?;
        let (densities, remaining_values) = remaining_values
            .split_at_checked(((states + 1.0) * VALUES_PER_STATE as f64) as usize)?;
        let (vowels, distribution) = remaining_values.split_at_checked((2.0 * vowels) as usize)?;

        let mut densities = densities.as_chunks::<VALUES_PER_STATE>().0.iter().map(|row| State {
            mean: from_fn(|feature| row[feature] as f32),
            precision: from_fn(|feature| row[FEATURE_COUNT + feature] as f32),
            log_determinant: row[2 * FEATURE_COUNT] as f32,
        });
        let template = Template { background: densities.next()?, states: densities.collect() };
        let vowels = vowels.as_chunks().0.iter().map(|&[start, end]| start as usize..end as usize);
        let vowels: Vec<_> = vowels.collect();
        let (medians, deviations) =
            distribution.split_at_checked(settings.dimension(vowels.len()))?;

        let is_valid = !vowels.is_empty()
            && vowels.iter().all(|states| !states.is_empty() && states.end <= template.len())
            && deviations.len() == medians.len()
            && deviations.iter().all(|&deviation| deviation >= 0.0)
            && values.iter().all(|value| value.abs() < 1e9);
        let distribution =
            FormantDistribution { medians: medians.into(), deviations: deviations.into() };
        is_valid.then(|| Self { settings: settings.clone(), template, vowels, distribution })
    }
}

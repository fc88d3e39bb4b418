//! Fakotakis, Dermatas and Kokkinakis's simulated database of formant vectors.

use rand::RngExt;
use rand_distr::StandardNormal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::recording::Recording;
use crate::utterance::Utterance;
use crate::validation::check_generated_size;

/// F1–F3 of six vowels, in Hz. The paper does not give its own, and since every deviation is a
/// fraction of the mean, the values change no error rate.
const BASE_FORMANTS: [[f64; 3]; 6] = [
    [300.0, 2300.0, 3000.0],
    [550.0, 1850.0, 2500.0],
    [750.0, 1100.0, 2450.0],
    [550.0, 850.0, 2400.0],
    [300.0, 900.0, 2250.0],
    [500.0, 1500.0, 2500.0],
];

/// Simulated formant vectors, normally distributed around a mean that drifts for each speaker. Its
/// settings are deserialised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Simulation {
    /// How many speakers there are.
    speakers: usize,
    /// The length of a vector, from 1 to 1000.
    parameters: usize,
    /// How many vectors each speaker gives, for enrollment and tests together.
    patterns: usize,
    /// A speaker's first means lie within this fraction of the base vector.
    between_speakers: f64,
    /// The standard deviation of a parameter, as a fraction of its current mean.
    within_speaker: f64,
    /// How a mean moves from one pattern to the next.
    drift: Drift,
    /// The largest such move, as a fraction of the mean.
    drift_rate: f64,
}

/// The two interpretations of the paper's "shifted randomly within 0.1%".
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Drift {
    /// Each parameter of each speaker draws one rate, and keeps it.
    Steady,
    /// It draws a new rate for every pattern.
    RandomWalk,
}

impl Default for Simulation {
    fn default() -> Self {
        Self {
            speakers: 15,
            parameters: 18,
            patterns: 712,
            between_speakers: 0.3,
            within_speaker: 0.1,
            drift: Drift::Steady,
            drift_rate: 0.001,
        }
    }
}

impl Simulation {
    /// Checks that every setting is in range.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`].
    pub fn check(&self) -> Result<(), Error> {
        check_generated_size(self.speakers, self.patterns)?;
        Error::check_setting(
            (1..=1000).contains(&self.parameters),
            "parameters",
            "must be from 1 to 1000",
        )?;
        for (name, fraction) in [
            ("between_speakers", self.between_speakers),
            ("within_speaker", self.within_speaker),
            ("drift_rate", self.drift_rate),
        ] {
            Error::check_setting(
                (0.0..1.0).contains(&fraction),
                name,
                "must be at least 0 and below 1",
            )?;
        }
        Ok(())
    }

    /// The utterances, by speaker. `create_rng` gives the generator for a speaker's name, so that
    /// one speaker's utterances need not depend on the number of others.
    pub fn generate<R: RngExt>(&self, create_rng: impl Fn(&str) -> R) -> Vec<Utterance> {
        let generate_speaker = |number: usize| {
            let speaker = format!("speaker{number:02}");
            let patterns = self.generate_patterns(&mut create_rng(&speaker));
            (1..).zip(patterns).map(move |(number, pattern)| {
                let id = format!("{speaker}-{number:03}");
                Utterance::from_recording(
                    Recording::from_vector(id, pattern, String::new()),
                    &speaker,
                )
            })
        };
        (1..=self.speakers).flat_map(generate_speaker).collect()
    }

    /// One speaker's vectors, in time order.
    fn generate_patterns(&self, random: &mut impl RngExt) -> Vec<Vec<f64>> {
        let mut patterns = vec![Vec::with_capacity(self.parameters); self.patterns];
        for base in BASE_FORMANTS.as_flattened().iter().cycle().take(self.parameters) {
            let mut mean = base * (1.0 + self.between_speakers * random.random_range(-1.0..=1.0));
            let steady_drift = random.random_range(-1.0..=1.0);
            for pattern in &mut patterns {
                let deviation: f64 = random.sample(StandardNormal);
                pattern.push(mean * (1.0 + self.within_speaker * deviation));
                let step = match self.drift {
                    Drift::Steady => steady_drift,
                    Drift::RandomWalk => random.random_range(-1.0..=1.0),
                };
                mean *= 1.0 + self.drift_rate * step;
            }
        }
        patterns
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Each parameter's last value over its first, without scatter.
    fn measure_drift(drift: Drift) -> Vec<f64> {
        let simulation =
            Simulation { parameters: 500, within_speaker: 0.0, drift, ..Simulation::default() };
        let patterns = simulation.generate_patterns(&mut ChaCha8Rng::seed_from_u64(0));
        patterns[711].iter().zip(&patterns[0]).map(|(last, first)| (last / first).ln()).collect()
    }

    fn compute_rms(values: &[f64]) -> f64 {
        (values.iter().map(|x| x * x).sum::<f64>() / values.len() as f64).sqrt()
    }

    #[test]
    fn drift_is_linear_if_steady_and_square_root_if_random_walk() {
        // A uniform step has an RMS of 1/√3 of its limit. 500 draws give an RMS to about 3%.
        let step = 0.001 / 3f64.sqrt();
        let steady_rms = compute_rms(&measure_drift(Drift::Steady));
        approx::assert_relative_eq!(steady_rms, 711.0 * step, max_relative = 0.1);
        let walk = compute_rms(&measure_drift(Drift::RandomWalk));
        approx::assert_relative_eq!(walk, 711f64.sqrt() * step, max_relative = 0.1);
    }

    #[test]
    fn patterns_have_relative_deviation_of_one_tenth() {
        let stationary_simulation =
            Simulation { between_speakers: 0.0, drift_rate: 0.0, ..Simulation::default() };
        let patterns = stationary_simulation.generate_patterns(&mut ChaCha8Rng::seed_from_u64(0));
        let compute_deviations = |pattern: &Vec<f64>| -> Vec<f64> {
            pattern
                .iter()
                .zip(BASE_FORMANTS.as_flattened())
                .map(|(x, base)| x / base - 1.0)
                .collect()
        };
        let deviations: Vec<f64> = patterns.iter().flat_map(compute_deviations).collect();
        // 12,816 draws give a standard deviation to about 0.6%.
        approx::assert_relative_eq!(compute_rms(&deviations), 0.1, max_relative = 0.02);
    }
}

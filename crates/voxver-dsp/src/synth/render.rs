//! Renders a trajectory to samples: glottal pulses and noise, filtered by the vocal tract.

use std::f64::consts::TAU;

use rand::RngExt;

use super::math::Generator;
use super::parameters::{TYPICAL_SPACING, VoiceParameters};
use super::tract::{FORMANT_COUNT, Resonators, compute_amplitudes};
use super::trajectory::{Articulation, Trajectory};

/// The interval at which the articulation is sampled from the trajectory.
const UPDATE_INTERVAL_SECONDS: f64 = 0.005;

/// The bandwidth of fricative noise, in Hz.
const FRICATION_BANDWIDTH: f64 = 1500.0;

/// The maximum magnitude of a sample.
const PEAK_AMPLITUDE: f32 = 0.5;

/// Renders the first `seconds` of `trajectory` over white noise, whose `noise_amplitude` is
/// relative to the voicing of a vowel.
pub(super) fn render(
    parameters: &VoiceParameters,
    trajectory: &Trajectory,
    noise_amplitude: f64,
    seconds: f64,
    sample_rate: u32,
    rng: &mut Generator,
) -> Vec<f32> {
    let rate = f64::from(sample_rate);
    let mut samples = vec![0.0; (seconds * rate).round() as usize];
    let block_length = (UPDATE_INTERVAL_SECONDS * rate).ceil().max(1.0) as usize;
    let mut glottis = Glottis::new(parameters, rate);
    let mut tract = Resonators::<FORMANT_COUNT>::new(rate);
    let mut constriction = Resonators::<1>::new(rate);
    let [mut aspiration, mut frication, mut background_noise] =
        [(); 3].map(|()| vec![0.0; block_length]);

    for (index, block) in samples.chunks_mut(block_length).enumerate() {
        let articulation = trajectory.interpolate_at((index * block_length) as f64 / rate);

        // A minimum of aspiration noise prevents subnormal numbers in the filters.
        fill_white_noise(
            rng,
            (parameters.breathiness * articulation.voicing).max(1e-6),
            rate,
            &mut aspiration,
        );
        glottis.generate_excitation(&articulation, &aspiration, block);
        let formants = parameters.formants(articulation.formants);
        let amplitudes = compute_amplitudes(formants, parameters.scale * TYPICAL_SPACING);
        tract.set_resonances(formants, parameters.bandwidths, amplitudes);
        tract.filter(block);

        if articulation.frication > 0.0 {
            fill_white_noise(rng, articulation.frication, rate, &mut frication);
            constriction.set_resonances(
                [articulation.frication_hz * parameters.scale],
                [FRICATION_BANDWIDTH],
                [TAU * FRICATION_BANDWIDTH],
            );
            constriction.filter(&mut frication);
            add_signal(block, &frication);
        }
        fill_white_noise(rng, noise_amplitude, rate, &mut background_noise);
        add_signal(block, &background_noise);
    }

    let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| peak.max(sample.abs()));
    samples.iter_mut().for_each(|sample| *sample = *sample / peak * PEAK_AMPLITUDE);
    samples
}

/// The source of voiced sound: the derivative of the airflow, which is what the lips radiate.
struct Glottis {
    sample_rate: f64,
    open_quotient: f32,
    /// The pole of the low-pass filter that gives the voice its tilt.
    tilt: f32,
    /// The fraction of the pitch period that has passed.
    phase: f32,
    output: f32,
}

impl Glottis {
    fn new(parameters: &VoiceParameters, sample_rate: f64) -> Self {
        let open_quotient = parameters.open_quotient as f32;
        let tilt = (-TAU * parameters.tilt / sample_rate).exp() as f32;
        Self { sample_rate, open_quotient, tilt, phase: 0.0, output: 0.0 }
    }

    fn generate_excitation(
        &mut self,
        articulation: &Articulation,
        aspiration: &[f32],
        block: &mut [f32],
    ) {
        let step = (articulation.pitch / self.sample_rate) as f32;
        // While the glottis is open, the flow follows t² − t³ from t = 0 to 1.
        let compute_flow = |phase: f32| {
            let t = (phase / self.open_quotient).min(1.0);
            t * t * (1.0 - t)
        };
        // A difference of flows aliases far less than samples of the derivative, which jumps.
        let gain = articulation.voicing as f32 * self.open_quotient / step;
        let mut previous_flow = compute_flow(self.phase);
        for (sample, aspiration) in block.iter_mut().zip(aspiration) {
            self.phase += step;
            if self.phase >= 1.0 {
                self.phase = self.phase.fract();
            }
            let current_flow = compute_flow(self.phase);
            let source = gain * (current_flow - previous_flow) + aspiration;
            self.output = self.tilt * self.output + (1.0 - self.tilt) * source;
            (*sample, previous_flow) = (self.output, current_flow);
        }
    }
}

/// Uniform noise. It spans ±`amplitude` at 16 kHz, and has the same power per Hz at other rates.
fn fill_white_noise(rng: &mut Generator, amplitude: f64, sample_rate: f64, noise: &mut [f32]) {
    let scale = (amplitude * (sample_rate / 16_000.0).sqrt()) as f32 / 2f32.powi(31);
    noise.fill_with(|| rng.random::<i32>() as f32 * scale);
}

fn add_signal(block: &mut [f32], signal: &[f32]) {
    block.iter_mut().zip(signal).for_each(|(sample, signal)| *sample += signal);
}

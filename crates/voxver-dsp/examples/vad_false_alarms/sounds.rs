//! Seeded sounds that are not speech.

use std::f32::consts::TAU;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const SAMPLE_RATE: f32 = 16_000.0;
const SOUND_SECONDS: f32 = 4.0;

type SoundGenerator = fn(&mut Mixer);

pub(crate) const SOUNDS: [(&str, SoundGenerator); 13] = [
    ("noise", add_noise),
    ("gusts", add_noise_bursts),
    ("drums", add_drums),
    ("hum", add_hum),
    ("beeps", add_beeps),
    ("keypad", add_dtmf),
    ("siren", add_siren),
    ("guitar", add_guitar),
    ("piano", add_piano),
    ("bells", add_bells),
    ("organ", add_organ),
    ("strings", add_strings),
    ("wind", add_wind_instrument),
];

/// Four seconds at 16 kHz.
pub(crate) fn render_sound(generator: SoundGenerator, seed: u64) -> Vec<f32> {
    let samples = vec![0.0; (SOUND_SECONDS * SAMPLE_RATE) as usize];
    let mut mixer = Mixer { samples, rng: ChaCha8Rng::seed_from_u64(seed) };
    generator(&mut mixer);
    mixer.samples
}

pub(crate) struct Mixer {
    samples: Vec<f32>,
    rng: ChaCha8Rng,
}

/// A start and a duration, in seconds.
type Span = (f32, f32);

impl Mixer {
    /// Samples from a log-uniform distribution.
    fn sample_log_uniform(&mut self, low: f32, high: f32) -> f32 {
        low * (high / low).powf(self.rng.random())
    }

    /// Samples note spans with the given duty cycle.
    fn sample_rhythm(&mut self, duty_cycle: f32) -> Vec<Span> {
        let (beat_seconds, mut start, mut spans) =
            (self.sample_log_uniform(0.12, 0.5), 0.2, Vec::new());
        while start < SOUND_SECONDS {
            let length = beat_seconds * self.rng.random_range(1..3) as f32;
            spans.push((start, length * duty_cycle));
            start += length;
        }
        spans
    }

    /// A rhythm with a pitch for each span, within an octave above one from `low` to `high`.
    fn sample_melody(&mut self, duty_cycle: f32, low: f32, high: f32) -> Vec<(Span, f32)> {
        let (key, rhythm) = (self.sample_log_uniform(low, high), self.sample_rhythm(duty_cycle));
        let mut pitch = || key * (self.rng.random_range(0..=12) as f32 / 12.0).exp2();
        rhythm.into_iter().map(|span| (span, pitch())).collect()
    }

    /// Adds `wave` of the time from the span's start, with a fade of 5 ms at each end.
    fn add(&mut self, (start, length): Span, mut wave: impl FnMut(f32) -> f32) {
        let samples = self.samples.iter_mut().skip((start * SAMPLE_RATE) as usize);
        for (n, sample) in samples.take((length * SAMPLE_RATE) as usize).enumerate() {
            let time = n as f32 / SAMPLE_RATE;
            *sample += 0.1 * (time.min(length - time) / 0.005).min(1.0) * wave(time);
        }
    }

    /// Adds a sinusoid, whose frequency and amplitude at each time are `partial`.
    fn add_sinusoid(&mut self, span: Span, partial: impl Fn(f32) -> (f32, f32)) {
        let mut phase: f32 = self.rng.random();
        self.add(span, |time| {
            let (frequency_hz, amplitude) = partial(time);
            phase = (phase + frequency_hz / SAMPLE_RATE).fract();
            if frequency_hz < SAMPLE_RATE / 2.0 { amplitude * (TAU * phase).sin() } else { 0.0 }
        });
    }

    /// Adds sixteen partials, given by their number and the time.
    fn add_harmonics(&mut self, span: Span, partial: impl Fn(f32, f32) -> (f32, f32)) {
        (1..=16u8)
            .for_each(|harmonic| self.add_sinusoid(span, |time| partial(harmonic.into(), time)));
    }

    /// Adds noise through one resonance.
    fn add_resonant_noise(
        &mut self,
        span: Span,
        frequency_hz: f32,
        bandwidth: f32,
        envelope: impl Fn(f32) -> f32,
    ) {
        let mut rng = ChaCha8Rng::from_rng(&mut self.rng);
        let (radius, cosine) = (
            (-TAU * bandwidth / 2.0 / SAMPLE_RATE).exp(),
            (TAU * frequency_hz / SAMPLE_RATE).cos(),
        );
        let (mut previous, mut second_previous) = (0.0, 0.0);
        self.add(span, |time| {
            let feedback = 2.0 * radius * cosine * previous - radius * radius * second_previous;
            (second_previous, previous) =
                (previous, feedback + (1.0 - radius) * rng.random_range(-1.0..1.0));
            previous * envelope(time)
        });
    }
}

fn add_noise(mixer: &mut Mixer) {
    let (frequency_hz, bandwidth) =
        (mixer.sample_log_uniform(50.0, 4000.0), mixer.sample_log_uniform(100.0, 8000.0));
    mixer.add_resonant_noise((0.0, SOUND_SECONDS), frequency_hz, bandwidth, |_| 1.0);
}

/// Noise with the rhythm and the resonances of syllables.
fn add_noise_bursts(mixer: &mut Mixer) {
    for span in mixer.sample_rhythm(0.8) {
        let (frequency_hz, bandwidth) =
            (mixer.sample_log_uniform(200.0, 2500.0), mixer.sample_log_uniform(100.0, 1000.0));
        mixer.add_resonant_noise(span, frequency_hz, bandwidth, |time| {
            (TAU * time / span.1 / 2.0).sin()
        });
    }
}

fn add_drums(mixer: &mut Mixer) {
    for (span, frequency_hz) in mixer.sample_melody(1.0, 60.0, 200.0) {
        let decay = mixer.sample_log_uniform(8.0, 60.0);
        mixer.add_sinusoid(span, |time| {
            (frequency_hz * (1.0 + (-30.0 * time).exp()), (-decay * time).exp())
        });
        mixer.add_resonant_noise(span, 3000.0, 4000.0, |time| (-2.0 * decay * time).exp());
    }
}

/// Mains hum or buzz, which is switched on partway.
fn add_hum(mixer: &mut Mixer) {
    let mains_hz = [50.0, 60.0, 100.0, 120.0][mixer.rng.random_range(0..4)];
    let (start, slope) = (mixer.sample_log_uniform(0.01, 2.0), mixer.sample_log_uniform(0.3, 2.0));
    mixer.add_harmonics((start, SOUND_SECONDS), |harmonic, _| {
        (mains_hz * harmonic, harmonic.powf(-slope))
    });
}

/// Sine or square waves.
fn add_beeps(mixer: &mut Mixer) {
    let overtone_gain = f32::from(mixer.rng.random::<bool>());
    for (span, frequency_hz) in mixer.sample_melody(0.5, 100.0, 1500.0) {
        let compute_square_amplitude = |harmonic: f32| harmonic % 2.0 / harmonic * overtone_gain;
        mixer.add_harmonics(span, |harmonic, _| {
            (
                frequency_hz * harmonic,
                if harmonic > 1.0 { compute_square_amplitude(harmonic) } else { 1.0 },
            )
        });
    }
}

fn add_dtmf(mixer: &mut Mixer) {
    for span in mixer.sample_rhythm(0.6) {
        for group in [[697.0, 770.0, 852.0, 941.0], [1209.0, 1336.0, 1477.0, 1633.0]] {
            let frequency_hz = group[mixer.rng.random_range(0..4)];
            mixer.add_sinusoid(span, |_| (frequency_hz, 1.0));
        }
    }
}

/// A wail or a yelp, from nearly pure to a sawtooth, which passes by.
fn add_siren(mixer: &mut Mixer) {
    let (centre, sweeps) =
        (mixer.sample_log_uniform(200.0, 1100.0), mixer.sample_log_uniform(0.2, 4.0));
    let (slope, modulation_hz) =
        (mixer.sample_log_uniform(1.0, 5.0), mixer.sample_log_uniform(0.1, 4.0));
    mixer.add_harmonics((0.0, SOUND_SECONDS), |harmonic, time| {
        let frequency_hz = centre * (1.0 + 0.35 * (TAU * sweeps * time).sin());
        (frequency_hz * harmonic, harmonic.powf(-slope) / (modulation_hz * (time - 2.0)).hypot(1.0))
    });
}

/// Plucked notes or strummed chords, whose high partials die first.
fn add_guitar(mixer: &mut Mixer) {
    let (string_count, duty_cycle) =
        (mixer.rng.random_range(1..=4), mixer.sample_log_uniform(1.0, 3.0));
    for ((start, length), root) in mixer.sample_melody(duty_cycle, 80.0, 250.0) {
        let (pluck_position, decay) =
            (mixer.sample_log_uniform(0.08, 0.3), mixer.sample_log_uniform(1.0, 6.0));
        for (ratio, delay) in
            [(1.0, 0.0), (1.498, 0.02), (2.0, 0.04), (2.52, 0.06)][..string_count].iter()
        {
            mixer.add_harmonics((start + delay, length), |harmonic, time| {
                let pluck_gain = (TAU * pluck_position * harmonic / 2.0).sin() / harmonic;
                (
                    root * ratio * harmonic,
                    pluck_gain * (-decay * time * (1.0 + harmonic / 2.0)).exp(),
                )
            });
        }
    }
}

/// Two hands, on stiff strings in pairs that beat.
fn add_piano(mixer: &mut Mixer) {
    let melodies = [mixer.sample_melody(1.2, 60.0, 130.0), mixer.sample_melody(1.2, 200.0, 400.0)];
    for (span, pitch) in melodies.concat() {
        let velocity = mixer.sample_log_uniform(0.3, 1.0);
        mixer.add_harmonics(span, |harmonic, time| {
            let frequency_hz = pitch * harmonic * (1.0 + 2e-4 * harmonic * harmonic);
            let beat_gain = (TAU * 4e-4 * frequency_hz * time).cos();
            (
                frequency_hz,
                velocity * beat_gain * (-time * (2.0 + frequency_hz / 400.0)).exp() / harmonic,
            )
        });
    }
}

fn add_bells(mixer: &mut Mixer) {
    for (span, pitch) in mixer.sample_melody(3.0, 200.0, 800.0) {
        for ratio in [0.5, 1.0, 1.19, 1.5, 2.0, 2.74, 3.0, 4.07] {
            mixer.add_sinusoid(span, |time| (pitch * ratio, (-3.0 * ratio * time).exp()));
        }
    }
}

fn add_organ(mixer: &mut Mixer) {
    let (duty_cycle, pipe_count) =
        (mixer.sample_log_uniform(0.6, 1.0), mixer.rng.random_range(1..=3));
    for (span, root) in mixer.sample_melody(duty_cycle, 80.0, 300.0) {
        for ratio in &[1.0, 1.26, 1.498][..pipe_count] {
            mixer.add_harmonics(span, |harmonic, _| (root * ratio * harmonic, 1.0 / harmonic));
        }
    }
}

/// A bowed string with vibrato, heard through the resonances of its body.
fn add_strings(mixer: &mut Mixer) {
    let (depth, modulation_hz) =
        (mixer.sample_log_uniform(0.004, 0.025), mixer.sample_log_uniform(5.0, 7.0));
    let (duty_cycle, spacing) =
        (mixer.sample_log_uniform(0.7, 1.0), mixer.sample_log_uniform(200.0, 900.0));
    for (span, pitch) in mixer.sample_melody(duty_cycle, 70.0, 400.0) {
        mixer.add_harmonics(span, |harmonic, time| {
            let frequency_hz =
                pitch * harmonic * (1.0 + depth * (TAU * modulation_hz * time).sin());
            let body_gain = 1.0 + 0.7 * (TAU * frequency_hz / spacing).sin();
            (frequency_hz, body_gain * (time / 0.06).min(1.0) / harmonic)
        });
    }
}

/// A flute or a horn: each note is scooped up to, and brightens as it swells.
fn add_wind_instrument(mixer: &mut Mixer) {
    let (onset_detuning, rolloff) =
        (mixer.sample_log_uniform(0.005, 0.04), mixer.sample_log_uniform(0.15, 1.5));
    for (span, pitch) in mixer.sample_melody(0.8, 100.0, 500.0) {
        let envelope = |time: f32| (time.min(span.1 - time) / 0.04).clamp(0.1, 1.0);
        mixer.add_harmonics(span, |harmonic, time| {
            let frequency_hz = pitch * harmonic * (1.0 - onset_detuning * (-25.0 * time).exp());
            (frequency_hz, envelope(time) * (-rolloff * (harmonic - 1.0) / envelope(time)).exp())
        });
        mixer.add_resonant_noise(span, 2000.0, 3000.0, |time| 0.05 * envelope(time));
    }
}

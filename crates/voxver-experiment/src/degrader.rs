//! Applying one side's condition to its audio.

use std::path::PathBuf;

use blake3::{Hash, Hasher};
use voxver::audio::Audio;
use voxver::dsp::augment::{self, Degradation};
use voxver_corpus::{Content, ReadOptions, Utterance, require_files};

use crate::cache;
use crate::config::conditions::{Codec, Condition, Conditions};
use crate::error::Error;

/// The sample rate of the GSM codec, in Hz.
const GSM_RATE: u32 = 8000;

/// The conditions of both sides. The default changes nothing.
#[derive(Debug, Default)]
pub(crate) struct Degraders {
    pub(crate) enroll: Degrader,
    pub(crate) test: Degrader,
}

/// A condition, with the lists of its recorded sounds.
#[derive(Debug, Default)]
pub(crate) struct Degrader {
    condition: Condition,
    noises: Vec<Utterance>,
    impulse_responses: Vec<Utterance>,
}

impl Degraders {
    pub(crate) fn load(Conditions { enroll, test }: &Conditions) -> Result<Self, Error> {
        Ok(Self { enroll: Degrader::load(enroll)?, test: Degrader::load(test)? })
    }
}

impl Degrader {
    fn load(condition: &Condition) -> Result<Self, Error> {
        let list_sounds = |path: &Option<PathBuf>| {
            let read = |path: &PathBuf| ReadOptions::default().read(path, Content::Audio);
            let sounds = path.as_ref().map_or(Ok(Vec::new()), read)?;
            require_files(&sounds).map(|()| sounds)
        };
        let (noises, impulse_responses) =
            (list_sounds(&condition.noises)?, list_sounds(&condition.impulse_responses)?);
        Ok(Self { condition: condition.clone(), noises, impulse_responses })
    }

    /// A hash of its settings and of its sounds' contents.
    pub(crate) fn compute_digest(&self) -> Hash {
        let mut hasher = cache::hash_settings(&self.condition);
        self.noises
            .iter()
            .chain(&self.impulse_responses)
            .for_each(|sound| sound.hash_into(&mut hasher));
        hasher.finalize()
    }

    /// Every draw is seeded by the utterance's content, so every system gets the same audio.
    pub(crate) fn apply(&self, audio: Audio, utterance: &Utterance) -> Result<Audio, Error> {
        if self.condition == Condition::default() {
            return Ok(audio);
        }
        let (mut hasher, mut seeds) = (Hasher::new(), [[0; 8]; 3]);
        utterance.hash_into(&mut hasher);
        hasher.finalize_xof().fill(seeds.as_flattened_mut());
        let [seed, response_seed, noise_seed] = seeds.map(u64::from_le_bytes);
        let draw_sound = |sounds: &[Utterance], seed: u64| -> Result<Option<Audio>, Error> {
            let Some(index) = seed.checked_rem(sounds.len() as u64) else { return Ok(None) };
            let sound = sounds[index as usize].read_audio(audio.sample_rate())?;
            Ok(Some(sound.resampled(audio.sample_rate()).map_err(voxver::Error::from)?))
        };
        let response = draw_sound(&self.impulse_responses, response_seed)?;
        Ok(self.degrade(&audio, response, draw_sound(&self.noises, noise_seed)?, seed)?)
    }

    fn degrade(
        &self,
        audio: &Audio,
        response: Option<Audio>,
        noise: Option<Audio>,
        seed: u64,
    ) -> Result<Audio, voxver::Error> {
        let Condition { seconds, ref add, codec, .. } = self.condition;
        let (rate, full_len) = (audio.sample_rate(), audio.samples().len());
        let len =
            seconds.map_or(full_len, |seconds| full_len.min((seconds * f64::from(rate)) as usize));
        let mut samples = audio.samples()[(full_len - len) / 2..][..len].to_vec();

        if let Some(response) = response {
            augment::apply_impulse_response(&mut samples, response.samples())?;
        }
        let mut remaining = add.clone();
        if let Some((noise, snr_db)) = noise.zip(add.snr_db) {
            // The noise is not in the room's reverberation, and it does pass the channel.
            let (equaliser_db, telephone) = (0.0, false);
            Degradation { snr_db: None, equaliser_db, telephone, ..*add }.apply(
                &mut samples,
                rate,
                seed,
            )?;
            augment::add_recorded_noise(&mut samples, rate, snr_db, noise.samples())?;
            (remaining.snr_db, remaining.reverberation_seconds) = (None, 0.0);
        }
        remaining.apply(&mut samples, rate, seed)?;
        let audio = Audio::new(samples, rate)?;
        let Some(Codec::Gsm) = codec else { return Ok(audio) };
        let mut samples = audio.resampled(GSM_RATE)?.into_samples();
        augment::transcode_gsm(&mut samples)?;
        Ok(Audio::new(samples, GSM_RATE)?)
    }
}

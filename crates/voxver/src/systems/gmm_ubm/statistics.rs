//! Baum-Welch statistics: all that is kept of some speech.

use std::collections::BTreeMap;
use std::iter::zip;

use ndarray::{Array1, Array2};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::band::Band;
use crate::audio::Audio;
use crate::dsp;
use crate::error::Error;
use crate::gmm::{CentredStatistics, Mixture};
use crate::parallel::try_par_map;
use crate::systems::screening::SpeechSum;

/// A front end, and the UBM of its frames.
#[derive(Clone, Debug)]
pub(super) struct Stream {
    pub(super) front_end: dsp::FrontEnd,
    pub(super) ubm: Mixture,
}

/// The frames that a front end makes of audio at any rate.
pub(super) fn compute_frames(
    front_end: &dsp::FrontEnd,
    audio: &Audio,
) -> Result<Array2<f32>, Error> {
    if audio.sample_rate() == front_end.sample_rate {
        return Ok(front_end.features(audio.samples())?);
    }
    Ok(front_end.features(audio.clone().resampled(front_end.sample_rate)?.samples())?)
}

/// The statistics of some speech in one band.
#[derive(Clone, Debug)]
pub(crate) struct BaumWelchStatistics {
    /// One for each of the band's streams.
    pub(crate) streams: Vec<CentredStatistics>,
    pub(crate) speech_seconds: f64,
}

impl BaumWelchStatistics {
    /// `None` if the VAD of any stream finds no speech.
    pub(super) fn extract(
        audio: &Audio,
        band: Band,
        streams: &[Stream],
    ) -> Result<Option<Self>, Error> {
        let audio = band.filter_audio(audio)?;
        let results = try_par_map(streams, |Stream { front_end, ubm }| {
            let frames = compute_frames(front_end, &audio)?;
            let seconds = frames.nrows() as f64 * front_end.step_ms / 1000.0;
            Ok::<_, Error>((ubm.centred_statistics(&[frames.view()])?, seconds))
        })?;
        let (streams, seconds): (_, Vec<f64>) = results.into_iter().unzip();
        let speech_seconds = seconds.into_iter().fold(f64::INFINITY, f64::min);
        Ok((speech_seconds > 0.0).then_some(Self { streams, speech_seconds }))
    }

    /// `None` if there are no `parts`.
    pub(super) fn sum<'a>(
        parts: impl IntoIterator<Item = &'a Self>,
    ) -> Result<Option<Self>, Error> {
        let mut parts = parts.into_iter();
        let Some(mut total) = parts.next().cloned() else { return Ok(None) };
        parts.try_for_each(|part| total.add(part))?;
        Ok(Some(total))
    }

    fn add(&mut self, other: &Self) -> Result<(), Error> {
        zip(&mut self.streams, &other.streams).try_for_each(|(sum, stream)| sum.add(stream))?;
        self.speech_seconds += other.speech_seconds;
        Ok(())
    }

    /// The statistics, scaled down to the weight of at most `max_seconds` of speech.
    pub(super) fn limit_weight(&self, max_seconds: f64) -> Result<Self, Error> {
        let speech_seconds = self.speech_seconds.min(max_seconds);
        let weight = (speech_seconds / self.speech_seconds) as f32;
        let scale_stream = |stream: &CentredStatistics| {
            CentredStatistics::new(&stream.occupancies() * weight, &stream.first_order() * weight)
        };
        let streams = self.streams.iter().map(scale_stream).collect::<Result<_, _>>()?;
        Ok(Self { streams, speech_seconds })
    }

    /// Checks values that were read from a file.
    pub(crate) fn from_parts(
        speech_seconds: f64,
        streams: Vec<(Array1<f32>, Array2<f32>)>,
    ) -> Result<Self, String> {
        if !(speech_seconds > 0.0 && speech_seconds.is_finite()) {
            return Err(format!("the speech duration is {speech_seconds} s"));
        }
        let streams =
            streams.into_iter().map(|(zeroth, first)| CentredStatistics::new(zeroth, first));
        let streams = streams.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(Self { streams, speech_seconds })
    }
}

/// As the seconds, and each stream's zeroth- and first-order statistics.
impl Serialize for BaumWelchStatistics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let streams =
            self.streams.iter().map(|stream| (stream.occupancies(), stream.first_order()));
        (self.speech_seconds, streams.collect::<Vec<_>>()).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for BaumWelchStatistics {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (speech_seconds, streams) = Deserialize::deserialize(deserializer)?;
        Self::from_parts(speech_seconds, streams).map_err(de::Error::custom)
    }
}

/// The statistics of some recordings, in each band where they have speech.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BandStatistics(pub(crate) BTreeMap<Band, BaumWelchStatistics>);

impl SpeechSum for BandStatistics {
    fn add(&mut self, other: &Self) -> Result<(), Error> {
        for (&band, statistics) in &other.0 {
            match self.0.get_mut(&band) {
                Some(total) => total.add(statistics)?,
                None => _ = self.0.insert(band, statistics.clone()),
            }
        }
        Ok(())
    }

    /// In the band that has the most.
    fn speech_seconds(&self) -> f64 {
        self.0.values().map(|statistics| statistics.speech_seconds).fold(0.0, f64::max)
    }
}

//! From audio to Baum-Welch statistics.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::band::{Band, BandwidthClass};
use super::model::Model;
use super::statistics::{BandStatistics, BaumWelchStatistics};
use crate::audio::Audio;
use crate::audio_input::AudioInput;
use crate::error::Error;
use crate::parallel::try_par_map;
use crate::pipeline::{ExtractionMode, Extractor};
use crate::quality::Quality;
use crate::systems::screening::SpeechSum;

/// A recording's statistics in each band that it occupies. With [`ExtractionMode::Probe`], only
/// the widest band is complete.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RecordingStatistics {
    pub(super) bands: BandStatistics,
    pub(super) bandwidth: BandwidthClass,
    pub(super) quality: Option<Quality>,
}

pub(crate) struct StatisticsExtractor {
    pub(super) model: Arc<Model>,
}

#[derive(Default)]
struct Accumulator {
    bands: BandStatistics,
    seconds_by_class: BTreeMap<BandwidthClass, f64>,
    quality: Option<Quality>,
}

impl Extractor for StatisticsExtractor {
    type Extraction = Arc<RecordingStatistics>;

    /// Each segment has its own VAD and CMVN, as separate files would. The bandwidth class is the
    /// median of the segments', weighted by their speech.
    fn extract(
        &self,
        audio: AudioInput<'_>,
        mode: ExtractionMode,
    ) -> Result<Self::Extraction, Error> {
        let Accumulator { mut bands, seconds_by_class, quality } =
            audio.fold_segments(|total: &mut Accumulator, segment| {
                self.add_segment(total, segment, mode)
            })?;
        let has_wideband_segment =
            seconds_by_class.keys().any(|class| class.widest_band() == Band::Wide);
        let mut remaining_seconds = seconds_by_class.values().sum::<f64>() / 2.0;
        let median = seconds_by_class.into_iter().find(|(_, seconds)| {
            remaining_seconds -= seconds;
            remaining_seconds <= 0.0
        });
        let (bandwidth, _) = median.expect("there is at least one segment");
        if mode == ExtractionMode::Probe
            && has_wideband_segment
            && bandwidth == BandwidthClass::Narrow
        {
            // The telephone band lacks those segments.
            return self.extract(audio, ExtractionMode::Complete);
        }
        bands.0.retain(|&band, _| band <= bandwidth.widest_band());
        Ok(RecordingStatistics { bands, bandwidth, quality }.into())
    }

    fn measure_speech(&self, extraction: &Self::Extraction) -> f64 {
        extraction.bands.speech_seconds()
    }

    fn measure_quality(&self, extraction: &Self::Extraction) -> Option<Quality> {
        extraction.quality
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.model.to_bytes()
    }
}

impl StatisticsExtractor {
    fn add_segment(
        &self,
        total: &mut Accumulator,
        audio: &Audio,
        mode: ExtractionMode,
    ) -> Result<(), Error> {
        let occupied_band = audio.bandwidth();
        let class = BandwidthClass::from_band(occupied_band);
        let widest_band = class.widest_band().min(self.model.widest_band());
        let is_needed =
            |band| band == widest_band || band < widest_band && mode == ExtractionMode::Complete;
        let bands: Vec<_> = self.model.bands().filter(|&(band, _)| is_needed(band)).collect();
        let entries = try_par_map(bands, |(band, model)| {
            let statistics = BaumWelchStatistics::extract(audio, band, &model.streams)?;
            Ok::<_, Error>(statistics.map(|statistics| (band, statistics)))
        })?;
        let bands = BandStatistics(entries.into_iter().flatten().collect());
        let seconds = bands.0.get(&widest_band).map_or(0.0, |statistics| statistics.speech_seconds);
        *total.seconds_by_class.entry(class).or_default() += seconds;
        total.quality =
            Quality::combine(total.quality, Quality::measure(audio, occupied_band, seconds)?);
        total.bands.add(&bands)
    }
}

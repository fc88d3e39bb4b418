//! What is kept of a recording, and of a speaker: a mean embedding for each band.

use serde::{Deserialize, Serialize};

use super::embedder::SegmentEmbedding;
use crate::backend::Template;
use crate::error::Error;
use crate::quality::Quality;
use crate::systems::screening::SpeechSum;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct BandEmbeddings {
    /// Of the wideband speech.
    pub(super) wideband: Option<Template>,
    /// Of the wideband speech, through simulated telephone channels.
    pub(super) simulated: Option<Template>,
    /// Of the speech that was recorded in narrowband.
    pub(super) narrowband: Option<Template>,
    pub(super) speech_seconds: f64,
    pub(super) quality: Option<Quality>,
}

impl BandEmbeddings {
    /// Of a segment that was recorded in wideband or not, and of its `simulated` copies.
    pub(super) fn from_segment<'a>(
        recorded: &SegmentEmbedding,
        is_wideband: bool,
        simulated: impl IntoIterator<Item = &'a SegmentEmbedding>,
    ) -> Result<Self, Error> {
        let create_template =
            |segment: &SegmentEmbedding| Template::new(segment.values.view(), recorded.seconds);
        let mut embeddings = Self { speech_seconds: recorded.speech_seconds, ..Self::default() };
        let band = if is_wideband { &mut embeddings.wideband } else { &mut embeddings.narrowband };
        *band = Some(create_template(recorded)?);
        for segment in simulated {
            add_template(&mut embeddings.simulated, Some(&create_template(segment)?))?;
        }
        Ok(embeddings)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.wideband.is_none() && self.narrowband.is_none()
    }

    /// The seconds that were embedded in wideband, and in narrowband.
    pub(super) fn measure_bands(&self) -> [f64; 2] {
        [&self.wideband, &self.narrowband].map(|band| band.as_ref().map_or(0.0, Template::weight))
    }

    pub(super) fn is_mostly_narrowband(&self) -> bool {
        let [wideband_seconds, narrowband_seconds] = self.measure_bands();
        narrowband_seconds > wideband_seconds
    }

    /// A guarded update of each band that has been enrolled. A call updates the simulated channels
    /// of a speaker who enrolled in wideband alone, and those of a probe update a caller's template.
    pub(super) fn update(&mut self, probe: &Self) -> Result<(), Error> {
        let (narrowband, simulated) = (probe.narrowband.as_ref(), probe.simulated.as_ref());
        let (lacks_wideband, lacks_narrowband) =
            (self.wideband.is_none(), self.narrowband.is_none());
        for (template, sample) in [
            (&mut self.wideband, probe.wideband.as_ref()),
            (&mut self.simulated, simulated.or(narrowband.filter(|_| lacks_narrowband))),
            (&mut self.narrowband, narrowband.or(simulated.filter(|_| lacks_wideband))),
        ] {
            if let Some((template, sample)) = template.as_mut().zip(sample) {
                template.update(sample.compute_embedding().view())?;
            }
        }
        self.speech_seconds += probe.speech_seconds;
        self.quality = Quality::combine(self.quality, probe.quality);
        Ok(())
    }
}

impl SpeechSum for BandEmbeddings {
    fn add(&mut self, other: &Self) -> Result<(), Error> {
        add_template(&mut self.wideband, other.wideband.as_ref())?;
        add_template(&mut self.simulated, other.simulated.as_ref())?;
        add_template(&mut self.narrowband, other.narrowband.as_ref())?;
        self.speech_seconds += other.speech_seconds;
        self.quality = Quality::combine(self.quality, other.quality);
        Ok(())
    }

    fn speech_seconds(&self) -> f64 {
        self.speech_seconds
    }
}

fn add_template(total: &mut Option<Template>, other: Option<&Template>) -> Result<(), Error> {
    match (total.as_mut(), other) {
        (Some(total), Some(other)) => total.add(other)?,
        (None, other) => *total = other.cloned(),
        (_, None) => {}
    }
    Ok(())
}

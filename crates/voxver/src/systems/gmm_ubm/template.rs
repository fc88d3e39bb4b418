//! What is kept of a speaker.

use std::borrow::Cow;
use std::iter::zip;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::band::Band;
use super::embedding::Embedding;
use super::model::Model;
use super::scoring::Scoring;
use super::statistics::{BandStatistics, BaumWelchStatistics};
use crate::error::Error;
use crate::quality::Quality;
use crate::systems::screening::SpeechSum;

/// With this many times more telephone speech than wideband, a speaker is compared in the
/// telephone band alone.
const MAX_TELEPHONE_RATIO: f64 = 3.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SpeakerTemplate {
    pub(super) enrollment: BandStatistics,
    updates: BandStatistics,
    /// `None` if the template is from store format 1.
    pub(super) quality: Option<Quality>,
    /// By band. They follow from the statistics and the model.
    #[serde(skip)]
    embeddings: [OnceLock<Embedding>; 2],
}

impl SpeakerTemplate {
    pub(crate) fn new(enrollment: BandStatistics, updates: BandStatistics) -> Self {
        Self { enrollment, updates, quality: None, embeddings: Default::default() }
    }

    /// `quality` is of the recordings that were added.
    pub(super) fn with_enrollment(
        &self,
        enrollment: BandStatistics,
        quality: Option<Quality>,
    ) -> Self {
        Self {
            quality: self.combine_quality(quality),
            ..Self::new(enrollment, self.updates.clone())
        }
    }

    /// The updates never outweigh the enrollment: past that point the older ones decay, so that no
    /// sequence of them can replace a speaker.
    pub(super) fn with_update(
        &self,
        recording: &BandStatistics,
        quality: Option<Quality>,
    ) -> Result<Self, Error> {
        let mut updates = BandStatistics::default();
        for (band, statistics) in self.updates.with_added(recording)?.0 {
            if let Some(enrolled) = self.enrollment.0.get(&band) {
                updates.0.insert(band, statistics.limit_weight(enrolled.speech_seconds)?);
            }
        }
        Ok(Self {
            quality: self.combine_quality(quality),
            ..Self::new(self.enrollment.clone(), updates)
        })
    }

    /// It stays unknown if that of the earlier recordings is.
    fn combine_quality(&self, quality: Option<Quality>) -> Option<Quality> {
        Quality::combine(
            self.quality,
            quality.filter(|_| self.quality.is_some() || self.enrollment.0.is_empty()),
        )
    }

    pub(super) fn sum_statistics(&self) -> Result<BandStatistics, Error> {
        self.enrollment.with_added(&self.updates)
    }

    pub(super) fn measure_speech(&self, band: Band) -> f64 {
        self.list_parts(band).map(|statistics| statistics.speech_seconds).sum()
    }

    /// Whether the speaker is compared in `band`, and so is in its index and global model.
    pub(super) fn has_band(&self, band: Band) -> bool {
        let min_seconds =
            if band == Band::Wide { self.measure_speech(Band::Telephone) } else { 0.0 };
        self.measure_speech(band) * MAX_TELEPHONE_RATIO > min_seconds
    }

    /// The widest of the speaker's bands, up to `max_band`.
    pub(super) fn find_band(&self, max_band: Band) -> Option<Band> {
        Band::ALL.into_iter().rev().find(|&band| band <= max_band && self.has_band(band))
    }

    /// `None` unless the speaker has the band, and [`embed_all`](Self::embed_all) has embedded it.
    pub(super) fn embedding(&self, band: Band) -> Option<&Embedding> {
        self.embeddings[band as usize].get()
    }

    /// Computes, in one batch, the missing embeddings of those templates that have `band`.
    pub(super) fn embed_all<'a>(
        templates: impl IntoIterator<Item = &'a Self>,
        band: Band,
        model: &Model,
        scoring: &Scoring,
    ) -> Result<(), Error> {
        let is_missing =
            |template: &&Self| template.embedding(band).is_none() && template.has_band(band);
        let mut incomplete_templates: Vec<&Self> =
            templates.into_iter().filter(is_missing).collect();
        if incomplete_templates.is_empty() {
            return Ok(());
        }
        incomplete_templates.sort_unstable_by_key(|&template| std::ptr::from_ref(template));
        incomplete_templates.dedup_by(|left, right| std::ptr::eq(*left, *right));
        let totals = incomplete_templates.iter().map(|template| template.sum_band(band));
        let totals = totals.collect::<Result<Vec<_>, _>>()?;
        let batch = Vec::from_iter(totals.iter().map(Cow::as_ref));
        for (template, embedding) in
            zip(incomplete_templates, model.get_band(band)?.embed_speakers(&batch, scoring)?)
        {
            template.embeddings[band as usize].get_or_init(|| embedding);
        }
        Ok(())
    }

    fn list_parts(&self, band: Band) -> impl Iterator<Item = &BaumWelchStatistics> {
        [&self.enrollment, &self.updates].into_iter().filter_map(move |part| part.0.get(&band))
    }

    /// The speaker must have `band`.
    fn sum_band(&self, band: Band) -> Result<Cow<'_, BaumWelchStatistics>, Error> {
        Ok(match Vec::from_iter(self.list_parts(band))[..] {
            [only] => Cow::Borrowed(only),
            ref parts => {
                let total = BaumWelchStatistics::sum(parts.iter().copied())?;
                Cow::Owned(total.expect("the speaker has the band"))
            }
        })
    }
}

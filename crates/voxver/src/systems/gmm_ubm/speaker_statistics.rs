//! A training speaker's statistics, which are too large to keep in memory for every speaker.

use ndarray::{Array2, Axis, concatenate, s};

use super::statistics::BaumWelchStatistics;
use crate::error::Error;
use crate::features::Features;
use crate::gmm::CentredStatistics;
use crate::spool::Spool;

/// The statistics of one speaker's segments: first the clean ones, and then the augmented.
#[derive(Default)]
pub(super) struct SpeakerStatistics {
    pub(super) clean_count: usize,
    /// For each segment and stream, a row per component: its occupancy, then its first order.
    segments: Vec<Vec<Features>>,
}

impl SpeakerStatistics {
    /// The clean segments must all be added first.
    pub(super) fn add_segment(
        &mut self,
        statistics: &BaumWelchStatistics,
        is_clean: bool,
        spool: &Spool,
    ) -> Result<(), Error> {
        let spool_stream = |stream: &CentredStatistics| {
            let occupancies = stream.occupancies().insert_axis(Axis(1));
            let rows: Array2<f32> = concatenate![Axis(1), occupancies, stream.first_order()];
            spool.keep(rows.into())
        };
        self.segments.push(statistics.streams.iter().map(spool_stream).collect::<Result<_, _>>()?);
        self.clean_count += usize::from(is_clean);
        Ok(())
    }

    /// Every segment's statistics in one stream.
    pub(super) fn load_stream(&self, stream: usize) -> Result<Vec<CentredStatistics>, Error> {
        self.segments.iter().map(|segment| load_statistics(&segment[stream])).collect()
    }

    /// `None` if there is no clean segment.
    pub(super) fn sum_clean_segments(&self) -> Result<Option<BaumWelchStatistics>, Error> {
        let load_segment = |segment: &Vec<Features>| {
            let streams = segment.iter().map(load_statistics).collect::<Result<_, _>>()?;
            Ok(BaumWelchStatistics { streams, speech_seconds: 0.0 })
        };
        let clean_segments = self.segments[..self.clean_count].iter().map(load_segment);
        BaumWelchStatistics::sum(&clean_segments.collect::<Result<Vec<_>, Error>>()?)
    }
}

fn load_statistics(spooled: &Features) -> Result<CentredStatistics, Error> {
    let loaded_features = spooled.load()?;
    let rows = loaded_features.frames()?;
    Ok(CentredStatistics::new(rows.column(0).to_owned(), rows.slice(s![.., 1..]).to_owned())?)
}

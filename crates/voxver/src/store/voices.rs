//! Finding a second voice in a recording, window by window.

use super::error::Error;
use super::tables::Tables;
use crate::pipeline::stored::{GallerySession, Sample};
use crate::policy::{DecisionRule, OperatingPoint, SecondVoiceRules};
use crate::quality::Quality;
use crate::speaker_id::SpeakerId;

/// A claim is undecided if this share of its speech is another voice.
const MAX_CLAIM_SHARE: f64 = 1.0 / 3.0;
/// An update is refused for this share.
const MAX_UPDATE_SHARE: f64 = 0.25;
/// An enrollment's second voice must hold this share of the windows. One window alone is too often
/// a laugh, a whisper or a quotation.
const MIN_ENROLLMENT_SHARE: f64 = 0.2;

/// What a recording is checked for.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Claim,
    Update,
}

impl Tables<'_> {
    /// Whether the lowest-scoring share of the windows' speech is, on average, not `speaker`'s.
    pub(super) fn has_other_voice(
        &self,
        session: &dyn GallerySession,
        speaker: SpeakerId,
        windows: &[Sample],
        purpose: Purpose,
    ) -> Result<bool, Error> {
        let (share, point) = match purpose {
            Purpose::Claim => (MAX_CLAIM_SHARE, self.select_window_point(|rules| rules.claim)?),
            Purpose::Update => (MAX_UPDATE_SHARE, self.select_window_point(|rules| rules.update)?),
        };
        let Some(point) = point else { return Ok(false) };
        let mut margins = Vec::new();
        for window in windows {
            let claim = session.score_claim(window, speaker)?.into_scored();
            margins.extend(
                claim.map(|claim| (point.compute_scaled_margin(&claim), window.speech_seconds)),
            );
        }
        margins.sort_by(|left, right| left.0.total_cmp(&right.0));
        let mut remaining_seconds = share * margins.iter().map(|(_, seconds)| seconds).sum::<f64>();
        let compute_weighted_margin = |&(margin, seconds): &(f64, f64)| {
            let weight = seconds.min(remaining_seconds);
            remaining_seconds -= weight;
            weight * margin
        };
        let total_margin: f64 = margins.iter().map(compute_weighted_margin).sum();
        Ok(margins.len() > 1 && total_margin < 0.0)
    }

    /// Whether the windows fall into two groups that, on average, reject each other.
    pub(super) fn has_two_voices(&self, windows: &[Sample]) -> Result<bool, Error> {
        let min_len = ((windows.len() as f64 * MIN_ENROLLMENT_SHARE).round() as usize).max(2);
        let point =
            match windows.iter().any(|window| window.quality.is_some_and(Quality::is_narrowband)) {
                true => self.select_window_point(|rules| rules.narrowband_enrollment)?,
                false => self.select_window_point(|rules| rules.enrollment)?,
            };
        let point = point.filter(|_| windows.len() >= 2 * min_len);
        let Some(point) = point else { return Ok(false) };
        let claims = self.pipeline.stored.score_all_pairs(windows)?;
        let compute_margin = |claim: &Option<_>| {
            claim.as_ref().map_or(0.0, |claim| point.compute_scaled_margin(claim))
        };
        let margins =
            Vec::from_iter(claims.iter().map(|row| Vec::from_iter(row.iter().map(compute_margin))));
        Ok(find_lowest_cross_mean(&margins, min_len) < 0.0)
    }

    /// From the policy's own point, which no calibration or rule of a claim affects.
    fn select_window_point(
        &self,
        select_rule: fn(SecondVoiceRules) -> DecisionRule,
    ) -> Result<Option<OperatingPoint>, Error> {
        let policy = self.pipeline.policy;
        Ok(policy
            .second_voice
            .map(|rules| OperatingPoint::from(policy).with_rule(select_rule(rules)))
            .transpose()?)
    }
}

/// The lowest mean of the `margins` between two groups of at least `min_len` windows. The splits
/// that are tried separate each window's nearest neighbours from the rest.
fn find_lowest_cross_mean(margins: &[Vec<f64>], min_len: usize) -> f64 {
    let mut lowest_mean = f64::INFINITY;
    for (seed, row) in margins.iter().enumerate() {
        let mut order = Vec::from_iter(0..row.len());
        order.sort_by(|&left, &right| {
            (right == seed).cmp(&(left == seed)).then(row[right].total_cmp(&row[left]))
        });
        for (near, far) in (min_len..=row.len() - min_len).map(|len| order.split_at(len)) {
            let pairs = near
                .iter()
                .flat_map(|&i| far.iter().map(move |&j| margins[i][j].midpoint(margins[j][i])));
            lowest_mean = lowest_mean.min(pairs.sum::<f64>() / (near.len() * far.len()) as f64);
        }
    }
    lowest_mean
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lowest_cross_mean_finds_interleaved_groups_and_ignores_single_outlier() {
        let create_margins = |labels: [u8; 6]| {
            labels.map(|left| labels.map(|right| if left == right { 1.0 } else { -2.0 }).to_vec())
        };
        assert_eq!(find_lowest_cross_mean(&create_margins([0, 1, 0, 0, 1, 0]), 2), -2.0);
        // The outlier takes one other window with it.
        assert_eq!(find_lowest_cross_mean(&create_margins([0, 0, 0, 0, 1, 0]), 2), -0.5);
    }
}

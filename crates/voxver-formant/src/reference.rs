//! One speaker's reference and its threshold (eq. 2 and 3).

use ndarray::ArrayView2;

use crate::Scoring;
use crate::distance::Weighting;
use crate::template::Template;
use crate::threshold::{Normal, Threshold};

/// The stored state of one enrolled speaker.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub(crate) person: usize,
    pub(crate) template: Template,
    /// The last N accepted utterances, concatenated, oldest first.
    pub(crate) window: Vec<f64>,
    pub(crate) threshold: f64,
    /// Utterances accepted since enrollment.
    pub(crate) accepted_count: usize,
}

impl Reference {
    /// A reference from the `selected_rows` rows of `samples`, whose threshold is yet to be set.
    pub(crate) fn new(
        person: usize,
        samples: ArrayView2<'_, f64>,
        selected_rows: &[usize],
        scoring: Scoring,
    ) -> Self {
        let window: Vec<f64> =
            selected_rows.iter().flat_map(|&row| samples.row(row)).copied().collect();
        let template = scoring.estimate(&window, samples.ncols());
        Self { person, template, window, threshold: 0.0, accepted_count: 0 }
    }

    pub(crate) fn dimension(&self) -> usize {
        self.template.mean.len()
    }

    /// Adds an accepted utterance to a window that holds at most `window_length`.
    pub(crate) fn push_utterance(&mut self, vector: &[f64], window_length: usize) {
        if self.window.len() / vector.len() == window_length {
            self.window.drain(..vector.len());
        }
        self.window.extend_from_slice(vector);
        self.accepted_count += 1;
    }

    /// The threshold minus the distance.
    #[inline]
    pub(crate) fn score(&self, vector: &[f64], weighting: &Weighting) -> f64 {
        self.threshold - weighting.compute_distance(vector, &self.template.mean)
    }

    /// Fits the threshold against `references`, which must include another speaker.
    pub(crate) fn fit_threshold(
        &self,
        rule: Threshold,
        references: &[Self],
        weighting: &Weighting,
    ) -> f64 {
        rule.compute_threshold(
            self.fit_intra_speaker(weighting),
            self.fit_inter_speaker(references, weighting),
        )
    }

    /// Eq. 2: the target distances, of the speaker's utterances from the mean.
    fn fit_intra_speaker(&self, weighting: &Weighting) -> Normal {
        Normal::fit(self.compute_distances(self, weighting))
    }

    /// Eq. 3: the non-target distances, of other speakers' utterances from this speaker's mean.
    fn fit_inter_speaker(&self, references: &[Self], weighting: &Weighting) -> Normal {
        let impostors =
            references.iter().filter(|other_reference| other_reference.person != self.person);
        Normal::fit(impostors.flat_map(|impostor| self.compute_distances(impostor, weighting)))
    }

    fn compute_distances(
        &self,
        speaker: &Self,
        weighting: &Weighting,
    ) -> impl Iterator<Item = f64> {
        let utterances = speaker.window.chunks_exact(self.dimension());
        utterances.map(|utterance| weighting.compute_distance(utterance, &self.template.mean))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::aview2;

    use super::*;

    fn create_reference(person: usize, values: [f64; 4]) -> Reference {
        Reference::new(
            person,
            aview2(&values.map(|value| [value])),
            &[0, 1, 2, 3],
            Scoring::Distance,
        )
    }

    /// Halves every difference.
    fn create_weighting() -> Weighting {
        Weighting::from_variances([&[4.0][..]].into_iter())
    }

    #[test]
    fn equation_2_fits_target_distances() {
        // The mean is 10, so the distances are 3, 1, 1 and 3.
        let reference = create_reference(0, [4.0, 8.0, 12.0, 16.0]);
        assert_eq!(
            reference.fit_intra_speaker(&create_weighting()),
            Normal { mean: 2.0, deviation: 1.0 }
        );
    }

    #[test]
    fn equation_3_fits_non_target_distances() {
        // Speakers 1 and 2 lie at 5 and 11 from the mean of 10. Speaker 0 is not an impostor.
        let references = [
            create_reference(0, [4.0, 8.0, 12.0, 16.0]),
            create_reference(1, [0.0, 20.0, 20.0, 32.0]),
            create_reference(0, [90.0, 91.0, 92.0, 93.0]),
            create_reference(2, [-12.0, 0.0, 32.0, 32.0]),
        ];
        let inter = references[0].fit_inter_speaker(&references, &create_weighting());
        assert_eq!(inter, Normal { mean: 8.0, deviation: 3.0 });
    }
}

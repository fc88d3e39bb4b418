//! Error rates by set, sex and speaker.

use serde::Serialize;

use super::metric::Subset;
use super::scored_trials::ScoredTrials;

/// Some of the trials. Rates are fractions, and NaN where the group lacks the trials for them.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Group {
    /// `set`, `sex` or `speaker`. A speaker's trials are those that claim to be them.
    pub(crate) by: &'static str,
    pub(crate) name: String,
    pub(crate) targets: usize,
    pub(crate) non_targets: usize,
    pub(crate) eer: f64,
    /// The false acceptances and rejections at one threshold for all groups.
    pub(crate) fa: f64,
    pub(crate) fr: f64,
}

impl ScoredTrials<'_> {
    /// The groups, at the threshold of the EER over all trials.
    pub(crate) fn compute_breakdown(&self) -> Vec<Group> {
        self.scores(Subset::All).map_or_else(Vec::new, |pooled_scores| {
            self.compute_breakdown_at(pooled_scores.eer_threshold())
        })
    }

    pub(crate) fn compute_breakdown_at(&self, threshold: f64) -> Vec<Group> {
        let measure_group = |by, name: &str, members: &[usize]| {
            let measure_class = |target: bool| {
                let class = members.iter().filter(|&&index| self.trials[index].target == target);
                let errors =
                    class.clone().filter(|&&index| (self.scores[index] > threshold) != target);
                let trials = class.count();
                (trials, errors.count() as f64 / trials as f64)
            };
            let ((targets, fr), (non_targets, fa)) = (measure_class(true), measure_class(false));
            let eer = self
                .collect_scores(members.iter().copied())
                .map_or(f64::NAN, |scores| scores.eer());
            Group { by, name: name.to_owned(), targets, non_targets, eer, fa, fr }
        };

        let subsets = [
            ("set", Subset::All),
            ("set", Subset::Closed),
            ("set", Subset::Open),
            ("sex", Subset::Female),
            ("sex", Subset::Male),
        ];
        let subsets = (subsets.into_iter())
            .map(|(by, subset)| {
                measure_group(by, subset.into(), &self.list_members(subset).collect::<Vec<_>>())
            })
            .filter(|group| group.non_targets > 0);

        let mut claims = vec![Vec::new(); self.speakers.len()];
        self.trials
            .iter()
            .enumerate()
            .for_each(|(index, trial)| claims[trial.enrolled].push(index));
        let mut speakers: Vec<Group> = (self.speakers.iter().zip(&claims))
            .filter(|(_, members)| !members.is_empty())
            .map(|(speaker, members)| measure_group("speaker", &speaker.name, members))
            .collect();
        speakers.sort_by(|a, b| a.name.cmp(&b.name));
        subsets.chain(speakers).collect()
    }
}

//! Score files, labelled by themselves or by a trial list.

use std::io::Read;
use std::sync::Arc;

use crate::detection::detect_score_layout;
use crate::dialect::Content;
use crate::join::Join;
use crate::lines::LineReader;
use crate::pairs::{IdInterner, Pairs};
use crate::record::Record;
use crate::{Counts, Error, Pair, ScoreLayout, Scores, TrialLayout, TrialList};

/// One trial of a [`ScoreFile`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredTrial<'a> {
    /// Its ids, if the layout has them. The line is in the trial list, if one was given.
    pub pair: Option<Pair<'a>>,
    /// The speaker of the test recording, if bob's four columns were read without a trial list.
    pub speaker: Option<&'a str>,
    /// Whether it is a target trial.
    pub target: bool,
    /// NaN if it could not be scored.
    pub score: f64,
}

/// A score and a label for each of one or more trials.
///
/// ```
/// use voxver_eval::{ScoreFile, TrialList};
///
/// let trials = TrialList::parse("ann a1 target\nann b1 nontarget")?;
/// let file = ScoreFile::read("ann b1 -0.3\nann a1 1.2".as_bytes(), Some(&trials), None)?;
/// assert_eq!(file.values(), [1.2, -0.3]);
/// assert_eq!(file.scores()?.eer(), 0.0);
/// # Ok::<(), voxver_eval::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScoreFile {
    layout: ScoreLayout,
    pairs: Option<Arc<Pairs>>,
    speaker_names: IdInterner,
    /// Each trial's test speaker among `speaker_names`, or none at all.
    speakers: Vec<u32>,
    targets: Vec<bool>,
    values: Vec<f64>,
}

impl ScoreFile {
    /// Reads scores in the given layout, or in whichever the lines show. A file with NIST's header
    /// is always read by that header.
    ///
    /// With `trials`, scores are joined to them by their ids and take their order, so that two
    /// files read against one list align. If ids are numbers, the layout is the one that joins.
    ///
    /// # Errors
    ///
    /// - [`Error::UnknownScoreLayout`] or [`Error::AmbiguousScoreLayout`].
    /// - [`Error::NoLabels`] or [`Error::NoIds`] if the layout needs a list or cannot use one.
    /// - [`Error::FieldCount`] or [`Error::Field`] for the first bad line.
    /// - [`Error::MixedDecimals`] or [`Error::AmbiguousComma`] if a comma may group thousands.
    /// - [`Error::Duplicates`] or [`Error::Join`], with a count and the first line.
    /// - [`Error::NoScores`], or one for what is not readable text.
    pub fn read(
        reader: impl Read,
        trials: Option<&TrialList>,
        layout: Option<ScoreLayout>,
    ) -> Result<Self, Error> {
        let mut text = LineReader::new(reader, Content::Scores);
        let join = trials.map(Join::new);
        let is_listed = join.as_ref().map(|join| |pair: Pair<'_>| join.is_listed(pair));
        let layout = detect_score_layout(&mut text, layout, is_listed)?;
        let Some((list, join)) = trials.zip(join) else { return Self::read_labelled(text, layout) };
        let values = join.read(text, layout)?;
        let (pairs, targets) = (Some(list.pairs.clone()), list.targets.clone());
        Ok(Self {
            layout,
            pairs,
            speaker_names: IdInterner::default(),
            speakers: Vec::new(),
            targets,
            values,
        })
    }

    /// The layout that the file was read in.
    pub fn layout(&self) -> ScoreLayout {
        self.layout
    }

    /// The trials in the order of the trial list, or else of the file.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ScoredTrial<'_>> + Clone {
        let trials = self.targets.iter().zip(&self.values).enumerate();
        trials.map(|(index, (&target, &score))| ScoredTrial {
            pair: self.pairs.as_ref().map(|pairs| pairs.get(index)),
            speaker: self.speakers.get(index).map(|&speaker| self.speaker_names.name(speaker)),
            target,
            score,
        })
    }

    /// The number of trials in each class, including unscored ones.
    pub fn trials(&self) -> Counts {
        let targets = self.targets.iter().filter(|&&target| target).count();
        Counts { targets, non_targets: self.targets.len() - targets }
    }

    /// The scores alone, in the order of [`iter`](Self::iter).
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The scores, for normalising or calibrating in place.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// The trials as a list, if they have ids. Another system's scores, read against it, align
    /// with these.
    pub fn trial_list(&self) -> Option<TrialList> {
        let pairs = self.pairs.clone()?;
        let targets = self.targets.clone();
        Some(TrialList { layout: TrialLayout::Kaldi, has_sides: false, pairs, targets })
    }

    /// The scores, ready for measuring.
    ///
    /// # Errors
    ///
    /// Same as [`Scores::new`].
    pub fn scores(&self) -> Result<Scores, Error> {
        Scores::from_labelled(self.values.iter().copied().zip(self.targets.iter().copied()))
    }

    fn read_labelled(text: LineReader<'_>, layout: ScoreLayout) -> Result<Self, Error> {
        let (mut pairs, mut targets, mut values) = (Pairs::default(), Vec::new(), Vec::new());
        let (mut speaker_names, mut speakers) = (IdInterner::default(), Vec::new());
        layout.read_records(text, |Record { pair, speaker, target, score }| {
            let Some(target) = target else { return Err(Error::NoLabels) };
            if let Some(pair) = pair {
                pairs.push(pair);
            }
            if let Some(speaker) = speaker {
                speakers.push(speaker_names.find_or_add(speaker));
            }
            targets.push(target);
            values.push(score);
            Ok(())
        })?;
        pairs.check_duplicates()?;
        let pairs = (!pairs.keys().is_empty()).then(|| Arc::new(pairs));
        Ok(Self { layout, pairs, speaker_names, speakers, targets, values })
    }
}

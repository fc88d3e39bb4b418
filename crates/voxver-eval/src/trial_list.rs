//! Trial lists, with and without labels.

use std::io::Read;
use std::sync::Arc;

use crate::detection::detect_trial_layout;
use crate::dialect::Content;
use crate::lines::LineReader;
use crate::pairs::Pairs;
use crate::{Error, Pair, Trial, TrialLayout};

/// Labelled trials, at least one, with no pair twice.
#[derive(Clone, Debug)]
pub struct TrialList {
    pub(crate) layout: TrialLayout,
    pub(crate) has_sides: bool,
    /// Shared with every score file that is joined to the list.
    pub(crate) pairs: Arc<Pairs>,
    pub(crate) targets: Vec<bool>,
}

impl TrialList {
    /// Reads a list in the given layout, or in whichever its lines show. A list with NIST's header
    /// is always read by that header.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownLayout`] or [`Error::AmbiguousLayout`] if the lines do not show which it
    /// is; [`Error::Unlabelled`], [`Error::FieldCount`] or [`Error::Label`] for the first bad
    /// line; [`Error::Duplicates`]; [`Error::NoTrials`]; or one for what is not readable text.
    pub fn read(reader: impl Read, layout: Option<TrialLayout>) -> Result<Self, Error> {
        Self::from_reader(LineReader::new(reader, Content::Trials), layout)
    }

    /// Reads a list in any layout from a string.
    ///
    /// # Errors
    ///
    /// Same as [`read`](Self::read).
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::read(text.as_bytes(), None)
    }

    /// Reads a list in the given layout from a string.
    ///
    /// # Errors
    ///
    /// Same as [`read`](Self::read).
    pub fn parse_as(text: &str, layout: TrialLayout) -> Result<Self, Error> {
        Self::read(text.as_bytes(), Some(layout))
    }

    /// The layout that the list was read in.
    pub fn layout(&self) -> TrialLayout {
        self.layout
    }

    /// Whether the list has NIST's `side` column. A test id then stands for side `a`, the first
    /// channel, unless it ends in [`SIDE_B_SUFFIX`](crate::SIDE_B_SUFFIX).
    pub fn has_sides(&self) -> bool {
        self.has_sides
    }

    /// The trials in file order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Trial<'_>> + Clone {
        let trials = self.pairs.iter().zip(&self.targets);
        trials.map(|(Pair { enrolled, test, line }, &target)| Trial {
            enrolled,
            test,
            target,
            line,
        })
    }

    fn from_reader(mut reader: LineReader<'_>, layout: Option<TrialLayout>) -> Result<Self, Error> {
        let layout = detect_trial_layout(&mut reader, layout)?;
        let has_sides = reader.has_sides();
        let (mut pairs, mut targets) = (Pairs::default(), Vec::new());
        reader.try_for_each(|line| {
            let Trial { enrolled, test, target, line } = layout.read(line)?;
            pairs.push(Pair { enrolled, test, line });
            targets.push(target);
            Ok(())
        })?;
        pairs.check_duplicates()?;
        Ok(Self { layout, has_sides, pairs: Arc::new(pairs), targets })
    }
}

/// Pairs to be scored, at least one, with none twice.
#[derive(Clone, Debug)]
pub struct PairList {
    layout: Option<TrialLayout>,
    has_sides: bool,
    pairs: Arc<Pairs>,
}

impl PairList {
    /// Reads lines of `enrolled test`, or a labelled list, whose labels are dropped. Passing a
    /// `layout` declares that the list is labelled.
    ///
    /// # Errors
    ///
    /// Same as [`TrialList::read`].
    pub fn read(reader: impl Read, layout: Option<TrialLayout>) -> Result<Self, Error> {
        let mut lines = LineReader::new(reader, Content::Pairs);
        let field_count = lines.find_map(|line| Some(line.field_count))?;
        let (has_header, has_sides) = (lines.has_header(), lines.has_sides());
        if field_count != Some(2) || (layout.is_some() && !has_header) {
            let TrialList { layout, pairs, .. } = TrialList::from_reader(lines, layout)?;
            return Ok(Self { layout: Some(layout), has_sides, pairs });
        }
        let mut pairs = Pairs::default();
        lines.try_for_each(|line| {
            let [enrolled, test] = line.fields()?;
            pairs.push(Pair { enrolled, test, line: line.number });
            Ok(())
        })?;
        pairs.check_duplicates()?;
        let layout = has_header.then_some(TrialLayout::Nist);
        Ok(Self { layout, has_sides, pairs: Arc::new(pairs) })
    }

    /// The layout that the list was read in, if it had labels or a header.
    pub fn layout(&self) -> Option<TrialLayout> {
        self.layout
    }

    /// See [`TrialList::has_sides`].
    pub fn has_sides(&self) -> bool {
        self.has_sides
    }

    /// The pairs in file order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Pair<'_>> + Clone {
        self.pairs.iter()
    }
}

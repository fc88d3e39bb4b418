//! Detection of a file's layout from its lines.

use std::collections::HashSet;

use crate::decimal::DecimalSeparators;
use crate::lines::{Line, LineReader};
use crate::{Error, Pair, ScoreLayout, TrialLayout};

/// NIST's if there is a header, or else `requested_layout`, or else the only one that fits.
/// Ids may be numbers, so a line such as `1 7 0` decides nothing.
pub(crate) fn detect_trial_layout(
    reader: &mut LineReader<'_>,
    requested_layout: Option<TrialLayout>,
) -> Result<TrialLayout, Error> {
    use TrialLayout::{CnCeleb, Kaldi, Nist, VoxCeleb};
    let first_line = reader.find_map(|line| Some(line.number))?.ok_or(Error::NoTrials)?;
    match requested_layout {
        _ if reader.has_header() => return Ok(Nist),
        Some(Nist) => return Err(Error::MissingColumn { line: first_line, column: "modelid" }),
        Some(layout) => return Ok(layout),
        None => {}
    }
    let mut candidates = vec![Kaldi, VoxCeleb, CnCeleb];
    let detected_layout = reader.find_map(|line| {
        let first_error = candidates[0].read(line).err();
        candidates.retain(|layout| layout.read(line).is_ok());
        match (&candidates[..], first_error) {
            ([layout], _) => Some(Ok(*layout)),
            ([], Some(Error::Label { line, .. })) => Some(Err(Error::UnknownLayout { line })),
            ([], error) => error.map(Err),
            _ => None,
        }
    })?;
    detected_layout
        .unwrap_or_else(|| Err(Error::AmbiguousLayout { layouts: [candidates[0], candidates[1]] }))
}

/// NIST's if there is a header, or else `requested_layout`, or else that of the first line
/// that fits only one, or whose ids join in only one.
///
/// Two pairs of layouts can fit the same line: Kaldi's and VoxSRC's if ids are numbers, and bob's
/// four columns and SpeechBrain's if the third field is 0 or 1.
pub(crate) fn detect_score_layout(
    reader: &mut LineReader<'_>,
    requested_layout: Option<ScoreLayout>,
    is_listed: Option<impl Fn(Pair<'_>) -> bool>,
) -> Result<ScoreLayout, Error> {
    use ScoreLayout::{BobFour, Kaldi, Nist, SpeechBrain, VoxSrc};
    let first_line = reader.find_map(|line| Some(line.number))?.ok_or(Error::NoScores)?;
    match requested_layout {
        _ if reader.has_header() => return Ok(Nist),
        Some(Nist) => return Err(Error::MissingColumn { line: first_line, column: "modelid" }),
        Some(layout) => return Ok(layout),
        None => {}
    }
    let mut is_join_ambiguous = false;
    let mut four_columns = FourColumnDetector::default();
    let detected_layout = reader.find_map(|line| {
        let parse_with_layout = |(_, layout): (_, ScoreLayout)| {
            Some((layout, layout.read(line, &mut DecimalSeparators::default()).ok()?.pair))
        };
        let layouts = ScoreLayout::NAMES.into_iter().filter(|&(_, layout)| layout != Nist);
        let mut parses: Vec<_> = layouts.filter_map(parse_with_layout).collect();
        if parses.is_empty() {
            return Some(Err(Error::UnknownScoreLayout { line: line.number }));
        }
        if let Some(is_listed) = is_listed.as_ref().filter(|_| parses.len() > 1) {
            parses.retain(|(_, pair)| pair.is_some_and(is_listed));
            is_join_ambiguous |= parses.len() > 1;
        }
        match parses[..] {
            [(layout, _)] => Some(Ok(layout)),
            _ if line.field_count == 4 => four_columns.add_line(line).map(Ok),
            _ => is_listed.is_none().then_some(Err(Error::NoLabels)),
        }
    })?;
    detected_layout.unwrap_or(match (four_columns.bob_pairs.is_empty(), is_join_ambiguous) {
        (true, true) => Err(Error::AmbiguousScoreLayout { layouts: [Kaldi, VoxSrc] }),
        // If nothing joins either way, either layout leads to the report that says so.
        (true, false) => Ok(Kaldi),
        (false, false) if !four_columns.has_bob_target => Ok(SpeechBrain),
        (false, _) => Err(Error::AmbiguousScoreLayout { layouts: [BobFour, SpeechBrain] }),
    })
}

/// Evidence from lines that fit both `claimed real test score` and `enrolled test 1|0 score`.
#[derive(Default)]
struct FourColumnDetector {
    /// The first and third fields, which are a trial's ids in bob's layout.
    bob_pairs: HashSet<(String, String)>,
    /// Whether the first two fields were ever equal. If not, bob's layout has no target trial.
    has_bob_target: bool,
    /// Whether SpeechBrain's layout would make an id a non-target of itself.
    has_self_nontarget: bool,
}

impl FourColumnDetector {
    /// SpeechBrain's layout, as soon as bob's would list a trial twice.
    fn add_line(&mut self, line: &Line<'_>) -> Option<ScoreLayout> {
        let [first, second, third, _] = line.fields().ok()?;
        self.has_bob_target |= first == second;
        self.has_self_nontarget |= first == second && third != "1";
        let is_repeated = !self.bob_pairs.insert((first.to_owned(), third.to_owned()));
        (is_repeated && !self.has_self_nontarget).then_some(ScoreLayout::SpeechBrain)
    }
}

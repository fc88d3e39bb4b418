//! Parsing of a line into a trial or a score record, and of layout names.

use std::str::FromStr;

use crate::decimal::DecimalSeparators;
use crate::label::{parse_any_label, parse_number_label, parse_word_label};
use crate::lines::{Line, LineReader};
use crate::{Error, Pair, ScoreLayout, Trial, TrialLayout};

impl TrialLayout {
    #[inline]
    pub(crate) fn read<'a>(self, line: &Line<'a>) -> Result<Trial<'a>, Error> {
        if line.field_count == 2 {
            return Err(Error::Unlabelled { line: line.number });
        }
        let (enrolled, test, label, target) = match (self, line.fields()?) {
            (Self::Kaldi, [enrolled, test, label]) => {
                (enrolled, test, label, parse_word_label(label))
            }
            (Self::Nist, [enrolled, test, label]) => {
                (enrolled, test, label, parse_any_label(label))
            }
            (Self::CnCeleb, [enrolled, test, label]) => {
                (enrolled, test, label, parse_number_label(label, "0"))
            }
            (Self::VoxCeleb, [label, enrolled, test]) => {
                (enrolled, test, label, parse_number_label(label, "0"))
            }
        };
        let line = line.number;
        let target =
            target.ok_or_else(|| Error::Label { line, label: label.to_owned(), layout: self })?;
        Ok(Trial { enrolled, test, target, line })
    }
}

impl FromStr for TrialLayout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        parse_layout_name(name, &Self::NAMES)
    }
}

/// The contents of one line of a score file.
pub(crate) struct Record<'a> {
    pub(crate) pair: Option<Pair<'a>>,
    /// The speaker of the test recording.
    pub(crate) speaker: Option<&'a str>,
    pub(crate) target: Option<bool>,
    pub(crate) score: f64,
}

impl ScoreLayout {
    /// Visits the record of every line, until one fails.
    #[inline]
    pub(crate) fn read_records(
        self,
        text: LineReader<'_>,
        mut visit_record: impl FnMut(Record<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut separators = DecimalSeparators::default();
        text.try_for_each(|line| visit_record(self.read(line, &mut separators)?))?;
        separators.check()
    }

    #[inline]
    pub(crate) fn read<'a>(
        self,
        line: &Line<'a>,
        separators: &mut DecimalSeparators,
    ) -> Result<Record<'a>, Error> {
        let create_pair = |enrolled, test| Some(Pair { enrolled, test, line: line.number });
        let create_field_error = |kind, field: &str| Error::Field {
            line: line.number,
            kind,
            field: field.to_owned(),
            layout: self,
        };
        let parse_word =
            |label| parse_word_label(label).ok_or_else(|| create_field_error("label", label));
        let mut speaker = None;
        let (pair, target, score) = match self {
            Self::Kaldi => {
                let [enrolled, test, score] = line.fields()?;
                (create_pair(enrolled, test), None, score)
            }
            Self::VoxSrc => {
                let [score, enrolled, test] = line.fields()?;
                (create_pair(enrolled, test), None, score)
            }
            Self::WeSpeaker => {
                let [enrolled, test, score, label] = line.fields()?;
                (create_pair(enrolled, test), Some(parse_word(label)?), score)
            }
            Self::ComputeEer => {
                let [score, label] = line.fields()?;
                (None, Some(parse_word(label)?), score)
            }
            Self::BobTwo => {
                let [label, score] = line.fields()?;
                (
                    None,
                    Some(
                        parse_number_label(label, "-1")
                            .ok_or_else(|| create_field_error("label", label))?,
                    ),
                    score,
                )
            }
            Self::BobFour => {
                let [claimed, real, test, score] = line.fields()?;
                speaker = Some(real);
                (create_pair(claimed, test), Some(claimed == real), score)
            }
            Self::SpeechBrain => {
                let [enrolled, test, label, score] = line.fields()?;
                let target = parse_number_label(label, "0")
                    .ok_or_else(|| create_field_error("label", label))?;
                (create_pair(enrolled, test), Some(target), score)
            }
            // The header has selected and ordered the columns.
            Self::Nist if line.field_count == 3 => {
                let [enrolled, test, score] = line.fields()?;
                (create_pair(enrolled, test), None, score)
            }
            Self::Nist => {
                let [enrolled, test, score, label] = line.fields()?;
                let target =
                    parse_any_label(label).ok_or_else(|| create_field_error("label", label))?;
                (create_pair(enrolled, test), Some(target), score)
            }
        };
        let score = separators
            .parse_score(score, line.number)
            .ok_or_else(|| create_field_error("score", score))?;
        Ok(Record { pair, speaker, target, score })
    }
}

impl FromStr for ScoreLayout {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        parse_layout_name(name, &Self::NAMES)
    }
}

fn parse_layout_name<T: Copy>(name: &str, names: &[(&'static str, T)]) -> Result<T, Error> {
    match names.iter().find(|(known_name, _)| known_name.eq_ignore_ascii_case(name)) {
        Some(&(_, layout)) => Ok(layout),
        None => Err(Error::LayoutName {
            name: name.to_owned(),
            known: names.iter().map(|&(known_name, _)| known_name).collect(),
        }),
    }
}

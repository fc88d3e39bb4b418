//! Generating a protocol from a corpus by a rule.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use itertools::Itertools;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use voxver_corpus::{Sex, Utterance, group_by_session, group_by_speaker, require_files};

use super::definition::{Protocol, create_unknown_sex_error};
use crate::config::protocol::{ProtocolConfig, Sessions};
use crate::error::Error;
use crate::random::create_rng;

/// Durations that differ by less than this many seconds are the same.
const DURATION_TOLERANCE: f64 = 1e-6;

/// An utterance and its seconds: 0 if they cannot be read, and 1 where they are not needed.
type TimedUtterance = (Utterance, f64);

pub(super) fn split_corpus(
    pool: Vec<Utterance>,
    rule: &ProtocolConfig,
    in_time_order: bool,
    seed: u64,
) -> Result<Protocol, Error> {
    require_files(pool.iter())?;
    if rule.cuts_segments() && pool.iter().any(Utterance::is_vector) {
        return Err(Error::Protocol(
            "vectors have no duration; split them by file count".to_owned(),
        ));
    }
    if let Some(utterance) =
        pool.iter().find(|utterance| rule.balance_sexes && utterance.sex.is_none())
    {
        return Err(create_unknown_sex_error("balance_sexes", &utterance.speaker));
    }
    let mut splitter = Splitter { rule, notes: Vec::new(), excluded: Vec::new() };
    if rule.sessions == Sessions::Within
        && pool.iter().all(|utterance| utterance.session.is_empty())
    {
        splitter.notes.push("The data names no sessions, so each speaker has one.".to_owned());
    }
    let mut speakers = group_by_speaker(pool);
    if rule.shuffle.unwrap_or(!in_time_order) {
        for files in &mut speakers {
            let mut rng = create_rng(seed, &format!("files of {}", files[0].speaker));
            files.shuffle(&mut rng);
        }
        speakers.shuffle(&mut create_rng(seed, "speakers"));
    }
    let (mut enrollments, tests) = splitter.assign_roles(speakers)?;
    contaminate(&mut enrollments, rule.contamination, seed);

    let to_enrollment = |(speaker, samples): (String, _)| (speaker.clone(), speaker, samples);
    let mut protocol = Protocol::new(enrollments.into_iter().map(to_enrollment).collect(), tests);
    protocol.assign_kaldi_ids();
    protocol.pair_all()?;
    Ok(Protocol {
        notes: splitter.notes.into_iter().unique().collect(),
        generated: true,
        ..protocol
    })
}

/// The number of speakers still needed of each sex, or of either.
struct Quota(HashMap<Option<Sex>, usize>);

impl Quota {
    fn new(count: usize, is_balanced: bool) -> Self {
        Self(match is_balanced {
            true => [(Some(Sex::Female), count.div_ceil(2)), (Some(Sex::Male), count / 2)].into(),
            false => [(None, count)].into(),
        })
    }

    /// Counts the speaker if the quota is not full and `split` finds enough speech.
    fn try_fill<T>(&mut self, sex: Option<Sex>, split: impl FnOnce() -> Option<T>) -> Option<T> {
        let group = sex.filter(|_| !self.0.contains_key(&None));
        let remaining_quota =
            self.0.get_mut(&group).filter(|remaining_quota| **remaining_quota > 0)?;
        split().inspect(|_| *remaining_quota -= 1)
    }

    fn count_unfilled(&self) -> usize {
        self.0.values().sum()
    }
}

struct Splitter<'a> {
    rule: &'a ProtocolConfig,
    notes: Vec<String>,
    /// The speakers within the quota who had too little speech, and what they lacked.
    excluded: Vec<(String, &'static str)>,
}

type Enrollments = Vec<(String, Vec<Utterance>)>;

impl Splitter<'_> {
    /// The first speakers who have enough speech are enrolled, and the first of the others are
    /// tested without being enrolled.
    fn assign_roles(
        &mut self,
        speakers: Vec<Vec<Utterance>>,
    ) -> Result<(Enrollments, Vec<Utterance>), Error> {
        let rule = self.rule;
        let available_count = speakers.len();
        let requested_count =
            rule.enrolled.map_or(available_count.saturating_sub(rule.outsiders), usize::from);
        let mut quota = Quota::new(requested_count, rule.balance_sexes);
        let (mut enrollments, mut tests, mut unenrolled_speakers) =
            (Vec::new(), Vec::new(), Vec::new());
        for files in speakers {
            match quota.try_fill(files[0].sex, || self.split_speaker(&files)) {
                Some((samples, speaker_tests)) => {
                    enrollments.push((files[0].speaker.clone(), samples));
                    tests.extend(speaker_tests);
                }
                None => unenrolled_speakers.push(files),
            }
        }
        let excluded_speakers =
            self.excluded.iter().map(|(speaker, reason)| format!("{speaker} ({reason})"));
        let excluded_speakers = excluded_speakers.take(50).join(", ");
        if enrollments.is_empty() {
            return Err(Error::Protocol(match &*excluded_speakers {
                "" => format!(
                    "the data has {available_count} speakers, and `protocol.outsiders` leaves none to enroll"
                ),
                _ => format!("no speaker has enough speech for the protocol: {excluded_speakers}"),
            }));
        }
        if quota.count_unfilled() > 0 {
            let enrolled = enrollments.len();
            self.notes.push(match &*excluded_speakers {
                "" => format!("Only {enrolled} of {requested_count} speakers are enrolled."),
                _ => format!(
                    "Only {enrolled} of {requested_count} speakers are enrolled. Left out: {excluded_speakers}."
                ),
            });
        }

        let mut quota = Quota::new(rule.outsiders, rule.balance_sexes);
        for files in unenrolled_speakers {
            let list_speaker_tests = || {
                let files = self.group_sessions(&files).concat();
                self.select_tests(files)
            };
            tests.extend(quota.try_fill(files[0].sex, list_speaker_tests).into_iter().flatten());
        }
        if quota.count_unfilled() > 0 {
            let found_count = rule.outsiders - quota.count_unfilled();
            self.notes
                .push(format!("The data has only {found_count} of {} outsiders.", rule.outsiders));
        }
        Ok((enrollments, tests))
    }

    /// One speaker's enrollment and tests.
    fn split_speaker(&mut self, files: &[Utterance]) -> Option<(Vec<Utterance>, Vec<Utterance>)> {
        let mut sessions = self.group_sessions(files).into_iter();
        let longest_session = sessions.next().unwrap_or_default();
        let other_sessions = sessions.concat();
        let is_across = self.rule.sessions == Sessions::Across;
        let split = if is_across && other_sessions.is_empty() {
            Err("one session only")
        } else {
            self.select_enrollment(longest_session).ok_or("insufficient speech to enroll").and_then(
                |(samples, remaining_files)| {
                    let tests =
                        self.select_tests(if is_across { other_sessions } else { remaining_files });
                    Ok((samples, tests.ok_or("insufficient speech to test")?))
                },
            )
        };
        split.inspect_err(|reason| self.excluded.push((files[0].speaker.clone(), reason))).ok()
    }

    /// A speaker's files by session, longest first, or all as one if the rule ignores sessions.
    fn group_sessions(&self, files: &[Utterance]) -> Vec<Vec<TimedUtterance>> {
        let groups = match self.rule.sessions {
            Sessions::Any => vec![files.to_vec()],
            _ => group_by_session(files.to_vec()),
        };
        let mut sessions: Vec<Vec<TimedUtterance>> = (groups.into_iter())
            .map(|group| group.into_iter().map(|file| self.attach_duration(file)).collect())
            .collect();
        let sum_seconds =
            |session: &[TimedUtterance]| session.iter().map(|(_, seconds)| seconds).sum::<f64>();
        sessions.sort_by(|a, b| sum_seconds(b).total_cmp(&sum_seconds(a)));
        sessions
    }

    fn attach_duration(&self, file: Utterance) -> TimedUtterance {
        let is_needed = self.rule.cuts_segments() || self.rule.sessions != Sessions::Any;
        let seconds = if is_needed { file.read_duration().unwrap_or(0.0) } else { 1.0 };
        (file, seconds)
    }

    /// The samples to enroll, and the files that are left.
    fn select_enrollment(
        &self,
        files: Vec<TimedUtterance>,
    ) -> Option<(Vec<Utterance>, Vec<TimedUtterance>)> {
        let rule = self.rule;
        let stride = rule.enroll_every.map_or(1, NonZeroUsize::get);
        let enrollment_file_limit =
            if rule.sessions == Sessions::Across { files.len() } else { files.len() / 2 };
        let count = rule.enroll_files.map_or(enrollment_file_limit.max(1), usize::from);
        let mut remaining_amount = rule.enroll_seconds.unwrap_or(count as f64);

        let mut is_enrolled = vec![false; files.len()];
        let mut samples = Vec::new();
        for index in (0..files.len()).sorted_by_key(|index| index % stride) {
            let (file, seconds) = &files[index];
            let amount = if rule.enroll_seconds.is_some() { *seconds } else { 1.0 };
            // The rest of a cut file is not tested: it is too similar to the part that is enrolled.
            samples.push(if amount > remaining_amount + DURATION_TOLERANCE {
                file.slice(0.0, remaining_amount)
            } else {
                file.clone()
            });
            is_enrolled[index] = true;
            remaining_amount -= amount;
            if remaining_amount < DURATION_TOLERANCE {
                let remaining_files =
                    files.into_iter().zip(is_enrolled).filter(|(_, is_enrolled)| !is_enrolled);
                return Some((samples, remaining_files.map(|(file, _)| file).collect()));
            }
        }
        None
    }

    fn select_tests(&self, files: Vec<TimedUtterance>) -> Option<Vec<Utterance>> {
        let cut_segments = |(file, seconds): TimedUtterance| match self.rule.test_seconds {
            Some(segment_seconds) if file.read_duration().is_some() => {
                (0..((seconds + DURATION_TOLERANCE) / segment_seconds) as usize)
                    .map(|index| file.slice(index as f64 * segment_seconds, segment_seconds))
                    .collect()
            }
            // A file that cannot be read is one test, so that it is named and its trials count.
            _ => vec![file],
        };
        let requested_count = self.rule.tests_per_speaker.map(usize::from);
        let tests: Vec<_> = files
            .into_iter()
            .flat_map(cut_segments)
            .take(requested_count.unwrap_or(usize::MAX))
            .collect();
        (tests.len() >= requested_count.unwrap_or(1)).then_some(tests)
    }
}

/// Replaces each sample, with the given probability, with one of another speaker's.
fn contaminate(enrollments: &mut Enrollments, probability: f64, seed: u64) {
    if probability == 0.0 || enrollments.len() < 2 {
        return;
    }
    let originals = enrollments.clone();
    let mut rng = create_rng(seed, "contamination");
    for (index, (_, samples)) in enrollments.iter_mut().enumerate() {
        for sample in samples {
            if rng.random_bool(probability) {
                let (_, other_samples) =
                    &originals[(index + rng.random_range(1..originals.len())) % originals.len()];
                let replacement = other_samples.choose(&mut rng).unwrap_or(sample);
                let (recording, span) = (replacement.recording.clone(), replacement.span);
                *sample = Utterance { recording, span, ..sample.clone() };
            }
        }
    }
}

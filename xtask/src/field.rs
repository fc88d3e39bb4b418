//! `cargo xtask field`: the lists that `configs/default/field.toml` reads.
//!
//! A speaker enrolls on 20 s of one session, and is tested on segments of 3 s from the others.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use voxver::audio;
use voxver_corpus::{
    Content, ReadOptions, Sex, group_by_session, group_by_speaker, list_audio_files,
};

const ENROLLMENT_SECONDS: f64 = 20.0;
const ENROLLMENT_TOLERANCE_SECONDS: f64 = 0.5;
const TEST_SECONDS: f64 = 3.0;
const MAX_TEST_COUNT: usize = 20;
/// A speaker with fewer tests from other sessions is only an impostor.
const MIN_TEST_COUNT: usize = 8;
const MAX_FILES_PER_CHAPTER: usize = 12;
const MAX_CALLS_PER_DAY: usize = 10;
const CALL_SAMPLE_RATE: u32 = 8000;
/// The calls' days start at midnight in California.
const DAY_OFFSET_HOURS: u64 = 8;

/// ESC-50's sounds of households, traffic and weather. None has speech.
const NOISE_CATEGORIES: [&str; 15] = [
    "airplane",
    "brushing_teeth",
    "chirping_birds",
    "crackling_fire",
    "engine",
    "footsteps",
    "helicopter",
    "keyboard_typing",
    "pouring_water",
    "rain",
    "sea_waves",
    "train",
    "vacuum_cleaner",
    "washing_machine",
    "wind",
];
const NOISE_FOLD: u32 = 4;
/// A noise with less power at its start is padding.
const MIN_NOISE_POWER: f32 = 1e-7;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// It holds LibriSpeech/, esc-50/, impulse-responses/ and harper-valley/, and gets field/
    #[arg(default_value = "data", value_name = "DIR")]
    data: PathBuf,
}

/// A recording, and the start and end of a segment of it in seconds.
type Segment = (PathBuf, f64, f64);
/// By each speaker's name and sex, their sessions, from the one that enrolls.
type Sessions = BTreeMap<(String, Option<char>), Vec<Vec<Segment>>>;

pub(crate) fn run(args: &Args) -> Result<()> {
    let data = std::path::absolute(&args.data)?;
    let output = data.join("field");
    for subset in ["dev-clean", "dev-other"] {
        write_protocol(
            &output.join(subset),
            list_chapters(&data.join("LibriSpeech").join(subset))?,
        )?;
    }
    let calls = output.join("calls");
    write_protocol(&calls, join_calls(&data.join("harper-valley/data"), &calls.join("audio"))?)?;

    let responses =
        list_audio_files(&data.join("impulse-responses"))?.into_iter().sorted().step_by(4);
    for (name, paths) in
        [("noises", list_noises(&data.join("esc-50"))?), ("rooms", responses.collect())]
    {
        let rows = paths.iter().map(|path| (path, name));
        write_manifest(&output.join(name).with_extension("csv"), &["path", "speaker"], rows)?;
    }
    Ok(())
}

/// The chapter with the most files comes first.
fn list_chapters(directory: &Path) -> Result<Sessions> {
    let mut sessions = Sessions::new();
    for utterances in group_by_speaker(ReadOptions::default().read(directory, Content::Audio)?) {
        let sex = utterances[0].sex.map(|sex| if sex == Sex::Female { 'f' } else { 'm' });
        let speaker = sessions.entry((utterances[0].speaker.clone(), sex)).or_default();
        for chapter in group_by_session(utterances)
            .iter()
            .sorted_by_key(|files| std::cmp::Reverse(files.len()))
        {
            let files = chapter.iter().take(MAX_FILES_PER_CHAPTER);
            let segments = files
                .map(|file| Some((file.recording.path()?.to_owned(), 0.0, file.read_duration()?)));
            speaker.push(
                segments.collect::<Option<_>>().context("a LibriSpeech file cannot be read")?,
            );
        }
    }
    Ok(sessions)
}

/// Writes each side of a call as its transcribed turns, joined. A session is a day. The speakers
/// with odd ids are held out of all development.
fn join_calls(corpus: &Path, output_directory: &Path) -> Result<Sessions> {
    #[derive(Deserialize)]
    struct Call {
        start_time_ms: u64,
        agent: Party,
        caller: Party,
    }
    #[derive(Deserialize)]
    struct Party {
        speaker_id: u64,
    }
    #[derive(Deserialize)]
    struct Turn {
        speaker_role: String,
        human_transcript: String,
        start_ms: usize,
        duration_ms: usize,
    }

    let mut days = BTreeMap::<String, BTreeMap<u64, Vec<Segment>>>::new();
    let metadata = corpus.join("metadata");
    let entries = metadata.read_dir().with_context(|| metadata.display().to_string())?;
    let names: Vec<PathBuf> = entries.map_ok(|entry| entry.file_name().into()).try_collect()?;
    for name in names.iter().sorted() {
        let call: Call = read_json(&metadata.join(name))?;
        let turns: Vec<Turn> = read_json(&corpus.join("transcript").join(name))?;
        let day = (call.start_time_ms / 3_600_000 - DAY_OFFSET_HOURS) / 24;
        let sides = [("agent", call.agent.speaker_id), ("caller", call.caller.speaker_id)];
        for (role, speaker) in sides.into_iter().filter(|(_, speaker)| speaker.is_multiple_of(2)) {
            let recordings =
                days.entry(format!("hv{speaker}")).or_default().entry(day).or_default();
            let is_spoken = |turn: &&Turn| {
                turn.speaker_role == role && turn.human_transcript.starts_with(char::is_alphabetic)
            };
            if recordings.len() == MAX_CALLS_PER_DAY || !turns.iter().any(|turn| is_spoken(&turn)) {
                continue;
            }
            let file_name = name.with_extension("wav");
            let audio = audio::read(corpus.join("audio").join(role).join(&file_name))?
                .resampled(CALL_SAMPLE_RATE)?;
            let samples_per_ms = CALL_SAMPLE_RATE as usize / 1000;
            let samples = turns.iter().filter(is_spoken).flat_map(|turn| {
                audio
                    .samples()
                    .iter()
                    .skip(turn.start_ms * samples_per_ms)
                    .take(turn.duration_ms * samples_per_ms)
            });
            let samples = samples.copied().collect_vec();
            let path = output_directory.join(format!("{role}-{}", file_name.display()));
            crate::speech::write_samples(&path, &samples, CALL_SAMPLE_RATE)?;
            recordings.push((path, 0.0, samples.len() as f64 / f64::from(CALL_SAMPLE_RATE)));
        }
    }
    Ok(days
        .into_iter()
        .map(|(speaker, days)| ((speaker, None), days.into_values().collect()))
        .collect())
}

fn list_noises(corpus: &Path) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Clip {
        filename: PathBuf,
        fold: u32,
        category: String,
    }
    let (list, mut paths) = (corpus.join("meta/esc50.csv"), Vec::new());
    for clip in
        csv::Reader::from_path(&list).with_context(|| list.display().to_string())?.deserialize()
    {
        let Clip { filename, fold, category } = clip?;
        if fold == NOISE_FOLD && NOISE_CATEGORIES.contains(&&*category) {
            let path = corpus.join("audio").join(filename);
            let audio = audio::read(&path)?;
            let len = (TEST_SECONDS * f64::from(audio.sample_rate())) as usize;
            let energy: f32 = audio.samples().iter().take(len).map(|sample| sample * sample).sum();
            paths.extend((energy / len as f32 > MIN_NOISE_POWER).then_some(path));
        }
    }
    Ok(paths)
}

/// Writes `enroll.csv` and `test.csv`.
fn write_protocol(directory: &Path, speakers: Sessions) -> Result<()> {
    let (mut enrollments, mut tests) = (Vec::new(), Vec::new());
    for ((speaker, sex), sessions) in &speakers {
        let enrollment = select_enrollment(&sessions[0])
            .filter(|_| select_tests(&sessions[1..]).len() >= MIN_TEST_COUNT);
        let speaker_tests = select_tests(&sessions[usize::from(enrollment.is_some())..]);
        let create_row = |(path, start, end): Segment| (path, speaker, sex, start, end);
        enrollments.extend(enrollment.into_iter().flatten().map(create_row));
        tests.extend(speaker_tests.into_iter().map(create_row));
    }
    fs::create_dir_all(directory)?;
    let header = ["path", "speaker", "sex", "start", "end"];
    write_manifest(&directory.join("enroll.csv"), &header, enrollments)?;
    write_manifest(&directory.join("test.csv"), &header, tests)
}

/// `None` if the session is too short.
fn select_enrollment(session: &[Segment]) -> Option<Vec<Segment>> {
    let (mut segments, mut remaining_seconds) = (Vec::new(), ENROLLMENT_SECONDS);
    for (path, _, seconds) in session {
        segments.push((path.clone(), 0.0, seconds.min(remaining_seconds)));
        remaining_seconds -= seconds;
        if remaining_seconds < ENROLLMENT_TOLERANCE_SECONDS {
            return Some(segments);
        }
    }
    None
}

/// Spread evenly over the sessions.
fn select_tests(sessions: &[Vec<Segment>]) -> Vec<Segment> {
    let segments = sessions.iter().flatten().flat_map(|(path, _, seconds)| {
        let starts =
            (0..(seconds / TEST_SECONDS) as u32).map(|index| f64::from(index) * TEST_SECONDS);
        starts.map(|start| (path.clone(), start, start + TEST_SECONDS))
    });
    let segments = segments.collect_vec();
    let count = segments.len().min(MAX_TEST_COUNT);
    (0..count)
        .map(|index| segments[index * (segments.len() - 1) / (count - 1).max(1)].clone())
        .collect()
}

fn write_manifest(
    path: &Path,
    header: &[&str],
    rows: impl IntoIterator<Item: serde::Serialize>,
) -> Result<()> {
    let mut writer = csv::Writer::from_path(path)?;
    writer.write_record(header)?;
    rows.into_iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.flush()?)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_reader(std::io::BufReader::new(File::open(path)?))?);
    read().with_context(|| path.display().to_string())
}

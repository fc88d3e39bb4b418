//! A CSV file with a row per utterance.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use csv::{ReaderBuilder, StringRecord, Trim};
use unicode_normalization::UnicodeNormalization;

use crate::channel::{Channel, parse_channel};
use crate::channel_selection::find_multichannel_files;
use crate::error::Error;
use crate::recording::{Recording, Source};
use crate::sex::Sex;
use crate::span::Span;
use crate::text::{read_text, to_nfc};
use crate::utterance::Utterance;

const DELIMITERS: [u8; 3] = *b",;\t";
/// The maximum number of title rows above the header.
const MAX_TITLE_ROWS: usize = 20;

/// The index of each column.
struct Header {
    path: usize,
    speaker: usize,
    id: Option<usize>,
    sex: Option<usize>,
    session: Option<usize>,
    start: Option<usize>,
    end: Option<usize>,
    channel: Option<usize>,
}

impl Header {
    fn read(record: &StringRecord) -> Option<Self> {
        let normalise_heading = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        let names: Vec<String> = record.iter().map(normalise_heading).collect();
        let find_column = |known_names: &[&str]| {
            known_names.iter().find_map(|k| names.iter().position(|n| n == k))
        };
        Some(Self {
            path: find_column(&["path", "filepath", "file", "filename", "audio", "wav"])?,
            speaker: find_column(&["speaker", "speakerid", "spk", "spkid"])?,
            id: find_column(&["utterance", "utteranceid", "id"]),
            sex: find_column(&["sex", "gender"]),
            session: find_column(&["session", "sessionid"]),
            start: find_column(&["start", "starttime", "startseconds", "begin"]),
            end: find_column(&["end", "endtime", "endseconds", "stop"]),
            channel: find_column(&["channel", "channelid", "channelindex", "side"]),
        })
    }

    /// Rejects a time column that would be ignored, since whole files would then be used without
    /// warning.
    fn check(&self, record: &StringRecord) -> Result<(), String> {
        let is_ignored = |name: &&str| {
            let name = name.to_lowercase();
            name.split(|letter: char| !letter.is_alphabetic()).any(|word| match word {
                "start" | "begin" | "onset" | "offset" => self.start.is_none(),
                "end" | "stop" => self.end.is_none(),
                _ => false,
            })
        };
        record.iter().find(is_ignored).map_or(Ok(()), |name| {
            Err(format!(
                "the column `{name}` would not be read; give segments as `start` and `end` in \
                 seconds, or rename it"
            ))
        })
    }
}

pub(crate) fn read(path: &Path, root: &Path) -> Result<Vec<Utterance>, Error> {
    let text = read_text(path)?;
    let find_header = |delimiter: u8| {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut records = builder.from_reader(text.as_bytes()).into_records();
        let mut leading_rows = records.by_ref().take(MAX_TITLE_ROWS).flatten();
        let (header, names) = leading_rows.find_map(|row| Some((Header::read(&row)?, row)))?;
        let (recordings, speakers) = Default::default();
        let reader =
            RowParser { header, column_count: names.len(), delimiter, root, recordings, speakers };
        Some((reader, names, records))
    };
    let missing_header = "a manifest needs a header row with the columns `path` and `speaker`";
    let (mut rows, names, records) = DELIMITERS
        .into_iter()
        .find_map(find_header)
        .ok_or_else(|| Error::in_file(path, missing_header))?;
    rows.header.check(&names).map_err(|problem| {
        Error::at_line(path, get_line_number(get_byte_offset(&names), &text), problem)
    })?;

    let (mut utterances, mut positions) = (Vec::new(), Vec::new());
    for record in records {
        let record = record.map_err(|error| Error::in_file(path, error))?;
        if record.iter().all(str::is_empty) {
            continue;
        }
        let create_error = |problem: String| {
            Error::at_line(path, get_line_number(get_byte_offset(&record), &text), problem)
        };
        utterances.push(rows.parse_row(&record).map_err(create_error)?);
        positions.push(get_byte_offset(&record));
    }

    // A default id names the channel only where that tells rows apart.
    let multichannel_files =
        find_multichannel_files(utterances.iter().map(|(utterance, _)| utterance));
    let mut ids = HashSet::new();
    let finish_utterance =
        |((mut utterance, has_default_id), position): ((Utterance, bool), usize)| {
            if let Some(channel) = utterance.recording.channel.filter(|_| has_default_id)
                && utterance.recording.path().is_some_and(|path| multichannel_files.contains(path))
            {
                utterance.id += &format!("-ch{}", channel.index);
            }
            if !ids.insert(utterance.id.clone()) {
                let problem = format!("`{}` is listed twice", utterance.id);
                return Err(Error::at_line(path, get_line_number(position, &text), problem));
            }
            Ok(utterance)
        };
    utterances.into_iter().zip(positions).map(finish_utterance).collect()
}

fn get_byte_offset(record: &StringRecord) -> usize {
    record.position().map_or(0, |position| position.byte() as usize)
}

/// The reader's own position is that of any line ends before the record.
fn get_line_number(position: usize, text: &str) -> usize {
    let start = text.len() - text[position..].trim_start_matches(['\r', '\n']).len();
    text[..start].matches('\n').count() + 1
}

struct RowParser<'a> {
    header: Header,
    column_count: usize,
    delimiter: u8,
    root: &'a Path,
    /// By path and channel, so that a file with many segments is decoded once for each channel.
    recordings: HashMap<(String, Option<usize>), Arc<Recording>>,
    /// Each speaker's first spelling and sex, under the name without case, width or trailing marks.
    speakers: HashMap<String, (String, Option<Sex>)>,
}

impl RowParser<'_> {
    /// The row's utterance, and whether its id is the default one.
    fn parse_row(&mut self, record: &StringRecord) -> Result<(Utterance, bool), String> {
        if record.iter().skip(self.column_count).any(|cell| !cell.is_empty()) {
            let delimiter = char::from(self.delimiter);
            return Err(format!(
                "the row has more cells than the header has columns; quote cells that contain {delimiter:?}"
            ));
        }
        let get_cell = |column: Option<usize>| record.get(column?).filter(|cell| !cell.is_empty());
        let path = get_cell(Some(self.header.path)).ok_or("the `path` cell is empty")?;
        let speaker = get_cell(Some(self.header.speaker)).ok_or("the `speaker` cell is empty")?;
        let start = get_cell(self.header.start).map(|time| self.parse_seconds(time)).transpose()?;
        let end = get_cell(self.header.end).map(|time| self.parse_seconds(time)).transpose()?;
        let span = Span::new(start.unwrap_or(0.0), end.unwrap_or(f64::INFINITY))?;
        // Corpora have other values here too, and those speakers count in neither group.
        let sex = get_cell(self.header.sex).and_then(|sex| sex.parse().ok());
        self.check_speaker(speaker, sex)?;

        let channel = get_cell(self.header.channel).map(parse_channel).transpose();
        let channel = channel
            .map_err(|problem| format!("{problem}; rename the column if it has another meaning"))?;
        let recording = self.recordings.entry((path.to_owned(), channel)).or_insert_with(|| {
            let source = Source::File(self.root.join(path.replace('\\', "/")));
            Recording::with_channel(path.to_owned(), source, channel.map(Channel::allowing_mono))
        });
        let id = match (get_cell(self.header.id), start) {
            (Some(id), _) => id.to_owned(),
            (None, Some(start)) => format!("{path}-{:05.0}", start * 100.0),
            (None, None) => path.to_owned(),
        };
        let utterance = Utterance {
            id,
            sex,
            session: get_cell(self.header.session).unwrap_or_default().to_owned(),
            span,
            ..Utterance::from_recording(Arc::clone(recording), speaker)
        };
        Ok((utterance, get_cell(self.header.id).is_none()))
    }

    /// A typo would split one speaker in two, and turn their target trials into non-target trials.
    fn check_speaker(&mut self, name: &str, sex: Option<Sex>) -> Result<(), String> {
        let normalised_name =
            name.trim_end_matches(['.', ',', ';', '\0']).to_lowercase().nfkc().collect();
        let (first, known_sex) =
            self.speakers.entry(normalised_name).or_insert_with(|| (name.to_owned(), sex));
        if first != name && to_nfc(first) != to_nfc(name) {
            return Err(format!(
                "`{name}` and `{first}` may be one speaker; make the names identical, \
                 or differ by more than case and punctuation"
            ));
        }
        *known_sex = known_sex.or(sex);
        if sex.is_some() && sex != *known_sex {
            return Err(format!("speaker `{name}` has conflicting values in the `sex` column"));
        }
        Ok(())
    }

    /// Unless the delimiter is a comma, a comma is a decimal separator.
    fn parse_seconds(&self, time: &str) -> Result<f64, String> {
        let normalised_time =
            if self.delimiter == b',' { time.to_owned() } else { time.replace(',', ".") };
        normalised_time
            .parse()
            .map_err(|_| format!("`{time}` is not a time in seconds, such as 1234.5"))
    }
}

//! `cargo xtask formants`: how often the formant tracker misses reference measurements.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use comfy_table::{Table, presets};
use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use voxver::dsp::FormantTracker;
use voxver_corpus::read_text;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The tracker's settings and the references, as in configs/formant/vowels.toml
    config: PathBuf,
    /// A CSV file of references to use instead of the config's
    #[arg(long, value_name = "FILE")]
    references: Option<PathBuf>,
    /// Print JSON, with rates as fractions
    #[arg(long)]
    json: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    references: PathBuf,
    /// Files whose names begin with one of these are reported apart from the rest.
    #[serde(default)]
    development: Vec<String>,
    #[serde(default)]
    tracker: FormantTracker,
}

/// F1 to F3 in Hz at one `time` of a recording, whose path starts at the CSV file's directory.
#[derive(Deserialize)]
struct Reference {
    file: String,
    group: String,
    time: f64,
    f1: Option<f64>,
    f2: Option<f64>,
    f3: Option<f64>,
}

/// How many references there are, and the fractions that the tracker misses.
#[derive(Serialize)]
struct Accuracy {
    values: usize,
    over_10_percent: f64,
    over_20_percent: f64,
}

#[derive(Serialize)]
struct Report<'a> {
    all: Accuracy,
    parts: IndexMap<&'a str, Accuracy>,
    groups: IndexMap<&'a str, Accuracy>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let config: Config = toml::from_str(&read_text(&args.config)?)
        .with_context(|| args.config.display().to_string())?;
    config.tracker.check()?;
    let path = args
        .references
        .clone()
        .unwrap_or_else(|| resolve_relative_to(&args.config, &config.references));
    let references = parse_references(&read_text(&path)?).with_context(|| {
        format!("{} must have the comma-separated columns file,group,time,f1,f2,f3", path.display())
    })?;
    let errors =
        references.par_iter().map(|reference| reference.compute_errors(&config.tracker, &path));
    let errors = errors.collect::<Result<Vec<_>>>()?;
    ensure!(errors.iter().any(|errors| !errors.is_empty()), "{} has no formants", path.display());

    let get_part = |reference: &Reference| {
        let is_development =
            config.development.iter().any(|start| reference.file.starts_with(start));
        if is_development { "development" } else { "held back" }
    };
    let report = Report {
        all: Accuracy::from_errors(&errors.concat()),
        parts: compute_breakdown(references.iter().map(get_part), &errors),
        groups: compute_breakdown(references.iter().map(|reference| &*reference.group), &errors),
    };
    let text =
        if args.json { serde_json::to_string_pretty(&report)? } else { report.format_table() };
    Ok(writeln!(io::stdout(), "{text}")?)
}

fn resolve_relative_to(file: &Path, relative: impl AsRef<Path>) -> PathBuf {
    file.parent().unwrap_or(Path::new("")).join(relative)
}

fn parse_references(text: &str) -> Result<Vec<Reference>> {
    let mut reader =
        csv::ReaderBuilder::new().trim(csv::Trim::All).flexible(true).from_reader(text.as_bytes());
    let header: csv::StringRecord = reader.headers()?.iter().map(str::to_lowercase).collect();
    // Serde would take a column that is absent for one that is blank.
    for name in ["f1", "f2", "f3"] {
        ensure!(header.iter().any(|column| column == name), "there is no column `{name}`");
    }
    let mut references = Vec::new();
    for row in reader.records() {
        let row = row?;
        if !row.as_slice().is_empty() {
            let line = row.position().map_or(0, csv::Position::line);
            ensure!(row.len() == header.len(), "line {line} has {} cells", row.len());
            references.push(row.deserialize(Some(&header))?);
        }
    }
    Ok(references)
}

impl Reference {
    /// The tracker's relative error for each formant that is given; infinite if it finds none.
    fn compute_errors(&self, tracker: &FormantTracker, csv: &Path) -> Result<Vec<f64>> {
        let Self { file, time, .. } = self;
        let audio = voxver::audio::read(resolve_relative_to(csv, file))?;
        ensure!((0.0..=audio.seconds()).contains(time), "the time {time} s is outside {file}");
        let frames = tracker.track(audio.samples(), audio.sample_rate())?;
        let nearest_frame =
            frames.iter().min_by(|a, b| (a.time - time).abs().total_cmp(&(b.time - time).abs()));
        let actual = nearest_frame.map(|frame| frame.formants).unwrap_or_default();

        let mut errors = Vec::new();
        for (expected, actual) in [self.f1, self.f2, self.f3].into_iter().zip(actual) {
            let Some(expected) = expected else { continue };
            ensure!(
                expected > 0.0,
                "{file} has an invalid reference formant of {expected} Hz; leave an unknown formant's cell empty"
            );
            let actual = actual.map_or(f64::INFINITY, |formant| formant.frequency.into());
            errors.push((actual / expected - 1.0).abs());
        }
        Ok(errors)
    }
}

/// The accuracy under each label, given each reference's label and errors.
fn compute_breakdown<'a>(
    labels: impl Iterator<Item = &'a str>,
    errors: &[Vec<f64>],
) -> IndexMap<&'a str, Accuracy> {
    let mut pooled_errors = IndexMap::<_, Vec<f64>>::new();
    for (label, errors) in labels.zip(errors).filter(|(_, errors)| !errors.is_empty()) {
        pooled_errors.entry(label).or_default().extend(errors);
    }
    pooled_errors
        .into_iter()
        .map(|(label, errors)| (label, Accuracy::from_errors(&errors)))
        .collect()
}

impl Accuracy {
    fn from_errors(errors: &[f64]) -> Self {
        let values = errors.len();
        let fraction_over =
            |limit| errors.iter().filter(|&&error| error > limit).count() as f64 / values as f64;
        Self { values, over_10_percent: fraction_over(0.1), over_20_percent: fraction_over(0.2) }
    }
}

impl Report<'_> {
    fn format_table(&self) -> String {
        let mut table = Table::new();
        table.load_style(presets::ASCII_MARKDOWN);
        table.set_header(["Talkers", "Values", "Off by over 10%", "Off by over 20%"]);
        for (name, row) in [(&"all", &self.all)].into_iter().chain(&self.parts).chain(&self.groups)
        {
            let [over_10, over_20] = [row.over_10_percent, row.over_20_percent]
                .map(|fraction| format!("{:.2}%", 100.0 * fraction));
            table.add_row([
                name.escape_debug().to_string(),
                row.values.to_string(),
                over_10,
                over_20,
            ]);
        }
        table.to_string()
    }
}

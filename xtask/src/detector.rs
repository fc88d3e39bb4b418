//! `cargo xtask detector`: how much real speech the voicing detector keeps when it is degraded.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use comfy_table::{Table, presets};
use voxver::dsp::augment::Degradation;
use voxver::dsp::{FrontEnd, SpeechDetector};
use voxver_corpus::ReadOptions;
use voxver_experiment::read_labelled_audio;

const RATE: u32 = 16_000;
const SAMPLES_PER_SECOND: usize = RATE as usize;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Corpora, of which the start of each speaker's first recording is used
    #[arg(required = true)]
    corpora: Vec<PathBuf>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut recordings = Vec::new();
    for corpus in &args.corpora {
        let mut seen_speakers = HashSet::new();
        for (speaker, audio) in read_labelled_audio(corpus, &ReadOptions::default(), &|_| {})? {
            if seen_speakers.insert(speaker) {
                let mut samples = audio.resampled(RATE)?.into_samples();
                samples.truncate(8 * SAMPLES_PER_SECOND);
                recordings.push(samples);
            }
        }
    }

    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN);
    table.set_header(["Condition", "Frames kept", "Nothing kept", "Nothing of the loudest second"]);
    let create_clean_condition = Degradation::default;
    for (name, degradation) in [
        ("Clean", create_clean_condition()),
        ("Noise at 10 dB SNR", Degradation { snr_db: Some(10.0), ..create_clean_condition() }),
        (
            "Reverberation, RT60 0.6 s",
            Degradation { reverberation_seconds: 0.6, ..create_clean_condition() },
        ),
        ("Telephone", Degradation { telephone: true, ..create_clean_condition() }),
    ] {
        let (mut energy_frame_count, mut kept_count, mut lost_count, mut lost_second_count) =
            (0, 0, 0, 0);
        for (seed, samples) in (0..).zip(&recordings) {
            energy_frame_count += count_speech_frames(SpeechDetector::Energy, samples)?;
            let mut samples = samples.clone();
            degradation.apply(&mut samples, RATE, seed)?;
            let frame_count = count_speech_frames(SpeechDetector::Voicing, &samples)?;
            kept_count += frame_count;
            lost_count += usize::from(frame_count == 0);
            lost_second_count += usize::from(
                count_speech_frames(SpeechDetector::Voicing, find_loudest_second(&samples))? == 0,
            );
        }
        let percentage = format!("{:.0}%", 100.0 * kept_count as f64 / energy_frame_count as f64);
        table.add_row([
            name.to_owned(),
            percentage,
            lost_count.to_string(),
            lost_second_count.to_string(),
        ]);
    }
    Ok(writeln!(io::stdout(), "{} recordings\n{table}", recordings.len())?)
}

fn count_speech_frames(speech_detector: SpeechDetector, samples: &[f32]) -> Result<usize> {
    let front_end = FrontEnd { speech_detector, speech_range_db: 40.0, ..FrontEnd::default() };
    Ok(front_end.features(samples)?.nrows())
}

/// The loudest second, or all of a shorter recording.
fn find_loudest_second(samples: &[f32]) -> &[f32] {
    let compute_energy = |second: &[f32]| second.iter().map(|sample| sample * sample).sum::<f32>();
    let seconds = samples.windows(SAMPLES_PER_SECOND).step_by(SAMPLES_PER_SECOND / 10);
    seconds.max_by(|a, b| compute_energy(a).total_cmp(&compute_energy(b))).unwrap_or(samples)
}

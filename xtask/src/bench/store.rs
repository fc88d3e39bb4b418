//! The store's jobs. Each is all that its command does: opening the store, reading the audio and
//! writing to the disk. No peer has a store.

use std::path::Path;

use anyhow::{Result, ensure};
use ndarray::Array1;
use rusqlite::Connection;
use voxver::Store;
use voxver::audio::{self, Audio};
use voxver::dsp::synth::{Sex, Voice};
use voxver::store::{EnrollmentOptions, IfEnrolled};

use super::job::{Job, Measurement};
use super::timing::time_fastest;
use super::tolerance::Tolerance;

const RATE: u32 = 16_000;
/// How many speakers are really enrolled. The other speakers are copies, which cost the same to
/// read.
const DISTINCT_SPEAKER_COUNT: u32 = 10;

/// Synthetic voices are much alike, so a store would take many for one another.
const OPTIONS: EnrollmentOptions =
    EnrollmentOptions { if_enrolled: IfEnrolled::Replace, allows_known_voice: true };

type Operation = fn(&Store, &Path) -> Result<()>;

pub(super) fn list_jobs() -> impl Iterator<Item = Job> {
    let commands: [(&str, f64, Operation); 3] = [
        ("enroll", 20.0, |store, wav| {
            Ok(store.enroll("new", &[audio::read(wav)?], OPTIONS).map(drop)?)
        }),
        ("verify", 5.0, |store, wav| {
            ensure!(store.verify("0", &audio::read(wav)?, None)?.margin().is_some(), "undecided");
            Ok(())
        }),
        ("identify", 5.0, |store, wav| {
            ensure!(!store.identify(&audio::read(wav)?, None)?.candidates.is_empty(), "undecided");
            Ok(())
        }),
    ];
    [DISTINCT_SPEAKER_COUNT, 10_000].into_iter().flat_map(move |speakers| {
        commands.map(|(command, seconds, operation)| Job {
            name: format!("Store of {speakers}, {command} {seconds} s"),
            workload: Box::new(move |directory, repeats| {
                let (path, wav) = (directory.join("voices.db"), directory.join("speech.wav"));
                populate_store(&path, speakers)?;
                write_wav(&wav, &synthesise_speech(0, 1, seconds))?;
                let (seconds, ()) =
                    time_fastest(repeats, || operation(&Store::open(&path)?, &wav))?;
                Ok(Measurement { seconds, output: Array1::zeros(0) })
            }),
            peers: &[],
            tolerance: Tolerance::Within(0.0),
        })
    })
}

fn synthesise_speech(voice: u32, take: u64, seconds: f64) -> Vec<f32> {
    Voice::new(voice.into(), Sex::Female).speak(take, seconds, RATE)
}

fn write_wav(path: &Path, samples: &[f32]) -> Result<()> {
    let sample_format = hound::SampleFormat::Float;
    let spec =
        hound::WavSpec { channels: 1, sample_rate: RATE, bits_per_sample: 32, sample_format };
    let mut writer = hound::WavWriter::create(path, spec)?;
    samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
    Ok(writer.finalize()?)
}

/// Makes a store of `speakers` speakers, with each one's rows together as enrolling leaves them.
fn populate_store(path: &Path, speakers: u32) -> Result<()> {
    let store = Store::open_or_create(path, Some(&voxver::System::built_in("gmm-ubm")?))?;
    for voice in 0..DISTINCT_SPEAKER_COUNT {
        let sample = Audio::new(synthesise_speech(voice, 0, 20.0), RATE)?;
        store.enroll(&voice.to_string(), &[sample], OPTIONS)?;
    }
    let mut connection = Connection::open(path)?;
    let sql = connection.transaction()?;
    for id in DISTINCT_SPEAKER_COUNT + 1..=speakers {
        let source_id = id % DISTINCT_SPEAKER_COUNT + 1;
        sql.execute_batch(&format!(
            "INSERT INTO speakers VALUES ({id}, 'copy {id}', 'copy {id}');
             INSERT INTO templates SELECT {id}, {id}, change, time, seconds, template
                 FROM templates WHERE speaker = {source_id};
             INSERT INTO fingerprints SELECT {id}, {id}, fingerprint, acoustic, {id}
                 FROM fingerprints WHERE speaker = {source_id};
             INSERT INTO index_keys SELECT {id}, index_id, key
                 FROM index_keys WHERE speaker = {source_id};"
        ))?;
    }
    // The state of `gmm-ubm` is each band's sum of embeddings, and its speaker count.
    let state: Vec<u8> = sql.query_row("SELECT state FROM state", [], |row| row.get(0))?;
    let global_models: [(Vec<i64>, u32); 2] = postcard::from_bytes_exact(&state)?;
    let global_models =
        global_models.map(|(sum, count)| (sum, count * (speakers / DISTINCT_SPEAKER_COUNT)));
    sql.execute("UPDATE state SET state = ?", [postcard::to_vec(&global_models)?])?;
    Ok(sql.commit()?)
}

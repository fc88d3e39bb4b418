//! Prints the median F1 to F3 of a 16-bit mono WAV file: `cargo run --example vowel FILE`.
#![allow(clippy::print_stdout, reason = "the example prints its result")]

use voxver_dsp::FormantTracker;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut wav =
        hound::WavReader::open(std::env::args_os().nth(1).ok_or("usage: vowel FILE.wav")?)?;
    let spec = wav.spec();
    if spec.channels != 1 {
        return Err(format!("the file has {} channels, expected 1", spec.channels).into());
    }
    let samples = wav.samples::<i16>().map(|sample| sample.map(f32::from));
    let samples = samples.collect::<Result<Vec<_>, _>>()?;

    let frames = FormantTracker::default().track(&samples, spec.sample_rate)?;
    for formant_index in 0..3 {
        let track = frames.iter().filter_map(|frame| frame.formants[formant_index]);
        let mut track: Vec<f32> = track.map(|formant| formant.frequency).collect();
        track.sort_by(f32::total_cmp);
        let median = track.get(track.len() / 2).ok_or("the file contains no voiced frames")?;
        println!("F{}: {median:.0} Hz", formant_index + 1);
    }
    Ok(())
}

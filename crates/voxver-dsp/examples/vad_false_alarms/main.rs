//! Prints how many of 24 instances of each non-speech sound the voicing VAD accepts.
#![allow(clippy::print_stdout, reason = "the example prints its result")]

mod sounds;

use voxver_dsp::augment::Degradation;
use voxver_dsp::{Error, FrontEnd, Kind, SpeechDetector};

fn main() -> Result<(), Error> {
    let front_end = FrontEnd {
        speech_detector: SpeechDetector::Voicing,
        speech_range_db: 40.0,
        ..FrontEnd::plain(Kind::Lpcc)
    };
    let add_noise = |snr_db| Degradation { snr_db: Some(snr_db), ..Degradation::default() };
    let conditions = [
        add_noise(40.0),
        add_noise(10.0),
        Degradation { reverberation_seconds: 0.6, ..add_noise(40.0) },
        Degradation { telephone: true, ..add_noise(40.0) },
    ];
    for (name, generator) in sounds::SOUNDS {
        let mut false_alarm_count = 0;
        for (seed, condition) in (5000..5024).zip(conditions.iter().cycle()) {
            let mut samples = sounds::render_sound(generator, seed);
            condition.apply(&mut samples, 16_000, seed)?;
            false_alarm_count += usize::from(!front_end.features(&samples)?.is_empty());
        }
        println!("{name}: {false_alarm_count}");
    }
    Ok(())
}

//! Prints the rate, duration and band of each recording: `cargo run --example inspect FILE…`.
#![allow(clippy::print_stdout, reason = "the example prints its result")]

fn main() {
    for path in std::env::args_os().skip(1) {
        match voxver_audio::read(&path) {
            Ok(audio) => {
                let band = audio
                    .bandwidth()
                    .map_or("silent".into(), |band| format!("up to {:.0} Hz", band.high));
                println!(
                    "{}: {} Hz, {:.2} s, {band}",
                    path.display(),
                    audio.sample_rate(),
                    audio.seconds()
                );
            }
            Err(error) => println!("{error}"),
        }
    }
}

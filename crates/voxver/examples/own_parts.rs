//! Puts features and scores of your own in place of ours: `cargo run --example own_parts FILE…`.
//!
//! Give two recordings of each person in turn. The first enrolls, and the second is tested.
#![allow(clippy::print_stdout, reason = "the output is the point")]

use ndarray::{Array2, Axis};
use voxver::eval::Scores;
use voxver::{Enrollment, Probe, System, Verifier, audio};

/// Our own features: the normalised autocorrelation of each 25 ms.
fn frames(samples: &[f32]) -> Array2<f32> {
    let (frames, _) = samples.as_chunks::<400>();
    Array2::from_shape_fn((frames.len(), 20), |(frame, lag)| {
        let at = |lag: usize| frames[frame].iter().zip(&frames[frame][lag..]).map(|(a, b)| a * b);
        at(lag + 1).sum::<f32>() / at(0).sum::<f32>().max(f32::MIN_POSITIVE)
    })
}

/// Our own score: how near the mean frames are.
fn nearness(one: &Array2<f32>, other: &Array2<f32>) -> Option<f64> {
    Some(f64::from(-(one.mean_axis(Axis(0))? - other.mean_axis(Axis(0))?).pow2().sum()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut recordings = Vec::new();
    for path in std::env::args_os().skip(1) {
        recordings.push(frames(audio::read(path)?.resampled(16_000)?.samples()));
    }
    let (people, _) = recordings.as_chunks::<2>();

    let mut verifier = Verifier::new(&System::built_in("gsm")?)?;
    let offer = |(person, [first, _]): (usize, &[Array2<f32>; 2])| Enrollment {
        person,
        samples: vec![first.clone().into()],
    };
    let ids = verifier.enroll(&people.iter().enumerate().map(offer).collect::<Vec<_>>())?;

    let (mut by_mixtures, mut by_means) = (Vec::new(), Vec::new());
    for (tested, [_, test]) in people.iter().enumerate() {
        let mut probe = Probe::new(test.clone().into());
        for (claimed, id) in ids.iter().enumerate() {
            let near = nearness(&people[claimed][0], test).ok_or("a recording is empty")?;
            by_means.push((near, claimed == tested));
            by_mixtures.push((verifier.score(id.clone()?, &mut probe)?, claimed == tested));
        }
    }
    for (name, trials) in [("the global speaker model", by_mixtures), ("mean frames", by_means)] {
        println!("EER by {name}: {:.1}%", 100.0 * Scores::from_labelled(trials)?.eer());
    }
    Ok(())
}

//! Timing a function.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;

/// Runs `workload` at least once, and returns its shortest time in seconds with its result.
pub(super) fn time_fastest<T>(repeats: u32, workload: impl Fn() -> Result<T>) -> Result<(f64, T)> {
    time_fastest_on(&(), repeats, |()| workload())
}

/// The same for work that consumes its input. Copying that is not timed.
pub(super) fn time_fastest_on<I: Clone, T>(
    input: &I,
    repeats: u32,
    workload: impl Fn(I) -> Result<T>,
) -> Result<(f64, T)> {
    let time_once = || {
        let (input, start) = (input.clone(), Instant::now());
        let result = black_box(workload(input)?);
        anyhow::Ok((start.elapsed().as_secs_f64(), result))
    };
    let (mut seconds, result) = time_once()?;
    for _ in 1..repeats {
        seconds = seconds.min(time_once()?.0);
    }
    Ok((seconds, result))
}

//! One row of the speed table.

use std::path::Path;

use anyhow::{Context, Result};
use ndarray::Array1;
use rayon::ThreadPoolBuilder;

use super::args::Args;
use super::peer::Peer;
use super::tolerance::Tolerance;

/// A task that voxver and some peers can all do.
pub(super) struct Job {
    pub(super) name: String,
    pub(super) workload: Workload,
    pub(super) peers: &'static [Peer],
    pub(super) tolerance: Tolerance,
}

/// Writes a job's input into a directory for the peers, then runs voxver on it some number of
/// times.
pub(super) type Workload = Box<dyn Fn(&Path, u32) -> Result<Measurement> + Sync>;

/// One tool's output for a job, and how long its fastest run took.
pub(super) struct Measurement {
    pub(super) seconds: f64,
    pub(super) output: Array1<f64>,
}

impl Job {
    /// A job that no peer does. `time` gives its seconds.
    pub(super) fn without_peers(
        name: &str,
        time: impl Fn(&Path, u32) -> Result<f64> + Sync + 'static,
    ) -> Self {
        let workload = move |directory: &Path, repeats| {
            Ok(Measurement { seconds: time(directory, repeats)?, output: Array1::zeros(0) })
        };
        Self {
            name: name.to_owned(),
            workload: Box::new(workload),
            peers: &[],
            tolerance: Tolerance::Within(0.0),
        }
    }

    /// Runs voxver on `threads` threads.
    fn measure(&self, threads: usize, directory: &Path, repeats: u32) -> Result<Measurement> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        pool.install(|| (self.workload)(directory, repeats))
    }

    /// Its rows of the table.
    pub(super) fn measure_rows(&self, args: &Args) -> Result<Vec<Vec<String>>> {
        let directory = tempfile::tempdir()?;
        let measurement = self.measure(1, directory.path(), args.repeats)?;
        let create_row = |cells: &[String]| {
            [&[self.name.clone(), format!("{:.4}", measurement.seconds)], cells].concat()
        };
        if let Some(threads) = args.threads {
            let seconds =
                self.measure(threads.get(), tempfile::tempdir()?.path(), args.repeats)?.seconds;
            let speedup = format!("{:.2}×", measurement.seconds / seconds);
            return Ok(vec![create_row(&[
                format!("{threads} threads"),
                format!("{seconds:.4}"),
                speedup,
            ])]);
        }
        let compare_with_peer = |peer: &Peer| {
            let Some((seconds, output)) =
                peer.measure(&args.python, directory.path(), args.repeats)?
            else {
                return Ok(create_row(&[peer.name.into(), "missing".into()]));
            };
            let difference =
                output.map(|output| self.tolerance.check(&measurement.output, &output));
            let describe_mismatch = || format!("{} disagrees on {}", peer.name, self.name);
            let difference = difference.transpose().with_context(describe_mismatch)?;
            Ok(create_row(&[
                peer.name.into(),
                format!("{seconds:.4}"),
                format!("{:.2}×", seconds / measurement.seconds),
                difference.map(|difference| format!("{difference:.1e}")).unwrap_or_default(),
            ]))
        };
        if self.peers.is_empty() {
            Ok(vec![create_row(&[])])
        } else {
            self.peers.iter().map(compare_with_peer).collect()
        }
    }
}

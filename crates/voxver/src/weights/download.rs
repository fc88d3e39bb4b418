//! Downloading weights into the hub's cache.
//!
//! `hf-hub` has no timeout and no checksum, and leaves a partial file when it is interrupted. So it
//! downloads into a temporary cache under a watchdog, and only a verified file enters the real one.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};
use std::{fs, io};

use hf_hub::HFClient;
use hf_hub::progress::{DownloadEvent, Progress, ProgressEvent, ProgressHandler};
use sha2::{Digest, Sha256};

use super::catalogue::Weights;
use super::hub::Hub;
use crate::error::Error;

/// How long the server may send nothing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
/// The hub's Xet protocol reports at intervals, but counts bytes only in blocks of megabytes.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const MAX_RETRY_COUNT: usize = 1;

type Cause = Box<dyn std::error::Error + Send + Sync>;

impl Hub {
    /// Downloads `weights` into the cache, checks their SHA-256, and returns the file's path.
    /// `report_progress` is given the bytes received so far.
    ///
    /// It blocks, and so must not be called from an asynchronous task.
    ///
    /// # Errors
    ///
    /// [`Error::Download`]. The cache is then unchanged. A server that sends nothing is given four
    /// seconds.
    pub fn download(
        &self,
        weights: &Weights,
        report_progress: impl FnMut(u64),
    ) -> Result<PathBuf, Error> {
        self.try_download(weights, report_progress).map_err(|cause| {
            let causes = std::iter::successors(Some(&*cause as &dyn std::error::Error), |cause| {
                cause.source()
            });
            let root_cause =
                causes.skip(1).last().map_or(String::new(), |root| format!(": {root}"));
            Error::Download { name: weights.name, problem: format!("{cause}{root_cause}") }
        })
    }

    fn try_download(
        &self,
        weights: &Weights,
        report_progress: impl FnMut(u64),
    ) -> Result<PathBuf, Cause> {
        if self.is_offline {
            return Err("HF_HUB_OFFLINE is set".into());
        }
        let repository =
            self.locate_repository(weights).ok_or("there is no cache directory; set HF_HOME")?;
        let staging = tempfile::tempdir()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let result = runtime.block_on(self.fetch_file(weights, staging.path(), report_progress));
        // Dropping the runtime would wait for a DNS query that has no answer.
        runtime.shutdown_background();
        let staged_path = result?;

        let bytes = fs::read(&staged_path)?;
        let sha256 =
            String::from_iter(Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")));
        if sha256 != weights.sha256 {
            let (size, expected) = (bytes.len(), weights.sha256);
            return Err(format!(
                "the {size} bytes received have the SHA-256 {sha256}, expected {expected}"
            )
            .into());
        }
        let commit =
            staged_path.parent().and_then(Path::file_name).ok_or("the response names no commit")?;
        let path = repository.join("snapshots").join(commit).join(weights.file_name);
        for (path, contents) in
            [(&path, &bytes[..]), (&repository.join("refs/main"), commit.as_encoded_bytes())]
        {
            write_atomically(path, contents)
                .map_err(|error| format!("{}: {error}", path.display()))?;
        }
        Ok(path)
    }

    /// The file's path in a snapshot of the cache at `staging_directory`.
    async fn fetch_file(
        &self,
        weights: &Weights,
        staging_directory: &Path,
        mut report_progress: impl FnMut(u64),
    ) -> Result<PathBuf, Cause> {
        let builder = HFClient::builder().endpoint(&self.endpoint).cache_dir(staging_directory);
        let client = builder.retry_max_attempts(MAX_RETRY_COUNT).build()?;
        let (owner, name) = hf_hub::split_id(weights.repository);
        let (repository, (sender, receiver)) = (client.model(owner, name), mpsc::channel());
        let request = repository.download_file().filename(weights.file_name);
        let mut download = pin!(request.progress(Progress::new(ByteCountSender(sender))).send());

        let (mut received_count, mut event_time, mut growth_time) =
            (0, Instant::now(), Instant::now());
        loop {
            let result = tokio::time::timeout(POLL_INTERVAL, &mut download).await;
            for byte_count in receiver.try_iter() {
                event_time = Instant::now();
                if byte_count > received_count {
                    (received_count, growth_time) = (byte_count, event_time);
                    report_progress(byte_count);
                }
            }
            if let Ok(result) = result {
                return Ok(result?);
            } else if received_count > weights.size {
                return Err(
                    format!("the file is larger than the expected {} bytes", weights.size).into()
                );
            } else if event_time.elapsed() > IDLE_TIMEOUT || growth_time.elapsed() > STALL_TIMEOUT {
                let seconds = growth_time.elapsed().as_secs();
                return Err(format!("the server sent no data for {seconds} s").into());
            }
        }
    }
}

/// Sends the bytes received so far, for each event.
struct ByteCountSender(Sender<u64>);

impl ProgressHandler for ByteCountSender {
    fn on_progress(&self, event: &ProgressEvent) {
        _ = self.0.send(match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().map(|file| file.bytes_completed).sum()
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed, ..
            }) => *bytes_completed,
            _ => 0,
        });
    }
}

fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    fs::create_dir_all(directory)?;
    // With the permissions of any new file, since users may share a cache.
    let mut file =
        tempfile::Builder::new().make_in(directory, |path| fs::File::create_new(path))?;
    file.write_all(contents)?;
    file.as_file().sync_data()?;
    Ok(file.persist(path).map(drop)?)
}

//! Tables on standard output; progress and warnings on standard error.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use comfy_table::{CellAlignment, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serializer;
use serde_json::Value;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;
use voxver_experiment::{
    Cell, Progress, Table, escape_controls, escape_document_controls, escape_json_controls,
};

/// Standard output and standard error.
#[derive(Debug)]
pub struct Terminal {
    /// Draws nothing unless standard error is a terminal.
    bar: ProgressBar,
    /// Whether results and errors are printed as JSON.
    is_json: AtomicBool,
}

impl Terminal {
    /// Also sends the libraries' warnings to standard error.
    pub(crate) fn open() -> Self {
        let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}");
        let bar = ProgressBar::no_length()
            .with_style(style.expect("the template is well formed"))
            .with_finish(ProgressFinish::AndClear);
        let log = LogWriter(bar.clone());
        let layer = fmt::layer()
            .with_ansi(false)
            .without_time()
            .with_target(false)
            .with_writer(move || log.clone());
        // The error of a failed download says all that the HTTP libraries would log.
        let filter =
            Targets::new().with_target("voxver", Level::WARN).with_target("xtask", Level::WARN);
        tracing_subscriber::registry().with(layer).with(filter).init();
        Self { bar, is_json: AtomicBool::new(false) }
    }

    pub(crate) fn set_json(&self, is_json: bool) {
        self.is_json.store(is_json, Ordering::Relaxed);
    }

    pub(crate) fn is_json(&self) -> bool {
        self.is_json.load(Ordering::Relaxed)
    }

    pub(crate) fn show_progress(&self, progress: Progress<'_>) {
        if progress.done == 0 {
            self.bar.set_message(escape_line(progress.task));
            self.bar.set_length(progress.total as u64);
        }
        self.bar.set_position(progress.done as u64);
    }

    pub(crate) fn hide_progress(&self) {
        self.bar.finish_and_clear();
        self.bar.reset();
    }

    /// A line on standard error that is no warning.
    pub(crate) fn print_notice(&self, notice: &str) {
        _ = LogWriter(self.bar.clone()).write(notice.as_bytes());
    }

    /// Lets `print` write text to standard output, with the progress bar hidden.
    ///
    /// Control characters are escaped in JSON and on a terminal. In a file or a pipe they stay,
    /// because the ids in score lines must match those in the user's lists.
    pub(crate) fn print(
        &self,
        print: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        let stdout = io::stdout().lock();
        let stdout: Box<dyn Write> = match (self.is_json(), stdout.is_terminal()) {
            (true, _) => Box::new(EscapingWriter { stdout, escape: escape_json_controls }),
            (_, true) => Box::new(EscapingWriter { stdout, escape: escape_document_controls }),
            _ => Box::new(stdout),
        };
        self.bar.suspend(|| {
            let mut out = io::BufWriter::new(stdout);
            print(&mut out)?;
            out.flush()
        })
    }

    pub(crate) fn print_json(&self, json: &Value) -> io::Result<()> {
        self.print(|out| writeln!(out, "{json}"))
    }

    /// Prints a JSON array without holding all of its items in memory.
    pub(crate) fn print_json_array(&self, items: impl Iterator<Item = Value>) -> io::Result<()> {
        self.print(|out| {
            serde_json::Serializer::new(&mut *out).collect_seq(items)?;
            writeln!(out)
        })
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// The table with its columns lined up.
pub(crate) fn format_table(table: &Table) -> comfy_table::Table {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::UTF8_HORIZONTAL_ONLY)
        .set_header(table.columns.iter().map(|name| escape_line(name)));
    for row in &table.rows {
        grid.add_row(row.iter().map(|cell| match cell {
            Cell::Text(text) => comfy_table::Cell::new(escape_line(text)),
            Cell::Number(number) => {
                comfy_table::Cell::new(number).set_alignment(CellAlignment::Right)
            }
        }));
    }
    grid
}

/// Users' text as one line or one table cell.
pub(crate) fn escape_line(text: &str) -> String {
    escape_controls(text).into_owned()
}

/// Each write must be whole characters. Those of a `BufWriter` are, if each write to it is.
struct EscapingWriter {
    stdout: io::StdoutLock<'static>,
    escape: fn(&str) -> Cow<'_, str>,
}

impl Write for EscapingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        self.stdout.write_all((self.escape)(&text).as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

/// Standard error, with the progress bar hidden. Each write is one event and its line feed.
#[derive(Clone)]
struct LogWriter(ProgressBar);

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let event = String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(bytes));
        let line = escape_line(&event) + "\n";
        self.0.suspend(|| io::stderr().write_all(line.as_bytes())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

//! Reports on standard output; warnings, errors and progress on standard error.

use crate::Outcome;
use indicatif::{ProgressBar, ProgressStyle};
use ppfile::error::Context;
use ppfile::name::Shown;
use ppfile::os::SECOND;
use ppfile::pack::Observer;
use ppfile::{Error, Result};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Mutex;

const NAME: &str = "standard output";

pub struct Output {
    pub json: bool,
    has_reported: bool,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, has_reported: false, stdout: BufWriter::with_capacity(1 << 16, io::stdout()) }
    }

    /// A line of the report for people. With `--json` there is none.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        if self.json { Ok(()) } else { writeln!(self.stdout, "{text}").about(NAME) }
    }

    /// The report for programs, which only `--json` prints.
    pub fn report(&mut self, value: impl FnOnce() -> Value) -> Result<()> {
        if !self.json {
            return Ok(());
        }
        self.has_reported = true;
        writeln!(self.stdout, "{:#}", value()).about(NAME)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.stdout.flush().about(NAME)
    }

    /// Prints the error that ended the command.
    pub fn fail(&mut self, error: &Error) -> Outcome {
        // Whoever closed the pipe has all that they want.
        if error.errno() != libc::EPIPE {
            if !self.has_reported {
                let _ = self.report(|| json!({ "error": error.to_string() }));
            }
            let _ = self.flush();
            complain(error);
            if error.errno() == libc::EACCES && ["key", "cipher"].iter().any(|word| error.cause().contains(word)) {
                complain("give the key with --key-file, and a cipher of your own with --cipher");
            }
        }
        Outcome::Failure
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes).map_err(|error| Error::io(NAME, error).into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

pub fn complain(text: impl Display) {
    let _ = writeln!(io::stderr(), "ppak: {text}");
}

/// A name for JSON. Bytes that are not UTF-8 are spelled `\xNN`.
pub fn text(name: &[u8]) -> Cow<'_, str> {
    str::from_utf8(name).map_or_else(|_| Shown(name).to_string().into(), Cow::Borrowed)
}

/// A moment in UTC, to the second.
pub fn date(nanoseconds: i64) -> String {
    jiff::Timestamp::from_second(nanoseconds.div_euclid(SECOND))
        .map_or_else(|_| "?".into(), |moment| moment.to_string())
}

/// `1 file`, `2 files`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Prints warnings and keeps them, and draws a bar if standard error is a terminal.
pub struct Progress {
    bar: ProgressBar,
    warnings: Mutex<Vec<String>>,
}

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self { bar: ProgressBar::no_length().with_style(style), warnings: Mutex::default() }
    }

    /// Takes the bar away, and gives the warnings.
    pub fn finish(self) -> Vec<String> {
        self.bar.finish_and_clear();
        self.warnings.into_inner().unwrap_or_default()
    }
}

impl Observer for Progress {
    fn warn(&self, warning: &Error) {
        self.bar.suspend(|| complain(format_args!("warning: {warning}")));
        self.warnings.lock().iter_mut().for_each(|warnings| warnings.push(warning.to_string()));
    }

    fn start(&self, bytes: u64) {
        self.bar.set_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.bar.inc(bytes);
    }
}

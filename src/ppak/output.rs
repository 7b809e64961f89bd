//! Reports on standard output; warnings, errors and progress on standard error.

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use ppfile::error::Context;
use ppfile::name::Shown;
use ppfile::os::SECOND;
use ppfile::pack::Observer;
use ppfile::{Error, Result};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

pub const STDOUT: &str = "standard output";

/// How much of its one JSON value the command has printed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reported {
    Nothing,
    EmptyList,
    PartOfList,
    All,
}

pub struct Output {
    pub json: bool,
    reported: Reported,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, reported: Reported::Nothing, stdout: BufWriter::with_capacity(64 << 10, io::stdout()) }
    }

    /// A line of the report for people. With `--json` there is none.
    pub fn line(&mut self, text: impl Display) -> Result<()> {
        if self.json {
            return Ok(());
        }
        writeln!(self.stdout, "{text}").about(STDOUT)
    }

    /// The report for programs, which only `--json` prints.
    pub fn report(&mut self, value: impl FnOnce() -> Value) -> Result<()> {
        if !self.json {
            return Ok(());
        }
        self.reported = Reported::All;
        writeln!(self.stdout, "{:#}", value()).about(STDOUT)
    }

    /// With `--json`, starts a report that is an array. Its items are printed as they come, and take no memory.
    pub fn start_list(&mut self) -> Result<()> {
        if !self.json {
            return Ok(());
        }
        self.reported = Reported::EmptyList;
        write!(self.stdout, "[").about(STDOUT)
    }

    pub fn list_item(&mut self, item: &Value) -> Result<()> {
        let separator = if self.reported == Reported::EmptyList { "" } else { "," };
        self.reported = Reported::PartOfList;
        write!(self.stdout, "{separator}\n{item:#}").about(STDOUT)
    }

    /// Ends the array, if one is open.
    pub fn end_list(&mut self) -> Result<()> {
        if !matches!(self.reported, Reported::EmptyList | Reported::PartOfList) {
            return Ok(());
        }
        self.reported = Reported::All;
        writeln!(self.stdout, "\n]").about(STDOUT)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.stdout.flush().about(STDOUT)
    }

    /// Prints the error that ended the command.
    pub fn fail(&mut self, error: &Error) {
        // Whoever closed the pipe has all that they want.
        if error.errno() == libc::EPIPE {
            return;
        }
        // If standard output fails too, the first error is still the one to tell.
        let _ = match self.reported {
            Reported::Nothing => self.report(|| json!({ "error": error.to_string() })),
            _ => self.end_list(),
        };
        let _ = self.flush();
        complain(error);
        advise_on([error]);
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stdout.write(bytes).map_err(|error| Error::io(STDOUT, error).into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stdout.flush()
    }
}

pub fn complain(text: impl Display) {
    let _ = writeln!(io::stderr(), "ppak: {text}");
}

pub fn warn(text: impl Display) {
    complain(format_args!("warning: {text}"));
}

/// Names the option that would help, if one of `errors` is for want of a key or a password.
pub fn advise_on<'a>(errors: impl IntoIterator<Item = &'a Error>) {
    for error in errors.into_iter().filter(|error| error.errno() == libc::EACCES) {
        let cause = error.cause();
        if cause.contains("password") {
            return complain("give the password with --password-file");
        }
        if cause.contains("key") || cause.contains("cipher") {
            return complain("give the key with --key-file, and a cipher of your own with --cipher");
        }
    }
}

/// A name for JSON. Bytes that are not UTF-8 are spelled `\xNN`.
pub fn text(name: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(name) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => Cow::Owned(Shown(name).to_string()),
    }
}

/// A moment in UTC, to the second.
pub fn date(nanoseconds: i64) -> String {
    match jiff::Timestamp::from_second(nanoseconds.div_euclid(SECOND)) {
        Ok(moment) => moment.to_string(),
        Err(_) => "?".into(),
    }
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
        let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self { bar, warnings: Mutex::default() }
    }

    /// Takes the bar away, and gives the warnings.
    pub fn finish(self) -> Vec<String> {
        self.bar.finish_and_clear();
        self.warnings.into_inner()
    }
}

impl Observer for Progress {
    fn warn(&self, warning: &Error) {
        self.bar.suspend(|| warn(warning));
        self.warnings.lock().push(warning.to_string());
    }

    fn start(&self, bytes: u64) {
        self.bar.set_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.bar.inc(bytes);
    }
}

//! `PPFILE_TRACE`: one line on standard error for each open. It is the one thing that the library prints.

use super::search::{Candidate, Want};
use crate::Result;
use crate::name::Shown;
use once_cell::race::OnceBool;
use std::io::Write;

#[inline(always)]
fn is_on() -> bool {
    static ON: OnceBool = OnceBool::new();
    ON.get_or_init(|| super::dos::is_switched_on("PPFILE_TRACE"))
}

/// The places that one call has looked in. Without tracing it does nothing.
pub struct Trace<'a> {
    path: &'a [u8],
    verb: &'static str,
    looked: Option<Vec<String>>,
}

impl<'a> Trace<'a> {
    #[inline(always)]
    pub fn new(path: &'a [u8], want: Want) -> Self {
        Self { path, verb: if want == Want::File { "open" } else { "stat" }, looked: is_on().then(Vec::new) }
    }

    /// For a file that is opened to be written, at `real`.
    pub fn of_write(path: &'a [u8], real: &[u8]) -> Self {
        let mut trace = Self { verb: "write", ..Self::new(path, Want::File) };
        trace.note(&Candidate::Real(real));
        trace
    }

    #[inline(always)]
    pub fn note(&mut self, candidate: &Candidate) {
        if let Some(looked) = &mut self.looked {
            looked.push(describe(candidate));
        }
    }

    #[inline(always)]
    pub fn finish<T>(self, outcome: &Result<T>) {
        if let Some(looked) = self.looked {
            print(self.verb, self.path, looked, outcome.as_ref().err());
        }
    }
}

#[cold]
fn describe(candidate: &Candidate) -> String {
    match candidate {
        Candidate::Real(path) => format!("real file {}", Shown(path)),
        Candidate::Member(place) => format!("archive {}, member {}", Shown(place.loaded.name()), Shown(&place.path())),
        Candidate::TowardsMount(_) => "mount point".into(),
        Candidate::Passed(loaded) => format!("archive {}", Shown(loaded.name())),
    }
}

#[cold]
fn print(verb: &str, path: &[u8], mut looked: Vec<String>, failure: Option<&crate::Error>) {
    let result = match failure {
        None => looked.pop().unwrap_or_default(),
        Some(error) if error.is_absent() => {
            looked.retain(|place| place.starts_with("archive"));
            looked.dedup();
            let archives = if looked.is_empty() {
                "no archive is on the way".into()
            } else {
                format!("not in {}", looked.join(", "))
            };
            format!("not found: no real file, and {archives}")
        }
        Some(error) => format!("failed: {error}"),
    };
    let _ = std::io::stderr().write_all(format!("ppfile: {verb} {} -> {result}\n", Shown(path)).as_bytes());
}

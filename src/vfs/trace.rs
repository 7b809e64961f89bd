//! `PPFILE_TRACE`: one line on standard error for each open. It is the one thing that the library prints.

use super::lookup::Candidate;
use crate::Error;
use crate::name::Shown;
use std::io::Write;

/// The places that one call has looked in.
#[derive(Default)]
pub struct Trace {
    /// The archives that lack the name.
    passed: Vec<String>,
    /// What was tried last.
    last: String,
}

impl Trace {
    #[cold]
    pub fn note(&mut self, candidate: &Candidate) {
        self.last = match candidate {
            Candidate::Real(path) => format!("real file {}", Shown(path)),
            #[cfg(feature = "private")]
            Candidate::Confined(_, path) => format!("mounted file {}", Shown(path)),
            Candidate::Member(archive, entry) => {
                format!("archive {}, member {}", Shown(archive.name()), Shown(&archive.archive.path(entry)))
            }
            Candidate::TowardsMount(_) => "mount point".into(),
            Candidate::Passed(archive, _) => {
                let archive = format!("archive {}", Shown(archive.name()));
                if !self.passed.contains(&archive) {
                    self.passed.push(archive);
                }
                return;
            }
        };
    }

    /// Prints how the call that did `verb` to `path` has ended.
    #[cold]
    pub fn finish(self, verb: &str, path: &[u8], failure: Option<&Error>) {
        let result = match failure {
            None => self.last,
            Some(error) if !error.is_absent() => format!("failed: {error}"),
            Some(_) if self.passed.is_empty() => "not found: no real file, and no archive on the way has it".into(),
            Some(_) => format!("not found: no real file, and not in {}", self.passed.join(", ")),
        };
        print(&format!("{verb} {} -> {result}", Shown(path)));
    }
}

pub fn print(line: &str) {
    let _ = std::io::stderr().write_all(format!("ppfile: {line}\n").as_bytes());
}

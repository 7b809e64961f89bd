//! What is wrong with a tree, with file and line.

use super::xml::Element;
use crate::resources::{Lock, c_string};
use hashbrown::HashSet;
use std::ffi::CString;
use std::sync::Arc;

/// The kinds of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    /// A reference to an ID that is not in the index.
    DanglingReference,
    /// A reference to a string or list item that its resource lacks.
    DanglingItem,
    /// An ID that is in the index, but not in its file.
    Undefined,
    /// A file that is absent, unreadable or outside the root.
    MissingFile,
    /// XML that is not well-formed, or an index entry that lacks a part.
    Malformed,
    /// A resource that the program's parser turned down.
    Rejected,
    /// A string that a locale lacks. It falls back to another.
    Untranslated,
    /// Resources that refer to each other. They load and unload together.
    Cycle,
}

impl ProblemKind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::DanglingReference => "dangling-reference",
            Self::DanglingItem => "dangling-item",
            Self::Undefined => "undefined",
            Self::MissingFile => "missing-file",
            Self::Malformed => "malformed",
            Self::Rejected => "rejected",
            Self::Untranslated => "untranslated",
            Self::Cycle => "cycle",
        }
    }

    /// Whether the game works in spite of it.
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::Untranslated | Self::Cycle)
    }
}

/// One problem.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    /// Its kind.
    pub kind: ProblemKind,
    /// The resource that has it; empty if it is a whole file's.
    pub resource: CString,
    /// The file to correct.
    pub file: CString,
    /// The line there.
    pub line: u32,
    /// What is wrong.
    pub message: CString,
}

/// Each problem once, in the order in which they were found.
#[derive(Default)]
pub struct Problems(Lock<Noted>);

#[derive(Default)]
struct Noted {
    list: Vec<Arc<Problem>>,
    seen: HashSet<Arc<Problem>>,
}

impl Problems {
    /// Notes a problem at an element's file and line.
    pub fn note(&self, kind: ProblemKind, resource: &str, at: Element, message: &str) {
        self.note_at_line(kind, resource, at.file().to_bytes(), at.line(), message);
    }

    pub fn note_at_line(&self, kind: ProblemKind, resource: &str, file: &[u8], line: u32, message: &str) {
        let problem = Arc::new(Problem {
            kind,
            resource: c_string(resource.as_bytes()),
            file: c_string(file),
            line,
            message: c_string(message.as_bytes()),
        });
        self.0.with(|noted| {
            if noted.seen.insert(problem.clone()) {
                noted.list.push(problem);
            }
        });
    }

    pub fn all(&self) -> Vec<Arc<Problem>> {
        self.0.with(|noted| noted.list.clone())
    }

    pub fn get(&self, index: usize) -> Option<Arc<Problem>> {
        self.0.with(|noted| noted.list.get(index).cloned())
    }
}

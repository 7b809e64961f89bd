//! `verify`, and the examination that `repair` starts with.

use crate::Outcome;
use crate::output::{Output, advise_on, count, text, warn};
use crate::workers::{Failures, each_file};
use parking_lot::Mutex;
use ppfile::error::Context;
use ppfile::formats::{self, Archive, Entry, Reader};
use ppfile::name::Shown;
use ppfile::os::Kind;
use ppfile::source::Source;
use ppfile::{Result, vfs};
use serde_json::{Value, json};
use std::sync::Arc;

/// The state of an archive.
#[derive(Default)]
pub struct Findings {
    /// What is wrong with its structure.
    faults: Vec<String>,
    /// `None` if the files could not be told apart for want of the key.
    files: Option<u64>,
    /// The members that read only by way of parity.
    healed: Vec<Vec<u8>>,
    /// Those that do not read, and directories that cannot be listed.
    lost: Failures,
}

impl Findings {
    /// Reads every member.
    pub fn of_members(archive: &Arc<dyn Archive>) -> Result<Self> {
        let healed = Mutex::new(Vec::new());
        let read = |path: &[u8], entry: &Entry| {
            if entry.kind != Kind::File {
                return Ok(());
            }
            let mut reader = Reader::new(archive.clone().open(entry)?);
            reader.copy_to(&mut std::io::sink()).about(path)?;
            if reader.member().was_healed() {
                healed.lock().push(path.to_vec());
            }
            Ok(())
        };
        let (files, lost) = each_file(&**archive, |_, _| Ok(()), read)?;
        let mut healed = healed.into_inner();
        healed.sort();
        Ok(Self { faults: Vec::new(), files: Some(files), healed, lost })
    }

    /// Checks every byte. With parity that needs no key.
    pub fn of(source: &Arc<dyn Source>) -> Result<Self> {
        let audit = formats::find_tre(source)?.map(|volume| volume.audit()).unwrap_or_default();
        let has_faults = !audit.faults.is_empty();
        let members = match formats::open(source, &vfs::options()) {
            Ok(archive) => {
                archive.skipped().iter().for_each(warn);
                Self::of_members(&archive)?
            }
            // There is no key, but the audit has a verdict without it.
            Err(error) if error.errno() == libc::EACCES && (audit.covers_data || has_faults) => Self::default(),
            // The damage that the audit found has taken the header.
            Err(error) if error.errno() == libc::EIO && has_faults => {
                Self { lost: vec![(Vec::new(), error)], files: Some(0), ..Self::default() }
            }
            Err(error) => return Err(error),
        };
        Ok(Self { faults: audit.faults, ..members })
    }

    pub fn is_intact(&self) -> bool {
        self.faults.is_empty() && self.healed.is_empty() && self.lost.is_empty()
    }

    /// Whether something is damaged, and not merely locked by a password or of a kind that we cannot read.
    pub fn is_damaged(&self) -> bool {
        let is_any_lost = self.lost.iter().any(|(_, error)| error.errno() == libc::EIO);
        is_any_lost || !self.faults.is_empty() || !self.healed.is_empty()
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        for fault in &self.faults {
            out.line(fault)?;
        }
        for path in &self.healed {
            out.line(format_args!("damaged: {}: parity can rebuild it", Shown(path)))?;
        }
        for (path, error) in &self.lost {
            let state = if error.errno() == libc::EIO { "lost" } else { "unreadable" };
            let path = if path.is_empty() { b".".as_slice() } else { path };
            out.line(format_args!("{state}: {}: {}", Shown(path), Shown(error.cause().as_bytes())))?;
        }
        if self.files.is_none() && !self.is_intact() {
            out.line("without the key, the members concerned cannot be named")?;
        }
        advise_on(self.lost.iter().map(|(_, error)| error));
        Ok(())
    }

    pub fn to_json(&self, archive: &[u8]) -> Value {
        let mut damaged = Vec::new();
        for path in &self.healed {
            damaged.push(json!({ "name": text(path), "repairable": true }));
        }
        for (path, error) in &self.lost {
            damaged.push(json!({ "name": text(path), "repairable": false, "cause": error.cause() }));
        }
        json!({
            "archive": text(archive),
            "intact": self.is_intact(),
            "files": self.files,
            "faults": self.faults,
            "damaged": damaged,
        })
    }
}

pub fn run(path: &[u8], out: &mut Output) -> Result<Outcome> {
    let findings = Findings::of(&vfs::source(path)?)?;
    findings.print(out)?;
    let verdict = match findings.files {
        _ if findings.is_damaged() => "damaged".into(),
        _ if !findings.is_intact() => "not all of it could be checked".into(),
        Some(files) => format!("intact, {}", count(files, "file")),
        None => "intact, by its parity checksums; no key was tried on its content".into(),
    };
    out.line(format_args!("{}: {verdict}", Shown(path)))?;
    out.report(|| findings.to_json(path))?;
    Ok(Outcome::success_if(findings.is_intact()))
}

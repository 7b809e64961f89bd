//! `verify`, and the examination that `repair` starts with.

use crate::Outcome;
use crate::output::{Output, count, text};
use crate::workers::{Failures, each_file};
use ppfile::error::Context;
use ppfile::formats::tre::Volume;
use ppfile::formats::{self, Archive};
use ppfile::name::Shown;
use ppfile::os::Kind;
use ppfile::source::Source;
use ppfile::stream::Reader;
use ppfile::{Result, vfs};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};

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
        let (files, lost) = each_file(
            &**archive,
            |_, _| Ok(()),
            |path, entry| {
                if entry.kind == Kind::File {
                    let mut reader = Reader::new(archive.clone().open(entry)?);
                    reader.copy_to(&mut std::io::sink()).about(path)?;
                    reader
                        .member()
                        .was_healed()
                        .then(|| healed.lock().map(|mut healed| healed.push(path.to_vec())).ok());
                }
                Ok(())
            },
        )?;
        let mut healed = healed.into_inner().unwrap_or_default();
        healed.sort();
        Ok(Self { faults: Vec::new(), files: Some(files), healed, lost })
    }

    /// Checks every byte. With parity that needs no key.
    pub fn of(source: &Arc<dyn Source>) -> Result<Self> {
        let audit = Volume::find(source)?.map(|volume| volume.audit()).unwrap_or_default();
        let members = match formats::open(source, &ppfile::vfs::options()) {
            Ok(archive) => Self::of_members(&archive)?,
            Err(error) if error.errno() == libc::EACCES && (audit.covers_data || !audit.faults.is_empty()) => {
                Self::default()
            }
            Err(error) if error.errno() == libc::EIO && !audit.faults.is_empty() => {
                Self { lost: vec![(Vec::new(), error)], files: Some(0), ..Self::default() }
            }
            Err(error) => return Err(error),
        };
        Ok(Self { faults: audit.faults, ..members })
    }

    pub fn is_intact(&self) -> bool {
        self.faults.is_empty() && self.healed.is_empty() && self.lost.is_empty()
    }

    pub fn print(&self, out: &mut Output) -> Result<()> {
        self.faults.iter().try_for_each(|fault| out.line(fault))?;
        self.healed
            .iter()
            .try_for_each(|path| out.line(format_args!("damaged: {}: parity can rebuild it", Shown(path))))?;
        for (path, error) in &self.lost {
            let state = if error.errno() == libc::EIO { "lost" } else { "unreadable" };
            out.line(format_args!(
                "{state}: {}: {}",
                Shown(if path.is_empty() { b"." } else { path }),
                Shown(error.cause().as_bytes())
            ))?;
        }
        if self.files.is_none() && !self.is_intact() {
            out.line("without the key, the members concerned cannot be named")?;
        }
        Ok(())
    }

    pub fn to_json(&self, archive: &[u8]) -> Value {
        let healed = self.healed.iter().map(|path| json!({ "name": text(path), "repairable": true }));
        let lost = self
            .lost
            .iter()
            .map(|(path, error)| json!({ "name": text(path), "repairable": false, "cause": error.cause() }));
        let damaged: Vec<_> = healed.chain(lost).collect();
        json!({ "archive": text(archive), "intact": self.is_intact(), "files": self.files, "faults": self.faults, "damaged": damaged })
    }
}

pub fn run(path: &[u8], out: &mut Output) -> Result<Outcome> {
    let findings = Findings::of(&vfs::source(path)?)?;
    findings.print(out)?;
    match findings.files {
        _ if !findings.is_intact() => out.line(format_args!("{}: damaged", Shown(path))),
        Some(files) => out.line(format_args!("{}: intact, {}", Shown(path), count(files, "file"))),
        None => {
            out.line(format_args!("{}: intact, by its parity checksums; no key was tried on its content", Shown(path)))
        }
    }?;
    out.report(|| findings.to_json(path)).map(|()| findings.is_intact().into())
}

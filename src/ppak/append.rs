//! `append`: a program and its archive as one file.

use crate::cli::Append;
use crate::guard::{Guard, is_same_file};
use ppfile::error::Context;
use ppfile::formats::tre::{self, Volume};
use ppfile::source::{FileSource, Replacement, Source};
use ppfile::{Error, Result, name, os, vfs};
use std::sync::Arc;

/// The headers that tell a program's format lie within this many bytes of its start.
const HEADERS_LEN: u64 = 64 << 10;

pub fn run(arguments: &Append, guard: &Guard) -> Result<()> {
    let out = guard.replace(arguments.output.as_ref().unwrap_or(&arguments.program))?;
    let program: Arc<dyn Source> = Arc::new(FileSource::open(&arguments.program)?);
    let program_len = length_of_code(&program)?;
    if is_same_file(&arguments.program, out.name()) {
        out.require_kind("a program", is_program)?;
    } else {
        out.require_kind("a program with an archive", has_appended_archive)?;
        if !is_program(&program) && !guard.force {
            return Err(Error::invalid(program.name(), "not a program; ppak --force overrides this"));
        }
    }

    let archive = vfs::source(&arguments.archive)?;
    let Some(volume) = Volume::find(&archive)? else {
        return Err(Error::invalid(archive.name(), "not a .tre: convert it with ppak pack"));
    };
    let mount_record = match &arguments.mount {
        Some(dir) if dir.len() > name::MAX_PATH => return Err(Error::os(libc::ENAMETOOLONG, &**dir)),
        Some(dir) => Volume::mount_record(dir),
        None => Vec::new(),
    };
    out.append(|file| {
        program.copy_to(0..program_len, file)?;
        file.write_all(&mount_record)?;
        archive.copy_to(volume.extent(), file)
    })?;
    program.confirm_unchanged()?;
    archive.confirm_unchanged()?;
    commit_as_program(out, program.name())
}

/// The length of `program` without any archive that was appended earlier.
fn length_of_code(program: &Arc<dyn Source>) -> Result<u64> {
    if tre::certificate_table(&**program)?.is_some() {
        let cause = "it is signed, and appending would break the signature: append to the unsigned program, then sign";
        return Err(Error::invalid(program.name(), cause));
    }
    let len = match Volume::find(program)? {
        Some(earlier) => earlier.program_len()?,
        None => program.size(),
    };
    if len == 0 {
        return Err(Error::invalid(program.name(), "not a program: the program comes first, then the archive"));
    }
    Ok(len)
}

/// Whether `file` is in the ELF, PE or Mach-O format.
fn is_program(file: &Arc<dyn Source>) -> bool {
    let headers = file.read_vec(0, file.size().min(HEADERS_LEN));
    headers.is_ok_and(|headers| object::FileKind::parse(headers.as_slice()).is_ok())
}

fn has_appended_archive(file: &Arc<dyn Source>) -> bool {
    matches!(Volume::find(file), Ok(Some(volume)) if volume.extent().start > 0)
}

/// A file that is rewritten keeps its mode. A new one gets the program's, without set-ID bits, as its owner may differ.
fn commit_as_program(mut out: Replacement, program: &[u8]) -> Result<()> {
    let is_new = os::status(out.name()).map_or(true, |old| old.size == 0);
    if is_new {
        out.set_mode(os::status(program).about(program)?.mode & 0o777);
    }
    out.commit()
}

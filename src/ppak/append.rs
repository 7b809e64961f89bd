//! `append`: a program and its archive as one file.

use crate::cli::Append;
use crate::guard::{Guard, archive_to_copy};
use object::FileKind;
use ppfile::error::Context;
use ppfile::formats::tre::{self, Volume};
use ppfile::source::{FileSource, Replacement, Source};
use ppfile::{Error, Result, formats, name, os};
use std::sync::Arc;

/// The headers that tell a program's format lie within this many bytes of its start.
const HEADERS_LEN: u64 = 64 << 10;

pub fn run(arguments: &Append, guard: &Guard) -> Result<()> {
    let out = guard.replace(arguments.output.as_ref().unwrap_or(&arguments.program))?;
    let program: Arc<dyn Source> = Arc::new(FileSource::open(&arguments.program)?);
    let earlier = formats::find_tre(&program)?;
    let program_len = length_of_code(&*program, earlier.as_ref())?;
    if os::is_same_file(&arguments.program, out.name()) {
        out.require_kind("a program", is_program)?;
    } else {
        out.require_kind("a program with an archive", is_program_with_archive)?;
        if !is_program(&program) && !guard.force {
            return Err(Error::invalid(program.name(), "not a program; ppak --force overrides this"));
        }
    }

    let archive = archive_to_copy(&arguments.archive, &out, arguments.decrypt)?;
    let Some(volume) = formats::find_tre(&archive)? else {
        return Err(Error::invalid(archive.name(), "not a .tre: convert it with ppak pack"));
    };
    let mount_record = mount_record(arguments, earlier.as_ref())?;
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
fn length_of_code(program: &dyn Source, earlier: Option<&Volume>) -> Result<u64> {
    if tre::certificate_table(program)?.is_some() {
        let cause = "it is signed, and appending would break the signature: append to the unsigned program, then sign";
        return Err(Error::invalid(program.name(), cause));
    }
    let len = match earlier {
        Some(earlier) => earlier.program_len()?,
        None => program.size(),
    };
    if len == 0 {
        return Err(Error::invalid(program.name(), "not a program: the program comes first, then the archive"));
    }
    Ok(len)
}

/// The record of where to mount the archive. Unless an option says otherwise, it is that of the `earlier` archive.
fn mount_record(arguments: &Append, earlier: Option<&Volume>) -> Result<Vec<u8>> {
    let dir = match (&arguments.mount, earlier) {
        (Some(dir), _) if dir.len() > name::MAX_PATH => return Err(Error::os(libc::ENAMETOOLONG, &**dir)),
        (Some(dir), _) => Some(dir.to_vec()),
        (None, Some(earlier)) if !arguments.no_mount => earlier.mount_point()?,
        (None, _) => None,
    };
    Ok(dir.as_deref().map(Volume::mount_record).unwrap_or_default())
}

/// Whether `file` is a linked ELF, PE or Mach-O file, as opposed to an object file, a core dump or data.
fn is_program(file: &Arc<dyn Source>) -> bool {
    let Ok(headers) = file.read_vec(0, file.size().min(HEADERS_LEN)) else { return false };
    // The type is matched in both byte orders.
    match FileKind::parse(headers.as_slice()) {
        // The types are ET_EXEC and ET_DYN.
        Ok(FileKind::Elf32 | FileKind::Elf64) => matches!(headers.get(16..18), Some([2 | 3, 0] | [0, 2 | 3])),
        // The types are MH_EXECUTE, MH_DYLIB and MH_BUNDLE.
        Ok(FileKind::MachO32 | FileKind::MachO64) => {
            matches!(headers.get(12..16), Some([2 | 6 | 8, 0, 0, 0] | [0, 0, 0, 2 | 6 | 8]))
        }
        // A Java class has the same magic number, and a version of 45 or more in place of the number of processors.
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => matches!(headers.get(4..8), Some([0, 0, 0, 1..45])),
        Ok(FileKind::Pe32 | FileKind::Pe64) => true,
        _ => false,
    }
}

fn is_program_with_archive(file: &Arc<dyn Source>) -> bool {
    is_program(file) && matches!(formats::find_tre(file), Ok(Some(_)))
}

/// A file that is rewritten keeps its mode. A new one gets the program's, without set-ID bits, as its owner may differ.
fn commit_as_program(mut out: Replacement, program: &[u8]) -> Result<()> {
    let is_new = os::status(out.name()).map_or(true, |old| old.size == 0);
    if is_new {
        out.set_mode(os::status(program).about(program)?.mode & 0o777);
    }
    out.commit()
}

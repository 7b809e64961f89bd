//! `append` and `c-source`: a game as one file.

use ppfile::error::Context;
use ppfile::formats::tre::Volume;
use ppfile::source::{FileSource, Replacement, Source};
use ppfile::{Error, Result, formats, os, vfs};
use std::io::{self, Write};
use std::sync::Arc;

pub fn append(program_path: &[u8], archive_path: &[u8], output: &[u8]) -> Result<()> {
    let (program, archive): (Arc<dyn Source>, _) =
        (Arc::new(FileSource::open(program_path)?), vfs::source(archive_path)?);
    let volume =
        Volume::find(&archive)?.ok_or_else(|| Error::invalid(archive_path, "not a .tre: convert it with ppak pack"))?;
    let code_len = Volume::find(&program)?.map_or(program.size(), |old| old.extent().start);
    if code_len == 0 {
        return Err(Error::invalid(program_path, "not a program: the program comes first, then the archive"));
    }
    let out = Replacement::new(output)?;
    let permissions = std::fs::metadata(os::path_of(program_path)).about(program_path)?.permissions();
    out.file().set_permissions(permissions).about(output)?;
    out.append(|out| program.copy_to(0..code_len, out).and_then(|()| archive.copy_to(volume.extent(), out)))?;
    out.commit()
}

/// Writes bytes as the lines of a string literal, which compilers read far faster than a list of numbers.
struct Rows<'a> {
    out: &'a mut dyn Write,
    row: Vec<u8>,
}

/// The bytes on a line.
const ROW: usize = 64;

impl Write for Rows<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(ROW - self.row.len());
        self.row.extend(&bytes[..taken]);
        if self.row.len() == ROW { self.flush().map(|()| taken) } else { Ok(taken) }
    }

    fn flush(&mut self) -> io::Result<()> {
        let escaped =
            self.row.drain(..).flat_map(|byte| [b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]);
        self.out.write_all(&[b'"'].into_iter().chain(escaped).chain(*b"\"\n").collect::<Vec<_>>())
    }
}

pub fn c_source(archive_path: &[u8], output: &[u8], name: &str) -> Result<()> {
    let archive = vfs::source(archive_path)?;
    // An encrypted archive is written as it is, so it need not open.
    if Volume::find(&archive)?.is_none() {
        formats::open(&archive, &ppfile::vfs::options())?;
    }
    let out = Replacement::new(output)?;
    out.append(|out| {
        writeln!(out, "/* Written by ppak c-source. Link it in, and call {name}_mount. */\n#include <ppfile.h>\n")?;
        writeln!(out, "#ifdef __GNUC__\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n#endif\n")?;
        writeln!(out, "static const char archive[] =")?;
        let mut rows = Rows { out, row: Vec::new() };
        archive.copy_to(0..archive.size(), &mut rows)?;
        rows.flush()?;
        writeln!(out, ";\n\n#ifdef __cplusplus\nextern \"C\"\n#endif\nint {name}_mount(const char *dir);\n")?;
        writeln!(out, "int {name}_mount(const char *dir) {{\n    return ppf_mount_memory(\"{name}\", archive, sizeof archive - 1, dir, NULL);\n}}")
    })?;
    out.commit()
}

//! `c-source`: an archive as a C file, to be linked into a program.

use crate::cli::CSource;
use crate::guard::{Guard, archive_to_copy};
use ppfile::error::Context;
use ppfile::source::{Cursor, Replacement, Source};
use ppfile::{Error, Result, formats, name, os, vfs};
use std::io::{self, Write};
use std::sync::Arc;
use xxhash_rust::xxh3::Xxh3;

/// Each file starts with this, which shows later runs that they may replace it.
const BANNER: &str = "/* Written by ppak c-source.";
const BYTES_PER_LINE: u64 = 64;

/// C that has the compiler read the archive from a file. Each word between `@` signs is filled in.
const BY_REFERENCE: &str = include_str!("by_reference.c.in");
/// The C file is no longer than this when it has been filled in.
const LONGEST_BY_REFERENCE: u64 = 128 << 10;
const MOUNT_FUNCTION: &str = include_str!("mount_function.c.in");

pub fn run(arguments: &CSource, guard: &Guard) -> Result<()> {
    let out = guard.replace(&arguments.output)?;
    out.require_kind("a file from ppak c-source", is_generated)?;
    let archive = archive_to_copy(&arguments.archive, &out, arguments.decrypt)?;
    if !is_archive(&archive) {
        // This gives the cause.
        formats::open(&archive, &vfs::options())?;
    }

    let name = &arguments.name;
    out.append(|file| writeln!(file, "{BANNER} Link it in, and call {name}_mount. */\n#include <ppfile.h>\n"))?;
    if arguments.inline {
        out.append(|file| write_string_literal(&*archive, file))?;
    } else {
        let definition = copy_beside(&archive, &out, arguments, guard)?;
        out.append(|file| file.write_all(definition.as_bytes()))?;
    }
    out.append(|file| file.write_all(MOUNT_FUNCTION.replace("@NAME@", name).as_bytes()))?;
    archive.confirm_unchanged()?;
    out.commit()
}

fn is_generated(file: &Arc<dyn Source>) -> bool {
    file.read_vec(0, BANNER.len() as u64).is_ok_and(|start| start == BANNER.as_bytes())
}

/// An archive that is encrypted counts too, since it is copied as it is.
fn is_archive(file: &Arc<dyn Source>) -> bool {
    if matches!(formats::find_tre(file), Ok(Some(_))) {
        return true;
    }
    formats::open(file, &vfs::options()).map_or_else(|error| error.errno() == libc::EACCES, |_| true)
}

/// Copies the archive to `OUTPUT.bin`, and gives the C that includes that copy.
///
/// With a copy of its own, the C file compiles to the same bytes whatever becomes of the archive.
fn copy_beside(archive: &Arc<dyn Source>, out: &Replacement, arguments: &CSource, guard: &Guard) -> Result<String> {
    let path = [&arguments.output, b".bin".as_slice()].concat();
    let (dir, leaf) = name::split_leaf(&path);
    // `#embed` has no escapes.
    let is_plain = |name: &&str| !name.contains(|letter: char| letter.is_control() || "\"\\?".contains(letter));
    let Some(file_name) = str::from_utf8(leaf).ok().filter(is_plain) else {
        return Err(Error::invalid(&path, "C source cannot name this file: choose another name, or --inline"));
    };
    let absolute = name::join(&os::real_path(dir).about(&path)?, leaf).into_owned();

    let copy = guard.replace(&path)?;
    copy.refuse_holder_of(&**archive)?;
    let hash = hash_of(&**archive)?;
    copy.require_kind("a copy from ppak c-source", |old| {
        hash_of(&**old).is_ok_and(|old_hash| old_hash == hash || records_hash(out, &old_hash))
    })?;
    copy.append(|file| archive.copy_to(0..archive.size(), file))?;
    archive.confirm_unchanged()?;
    copy.commit()?;

    // The path is escaped for the assembler, and the result again for the C string that holds it.
    let for_assembler = escape(escape(&absolute).as_bytes());
    Ok(BY_REFERENCE
        .replace("@NAME@", &arguments.name)
        .replace("@HASH@", &hash)
        .replace("@PATH@", &for_assembler)
        .replace("@FILE@", file_name))
}

/// The hash of a file's content, as the C file records it.
fn hash_of(file: &dyn Source) -> Result<String> {
    let mut hasher = Hasher(Xxh3::new());
    file.copy_to(0..file.size(), &mut hasher).about(file.name())?;
    Ok(format!("{:032x}", hasher.0.digest128()))
}

/// Whether the C file that `out` replaces was written for a copy with this hash.
fn records_hash(out: &Replacement, hash: &str) -> bool {
    let Ok(Some(old)) = out.old() else { return false };
    let start = old.read_vec(0, old.size().min(LONGEST_BY_REFERENCE));
    start.is_ok_and(|start| memchr::memmem::find(&start, hash.as_bytes()).is_some())
}

/// Feeds what is written to a hash.
struct Hasher(Xxh3);

impl Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `bytes` as the inside of a string literal. C and the assembler both read three octal digits after a backslash.
fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(4 * bytes.len());
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() || b" /._-:".contains(&byte) {
            text.push(byte.into());
        } else {
            text.push('\\');
            text.extend([byte >> 6, byte >> 3 & 7, byte & 7].map(|digit| char::from(b'0' + digit)));
        }
    }
    text
}

/// Writes the archive as a string literal, which compilers read far faster than a list of numbers.
fn write_string_literal(archive: &dyn Source, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "#ifdef __GNUC__\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n#endif\n")?;
    writeln!(out, "static const char archive[] =")?;
    let mut cursor = Cursor::new(archive, 0);
    while cursor.at < archive.size() {
        let len = BYTES_PER_LINE.min(archive.size() - cursor.at);
        writeln!(out, "\"{}\"", escape(cursor.bytes(len as usize)?))?;
    }
    writeln!(out, ";\n#define ARCHIVE archive\n#define ARCHIVE_SIZE (sizeof archive - 1)")
}

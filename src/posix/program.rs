//! Members that the system is to load: programs and shared libraries.

use super::member_copy;
use super::names::Target;
use crate::error::Context;
use crate::formats::Reader;
use crate::os::{self, Shared, Status};
use crate::vfs::{self, Served};
use crate::{Error, Result};
use std::fs::File;
use std::io::Read;
use std::os::fd::{IntoRawFd, RawFd};

/// Linux reads this much of a script's first line.
const LONGEST_FIRST_LINE: u64 = 256;

/// How to start a program.
pub enum Program {
    /// It is the real file at this path.
    Real(Vec<u8>),
    /// It is a member, and this is its copy.
    Copy(File),
    /// It is a member that starts with `#!`. The interpreter gets the member's own path, and finds it as we did.
    Script { interpreter: Vec<u8>, argument: Option<Vec<u8>> },
}

/// Finds what `exec` means by `target`.
pub fn find(target: Target) -> Result<Program> {
    let path = target.path;
    let status = match target.for_looking()? {
        Served::Real(real) => return Ok(Program::Real(real)),
        Served::Packed(info) => info.status,
    };
    if status.kind != os::Kind::File || status.mode & 0o111 == 0 {
        return Err(Error::new(libc::EACCES, path, "the archive does not record it as executable"));
    }
    let mut reader = open_member(path)?;
    let mut start = Vec::new();
    (&mut reader).take(LONGEST_FIRST_LINE).read_to_end(&mut start).about(path)?;
    if let Some(line) = start.strip_prefix(b"#!") {
        return script(line).ok_or_else(|| Error::os(libc::ENOEXEC, path));
    }
    reader.set_position(0);
    member_copy::in_memory(&mut reader, &vfs::canonical(path)?, Some(&status)).about(path).map(Program::Copy)
}

/// Reads what follows `#!` as Linux does: the interpreter, then the rest of the line as one argument.
fn script(text: &[u8]) -> Option<Program> {
    let is_blank = |byte: &u8| matches!(byte, b' ' | b'\t');
    let line = text.split(|&byte| byte == b'\n' || byte == 0).next()?;
    let start = line.iter().position(|byte| !is_blank(byte))?;
    let end = line.iter().rposition(|byte| !is_blank(byte))?;
    let mut words = line[start..=end].splitn(2, is_blank);
    let interpreter = words.next()?.to_vec();
    let argument = words.next().map(|rest| rest.trim_ascii_start().to_vec());
    Some(Program::Script { interpreter, argument })
}

fn open_member(path: &[u8]) -> Result<Reader> {
    match vfs::open_with(path, |real| Err::<(), _>(Error::os(libc::ENOENT, real)))? {
        Served::Packed(reader) => reader,
        Served::Real(()) => Err(Error::os(libc::ENOENT, path)),
    }
}

/// A member that was given to `dlopen`. Its copy stays open, so that a second `dlopen` gives the same library.
#[derive(Clone)]
struct Library {
    member: Status,
    descriptor: RawFd,
    copy: (u64, u64),
    name: Vec<u8>,
}

static LIBRARIES: Shared<Vec<Library>> = Shared::new(Vec::new());

/// The path that `dlopen` is to be given for `target`.
pub fn library(target: Target) -> Result<Vec<u8>> {
    let path = target.path;
    let member = match target.for_looking()? {
        Served::Real(real) => return Ok(real),
        Served::Packed(info) => info.status,
    };
    let is_usable = |library: &&Library| {
        // The program may have closed the copy's descriptor.
        library.member.same_content(&member) && os::status(&library.name).is_ok_and(|status| status.id == library.copy)
    };
    let known = LIBRARIES.read(Vec::clone);
    if let Some(library) = known.iter().find(is_usable) {
        return Ok(library.name.clone());
    }

    let file = member_copy::in_memory(&mut open_member(path)?, &vfs::canonical(path)?, Some(&member)).about(path)?;
    let copy = os::file_status(&file).about(path)?.id;
    let descriptor = file.into_raw_fd();
    // The loader knows a library by its path, so a descriptor's number that is used again gets another spelling.
    let earlier = known.iter().filter(|library| library.descriptor == descriptor).count();
    let name = format!("/proc/self/fd/{}{descriptor}", "./".repeat(earlier)).into_bytes();
    let library = Library { member, descriptor, copy, name: name.clone() };
    LIBRARIES.write(|all| all.push(library));
    Ok(name)
}

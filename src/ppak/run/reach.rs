//! Whether the loader will put the preload library into a program.

use object::Endianness;
use object::elf::{FileHeader32, FileHeader64, PT_INTERP};
use object::read::ReadCache;
use object::read::elf::{FileHeader, ProgramHeader};
use ppfile::error::Context;
use ppfile::{Error, Result, os};
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;

/// What the loader needs to know of an ELF file.
struct Program {
    is_64_bit: bool,
    machine: object::elf::Machine,
    has_loader: bool,
}

/// Refuses a real program that would run without seeing any archive. For a script, its interpreter counts.
pub fn check(path: &[u8]) -> Result<()> {
    let interpreter = interpreter_of(path);
    let path = interpreter.as_deref().unwrap_or(path);
    match obstacle(path) {
        Some(obstacle) => {
            let cause = format!("{obstacle}, so no library can be preloaded into it, and it would see no archive");
            Err(Error::new(libc::ENOEXEC, path, cause))
        }
        None => Ok(()),
    }
}

fn interpreter_of(path: &[u8]) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(os::path_of(path)).about(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.trim_ascii_start();
    line.split(u8::is_ascii_whitespace).next().map(Vec::from)
}

fn obstacle(path: &[u8]) -> Option<&'static str> {
    let status = std::fs::metadata(os::path_of(path)).ok()?;
    let user = rustix::process::getuid();
    if status.mode() & libc::S_ISUID != 0 && status.uid() != user.as_raw() {
        return Some("it is set-user-ID");
    }
    if status.mode() & libc::S_ISGID != 0 && status.gid() != rustix::process::getgid().as_raw() {
        return Some("it is set-group-ID");
    }
    if !user.is_root() && rustix::fs::getxattr(path, "security.capability", &mut [0u8; 0]).is_ok() {
        return Some("it has capabilities");
    }
    let program = read_program(path)?;
    let ours = read_program(b"/proc/self/exe")?;
    if (program.is_64_bit, program.machine) != (ours.is_64_bit, ours.machine) {
        return Some("it is built for another processor than this ppfile");
    }
    // The loader itself has none, and does honour LD_PRELOAD.
    let is_loader = ppfile::name::split_leaf(path).1.starts_with(b"ld-") || path.ends_with(b"/ld.so");
    (!program.has_loader && !is_loader).then_some("it is statically linked")
}

fn read_program(path: &[u8]) -> Option<Program> {
    let file = ReadCache::new(File::open(os::path_of(path)).ok()?);
    read_elf::<FileHeader64<Endianness>>(&file).or_else(|| read_elf::<FileHeader32<Endianness>>(&file))
}

fn read_elf<Header: FileHeader>(file: &ReadCache<File>) -> Option<Program> {
    let header = Header::parse(file).ok()?;
    let endian = header.endian().ok()?;
    let segments = header.program_headers(endian, file).ok()?;
    Some(Program {
        is_64_bit: header.is_type_64(),
        machine: header.e_machine(endian),
        has_loader: segments.iter().any(|segment| segment.p_type(endian) == PT_INTERP),
    })
}

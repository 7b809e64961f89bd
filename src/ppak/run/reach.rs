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
pub fn check(path: &[u8], is_unprivileged: bool) -> Result<()> {
    let interpreter = interpreter_of(path);
    let path = interpreter.as_deref().unwrap_or(path);
    let refuse = |obstacle: &str, advice: &str| {
        Err(Error::new(libc::ENOEXEC, path, format!("{obstacle}, so it would see no archive; {advice}")))
    };
    if let Some(obstacle) = obstacle_in_code(path) {
        return refuse(obstacle, "rebuild it with ppfile_stdio.h");
    }
    match privilege(path) {
        Some(privilege) if !is_unprivileged => refuse(privilege, "--unprivileged runs it without that"),
        _ => Ok(()),
    }
}

/// Makes Linux ignore the set-ID bits and capabilities of every program that this process and its children start.
#[allow(unsafe_code)]
pub fn give_up_privileges() -> std::io::Result<()> {
    let (on, unused): (libc::c_ulong, libc::c_ulong) = (1, 0);
    // SAFETY: the call takes no pointers.
    match unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused) } {
        0 => Ok(()),
        _ => Err(std::io::Error::last_os_error()),
    }
}

fn interpreter_of(path: &[u8]) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(os::path_of(path)).about(path).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.trim_ascii_start();
    line.split(u8::is_ascii_whitespace).next().map(Vec::from)
}

/// What would make the loader ignore `LD_PRELOAD`.
fn privilege(path: &[u8]) -> Option<&'static str> {
    let status = std::fs::metadata(os::path_of(path)).ok()?;
    let user = rustix::process::getuid();
    if status.mode() & libc::S_ISUID != 0 && status.uid() != user.as_raw() {
        return Some("it is set-user-ID");
    }
    if status.mode() & libc::S_ISGID != 0 && status.gid() != rustix::process::getgid().as_raw() {
        return Some("it is set-group-ID");
    }
    let has_capabilities = rustix::fs::getxattr(path, "security.capability", &mut [0u8; 0]).is_ok();
    (has_capabilities && !user.is_root()).then_some("it has capabilities")
}

fn obstacle_in_code(path: &[u8]) -> Option<&'static str> {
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

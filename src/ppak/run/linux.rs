//! The environment of a program that `ppak run` starts.

use super::{Arguments, reach};
use crate::Outcome;
use crate::cli::Keys;
use ppfile::error::Context;
use ppfile::os::{self, Kind};
use ppfile::{Error, Result, name, vfs};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY: &str = "libppfile_preload.so";

pub fn run(arguments: &Arguments, keys: &Keys) -> Result<Outcome> {
    if let Some(cipher) = &keys.cipher {
        return Err(Error::invalid(&cipher[..], "ppak run cannot hand a cipher of your own to another program"));
    }
    let mounts = arguments.mount.iter().map(|mount| checked_mount(mount.as_bytes())).collect::<Result<Vec<_>>>()?;
    if arguments.dos_paths {
        vfs::set_dos_paths(true);
    }

    let name = &arguments.command[0];
    let program = find_program(name)?;
    let mut command = if os::status(&program).is_ok() {
        reach::check(&program, arguments.unprivileged)?;
        let mut command = Command::new(OsStr::from_bytes(&program));
        command.arg0(name);
        command
    } else {
        // Only a program that has the library loaded can start a member.
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"exec "$0" "$@""#]).arg(name);
        command
    };
    command.args(&arguments.command[1..]);

    preload(&mut command, &find_library()?)?;
    extend_list(&mut command, "PPFILE_MOUNT", mounts);
    extend_list(&mut command, "PPFILE_KEY_FILE", secret_files(&keys.key_file)?);
    extend_list(&mut command, "PPFILE_PASSWORD_FILE", secret_files(&keys.password_file)?);
    if let Some(encoding) = &keys.name_encoding {
        command.env("PPFILE_NAME_ENCODING", encoding);
    }
    let switches =
        [("PPFILE_DOS_PATHS", arguments.dos_paths), ("PPFILE_SEAL", arguments.seal), ("PPFILE_TRACE", arguments.trace)];
    for (variable, is_on) in switches {
        if is_on {
            command.env(variable, "1");
        }
    }
    if arguments.unprivileged {
        reach::give_up_privileges().about(name.as_bytes())?;
    }
    Err(Error::io(name.as_bytes(), command.exec()))
}

/// Mounts `ARCHIVE[=DIR]` here, so that a mistake is reported, and gives its entry for `PPFILE_MOUNT`.
fn checked_mount(text: &[u8]) -> Result<Vec<u8>> {
    // Either path may hold a `=` of its own, so the archive is the longest start that exists.
    let signs = || (0..text.len()).filter(|&at| text[at] == b'=');
    let mut ends = signs().chain([text.len()]).rev();
    let end = ends.find(|&end| vfs::info(&text[..end]).is_ok()).or(signs().next()).unwrap_or(text.len());
    if end == 0 {
        return Err(Error::invalid(text, "a mount needs the path of an archive or a directory"));
    }
    let archive = vfs::absolute_file(&text[..end]);
    let dir = vfs::absolute_file(text.get(end + 1..).filter(|dir| !dir.is_empty()).unwrap_or(b"."));
    vfs::mount(&archive, &dir)?;
    Ok([quoted(&archive), quoted(&dir)].join(&b'='))
}

/// The entries for a list of key or password files. Each process reads them for itself, so none may be a pipe.
fn secret_files(paths: &[crate::cli::Path]) -> Result<Vec<Vec<u8>>> {
    let mut entries = Vec::new();
    for path in paths.iter().map(|path| &path[..]) {
        if os::status(path).about(path)?.kind != Kind::File {
            return Err(Error::invalid(path, "ppak run needs a regular file, since each process reads it anew"));
        }
        entries.push(quoted(&vfs::absolute_file(path)));
    }
    Ok(entries)
}

fn quoted(path: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::new();
    for &byte in path {
        if matches!(byte, b'\\' | b':' | b'=') {
            quoted.push(b'\\');
        }
        quoted.push(byte);
    }
    quoted
}

/// Adds `entries` to the end of a variable that has `:` between its entries.
fn extend_list(command: &mut Command, variable: &str, entries: Vec<Vec<u8>>) {
    if entries.is_empty() {
        return;
    }
    let inherited = std::env::var_os(variable).filter(|list| !list.is_empty()).map(OsString::into_vec);
    let list = inherited.into_iter().chain(entries).collect::<Vec<_>>().join(&b':');
    command.env(variable, OsString::from_vec(list));
}

fn preload(command: &mut Command, library: &Path) -> Result<()> {
    let path = library.as_os_str().as_bytes();
    if path.contains(&b':') {
        return Err(Error::invalid(path, "the loader cannot preload a library whose path has a colon"));
    }
    if path.contains(&b' ') {
        // A space ends an entry of LD_PRELOAD, but not one of the search path.
        extend_list(command, "LD_LIBRARY_PATH", vec![name::split_leaf(path).0.into()]);
        extend_list(command, "LD_PRELOAD", vec![LIBRARY.into()]);
    } else {
        extend_list(command, "LD_PRELOAD", vec![path.into()]);
    }
    Ok(())
}

/// The preload library that was built or installed with this ppak.
fn find_library() -> Result<PathBuf> {
    let tool = std::env::current_exe().about("ppak")?;
    let beside = tool.parent().unwrap_or(&tool);
    let prefix = beside.parent().unwrap_or(beside);
    let mut places = vec![beside.into(), prefix.join("lib"), prefix.join("lib64")];
    places.push(prefix.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH)));
    let search_path = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    places.extend(std::env::split_paths(&search_path).filter(|place| place.is_absolute()));
    places.into_iter().map(|place| place.join(LIBRARY)).find(|library| library.is_file()).ok_or_else(|| {
        let cause = "it is not beside ppak, in its lib directory or on LD_LIBRARY_PATH; `make install` provides it";
        Error::new(libc::ENOENT, LIBRARY, cause)
    })
}

/// The path of the program called `name`, which is looked for in `PATH` unless it has a slash.
fn find_program(name: &OsStr) -> Result<Vec<u8>> {
    let name = name.as_bytes();
    let check = |path: &[u8]| match vfs::info(path)?.status.kind {
        Kind::File => vfs::access(path, libc::X_OK),
        _ => Err(Error::new(libc::EACCES, path, "it is not a program")),
    };
    if name.contains(&b'/') {
        return check(name).map(|()| name.into());
    }
    let list = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let places = list.as_bytes().split(|&byte| byte == b':');
    let mut paths = places.map(|place| name::join(if place.is_empty() { b"." } else { place }, name).into_owned());
    paths.find(|path| check(path).is_ok()).ok_or_else(|| Error::new(libc::ENOENT, name, "no such program in PATH"))
}

//! Setting up the default tree from the `PPFILE_` variables, and from the program's own file.

use super::mounting::own_program;
use super::trace;
use super::tree::Tree;
use crate::error::Context;
use crate::formats::encoding::NameEncoding;
use crate::formats::tre::Volume;
use crate::os::{self, Kind};
use crate::{Error, Result};
use once_cell::race::OnceBox;
use std::sync::atomic::Ordering::Relaxed;
use zeroize::Zeroizing;

/// What stands between the entries of a list, as in `PATH`.
const SEPARATOR: u8 = if cfg!(windows) { b';' } else { b':' };

/// The absolute paths of the secrets that were named at the start. The program may since have changed its directory.
static SECRETS_READ: OnceBox<Vec<Vec<u8>>> = OnceBox::new();

/// Applies all that is set. What cannot be applied is passed over, and shows in the trace.
pub fn configure(tree: &Tree) {
    let is_on = |name: &str| !matches!(&value(name)[..], b"" | b"0");
    let is_traced = is_on("PPFILE_TRACE");
    let report = |name: &str, outcome: Result<()>| {
        if let Some(error) = outcome.err().filter(|_| is_traced) {
            trace::print(&format!("{name}: {error}"));
        }
    };

    if is_on("PPFILE_DOS_PATHS") {
        tree.set_dos_paths(true);
    }
    if is_on("PPFILE_NAME_ENCODING") {
        report("PPFILE_NAME_ENCODING", set_name_encoding(tree, &value("PPFILE_NAME_ENCODING")));
    }
    SECRETS_READ.get_or_init(|| Box::new(named_secrets().iter().filter_map(|path| os::real_path(path).ok()).collect()));
    for file in files_in("PPFILE_KEY_FILE") {
        report("PPFILE_KEY_FILE", add_key(tree, &file));
    }
    for file in files_in("PPFILE_PASSWORD_FILE") {
        report("PPFILE_PASSWORD_FILE", add_passwords(tree, &file));
    }
    report("the appended archive", mount_appended(tree));
    for entry in parse_list(&value("PPFILE_MOUNT")) {
        report("PPFILE_MOUNT", mount(tree, &entry[0], &entry[1..].join(&b'=')));
    }
    if is_on("PPFILE_SEAL") {
        tree.seal(true);
    }
    tree.is_traced.store(is_traced, Relaxed);
}

/// A variable's value. It is empty if it is not set, or if the program runs with more rights than its user has.
fn value(name: &str) -> Vec<u8> {
    std::env::var_os(name).filter(|_| os::trusts_environment()).unwrap_or_default().into_encoded_bytes()
}

/// The paths in a variable that holds a list of files.
fn files_in(name: &str) -> Vec<Vec<u8>> {
    parse_list(&value(name)).iter().map(|parts| parts.join(&b'=')).collect()
}

/// The files of keys and passwords that the environment names or has named. No tool should pack or overwrite them.
pub fn secret_files() -> Vec<Vec<u8>> {
    [named_secrets(), SECRETS_READ.get().cloned().unwrap_or_default()].concat()
}

fn named_secrets() -> Vec<Vec<u8>> {
    [files_in("PPFILE_KEY_FILE"), files_in("PPFILE_PASSWORD_FILE")].concat()
}

/// Splits a list into entries, and each entry at its `=` signs. Except on Windows, `\` quotes the next character.
fn parse_list(text: &[u8]) -> Vec<Vec<Vec<u8>>> {
    let mut entries = Vec::new();
    let mut entry = Vec::new();
    let mut part = Vec::new();
    let mut bytes = text.iter().copied().chain([SEPARATOR]);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if cfg!(unix) => part.extend(bytes.next()),
            b'=' => entry.push(std::mem::take(&mut part)),
            SEPARATOR if entry.is_empty() && part.is_empty() => {}
            SEPARATOR => {
                entry.push(std::mem::take(&mut part));
                entries.push(std::mem::take(&mut entry));
            }
            _ => part.push(byte),
        }
    }
    entries
}

fn set_name_encoding(tree: &Tree, label: &[u8]) -> Result<()> {
    let encoding = NameEncoding::for_label(label)?;
    tree.change_options(|options| {
        options.name_encoding = encoding;
        Ok(())
    })
}

fn read_secret(path: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    std::fs::read(os::path_of(path)).map(Zeroizing::new).about(path)
}

#[cfg(feature = "cipher")]
fn add_key(tree: &Tree, path: &[u8]) -> Result<()> {
    use crate::formats::tre::cipher;
    let key =
        cipher::builtin(crate::source::Replacement::key_in(&read_secret(path)?)).map_err(|error| error.or_of(path))?;
    tree.change_options(|options| options.ciphers.add(cipher::BUILTIN, key.clone()))
}

#[cfg(not(feature = "cipher"))]
fn add_key(_tree: &Tree, path: &[u8]) -> Result<()> {
    Err(Error::not_built(path, "cipher"))
}

fn add_passwords(tree: &Tree, path: &[u8]) -> Result<()> {
    let lines = read_secret(path)?;
    match tree.change_options(|options| Ok(options.passwords.add_lines(&lines)))? {
        0 => Err(Error::invalid(path, "it holds no password")),
        _ => Ok(()),
    }
}

/// A file that cannot be opened yet is mounted all the same. Its key may be to come, and damage must not pass for absence.
fn mount(tree: &Tree, archive: &[u8], dir: &[u8]) -> Result<()> {
    if archive == b"self" {
        let program = own_program()?;
        // A child of the program inherits the variable, but has no archive of its own.
        Volume::find(&program)?.ok_or_else(|| Error::invalid("self", "no archive is appended to this program"))?;
        tree.mount_source_unopened(program, dir)
    } else if os::status(archive).is_ok_and(|status| status.kind == Kind::File) {
        tree.mount_unopened(archive, dir)
    } else {
        tree.mount(archive, dir)
    }
}

/// Mounts the archive that `ppak append --mount` has added to the program, if it has one.
fn mount_appended(tree: &Tree) -> Result<()> {
    let Ok(program) = own_program() else { return Ok(()) };
    let Some(volume) = Volume::find(&program)? else { return Ok(()) };
    volume.mount_point()?.map_or(Ok(()), |dir| tree.mount_source_unopened(program, &dir))
}

#[cfg(all(test, unix))]
mod tests {
    use super::parse_list;

    #[test]
    fn a_list_has_entries_parts_and_quoted_characters() {
        let expected: [&[&[u8]]; 3] = [&[b"a.zip", b"data"], &[b"b"], &[b"c:d=e\\", b""]];
        assert_eq!(parse_list(br"a.zip=data::b:c\:d\=e\\="), expected);
    }
}

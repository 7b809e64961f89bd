//! Key files, password files, and the other options that say how to read an archive.

use crate::cli::Keys;
use ppfile::error::Context;
use ppfile::formats::encoding::NameEncoding;
use ppfile::formats::tre::cipher::{self, Cipher};
use ppfile::source::Replacement;
use ppfile::{Error, Result, os, vfs};
use std::io::Read;
use std::sync::Arc;
use zeroize::Zeroizing;

const MAX_FILE_SIZE: usize = 64 << 10;

/// The cipher to pack with, and its id.
pub type Chosen = Option<(u32, Arc<dyn Cipher>)>;

/// Reads a key or password file. It may be a pipe, so that the secret need never be on a disk.
fn read_secret(path: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    // With room for all of it, the vector never moves and leaves a copy behind.
    let mut secret = Zeroizing::new(Vec::with_capacity(MAX_FILE_SIZE + 1));
    let file = std::fs::File::open(os::path_of(path)).about(path)?;
    file.take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut secret).about(path)?;
    if secret.len() > MAX_FILE_SIZE {
        return Err(Error::invalid(path, "a key or password file has at most 64 KiB"));
    }
    Ok(secret)
}

/// Gives the default tree every key, cipher, password and name encoding on the command line.
pub fn load(keys: &Keys) -> Result<Chosen> {
    if let Some(label) = &keys.name_encoding {
        let encoding = NameEncoding::for_label(label.as_bytes())?;
        vfs::change_options(|options| {
            options.name_encoding = encoding;
            Ok(())
        })?;
    }
    for path in &keys.password_file {
        add_passwords(path)?;
    }

    let mut last_id = None;
    for path in &keys.key_file {
        let key = read_secret(path)?;
        last_id = Some(match &keys.cipher {
            Some(library) => crate::plugin::register(library, Some(&key))?,
            None => add_builtin_key(&key).map_err(|error| error.or_of(path))?,
        });
    }
    if let Some(library) = &keys.cipher
        && keys.key_file.is_empty()
    {
        last_id = Some(crate::plugin::register(library, None)?);
    }
    let Some(id) = last_id else { return Ok(None) };
    let newest = vfs::options().ciphers.with_id(id).into_iter().next();
    Ok(newest.map(|cipher| (id, cipher)))
}

/// Registers the key in a key file's `content`, and gives the built-in cipher's id.
fn add_builtin_key(content: &[u8]) -> Result<u32> {
    let builtin = cipher::builtin(Replacement::key_in(content))?;
    vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, builtin.clone()))?;
    Ok(cipher::BUILTIN)
}

fn add_passwords(path: &[u8]) -> Result<()> {
    let content = read_secret(path)?;
    if content.contains(&0) {
        return Err(Error::invalid(path, "it holds NUL bytes, as UTF-16 does: save it as UTF-8"));
    }
    if vfs::change_options(|options| Ok(options.passwords.add_lines(&content)))? == 0 {
        return Err(Error::invalid(path, "there is no password in it"));
    }
    Ok(())
}

/// `keygen`.
pub fn generate(path: &[u8]) -> Result<()> {
    let mut key = Zeroizing::new([0; Replacement::KEY_LEN]);
    getrandom::fill(&mut *key).map_err(|error| Error::damaged(path, error.to_string()))?;
    let out = Replacement::of_entry(path, 0o600)?;
    out.write_at(0, &*key)?;
    out.commit_as_new().map_err(|error| match error.errno() {
        libc::EEXIST => {
            Error::new(libc::EEXIST, path, "it exists, and replacing a key would lock its archives for good")
        }
        _ => error,
    })
}

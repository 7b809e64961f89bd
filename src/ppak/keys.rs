//! Key files.

use crate::cli::Keys;
use ppfile::error::Context;
use ppfile::formats::tre::cipher::{self, Cipher};
use ppfile::source::Replacement;
use ppfile::{Error, Result, os};
use std::io::Read;
use std::sync::Arc;
use zeroize::Zeroizing;

const KEY: usize = 32;
const LARGEST: usize = 1 << 16;

/// The cipher to pack with, and its id.
pub type Chosen = Option<(u32, Arc<dyn Cipher>)>;

/// A key file may be a pipe, so that the key need never be on a disk.
fn read(path: &[u8]) -> Result<Zeroizing<Vec<u8>>> {
    let mut key = Zeroizing::new(Vec::with_capacity(LARGEST + 1));
    std::fs::File::open(os::path_of(path))
        .and_then(|file| file.take(LARGEST as u64 + 1).read_to_end(&mut key))
        .about(path)?;
    if key.len() > LARGEST { Err(Error::invalid(path, "a key file has at most 64 KiB")) } else { Ok(key) }
}

/// A key that was typed has what the editor added.
fn without_trimmings(file: &[u8]) -> &[u8] {
    let trimmed = file.strip_prefix(b"\xef\xbb\xbf").unwrap_or(file).trim_ascii();
    if trimmed.len() == KEY { trimmed } else { file }
}

/// Registers every key and cipher on the command line.
pub fn load(keys: &Keys) -> Result<Chosen> {
    let mut id = None;
    for path in &keys.key_file {
        let key = read(path)?;
        id = Some(match &keys.cipher {
            Some(library) => crate::plugin::register(library, Some(&key))?,
            None => {
                let builtin = cipher::builtin(without_trimmings(&key)).map_err(|error| error.or_of(path))?;
                ppfile::vfs::change_options(|options| options.ciphers.add(cipher::BUILTIN, builtin.clone()))
                    .map(|()| cipher::BUILTIN)?
            }
        });
    }
    if let (Some(library), None) = (&keys.cipher, id) {
        id = Some(crate::plugin::register(library, None)?);
    }
    Ok(id.and_then(|id| Some((id, ppfile::vfs::options().ciphers.with_id(id).into_iter().next()?))))
}

pub fn generate(path: &[u8]) -> Result<()> {
    if os::link_status(path).is_ok() {
        return Err(Error::new(libc::EEXIST, path, "it exists, and replacing a key would lock its archives for good"));
    }
    let mut key = Zeroizing::new([0; KEY]);
    getrandom::fill(&mut *key).map_err(|error| Error::damaged(path, error.to_string()))?;
    let out = Replacement::of_entry(path, 0o600)?;
    out.write_at(0, &*key)?;
    out.commit()
}

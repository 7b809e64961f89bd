//! Packing.

use super::boundary::{bytes, owned_string, status, utf8};
use crate::formats::tre::{Compression, cipher};
use crate::pack::{self, Input, Observer, Options, Patterns, Secrets};
use crate::{Error, Result};
use libc::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// `ppPackOptions.compression`: Zstandard.
pub const PPF_PACK_DEFAULT: u32 = 0;
/// `ppPackOptions.compression`: none, except for what `compress` names.
pub const PPF_PACK_STORE: u32 = 1;
/// `ppPackOptions.compression`: LZ4.
pub const PPF_PACK_FAST: u32 = 2;
/// `ppPackOptions.compression`: Zstandard at its smallest.
pub const PPF_PACK_BEST: u32 = 3;

/// `ppPackOptions.flags`: replaces a file that is no .tre. A file that could be a key is refused all the same.
pub const PPF_PACK_FORCE: usize = 1;
/// `ppPackOptions.flags`: drops the encryption of the input, or of the .tre that is replaced.
pub const PPF_PACK_DECRYPT: usize = 2;
/// `ppPackOptions.flags`: drops the parity of the input, or of the .tre that is replaced.
pub const PPF_PACK_NO_PARITY: usize = 4;
/// `ppPackOptions.flags`: applies `PPF_PACK_DEFAULT` to a .tre that is packed onto itself, which otherwise keeps its own.
pub const PPF_PACK_RECOMPRESS: usize = 8;

/// How to pack. Start from all zeros, which are the defaults. Each list ends with NULL, or is NULL.
#[repr(C)]
pub struct ppPackOptions {
    /// One of `PPF_PACK_*`.
    pub compression: u32,
    /// The share of parity, up to 100. With 0 there is none, unless the input or the .tre that is replaced has some.
    pub parity_percent: u32,
    /// A registered cipher, `PPF_CIPHER_BUILTIN` for the last key that was set, or 0 for the input's, if any.
    pub cipher_id: u32,
    /// Keys and values in turn, with the keys of `ppf_info_open`.
    pub metadata: *const *const c_char,
    /// Patterns of what to leave out.
    pub exclude: *const *const c_char,
    /// Patterns of what gets the "compressed" attribute.
    pub compress: *const *const c_char,
    /// Patterns of what loses it.
    pub no_compress: *const *const c_char,
    /// Patterns of the files to encrypt; with none, all.
    pub encrypt: *const *const c_char,
    /// Is told of dangling links, loops, and names that differ only in case. May be NULL.
    pub warn: Option<unsafe extern "C" fn(user: *mut c_void, message: *const c_char)>,
    /// Is told how many bytes are done, on the thread that called `ppf_pack`. May be NULL.
    pub progress: Option<unsafe extern "C" fn(user: *mut c_void, done: u64, total: u64)>,
    /// Passed to both.
    pub user: *mut c_void,
    /// Any of `PPF_PACK_FORCE`, `PPF_PACK_DECRYPT`, `PPF_PACK_NO_PARITY` and `PPF_PACK_RECOMPRESS`.
    pub flags: usize,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 7],
}

/// Passes warnings and progress on to the caller.
#[derive(Default)]
struct Callbacks<'a> {
    options: Option<&'a ppPackOptions>,
    done: AtomicU64,
    total: AtomicU64,
}

// SAFETY: an observer is called only on the thread that started the packing.
unsafe impl Sync for Callbacks<'_> {}

impl Observer for Callbacks<'_> {
    fn warn(&self, warning: &Error) {
        if let Some(ppPackOptions { warn: Some(warn), user, .. }) = self.options {
            let message = owned_string(warning.to_string());
            // SAFETY: the caller's function gets its own pointer, and a string that outlasts the call.
            unsafe { warn(*user, message.as_ptr()) };
        }
    }

    fn start(&self, bytes: u64) {
        self.total.store(bytes, Relaxed);
    }

    fn advance(&self, bytes: u64) {
        let done = self.done.fetch_add(bytes, Relaxed) + bytes;
        if let Some(ppPackOptions { progress: Some(progress), user, .. }) = self.options {
            // SAFETY: the caller's function gets its own pointer.
            unsafe { progress(*user, done, self.total.load(Relaxed)) };
        }
    }
}

/// The strings of a list that is null, or ends with a null.
unsafe fn strings<'a>(mut list: *const *const c_char) -> Result<Vec<&'a str>> {
    let mut strings = Vec::new();
    // SAFETY: the loop reads up to the list's null, and each item before that is a string.
    unsafe {
        while !list.is_null() && !(*list).is_null() {
            strings.push(utf8(bytes(*list)?)?);
            list = list.add(1);
        }
    }
    Ok(strings)
}

fn pairs(keys_and_values: &[&str]) -> Result<Vec<(String, String)>> {
    let (pairs, rest) = keys_and_values.as_chunks();
    if let [key] = rest {
        return Err(Error::invalid(key, "this key has no value"));
    }
    Ok(pairs.iter().map(|&[key, value]| (key.into(), value.into())).collect())
}

/// The lists in `given` must be as its fields describe.
unsafe fn convert(archive: &[u8], given: &ppPackOptions) -> Result<Options> {
    let compression = match given.compression {
        PPF_PACK_DEFAULT | PPF_PACK_STORE => Compression::Default,
        PPF_PACK_FAST => Compression::Fast,
        PPF_PACK_BEST => Compression::Best,
        _ => return Err(Error::invalid(archive, "compression must be one of PPF_PACK_*")),
    };
    if given.flags & !(PPF_PACK_FORCE | PPF_PACK_DECRYPT | PPF_PACK_NO_PARITY | PPF_PACK_RECOMPRESS) != 0 {
        return Err(Error::invalid(archive, "flags has a bit that this version of ppfile does not know"));
    }
    let parity_percent = match given.parity_percent {
        0 if given.flags & PPF_PACK_NO_PARITY == 0 => None,
        percent => Some(percent.try_into().unwrap_or(u8::MAX)),
    };
    let cipher = match given.cipher_id {
        0 => None,
        id => {
            let newest = crate::vfs::options().ciphers.with_id(id).into_iter().next();
            Some((id, newest.ok_or_else(|| cipher::missing(archive, id))?))
        }
    };
    // SAFETY: each of the caller's lists is null or ends with a null.
    let list = |first| unsafe { strings(first) };
    Ok(Options {
        metadata: pairs(&list(given.metadata)?)?,
        compression,
        store: given.compression == PPF_PACK_STORE,
        recompress: given.flags & PPF_PACK_RECOMPRESS != 0,
        compress: Patterns::new(list(given.compress)?)?,
        no_compress: Patterns::new(list(given.no_compress)?)?,
        parity_percent,
        cipher,
        decrypt: given.flags & PPF_PACK_DECRYPT != 0,
        encrypt: Patterns::new(list(given.encrypt)?)?,
        exclude: Patterns::new(list(given.exclude)?)?,
        secrets: Secrets::default(),
        force: given.flags & PPF_PACK_FORCE != 0,
    })
}

/// Packs a directory, or another archive, into the .tre `archive`, on all cores. `options` may be NULL. 0 or -1.
///
/// A failure leaves an old `archive` as it was. One that is no .tre is refused with EEXIST.
/// The files that `PPFILE_KEY_FILE` and `PPFILE_PASSWORD_FILE` name are neither packed nor replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_pack(
    archive: *const c_char,
    input: *const c_char,
    options: *const ppPackOptions,
) -> c_int {
    status(|| {
        // SAFETY: the caller's pointers are null or valid.
        let (archive, input, given) = unsafe { (bytes(archive)?, bytes(input)?, options.as_ref()) };
        let options = match given {
            // SAFETY: the caller has filled in the options.
            Some(given) => unsafe { convert(archive, given) }?,
            None => Options::default(),
        };
        let callbacks = Callbacks { options: given, ..Callbacks::default() };
        pack::pack(archive, &[Input::at(input)?], &options, &callbacks)?;
        Ok(())
    })
}

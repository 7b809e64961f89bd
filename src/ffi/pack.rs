//! Packing.

use super::boundary::{bytes, owned_string, status, utf8};
use crate::formats::tre::{Compression, cipher};
use crate::pack::{self, Input, Observer, Options, Patterns};
use crate::{Error, Result};
use libc::{c_char, c_int, c_void};
use parking_lot::Mutex;

/// `ppPackOptions.compression`: Zstandard.
pub const PPF_PACK_DEFAULT: u32 = 0;
/// `ppPackOptions.compression`: none, except for what `compress` names.
pub const PPF_PACK_STORE: u32 = 1;
/// `ppPackOptions.compression`: LZ4.
pub const PPF_PACK_FAST: u32 = 2;
/// `ppPackOptions.compression`: Zstandard at its smallest.
pub const PPF_PACK_BEST: u32 = 3;

/// How to pack. Start from all zeros, which are the defaults. Each list ends with NULL, or is NULL.
#[repr(C)]
pub struct ppPackOptions {
    /// One of `PPF_PACK_*`.
    pub compression: u32,
    /// The share of parity: 0 to 100.
    pub parity_percent: u32,
    /// A registered cipher, `PPF_CIPHER_BUILTIN` for the last key that was set, or 0 for none.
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
    /// Is told how many bytes are done, by one of the packer's threads at a time. May be NULL.
    pub progress: Option<unsafe extern "C" fn(user: *mut c_void, done: u64, total: u64)>,
    /// Passed to both.
    pub user: *mut c_void,
    /// Zero; room to grow.
    pub reserved: [*mut c_void; 8],
}

/// The caller's callbacks, and the bytes done and to do.
struct Callbacks<'a>(Option<&'a ppPackOptions>, Mutex<(u64, u64)>);

// SAFETY: the options are only read, and the caller has been told that the packer's threads call back.
unsafe impl Sync for Callbacks<'_> {}

impl Observer for Callbacks<'_> {
    fn warn(&self, warning: &Error) {
        if let Some(ppPackOptions { warn: Some(warn), user, .. }) = self.0 {
            // SAFETY: the caller's function.
            unsafe { warn(*user, owned_string(warning.to_string()).as_ptr()) };
        }
    }

    fn start(&self, bytes: u64) {
        self.1.lock().1 = bytes;
    }

    fn advance(&self, bytes: u64) {
        if let Some(ppPackOptions { progress: Some(progress), user, .. }) = self.0 {
            let (done, total) = &mut *self.1.lock();
            *done += bytes;
            // SAFETY: the caller's function.
            unsafe { progress(*user, *done, *total) };
        }
    }
}

unsafe fn list<'a>(first: *const *const c_char) -> Result<Vec<&'a str>> {
    // SAFETY: the caller's list, which ends with a null.
    let items = (0..).map_while(|index| (!first.is_null()).then(|| unsafe { bytes(*first.add(index)) }.ok()).flatten());
    items.map(utf8).collect()
}

unsafe fn convert(archive: &[u8], given: &ppPackOptions) -> Result<Options> {
    let mut options = Options { store: given.compression == PPF_PACK_STORE, ..Options::default() };
    options.settings.compression = match given.compression {
        PPF_PACK_DEFAULT | PPF_PACK_STORE => Compression::Default,
        PPF_PACK_FAST => Compression::Fast,
        PPF_PACK_BEST => Compression::Best,
        _ => return Err(Error::invalid(archive, "compression must be one of PPF_PACK_*")),
    };
    options.settings.parity_percent = given.parity_percent.try_into().unwrap_or(u8::MAX);
    if given.cipher_id != 0 {
        let newest = crate::vfs::options().ciphers.with_id(given.cipher_id).into_iter().next();
        options.settings.cipher =
            Some((given.cipher_id, newest.ok_or_else(|| cipher::missing(archive, given.cipher_id))?));
    }
    // SAFETY: the caller's list.
    for pair in unsafe { list(given.metadata) }?.chunks(2) {
        options
            .settings
            .metadata
            .set(pair[0], pair.get(1).ok_or_else(|| Error::invalid(pair[0], "this key has no value"))?)?;
    }
    // SAFETY: the caller's lists.
    let patterns = |texts| Patterns::new(unsafe { list(texts) }?);
    (options.exclude, options.encrypt) = (patterns(given.exclude)?, patterns(given.encrypt)?);
    (options.compress, options.no_compress) = (patterns(given.compress)?, patterns(given.no_compress)?);
    Ok(options)
}

/// Packs a directory, or another archive, into the .tre `archive`, on all cores. `options` may be NULL. 0 or -1.
///
/// A failure leaves an old `archive` as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_pack(
    archive: *const c_char,
    input: *const c_char,
    options: *const ppPackOptions,
) -> c_int {
    // SAFETY: the caller's strings and options.
    status(|| unsafe {
        let (archive, given) = (bytes(archive)?, options.as_ref());
        let options = given.map_or_else(|| Ok(Options::default()), |given| convert(archive, given))?;
        pack::pack(archive, &Input::at(bytes(input)?)?, &options, &Callbacks(given, Mutex::default())).map(drop)
    })
}

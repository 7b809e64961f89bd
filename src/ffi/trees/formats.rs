//! Archive formats written in C.

use super::{copy_table, ppTree, tree_of};
use crate::ffi::boundary::{bytes, null_argument, optional, status};
use crate::os::Output;
use crate::private_tree::{CustomFormat, Index};
use crate::source::Source;
use crate::{Error, Result};
use std::ffi::{c_char, c_int, c_void};
use std::sync::Arc;

/// `ppFormat.version`.
pub const PPF_FORMAT_VERSION: u32 = 1;

/// The archive that a format's `open` is examining. It lasts until that returns.
pub struct ppIndex<'a> {
    source: &'a dyn Source,
    index: &'a mut Index,
    /// Why the last read failed. That is no fault if the file is not of the format.
    read_failure: Option<Error>,
    /// Why a file could not be added. The archive is then refused, whatever `open` returns.
    add_failure: Option<Error>,
}

/// An archive format of the program's own. Any thread may call its functions, several at once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ppFormat {
    /// `PPF_FORMAT_VERSION`.
    pub version: u32,
    /// The suffix that its files usually have, such as "res". May be NULL.
    pub suffix: *const c_char,
    /// Passed to `open` and `release`.
    pub user: *mut c_void,
    /// Examines an archive of `size` bytes with `ppf_index_read`, and names its files with `ppf_index_add`.
    ///
    /// It returns 1 for success, 0 if the file is not of this format, and -1 if it is damaged. On success it may
    /// leave a value for `decode` and `close` in `*state`, which starts as `user`.
    pub open: Option<
        unsafe extern "C" fn(user: *mut c_void, index: *mut ppIndex, size: u64, state: *mut *mut c_void) -> c_int,
    >,
    /// Turns a whole file's stored bytes into exactly `size` bytes, and returns 0. May be NULL if nothing is encoded.
    pub decode: Option<
        unsafe extern "C" fn(
            state: *mut c_void,
            method: u64,
            stored: *const c_void,
            stored_size: usize,
            decoded: *mut c_void,
            size: usize,
        ) -> c_int,
    >,
    /// Is called once for each `open` that has returned 1, when nothing needs that archive any more. May be NULL.
    pub close: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// Is called once the tree is freed and all the format's archives are closed. May be NULL.
    pub release: Option<unsafe extern "C" fn(user: *mut c_void)>,
}

/// The `unsafe` blocks of this and of [`OpenArchive`] call the program's functions with what they expect.
struct Callbacks(ppFormat);

// SAFETY: whoever registers a format promises that any thread may call it.
unsafe impl Send for Callbacks {}
// SAFETY: as above.
unsafe impl Sync for Callbacks {}

impl Callbacks {
    fn parse(self: &Arc<Self>, source: &dyn Source, index: &mut Index) -> Result<bool> {
        let Some(open) = self.0.open else { return Ok(false) };
        let mut state = self.0.user;
        let mut examined = ppIndex { source, index, read_failure: None, add_failure: None };
        let answer = unsafe { open(self.0.user, &raw mut examined, source.size(), &raw mut state) };
        if answer == 0 {
            return Ok(false);
        }
        if answer < 0 {
            let failure = examined.add_failure.or(examined.read_failure);
            return Err(failure.unwrap_or_else(|| Error::damaged("", "the program's format says that it is damaged")));
        }
        let archive = OpenArchive { callbacks: self.clone(), state };
        if let Some(failure) = examined.add_failure {
            return Err(failure);
        }
        index.set_decoder(move |method, stored, decoded| archive.decode(method, stored, decoded));
        Ok(true)
    }
}

impl Drop for Callbacks {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            unsafe { release(self.0.user) };
        }
    }
}

struct OpenArchive {
    callbacks: Arc<Callbacks>,
    state: *mut c_void,
}

// SAFETY: as for `Callbacks`.
unsafe impl Send for OpenArchive {}
// SAFETY: as for `Callbacks`.
unsafe impl Sync for OpenArchive {}

impl OpenArchive {
    fn decode(&self, method: u64, stored: &[u8], decoded: &mut [u8]) -> bool {
        let Some(decode) = self.callbacks.0.decode else { return false };
        let target = decoded.as_mut_ptr().cast();
        unsafe { decode(self.state, method, stored.as_ptr().cast(), stored.len(), target, decoded.len()) == 0 }
    }
}

impl Drop for OpenArchive {
    fn drop(&mut self) {
        if let Some(close) = self.callbacks.0.close {
            unsafe { close(self.state) };
        }
    }
}

/// Lets a tree read archives in a format of the program's own. The table and its suffix are copied. 0 or -1.
///
/// A mount offers any file to it, before the built-in formats. In the default tree, a file with its suffix also
/// provides a directory, as `data.zip` provides `data/`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_register_format(tree: *mut ppTree, format: *const ppFormat) -> c_int {
    // SAFETY: the caller gives its tree, and a table with a string or NULL in it.
    status(|| unsafe {
        let table = copy_table(format, PPF_FORMAT_VERSION)?;
        if table.open.is_none() {
            return Err(Error::invalid("", "a format needs an open function"));
        }
        let callbacks = Arc::new(Callbacks(table));
        let format = CustomFormat::new(optional(table.suffix), move |source, index| callbacks.parse(source, index));
        tree_of(tree).register_format(format)
    })
}

/// Fills `buffer` from the archive that is being examined. 0, or -1 if that many bytes cannot be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_index_read(index: *mut ppIndex, offset: u64, buffer: *mut c_void, size: usize) -> c_int {
    // SAFETY: the caller gives the index that `open` was given, and a buffer of that size.
    status(|| unsafe {
        let index = index.as_mut().ok_or_else(null_argument)?;
        if size == 0 {
            return Ok(());
        }
        if buffer.is_null() {
            return Err(null_argument());
        }
        let outcome = index.source.check_range(offset, size as u64).and_then(|()| {
            let room = Output::uninitialised(std::slice::from_raw_parts_mut(buffer.cast(), size));
            index.source.read_confirmed(offset, room).map(drop)
        });
        outcome.inspect_err(|error| index.read_failure = Some(error.clone()))
    })
}

/// Names a file whose bytes are the `stored_size` from `offset`. 0, or -1 if they do not lie inside the archive.
///
/// With a `method` of 0 they are the file, and `size` must be the same. With any other, the format's `decode` turns
/// them into `size` bytes. In `name`, both kinds of slash separate directories.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_index_add(
    index: *mut ppIndex,
    name: *const c_char,
    offset: u64,
    stored_size: u64,
    size: u64,
    method: u64,
) -> c_int {
    // SAFETY: the caller gives the index that `open` was given, and a string.
    status(|| unsafe {
        let index = index.as_mut().ok_or_else(null_argument)?;
        let outcome = bytes(name).and_then(|name| match method {
            0 if size == stored_size => index.index.add(name, offset, size),
            0 => Err(Error::damaged(index.source.name(), "a stored file has two different sizes").in_member(name)),
            _ => index.index.add_encoded(name, offset, stored_size, size, method),
        });
        outcome.inspect_err(|error| index.add_failure = Some(error.clone()))
    })
}

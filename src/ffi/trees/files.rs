//! Reading and writing in a tree. The `unsafe` blocks use the caller's tree, strings and structures.

use super::{ppTree, tree_of};
use crate::error::Context;
use crate::ffi::boundary::{bytes, c_str, call, null_argument, status};
use crate::ffi::directories::{self, ppDir};
use crate::ffi::handle::{Handle, Stream, ppFile};
use crate::stdio::open::{Opened, parse_mode};

use crate::ffi::status::ppStat;
use crate::ffi::whole::{into_data, ppData};
use crate::os::path_of;
use crate::source::Bytes;
use crate::stdio::{bridge, cfile};
use crate::vfs::{Access, Served};
use crate::{Result, Tree};
use libc::FILE;
use std::ffi::{CStr, c_char, c_int};
use std::io::{Seek, SeekFrom};
use std::ptr::{null, null_mut};

fn open(tree: &Tree, path: &[u8], letters: &CStr) -> Result<Opened> {
    let served = match parse_mode(path, letters)?.access {
        Access::Read => tree.resolver().open(path)?,
        access => {
            let mut file = tree.open_for_writing(path_of(path), access)?;
            // `fopen` starts "a" at the end, where `fdopen` need not move.
            if access == Access::Append && !letters.to_bytes().contains(&b'+') {
                file.seek(SeekFrom::End(0)).about(path)?;
            }
            Served::Real(file)
        }
    };
    Ok(match served {
        Served::Real(file) => Served::Real(cfile::from_file(file, letters).map_err(|error| error.or_of(path))?),
        Served::Packed(reader) => Served::Packed(Ok(reader)),
    })
}

/// `ppfopen` in a tree. A directory gives EISDIR.
///
/// Every mode but plain reading opens the file in the tree's write directory, and gives EROFS if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_fopen(tree: *mut ppTree, path: *const c_char, mode: *const c_char) -> *mut ppFile {
    call(null_mut(), || {
        let path = unsafe { bytes(path) }?;
        let letters = unsafe { c_str(mode) }?;
        let mode = parse_mode(path, letters)?;
        let stream = Handle::create(path, open(unsafe { tree_of(tree) }, path, letters)?, mode.text);
        // A change of mode would otherwise write to a mounted directory.
        if !tree.is_null() && mode.access == Access::Read {
            unsafe { Stream::new(stream) }.handle()?.locked().keep_read_only();
        }
        Ok(stream)
    })
}

/// `ppf_tree_fopen`, but a true `FILE *`, as `ppf_open_stdio` gives. Close it with `fclose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_open_stdio(tree: *mut ppTree, path: *const c_char, mode: *const c_char) -> *mut FILE {
    call(null_mut(), || {
        let path = unsafe { bytes(path) }?;
        let letters = unsafe { c_str(mode) }?;
        match open(unsafe { tree_of(tree) }, path, letters)? {
            Served::Real(file) => Ok(file),
            Served::Packed(reader) => bridge::open(path, reader, letters),
        }
    })
}

/// `ppf_load` in a tree. Free the result with `ppf_unload`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_load(tree: *mut ppTree, path: *const c_char) -> *const ppData {
    call(null(), || unsafe { Ok(into_data(Bytes::new(tree_of(tree).read(path_of(bytes(path)?))?))) })
}

/// `ppopendir` in a tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_opendir(tree: *mut ppTree, path: *const c_char) -> *mut ppDir {
    call(null_mut(), || unsafe { directories::from_entries(tree_of(tree).read_dir(path_of(bytes(path)?))?) })
}

/// `ppstat` in a tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_stat(tree: *mut ppTree, path: *const c_char, result: *mut ppStat) -> c_int {
    status(|| unsafe {
        if result.is_null() {
            return Err(null_argument());
        }
        result.write(tree_of(tree).metadata(path_of(bytes(path)?))?.into());
        Ok(())
    })
}

/// Chooses the one real directory that the `ppf_tree_` calls write to, or none if `path` is NULL. 0 or -1.
///
/// The directory must exist. It is not mounted by this: mount it too, to read back what is written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_set_write_dir(tree: *mut ppTree, path: *const c_char) -> c_int {
    status(|| unsafe { tree_of(tree).set_write_dir(bytes(path).ok().map(path_of).as_deref()) })
}

/// Makes a directory in the write directory, with its parents. One that exists is left as it is. 0 or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_mkdir(tree: *mut ppTree, path: *const c_char) -> c_int {
    status(|| unsafe { tree_of(tree).create_dir(path_of(bytes(path)?)) })
}

/// Removes a file, a link or an empty directory from the write directory. 0 or -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_remove(tree: *mut ppTree, path: *const c_char) -> c_int {
    status(|| unsafe { tree_of(tree).remove(path_of(bytes(path)?)) })
}

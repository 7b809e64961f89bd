//! The default tree and private ones. `ppfile.Tree` adds text files, paths and the documentation.

use crate::c_api::*;
use crate::errors::{Failure, check_pointer, check_status};
use crate::file::File;
use crate::paths::{decode, encode, encode_optional, pointer_or_null, with_path};
use crate::stream::Stream;
use pyo3::prelude::*;
use std::ffi::{CStr, CString, c_int};
use std::ptr::null_mut;

type Object<'py> = Bound<'py, PyAny>;

/// The calls on `handle` are sound because it is NULL, for the default tree, or lives until this is dropped.
#[pyclass(frozen, module = "ppfile._native")]
pub struct Tree {
    handle: Handle<ppTree>,
}

fn mount_flags(behind: bool) -> u32 {
    if behind { PPF_MOUNT_BEHIND } else { PPF_MOUNT_FRONT }
}

impl Tree {
    /// Makes a call that takes the tree and a path, and returns a status.
    fn call(
        &self,
        function: unsafe extern "C" fn(*mut ppTree, *const std::ffi::c_char) -> c_int,
        path: &Object<'_>,
    ) -> PyResult<()> {
        with_path(path, |path| check_status(unsafe { function(self.handle.get(), path.as_ptr()) }))?;
        Ok(())
    }
}

#[pymethods]
impl Tree {
    #[new]
    fn new(private: bool) -> PyResult<Self> {
        let handle = if private { check_pointer(ppf_tree_new())? } else { Handle::new(null_mut()) };
        Ok(Self { handle })
    }

    /// `mode` is stdio's.
    fn open(&self, path: &Object<'_>, mode: &str) -> PyResult<File> {
        let c_mode = CString::new(mode)?;
        let stream = with_path(path, |path| unsafe {
            let handle = check_pointer(ppf_tree_fopen(self.handle.get(), path.as_ptr(), c_mode.as_ptr()))?;
            Ok(Stream::new(handle, mode))
        })?;
        Ok(File::new(stream, path))
    }

    /// Returns the size, the mode, the time of the last write in nanoseconds, and the flags.
    fn stat(&self, path: &Object<'_>) -> PyResult<(i64, u32, i128, u32)> {
        let mut status = ppStat::default();
        with_path(path, |path| check_status(unsafe { ppf_tree_stat(self.handle.get(), path.as_ptr(), &mut status) }))?;
        let modified = i128::from(status.mtime) * 1_000_000_000 + i128::from(status.mtime_nsec);
        Ok((status.size, status.mode, modified, status.flags))
    }

    fn listdir<'py>(&self, path: &Object<'py>) -> PyResult<Vec<Object<'py>>> {
        let directory =
            with_path(path, |path| check_pointer(unsafe { ppf_tree_opendir(self.handle.get(), path.as_ptr()) }))?;
        let names = std::iter::from_fn(|| {
            // SAFETY: the directory is open, and the name is decoded before the next call.
            let name = unsafe { ppf_next_name(directory.get(), null_mut()) };
            if name.is_null() { None } else { Some(unsafe { CStr::from_ptr(name) }) }
        });
        let decoded = names.filter(|&name| name != c"." && name != c"..").map(|name| decode(path.py(), name)).collect();
        unsafe { ppclosedir(directory.get()) };
        decoded
    }

    fn mount(&self, archive: &Object<'_>, at: &Object<'_>, folder: Option<&Object<'_>>, behind: bool) -> PyResult<()> {
        let at = encode(at)?;
        let folder = encode_optional(folder)?;
        with_path(archive, |archive| {
            let folder = pointer_or_null(&folder);
            let flags = mount_flags(behind);
            check_status(unsafe { ppf_tree_mount(self.handle.get(), archive.as_ptr(), folder, at.as_ptr(), flags) })
        })?;
        Ok(())
    }

    fn mount_bytes(
        &self,
        name: &Object<'_>,
        data: &[u8],
        at: &Object<'_>,
        folder: Option<&Object<'_>>,
        behind: bool,
    ) -> PyResult<()> {
        let at = encode(at)?;
        let folder = encode_optional(folder)?;
        // The library gets a copy, since it may release the block on any thread, or after the interpreter has ended.
        with_path(name, |name| unsafe {
            let block = libc::malloc(data.len().max(1));
            if block.is_null() {
                return Err(Failure::OutOfMemory);
            }
            block.cast::<u8>().copy_from_nonoverlapping(data.as_ptr(), data.len());
            check_status(ppf_tree_mount_memory(
                self.handle.get(),
                name.as_ptr(),
                block,
                data.len(),
                Some(libc::free),
                pointer_or_null(&folder),
                at.as_ptr(),
                mount_flags(behind),
            ))
        })?;
        Ok(())
    }

    fn unmount(&self, archive: &Object<'_>) -> PyResult<()> {
        self.call(ppf_tree_unmount, archive)
    }

    fn set_write_dir(&self, path: Option<&Object<'_>>) -> PyResult<()> {
        if let Some(path) = path {
            return self.call(ppf_tree_set_write_dir, path);
        }
        check_status(unsafe { ppf_tree_set_write_dir(self.handle.get(), std::ptr::null()) })?;
        Ok(())
    }

    fn mkdir(&self, path: &Object<'_>) -> PyResult<()> {
        self.call(ppf_tree_mkdir, path)
    }

    fn remove(&self, path: &Object<'_>) -> PyResult<()> {
        self.call(ppf_tree_remove, path)
    }

    fn set_key(&self, key: &[u8]) -> PyResult<()> {
        check_status(unsafe { ppf_tree_set_key(self.handle.get(), key.as_ptr().cast(), key.len()) })?;
        Ok(())
    }

    fn set_password(&self, password: &[u8]) -> PyResult<()> {
        let password = CString::new(password)?;
        check_status(unsafe { ppf_tree_set_password(self.handle.get(), password.as_ptr()) })?;
        Ok(())
    }

    fn set_name_encoding(&self, label: &str) -> PyResult<()> {
        let label = CString::new(label)?;
        check_status(unsafe { ppf_tree_set_name_encoding(self.handle.get(), label.as_ptr()) })?;
        Ok(())
    }

    fn set_dos_paths(&self, on: bool) -> PyResult<()> {
        check_status(unsafe { ppf_tree_set_dos_paths(self.handle.get(), on.into()) })?;
        Ok(())
    }

    fn seal(&self, sealed: bool) {
        unsafe { ppf_tree_seal(self.handle.get(), sealed.into()) }
    }

    fn refresh(&self) {
        unsafe { ppf_tree_refresh(self.handle.get()) }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if !self.handle.get().is_null() {
            unsafe { ppf_tree_free(self.handle.get()) }
        }
    }
}

/// An `opener` for the built-in `open`: `os.open` in the default tree.
#[pyfunction]
pub fn open_descriptor(path: &Object<'_>, flags: c_int) -> PyResult<c_int> {
    with_path(path, |path| check_status(unsafe { ppf_libc_open(path.as_ptr(), flags, 0o666 as c_int) }))
}

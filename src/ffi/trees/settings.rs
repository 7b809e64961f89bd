//! The keys and settings of one tree. The `unsafe` blocks read the caller's tree, strings and tables.

use super::{ppTree, tree_of};
use crate::ffi::boundary::{bytes, call, status};
use crate::ffi::cipher::{from_table, ppCipher};
use std::ffi::{c_char, c_int};

/// `ppf_set_key` for one tree.
#[cfg(feature = "cipher")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_set_key(tree: *mut ppTree, key: *const std::ffi::c_void, length: usize) -> c_int {
    status(|| unsafe {
        if key.is_null() {
            return Err(crate::ffi::boundary::null_argument());
        }
        tree_of(tree).set_key(std::slice::from_raw_parts(key.cast(), length))
    })
}

/// `ppf_register_cipher` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_register_cipher(tree: *mut ppTree, table: *const ppCipher) -> c_int {
    status(|| unsafe {
        let (id, cipher) = from_table(table)?;
        tree_of(tree).resolver().change_options(|options| options.ciphers.add(id, cipher.clone()))
    })
}

/// `ppf_set_password` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_set_password(tree: *mut ppTree, password: *const c_char) -> c_int {
    status(|| unsafe { tree_of(tree).set_password(bytes(password).ok()) })
}

/// `ppf_set_name_encoding` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_set_name_encoding(tree: *mut ppTree, label: *const c_char) -> c_int {
    status(|| unsafe { tree_of(tree).set_name_encoding(bytes(label).unwrap_or(b"cp437")) })
}

/// `ppf_set_precheck_limit` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_set_precheck_limit(tree: *mut ppTree, size: u64) -> c_int {
    status(|| unsafe { tree_of(tree) }.change_options(|options| options.precheck_limit = Some(size)))
}

/// `ppf_set_dos_paths` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_set_dos_paths(tree: *mut ppTree, on: c_int) -> c_int {
    call(0, || {
        let tree = unsafe { tree_of(tree) };
        let was_on = tree.resolver().dos_paths();
        tree.set_dos_paths(on != 0);
        Ok(was_on.into())
    })
}

/// `ppf_seal` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_seal(tree: *mut ppTree, sealed: c_int) {
    call((), || {
        unsafe { tree_of(tree) }.seal(sealed != 0);
        Ok(())
    });
}

/// `ppf_refresh` for one tree.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ppf_tree_refresh(tree: *mut ppTree) {
    call((), || {
        unsafe { tree_of(tree) }.refresh();
        Ok(())
    });
}

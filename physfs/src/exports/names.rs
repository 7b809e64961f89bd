//! Asking about names, listing them, and making and removing them.

use super::bytes;
use super::library::make_list;
use crate::abi::{self, EnumerateCallback, NameCallback, Stat};
use crate::error::{Code, Result, call, status};
use crate::{name, state};
use std::ffi::{c_char, c_int, c_void};
use std::ptr::{null, null_mut};

unsafe fn stat(path: *const c_char) -> Result<Stat> {
    state::current()?.stat(unsafe { bytes(path) }?)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_stat(path: *const c_char, result: *mut Stat) -> c_int {
    status(|| unsafe {
        if result.is_null() {
            return Err(Code::INVALID_ARGUMENT);
        }
        let outcome = stat(path);
        result.write(outcome.unwrap_or(Stat::UNKNOWN));
        outcome.map(drop)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_isDirectory(path: *const c_char) -> c_int {
    call(false, || Ok(unsafe { stat(path) }?.kind == abi::DIRECTORY)).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_isSymbolicLink(path: *const c_char) -> c_int {
    call(false, || Ok(unsafe { stat(path) }?.kind == abi::LINK)).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getLastModTime(path: *const c_char) -> i64 {
    call(-1, || Ok(unsafe { stat(path) }?.modified))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getRealDir(path: *const c_char) -> *const c_char {
    call(null(), || Ok(state::current()?.find(unsafe { bytes(path) }?)?.name.as_ptr()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_exists(path: *const c_char) -> c_int {
    status(|| state::current()?.find(unsafe { bytes(path) }?).map(drop))
}

/// Gives `visit` each mount's names in turn, for as long as it answers that the enumeration goes on.
fn enumerate(dir: &[u8], mut visit: impl FnMut(*const c_char) -> c_int) -> Result<()> {
    for names in state::current()?.list(dir) {
        for name in names? {
            match visit(name.as_ptr()) {
                abi::ENUMERATION_GOES_ON => {}
                abi::ENUMERATION_FAILED => return Err(Code::CALLBACK),
                _ => return Ok(()),
            }
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_enumerate(
    dir: *const c_char,
    callback: Option<EnumerateCallback>,
    data: *mut c_void,
) -> c_int {
    status(|| unsafe {
        let callback = callback.ok_or(Code::INVALID_ARGUMENT)?;
        enumerate(bytes(dir)?, |name| callback(data, dir, name))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_enumerateFilesCallback(
    dir: *const c_char,
    callback: Option<NameCallback>,
    data: *mut c_void,
) {
    call((), || unsafe {
        let callback = callback.ok_or(Code::INVALID_ARGUMENT)?;
        enumerate(bytes(dir)?, |name| {
            callback(data, dir, name);
            abi::ENUMERATION_GOES_ON
        })
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_enumerateFiles(dir: *const c_char) -> *mut *mut c_char {
    call(null_mut(), || make_list(&state::current()?.sorted_names(unsafe { bytes(dir) }?)?))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_mkdir(path: *const c_char) -> c_int {
    status(|| {
        let path = name::checked(unsafe { bytes(path) }?)?;
        let state = state::current()?;
        let layer = state.write_dir()?.layer();
        for dir in name::prefixes(&path) {
            let is_directory = || layer.stat(dir, state.permits_links).map(|stat| stat.kind == abi::DIRECTORY);
            match is_directory() {
                Ok(true) => {}
                Ok(false) => return Err(Code::DUPLICATE),
                Err(Code::NOT_FOUND) => match layer.make_dir(dir, state.permits_links) {
                    // Another thread may have made it meanwhile.
                    Err(code) if is_directory() != Ok(true) => return Err(code),
                    _ => {}
                },
                Err(code) => return Err(code),
            }
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_delete(path: *const c_char) -> c_int {
    status(|| {
        let path = name::checked(unsafe { bytes(path) }?)?;
        let state = state::current()?;
        state.write_dir()?.layer().remove(&path, state.permits_links)
    })
}

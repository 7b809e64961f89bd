//! The real directories that a program asks about, and the usual search path made of them.

use super::bytes;
use super::library::make_list;
use super::mounts::{mount_path, set_write_dir};
use crate::abi::StringCallback;
use crate::error::{Code, Result, call, status};
use crate::name::{has_extension, terminated};
use crate::state;
use ppfile::name::split_leaf;
use ppfile::os::{bytes_of, path_of};
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::DirBuilderExt;
use std::ptr::{null, null_mut};
use std::sync::Arc;

/// The directory of the running program, with a slash after it. `program` is its `argv[0]`.
pub fn base_dir(program: &[u8]) -> Result<CString> {
    let executable = std::env::current_exe();
    let path = executable.as_deref().map_or(program.into(), bytes_of);
    match split_leaf(&path).0 {
        [] => Err(Code::NO_PROGRAM_NAME),
        dir => terminated(dir),
    }
}

/// The user's home directory, with a slash after it.
pub fn user_dir() -> Result<CString> {
    let mut path = std::env::home_dir().ok_or(Code::OS)?.into_os_string().into_vec();
    if !path.ends_with(b"/") {
        path.push(b'/');
    }
    terminated(path)
}

/// Makes the directory for an application's own files. On Linux the organisation is no part of its path.
fn pref_dir(organisation: &[u8], application: &[u8]) -> Result<Arc<CStr>> {
    let user_dir = state::current()?.user_dir.clone();
    if organisation.is_empty() || application.is_empty() {
        return Err(Code::INVALID_ARGUMENT);
    }
    let data_home = match std::env::var_os("XDG_DATA_HOME").filter(|dir| !dir.is_empty()) {
        Some(dir) => dir.into_vec(),
        None => [user_dir.to_bytes(), b".local/share"].concat(),
    };
    let path = [&data_home, b"/".as_slice(), application, b"/"].concat();
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path_of(&path))?;
    let path: Arc<CStr> = terminated(path)?.into();
    state::change(|state| {
        state.pref_dir.take_if(|known| *known != path);
        Ok(state.pref_dir.get_or_insert_with(|| path.clone()).clone())
    })
}

/// Where optical discs are mounted.
fn disc_dirs() -> Vec<CString> {
    let mut dirs = Vec::new();
    let mut line = vec![0; 16 << 10];
    let mut entry = MaybeUninit::uninit();
    // SAFETY: the table is used only while it is open, and an entry's strings only until the next one is read.
    unsafe {
        let table = libc::setmntent(c"/proc/self/mounts".as_ptr(), c"re".as_ptr());
        if table.is_null() {
            return dirs;
        }
        while let Some(entry) =
            libc::getmntent_r(table, entry.as_mut_ptr(), line.as_mut_ptr(), line.len() as c_int).as_ref()
        {
            if [c"iso9660", c"udf"].contains(&CStr::from_ptr(entry.mnt_type)) {
                dirs.push(CStr::from_ptr(entry.mnt_dir).into());
            }
        }
        libc::endmntent(table);
    }
    dirs
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getDirSeparator() -> *const c_char {
    c"/".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getBaseDir() -> *const c_char {
    state::current().map_or(null(), |state| state.base_dir.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getUserDir() -> *const c_char {
    state::current().map_or(null(), |state| state.user_dir.as_ptr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getPrefDir(organisation: *const c_char, application: *const c_char) -> *const c_char {
    call(null(), || unsafe { Ok(pref_dir(bytes(organisation)?, bytes(application)?)?.as_ptr()) })
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getCdRomDirs() -> *mut *mut c_char {
    call(null_mut(), || make_list(&disc_dirs()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getCdRomDirsCallback(callback: Option<StringCallback>, data: *mut c_void) {
    call((), || {
        let callback = callback.ok_or(Code::INVALID_ARGUMENT)?;
        for dir in disc_dirs() {
            unsafe { callback(data, dir.as_ptr()) };
        }
        Ok(())
    });
}

/// Mounts each file at the root of the tree that has this extension. Those that are no archives are passed over.
fn mount_archives(extension: &[u8], is_last: bool) -> Result<()> {
    for name in state::current()?.sorted_names(b"")? {
        let name = name.to_bytes();
        if has_extension(name, extension)
            && let Ok(mount) = state::current()?.find(name)
        {
            let path = terminated([mount.name.to_bytes(), b"/", name].concat())?;
            mount_path(&path, b"", is_last).unwrap_or_else(Code::report);
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_setSaneConfig(
    organisation: *const c_char,
    application: *const c_char,
    archive_extension: *const c_char,
    includes_discs: c_int,
    archives_first: c_int,
) -> c_int {
    status(|| {
        let pref_dir = unsafe { pref_dir(bytes(organisation)?, bytes(application)?) }?;
        set_write_dir(Some(&pref_dir)).map_err(|_| Code::NO_WRITE_DIR)?;
        mount_path(&pref_dir, b"", false)?;
        let mut others = vec![CString::from(&*state::current()?.base_dir)];
        if includes_discs != 0 {
            others.extend(disc_dirs());
        }
        for dir in others {
            mount_path(&dir, b"", true).unwrap_or_else(Code::report);
        }
        match unsafe { bytes(archive_extension) } {
            Ok(extension) => mount_archives(extension, archives_first == 0),
            Err(_) => Ok(()),
        }
    })
}

//! Starting and ending, errors, the allocator and the archivers.

use super::{bytes, c_str, directories, optional};
use crate::abi::{Allocator, ArchiveInfo, ArchiverTable};
use crate::archivers::{Archiver, Archivers};
use crate::error::{Code, call, status};
use crate::handle::Handle;
use crate::state::{self, State};
use ppfile::os::Shared;
use std::ffi::{CStr, c_char, c_int};
use std::ptr::null;
use std::sync::Arc;

/// The choice outlasts `PHYSFS_deinit`, and so do the lists that were made with it.
static ALLOCATOR: Shared<Allocator> = Shared::new(Allocator::DEFAULT);

/// The release of PhysicsFS whose functions are all here.
const VERSION: [u8; 3] = [3, 2, 0];

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getLinkedVersion(version: *mut [u8; 3]) {
    if !version.is_null() {
        unsafe { version.write(VERSION) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_init(program: *const c_char) -> c_int {
    status(|| {
        if state::current().is_ok() {
            return Err(Code::IS_INITIALISED);
        }
        // The hook is that of this library's own copy of Rust's runtime. Without it, a panic would print.
        std::panic::set_hook(Box::new(|_| {}));
        let state = State {
            search_path: Vec::new(),
            write_dir: None,
            permits_links: false,
            archivers: Archivers::built_in(),
            allocator: Arc::new(ALLOCATOR.read(Allocator::clone)),
            base_dir: directories::base_dir(unsafe { optional(program) })?.into(),
            user_dir: directories::user_dir()?.into(),
            pref_dir: None,
        };
        if state.allocator.init.is_some_and(|init| unsafe { init() } == 0) {
            return Err(Code::of_callback());
        }
        state::replace(Some(state));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_deinit() -> c_int {
    status(|| {
        let allocator = state::current()?.allocator.clone();
        Handle::close_all()?;
        // Archives are closed while the library still runs, since an archiver may call it then.
        state::change(|state| {
            state.search_path.clear();
            state.write_dir = None;
            Ok(())
        })?;
        state::replace(None);
        if let Some(deinit) = allocator.deinit {
            unsafe { deinit() };
        }
        Code::take();
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_isInit() -> c_int {
    state::current().is_ok().into()
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_permitSymbolicLinks(permits: c_int) {
    call((), || {
        state::change(|state| {
            state.permits_links = permits != 0;
            Ok(())
        })
    });
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_symbolicLinksPermitted() -> c_int {
    state::current().is_ok_and(|state| state.permits_links).into()
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getLastErrorCode() -> Code {
    Code::take()
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_setErrorCode(code: Code) {
    code.report();
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getErrorByCode(code: Code) -> *const c_char {
    code.text().map_or(null(), CStr::as_ptr)
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getLastError() -> *const c_char {
    match Code::take() {
        Code::OK => null(),
        code => PHYSFS_getErrorByCode(code),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_setAllocator(allocator: *const Allocator) -> c_int {
    status(|| {
        if state::current().is_ok() {
            return Err(Code::IS_INITIALISED);
        }
        let chosen = unsafe { allocator.as_ref() }.copied().unwrap_or(Allocator::DEFAULT);
        ALLOCATOR.write(|allocator| *allocator = chosen);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getAllocator() -> *const Allocator {
    call(null(), || Ok(Arc::as_ptr(&state::current()?.allocator)))
}

/// Makes a list that the program frees with `PHYSFS_freeList`.
pub fn make_list(texts: &[impl AsRef<CStr>]) -> crate::error::Result<*mut *mut c_char> {
    ALLOCATOR.read(Allocator::clone).make_list(texts)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_freeList(list: *mut *mut c_char) {
    if !list.is_null() {
        unsafe { ALLOCATOR.read(Allocator::clone).free_list(list) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_supportedArchiveTypes() -> *const *const ArchiveInfo {
    call(null(), || Ok(state::current()?.archivers.infos()))
}

fn is_complete(table: &ArchiverTable) -> bool {
    table.open_archive.is_some()
        && table.enumerate.is_some()
        && [table.open_read, table.open_write, table.open_append].iter().all(Option::is_some)
        && [table.remove, table.mkdir].iter().all(Option::is_some)
        && table.stat.is_some()
        && table.close_archive.is_some()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_registerArchiver(table: *const ArchiverTable) -> c_int {
    status(|| {
        state::current()?;
        let table = unsafe { table.as_ref() }.ok_or(Code::INVALID_ARGUMENT)?;
        if table.version != 0 {
            return Err(Code::UNSUPPORTED);
        }
        if !is_complete(table) {
            return Err(Code::INVALID_ARGUMENT);
        }
        let info = &table.info;
        let texts =
            unsafe { [c_str(info.extension)?, c_str(info.description)?, c_str(info.author)?, c_str(info.url)?] };
        let archiver = Archiver::of_program(*table, texts);
        state::change(|state| {
            state.archivers = state.archivers.with(archiver.clone())?;
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_deregisterArchiver(extension: *const c_char) -> c_int {
    status(|| {
        state::change(|state| {
            let archiver = state.archivers.find(unsafe { bytes(extension) }?)?;
            let mounts = state.search_path.iter().map(|placed| &placed.mount).chain(&state.write_dir);
            if mounts.flat_map(|mount| &mount.content.archiver).any(|used| Arc::ptr_eq(used, archiver)) {
                return Err(Code::FILES_STILL_OPEN);
            }
            state.archivers = state.archivers.without(archiver);
            Ok(())
        })
    })
}

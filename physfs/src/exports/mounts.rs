//! The search path and the write directory.

use super::library::make_list;
use super::{c_str, optional};
use crate::abi::{Io, StringCallback};
use crate::error::{Code, Result, call, status};
use crate::handle::Handle;
use crate::mount::{self, Mount};
use crate::stream::{ProgramIo, Stream, StreamSource, buffer_to_read};
use crate::{name, patches, state};
use parking_lot::Mutex;
use ppfile::source::{Bytes, MemorySource};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

pub fn mount_path(path: &CStr, point: &[u8], is_last: bool) -> Result<()> {
    mount::add(path, point, is_last, |state| state.archivers.open_path(path, false)).map(drop)
}

fn mount_stream(stream: Box<dyn Stream>, name: &CStr, point: &[u8], is_last: bool) -> Result<Option<Arc<Mount>>> {
    mount::add(name, point, is_last, |state| {
        state.archivers.open_source(name, Arc::new(StreamSource::new(name.to_bytes(), stream)?))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_mount(path: *const c_char, point: *const c_char, is_last: c_int) -> c_int {
    status(|| unsafe { mount_path(c_str(path)?, optional(point), is_last != 0) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_addToSearchPath(path: *const c_char, is_last: c_int) -> c_int {
    unsafe { PHYSFS_mount(path, null(), is_last) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_mountIo(io: *mut Io, name: *const c_char, point: *const c_char, is_last: c_int) -> c_int {
    status(|| unsafe {
        let name = c_str(name)?;
        if io.as_ref().ok_or(Code::INVALID_ARGUMENT)?.version != 0 {
            return Err(Code::UNSUPPORTED);
        }
        if let Some(mount) = mount_stream(Box::new(ProgramIo::borrowed(io)), name, optional(point), is_last != 0)? {
            mount.keep(ProgramIo::owned(io));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_mountHandle(
    file: *mut Handle,
    name: *const c_char,
    point: *const c_char,
    is_last: c_int,
) -> c_int {
    status(|| unsafe {
        let name = c_str(name)?;
        if let Some(mount) = mount_stream(Handle::file(file)?.duplicate()?, name, optional(point), is_last != 0)? {
            mount.keep(Mutex::new(Handle::take(file)));
        }
        Ok(())
    })
}

/// Gives a block of memory back to the program when it is dropped.
struct Release {
    address: usize,
    release: unsafe extern "C" fn(*mut c_void),
}

impl Drop for Release {
    fn drop(&mut self) {
        unsafe { (self.release)(std::ptr::with_exposed_provenance_mut(self.address)) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_mountMemory(
    block: *const c_void,
    length: u64,
    release: Option<unsafe extern "C" fn(*mut c_void)>,
    name: *const c_char,
    point: *const c_char,
    is_last: c_int,
) -> c_int {
    status(|| unsafe {
        if block.is_null() {
            return Err(Code::INVALID_ARGUMENT);
        }
        let name = c_str(name)?;
        let source = Arc::new(MemorySource::new(name.to_bytes(), Bytes::new(buffer_to_read(block, length)?)));
        let mount = mount::add(name, optional(point), is_last != 0, |state| state.archivers.open_source(name, source))?;
        if let (Some(mount), Some(release)) = (mount, release) {
            mount.keep(Release { address: block.expose_provenance(), release });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_unmount(name: *const c_char) -> c_int {
    status(|| {
        let name = unsafe { c_str(name) }?;
        state::change(|state| {
            let position = state.position(name)?;
            state.search_path.remove(position).mount.check_unused()?;
            patches::assign_roles(&mut state.search_path);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_removeFromSearchPath(name: *const c_char) -> c_int {
    unsafe { PHYSFS_unmount(name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_setRoot(name: *const c_char, folder: *const c_char) -> c_int {
    status(|| {
        let name = unsafe { c_str(name) }?;
        let folder = name::checked(unsafe { optional(folder) })?;
        state::change(|state| {
            let position = state.position(name)?;
            state.search_path[position].folder = folder.to_vec();
            patches::assign_roles(&mut state.search_path);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getMountPoint(name: *const c_char) -> *const c_char {
    call(null(), || {
        let state = state::current()?;
        Ok(state.search_path[state.position(unsafe { c_str(name) }?)?].point.as_ptr())
    })
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getSearchPath() -> *mut *mut c_char {
    call(null_mut(), || {
        let state = state::current()?;
        make_list(&state.search_path.iter().map(|placed| &placed.mount.name).collect::<Vec<_>>())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_getSearchPathCallback(callback: Option<StringCallback>, data: *mut c_void) {
    call((), || {
        let callback = callback.ok_or(Code::INVALID_ARGUMENT)?;
        for placed in &state::current()?.search_path {
            unsafe { callback(data, placed.mount.name.as_ptr()) };
        }
        Ok(())
    });
}

/// The old directory goes first, so there is none after a failure to open the new one.
pub fn set_write_dir(path: Option<&CStr>) -> Result<()> {
    // `path` may be the old directory's own name, which goes with it.
    let path = path.map(CStr::to_owned);
    state::change(|state| state.write_dir.take().map_or(Ok(()), |old| old.check_unused()))?;
    let Some(path) = path else { return Ok(()) };
    let mount = Mount::new(&path, state::current()?.archivers.open_path(&path, true)?);
    state::change(|state| {
        state.write_dir = Some(mount.clone());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PHYSFS_setWriteDir(path: *const c_char) -> c_int {
    status(|| set_write_dir(unsafe { c_str(path) }.ok()))
}

#[unsafe(no_mangle)]
extern "C" fn PHYSFS_getWriteDir() -> *const c_char {
    call(null(), || Ok(state::current()?.write_dir.as_ref().map_or(null(), |mount| mount.name.as_ptr())))
}

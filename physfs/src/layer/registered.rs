//! An archive that the program's own `PHYSFS_Archiver` reads.

use super::Layer;
use crate::abi::{self, ArchiverTable, ChangeName, OpenFile, Stat};
use crate::error::{Code, Result};
use crate::name::{self, terminated};
use crate::stream::{ProgramIo, Stream, export};
use parking_lot::ReentrantMutex;
use ppfile::name::join;
use std::ffi::{CStr, CString, c_char, c_int, c_void};

/// Archivers are promised that their functions never run on two threads at once.
static ONE_AT_A_TIME: ReentrantMutex<()> = ReentrantMutex::new(());

/// The `unsafe` blocks here call the table's functions with `archive`, which its `open_archive` gave.
pub struct Registered {
    table: ArchiverTable,
    archive: *mut c_void,
}

// SAFETY: `archive` is only used while `ONE_AT_A_TIME` is held.
unsafe impl Send for Registered {}
// SAFETY: as above.
unsafe impl Sync for Registered {}

unsafe extern "C" fn collect_name(names: *mut c_void, _dir: *const c_char, name: *const c_char) -> c_int {
    // SAFETY: `list` passes its vector, and the archiver passes a string.
    unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr(name).into()) };
    abi::ENUMERATION_GOES_ON
}

impl Registered {
    /// Offers `stream` to an archiver. It gives `None` if the archiver says that the format is not its own.
    pub fn new(table: &ArchiverTable, stream: Box<dyn Stream>, name: &CStr, writes: bool) -> Result<Option<Self>> {
        let open_archive = table.open_archive.ok_or(Code::UNSUPPORTED)?;
        let io = export(stream);
        let mut is_claimed = 0;
        let _held = ONE_AT_A_TIME.lock();
        // SAFETY: the arguments are those that the function expects.
        let archive = unsafe { open_archive(io, name.as_ptr(), writes.into(), &raw mut is_claimed) };
        if !archive.is_null() {
            return Ok(Some(Self { table: *table, archive }));
        }
        // SAFETY: an archiver takes the stream over only when it succeeds.
        drop(unsafe { ProgramIo::owned(io) });
        if is_claimed == 0 { Ok(None) } else { Err(Code::of_callback()) }
    }

    /// Runs one of the archiver's functions, which gives `None` if it has failed.
    fn call<T>(&self, path: &[u8], function: impl FnOnce(*const c_char) -> Option<T>) -> Result<T> {
        let path = terminated(path)?;
        let _held = ONE_AT_A_TIME.lock();
        function(path.as_ptr()).ok_or_else(Code::of_callback)
    }

    fn stat_unchecked(&self, path: &[u8]) -> Result<Stat> {
        let mut stat = Stat::UNKNOWN;
        // SAFETY: see the type.
        self.call(path, |path| (unsafe { self.table.stat?(self.archive, path, &raw mut stat) } != 0).then_some(stat))
    }

    fn is_link(&self, path: &[u8]) -> bool {
        self.stat_unchecked(path).is_ok_and(|stat| stat.kind == abi::LINK)
    }

    fn check_links(&self, path: &[u8], permits_links: bool) -> Result<()> {
        if !permits_links && !path.is_empty() && name::prefixes(path).any(|prefix| self.is_link(prefix)) {
            return Err(Code::LINK_FORBIDDEN);
        }
        Ok(())
    }

    fn open_with(&self, open: Option<OpenFile>, path: &[u8], permits_links: bool) -> Result<Box<dyn Stream>> {
        self.check_links(path, permits_links)?;
        // SAFETY: see the type. The stream that an archiver returns is ours.
        Ok(Box::new(self.call(path, |path| unsafe { ProgramIo::owned(open?(self.archive, path)) })?))
    }

    fn change_with(&self, change: Option<ChangeName>, path: &[u8], permits_links: bool) -> Result<()> {
        self.check_links(path, permits_links)?;
        // SAFETY: see the type.
        self.call(path, |path| (unsafe { change?(self.archive, path) } != 0).then_some(()))
    }
}

impl Layer for Registered {
    fn stat(&self, path: &[u8], permits_links: bool) -> Result<Stat> {
        self.check_links(path, permits_links)?;
        self.stat_unchecked(path)
    }

    fn list(&self, dir: &[u8], permits_links: bool) -> Result<Vec<CString>> {
        let mut names: Vec<CString> = Vec::new();
        self.call(dir, |dir| {
            // SAFETY: see the type. The vector outlives the call.
            let answer =
                unsafe { self.table.enumerate?(self.archive, dir, collect_name, dir, (&raw mut names).cast()) };
            (answer != abi::ENUMERATION_FAILED).then_some(())
        })?;
        if !permits_links && self.table.info.supports_links != 0 {
            names.retain(|name| !self.is_link(&join(dir, name.to_bytes())));
        }
        Ok(names)
    }

    fn open(&self, path: &[u8], permits_links: bool) -> Result<Box<dyn Stream>> {
        self.open_with(self.table.open_read, path, permits_links)
    }

    fn create(&self, path: &[u8], appends: bool, permits_links: bool) -> Result<Box<dyn Stream>> {
        self.open_with(if appends { self.table.open_append } else { self.table.open_write }, path, permits_links)
    }

    fn make_dir(&self, path: &[u8], permits_links: bool) -> Result<()> {
        self.change_with(self.table.mkdir, path, permits_links)
    }

    fn remove(&self, path: &[u8], permits_links: bool) -> Result<()> {
        self.change_with(self.table.remove, path, permits_links)
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        if let Some(close_archive) = self.table.close_archive {
            let _held = ONE_AT_A_TIME.lock();
            // SAFETY: see the type.
            unsafe { close_archive(self.archive) };
        }
    }
}

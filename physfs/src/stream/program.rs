//! A `PHYSFS_Io` that the program has written, as a stream.

use super::Stream;
use crate::abi::Io;
use crate::error::{Code, Result};
use ppfile::os::Output;

/// The `unsafe` blocks here call the functions of `io` on `io` itself, which is valid for as long as this is.
pub struct ProgramIo {
    io: *mut Io,
    is_owned: bool,
}

// SAFETY: any thread may use a `PHYSFS_Io`, one at a time.
unsafe impl Send for ProgramIo {}
// SAFETY: every method that uses it takes `&mut self`.
unsafe impl Sync for ProgramIo {}

fn counted(result: i64) -> Result<u64> {
    u64::try_from(result).map_err(|_| Code::of_callback())
}

fn succeeded(result: std::ffi::c_int) -> Result<()> {
    if result == 0 { Err(Code::of_callback()) } else { Ok(()) }
}

impl ProgramIo {
    /// Takes `io` over, unless it is NULL.
    ///
    /// # Safety
    /// `io` is NULL, or is valid until it is destroyed.
    pub unsafe fn owned(io: *mut Io) -> Option<Self> {
        if io.is_null() { None } else { Some(Self { io, is_owned: true }) }
    }

    /// # Safety
    /// `io` is valid for as long as the result is used.
    pub unsafe fn borrowed(io: *mut Io) -> Self {
        Self { io, is_owned: false }
    }
}

/// Calls one of the stream's functions. One that is NULL makes the caller return `UNSUPPORTED`.
macro_rules! call {
    ($stream:ident.$function:ident($($argument:expr),*)) => {{
        // SAFETY: see the type.
        unsafe { (*$stream.io).$function.ok_or(Code::UNSUPPORTED)?($stream.io, $($argument),*) }
    }};
}

impl Stream for ProgramIo {
    fn read(&mut self, into: &mut Output) -> Result<usize> {
        let room = into.len() as u64;
        Ok(counted(call!(self.read(into.as_uninitialised().as_mut_ptr().cast(), room)))?.min(room) as usize)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let length = bytes.len() as u64;
        Ok(counted(call!(self.write(bytes.as_ptr().cast(), length)))?.min(length) as usize)
    }

    fn seek(&mut self, position: u64) -> Result<()> {
        succeeded(call!(self.seek(position)))
    }

    fn tell(&mut self) -> Result<u64> {
        counted(call!(self.tell()))
    }

    fn length(&mut self) -> Result<u64> {
        counted(call!(self.length()))
    }

    fn duplicate(&mut self) -> Result<Box<dyn Stream>> {
        let io = call!(self.duplicate());
        // SAFETY: a duplicate belongs to whoever asked for it.
        Ok(Box::new(unsafe { Self::owned(io) }.ok_or_else(Code::of_callback)?))
    }

    fn sync(&mut self) -> Result<()> {
        // SAFETY: see the type.
        unsafe { (*self.io).flush.map_or(Ok(()), |flush| succeeded(flush(self.io))) }
    }
}

impl Drop for ProgramIo {
    fn drop(&mut self) {
        // SAFETY: see the type.
        unsafe {
            if self.is_owned
                && let Some(destroy) = (*self.io).destroy
            {
                destroy(self.io);
            }
        }
    }
}

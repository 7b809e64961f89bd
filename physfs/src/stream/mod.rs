//! Open files of every kind, behind one trait.

mod buffered;
mod exported;
mod member;
mod program;
mod real;
mod source;

pub use buffered::Buffered;
pub use exported::export;
pub use member::Member;
pub use program::ProgramIo;
pub use real::RealFile;
pub use source::StreamSource;

use crate::error::{Code, Result};
use ppfile::os::Output;

pub trait Stream: Send {
    /// Reads as much as it can, and gives the count. That is 0 at the end.
    fn read(&mut self, into: &mut Output) -> Result<usize>;

    fn write(&mut self, _bytes: &[u8]) -> Result<usize> {
        Err(Code::READ_ONLY)
    }

    fn seek(&mut self, position: u64) -> Result<()>;

    fn tell(&mut self) -> Result<u64>;

    fn length(&mut self) -> Result<u64>;

    /// Another stream on the same file, at its start.
    fn duplicate(&mut self) -> Result<Box<dyn Stream>>;

    /// Makes what has been written last.
    fn sync(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether small reads are cheap already, so that a buffer would only add a copy.
    fn has_own_buffer(&self) -> bool {
        false
    }
}

/// Calls `step` with the count so far until that is `total`, or `step` gives 0.
///
/// A failure after some bytes gives their count, and is left as the thread's last error.
#[inline]
fn repeat(total: usize, mut step: impl FnMut(usize) -> Result<usize>) -> Result<usize> {
    let mut done = 0;
    while done < total {
        match step(done) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(code) if done == 0 => return Err(code),
            Err(code) => {
                code.report();
                break;
            }
        }
    }
    Ok(done)
}

fn check_buffer(start: *const u8, length: u64) -> Result<usize> {
    match isize::try_from(length) {
        Ok(length) if !start.is_null() => Ok(length as usize),
        _ => Err(Code::INVALID_ARGUMENT),
    }
}

/// # Safety
/// `start` is NULL, or has room for `length` bytes that nothing else uses meanwhile.
#[inline]
pub unsafe fn buffer_to_fill<'a>(start: *mut std::ffi::c_void, length: u64) -> Result<&'a mut Output> {
    if length == 0 {
        return Ok(Output::new(&mut []));
    }
    let length = check_buffer(start.cast(), length)?;
    // SAFETY: the caller vouches for the room.
    Ok(Output::uninitialised(unsafe { std::slice::from_raw_parts_mut(start.cast(), length) }))
}

/// # Safety
/// `start` is NULL, or leads to `length` bytes that do not change meanwhile.
pub unsafe fn buffer_to_read<'a>(start: *const std::ffi::c_void, length: u64) -> Result<&'a [u8]> {
    if length == 0 {
        return Ok(&[]);
    }
    let length = check_buffer(start.cast(), length)?;
    // SAFETY: the caller vouches for the bytes.
    Ok(unsafe { std::slice::from_raw_parts(start.cast(), length) })
}

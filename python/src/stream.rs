//! A safe wrapper of `ppFile *` that behaves as Python's files do where they differ from stdio.

use crate::c_api::*;
use crate::errors::{Failure, Outcome, check_status};
use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;

/// An open stream. The calls on `handle` are sound because it stays open until this is closed or dropped.
pub struct Stream {
    handle: Handle<ppFile>,
    pub is_readable: bool,
    pub is_writable: bool,
    /// Whether the last transfer was a write. stdio needs a seek between reading and writing.
    was_writing: bool,
    /// The buffer of `ppgetline`, from `malloc`.
    line: Handle<c_char>,
    line_capacity: usize,
}

impl Stream {
    /// Takes over `handle`, which was opened with the stdio `mode`.
    ///
    /// # Safety
    /// `handle` must be an open stream that nothing else closes.
    pub unsafe fn new(handle: Handle<ppFile>, mode: &str) -> Self {
        Self {
            handle,
            is_readable: mode.contains(['r', '+']),
            is_writable: mode.contains(['w', 'a', '+']),
            was_writing: false,
            line: Handle::new(std::ptr::null_mut()),
            line_capacity: 0,
        }
    }

    fn start_reading(&mut self) -> Outcome<()> {
        if !self.is_readable {
            return Err(Failure::Unsupported("not readable"));
        }
        if std::mem::take(&mut self.was_writing) {
            self.seek(0, libc::SEEK_CUR)?;
        }
        Ok(())
    }

    /// Tells an error from the end of the file. Python remembers neither, so stdio's flags are cleared.
    fn check_short_read(&mut self) -> Outcome<()> {
        let failed = unsafe { ppferror(self.handle.get()) } != 0;
        let outcome = if failed { Err(Failure::last()) } else { Ok(()) };
        unsafe { ppclearerr(self.handle.get()) };
        outcome
    }

    /// Fills `buffer`, unless the file ends first, and returns the count.
    pub fn read(&mut self, buffer: &mut [MaybeUninit<u8>]) -> Outcome<usize> {
        self.start_reading()?;
        let count = unsafe { ppfread(buffer.as_mut_ptr().cast(), 1, buffer.len(), self.handle.get()) };
        if count < buffer.len() {
            self.check_short_read()?;
        }
        Ok(count)
    }

    /// Reads up to `limit` bytes when it is not known how many there are.
    pub fn read_up_to(&mut self, limit: usize) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        // Usually nothing is left, which one byte shows without an allocation.
        if limit > 0 {
            bytes.extend(self.read_byte()?);
        }
        while !bytes.is_empty() && bytes.len() < limit {
            let wanted = bytes.len().max(1 << 16).min(limit - bytes.len());
            bytes.try_reserve(wanted).map_err(|_| Failure::OutOfMemory)?;
            let count = self.read(&mut bytes.spare_capacity_mut()[..wanted])?;
            // SAFETY: `read` has written that many.
            unsafe { bytes.set_len(bytes.len() + count) };
            if count < wanted {
                break;
            }
        }
        Ok(bytes)
    }

    fn read_byte(&mut self) -> Outcome<Option<u8>> {
        self.start_reading()?;
        let byte = u8::try_from(unsafe { ppfgetc(self.handle.get()) }).ok();
        if byte.is_none() {
            self.check_short_read()?;
        }
        Ok(byte)
    }

    /// Reads a line with its newline. It is empty at the end of the file.
    pub fn read_line(&mut self) -> Outcome<&[u8]> {
        self.start_reading()?;
        let mut line = self.line.get();
        let length = unsafe { ppgetline(&mut line, &mut self.line_capacity, self.handle.get()) };
        self.line = Handle::new(line);
        let bytes = match usize::try_from(length) {
            // SAFETY: `ppgetline` has written that many, and they last until its next call.
            Ok(length) => unsafe { std::slice::from_raw_parts(line.cast::<u8>(), length) },
            Err(_) => &[],
        };
        if !bytes.ends_with(b"\n") {
            self.check_short_read()?;
        }
        Ok(bytes)
    }

    /// Reads a line, but no more than `limit` bytes of it.
    pub fn read_line_up_to(&mut self, limit: usize) -> Outcome<Vec<u8>> {
        let mut line = Vec::new();
        while line.len() < limit && !line.ends_with(b"\n") {
            let Some(byte) = self.read_byte()? else { break };
            line.try_reserve(1).map_err(|_| Failure::OutOfMemory)?;
            line.push(byte);
        }
        Ok(line)
    }

    /// How many bytes follow the position. It is 0 for a file without a size, such as a pipe.
    pub fn remaining(&mut self) -> u64 {
        let length = unsafe { ppf_length(self.handle.get()) };
        let Ok(position) = self.tell() else { return 0 };
        u64::try_from(length - position).unwrap_or(0)
    }

    pub fn write(&mut self, bytes: &[u8]) -> Outcome<()> {
        if !self.is_writable {
            return Err(Failure::Unsupported("not writable"));
        }
        if self.is_readable && !self.was_writing {
            self.seek(0, libc::SEEK_CUR)?;
        }
        self.was_writing = true;
        let count = unsafe { ppfwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.handle.get()) };
        if count < bytes.len() { Err(Failure::last()) } else { Ok(()) }
    }

    /// Returns the new position.
    pub fn seek(&mut self, offset: i64, whence: c_int) -> Outcome<i64> {
        check_status(unsafe { ppfseeko(self.handle.get(), offset, whence) })?;
        if whence == libc::SEEK_SET { Ok(offset) } else { self.tell() }
    }

    pub fn tell(&mut self) -> Outcome<i64> {
        let position = unsafe { ppftello(self.handle.get()) };
        if position < 0 { Err(Failure::last()) } else { Ok(position) }
    }

    pub fn flush(&mut self) -> Outcome<()> {
        if self.was_writing {
            check_status(unsafe { ppfflush(self.handle.get()) })?;
        }
        Ok(())
    }

    /// Closes the stream and reports a failure to write what was buffered, which dropping it cannot.
    pub fn close(mut self) -> Outcome<()> {
        let handle = std::mem::replace(&mut self.handle, Handle::new(std::ptr::null_mut()));
        check_status(unsafe { ppfclose(handle.get()) })?;
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if !self.handle.get().is_null() {
            unsafe { ppfclose(self.handle.get()) };
        }
        // SAFETY: the line is NULL or from `malloc`.
        unsafe { libc::free(self.line.get().cast()) };
    }
}

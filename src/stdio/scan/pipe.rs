//! Scanning on Windows, which has no custom streams. A pipe holds the next bytes instead, so no disk sees them.
#![allow(unsafe_code)]

use super::Work;
use crate::source::try_zeroed;
use crate::stdio::Stdio;
use crate::stdio::guard::guard;
use crate::stdio::handle::Locked;
use crate::{Error, Result, os};
use libc::{FILE, c_int};

/// It needs no state.
#[derive(Default)]
pub struct Scanner(());

impl Scanner {
    /// Gives what `work` gave.
    pub fn scan(&self, stream: &Locked, work: Work) -> c_int {
        guard(libc::EOF, || stream.with_stdio(|stdio| scan_growing(stdio, work)))
    }
}

/// Scans more and more of the next bytes, until the scan stops short of their end.
fn scan_growing(stdio: &mut Stdio, work: Work) -> Result<c_int> {
    let mut limit = 256;
    loop {
        let bytes = stdio.peek(limit)?;
        let scan = scan_bytes(&bytes, work)?;
        if scan.met_end && bytes.len() == limit {
            limit *= 8;
            continue;
        }
        let mut taken = bytes.len() - scan.unread;
        while taken > 0 {
            let step = stdio.fill()?.len().clamp(1, taken);
            stdio.consume(step);
            taken -= step;
        }
        if scan.met_end {
            // This sets the stream's end-of-file flag.
            stdio.fill()?;
        }
        return Ok(scan.matched);
    }
}

struct Scan {
    matched: c_int,
    unread: usize,
    met_end: bool,
}

fn scan_bytes(bytes: &[u8], work: Work) -> Result<Scan> {
    let mut rest = try_zeroed(bytes.len())?;
    let file = pipe_holding(bytes)?;
    let matched = work(file);
    // SAFETY: the file is open until the last call, and `rest` has the room that is named.
    unsafe {
        let met_end = libc::feof(file) != 0;
        let unread = libc::fread(rest.as_mut_ptr().cast(), 1, rest.len(), file);
        libc::fclose(file);
        Ok(Scan { matched, unread, met_end })
    }
}

fn pipe_holding(bytes: &[u8]) -> Result<*mut FILE> {
    let len = u32::try_from(bytes.len()).map_err(|_| Error::os(libc::ENOMEM, ""))?;
    let mut ends = [0; 2];
    // SAFETY: the pipe has room for all of `bytes`, and each of its ends is closed once.
    unsafe {
        if libc::pipe(ends.as_mut_ptr(), len + 64, libc::O_BINARY | libc::O_NOINHERIT) != 0 {
            return Err(Error::os(os::errno(), ""));
        }
        let [read_end, write_end] = ends;
        let is_written = libc::write(write_end, bytes.as_ptr().cast(), len) == len as c_int;
        libc::close(write_end);
        let file = if is_written { libc::fdopen(read_end, c"rb".as_ptr()) } else { std::ptr::null_mut() };
        if file.is_null() {
            libc::close(read_end);
            return Err(Error::os(libc::EMFILE, ""));
        }
        Ok(file)
    }
}

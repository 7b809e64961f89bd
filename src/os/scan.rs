//! Lets the C library's `vfscanf` read from a stream of ours, which then stands just after what was matched.

use crate::Result;
use libc::{FILE, c_int};

/// The stream that is scanned.
pub trait Input {
    /// The next bytes; none at the end.
    fn fill(&mut self) -> Result<&[u8]>;
    fn consume(&mut self, count: usize);
    /// The next bytes up to `limit`, left to be read.
    #[cfg(windows)]
    fn peek(&mut self, limit: usize) -> Result<Vec<u8>>;
}

/// Scans a `FILE`. It may be called more than once, and only the last call counts.
pub type Work<'a> = &'a mut dyn FnMut(*mut FILE) -> c_int;

#[cfg(unix)]
pub use by_cookie::Scanner;
#[cfg(windows)]
pub use by_pipe::Scanner;

#[cfg(unix)]
mod by_cookie {
    use super::super::cookie;
    use super::{FILE, Input, Result, Work, c_int};
    use std::panic::{AssertUnwindSafe, catch_unwind};

    /// Bytes are lent in small pieces, since most of a piece is given back.
    const PIECE: usize = 128;

    #[derive(Default)]
    struct Lender {
        /// Set for the length of one scan.
        input: Option<*mut dyn Input>,
        /// The length of the last piece, which the input still has, and of all pieces.
        lent: usize,
        total: i64,
        failure: Option<crate::Error>,
    }

    impl Lender {
        fn lend(&mut self, into: &mut [u8]) -> Result<usize> {
            // SAFETY: `scan` keeps its borrow of the input for as long as the pointer is set.
            let Some(input) = self.input.map(|input| unsafe { &mut *input }) else { return Ok(0) };
            input.consume(std::mem::take(&mut self.lent));
            let next = input.fill()?;
            self.lent = next.len().min(into.len()).min(PIECE);
            self.total += self.lent as i64;
            into[..self.lent].copy_from_slice(&next[..self.lent]);
            Ok(self.lent)
        }
    }

    impl cookie::Cookie for Lender {
        fn read(&mut self, into: &mut [u8]) -> isize {
            let lent = catch_unwind(AssertUnwindSafe(|| self.lend(into)))
                .unwrap_or_else(|_| Err(crate::Error::damaged("", "internal error")));
            lent.map_or_else(|error| (self.failure = Some(error), -1).1, |len| len as isize)
        }

        /// Only `ftell` asks.
        fn seek(&mut self, _offset: i64, _whence: c_int) -> i64 {
            self.total
        }
    }

    pub struct Scanner(*mut FILE, *mut Lender);

    impl Scanner {
        pub fn new() -> Result<Self> {
            cookie::open(Lender::default()).map(|(file, lender)| Self(file, lender))
        }

        /// Gives what `work` gave, and the failure that cut it short, if any.
        pub fn scan(&mut self, input: &mut (dyn Input + 'static), work: Work) -> (c_int, Result<()>) {
            let (file, lender, input) = (self.0, self.1, std::ptr::from_mut(input));
            // SAFETY: the lender lives as long as the file, and is used by one of us at a time, as is the input.
            unsafe {
                (*lender).input = Some(input);
                let matched = work(file);
                let unread = cookie::forget(file, (*lender).total);
                (*input).consume(std::mem::take(&mut (*lender).lent).saturating_sub(unread));
                (*lender).input = None;
                (matched, (*lender).failure.take().map_or(Ok(()), Err))
            }
        }
    }

    impl Drop for Scanner {
        fn drop(&mut self) {
            // SAFETY: the file is ours.
            unsafe { libc::fclose(self.0) };
        }
    }
}

/// Windows has no custom streams. A pipe holds the next bytes instead, and no disk sees them.
#[cfg(windows)]
mod by_pipe {
    use super::super::errno;
    use super::{Input, Result, Work, c_int};
    use crate::Error;

    pub struct Scanner;

    /// Scans `bytes`. Gives the result, the number of bytes left over, and whether the scan wanted more.
    fn scan_bytes(bytes: &[u8], work: Work) -> Result<(c_int, usize, bool)> {
        let (mut ends, len) = ([0; 2], u32::try_from(bytes.len()).map_err(|_| Error::os(libc::ENOMEM, ""))?);
        // SAFETY: the pipe has room for all of `bytes`, and each of its ends is closed once.
        unsafe {
            if libc::pipe(ends.as_mut_ptr(), len + 64, libc::O_BINARY | libc::O_NOINHERIT) != 0 {
                return Err(Error::os(errno(), ""));
            }
            let is_written = libc::write(ends[1], bytes.as_ptr().cast(), len) == len as c_int;
            libc::close(ends[1]);
            let file = if is_written { libc::fdopen(ends[0], c"rb".as_ptr()) } else { std::ptr::null_mut() };
            if file.is_null() {
                libc::close(ends[0]);
                return Err(Error::os(libc::EMFILE, ""));
            }
            let (matched, wanted_more) = (work(file), libc::feof(file) != 0);
            let left = libc::fread(vec![0u8; bytes.len()].as_mut_ptr().cast(), 1, bytes.len(), file);
            libc::fclose(file);
            Ok((matched, left, wanted_more))
        }
    }

    fn scan_growing(input: &mut dyn Input, work: Work) -> Result<c_int> {
        let mut limit = 256;
        loop {
            let bytes = input.peek(limit)?;
            let (matched, left, wanted_more) = scan_bytes(&bytes, work)?;
            if wanted_more && bytes.len() == limit {
                limit *= 8;
                continue;
            }
            let mut taken = bytes.len() - left;
            while taken > 0 {
                let step = input.fill()?.len().clamp(1, taken);
                input.consume(step);
                taken -= step;
            }
            // Meeting the end sets the stream's flag.
            return if wanted_more { input.fill().map(|_| matched) } else { Ok(matched) };
        }
    }

    impl Scanner {
        pub fn new() -> Result<Self> {
            Ok(Self)
        }

        /// Gives what `work` gave, and the failure that cut it short, if any.
        pub fn scan(&mut self, input: &mut dyn Input, work: Work) -> (c_int, Result<()>) {
            scan_growing(input, work).map_or_else(|error| (libc::EOF, Err(error)), |matched| (matched, Ok(())))
        }
    }
}

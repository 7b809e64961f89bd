//! What a read-only `FILE` does: the end-of-file and error flags, `ungetc`, and text mode.

use crate::formats::{Reader, seek_target};
use crate::os::Output;
use crate::source::try_reserve;
use crate::{Error, Result};
use libc::c_int;
use std::io::{BufRead, SeekFrom};

const CONTROL_Z: u8 = 0x1a;
/// Text mode looks this far ahead for a byte that needs translating.
const TEXT_WINDOW: usize = 256;

/// A stream that is open for reading only.
pub struct Stdio {
    /// What is read; or what each read fails with, for a directory or a closed stream.
    reader: Result<Reader>,
    /// The last is read first.
    pushed_back: Vec<u8>,
    text: bool,
    /// The end-of-file flag.
    pub at_end: bool,
    /// The error flag.
    pub failed: bool,
}

impl Stdio {
    /// With `text`, CRLF reads as LF and Ctrl-Z as the end.
    #[inline]
    pub fn new(reader: Result<Reader>, text: bool) -> Self {
        Self { reader, pushed_back: Vec::new(), text, at_end: false, failed: false }
    }

    /// The member's reader.
    pub fn reader(&mut self) -> Result<&mut Reader> {
        self.reader.as_mut().map_err(|error| error.clone())
    }

    /// The next bytes, as far as they are at hand. A caller may take them and then [`consume`](Self::consume) them.
    #[inline]
    pub fn window(&self) -> &[u8] {
        if let Some(last) = self.pushed_back.last() {
            return std::slice::from_ref(last);
        }
        let buffered = self.reader.as_ref().map_or(&[][..], Reader::buffered);
        if self.text {
            let near = &buffered[..buffered.len().min(TEXT_WINDOW)];
            return &near[..memchr::memchr2(b'\r', CONTROL_Z, near).unwrap_or(near.len())];
        }
        buffered
    }

    /// Passes `count` bytes of the window.
    #[inline]
    pub fn consume(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        if !self.pushed_back.is_empty() {
            self.pushed_back.pop();
        } else if let Ok(reader) = &mut self.reader {
            reader.consume(count);
        }
    }

    /// The window, which is empty only at the end. Sets the flags as a read does.
    pub fn fill(&mut self) -> Result<&[u8]> {
        if self.window().is_empty() {
            if let Err(error) = self.refill() {
                self.failed = true;
                return Err(error);
            }
            if self.window().is_empty() {
                self.at_end = true;
            }
        }
        Ok(self.window())
    }

    fn refill(&mut self) -> Result<()> {
        let text = self.text;
        let reader = self.reader()?;
        let next = reader.fill()?;
        // In text mode the window stops at a CR. It is dropped before an LF, and handed out by itself otherwise.
        if text && next.starts_with(b"\r") {
            reader.consume(1);
            if !reader.fill().is_ok_and(|next| next.starts_with(b"\n")) {
                self.pushed_back.push(b'\r');
            }
        }
        Ok(())
    }

    /// Reads until `into` is full or the end is met. Gives the count even with an error.
    #[inline]
    pub fn read(&mut self, into: &mut Output) -> (usize, Result<()>) {
        let mut done = 0;
        while done < into.len() {
            let step = match &mut self.reader {
                Ok(reader) if self.pushed_back.is_empty() && !self.text => reader.read_into(&mut into[done..]),
                _ => self.read_window(&mut into[done..]),
            };
            match step {
                Ok(0) => {
                    self.at_end = true;
                    break;
                }
                Ok(len) => done += len,
                Err(error) => {
                    self.failed = true;
                    return (done, Err(error));
                }
            }
        }
        (done, Ok(()))
    }

    fn read_window(&mut self, into: &mut Output) -> Result<usize> {
        let window = self.fill()?;
        let len = window.len().min(into.len());
        into[..len].copy_from(&window[..len]);
        self.consume(len);
        Ok(len)
    }

    /// `getc`: `None` at the end.
    pub fn get(&mut self) -> Result<Option<u8>> {
        let byte = self.fill()?.first().copied();
        if byte.is_some() {
            self.consume(1);
        }
        Ok(byte)
    }

    /// `ungetc`.
    pub fn unget(&mut self, byte: u8) -> Result<()> {
        try_reserve(&mut self.pushed_back, 1)?;
        self.pushed_back.push(byte);
        self.at_end = false;
        Ok(())
    }

    /// Gives `take` the pieces of the next line with its line end, up to `limit` bytes. Says how many there were.
    #[inline]
    pub fn read_line(&mut self, limit: usize, mut take: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<usize> {
        let mut done = 0;
        while done < limit {
            let window = self.fill()?;
            let window = &window[..window.len().min(limit - done)];
            let end = memchr::memchr(b'\n', window);
            let len = end.map_or(window.len(), |end| end + 1);
            take(done, &window[..len])?;
            self.consume(len);
            done += len;
            if end.is_some() || len == 0 {
                break;
            }
        }
        Ok(done)
    }

    /// `ftell`. It is negative after more `ungetc` calls than there were bytes before.
    pub fn tell(&self) -> i64 {
        self.reader.as_ref().map_or(0, Reader::position) as i64 - self.pushed_back.len() as i64
    }

    /// `fseek`.
    pub fn seek(&mut self, to: SeekFrom) -> Result<()> {
        let size = self.reader.as_ref().map_or(0, Reader::size);
        let target =
            seek_target(to, self.tell(), size).ok_or_else(|| Error::invalid("", "seek to an impossible offset"))?;
        self.move_to(target);
        self.at_end = false;
        Ok(())
    }

    /// `rewind`.
    pub fn rewind(&mut self) {
        self.move_to(0);
        self.clear_flags();
    }

    /// `clearerr`.
    pub fn clear_flags(&mut self) {
        self.at_end = false;
        self.failed = false;
    }

    fn move_to(&mut self, offset: u64) {
        if let Ok(reader) = &mut self.reader {
            reader.set_position(offset);
        }
        self.pushed_back.clear();
    }

    /// `freopen` without a path.
    pub fn restart(&mut self, text: bool) {
        self.text = text;
        self.rewind();
    }

    /// `fflush`: forgets what was pushed back, and keeps the offset.
    pub fn flush(&mut self) {
        self.move_to(self.tell().max(0) as u64);
    }

    /// Any attempt to write.
    pub fn refuse_write(&mut self) -> Error {
        self.failed = true;
        Error::new(libc::EBADF, "", "the stream is not open for writing")
    }

    /// The next bytes, up to `limit`, left to be read.
    #[cfg(any(windows, test))]
    pub fn peek(&mut self, limit: usize) -> Result<Vec<u8>> {
        let position = self.reader()?.position();
        let pushed_back = self.pushed_back.clone();
        let at_end = self.at_end;
        let mut bytes = crate::source::try_zeroed(limit)?;
        let (len, outcome) = self.read(Output::new(&mut bytes));
        self.reader()?.set_position(position);
        self.pushed_back = pushed_back;
        self.at_end = at_end;
        outcome?;
        bytes.truncate(len);
        Ok(bytes)
    }

    /// Starts afresh at the same position, after `fork` has cut another thread's call short.
    pub(super) fn recover(&mut self) {
        std::mem::forget(std::mem::take(&mut self.pushed_back));
        Reader::recover(&mut self.reader);
    }
}

/// `fseek`'s arguments.
pub fn seek_from(offset: i64, whence: c_int) -> Result<SeekFrom> {
    match whence {
        // A negative offset becomes one that no file has.
        libc::SEEK_SET => Ok(SeekFrom::Start(offset as u64)),
        libc::SEEK_CUR => Ok(SeekFrom::Current(offset)),
        libc::SEEK_END => Ok(SeekFrom::End(offset)),
        _ => Err(Error::invalid("", "whence must be SEEK_SET, SEEK_CUR or SEEK_END")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::Verbatim;
    use crate::source::{Bytes, MemorySource};

    fn text(content: Vec<u8>) -> Vec<u8> {
        let reader = Reader::new(Box::new(Verbatim(MemorySource::new(b"text", Bytes::new(content)))));
        Stdio::new(Ok(reader), true).peek(100_000).unwrap()
    }

    #[test]
    fn text_mode_translates_line_ends_and_stops_at_control_z() {
        assert_eq!(text(b"a\r\nb\rc\r\r\nd\x1ae".into()), b"a\nb\rc\r\nd");
        assert_eq!(text(b"a\r".into()), b"a\r");
    }

    #[test]
    fn text_mode_joins_a_line_end_across_blocks() {
        let line = vec![b'x'; (32 << 10) - 1];
        assert_eq!(text([&line[..], b"\r\ny"].concat()), [&line[..], b"\ny"].concat());
    }
}

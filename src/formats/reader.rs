//! A member with a position and a buffer.

use crate::formats::scratch::Scratch;
use crate::formats::{Archive, Entry, Member};
use crate::os::Output;
use crate::source::Bytes;
use crate::{Error, Result};
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::mem;
use std::ops::Range;
use std::sync::Arc;

/// Below this size a copy is cheaper than a mapping.
const SMALLEST_MAPPED: u64 = 64 << 10;

/// The buffer holds more than one block only up to this size, which stays in the CPU's cache.
const MOST_READ_AHEAD: u64 = 128 << 10;

/// Which file of which archive a reader reads.
#[derive(Clone)]
pub struct Origin {
    /// The archive.
    pub archive: Arc<dyn Archive>,
    /// The file in it.
    pub entry: Entry,
    /// The device number that `stat` gives for the archive's files.
    pub device: u64,
}

/// Reads a member. Whole blocks go straight to the caller; a buffer is made only for a read of part of one.
pub struct Reader {
    member: Box<dyn Member>,
    origin: Option<Origin>,
    size: u64,
    position: u64,
    buffer: Scratch,
    /// The part of the member that the buffer holds.
    held: Range<u64>,
}

impl Reader {
    /// A reader at the start of `member`.
    #[inline]
    pub fn new(member: Box<dyn Member>) -> Self {
        Self { size: member.size(), member, origin: None, position: 0, buffer: Scratch::default(), held: 0..0 }
    }

    /// Opens a file of an archive, and remembers which it is.
    #[inline]
    pub fn open(origin: Origin) -> Result<Self> {
        let member = origin.archive.clone().open(&origin.entry)?;
        Ok(Self { origin: Some(origin), ..Self::new(member) })
    }

    /// Which file it reads, if it was made by [`open`](Self::open).
    pub fn origin(&self) -> Option<&Origin> {
        self.origin.as_ref()
    }

    /// The member's length.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The offset of the next read.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Moves to `position`, which may lie past the end. Nothing is read.
    pub fn set_position(&mut self, position: u64) {
        self.position = position;
    }

    /// What is being read.
    pub fn member(&self) -> &dyn Member {
        &*self.member
    }

    /// The bytes from the position on that are already in the buffer.
    #[inline]
    pub fn buffered(&self) -> &[u8] {
        if self.held.contains(&self.position) {
            let start = self.held.start;
            &self.buffer[(self.position - start) as usize..(self.held.end - start) as usize]
        } else {
            &[]
        }
    }

    /// Like [`buffered`](Self::buffered), but empty only at the end.
    #[inline]
    pub fn fill(&mut self) -> Result<&[u8]> {
        self.fill_for(1)
    }

    /// Like [`fill`](Self::fill), for a caller that will probably take `wanted` bytes.
    #[inline]
    pub(crate) fn fill_for(&mut self, wanted: usize) -> Result<&[u8]> {
        if !self.held.contains(&self.position) && self.position < self.size {
            self.load(self.member.block_at(self.position), wanted)?;
        }
        Ok(self.buffered())
    }

    /// Fills the buffer with `block`, and with the blocks after it that will probably be needed.
    ///
    /// Those are the ones that the next `wanted` bytes reach into, and ever more while the member is read in order.
    fn load(&mut self, block: Range<u64>, wanted: usize) -> Result<()> {
        let mut end = block.end;
        let last_wanted = self.position.saturating_add(wanted as u64).min(self.size) - 1;
        if last_wanted >= end && wanted <= MOST_READ_AHEAD as usize {
            end = self.member.block_at(last_wanted).end;
        }
        if !self.held.is_empty() && self.held.end == block.start {
            let twice_the_last = 2 * (self.held.end - self.held.start);
            end = end.max(self.size.min(block.start + twice_the_last.min(MOST_READ_AHEAD)));
        }
        end = end.min(block.end.max(block.start + MOST_READ_AHEAD));
        self.held = 0..0;
        self.buffer.reshape(usize::try_from(end - block.start).unwrap_or(usize::MAX))?;
        let len = self.member.read_blocks(block.start, Output::new(&mut self.buffer))?;
        self.held = block.start..block.start + len as u64;
        Ok(())
    }

    /// Writes the next bytes to the start of `into` and counts them: at least one, unless at the end or without room.
    #[inline]
    pub fn read_into(&mut self, into: &mut Output) -> Result<usize> {
        if self.position >= self.size || into.is_empty() {
            return Ok(0);
        }
        if !self.held.contains(&self.position) {
            let block = self.member.block_at(self.position);
            if block.start == self.position && block.end - block.start <= into.len() as u64 {
                return self.read_whole_blocks(into);
            }
            self.load(block, into.len())?;
        }
        let buffered = self.buffered();
        let len = buffered.len().min(into.len());
        into[..len].copy_from(&buffered[..len]);
        self.position += len as u64;
        Ok(len)
    }

    #[inline]
    fn read_whole_blocks(&mut self, into: &mut Output) -> Result<usize> {
        match self.member.read_blocks(self.position, into) {
            Ok(len) => {
                self.position += len as u64;
                Ok(len)
            }
            Err(error) => {
                // A failed read leaves no unchecked byte in the caller's buffer.
                let reach = (self.size - self.position).min(into.len() as u64) as usize;
                into[..reach].zeroed();
                Err(error)
            }
        }
    }

    /// [`read_into`](Self::read_into) for ordinary bytes.
    #[inline]
    pub fn read_some(&mut self, into: &mut [u8]) -> Result<usize> {
        self.read_into(Output::new(into))
    }

    /// Fills all of `into` and gives the bytes. It is an error if the member ends before that.
    #[allow(unsafe_code)]
    pub fn read_exact_into<'a>(&mut self, into: &'a mut Output) -> Result<&'a mut [u8]> {
        let mut done = 0;
        while done < into.len() {
            match self.read_into(&mut into[done..])? {
                0 => return Err(Error::damaged("", "the file ends too early")),
                len => done += len,
            }
        }
        // SAFETY: each read has written the bytes that it counted.
        Ok(unsafe { into.assume_written() })
    }

    /// The whole member: checked and mapped if it is large and stored as it is, else a copy.
    pub fn into_bytes(mut self) -> Result<Bytes> {
        if self.size >= SMALLEST_MAPPED
            && let Some(bytes) = self.member.view()
        {
            return Ok(bytes);
        }
        self.into_vec().map(Bytes::new)
    }

    /// A copy of the whole member.
    #[allow(unsafe_code)]
    pub fn into_vec(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.position = 0;
        while self.position < self.size {
            // Memory follows what has really been decoded, not a size that the archive merely claims.
            let goal = self.size.min(self.position.saturating_mul(8).max(64 << 20));
            let more = usize::try_from(goal - self.position).unwrap_or(usize::MAX);
            bytes.try_reserve_exact(more).map_err(|_| Error::os(libc::ENOMEM, ""))?;
            self.read_exact_into(Output::uninitialised(&mut bytes.spare_capacity_mut()[..more]))?;
            // SAFETY: the read has written that many bytes after the old ones.
            unsafe { bytes.set_len(bytes.len() + more) };
        }
        Ok(bytes)
    }

    /// Copies the rest to `out`.
    pub fn copy_to(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut buffer = Scratch::try_new(self.size.saturating_sub(self.position).min(256 << 10) as usize)?;
        loop {
            match self.read_some(&mut buffer)? {
                0 => return Ok(()),
                len => out.write_all(&buffer[..len])?,
            }
        }
    }

    /// Runs `work`, and leaves the bytes that were buffered before it where they are.
    #[cfg(unix)]
    pub(crate) fn with_buffer_set_aside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let buffer = mem::take(&mut self.buffer);
        let held = mem::take(&mut self.held);
        let result = work(self);
        self.buffer = buffer;
        self.held = held;
        result
    }

    /// Starts afresh at the same position, after `fork` has cut another thread's read short.
    ///
    /// What that read was changing may be half changed, so it is leaked rather than dropped.
    pub(crate) fn recover(reader: &mut Result<Self>) {
        let Ok(old) = reader else { return };
        let fresh = match old.origin.clone() {
            Some(origin) => Self::open(origin).map(|fresh| Self { position: old.position, ..fresh }),
            None => Err(Error::damaged("", "fork interrupted another thread's read of this stream")),
        };
        mem::forget(mem::replace(reader, fresh));
    }
}

/// Where a seek leads, unless that is before the start or past what an `off_t` can say.
pub(crate) fn seek_target(to: SeekFrom, position: i64, size: u64) -> Option<u64> {
    let target = match to {
        SeekFrom::Start(offset) => offset.try_into().ok(),
        SeekFrom::Current(offset) => position.checked_add(offset),
        SeekFrom::End(offset) => (size as i64).checked_add(offset),
    };
    target?.try_into().ok()
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        Ok(self.read_some(into)?)
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.fill()?)
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.position += count as u64;
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = seek_target(to, self.position as i64, self.size).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

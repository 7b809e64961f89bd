//! An archive as far as it can be read without a key: found in its source, and read with every redundancy it has.

use super::layout::{CHECKSUM, HEADER_FRAME, Layout, MAGIC, ORDINARY_VERSION, PATCH_VERSION, SUPERBLOCK, Superblock};
use super::signature;
use crate::formats::checksum_holds;
use crate::os::Output;
use crate::source::{Source, try_zeroed};
use crate::{Error, Result};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static HEALED_READS: AtomicU64 = AtomicU64::new(0);

/// How many reads in this process met damage and got past it, by parity or by a second copy.
pub fn healed_reads() -> u64 {
    HEALED_READS.load(Relaxed)
}

/// The outer structure of a `.tre` archive.
pub struct Volume {
    pub(super) source: Arc<dyn Source>,
    /// Where the archive starts in the source: not 0 if it is appended to a program.
    pub(super) base: u64,
    pub(super) superblock: Superblock,
    pub(super) layout: Layout,
    #[cfg(feature = "parity")]
    pub(super) rebuilt: super::parity::RebuiltSectors,
}

/// Which of an archive's two superblocks was found.
enum Anchor {
    First,
    Last { archive_end: u64 },
}

impl Volume {
    /// Finds the archive that `source` starts or ends with. A Windows program's signature may follow it.
    ///
    /// For a file that could be of any format, use [`find_tre`](crate::formats::find_tre).
    pub fn find(source: &Arc<dyn Source>) -> Result<Option<Self>> {
        let Some((superblock, anchor)) = find_superblock(&**source)? else { return Ok(None) };
        if ![ORDINARY_VERSION, PATCH_VERSION].contains(&superblock.version) {
            let cause = format!("has format version {}, which needs a newer ppfile", superblock.version);
            return Err(Error::new(libc::ENOTSUP, source.name(), cause));
        }
        if !superblock.is_plausible() {
            return Err(Error::damaged(source.name(), "the superblock's sizes are beyond the format's limits"));
        }
        let base = match anchor {
            Anchor::First => 0,
            Anchor::Last { archive_end } => archive_end
                .checked_sub(superblock.layout().size)
                .ok_or_else(|| Error::damaged(source.name(), "the start of the archive is missing"))?,
        };
        Ok(Some(Self::new(source.clone(), base, superblock)))
    }

    pub(super) fn new(source: Arc<dyn Source>, base: u64, superblock: Superblock) -> Self {
        Self {
            source,
            base,
            layout: superblock.layout(),
            superblock,
            #[cfg(feature = "parity")]
            rebuilt: Default::default(),
        }
    }

    /// Where the archive lies in its source.
    pub fn extent(&self) -> Range<u64> {
        self.base..self.base + self.layout.size
    }

    /// Whether it is a patch.
    pub fn is_patch(&self) -> bool {
        self.superblock.version == PATCH_VERSION
    }

    /// The id of the cipher that it is encrypted with, if any.
    pub fn cipher_id(&self) -> Option<u32> {
        Some(self.superblock.cipher).filter(|&id| id != 0)
    }

    /// The share of parity, or 0.
    pub fn parity_percent(&self) -> u8 {
        self.superblock.parity_percent
    }

    /// An `EIO` with this cause, unless the real cause is that the file has been overwritten.
    pub(super) fn damaged(&self, cause: impl Into<Cow<'static, str>>) -> Error {
        match self.source.confirm_unchanged() {
            Ok(()) => Error::damaged(self.source.name(), cause),
            Err(overwritten) => overwritten,
        }
    }

    pub(super) fn read_into<'a>(&self, offset: u64, into: &'a mut Output) -> Result<&'a mut [u8]> {
        self.source.read_into(self.base + offset, into)
    }

    pub(super) fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.source.read_at(self.base + offset, into)
    }

    /// Fills `into` with bytes that pass `is_sound`: from one of the copies at `offsets`, or else from parity.
    ///
    /// Says whether the first copy was of no use. `describe` names the bytes in an error.
    pub(super) fn read_sound(
        &self,
        offsets: &[u64],
        into: &mut [u8],
        is_sound: &dyn Fn(&[u8]) -> bool,
        describe: &dyn Fn() -> String,
    ) -> Result<bool> {
        if self.read(offsets[0], into).is_ok() && is_sound(into) {
            return Ok(false);
        }
        // It is no damage if the file has been overwritten, or if the host has closed our descriptor, which this mends.
        self.source.confirm_unchanged()?;
        let second_try = self.read(offsets[0], into);
        if second_try.is_ok() && is_sound(into) {
            return Ok(false);
        }
        if self.read_redundant(offsets, into, is_sound)? {
            HEALED_READS.fetch_add(1, Relaxed);
            return Ok(true);
        }
        Err(match second_try {
            Ok(()) => self.damaged(format!("{} is damaged (wrong checksum)", describe())),
            Err(error) if error.errno() == libc::ENOMEM => error,
            Err(error) => self.damaged(format!("{} cannot be read: {}", describe(), error.cause())),
        })
    }

    /// Tries the copies after the first, and then parity. Says whether any gave sound bytes.
    fn read_redundant(&self, offsets: &[u64], into: &mut [u8], is_sound: &dyn Fn(&[u8]) -> bool) -> Result<bool> {
        for &offset in &offsets[1..] {
            if self.read(offset, into).is_ok() && is_sound(into) {
                return Ok(true);
            }
        }
        #[cfg(feature = "parity")]
        for &offset in offsets {
            if self.heal(offset, into)? && is_sound(into) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn frame_is_sound(&self, number: u32, frame: &[u8]) -> bool {
        let Some((content, checksum)) = frame.split_last_chunk() else { return false };
        checksum_holds(self.superblock.frame_checksum(number, content), u32::from_le_bytes(*checksum))
    }

    /// The header or an index page as stored, with its checksum.
    pub(super) fn frame(&self, number: u32) -> Result<Vec<u8>> {
        let range = self.superblock.frame(number);
        let mut frame = try_zeroed((range.end - range.start) as usize)?;
        let offsets = self.layout.copies.map(|copy| copy + range.start);
        self.read_sound(&offsets, &mut frame, &|frame| self.frame_is_sound(number, frame), &|| frame_name(number))?;
        Ok(frame)
    }

    /// The header or an index page as stored, without its checksum.
    pub(super) fn frame_content(&self, number: u32) -> Result<Vec<u8>> {
        let mut frame = self.frame(number)?;
        frame.truncate(frame.len() - CHECKSUM);
        Ok(frame)
    }

    /// Whether the source still holds this archive in the same place.
    pub(super) fn is_current(&self) -> bool {
        let Ok(bytes) = self.source.read_array(self.base) else { return false };
        Superblock::parse(&bytes).as_ref() == Some(&self.superblock)
    }
}

fn find_superblock(source: &dyn Source) -> Result<Option<(Superblock, Anchor)>> {
    let size = source.size();
    if size < SUPERBLOCK as u64 {
        if source.read_vec(0, size)?.starts_with(MAGIC) {
            return Err(Error::damaged(source.name(), "the archive is truncated"));
        }
        return Ok(None);
    }
    // If the first sector cannot be read, the last superblock may still serve.
    let head = source.read_array(0);
    if let Some(superblock) = head.as_ref().ok().and_then(Superblock::parse) {
        return Ok(Some((superblock, Anchor::First)));
    }
    let tail = source.read_array(size - SUPERBLOCK as u64)?;
    if let Some(superblock) = Superblock::parse(&tail) {
        return Ok(Some((superblock, Anchor::Last { archive_end: size })));
    }
    let head = head?;
    if head.starts_with(MAGIC) || tail.starts_with(MAGIC) {
        return Err(Error::damaged(source.name(), "no copy of the archive's superblock is intact"));
    }
    if head.starts_with(b"MZ") { find_before_signature(source) } else { Ok(None) }
}

fn find_before_signature(source: &dyn Source) -> Result<Option<(Superblock, Anchor)>> {
    let Some(table) = signature::certificate_table(source)? else { return Ok(None) };
    for padding in 0..signature::ALIGNMENT {
        let Some(offset) = table.start.checked_sub(padding + SUPERBLOCK as u64) else { break };
        if let Some(superblock) = Superblock::parse(&source.read_array(offset)?) {
            return Ok(Some((superblock, Anchor::Last { archive_end: table.start - padding })));
        }
    }
    Ok(None)
}

/// What a message calls a frame.
pub(super) fn frame_name(number: u32) -> String {
    if number == HEADER_FRAME { "the header".into() } else { format!("index page {number}") }
}

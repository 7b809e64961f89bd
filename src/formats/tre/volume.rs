//! An archive as far as it can be read without a key: found in its source, and read with every redundancy it has.

use super::layout::{FORMAT_VERSION, Layout, MAGIC, SUPERBLOCK, Superblock};
use crate::formats::checksum_holds;
use crate::source::Source;
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static HEALED: AtomicU64 = AtomicU64::new(0);

/// How many reads in this process met damage and got past it, by parity or by a second copy.
pub fn healed_reads() -> u64 {
    HEALED.load(Relaxed)
}

/// The outer structure of a `.tre` archive.
pub struct Volume {
    pub(super) source: Arc<dyn Source>,
    /// Where the archive starts in the source: not 0 if it is appended to a program.
    pub(super) base: u64,
    pub(super) superblock: Superblock,
    pub(super) layout: Layout,
    #[cfg(feature = "parity")]
    pub(super) rebuilt: super::parity::Rebuilt,
}

impl Volume {
    /// Finds the archive that `source` starts or ends with.
    pub fn find(source: &Arc<dyn Source>) -> Result<Option<Self>> {
        let damaged = |cause: &'static str| Err(Error::damaged(source.name(), cause));
        let Some(last) = source.size().checked_sub(SUPERBLOCK as u64) else {
            let marked = source.read_vec(0, source.size())?.starts_with(MAGIC);
            return if marked { damaged("the archive is truncated") } else { Ok(None) };
        };
        let head = source.read_array(0);
        let (superblock, at_front) = match head.as_ref().ok().and_then(Superblock::parse) {
            Some(superblock) => (superblock, true),
            None => {
                let tail = source.read_array(last)?;
                match Superblock::parse(&tail) {
                    Some(superblock) => (superblock, false),
                    None if head?.starts_with(MAGIC) || tail.starts_with(MAGIC) => {
                        return damaged("no copy of the archive's superblock is intact");
                    }
                    None => return Ok(None),
                }
            }
        };
        if superblock.version != FORMAT_VERSION {
            let cause = format!("has format version {}, which needs a newer ppfile", superblock.version);
            return Err(Error::new(libc::ENOTSUP, source.name(), cause));
        }
        if !superblock.is_plausible() {
            return damaged("the superblock's sizes are beyond the format's limits");
        }
        let size = superblock.layout().size;
        match if at_front { Some(0) } else { source.size().checked_sub(size) } {
            Some(base) => Ok(Some(Self::new(source.clone(), base, superblock))),
            None => damaged("the start of the archive is missing"),
        }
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
    pub fn extent(&self) -> std::ops::Range<u64> {
        self.base..self.base + self.layout.size
    }

    /// The id of the cipher that it is encrypted with, if any.
    pub fn cipher_id(&self) -> Option<u32> {
        Some(self.superblock.cipher).filter(|&id| id != 0)
    }

    /// The share of parity, or 0.
    pub fn parity_percent(&self) -> u8 {
        self.superblock.parity_percent
    }

    pub(super) fn damaged(&self, cause: impl Into<std::borrow::Cow<'static, str>>) -> Error {
        self.source.confirm_unchanged().err().unwrap_or_else(|| Error::damaged(self.source.name(), cause))
    }

    #[inline]
    pub(super) fn read(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        self.source.read_at(self.base + offset, into)
    }

    /// Fills `into` with bytes that are `sound`: from one of `offsets`, or else from parity. Says if the first failed.
    pub(super) fn read_sound(
        &self,
        offsets: &[u64],
        into: &mut [u8],
        sound: impl Fn(&[u8]) -> bool,
        what: impl FnOnce() -> String,
    ) -> Result<bool> {
        let first = self.read(offsets[0], into);
        if first.is_ok() && sound(into) {
            return Ok(false);
        }
        if offsets[1..].iter().any(|&offset| self.read(offset, into).is_ok() && sound(into))
            || offsets.iter().any(|&offset| self.heal(offset, into) && sound(into))
        {
            HEALED.fetch_add(1, Relaxed);
            return Ok(true);
        }
        Err(self.damaged(match first {
            Ok(()) => format!("{} is damaged (wrong checksum)", what()),
            Err(error) => format!("{} cannot be read: {}", what(), error.cause()),
        }))
    }

    #[cfg(not(feature = "parity"))]
    fn heal(&self, _offset: u64, _into: &mut [u8]) -> bool {
        false
    }

    pub(super) fn frame_is_sound(&self, number: u32, frame: &[u8]) -> bool {
        frame.split_last_chunk().is_some_and(|(bytes, checksum)| {
            checksum_holds(self.superblock.frame_checksum(number, bytes), u32::from_le_bytes(*checksum))
        })
    }

    /// The header or an index page as stored, with its checksum.
    pub(super) fn frame(&self, number: u32) -> Result<Vec<u8>> {
        let range = self.superblock.frame(number);
        let mut frame = vec![0; (range.end - range.start) as usize];
        let offsets = self.layout.copies.map(|copy| copy + range.start);
        self.read_sound(&offsets, &mut frame, |frame| self.frame_is_sound(number, frame), || frame_name(number))?;
        Ok(frame)
    }

    /// Whether the source still starts with this archive.
    pub(super) fn is_current(&self) -> bool {
        self.source
            .read_array(self.base)
            .is_ok_and(|bytes| Superblock::parse(&bytes).as_ref() == Some(&self.superblock))
    }
}

pub(super) fn frame_name(number: u32) -> String {
    if number == super::layout::HEADER_FRAME { "the header".into() } else { format!("index page {number}") }
}

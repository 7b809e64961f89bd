//! Restoring an archive's outer structure, which needs no key.

use super::layout::SECTOR;
use super::volume::Volume;
use super::writer::write_superblocks;
use crate::Result;
use crate::source::{Replacement, try_zeroed};
use std::sync::Arc;

/// The source is copied in pieces of this many bytes.
const PIECE: usize = 1 << 20;

impl Volume {
    /// Writes the source to `out` with all that second copies and parity can restore.
    ///
    /// Gives the result, and whether parity vouches for all of it. If not, the caller must read every file before
    /// calling [`finish_repair`](Self::finish_repair). `None` if it is already clear that something is lost.
    pub fn start_repair(&self, out: &Replacement) -> Result<Option<(Volume, bool)>> {
        if self.source.size() - self.base < self.layout.data.end {
            return Ok(None);
        }
        self.copy_readable(out)?;
        for number in self.frames() {
            let Ok(frame) = self.frame(number) else { return Ok(None) };
            for copy in self.layout.copies {
                out.write_at(self.base + copy + self.superblock.frame(number).start, &frame)?;
            }
        }
        for gap in self.padding() {
            out.write_at(self.base + gap.start, &vec![0; (gap.end - gap.start) as usize])?;
        }
        write_superblocks(&self.superblock, self.base, out)?;
        let is_proven = self.copy_in(out)?.rebuild_sectors(out)?;
        Ok(Some((self.copy_in(out)?, is_proven)))
    }

    /// Computes the parity of a repaired archive anew.
    pub fn finish_repair(&self, out: &Replacement) -> Result<()> {
        self.write_parity(out)
    }

    /// This archive, read from what has been written to `out` so far.
    fn copy_in(&self, out: &Replacement) -> Result<Self> {
        Ok(Self::new(Arc::new(out.source()?), self.base, self.superblock.clone()))
    }

    fn copy_readable(&self, out: &Replacement) -> Result<()> {
        let mut buffer = try_zeroed(PIECE)?;
        for start in (0..self.source.size()).step_by(PIECE) {
            let len = (self.source.size() - start).min(PIECE as u64) as usize;
            let piece = &mut buffer[..len];
            if self.source.read_at(start, piece).is_err() {
                self.read_by_sectors(start, piece)?;
            }
            out.write_at(start, piece)?;
        }
        Ok(())
    }

    /// Reads from a failing disk. A sector that cannot be read becomes zeros, and so ordinary damage.
    fn read_by_sectors(&self, start: u64, into: &mut [u8]) -> Result<()> {
        let archive = self.extent();
        for (sector, offset) in into.chunks_mut(SECTOR).zip((start..).step_by(SECTOR)) {
            let is_in_archive = archive.start <= offset && offset + sector.len() as u64 <= archive.end;
            match self.source.read_at(offset, sector) {
                Ok(()) => {}
                Err(_) if is_in_archive => sector.fill(0),
                // Nothing could restore the program that the archive is appended to, or its signature.
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Writes the damaged sectors anew, and says whether parity vouches for the whole archive then.
    #[cfg(feature = "parity")]
    fn rebuild_sectors(&self, out: &Replacement) -> Result<bool> {
        let mut is_proven = self.layout.parity.is_some();
        for group in self.groups() {
            let Some(rebuilt) = group.rebuild()? else {
                is_proven = false;
                continue;
            };
            for (offset, sector) in rebuilt {
                out.write_at(self.base + offset, &sector)?;
            }
        }
        Ok(is_proven)
    }

    #[cfg(not(feature = "parity"))]
    fn rebuild_sectors(&self, _out: &Replacement) -> Result<bool> {
        Ok(false)
    }
}

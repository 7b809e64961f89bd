//! Checking and restoring an archive's outer structure, neither of which needs a key.

use super::layout::{HEADER_FRAME, SECTOR, SUPERBLOCK};
use super::volume::{Volume, frame_name};
use super::writer::write_superblocks;
use crate::Result;
use crate::source::Replacement;
use std::ops::Range;
use std::sync::Arc;

/// What is wrong with the outer structure.
#[derive(Debug, Default)]
pub struct Audit {
    /// One sentence for each fault.
    pub faults: Vec<String>,
    /// Whether parity checksums covered the files' data too. If not, only reading the files shows their state.
    pub covers_data: bool,
}

impl Volume {
    /// The frames that start inside the source; a cut-off file's superblock may promise a million more.
    fn frames(&self) -> impl Iterator<Item = u32> {
        let present = |&number: &u32| {
            self.base + self.layout.copies[0] + self.superblock.frame(number).start < self.source.size()
        };
        [HEADER_FRAME].into_iter().chain((0..self.superblock.pages()).take_while(present))
    }

    /// The stretches that hold nothing but zeros.
    fn padding(&self) -> [Range<u64>; 2] {
        let body_end = self.layout.body_end;
        let aligned = if self.layout.parity.is_some() { body_end.next_multiple_of(SECTOR as u64) } else { body_end };
        [self.layout.data.end..self.layout.copies[1], body_end..aligned]
    }

    fn stored(&self, range: Range<u64>) -> Option<Vec<u8>> {
        self.source.read_vec(self.base + range.start, range.end - range.start).ok()
    }

    /// Checks every byte that is not a file's data, and with parity those too.
    pub fn audit(&self) -> Audit {
        let mut audit = Audit::default();
        let (present, size) = (self.source.size() - self.base, self.layout.size);
        if present < size {
            audit.faults.push(format!("the archive is truncated: {present} of its {size} bytes are there"));
            return audit;
        }
        for (which, offset) in [("first", 0), ("last", size - SUPERBLOCK as u64)] {
            if self.stored(offset..offset + SUPERBLOCK as u64) != Some(self.superblock.encode()) {
                audit.faults.push(format!("the {which} superblock is damaged"));
            }
        }
        for (which, copy) in ["first", "second"].into_iter().zip(self.layout.copies) {
            let mut damaged = self.frames().filter(|&number| {
                let range = self.superblock.frame(number);
                !self
                    .stored(copy + range.start..copy + range.end)
                    .is_some_and(|frame| self.frame_is_sound(number, &frame))
            });
            if let Some(first) = damaged.next() {
                let more =
                    Some(damaged.count()).filter(|&more| more > 0).map(|more| format!(", as are {more} more pages"));
                audit.faults.push(format!(
                    "the {which} copy of {} is damaged{}",
                    frame_name(first),
                    more.unwrap_or_default()
                ));
            }
        }
        if !self
            .padding()
            .into_iter()
            .all(|gap| self.stored(gap).is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0)))
        {
            audit.faults.push("the padding is damaged".into());
        }
        #[cfg(feature = "parity")]
        self.audit_parity(&mut audit);
        audit
    }

    #[cfg(feature = "parity")]
    fn audit_parity(&self, audit: &mut Audit) {
        let Some(geometry) = self.layout.parity else { return };
        audit.covers_data = true;
        let (mut damaged, mut hopeless) = (0, 0);
        for [originals, spares] in super::parity::Group::all(self).map(|group| group.count_damage()) {
            damaged += originals + spares;
            hopeless += if originals + spares > geometry.spares { originals } else { 0 };
        }
        if damaged > 0 {
            audit
                .faults
                .push(format!("damaged sectors of 4 KiB: {damaged}, of which parity cannot rebuild {hopeless}"));
        }
        let [first, others @ ..] = geometry.tables().map(|table| self.stored(table..table + geometry.table_len()));
        if first.is_none() || others.iter().any(|other| *other != first) {
            audit.faults.push("a copy of the parity checksums is damaged".into());
        }
    }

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
            let (Ok(frame), start) = (self.frame(number), self.superblock.frame(number).start) else { return Ok(None) };
            self.layout.copies.iter().try_for_each(|copy| out.write_at(self.base + copy + start, &frame))?;
        }
        for gap in self.padding() {
            out.write_at(self.base + gap.start, &vec![0; (gap.end - gap.start) as usize])?;
        }
        write_superblocks(&self.superblock, self.base, out)?;
        let reopen = || Ok(Volume::new(Arc::new(out.source()?), self.base, self.superblock.clone()));
        let proven = reopen().and_then(|restored: Volume| restored.rebuild_sectors(out))?;
        Ok(Some((reopen()?, proven)))
    }

    /// Computes the parity of a repaired archive anew.
    pub fn finish_repair(&self, out: &Replacement) -> Result<()> {
        self.write_parity(out)
    }

    /// Copies the source. What a failing disk will not give up becomes zeros, and so plain damage.
    fn copy_readable(&self, out: &Replacement) -> Result<()> {
        let mut buffer = vec![0; 1 << 20];
        for start in (0..self.source.size()).step_by(1 << 20) {
            let piece = &mut buffer[..(self.source.size() - start).min(1 << 20) as usize];
            if self.source.read_at(start, piece).is_err() {
                for (sector, at) in piece.chunks_mut(SECTOR).zip((start..).step_by(SECTOR)) {
                    match self.source.read_at(at, sector) {
                        // Nothing could restore a program that the archive is appended to.
                        Err(error) if at < self.base => return Err(error),
                        Err(_) => sector.fill(0),
                        Ok(()) => {}
                    }
                }
            }
            out.write_at(start, piece)?;
        }
        Ok(())
    }

    #[cfg(feature = "parity")]
    fn rebuild_sectors(&self, out: &Replacement) -> Result<bool> {
        let mut proven = self.layout.parity.is_some();
        for rebuilt in super::parity::Group::all(self).map(|group| group.rebuild()) {
            proven &= rebuilt.is_some();
            rebuilt.iter().flatten().try_for_each(|(offset, sector)| out.write_at(self.base + offset, &sector[..]))?;
        }
        Ok(proven)
    }

    #[cfg(not(feature = "parity"))]
    fn rebuild_sectors(&self, _out: &Replacement) -> Result<bool> {
        Ok(false)
    }
}

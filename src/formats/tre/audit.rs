//! Checking an archive's outer structure, which needs no key.

use super::layout::{HEADER_FRAME, SECTOR, SUPERBLOCK};
use super::volume::{Volume, frame_name};
use std::ops::Range;

/// What is wrong with the outer structure.
#[derive(Debug, Default)]
pub struct Audit {
    /// One sentence for each fault.
    pub faults: Vec<String>,
    /// Whether parity checksums covered the files' data too. If not, only reading the files shows their state.
    pub covers_data: bool,
}

impl Volume {
    /// Checks every byte that is not a file's data, and with parity those too.
    pub fn audit(&self) -> Audit {
        let mut audit = Audit::default();
        let present = self.source.size() - self.base;
        let size = self.layout.size;
        if present < size {
            audit.faults.push(format!("the archive is truncated: {present} of its {size} bytes are there"));
            return audit;
        }
        for (which, offset) in [("first", 0), ("last", size - SUPERBLOCK as u64)] {
            if self.stored(offset..offset + SUPERBLOCK as u64) != Some(self.superblock.encode()) {
                audit.faults.push(format!("the {which} superblock is damaged"));
            }
        }
        self.audit_frames("first", self.layout.copies[0], &mut audit);
        self.audit_frames("second", self.layout.copies[1], &mut audit);
        if !self.padding().into_iter().all(|gap| self.holds_zeros(gap)) {
            audit.faults.push("the padding is damaged".into());
        }
        #[cfg(feature = "parity")]
        self.audit_parity(&mut audit);
        audit
    }

    /// The numbers of the frames that start inside the source. A file that was cut off may promise a million more.
    pub(super) fn frames(&self) -> impl Iterator<Item = u32> {
        let first_copy = self.base + self.layout.copies[0];
        let is_present = move |&number: &u32| first_copy + self.superblock.frame(number).start < self.source.size();
        let pages = (0..self.superblock.pages()).take_while(is_present);
        std::iter::once(HEADER_FRAME).chain(pages)
    }

    /// The stretches that hold nothing but zeros: after the data, and before the parity.
    pub(super) fn padding(&self) -> [Range<u64>; 2] {
        let body_end = self.layout.body_end;
        let aligned = if self.layout.parity.is_some() { body_end.next_multiple_of(SECTOR as u64) } else { body_end };
        [self.layout.data.end..self.layout.copies[1], body_end..aligned]
    }

    /// Part of the archive as it is stored, if it can be read.
    fn stored(&self, range: Range<u64>) -> Option<Vec<u8>> {
        self.source.read_vec(self.base + range.start, range.end - range.start).ok()
    }

    fn holds_zeros(&self, range: Range<u64>) -> bool {
        self.stored(range).is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0))
    }

    /// Checks the copy of header and index that starts at `copy`.
    fn audit_frames(&self, which: &str, copy: u64, audit: &mut Audit) {
        let is_sound = |number| {
            let range = self.superblock.frame(number);
            let frame = self.stored(copy + range.start..copy + range.end);
            frame.is_some_and(|frame| self.frame_is_sound(number, &frame))
        };
        let mut damaged = self.frames().filter(|&number| !is_sound(number));
        let Some(first) = damaged.next() else { return };
        let mut fault = format!("the {which} copy of {} is damaged", frame_name(first));
        let more = damaged.count();
        if more > 0 {
            fault += &format!(", as are {more} more pages");
        }
        audit.faults.push(fault);
    }

    #[cfg(feature = "parity")]
    fn audit_parity(&self, audit: &mut Audit) {
        let Some(geometry) = self.layout.parity else { return };
        audit.covers_data = true;
        let mut damaged = 0;
        let mut lost = 0;
        for group in self.groups() {
            let damage = group.count_damage();
            damaged += damage.originals + damage.spares;
            if damage.originals + damage.spares > geometry.spares {
                lost += damage.originals;
            }
        }
        if damaged > 0 {
            audit.faults.push(format!("damaged sectors of 4 KiB: {damaged}, of which parity cannot rebuild {lost}"));
        }
        let [first, others @ ..] = geometry.tables().map(|table| self.stored(table..table + geometry.table_len()));
        if first.is_none() || others.iter().any(|other| *other != first) {
            audit.faults.push("a copy of the parity checksums is damaged".into());
        }
    }
}

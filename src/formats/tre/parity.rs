//! Reed-Solomon parity over an archive's sectors. None of it needs a key.

use super::erasure::{self, Syndrome};
use super::layout::{CHECKSUM, Geometry, SECTOR, seeded_checksum};
use super::volume::Volume;
use crate::Result;
use crate::os::Shared;
use crate::source::try_zeroed;
use hashbrown::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// An archive keeps at most this many rebuilt sectors (16 MiB).
const MOST_KEPT: usize = 4096;

type Sector = Arc<Vec<u8>>;

/// The sectors that have been rebuilt, by their offsets.
pub type RebuiltSectors = Shared<HashMap<u64, Sector>>;

/// One group of sectors. Its shards are numbered with the protected sectors first, then the parity.
pub struct Group<'a> {
    volume: &'a Volume,
    geometry: Geometry,
    number: u64,
}

/// What each readable copy of the table of checksums has for some shards that follow each other.
struct Checksums {
    first_shard: u64,
    copies: Vec<Vec<u8>>,
}

impl Checksums {
    /// Whether any copy has this checksum for the shard.
    fn contains(&self, shard: u64, checksum: [u8; CHECKSUM]) -> bool {
        let start = (shard - self.first_shard) as usize * CHECKSUM;
        self.copies.iter().any(|copy| copy[start..].starts_with(&checksum))
    }
}

/// How many of a group's sectors are damaged.
#[cfg(feature = "pack")]
#[derive(Default)]
pub struct Damage {
    pub originals: u64,
    pub spares: u64,
}

impl Group<'_> {
    fn shards(&self) -> Range<u64> {
        0..self.geometry.originals + self.geometry.spares
    }

    /// Where a shard lies; `None` for the sector of zeros that fills up a short group.
    fn offset(&self, shard: u64) -> Option<u64> {
        let Geometry { sectors, groups, originals, .. } = self.geometry;
        if let Some(spare) = shard.checked_sub(originals) {
            return Some(self.geometry.first_spare() + (spare * groups + self.number) * SECTOR as u64);
        }
        let sector = shard * groups + self.number;
        (sector < sectors).then_some(sector * SECTOR as u64)
    }

    fn read(&self, shard: u64, into: &mut [u8]) -> Result<()> {
        match self.offset(shard) {
            Some(offset) => self.volume.read(offset, into),
            None => {
                into.fill(0);
                Ok(())
            }
        }
    }

    /// The number of a shard's entry in the table of checksums.
    fn table_entry(&self, shard: u64) -> u64 {
        self.number * self.shards().end + shard
    }

    fn checksum(&self, shard: u64, sector: &[u8]) -> [u8; CHECKSUM] {
        seeded_checksum(self.table_entry(shard) as u32, sector).to_le_bytes()
    }

    fn read_checksums(&self, shards: Range<u64>) -> Checksums {
        let start = self.table_entry(shards.start) * CHECKSUM as u64;
        let len = (shards.end - shards.start) * CHECKSUM as u64;
        let read_copy = |table| self.volume.source.read_vec(self.volume.base + table + start, len).ok();
        Checksums {
            first_shard: shards.start,
            copies: self.geometry.tables().into_iter().filter_map(read_copy).collect(),
        }
    }

    /// Reads a shard, and says whether it is undamaged.
    fn read_checked(&self, shard: u64, into: &mut [u8], checksums: &Checksums) -> bool {
        if self.read(shard, into).is_err() {
            return false;
        }
        let is_filler = self.offset(shard).is_none();
        is_filler || checksums.contains(shard, self.checksum(shard, into))
    }

    /// The damaged protected sectors, rebuilt, with their offsets. `None` if too many are lost.
    pub fn rebuild(&self) -> Result<Option<Vec<(u64, Sector)>>> {
        let checksums = self.read_checksums(self.shards());
        let mut encoder = erasure::encoder(&self.geometry)?;
        let mut sector = try_zeroed(SECTOR)?;
        let mut lost = Vec::new();
        for shard in 0..self.geometry.originals {
            if !self.read_checked(shard, &mut sector, &checksums) {
                sector.fill(0);
                lost.push(shard as usize);
            }
            encoder.add_original_shard(&sector).map_err(erasure::failed)?;
        }
        if lost.is_empty() {
            return Ok(Some(Vec::new()));
        }
        if lost.len() as u64 > self.geometry.spares {
            return Ok(None);
        }

        let mut syndromes = Vec::new();
        for (spare, computed) in encoder.encode().map_err(erasure::failed)?.recovery_iter().enumerate() {
            if syndromes.len() == lost.len() {
                break;
            }
            let mut stored = try_zeroed(SECTOR)?;
            if self.read_checked(self.geometry.originals + spare as u64, &mut stored, &checksums) {
                syndromes.push(Syndrome::new(spare, stored, computed));
            }
        }
        if syndromes.len() < lost.len() {
            return Ok(None);
        }

        let sectors = erasure::solve(&self.geometry, &lost, syndromes)?;
        let offsets = lost.iter().map(|&shard| self.offset(shard as u64).expect("a filler is never lost"));
        Ok(Some(offsets.zip(sectors.into_iter().map(Arc::new)).collect()))
    }

    #[cfg(feature = "pack")]
    pub fn count_damage(&self) -> Damage {
        let checksums = self.read_checksums(self.shards());
        let mut sector = vec![0; SECTOR];
        let mut damage = Damage::default();
        for shard in self.shards() {
            if self.read_checked(shard, &mut sector, &checksums) {
                continue;
            }
            if shard < self.geometry.originals {
                damage.originals += 1;
            } else {
                damage.spares += 1;
            }
        }
        damage
    }
}

impl Volume {
    /// All groups: none if the archive has no parity.
    #[cfg(feature = "pack")]
    pub(super) fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let geometry = self.layout.parity.into_iter();
        geometry
            .flat_map(move |geometry| (0..geometry.groups).map(move |number| Group { volume: self, geometry, number }))
    }

    /// Fills `into` from `offset` on, rebuilding the sectors that are damaged. Says whether all could be.
    pub(super) fn heal(&self, offset: u64, into: &mut [u8]) -> Result<bool> {
        let Some(geometry) = self.layout.parity else { return Ok(false) };
        let mut done = 0;
        while done < into.len() {
            let at = offset + done as u64;
            let Some(sector) = self.sound_sector(geometry, at / SECTOR as u64)? else { return Ok(false) };
            let rest_of_sector = &sector[(at % SECTOR as u64) as usize..];
            let len = rest_of_sector.len().min(into.len() - done);
            into[done..done + len].copy_from_slice(&rest_of_sector[..len]);
            done += len;
        }
        Ok(true)
    }

    /// The true bytes of a protected sector, if they can be read or rebuilt.
    fn sound_sector(&self, geometry: Geometry, number: u64) -> Result<Option<Sector>> {
        let offset = number * SECTOR as u64;
        if let Some(kept) = self.rebuilt.read(|kept| kept.get(&offset).cloned()) {
            return Ok(Some(kept));
        }
        let group = Group { volume: self, geometry, number: number % geometry.groups };
        let shard = number / geometry.groups;
        let mut sector = try_zeroed(SECTOR)?;
        if group.read_checked(shard, &mut sector, &group.read_checksums(shard..shard + 1)) {
            return Ok(Some(Arc::new(sector)));
        }

        let Some(mut rebuilt) = group.rebuild()? else { return Ok(None) };
        let Some(position) = rebuilt.iter().position(|(other, _)| *other == offset) else { return Ok(None) };
        let wanted = rebuilt[position].1.clone();
        // A long burst passes through every group in turn, so each group may fill only its share of the cache. It
        // keeps the sectors that a reader going forwards needs next.
        rebuilt.rotate_left(position);
        rebuilt.truncate((MOST_KEPT / geometry.groups as usize).max(1));
        self.rebuilt.write(|kept| {
            if kept.len() + rebuilt.len() > MOST_KEPT {
                kept.clear();
            }
            if kept.try_reserve(rebuilt.len()).is_ok() {
                kept.extend(rebuilt);
            }
        });
        Ok(Some(wanted))
    }

    /// Computes the parity and its checksums, and writes them to `out`, which must be this volume's source.
    #[cfg(feature = "pack")]
    pub(super) fn write_parity(&self, out: &crate::source::Replacement) -> Result<()> {
        let Some(geometry) = self.layout.parity else { return Ok(()) };
        let mut table = try_zeroed(geometry.table_len() as usize)?;
        let mut encoder = erasure::encoder(&geometry)?;
        let mut sector = vec![0; SECTOR];

        let entries = table.as_chunks_mut::<CHECKSUM>().0;
        for group in self.groups() {
            for shard in 0..geometry.originals {
                group.read(shard, &mut sector)?;
                entries[group.table_entry(shard) as usize] = group.checksum(shard, &sector);
                encoder.add_original_shard(&sector).map_err(erasure::failed)?;
            }
            let encoded = encoder.encode().map_err(erasure::failed)?;
            for (spare, shard) in encoded.recovery_iter().zip(geometry.originals..) {
                entries[group.table_entry(shard) as usize] = group.checksum(shard, spare);
                let offset = group.offset(shard).expect("a spare is never a filler");
                out.write_at(self.base + offset, spare)?;
            }
        }
        for offset in geometry.tables() {
            out.write_at(self.base + offset, &table)?;
        }
        Ok(())
    }
}

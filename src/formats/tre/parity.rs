//! Reed-Solomon parity over an archive's sectors. None of it needs a key.

use super::layout::{Geometry, SECTOR, seeded_checksum};
use super::volume::Volume;
use crate::os::Shared;
use hashbrown::HashMap;
use reed_solomon_simd::ReedSolomonDecoder;
use std::sync::Arc;

/// An archive keeps at most this many rebuilt sectors (16 MiB).
const MOST_KEPT: usize = 4096;

type Sector = [u8; SECTOR];

/// Rebuilt sectors by their offsets.
pub type Rebuilt = Shared<HashMap<u64, Arc<Sector>>>;

/// One group of sectors. Its shards are numbered with the protected sectors first, then the parity.
pub struct Group<'a> {
    volume: &'a Volume,
    geometry: Geometry,
    number: u64,
}

impl<'a> Group<'a> {
    /// All groups of `volume`: none if it has no parity.
    #[cfg(feature = "pack")]
    pub fn all(volume: &'a Volume) -> impl Iterator<Item = Self> {
        let groups =
            move |geometry: Geometry| (0..geometry.groups).map(move |number| Self { volume, geometry, number });
        volume.layout.parity.into_iter().flat_map(groups)
    }

    fn shards(&self) -> u64 {
        self.geometry.originals + self.geometry.spares
    }

    /// Where a shard lies; `None` for the sector of zeros that fills up a short group.
    fn offset(&self, shard: u64) -> Option<u64> {
        let Geometry { sectors, groups, originals, .. } = self.geometry;
        match shard.checked_sub(originals) {
            Some(spare) => Some(self.geometry.first_spare() + (spare * groups + self.number) * SECTOR as u64),
            None => Some(shard * groups + self.number)
                .filter(|&sector| sector < sectors)
                .map(|sector| sector * SECTOR as u64),
        }
    }

    fn read(&self, shard: u64, into: &mut Sector) -> crate::Result<()> {
        let Some(offset) = self.offset(shard) else {
            into.fill(0);
            return Ok(());
        };
        self.volume.read(offset, into)
    }

    /// The number of a shard's entry in a table of checksums.
    fn slot(&self, shard: u64) -> u64 {
        self.number * self.shards() + shard
    }

    fn checksum(&self, shard: u64, sector: &[u8]) -> [u8; 4] {
        seeded_checksum(self.slot(shard) as u32, sector).to_le_bytes()
    }

    /// The checksums that each readable copy of the table has for `shards`.
    fn recorded(&self, shards: std::ops::Range<u64>) -> Vec<Vec<u8>> {
        let (start, len) = (self.volume.base + self.slot(shards.start) * 4, (shards.end - shards.start) * 4);
        self.geometry
            .tables()
            .into_iter()
            .filter_map(|table| self.volume.source.read_vec(start + table, len).ok())
            .collect()
    }

    /// Reads a shard, and says whether any copy of the table vouches for it. Its checksum is the `nth` in `recorded`.
    fn read_sound(&self, shard: u64, into: &mut Sector, recorded: &[Vec<u8>], nth: u64) -> bool {
        let vouched = |checksum: [u8; 4]| recorded.iter().any(|copy| copy[nth as usize * 4..].starts_with(&checksum));
        self.read(shard, into).is_ok() && (self.offset(shard).is_none() || vouched(self.checksum(shard, into)))
    }

    /// The damaged protected sectors, rebuilt, by their offsets. `None` if too many are lost.
    pub fn rebuild(&self) -> Option<Vec<(u64, Arc<Sector>)>> {
        let (originals, mut sector) = (self.geometry.originals, [0; SECTOR]);
        let mut decoder = ReedSolomonDecoder::new(originals as usize, self.geometry.spares as usize, SECTOR).ok()?;
        let (mut missing, recorded) = (originals, self.recorded(0..self.shards()));
        for shard in 0..self.shards() {
            if missing == 0 {
                break;
            }
            if self.read_sound(shard, &mut sector, &recorded, shard) {
                missing -= 1;
                match shard.checked_sub(originals) {
                    None => decoder.add_original_shard(shard as usize, &sector[..]).ok()?,
                    Some(spare) => decoder.add_recovery_shard(spare as usize, &sector[..]).ok()?,
                }
            }
        }
        let restored = decoder.decode().ok()?;
        let placed =
            |(shard, bytes): (usize, &[u8])| Some((self.offset(shard as u64)?, Arc::new(bytes.try_into().ok()?)));
        restored.restored_original_iter().map(placed).collect()
    }

    /// Counts the damaged protected sectors, and the damaged parity sectors.
    #[cfg(feature = "pack")]
    pub fn count_damage(&self) -> [u64; 2] {
        let (mut sector, mut damaged, recorded) = ([0; SECTOR], [0; 2], self.recorded(0..self.shards()));
        for shard in 0..self.shards() {
            let sound = self.read_sound(shard, &mut sector, &recorded, shard);
            damaged[usize::from(shard >= self.geometry.originals)] += u64::from(!sound);
        }
        damaged
    }
}

impl Volume {
    /// Fills `into` from `offset` on, rebuilding the sectors that are damaged. Says whether all could be.
    pub(super) fn heal(&self, offset: u64, into: &mut [u8]) -> bool {
        let mut done = 0;
        while done < into.len() {
            let at = offset + done as u64;
            let Some(sector) = self.sound_sector(at / SECTOR as u64) else { return false };
            let part = &sector[(at % SECTOR as u64) as usize..];
            let len = part.len().min(into.len() - done);
            into[done..][..len].copy_from_slice(&part[..len]);
            done += len;
        }
        true
    }

    fn sound_sector(&self, number: u64) -> Option<Arc<Sector>> {
        let (geometry, offset) = (self.layout.parity?, number * SECTOR as u64);
        if let Some(kept) = self.rebuilt.read(|kept| kept.get(&offset).cloned()) {
            return Some(kept);
        }
        let (group, shard) =
            (Group { volume: self, geometry, number: number % geometry.groups }, number / geometry.groups);
        let mut sector = [0; SECTOR];
        if group.read_sound(shard, &mut sector, &group.recorded(shard..shard + 1), 0) {
            return Some(Arc::new(sector));
        }
        let mut rebuilt = group.rebuild()?;
        let at = rebuilt.iter().position(|sector| sector.0 == offset)?;
        // A long burst passes through every group in turn, so each gets its share of the room, for what comes next.
        rebuilt.rotate_left(at);
        rebuilt.truncate((MOST_KEPT / geometry.groups as usize).max(1));
        let wanted = rebuilt[0].1.clone();
        self.rebuilt.write(|kept| {
            if kept.len() + rebuilt.len() > MOST_KEPT {
                kept.clear();
            }
            kept.extend(rebuilt);
        });
        Some(wanted)
    }

    /// Computes parity and checksums from the body, which is complete, and writes them to `out`, which this reads.
    #[cfg(feature = "pack")]
    pub(super) fn write_parity(&self, out: &crate::source::Replacement) -> crate::Result<()> {
        let Some(geometry) = self.layout.parity else { return Ok(()) };
        let failed = |error| self.damaged(format!("parity could not be computed: {error}"));
        let (originals, spares) = (geometry.originals as usize, geometry.spares as usize);
        let mut encoder = reed_solomon_simd::ReedSolomonEncoder::new(originals, spares, SECTOR).map_err(failed)?;
        let (mut table, mut sector) = (Vec::new(), [0; SECTOR]);
        for group in Group::all(self) {
            for shard in 0..geometry.originals {
                group.read(shard, &mut sector)?;
                table.extend(group.checksum(shard, &sector));
                encoder.add_original_shard(&sector[..]).map_err(failed)?;
            }
            for (spare, shard) in encoder.encode().map_err(failed)?.recovery_iter().zip(geometry.originals..) {
                table.extend(group.checksum(shard, spare));
                group.offset(shard).map_or(Ok(()), |offset| out.write_at(self.base + offset, spare))?;
            }
        }
        table.resize(geometry.table_len() as usize, 0);
        geometry.tables().into_iter().try_for_each(|offset| out.write_at(self.base + offset, &table))
    }
}

//! Rebuilding the lost shards of one Reed-Solomon group.
//!
//! The transforms and the field arithmetic are those of `reed-solomon-simd`. Its own decoder, which drives them in the
//! same way, cannot be used: it keeps 128 KiB on the stack, and the caller's thread may have half of that.
//!
//! The shards are the values of one polynomial P at numbered points. Let L be the polynomial that is zero at just the
//! points whose values are unknown. Then P·L is known everywhere, and at a lost point P is (P·L)' / L'.

use super::layout::{Geometry, SECTOR};
use crate::Result;
use crate::formats::scratch::Scratch;
use crate::source::try_with_capacity;
use reed_solomon_simd::engine::{DefaultEngine, Engine, GF_MODULUS, GfElement, ShardsRefMut, tables, utils};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The crate works on shards in pieces of this many bytes.
const PIECE: usize = 64;
/// The size of the tables that the crate builds on first use, rounded up.
const TABLES: usize = 9 << 20;

/// Fails with `ENOMEM` unless the crate's tables and `more` bytes can be had: its own allocations abort on failure.
pub fn require_memory(more: usize) -> Result<()> {
    static HAS_TABLES: AtomicBool = AtomicBool::new(false);

    let needed = if HAS_TABLES.load(Relaxed) { more } else { more + TABLES };
    let probe = try_with_capacity::<u8>(needed)?;
    drop(std::hint::black_box(probe));
    DefaultEngine::new();
    HAS_TABLES.store(true, Relaxed);
    Ok(())
}

/// What is known of the polynomial's value at one point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Unknown,
    Given,
    Zero,
}

/// Shards are numbered with the originals first, then the spares.
pub struct Decoder {
    /// The points at which the originals lie.
    originals: Range<usize>,
    spares: Range<usize>,
    values: Vec<Value>,
    /// One sector for each point.
    sectors: Scratch,
}

impl Decoder {
    /// Lays the shards out as the crate's encoder does, which `docs/format-tre.md` describes.
    pub fn new(geometry: &Geometry) -> Result<Self> {
        let original_count = geometry.originals as usize;
        let spare_count = geometry.spares as usize;
        let original_room = original_count.next_power_of_two();
        let spare_room = spare_count.next_power_of_two();
        let spares_come_first =
            if spare_room == original_room { original_count <= spare_count } else { spare_room < original_room };

        let (originals, spares) = if spares_come_first {
            (spare_room..spare_room + original_count, 0..spare_count)
        } else {
            (0..original_count, original_room..original_room + spare_count)
        };
        let point_count = originals.end.max(spares.end).next_power_of_two();
        let zeros_end = if spares_come_first { point_count } else { original_room };
        let mut values = vec![Value::Unknown; point_count];
        values[originals.end..zeros_end].fill(Value::Zero);

        Ok(Self { originals, spares, values, sectors: Scratch::try_new(point_count * SECTOR)? })
    }

    fn point(&self, shard: u64) -> usize {
        let shard = shard as usize;
        match shard.checked_sub(self.originals.len()) {
            None => self.originals.start + shard,
            Some(spare) => self.spares.start + spare,
        }
    }

    /// The place to read a shard into. After [`decode`](Self::decode), that of a lost original holds its bytes.
    pub fn sector(&mut self, shard: u64) -> &mut [u8] {
        let start = self.point(shard) * SECTOR;
        &mut self.sectors[start..start + SECTOR]
    }

    /// Declares that the shard's [`sector`](Self::sector) holds its true bytes.
    pub fn accept(&mut self, shard: u64) {
        let point = self.point(shard);
        self.values[point] = Value::Given;
    }

    /// Rebuilds the originals that were not accepted. As many shards as there are originals must have been.
    pub fn decode(&mut self) -> Result<()> {
        require_memory(0)?;
        let engine = DefaultEngine::new();
        let point_count = self.values.len();
        let used_points = self.originals.end.max(self.spares.end);
        let unknown: Vec<usize> = (0..point_count).filter(|&point| self.values[point] == Value::Unknown).collect();
        let mut shards = ShardsRefMut::new(point_count, SECTOR / PIECE, self.sectors.as_chunks_mut().0);

        for (point, &value) in self.values.iter().enumerate() {
            if value == Value::Given {
                engine.mul(&mut shards[point], locator_logarithm(&unknown, point));
            } else {
                shards[point].fill([0; PIECE]);
            }
        }

        engine.ifft(&mut shards, 0, point_count, used_points, 0);
        // This adds the formal derivative to P·L, which is itself zero at the lost points.
        for point in 1..point_count {
            let width = 1 << point.trailing_zeros();
            utils::xor_within(&mut shards, point - width, point, width);
        }
        engine.fft(&mut shards, 0, point_count, used_points, 0);

        for &point in unknown.iter().filter(|point| self.originals.contains(point)) {
            engine.mul(&mut shards[point], GF_MODULUS - locator_logarithm(&unknown, point));
        }
        Ok(())
    }
}

/// The logarithm of L at a known `point`, or of L' at an unknown one. Subtraction in the field is XOR.
fn locator_logarithm(unknown: &[usize], point: usize) -> GfElement {
    let logarithms = &tables::get_exp_log().log;
    let others = unknown.iter().filter(|&&other| other != point);
    let sum: u32 = others.map(|other| u32::from(logarithms[other ^ point])).sum();
    (sum % u32::from(GF_MODULUS)) as GfElement
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_originals_are_rebuilt_from_the_crates_own_spares() {
        let mut random = fastrand::Rng::with_seed(1);
        let shapes = [(1, 3), (2, 3), (3, 3), (4, 3), (7, 5), (5, 7), (40, 6), (100, 70), (256, 28), (256, 258)];
        for (originals, spares) in shapes {
            let mut shards = vec![vec![0; SECTOR]; originals];
            shards.iter_mut().for_each(|shard| random.fill(shard));
            shards.extend(reed_solomon_simd::encode(originals, spares, &shards).unwrap());
            let mut order: Vec<usize> = (0..shards.len()).collect();
            random.shuffle(&mut order);
            let (kept, lost) = order.split_at(originals);

            let geometry = Geometry { sectors: 0, groups: 1, originals: originals as u64, spares: spares as u64 };
            let mut decoder = Decoder::new(&geometry).unwrap();
            for &shard in kept {
                decoder.sector(shard as u64).copy_from_slice(&shards[shard]);
                decoder.accept(shard as u64);
            }
            decoder.decode().unwrap();
            for &shard in lost.iter().filter(|&&shard| shard < originals) {
                assert!(decoder.sector(shard as u64) == shards[shard], "shard {shard} of {originals} + {spares}");
            }
        }
    }
}

//! Rebuilding the lost sectors of one Reed-Solomon group.
//!
//! The decoder of `reed-solomon-simd` keeps 128 KiB on the stack, and the caller's thread may have half of that. So we
//! use its encoder, with zeros for the lost originals. The code is linear, so the XOR of each spare that this gives
//! with the stored one, its *syndrome*, depends on the lost originals alone. [`solve`] gets them from the syndromes.

use super::layout::{Geometry, SECTOR};
use crate::source::{check_memory, try_zeroed};
use crate::{Error, Result};
use reed_solomon_simd::ReedSolomonEncoder;
use reed_solomon_simd::engine::{DefaultEngine, Engine, GF_MODULUS, GfElement, tables, utils};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The size of the tables that the crate builds on first use, rounded up.
const TABLES: usize = 9 << 20;

/// An encoder for the groups of an archive.
pub fn encoder(geometry: &Geometry) -> Result<ReedSolomonEncoder> {
    static HAS_TABLES: AtomicBool = AtomicBool::new(false);

    // The crate aborts when an allocation fails, so this first makes sure that there is enough memory.
    let originals = geometry.originals as usize;
    let spares = geometry.spares as usize;
    let buffer = originals.max(spares).next_power_of_two() * SECTOR;
    let needed = if HAS_TABLES.load(Relaxed) { buffer } else { buffer + TABLES };
    check_memory(needed)?;

    let encoder = ReedSolomonEncoder::new(originals, spares, SECTOR).map_err(failed)?;
    HAS_TABLES.store(true, Relaxed);
    Ok(encoder)
}

/// The crate fails only if it is given the wrong number of sectors.
pub fn failed(error: reed_solomon_simd::Error) -> Error {
    Error::damaged("", format!("parity could not be computed: {error}"))
}

/// The XOR of a stored spare with the one that was computed without the lost originals.
pub struct Syndrome {
    spare: usize,
    bytes: Vec<u8>,
}

impl Syndrome {
    pub fn new(spare: usize, mut stored: Vec<u8>, computed: &[u8]) -> Self {
        utils::xor(stored.as_chunks_mut().0, computed.as_chunks().0);
        Self { spare, bytes: stored }
    }
}

/// A group's sectors are the values of one polynomial at numbered points, as `docs/format-tre.md` describes.
struct Points {
    first_original: usize,
    first_spare: usize,
    /// The points of all spares, and those after them whose values are neither stored nor zero.
    spare_area: Range<usize>,
}

impl Points {
    fn new(geometry: &Geometry) -> Self {
        let originals = geometry.originals as usize;
        let spares = geometry.spares as usize;
        let original_room = originals.next_power_of_two();
        let spare_room = spares.next_power_of_two();
        let spares_come_first = spare_room < original_room || (spare_room == original_room && originals <= spares);
        if spares_come_first {
            return Self { first_original: spare_room, first_spare: 0, spare_area: 0..spare_room };
        }
        let end = (original_room + spares).next_power_of_two();
        Self { first_original: 0, first_spare: original_room, spare_area: original_room..end }
    }
}

/// Gives the `lost` originals, from as many syndromes.
///
/// Let L be the polynomial that is zero at just the points whose values are unknown. By Lagrange's formula, the
/// value at a lost point x is the sum of `syndrome(y) · L(y) / ((x - y) · L'(x))` over the syndromes' points y.
pub fn solve(geometry: &Geometry, lost: &[usize], mut syndromes: Vec<Syndrome>) -> Result<Vec<Vec<u8>>> {
    let points = Points::new(geometry);
    let point_of = |syndrome: &Syndrome| points.first_spare + syndrome.spare;
    let lost_points: Vec<_> = lost.iter().map(|original| points.first_original + original).collect();
    let mut unknown = lost_points.clone();
    unknown.extend(points.spare_area.clone().filter(|&point| syndromes.iter().all(|known| point_of(known) != point)));

    let engine = DefaultEngine::new();
    let multiply = |bytes: &mut [u8], logarithm| engine.mul(bytes.as_chunks_mut().0, logarithm);
    let divide = |bytes: &mut [u8], logarithm| multiply(bytes, GF_MODULUS - logarithm);
    for syndrome in &mut syndromes {
        let locator = log_of_distances(point_of(syndrome), &unknown);
        multiply(&mut syndrome.bytes, locator);
    }

    let mut originals = Vec::new();
    let mut term = try_zeroed(SECTOR)?;
    for point in lost_points {
        let mut sum = try_zeroed(SECTOR)?;
        for syndrome in &syndromes {
            term.copy_from_slice(&syndrome.bytes);
            divide(&mut term, log_of_distances(point, &[point_of(syndrome)]));
            utils::xor(sum.as_chunks_mut().0, term.as_chunks().0);
        }
        divide(&mut sum, log_of_distances(point, &unknown));
        originals.push(sum);
    }
    Ok(originals)
}

/// The logarithm of the product of `point - other` over all `others` but itself. Subtraction in the field is XOR.
///
/// Over the unknown points, that product is L at a known point, and L' at an unknown one.
fn log_of_distances(point: usize, others: &[usize]) -> GfElement {
    let logarithms = &tables::get_exp_log().log;
    let distances = others.iter().map(|other| other ^ point).filter(|&distance| distance != 0);
    let sum: u32 = distances.map(|distance| u32::from(logarithms[distance])).sum();
    (sum % u32::from(GF_MODULUS)) as GfElement
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_originals_are_rebuilt_from_any_spares() {
        let mut random = fastrand::Rng::with_seed(1);
        let shapes = [(1, 3), (2, 3), (3, 3), (4, 3), (7, 5), (5, 7), (40, 6), (100, 70), (256, 28), (256, 258)];
        for (original_count, spare_count) in shapes {
            let mut originals = vec![vec![0; SECTOR]; original_count];
            originals.iter_mut().for_each(|sector| random.fill(sector));
            let encode = |sectors: &[Vec<u8>]| reed_solomon_simd::encode(original_count, spare_count, sectors).unwrap();
            let stored = encode(&originals);

            for lost_count in [1, original_count.min(spare_count)] {
                let lost = random.choose_multiple(0..original_count, lost_count);
                let mut survivors = originals.clone();
                lost.iter().for_each(|&original| survivors[original].fill(0));
                let computed = encode(&survivors);
                let syndrome = |spare: usize| Syndrome::new(spare, stored[spare].clone(), &computed[spare]);
                let syndromes = random.choose_multiple(0..spare_count, lost_count).into_iter().map(syndrome).collect();

                let geometry =
                    Geometry { sectors: 0, groups: 1, originals: original_count as u64, spares: spare_count as u64 };
                let expected: Vec<_> = lost.iter().map(|&original| originals[original].clone()).collect();
                assert!(solve(&geometry, &lost, syndromes).unwrap() == expected, "{geometry:?}, {lost:?}");
            }
        }
    }
}

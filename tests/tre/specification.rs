//! The golden archives, and the parts of `docs/format-tre.md` that no other test would notice being wrong.

use super::*;
use common::{files, project, sample};
use ppfile::name::{Case, Query};
use xxhash_rust::xxh3::xxh3_128;

const SECTOR: usize = 4096;

fn golden(name: &str) -> Vec<u8> {
    std::fs::read(project(&format!("tests/data/golden/{name}.tre"))).unwrap()
}

fn number_at(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap()) as usize
}

#[test]
fn the_golden_patch_applies_to_its_golden_base() {
    let place = Place::new();
    place.put("base.tre", golden("v1-zstd"));
    place.put("patch.tre", golden("v2-patch"));
    let patch = archive(&place, "patch.tre");
    for (path, is_deleted) in [("noise.bin", true), ("Rooms/café.txt", true), ("nothing", true), ("empty", false)] {
        assert_eq!(patch.deletes(&Query::new(path.as_bytes(), Case::Exact)).unwrap(), is_deleted, "{path}");
    }

    pack(&place, "merged.tre", &["base.tre", "patch.tre"]).unwrap();
    let pattern = &place.members("base.tre")["pattern.bin"];
    let expected = files([("nothing/now", b"something\n"), ("pattern.bin", pattern), ("run.sh", b"#!/bin/sh\n")]);
    assert!(place.members("merged.tre") == expected);
    assert!(is_executable(&place, "merged.tre", "run.sh"));

    let mut identity = 0u128;
    for (path, content) in &expected {
        let size = (content.len() as u64).to_le_bytes();
        let checksum = crc32fast::hash(content).to_le_bytes();
        identity = identity.wrapping_add(xxh3_128(&[&size[..], &checksum, path.as_bytes()].concat()));
    }
    assert_eq!(patch.patch().unwrap().result, identity.to_le_bytes());
}

#[test]
fn only_a_patch_has_version_2_and_a_later_version_is_refused() {
    let place = Place::new();
    place.put("game/title", "Cave");
    pack(&place, "game.tre", &["game"]).unwrap();
    diff(&place, "game", "game", "patch.tre").unwrap();
    assert_eq!(place.get("game.tre")[8..10], [1, 0]);
    assert_eq!(place.get("patch.tre")[8..10], [2, 0]);

    let mut later = place.get("game.tre");
    later[8] = 3;
    let checksum = crc32fast::hash(&later[..60]);
    later[60..64].copy_from_slice(&checksum.to_le_bytes());
    assert_eq!(common::open(&later).err().unwrap().errno(), libc::ENOTSUP);
}

#[test]
fn the_id_is_the_hash_of_header_and_index_with_its_lowest_byte_first() {
    let bytes = golden("v1-zstd");
    let header_end = 64 + number_at(&bytes, 32);
    let index_start = header_end + 4;
    let index_end = index_start + number_at(&bytes, 36);
    let hash = xxh3_128(&[&bytes[64..header_end], &bytes[index_start..index_end]].concat());
    assert_eq!(bytes[16..32], hash.to_le_bytes());
}

/// The element of GF(2^16) that a symbol or the number of a point stands for, as a polynomial.
fn element(number: usize) -> u16 {
    const BASIS: [u16; 16] = [
        0x0001, 0xacca, 0x3c0e, 0x163e, 0xc582, 0xed2e, 0x914c, 0x4012, 0x6c98, 0x10d8, 0x6a72, 0xb900, 0xfdb8, 0xfb34,
        0xff38, 0x991e,
    ];
    (0..16).filter(|bit| number >> bit & 1 == 1).fold(0, |sum, bit| sum ^ BASIS[bit])
}

fn multiply(a: u16, b: u16) -> u16 {
    let mut product = 0u32;
    for bit in (0..16).rev() {
        product <<= 1;
        if product > 0xffff {
            product ^= 0x1002d;
        }
        if b >> bit & 1 == 1 {
            product ^= u32::from(a);
        }
    }
    product as u16
}

/// `a` to the power of 2^16 - 2.
fn invert(a: u16) -> u16 {
    let mut inverse = 1;
    let mut square = a;
    for _ in 1..16 {
        square = multiply(square, square);
        inverse = multiply(inverse, square);
    }
    inverse
}

/// The value at the point `wanted` of the polynomial of least degree through `known`, by Lagrange's formula.
fn interpolate(known: &[(usize, u16)], wanted: usize) -> u16 {
    let mut sum = 0;
    for &(point, value) in known {
        let mut numerator = value;
        let mut denominator = 1;
        for &(other, _) in known.iter().filter(|(other, _)| *other != point) {
            numerator = multiply(numerator, element(wanted) ^ element(other));
            denominator = multiply(denominator, element(point) ^ element(other));
        }
        sum ^= multiply(numerator, invert(denominator));
    }
    sum
}

#[test]
fn parity_is_the_code_that_the_manual_describes() {
    // Between them these have the spares first and last, with equal and unequal powers of two.
    for (len, percent) in [(40_000, 10), (20_000, 100), (28_000, 100), (24_000, 50)] {
        let place = Place::new();
        place.put("game/file", sample(1, len));
        let options = Options { store: true, parity_percent: Some(percent), ..Options::default() };
        pack_with(&place, "game.tre", &["game"], &options).unwrap();
        let bytes = place.get("game.tre");

        let frames_len = number_at(&bytes, 32) + 4 + number_at(&bytes, 36) + 4;
        let originals = (64 + 2 * frames_len + len).div_ceil(SECTOR);
        let spares = (originals * usize::from(percent)).div_ceil(100) + 2;
        let k = originals.next_power_of_two();
        let r = spares.next_power_of_two();
        let (first_original, known_end, first_spare) = if r < k || (r == k && originals <= spares) {
            (r, (r + originals).next_power_of_two(), 0)
        } else {
            (0, k, k)
        };

        let symbol = |sector: usize| {
            let at = sector * SECTOR + 64 + 5;
            element(usize::from(bytes[at]) | usize::from(bytes[at + 32]) << 8)
        };
        let value = |original: usize| if original < originals { symbol(original) } else { 0 };
        let known: Vec<_> = (first_original..known_end).map(|point| (point, value(point - first_original))).collect();
        for spare in 0..spares {
            let after_two_tables = originals + 2 + spare;
            assert_eq!(symbol(after_two_tables), interpolate(&known, first_spare + spare), "{originals} + {spares}");
        }
    }
}

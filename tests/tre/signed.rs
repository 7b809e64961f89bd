//! An archive that is appended to a Windows program, which is then signed.

use super::*;
use common::{files, source};
use ppfile::formats::tre::{Volume, certificate_table};

const PE_HEADER_AT: usize = 0x80;
const OPTIONAL_HEADER_AT: usize = PE_HEADER_AT + 24;

/// The two kinds of optional header: its magic number, and the offset of its count of data directories.
const KINDS: [(u16, usize); 2] = [(0x10b, 92), (0x20b, 108)];

fn put(bytes: &mut [u8], at: usize, field: &[u8]) {
    bytes[at..at + field.len()].copy_from_slice(field);
}

/// A program of `len` bytes with as much of a PE header as signing needs, then `payload`, then a signature.
fn signed_program((magic, count_at): (u16, usize), len: usize, payload: &[u8]) -> Vec<u8> {
    let mut program = vec![0; len];
    put(&mut program, 0, b"MZ");
    put(&mut program, 0x3c, &[PE_HEADER_AT as u8]);
    put(&mut program, PE_HEADER_AT, b"PE");
    put(&mut program, OPTIONAL_HEADER_AT, &magic.to_le_bytes());
    put(&mut program, OPTIONAL_HEADER_AT + count_at, &[16]);
    program.extend(payload);

    let table_at = program.len().next_multiple_of(8);
    let directory_at = OPTIONAL_HEADER_AT + count_at + 4 + 4 * 8;
    put(&mut program, directory_at, &(table_at as u32).to_le_bytes());
    put(&mut program, directory_at + 4, &1600u32.to_le_bytes());
    program.resize(table_at, 0);
    program.extend([0x30; 1600]);
    program
}

#[test]
fn the_archive_is_found_before_any_padding_and_the_signature() {
    let place = Place::new();
    let game = files([("title", b"Cave")]);
    place.put_all("game", &game);
    pack(&place, "game.tre", &["game"]).unwrap();
    for kind in KINDS {
        for len in 1024..1032 {
            place.put("game.exe", signed_program(kind, len, &place.get("game.tre")));
            assert_eq!(place.members("game.exe"), game);
            let volume = Volume::find(&source(&place.get("game.exe"))).unwrap().unwrap();
            assert_eq!(volume.extent().start, len as u64);
            assert!(volume.audit().faults.is_empty());
        }
    }
}

#[test]
fn a_signed_program_without_an_archive_is_none_however_it_is_cut() {
    let program = signed_program(KINDS[1], 1024, b"");
    assert_eq!(certificate_table(&*source(&program)).unwrap(), Some(1024..2624));
    for len in 0..=program.len() {
        assert!(Volume::find(&source(&program[..len])).unwrap().is_none(), "{len}");
    }
}

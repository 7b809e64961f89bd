//! The archives of game engines.

use crate::common::{files, open, read, read_all};
use crate::writers::{self, GAME_FORMATS, Lumps, VDF_DATA_START, VDF_DIRECTORY, VDF_LAST};
use crate::{listing, open_with};
use ppfile::formats::ReadOptions;

pub const LUMPS: Lumps =
    &[("MAP02", b""), ("THINGS", b"first"), ("MAP01", b""), ("THINGS", b"second"), ("LINEDEFS", b"lines")];

fn physfs_names() -> ReadOptions {
    ReadOptions { physfs_names: true, ..ReadOptions::default() }
}

#[test]
fn lumps_keep_their_order_and_duplicates_stay_reachable() {
    for (format, _, write) in GAME_FORMATS {
        let archive = open(&write(LUMPS)).unwrap();
        assert_eq!(archive.format(), format);
        let names = listing(&archive, "");
        assert_eq!(names, ["MAP02", "THINGS~1", "MAP01", "THINGS", "LINEDEFS"], "{format}");
        for (position, (name, (_, content))) in names.iter().zip(LUMPS).enumerate() {
            assert_eq!(read(&archive, name).unwrap(), *content, "{format}: {name}");
            assert_eq!(archive.stored_position(&archive.entry(name.as_bytes()).unwrap()), position as u64);
        }
    }
}

#[test]
fn with_physfs_names_only_the_last_duplicate_shows() {
    for (format, _, write) in GAME_FORMATS {
        let archive = open_with(&write(LUMPS), &physfs_names()).unwrap();
        assert_eq!(listing(&archive, "").len(), 4, "{format}");
        assert_eq!(read(&archive, "THINGS").unwrap(), b"second");
    }
}

#[test]
fn case_matters_as_it_does_to_each_engine() {
    for (format, _, write) in GAME_FORMATS {
        let archive = open(&write(LUMPS)).unwrap();
        assert_eq!(read(&archive, "linedefs").is_ok(), !matches!(format, "pak" | "slb"), "{format}");
    }
}

#[test]
fn a_backslash_separates_only_where_there_are_directories() {
    let lumps: Lumps = &[("VILE\\1", b"x")];
    assert_eq!(listing(&open(&writers::wad(lumps)).unwrap(), ""), ["VILE\\1"]);
    assert_eq!(listing(&open(&writers::slb(lumps)).unwrap(), "VILE"), ["1"]);
    assert_eq!(listing(&open(&writers::pak(lumps)).unwrap(), "VILE"), ["1"]);
}

#[test]
fn a_name_that_climbs_out_is_reported_and_not_served() {
    let archive = open(&writers::pak(&[("../up", b"x"), ("maps/e1m1.bsp", b"map")])).unwrap();
    assert_eq!(read_all(&archive), files([("maps/e1m1.bsp", b"map")]));
    assert_eq!(archive.skipped().len(), 1);
}

#[test]
fn a_marker_may_have_any_offset() {
    let mut bytes = writers::wad(&[("S_START", b"")]);
    bytes[12..16].fill(0xff);
    assert_eq!(read(&open(&bytes).unwrap(), "S_START").unwrap(), b"");
}

#[test]
fn a_vdf_has_folders_except_for_physfs() {
    let records = [
        ("_WORK", 2, 0, VDF_DIRECTORY),
        ("TOP.TXT", VDF_DATA_START, 1, VDF_LAST),
        ("DATA", 3, 0, VDF_DIRECTORY | VDF_LAST),
        ("WORLD.ZEN", VDF_DATA_START + 1, 2, VDF_LAST),
    ];
    let bytes = writers::vdf(&records, b"abc");
    assert_eq!(read_all(&open(&bytes).unwrap()), files([("TOP.TXT", b"a"), ("_WORK/DATA/WORLD.ZEN", b"bc")]));
    assert_eq!(
        read_all(&open_with(&bytes, &physfs_names()).unwrap()),
        files([("TOP.TXT", b"a"), ("WORLD.ZEN", b"bc")])
    );
}

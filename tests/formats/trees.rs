//! 7z, tar and ISO 9660, which hold trees of files with their modes, times and links.

use crate::common::{Files, Place, files, open, read, read_all, reader, says};
use crate::{error_of, fixture, listing, open_with, with_passwords};
use ppfile::formats::ReadOptions;
use ppfile::formats::tre::Identity;
use ppfile::os::SECOND;

const FIXTURES: [&str; 6] =
    ["solid.7z", "separate.7z", "secret-files.7z", "secret-names.7z", "gnu.tar", "rock-ridge.iso"];

/// What each of the fixtures holds.
pub fn expected_files() -> Files {
    let numbers: String = (1..=500).map(|number| format!("{number}\n")).collect();
    files([
        ("Title.txt", b"Cave\n"),
        ("empty", b""),
        ("run", b"#!/bin/sh\n"),
        ("rooms/link", b"Cave\n"),
        ("rooms/numbers.txt", numbers.as_bytes()),
        ("rooms/deep/piña.txt", b"pit\n"),
        (&format!("rooms/{}", "long".repeat(30)), b"far\n"),
    ])
}

#[test]
fn files_links_modes_and_times_come_back() {
    for name in FIXTURES {
        let archive = open_with(&fixture(name), &with_passwords(&["sesame"])).unwrap();
        assert_eq!(read_all(&archive), expected_files(), "{name}");
        assert_eq!(read(&archive, "rooms/link").unwrap(), b"Cave\n");
        assert!(listing(&archive, "vacant").is_empty());
        let script = archive.entry(b"run").unwrap();
        assert_eq!(archive.permissions(&script).unwrap(), Some(0o755), "{name}");
        assert_eq!(archive.times(&script).unwrap().modified, 1_000_000_000 * SECOND, "{name}");
        assert!(archive.skipped().is_empty(), "{name}");
    }
}

#[test]
fn every_format_reads_on_a_64_kib_stack() {
    let work = || {
        for name in FIXTURES {
            let archive = open_with(&fixture(name), &with_passwords(&["sesame"])).unwrap();
            assert_eq!(read_all(&archive), expected_files());
        }
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_missing_or_wrong_password_is_refused_before_any_read() {
    for (passwords, cause) in [(&[][..], "no password has been set"), (&["guess", "other"], "the password is wrong")] {
        let options = with_passwords(passwords);
        let listed = open_with(&fixture("secret-files.7z"), &options).unwrap();
        assert!(listed.entry(b"Title.txt").unwrap().encrypted);
        for error in [error_of(reader(&listed, "run")), error_of(open_with(&fixture("secret-names.7z"), &options))] {
            assert_eq!(error.errno(), libc::EACCES);
            says(&error.to_string(), &[cause]);
        }
    }
}

#[test]
fn the_right_one_of_several_passwords_is_found() {
    for name in ["secret-files.7z", "secret-names.7z"] {
        let archive = open_with(&fixture(name), &with_passwords(&["sesame", "guess"])).unwrap();
        assert_eq!(read_all(&archive), expected_files());
    }
}

#[test]
fn an_image_falls_back_to_joliet_and_then_to_plain_names() {
    let options = ReadOptions { physfs_names: true, ..ReadOptions::default() };
    let mut bytes = fixture("rock-ridge.iso");
    let joliet = open_with(&bytes, &options).unwrap();
    assert_eq!(read(&joliet, "rooms/deep/piña.txt").unwrap(), b"pit\n");
    assert_eq!(joliet.permissions(&joliet.entry(b"run").unwrap()).unwrap(), None);

    for marker in [b"SP\x07\x01\xbe\xef".as_slice(), b"%/E"] {
        let at = memchr::memmem::find(&bytes, marker).unwrap();
        bytes[at] = b'?';
    }
    let plain = open(&bytes).unwrap();
    assert_eq!(listing(&plain, ""), ["EMPTY", "ROOMS", "RUN", "TITLE.TXT", "VACANT"]);
    assert_eq!(read(&plain, "title.txt").unwrap(), b"Cave\n");
}

#[test]
fn a_directory_that_holds_itself_is_damage() {
    const ROOT_EXTENT: usize = 16 * 2048 + 158;
    const EXTENT_BEFORE_NAME: usize = 31;
    let mut bytes = fixture("rock-ridge.iso");
    let extent = memchr::memmem::find(&bytes, b"ROOMS").unwrap() - EXTENT_BEFORE_NAME;
    bytes.copy_within(ROOT_EXTENT..ROOT_EXTENT + 4, extent);
    says(&error_of(open(&bytes)).to_string(), &["form a loop"]);
}

#[test]
fn ppak_extracts_and_converts_each_of_them() {
    for name in ["solid.7z", "gnu.tar", "rock-ridge.iso"] {
        let place = Place::new();
        place.put(name, fixture(name));
        place.ok(&format!("ppak extract {name} out; test -x out/run; ppak pack converted.tre {name}"));
        assert_eq!(place.members("converted.tre"), expected_files(), "{name}");
        for (path, content) in expected_files() {
            assert_eq!(place.get(&format!("out/{path}")), content, "{name}: {path}");
        }
    }
}

#[test]
fn a_7z_has_the_identity_of_its_files() {
    let mut identity = Identity::default();
    for (path, content) in expected_files() {
        identity.add_file(path.as_bytes(), content.len() as u64, crc32fast::hash(&content));
    }
    assert_eq!(open(&fixture("solid.7z")).unwrap().identity(), Some(identity.finish()));
}

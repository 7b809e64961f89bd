//! Truncated and mutated archives give an error that names the file, and never a panic.

use crate::common::{Files, read_all, says};
use crate::games::LUMPS;
use crate::trees::expected_files;
use crate::writers::{self, GAME_FORMATS};
use crate::{error_of, fixture, open_with};
use ppfile::formats::{ReadOptions, Reader};
use ppfile::os::Kind;

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let mut samples: Vec<_> = GAME_FORMATS.iter().map(|&(format, _, write)| (format, write(LUMPS))).collect();
    samples.push(("blorb", crate::blorb::sample()));
    samples.extend(["solid.7z", "separate.7z", "gnu.tar", "rock-ridge.iso"].map(|name| (name, fixture(name))));
    samples
}

/// The files that can still be read, or why the archive cannot be opened.
fn readable_files(bytes: &[u8]) -> ppfile::Result<Files> {
    let archive = open_with(bytes, &ReadOptions::default())?;
    let mut found = Files::new();
    archive.walk(|path, entry| {
        let entry = entry?;
        archive.times(entry)?;
        if entry.kind == Kind::File
            && let Ok(content) = archive.clone().open(entry).and_then(|member| Reader::new(member).into_vec())
        {
            found.insert(String::from_utf8_lossy(path).into(), content);
        }
        Ok(true)
    })?;
    Ok(found)
}

#[test]
fn a_truncated_archive_is_refused_or_gives_only_whole_files() {
    for (format, bytes) in samples() {
        let whole = read_all(&open_with(&bytes, &ReadOptions::default()).unwrap());
        // Only these have no index that could miss the files after the cut.
        let may_lose_files = matches!(format, "hog" | "gnu.tar");
        let step = if bytes.len() > 2000 { 64 } else { 1 };
        for len in (0..bytes.len()).step_by(step) {
            match readable_files(&bytes[..len]) {
                Ok(found) if may_lose_files => {
                    assert!(
                        found.values().all(|content| whole.values().any(|own| own == content)),
                        "{format} at {len}"
                    );
                }
                Ok(found) => assert_eq!(found, whole, "{format} at {len}"),
                Err(error) => {
                    assert!(matches!(error.errno(), libc::EIO | libc::EINVAL), "{format} at {len}: {error}");
                    says(&error.to_string(), &["input: "]);
                }
            }
        }
    }
}

#[test]
fn mutated_archives_never_panic_and_a_7z_never_gives_a_wrong_byte() {
    let mut random = fastrand::Rng::with_seed(16);
    let expected = expected_files();
    for (format, bytes) in samples() {
        // Most of an image is padding, in which a change proves nothing.
        let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes.len() < 2000 || bytes[at] != 0).collect();
        for _ in 0..1000 {
            let mut mutated = bytes.clone();
            for _ in 0..random.usize(1..4) {
                mutated[places[random.usize(..places.len())]] = [0, 1, 0x7f, 0xff, random.u8(..)][random.usize(..5)];
            }
            match readable_files(&mutated) {
                Ok(found) if format.ends_with("7z") => {
                    assert!(found.iter().all(|(name, content)| expected.get(name) == Some(content)));
                }
                Ok(_) => {}
                Err(error) => says(&error.to_string(), &["input: "]),
            }
        }
    }
}

#[test]
fn messages_name_the_cause() {
    let message = |bytes: &[u8]| error_of(open_with(bytes, &ReadOptions::default())).to_string();
    let grp = writers::grp(LUMPS);
    says(&message(&grp[..grp.len() - 1]), &["input: LINEDEFS: ", "truncated"]);
    says(&message(b"IWAD\xff\xff\xff\xff\x0c\0\0\0"), &["index of 4294967295 entries runs past the end"]);

    let mut sevenz = fixture("solid.7z");
    says(&message(&sevenz[..100]), &["truncated, or one volume of a split 7z"]);
    *sevenz.last_mut().unwrap() ^= 1;
    says(&message(&sevenz), &["a checksum is wrong"]);

    let mut tar = fixture("gnu.tar");
    tar[512] ^= 1;
    says(&message(&tar), &["a tar header is damaged", "checksum"]);
}

/// Checksums stop nearly every mutation of a 7z's header, so this test makes them right again.
#[test]
fn a_mutated_7z_header_with_right_checksums_never_panics() {
    let mut random = fastrand::Rng::with_seed(7);
    let original = fixture("separate.7z");
    let header_start = 32 + usize::from(u16::from_le_bytes([original[12], original[13]]));
    let mut opened = 0;
    for _ in 0..3000 {
        let mut bytes = original.clone();
        // The description of the blocks comes first, before the names.
        bytes[header_start + random.usize(..220)] = [0, 1, 2, 0x80, 0xff, random.u8(..)][random.usize(..6)];
        let header_checksum = crc32fast::hash(&bytes[header_start..]);
        bytes[28..32].copy_from_slice(&header_checksum.to_le_bytes());
        let start_checksum = crc32fast::hash(&bytes[12..32]);
        bytes[8..12].copy_from_slice(&start_checksum.to_le_bytes());
        match readable_files(&bytes) {
            Ok(_) => opened += 1,
            Err(error) => says(&error.to_string(), &["input: "]),
        }
    }
    assert!(opened > 300, "only {opened} mutations reached the decoders");
}

//! Which files count as archives when they are found on the way, and when they are mounted.

use crate::common::{Place, open, project, says};
use crate::games::LUMPS;
use crate::writers::{self, GAME_FORMATS};
use crate::{error_of, fixture, named_source};
use ppfile::formats::{self, ReadOptions};

/// The format that a file of this name and content has when it is found on the way.
fn found_as(name: &str, bytes: &[u8]) -> ppfile::Result<Option<&'static str>> {
    let archive = formats::recognise(&named_source(name, bytes), &ReadOptions::default())?;
    Ok(archive.map(|archive| archive.format()))
}

/// A ZIP that holds the empty file `a`.
fn zip() -> Vec<u8> {
    let local = [b"PK\x03\x04".as_slice(), &[0; 22], b"\x01\0\0\0a"].concat();
    let central = [b"PK\x01\x02".as_slice(), &[0; 24], b"\x01", &[0; 17], b"a"].concat();
    [&local, &central, b"PK\x05\x06\0\0\0\0\x01\0\x01\0\x2f\0\0\0\x1f\0\0\0\0\0".as_slice()].concat()
}

#[test]
fn most_formats_are_found_only_under_their_own_suffixes() {
    let mut samples: Vec<_> =
        GAME_FORMATS.iter().map(|&(format, suffix, write)| (format, suffix, write(LUMPS))).collect();
    samples.push(("7z", "7z", fixture("solid.7z")));
    samples.push(("tar", "tar", fixture("gnu.tar")));
    samples.push(("iso", "iso", fixture("rock-ridge.iso")));
    samples.push(("blorb", "gblorb", writers::blorb(&[])));
    for (format, suffix, bytes) in samples {
        assert_eq!(found_as(&format!("dir/data.{suffix}"), &bytes).unwrap(), Some(format));
        assert_eq!(found_as(&format!("DATA.{}", suffix.to_uppercase()), &bytes).unwrap(), Some(format));
        assert_eq!(found_as("data.bin", &bytes).unwrap(), None, "{format}");
        assert_eq!(open(&bytes).unwrap().format(), format);
        assert!(formats::is_usual_suffix_of(format, suffix.as_bytes()));
    }
}

#[test]
fn zip_and_tads_are_found_under_any_suffix_unless_they_are_damaged() {
    let game = std::fs::read(project("tests/data/tads/xfcn.gam")).unwrap();
    for (format, usual_name, bytes) in [("zip", "game.zip", zip()), ("tads2", "game.rs7", game)] {
        assert_eq!(found_as("game.part", &bytes).unwrap(), Some(format));
        let half = &bytes[..bytes.len() / 2];
        assert_eq!(found_as("game.part", half).unwrap(), None);
        assert_eq!(found_as(usual_name, half).unwrap_err().errno(), libc::EIO);
        assert_eq!(error_of(open(half)).errno(), libc::EIO);
    }
}

#[test]
fn a_pak_is_what_its_content_says() {
    assert_eq!(found_as("data.pak", &zip()).unwrap(), Some("zip"));
    assert_eq!(found_as("data.pak", &writers::pak(&[("inner.zip", &zip())])).unwrap(), Some("pak"));
    assert_eq!(found_as("data.pak", b"some other engine's").unwrap(), None);
}

#[test]
fn an_archive_that_ends_with_a_zip_is_not_that_zip() {
    assert_eq!(open(&writers::grp(&[("INNER.ZIP", &zip())])).unwrap().format(), "grp");
}

#[test]
fn an_archive_that_ends_with_a_tre_is_not_that_tre() {
    let place = Place::new();
    place.put("mod/a", "a");
    place.ok("ppak pack mod.tre mod");
    let tre = place.get("mod.tre");
    let mut damaged = tre.clone();
    *damaged.last_mut().unwrap() ^= 1;
    for (format, suffix, write) in GAME_FORMATS {
        for member in [&tre, &damaged] {
            let bytes = write(&[("ONE.TXT", b"precious"), ("MOD.TRE", member)]);
            assert_eq!(open(&bytes).unwrap().format(), format);
            assert_eq!(found_as(&format!("data.{suffix}"), &bytes).unwrap(), Some(format));
            assert_eq!(found_as("data.bin", &bytes).unwrap(), None, "{format}");
        }
    }

    place.put("game.grp", writers::grp(&[("ONE.TXT", b"precious"), ("MOD.TRE", &tre)]));
    place.ok("ppak pack game.tre game.grp");
    assert_eq!(place.members("game.tre")["ONE.TXT"], b"precious");
    assert!(place.json("ppak info --json game.grp")["parity"].is_null());
    place.fails("ppak append /bin/true game.grp -o program", &["not a .tre"]);
    place.refuses("ppak rm game.grp a", "game.grp", &["only a .tre or a TADS file"]);
}

#[test]
fn a_compressed_tar_is_named_as_such() {
    says(&error_of(open(b"\x1f\x8b\x08\0\0\0\0\0\0\x03")).to_string(), &["gzip", "decompress it first"]);
}

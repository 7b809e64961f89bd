//! Which names a member has.

use crate::builder::*;
use crate::common::*;
use crate::{load, open_with};
use ppfile::formats::encoding::NameEncoding;
use ppfile::formats::{Archive, ReadOptions};
use ppfile::name::Case;
use ppfile::os::Kind;
use std::sync::Arc;

/// `ソード.png` in Shift-JIS. Its second byte is that of a backslash.
const SWORD: &[u8] = b"\x83\x5c\x81\x5b\x83\x68.png";

fn open_as(encoding: &str, items: &[Item]) -> Arc<dyn Archive> {
    let name_encoding = NameEncoding::for_label(encoding.as_bytes()).unwrap();
    open_with(&zip(items), &ReadOptions { name_encoding, ..ReadOptions::default() })
}

fn names_of(archive: &Arc<dyn Archive>) -> Vec<String> {
    read_all(archive).into_keys().collect()
}

/// The listed path of what `asked` finds.
fn found(archive: &Arc<dyn Archive>, asked: impl AsRef<[u8]>, case: Case) -> Option<String> {
    let entry = archive.find(asked.as_ref(), case).unwrap()?;
    Some(String::from_utf8(archive.path(&entry)).unwrap())
}

#[test]
fn separators_and_dots_are_normalised() {
    let archive = open(&zip(&[r"a\b", "/a/c", "./d", "x/y/z"].map(|name| stored(name, b"1")))).unwrap();
    assert_eq!(names_of(&archive), ["a/b", "a/c", "d", "x/y/z"]);
    assert_eq!(archive.entry(b"x/y").unwrap().kind, Kind::Directory);
    assert_eq!(found(&archive, r"a\b", Case::Exact).unwrap(), "a/b");
    assert_eq!(found(&archive, r"a\c", Case::Exact), None);
}

#[test]
fn a_directory_lists_in_stored_order() {
    let archive = open(&zip(&["z", "m/1", "a", "m/2", "b"].map(|name| stored(name, b"")))).unwrap();
    let mut names = Vec::new();
    let mut visit = |name: &[u8], _: &_| {
        names.extend_from_slice(name);
        Ok(())
    };
    archive.list(&archive.entry(b"").unwrap(), &mut visit).unwrap();
    assert_eq!(names, b"zmab");
}

#[test]
fn the_last_of_two_wins_and_extract_names_the_other() {
    let place = Place::new();
    place.put("a.zip", zip(&[stored("ü", b"first"), stored(b"\x81", b"second")]));
    place.fails("ppak extract a.zip out", &["ü: a later member has the same name"]);
    assert_eq!(place.get("out/ü"), b"second");
}

#[test]
fn utf8_needs_no_flag_and_the_rest_is_cp437() {
    let items = [stored("ü1", b""), stored(b"\x812", b""), Item { flags: UTF8_FLAG, ..stored("ü3", b"") }];
    assert_eq!(names_of(&open_as("cp437", &items)), ["ü1", "ü2", "ü3"]);
}

#[test]
fn a_dos_program_finds_its_own_bytes() {
    let archive = open_as("cp437", &[stored(b"MEN\x9a\\GR\x9aN.PCX", b"green")]);
    for asked in [&b"MEN\x9a/GR\x9aN.PCX"[..], b"MEN\x9a\\GR\x9aN.PCX", "MENÜ/GRÜN.PCX".as_bytes()] {
        assert_eq!(found(&archive, asked, Case::Exact).unwrap(), "MENÜ/GRÜN.PCX");
    }
    assert_eq!(found(&archive, b"MEN\x9a", Case::Exact).unwrap(), "MENÜ");
    assert_eq!(found(&archive, b"men\x81/gr\x81n.pcx", Case::Exact), None);
    assert_eq!(found(&archive, b"men\x81/gr\x81n.pcx", Case::Folded).unwrap(), "MENÜ/GRÜN.PCX");
}

#[test]
fn shift_jis_opens_by_its_bytes_and_lists_as_utf8_once_named() {
    let items = [stored([b"art\\", SWORD].concat(), b"sword")];
    let asked = [b"art/", SWORD].concat();
    assert_eq!(open_as("cp437", &items).entry(&asked).unwrap().size, 5);

    let archive = open_as("shift_jis", &items);
    assert_eq!(names_of(&archive), ["art/ソード.png"]);
    assert_eq!(archive.entry(&asked).unwrap().size, 5);
}

#[test]
fn a_name_that_ends_in_0x5c_is_still_a_file() {
    // This is 表 in Shift-JIS.
    let table = b"\x95\x5c";
    for encoding in ["cp437", "shift_jis"] {
        assert_eq!(open_as(encoding, &[stored(table, b"rows")]).entry(table).unwrap().size, 4, "{encoding}");
    }
    assert_eq!(names_of(&open_as("shift_jis", &[stored(table, b"")])), ["表"]);
}

#[test]
fn names_that_do_not_decode_stay_apart() {
    let archive = open_as("shift_jis", &[stored(b"a\xfd", b"1"), stored(b"a\xfe", b"22")]);
    assert_eq!(archive.entry(b"a\xfd").unwrap().size, 1);
    assert_eq!(archive.entry(b"a\xfe").unwrap().size, 2);
}

#[test]
fn a_legacy_name_that_is_valid_utf8_by_chance_opens_by_its_meaning() {
    assert!(found(&open_as("gbk", &[stored(b"\xcd\xbc.png", b"")]), "图.png", Case::Exact).is_some());
}

#[test]
fn the_unicode_path_field_wins_unless_it_is_stale() {
    let current = Item { extra: unicode_path(b"_/_.txt", "é/€.txt"), ..stored("_/_.txt", b"") };
    let stale = Item { extra: unicode_path(b"old", "öld"), ..stored("renamed", b"") };
    let archive = open_as("cp437", &[current, stale]);
    assert_eq!(names_of(&archive), ["renamed", "é/€.txt"]);
    assert_eq!(found(&archive, "_/_.txt", Case::Exact).unwrap(), "é/€.txt");
    assert_eq!(found(&archive, "_", Case::Exact).unwrap(), "é");
}

#[test]
fn the_dos_attribute_makes_a_directory_but_hides_no_content() {
    let archive = open_as(
        "cp437",
        &["", "text"].map(|text| Item { attributes: 0x10, ..stored(format!("size{}", text.len()), text.as_bytes()) }),
    );
    assert_eq!(archive.entry(b"size0").unwrap().kind, Kind::Directory);
    assert_eq!(read(&archive, "size4").unwrap(), b"text");
}

#[test]
fn one_folder_named_like_the_archive_is_its_root() {
    let place = Place::new();
    let items = ["art/hero.png", "__MACOSX/art/._hero.png", ".DS_Store"].map(|name| stored(name, b"hero"));
    place.put("art.zip", zip(&items));
    place.put("other.zip", zip(&items));
    assert_eq!(load(&place, "art/hero.png").unwrap(), b"hero");
    assert_eq!(load(&place, "art/art/hero.png"), Err(libc::ENOENT));
    assert_eq!(load(&place, "other/art/hero.png").unwrap(), b"hero");
    place.ok("mkdir out; ppak pack out/art.tre art.zip");
    assert_eq!(place.members("out/art.tre"), files([("hero.png", b"hero")]));
}

#[test]
fn a_name_opens_composed_or_decomposed_and_the_exact_one_wins() {
    let composed = "pi\u{f1}a.png";
    let decomposed = "pin\u{303}a.png";
    let place = Place::new();
    place.put("mac.zip", zip(&[stored(decomposed, b"decomposed")]));
    place.put("linux.zip", zip(&[stored(composed, b"composed")]));
    place.put("both.zip", zip(&[stored(composed, b"composed"), stored(decomposed, b"decomposed")]));
    place.ok("ppak pack packed.tre mac.zip");
    for (archive, asked, content) in [
        ("mac", composed, "decomposed"),
        ("packed", composed, "decomposed"),
        ("linux", decomposed, "composed"),
        ("both", composed, "composed"),
        ("both", decomposed, "decomposed"),
    ] {
        assert_eq!(load(&place, &format!("{archive}/{asked}")), Ok(content.into()), "{archive}");
    }
}

#[test]
fn nothing_leads_out() {
    let mut items = ["../evil", "a/../../evil", r"..\evil", "a/good"].map(|name| stored(name, b"x")).to_vec();
    items.push(link("up", "../secret"));
    items.push(link("root", "/secret"));
    items.push(link("a/near", "../a/good"));
    items.push(link("dir", "a"));
    items.push(link("loop", "loop"));
    let place = Place::new();
    place.put("in/data.pk3", zip(&items));
    place.put("in/secret", "secret");
    for name in ["a/near", "dir/good", "dir/near"] {
        assert_eq!(load(&place, &format!("in/data/{name}")), Ok(b"x".into()), "{name}");
    }
    for (name, errno) in [("up", libc::EACCES), ("root", libc::EACCES), ("loop", libc::ELOOP), ("evil", libc::ENOENT)] {
        assert_eq!(load(&place, &format!("in/data/{name}")), Err(errno), "{name}");
    }
    place.fails("ppak extract in/data.pk3 in/out", &["../evil: the name", "up: not extracted"]);
    assert_eq!(place.ok("find in ! -type d | sort"), "in/data.pk3\nin/out/a/good\nin/out/a/near\nin/secret\n");
}

//! Finding the directory, and what it says of the members.

use crate::builder::*;
use crate::common::*;
use crate::load;
use ppfile::formats::tre::Identity;

#[test]
fn data_may_come_before_and_after() {
    let archive = zip_with_comment(&[stored("a", b"text")], b"a comment with PK\x05\x06 in it, as if it were a record");
    let signature = [&sample(1, 3000)[..], b"PK\x05\x06", &[0; 18], b"more"].concat();
    for before in [&b""[..], b"#!/bin/sh\n"] {
        for after in [&b""[..], &signature, &sample(2, 300_000)] {
            let opened = open(&[before, &archive, after].concat()).unwrap();
            assert_eq!(read_all(&opened), files([("a", b"text")]));
            says(&opened.properties()[0].1, &["a comment with"]);
        }
    }
}

#[test]
fn an_empty_zip_is_an_empty_directory() {
    assert!(read_all(&open(&zip(&[])).unwrap()).is_empty());
}

#[test]
fn a_partial_download_is_not_taken_for_the_zip_inside_it() {
    let inner = zip(&[stored("inner", b"1")]);
    let outer = zip(&[stored("nested.zip", &inner), stored("more", &sample(1, 1000))]);
    let partial = &outer[..outer.len() - 500];
    says(&open(partial).err().unwrap().to_string(), &["truncated"]);

    let place = Place::new();
    place.put("game.part", partial);
    place.put("data.zip", partial);
    assert_eq!(load(&place, "game/inner"), Err(libc::ENOENT));
    assert_eq!(load(&place, "data/inner"), Err(libc::EIO));
}

#[test]
fn a_split_zip_says_what_it_is() {
    let whole = zip(&[stored("a", &sample(1, 1000))]);
    let first_part = [b"PK\x07\x08", &whole[..500]].concat();
    let mut last_part = whole[500..].to_vec();
    let part_number = last_part.len() - 18;
    last_part[part_number] = 1;
    for part in [first_part, last_part] {
        says(&open(&part).err().unwrap().to_string(), &["split ZIP"]);
    }
}

#[test]
fn times_are_local_and_survive_conversion() {
    let place = Place::new();
    place.put("x.zip", zip(&[compressed("a/b", b"bbbbbbbb", DEFLATE)]));
    place.ok("TZ=EST5 ppak pack x.tre x.zip");
    assert_eq!(place.json("ppak ls --json x.tre")[1]["mtime"], 981_173_106 + 5 * 3600);
    assert_eq!(place.members("x.tre"), files([("a/b", b"bbbbbbbb")]));
}

#[test]
fn permissions_are_those_of_unix_without_setuid() {
    let archive =
        open(&zip(&[Item { attributes: 0o104750 << 16, ..stored("d/run", b"") }, stored("bare", b"")])).unwrap();
    let permissions = |name: &[u8]| archive.permissions(&archive.entry(name).unwrap()).unwrap();
    assert_eq!(permissions(b"d/run"), Some(0o750));
    assert_eq!(permissions(b"d"), None);
    assert_eq!(permissions(b"bare"), None);
}

#[test]
fn the_identity_is_that_of_the_files() {
    let mut expected = Identity::default();
    expected.add_file(b"b", 3, crc32fast::hash(b"bee"));
    expected.add_file(b"d/c", 3, crc32fast::hash(b"sea"));
    let items = [stored("d/", b""), compressed("d/c", b"sea", DEFLATE), stored("b", b"bee")];
    assert_eq!(open(&zip(&items)).unwrap().identity(), Some(expected.finish()));
    let wrapped = zip(&[stored("data/d/c", b"sea"), stored("data/b", b"bee"), stored(".DS_Store", b"")]);
    assert_eq!(open(&wrapped).unwrap().identity_of_folder(b"data"), Some(expected.finish()));
    assert_ne!(open(&zip(&items[..2])).unwrap().identity(), Some(expected.finish()));
}

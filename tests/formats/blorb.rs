//! Blorb, as an archive and as a resource set.

use crate::common::{Place, bytes_of, files, open, project, read_all, says};
use crate::{error_of, writers};
use ppfile::resources::{MediaType, Options, ResourceSet};

const METADATA: &str = "<?xml version='1.0' encoding='UTF-8'?>
<ifindex version='1.0'><story>
  <identification><ifid>ZCODE-1-000000</ifid><format>zcode</format></identification>
  <bibliographic>
    <title>Fish &amp; Café</title><author>A. Writer</author>
    <description>One
       line.<br/> Two.</description>
  </bibliographic>
</story></ifindex>";

pub fn sample() -> Vec<u8> {
    writers::blorb(&[
        (Some(("Exec", 0)), "ZCOD", b"story"),
        (Some(("Pict", 1)), "PNG ", b"picture"),
        (None, "Fspc", b"\0\0\0\x01"),
        (Some(("Snd ", 3)), "FORM", b"AIFFsound"),
        (Some(("Data", 1)), "TEXT", b"text"),
        (None, "IFmd", METADATA.as_bytes()),
        (None, "RelN", b"\0\x07"),
    ])
}

#[test]
fn resources_are_members_and_an_aiff_keeps_its_header() {
    let expected = files([
        ("Exec/0", b"story"),
        ("Pict/1", b"picture"),
        ("Snd/3", b"FORM\0\0\0\x09AIFFsound"),
        ("Data/1", b"text"),
    ]);
    assert_eq!(read_all(&open(&sample()).unwrap()), expected);
}

fn set_of(bytes: &[u8]) -> (Place, ResourceSet) {
    let place = Place::new();
    place.put("game.zblorb", bytes);
    let set = ResourceSet::open(&bytes_of(&place.path("game.zblorb")), &Options::default()).unwrap();
    (place, set)
}

#[test]
fn a_set_gives_offsets_sizes_and_media_types() {
    let bytes = sample();
    let (_place, set) = set_of(&bytes);
    let expected: [(&str, MediaType, &[u8]); 4] = [
        ("Exec/0", MediaType::ZCode, b"story"),
        ("Pict/1", MediaType::Png, b"picture"),
        ("Snd/3", MediaType::Aiff, b"FORM\0\0\0\x09AIFFsound"),
        ("Data/1", MediaType::Text, b"text"),
    ];
    assert_eq!(set.count(), expected.len());
    for (index, (name, media_type, content)) in expected.into_iter().enumerate() {
        assert_eq!(set.name_at(index).unwrap().to_str().unwrap(), name);
        let found = set.lookup(name.as_bytes()).unwrap();
        assert_eq!(found.media_type, media_type);
        assert!(found.is_direct);
        assert_eq!(&bytes[found.offset as usize..][..found.size as usize], content);
        assert_eq!(found.read(100).unwrap(), content);
    }
    assert_eq!(error_of(set.lookup(b"Pict/2")).errno(), libc::ENOENT);
}

#[test]
fn metadata_answers_to_ifiction_and_tads_keys() {
    let (_place, set) = set_of(&sample());
    assert_eq!(set.game_info(b"Name").unwrap(), c"Fish & Café");
    assert_eq!(set.game_info(b"title").unwrap(), c"Fish & Café");
    assert_eq!(set.game_info(b"Byline").unwrap(), c"A. Writer");
    assert_eq!(set.game_info(b"IFID").unwrap(), c"ZCODE-1-000000");
    assert_eq!(set.game_info(b"Desc").unwrap(), c"One line.\nTwo.");
    assert_eq!(set.game_info(b"Release").unwrap(), c"7");
    assert_eq!(set.game_info(b"Genre").unwrap_err().errno(), libc::ENOENT);
    assert_eq!(set.cover_art().unwrap(), c"Pict/1");
}

#[test]
fn bad_metadata_does_not_keep_resources_from_loading() {
    let (_place, set) = set_of(&writers::blorb(&[
        (Some(("Exec", 0)), "GLUL", b"story"),
        (None, "IFmd", b"<ifindex>Fish & Chips</ifindex>"),
        (None, "Fspc", b"\0\0\0\x09"),
    ]));
    assert_eq!(set.lookup(b"Exec/0").unwrap().media_type, MediaType::Glulx);
    says(&set.game_info(b"Name").unwrap_err().to_string(), &["game.zblorb", "write &amp;"]);
    assert_eq!(set.cover_art().unwrap_err().errno(), libc::ENOENT);
}

#[test]
#[ignore = "needs the public samples beside the checkout"]
fn the_public_blorb_holds_files_of_the_types_that_it_states() {
    let (_place, set) = set_of(&std::fs::read(project("../shared/samples/public/formats/sensory.blb")).unwrap());
    assert_eq!(set.count(), 10);
    for index in 0..set.count() {
        let found = set.lookup(set.name_at(index).unwrap().to_bytes()).unwrap();
        let signature: &[u8] = match found.media_type {
            MediaType::Jpeg => b"\xff\xd8",
            MediaType::Png => b"\x89PNG",
            MediaType::Aiff => b"FORM",
            MediaType::Glulx => b"Glul",
            other => panic!("{other:?}"),
        };
        assert!(found.read(1 << 20).unwrap().starts_with(signature));
    }
}

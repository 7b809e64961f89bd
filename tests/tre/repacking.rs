//! Packing from an archive, and over an existing file.

use super::*;
use common::{files, source};
use ppfile::formats::tre::{Compression, Tre, Volume};
use ppfile::pack::{Patterns, Secrets};

pub fn parity(place: &Place, name: &str) -> u8 {
    Volume::find(&source(&place.get(name))).unwrap().unwrap().parity_percent()
}

/// Packs `game.tre` with parity and a name, and with only `secret.txt` encrypted.
pub fn protected_game() -> Place {
    let place = Place::new();
    place.put_all("game", &files([("secret.txt", b"the butler"), ("rooms/hall", b"in the open")]));
    let options = Options {
        metadata: vec![("name".into(), "Cave".into())],
        cipher: set_key(),
        encrypt: Patterns::new(["*.txt"]).unwrap(),
        parity_percent: Some(7),
        store: true,
        ..Options::default()
    };
    pack_with(&place, "game.tre", &["game"], &options).unwrap();
    place
}

/// Checks that the archive has the header and the protection of [`protected_game`].
#[track_caller]
pub fn assert_protected(place: &Place, name: &str) {
    assert_eq!(parity(place, name), 7);
    assert!(entry(place, name, "secret.txt").encrypted);
    assert!(!entry(place, name, "rooms/hall").encrypted);
    assert!(archive(place, name).properties().contains(&("name".into(), "Cave".into())));
}

#[test]
fn protection_is_kept_unless_it_is_dropped() {
    let place = protected_game();
    pack(&place, "game.tre", &["game.tre"]).unwrap();
    assert_protected(&place, "game.tre");

    let with_key = Options { cipher: set_key(), ..Options::default() };
    pack_with(&place, "keyed.tre", &["game.tre"], &with_key).unwrap();
    assert_protected(&place, "keyed.tre");

    pack::salvage(&real_path(&place, "saved.tre"), &source(&place.get("game.tre")), &with_key, &Strict).unwrap();
    assert_protected(&place, "saved.tre");

    let dropping = Options { decrypt: true, parity_percent: Some(0), ..with_key };
    pack_with(&place, "plain.tre", &["game.tre"], &dropping).unwrap();
    assert_eq!(parity(&place, "plain.tre"), 0);
    assert!(!entry(&place, "plain.tre", "secret.txt").encrypted);
    assert_eq!(place.members("plain.tre"), place.members("game.tre"));
}

#[test]
fn only_a_tre_is_replaced_and_never_a_key() {
    let place = protected_game();
    place.put("notes", "notes");
    place.put("key", [7; 32]);
    place.put("plug-in key", "of any length");
    place.put("program", [b"code", &place.get("game.tre")[..]].concat());
    let forcing =
        Options { force: true, secrets: Secrets::new(vec![real_path(&place, "plug-in key")]), ..Options::default() };

    for name in ["notes", "program"] {
        refused(pack(&place, name, &["game"]), libc::EEXIST, &[name, "not a .tre"]);
    }
    assert_eq!(place.get("notes"), b"notes");
    for name in ["key", "plug-in key"] {
        refused(pack_with(&place, name, &["game"], &forcing), libc::EEXIST, &["never replaced"]);
    }
    pack_with(&place, "notes", &["game"], &forcing).unwrap();
    assert_eq!(place.members("notes"), place.members("game.tre"));
}

#[test]
#[ignore = "needs zip"]
fn a_zip_of_one_folder_gives_that_folders_tree() {
    let place = Place::new();
    let game = files([("title", b"Cave"), ("data/inner", b"inner")]);
    place.put_all("data", &game);
    place.put("__MACOSX/data/._title", "litter");
    place.ok("zip -qr data.zip data __MACOSX; zip -qr other.zip data");
    pack(&place, "data.tre", &["data.zip"]).unwrap();
    assert_eq!(place.members("data.tre"), game);
    pack(&place, "other.tre", &["other.zip"]).unwrap();
    assert_eq!(place.members("other.tre")["data/title"], b"Cave");
}

#[test]
fn members_are_packed_in_their_stored_order() {
    let place = Place::new();
    let stored_order = ["z", "a", "m/x", "b"];
    for name in stored_order {
        place.put(&format!("game/{name}"), format!("<{name}>"));
    }
    place.ok(&format!("cd game; tar cf ../game.tar {}", stored_order.join(" ")));
    let storing = Options { store: true, ..Options::default() };
    pack_with(&place, "game.tre", &["game.tar"], &storing).unwrap();
    common::says(&String::from_utf8_lossy(&place.get("game.tre")), &["<z><a><m/x><b>"]);
    assert_eq!(place.members("game.tre")["m/x"], b"<m/x>");
}

/// Blocks are copied where the compression stays the same, and compressed anew where it does not.
#[test]
fn repacking_gives_the_same_bytes_as_packing_the_directory() {
    let place = Place::new();
    let mut noise = vec![0; 300_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let mixed = [&noise[..], &[b'x'; 300_000]].concat();
    place.put_all("game", &files([("noise", &noise), ("mixed", &mixed), ("empty", b"")]));
    let data_of = |name: &str| {
        let bytes = place.get(name);
        let data_len = u64::from_le_bytes(bytes[40..48].try_into().unwrap()) as usize;
        // The two copies of header and index have one length, as have the two superblocks.
        let start = (bytes.len() - data_len) / 2;
        bytes[start..start + data_len].to_vec()
    };
    let choices = [
        Options::default(),
        Options { compression: Compression::Fast, ..Options::default() },
        Options { store: true, ..Options::default() },
    ];
    for first in &choices {
        let encrypting = Options { cipher: set_key(), ..first.clone() };
        pack_with(&place, "first.tre", &["game"], &encrypting).unwrap();
        for second in &choices {
            let decrypting = Options { decrypt: true, ..second.clone() };
            pack_with(&place, "repacked.tre", &["first.tre"], &decrypting).unwrap();
            pack_with(&place, "direct.tre", &["game"], second).unwrap();
            assert!(data_of("repacked.tre") == data_of("direct.tre"));
            assert!(place.members("repacked.tre") == place.members("direct.tre"));
        }
    }
}

#[test]
fn an_archive_that_is_packed_onto_itself_keeps_its_compression() {
    let place = Place::new();
    place.put_all("game", &files([("text", b"text"), ("art/hero", b"hero"), ("music/theme", b"theme")]));
    let repack = |options: Options| pack_with(&place, "game.tre", &["game.tre"], &options).unwrap();
    let compressed = || ["text", "art/hero", "music/theme"].map(|name| entry(&place, "game.tre", name).compressed);
    let compression = || {
        let volume = Volume::find(&source(&place.get("game.tre"))).unwrap().unwrap();
        Tre::open(volume, &Default::default()).unwrap().compression()
    };
    let without = |pattern| Options { no_compress: Patterns::new([pattern]).unwrap(), ..Options::default() };
    pack_with(&place, "game.tre", &["game"], &Options { compression: Compression::Best, ..without("music/") }).unwrap();

    repack(Options::default());
    assert_eq!(compression(), Compression::Best);
    assert_eq!(compressed(), [true, true, false]);

    repack(without("art/"));
    assert_eq!(compression(), Compression::Best);
    assert_eq!(compressed(), [true, false, false]);

    repack(Options { store: true, ..Options::default() });
    pack(&place, "game.tre", &["game.tre", "game"]).unwrap();
    assert_eq!(compressed(), [false; 3]);

    repack(Options { recompress: true, ..Options::default() });
    assert_eq!(compression(), Compression::Default);
    assert_eq!(compressed(), [true; 3]);
}

#[test]
fn an_archive_that_is_replaced_passes_on_its_parity() {
    let place = Place::new();
    place.put("game/text", "text");
    let with_parity = |percent| Options { parity_percent: Some(percent), ..Options::default() };
    pack_with(&place, "game.tre", &["game"], &with_parity(7)).unwrap();
    pack(&place, "game.tre", &["game"]).unwrap();
    assert_eq!(parity(&place, "game.tre"), 7);
    pack_with(&place, "game.tre", &["game"], &with_parity(0)).unwrap();
    assert_eq!(parity(&place, "game.tre"), 0);
}

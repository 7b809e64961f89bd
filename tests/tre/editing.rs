//! Adding to an archive and removing from it.

use super::repacking::{assert_protected, protected_game};
use super::*;
use common::{files, sample};
use ppfile::formats::tre::Compression;
use ppfile::pack::Edit;

/// Edits `game.tre`. Each addition is a member's path and a real one.
fn edit(place: &Place, add: &[(&str, &str)], remove: &[&str]) -> Result<Totals> {
    let changes = Edit {
        add: add.iter().map(|&(member, real)| (member.into(), real_path(place, real))).collect(),
        remove: remove.iter().map(|&member| member.into()).collect(),
    };
    pack::edit(&real_path(place, "game.tre"), &changes, &Options::default(), &Strict)
}

#[test]
fn edits_keep_header_and_protection() {
    let place = protected_game();
    place.put_all("more", &files([("a", b"a"), ("deep/b", b"b")]));
    edit(&place, &[("new/dir", "more"), ("secret.txt", "more/a"), ("./rooms/hall", "more/deep/b")], &[]).unwrap();
    edit(&place, &[], &["new/dir/deep/", "new/dir/deep/b"]).unwrap();

    assert_eq!(place.members("game.tre"), files([("new/dir/a", b"a"), ("rooms/hall", b"b"), ("secret.txt", b"a")]));
    assert_protected(&place, "game.tre");
    let added = entry(&place, "game.tre", "new/dir/a");
    assert!(added.encrypted);
    assert!(!added.compressed);
}

#[test]
fn edits_keep_the_codec() {
    let place = Place::new();
    place.put("game/text", sample(1, 1000).repeat(50));
    place.put("extra", "extra");
    let fast = Options { compression: Compression::Fast, ..Options::default() };
    pack_with(&place, "game.tre", &["game"], &fast).unwrap();
    let stored_size = || archive(&place, "game.tre").stored_size(&entry(&place, "game.tre", "text")).unwrap();
    let before = stored_size();
    edit(&place, &[("extra", "extra")], &[]).unwrap();
    assert_eq!(stored_size(), before);
}

#[test]
fn a_mistaken_edit_changes_nothing() {
    let place = protected_game();
    let before = place.get("game.tre");
    refused(edit(&place, &[], &["secret.txt", "absent"]), libc::ENOENT, &["game.tre: absent"]);
    refused(edit(&place, &[], &["."]), libc::EINVAL, &["game.tre"]);
    refused(edit(&place, &[("rooms", "game/secret.txt")], &[]), libc::EISDIR, &["game.tre: rooms"]);
    refused(edit(&place, &[("secret.txt/x", "game/secret.txt")], &[]), libc::ENOTDIR, &["game.tre: secret.txt"]);
    refused(edit(&place, &[("../x", "game/secret.txt")], &[]), libc::EINVAL, &["../x"]);
    refused(edit(&place, &[("x", "game.tre")], &[]), libc::EINVAL, &["itself"]);
    refused(edit(&place, &[("x", "absent")], &[]), libc::ENOENT, &["absent"]);
    assert!(place.get("game.tre") == before);
}

#[test]
fn parallel_edits_all_take_effect() {
    let place = protected_game();
    std::thread::scope(|scope| {
        for name in ["1", "2", "3", "4"] {
            scope.spawn(|| edit(&place, &[(name, "game/secret.txt")], &[]).unwrap());
        }
    });
    assert_eq!(place.members("game.tre").len(), 6);
}

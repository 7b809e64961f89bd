//! `diff`, merging with `pack`, and `add` and `rm` on a `.tre`.

use super::*;
use serde_json::json;

/// A place with `v1.tre`, and `game` as it is one version later.
fn next_version() -> Place {
    let (place, _) = game();
    place.ok("ppak pack --game-version 1 v1.tre game");
    place.ok("cd game; echo beta >a.txt; echo new >new.txt; rm -r sound");
    place
}

#[test]
fn a_patch_holds_what_changed() {
    let place = next_version();
    let report = place.json("ppak diff --json v1.tre game patch.tre");
    assert_eq!(report["files"], 2);
    assert_eq!(report["deletions"], 1);
    assert_eq!(place.members("patch.tre"), files([("a.txt", b"beta\n"), ("new.txt", b"new\n")]));
    assert_eq!(place.json("ppak info --json patch.tre")["deletes"], json!(["sound"]));
    says(&place.ok("ppak info patch.tre"), &["patch_for: v1.tre (version 1)\n", "deletes: sound\n"]);

    let which = "ppak which --mount v1.tre=data --mount patch.tre=data";
    says(&place.ok(&format!("{which} data/art/big.raw")), &["serves    archive v1.tre"]);
    says(&place.ok(&format!("{which} data/a.txt")), &["serves    archive patch.tre"]);
    place.fails(&format!("{which} data/sound/x.ogg"), &["No such file"]);
}

#[test]
fn a_base_and_its_patches_merge_in_their_order_only() {
    let place = next_version();
    place.ok("ppak pack v2.tre game; ppak diff v1.tre v2.tre one.tre");
    place.ok("echo gamma >game/a.txt; ppak diff v2.tre game two.tre");
    place.ok("ppak pack v3.tre v1.tre one.tre two.tre; ppak extract v3.tre out; diff -r game out");
    place.refuses("ppak pack v3.tre v1.tre two.tre", "v3.tre", &["two.tre: wrong base", "v2.tre"]);
    place.refuses("ppak diff --force v1.tre v2.tre v2.tre", "v2.tre", &["another file"]);
}

#[test]
fn files_are_added_to_an_archive_and_removed() {
    let place = small_game();
    place.put_all("new", &files([("b", b"b"), (".hidden", b"h"), ("sub/c", b"c")]));
    assert_eq!(place.ok("ppak add game.tre ./new new/b=a.txt"), "added new\nreplaced a.txt\n");
    assert_eq!(place.ok("ppak rm game.tre new/sub new/b"), "deleted new/sub\ndeleted new/b\n");
    place.ok("ppak add --no-recurse game.tre new=");
    let expected = files([(".hidden", b"h"), ("a.txt", b"b"), ("b", b"b"), ("new/.hidden", b"h")]);
    assert_eq!(place.members("game.tre"), expected);

    place.refuses("ppak rm game.tre a.txt absent", "game.tre", &["absent: No such file"]);
    place.refuses("ppak add game.tre new/b=x new/sub/c=x", "game.tre", &["both new/b and new/sub/c would be x"]);
    place.refuses("ppak add game.tre new/b absent", "game.tre", &["absent: No such file"]);
    place.fails("ppak add absent.tre new", &["absent.tre: No such file"]);
}

#[test]
fn an_edit_keeps_the_protection() {
    let place = small_game();
    place.ok("ppak keygen key; ppak pack --key-file key --parity 5 --name Cave game.tre game");
    place.refuses("ppak add game.tre game/a.txt=b.txt", "game.tre", &["--key-file"]);
    place.ok("ppak add --key-file key game.tre game/a.txt=b.txt");
    let info = place.json("ppak info --json --key-file key game.tre");
    assert_eq!(info["parity"], 5);
    assert_eq!(info["header"]["name"], "Cave");
    assert_eq!(place.json("ppak ls --json --key-file key game.tre")[1]["encrypted"], true);
}

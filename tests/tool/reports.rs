//! `ls`, `cat` and `which`, and what all commands print.

use super::*;
use serde_json::json;

#[test]
fn members_are_listed_and_printed() {
    let (place, _) = game();
    place.ok("ppak pack game.tre game");
    assert_eq!(
        place.ok("ppak ls game.tre"),
        "a.txt\nart/\nart/big.raw\nart/deep/\nart/deep/empty\nsound/\nsound/x.ogg\nvoid/\n"
    );
    assert_eq!(place.ok("ppak cat game.tre ./a.txt"), "alpha");
    place.fails("ppak cat game.tre art", &["game.tre: art: "]);
    place.fails("ppak cat game.tre b.txt", &["game.tre: b.txt: "]);

    place.ok("ppak pack void.tre game/void");
    assert_eq!(place.json("ppak ls --json void.tre"), json!([]));
}

#[test]
fn members_can_be_listed_as_they_are_stored() {
    let place = Place::new();
    let mut wad = [b"PWAD".as_slice(), &3u32.to_le_bytes(), &12u32.to_le_bytes()].concat();
    for name in [b"MAP01\0\0\0", b"THINGS\0\0", b"LINEDEFS"] {
        wad.extend([0; 8]);
        wad.extend(name);
    }
    place.put("map.wad", wad);
    assert_eq!(place.ok("ppak ls map.wad"), "MAP01\nTHINGS\nLINEDEFS\n");

    place.ok("touch a b c; tar cf files.tar c a b");
    assert_eq!(place.ok("ppak ls files.tar"), "a\nb\nc\n");
    assert_eq!(place.ok("ppak ls --stored-order files.tar"), "c\na\nb\n");
}

#[test]
fn a_listing_in_json_needs_little_memory() {
    use ppfile::formats::tads::{Edit, Generation, Piece};
    let place = Place::new();
    let path = bytes_of(&place.path("many.3r0"));
    let mut edit = Edit::create(&path, Generation::Tads3, &[b' '; 24]);
    for number in 0..40_000 {
        edit.insert(number.to_string().as_bytes(), false, Piece::Bytes(Vec::new())).unwrap();
    }
    edit.write(ppfile::source::Replacement::new(&path).unwrap()).unwrap();
    // All the entries at once, as JSON values, would take twice this limit.
    let listing = place.json("ulimit -d 40000; ppak ls --json many.3r0");
    assert_eq!(listing.as_array().unwrap().len(), 40_000);
}

#[test]
fn which_and_the_trace_name_the_layers() {
    let (place, _) = game();
    place.ok("ppak pack data.tre game; ppak pack mod.tre game");
    place.put("data/a.txt", "loose");
    let layers = place.ok("ppak which --mount mod.tre=data data/a.txt");
    let expected = [
        "serves    real file data/a.txt",
        "shadowed  archive mod.tre, member a.txt",
        "shadowed  archive data.tre, member a.txt",
    ];
    assert_eq!(layers.lines().collect::<Vec<_>>(), expected);
    let folded = place.json(r"PPFILE_DOS_PATHS=1 ppak which --json 'DATA\Sound\X.OGG'");
    assert_eq!(folded["serves"]["member"], "sound/x.ogg");
    place.fails("ppak which data/b", &["data/b: No such file"]);

    let trace = |path: &str| place.exits(1, &format!("PPFILE_TRACE=1 ppak ls {path}"));
    says(&trace("data/b"), &["ppfile: open data/b -> not found: no real file, and not in archive data.tre\n"]);
    says(&trace("data/sound/x.ogg"), &["ppfile: open data/sound/x.ogg -> archive data.tre, member sound/x.ogg\n"]);
}

#[test]
fn names_stay_text_on_a_terminal() {
    let place = Place::new();
    place.put("game/a\x1b[2J\nb", "x");
    place.ok("ppak pack game.tre game");
    assert_eq!(place.ok("ppak ls game.tre"), "a\\u{1b}[2J\\nb\n");
    assert_eq!(place.json("ppak ls --json game.tre")[0]["name"], "a\x1b[2J\nb");
}

#[test]
fn wrong_calls_exit_with_2() {
    let place = Place::new();
    for call in [
        "",
        "pack a.tre",
        "pack --store --fast a.tre .",
        "pack --parity 101 a.tre .",
        "pack --exclude '[' a.tre .",
        "diff a.tre b.tre",
        "ls --name-encoding klingon a.zip",
        "nonsense",
        "tadsrsc",
    ] {
        place.exits(2, &format!("ppak {call}"));
    }
}

#[test]
fn an_error_is_reported_as_json_too() {
    let report = Place::new().json("ppak ls --json absent.tre");
    says(report["error"].as_str().unwrap(), &["absent.tre"]);
}

#[test]
fn the_manual_page_has_each_command_and_each_global_option_once() {
    let page = Place::new().ok("ppak man");
    says(&page, &["PPAK PACK", "PPAK DIFF", "PPAK CHECK"]);
    assert_eq!(page.matches("Report as JSON").count(), 1);
}
